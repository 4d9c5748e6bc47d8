"""What AVX-512 adds: mask registers, and instructions that have no VEX form."""
