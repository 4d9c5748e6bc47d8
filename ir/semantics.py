"""Where a compiler, by its flags or its version, reads IR otherwise than LLVM 22's reference."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Semantics:
    fast_math: frozenset[str] = frozenset()
    """Flags that every floating-point instruction is taken to have."""
    pads_lanes: bool = False
    """Whether `getelementptr` steps through a vector as through an array, as older LLVMs do."""


REFERENCE = Semantics()
