"""Spreads numbered tasks over processes, or over a Dask cluster."""
