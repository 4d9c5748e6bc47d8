"""What the immediates of floating-point instructions ask for."""

from __future__ import annotations

from dag import ops
from dag.node import Op

ROUNDINGS = (ops.FROUNDEVEN, ops.FFLOOR, ops.FCEIL, ops.FTRUNC)
PREDICATES = (
    *("oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord"),
    *("ueq", "ult", "ule", "false", "one", "oge", "ogt", "true"),
)


def rounding(control: int) -> Op:
    """Bit 2 asks for the current mode, which is always to nearest."""
    return ROUNDINGS[0 if control & 4 else control & 3]
