"""The explorer page: what goes into it, and the files that it is made of."""
