"""The record of a batch's calls to functions with no body, for machine code to be held to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bv.arrays import Array
from ir.interpreter.lanes import Lanes
from ir.values import Instruction

WINDOW = 16


class Window(NamedTuple):
    """Some memory, with an element or a row for each input of a call."""

    argument: int | None
    """Offsets count from this pointer, or are addresses."""
    offsets: Array
    sizes: Array
    data: Lanes
    """`WINDOW` bytes, which repeat if there are more."""


@dataclass
class Call:
    """A call to a function of which only the attributes are known."""

    instruction: Instruction
    inputs: Array
    arguments: Sequence[Sequence[Lanes]]
    """The leaves of each. An address that machine code has elsewhere is unknown."""
    result: Sequence[Lanes]
    identity: Array
    """Equal for calls of which one can serve for all."""
    is_required: bool
    place: Array | None
    """How many ordered calls came before it, if it can tell."""
    is_ordered: bool
    seen: list[Window] = field(default_factory=list)
    clobbered: list[Window] = field(default_factory=list)


class MathCall(NamedTuple):
    """A function of libm on each lane, which is a float or a double."""

    name: str
    inputs: Array
    arguments: Sequence[Lanes]
    result: Lanes
