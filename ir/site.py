"""What the meaning of an operation may ask of its instruction, on arrays or on terms."""

from __future__ import annotations

from ir.types import LaneType, ScalarType, element_of, lane_count, leaves
from ir.values import Instruction


class Site:
    __slots__ = ()
    instruction: Instruction

    @property
    def flags(self) -> frozenset[str]:
        return self.instruction.flags

    @property
    def result_type(self) -> LaneType:
        """The type of the result, or of its last leaf."""
        type_ = self.instruction.type
        return type_ if isinstance(type_, LaneType) else leaves(type_)[-1][1]

    @property
    def element(self) -> ScalarType:
        return element_of(self.result_type)

    @property
    def width(self) -> int:
        return self.element.bits

    @property
    def count(self) -> int:
        return lane_count(self.result_type)
