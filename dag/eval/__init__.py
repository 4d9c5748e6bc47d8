"""Running nodes and DAGs, on Python integers."""
