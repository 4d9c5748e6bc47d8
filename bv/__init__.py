"""Bit vectors: as NumPy arrays, and as terms."""
