"""LLVM's programs, and their code."""
