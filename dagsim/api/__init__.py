"""The public functions, one to a file. `dagsim` loads each when it is first used."""
