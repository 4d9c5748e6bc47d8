"""Whether a value may stand in for another."""

from __future__ import annotations

from bv.arrays import Array, ones
from difftest.check.report import format_lane
from ir.interpreter import Lanes
from ir.interpreter.lanes import NAN, UNDEF
from ir.types import ScalarType


def refines(was: Lanes, now: Lanes, freezes: bool = False) -> Array:
    """The lanes in which nothing can happen now that could not before. If the old function
    `freezes`, what is unknown of a lane that is not undef may be one value for all its uses."""
    allowed = was.judge(now.bits).allowed
    if now.marks is None:
        return allowed
    free = was.undef if freezes else was.unknown_bits
    return was.poison | allowed & ~now.poison & (now.undef & ~free == 0)


def show_lane(value: Lanes, row: int, lane: int, type_: ScalarType) -> str:
    if value.poison[row, lane]:
        return "poison"
    if value.marked(NAN)[row, lane]:
        return "a NaN"
    bits, unknown = int(value.bits[row, lane]), int(value.unknown_bits[row, lane])
    word = "undef" if value.marked(UNDEF)[row, lane] else "anything"
    if unknown == ones(value.width):
        return "undef" if word == "undef" else "any one value"
    return format_lane(bits, type_) + f" with {word} in the bits {unknown:#x}" * bool(unknown)
