"""Register allocation, in one walk over the function.

A value stays in its register until it dies, or until the register is needed and it is the value
whose next use is furthest away. A value that is ever evicted is stored once, where it is made.
"""

from isel.regalloc.function import allocate

__all__ = ["allocate"]
