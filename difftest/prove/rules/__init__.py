"""Proofs about the compiler itself: its rewrites of DAGs, and the analyses that they rely on."""
