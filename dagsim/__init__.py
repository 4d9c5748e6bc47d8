"""The public API of dagsim."""
