"""What the calling conventions have in common."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from dag.abi import Piece
from ir import types
from ir.errors import UnsupportedError
from ir.values import Attributes

_UNSUPPORTED = "inalloca preallocated nest swiftself swifterror swiftasync".split()


def check_attributes(parameter: Attributes) -> None:
    for name in (name for name in _UNSUPPORTED if name in parameter):
        raise UnsupportedError(f"the parameter attribute '{name}' is not supported")


def extension_of(leaf: types.LaneType, attributes: Attributes) -> Literal["zero", "sign"] | None:
    if isinstance(leaf, types.VectorType):
        return None
    return "zero" if "zeroext" in attributes else "sign" if "signext" in attributes else None


def in_registers(kind: str, lanes: int, size: int, stride: int) -> Iterator[Piece]:
    """Fills vector registers of `size` bits with lanes."""
    each = size // stride
    for first in range(0, lanes, each):
        yield Piece(kind, size, first, min(each, lanes - first), stride)
