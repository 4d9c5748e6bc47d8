"""Where a calling convention puts arguments and results: for the compiler and the checker alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ir.types import Type, align_up, alignment, allocation_size
from ir.values import Attributes


@dataclass(frozen=True)
class Piece:
    """Some lanes of a scalar or vector, side by side from bit 0 of a register or stack slot."""

    where: str | int
    """A register by its full name (`rdi`, `xmm0`, `ymm0`, `x0`, `v0`), or a byte offset into the
    stack arguments."""
    bits: int
    """How much of the register or slot is read. What the lanes leave over holds garbage."""
    first_lane: int
    lanes: int
    stride: int
    """The bits from one lane to the next. Above a narrower lane lies its `extension`."""
    shift: int = 0
    """A lane wider than `stride` takes several pieces. This one starts at that bit of it."""
    extension: Literal["zero", "sign"] | None = None
    via_x87: bool = False
    """It was on the x87 stack on its way here."""

    @property
    def is_x87(self) -> bool:
        return self.where in ("st0", "st1")


Place = tuple[Piece, ...]
"""All the pieces of one scalar or vector."""


class Copy(NamedTuple):
    """A `byval` argument: the bytes that it points to lie among the stack arguments."""

    argument: int
    offset: int
    bytes: int
    align: int

    @staticmethod
    def of(argument: int, attributes: Attributes, stack: int) -> Copy | None:
        """For a `byval` argument that follows so many bytes of others."""
        type_ = attributes.get("byval")
        stated = attributes.get("alignstack", attributes.get("align"))
        if not isinstance(type_, Type):
            return None
        align = max(8, stated if isinstance(stated, int) else alignment(type_))
        return Copy(argument, align_up(stack, align), allocation_size(type_), align)


@dataclass(frozen=True)
class Places:
    """A struct or array has a place for each of its `ir.types.leaves`."""

    arguments: tuple[tuple[Place, ...], ...]
    result: tuple[Place, ...]
    stack_bytes: int
    """The size of the stack arguments."""
    result_pointer: str | None = None
    """For a result too large for registers, the register that points to memory for it. The result
    is laid out there as a `store` of its type would be, unless it has places, at offsets there."""
    copies: tuple[Copy, ...] = ()
    """Each of these arguments has one place, with no pieces."""
    vector_count: tuple[str, int] | None = None
    """A register that tells a variadic callee how many vector registers hold arguments."""
    result_bytes: int = 0
    """The size of the memory for the result, if it is not that of its type."""
