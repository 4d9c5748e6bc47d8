"""How a vector type is cut up."""

from __future__ import annotations

from typing import NamedTuple

from ir.types import LaneType, PointerType, Type, VectorType


class Split(NamedTuple):
    """Fragments of `packed` lanes, of which the last may be shorter. One lane is a scalar."""

    vector: VectorType
    packed: int

    @property
    def numbers(self) -> range:
        return range(-(-self.vector.count // self.packed))

    @property
    def is_even(self) -> bool:
        return self.vector.count % self.packed == 0

    def lanes(self, number: int) -> range:
        return range(number * self.packed, min((number + 1) * self.packed, self.vector.count))

    def type(self, number: int) -> LaneType:
        count = len(self.lanes(number))
        return self.vector.element if count == 1 else VectorType(self.vector.element, count)


def split_of(type_: Type, min_bits: int) -> Split | None:
    """None for what stays whole."""
    if not isinstance(type_, VectorType) or type_.scalable:
        return None
    width = type_.element.bits
    if type_.count == 1 or isinstance(type_.element, PointerType) or 2 * width > min_bits:
        return Split(type_, 1)
    return Split(type_, min_bits // width) if min_bits // width < type_.count else None
