"""The AArch64 target, with NEON."""
