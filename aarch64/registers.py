"""The register files of AArch64, and the widths of its vectors. No other file declares either."""

from __future__ import annotations

from functools import cache

from isel.mir.machine import RegisterFile

D_BITS, Q_BITS = VECTOR_SIZES = 64, 128
"""A vector fills the lower half of a register, or all of it."""


def _names(kind: str, *numbers: int) -> tuple[str, ...]:
    return tuple(f"{kind}{number}" for number in numbers)


SAVED_GENERAL, SAVED_VECTORS = _names("x", *range(19, 29)), _names("v", *range(8, 16))
GENERAL = RegisterFile(
    (*_names("x", *range(8, 16), *range(8), 17), *SAVED_GENERAL), 8, SAVED_GENERAL
)
VECTORS = RegisterFile(
    (*_names("v", *range(8), *range(16, 32)), *SAVED_VECTORS), Q_BITS // 8, SAVED_VECTORS
)
"""Only the lower half of a saved one is preserved, so a call counts as overwriting them all."""
CALLER_SAVED = (*(name for name in GENERAL.names if name not in SAVED_GENERAL), *VECTORS.names)
TEMPORARIES = (*_names("x", *range(9, 16)), *_names("v", *range(16, 32)))
"""Those that a function need not save, and that no argument or result can be in."""


@cache
def neighbours(count: int) -> tuple[tuple[str, ...], ...]:
    """The runs of so many registers that a function need not save."""
    starts = (*range(16, 33 - count), *range(9 - count))
    return tuple(tuple(f"v{start + i}" for i in range(count)) for start in starts)
