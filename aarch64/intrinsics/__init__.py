"""The `llvm.aarch64` intrinsics, and better code for generic ones."""
