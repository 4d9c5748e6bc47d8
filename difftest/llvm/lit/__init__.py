"""Reads what the RUN lines of an LLVM test would have llc and opt do. Nothing here runs them."""
