"""Nodes as terms over bit vectors, for proofs. Compiling never loads this."""
