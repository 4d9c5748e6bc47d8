"""Wrappers that make a definition from a function on lanes, or on 128-bit blocks.

The function is given the step and then its sources. It knows nothing of the vector's width, of the
encoding, or of where an operand is.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TypeAlias

import bv
from bv import Term
from difftest.isa.x86.step import BLOCK, Definition, Step

Operation: TypeAlias = Callable[..., Term]
Wrapper: TypeAlias = Callable[[Operation], Definition]


def whole(count: int) -> Wrapper:
    """The function takes so many whole sources."""

    def wrap(operation: Operation) -> Definition:
        return lambda step: step.result(operation(step, *step.sources(count)))

    return wrap


def by_lanes(count: int, lane: int | None = None) -> Wrapper:
    """A lane of the result comes from that lane of each source. The suffix gives its width."""

    def wrap(operation: Operation) -> Definition:
        def definition(step: Step) -> None:
            columns = zip(*(bv.lanes(each, lane or step.lane) for each in step.sources(count)))
            step.result(bv.concat(operation(step, *column) for column in columns))

        return definition

    return wrap


def by_blocks(count: int) -> Wrapper:
    """The function is also given the number of the block, last."""

    def wrap(operation: Operation) -> Definition:
        def definition(step: Step) -> None:
            columns = zip(*(bv.lanes(each, BLOCK) for each in step.sources(count)))
            step.result(bv.concat(operation(step, *x, n) for n, x in enumerate(columns)))

        return definition

    return wrap


def by_floats(count: int) -> Wrapper:
    """By lanes, or for the suffixes `ss` and `sd`, in the lowest lane alone."""

    def wrap(operation: Operation) -> Definition:
        packed = by_lanes(count)(operation)

        def definition(step: Step) -> None:
            if is_scalar(step):
                replace_lowest(step, operation(step, *step.sources(count, step.lane)))
            else:
                packed(step)

        return definition

    return wrap


def is_scalar(step: Step) -> bool:
    return step.name[-2] == "s"


def replace_lowest(step: Step, value: Term) -> None:
    """The rest comes from the last operand but one."""
    step.result(bv.concat([value, step.read(step.operands[-2])[value.width :]]))


def convert_lanes(step: Step, source: int, result: int, convert: Callable[[Term], Term]) -> None:
    """Between lanes of two widths. The operand with the wider lanes says how many there are."""
    count = step.width // result if result > source else step.operands[-1].width // source
    lanes = bv.lanes(step.read(step.operands[-1], count * source), source)
    step.result(bv.concat(map(convert, lanes)))


def pairs(lanes: list[Term]) -> Iterable[tuple[Term, Term]]:
    return zip(lanes[::2], lanes[1::2])


def chosen(lanes: list[Term], control: int, bits: int, count: int) -> list[Term]:
    """The lanes that so many fields of an immediate name."""
    return [lanes[control >> bits * n & (1 << bits) - 1] for n in range(count)]
