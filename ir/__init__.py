"""LLVM IR: its types and values, its text, and the interpreter that defines "right"."""
