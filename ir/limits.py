"""Bounds on the input, far above real use, that keep time and memory in proportion to its size."""

MAX_FILE_BYTES = 32 << 20
MAX_VECTOR_LANES = 4096
MAX_INTEGER_BITS = 8192
MAX_NESTING = 64
"""Of types within types, and of constants within constants."""
MAX_TYPE_PARTS = 100_000
"""In one type, with named structs written out. A few lines can double this many times over."""
MAX_VALUE_LANES = 65_536
"""In a struct or array that is used as a value. Those in memory may be of any size."""
MAX_ALIGNMENT = 1 << 32
