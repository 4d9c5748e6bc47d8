"""Spreads tasks over processes, or over a Dask cluster."""
