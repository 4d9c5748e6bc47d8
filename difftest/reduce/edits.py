"""The kinds of edit that may shrink a function. Each yields its edits without making them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from difftest.reduce.retype import Retyper, element_types, lane_counts
from difftest.reduce.tidy import instructions, replace_uses
from ir.types import VOID, IntType, LaneType, Type, VectorType
from ir.values import (
    Aggregate,
    Argument,
    Constant,
    Function,
    Instruction,
    Poison,
    Scalar,
    Undef,
    Value,
    Zero,
)

Edit = Callable[[], object]
Edits = Callable[[Function], Iterator[Edit]]
_USUAL_WIDTHS = (1, 8, 16, 32, 64)


def _results(function: Function) -> list[Instruction]:
    return [each for each in instructions(function) if isinstance(each.type, LaneType)]


def _zero(type_: Type) -> Constant:
    return Zero(type_) if isinstance(type_, VectorType) else Scalar(type_, 0)


def return_early(function: Function) -> Iterator[Edit]:
    def edit(value: Instruction) -> None:
        for each in instructions(function):
            if each.opcode == "ret":
                each.operands = [value]
        function.signature = replace(function.signature, result=value.type)
        function.result_attributes = {}

    return (partial(edit, value) for value in _results(function))


def take_one_branch(function: Function) -> Iterator[Edit]:
    for block in function.blocks:
        for successor in block.successors if len(block.successors) > 1 else ():
            jump = Instruction(VOID, "br", [], blocks=[successor])
            yield partial(block.instructions.__setitem__, -1, jump)


def drop_effects(function: Function) -> Iterator[Edit]:
    for block in function.blocks:
        for each in block.instructions[:-1]:
            if each.type == VOID:
                yield partial(block.instructions.remove, each)


def make_arguments(function: Function) -> Iterator[Edit]:
    def edit(value: Instruction) -> None:
        function.arguments.append(Argument(value.type, value.name))
        replace_uses(function, value, function.arguments[-1])

    return (partial(edit, value) for value in reversed(_results(function)))


def bypass(function: Function) -> Iterator[Edit]:
    """A value gives way to one of the same type that it is made from, or to zero."""
    for value in reversed(_results(function)):
        sources = list(value.operands)
        for _ in range(2):
            sources += [
                x for each in sources if isinstance(each, Instruction) for x in each.operands
            ]
        for source in [*dict.fromkeys(sources), _zero(value.type)]:
            if source.type == value.type and source is not value:
                yield partial(replace_uses, function, value, source)


def drop_lanes(function: Function) -> Iterator[Edit]:
    """Vectors of every length at once, as bitcasts need; then those of one length."""
    counts = lane_counts(function)
    for upper in (False, True):
        yield partial(Retyper({n: n // 2 for n in counts if n > 1}, upper=upper).apply, function)
        for count in reversed(counts):
            for fewer in dict.fromkeys((count // 2, count - 1) if count > 1 else ()):
                yield partial(Retyper({count: fewer}, upper=upper).apply, function)


def narrow_lanes(function: Function) -> Iterator[Edit]:
    """Integers of an unusual width become usual ones, so that what remains unusual matters."""
    for element in element_types(function):
        if isinstance(element, IntType) and element.bits not in _USUAL_WIDTHS:
            for bits in (bits for bits in reversed(_USUAL_WIDTHS) if 1 < bits < element.bits):
                yield partial(Retyper(elements={element: IntType(bits)}).apply, function)


def fill_holes(function: Function) -> Iterator[Edit]:
    """Undef becomes poison, and then both become zero, in the whole function at once."""

    def filled(
        value: Constant, kinds: tuple[type, ...], fill: Callable[[Type], Constant]
    ) -> Constant:
        if isinstance(value, Aggregate):
            return Aggregate(value.type, [filled(x, kinds, fill) for x in value.elements])
        return (
            fill(value.type)
            if isinstance(value, kinds) and isinstance(value.type, LaneType)
            else value
        )

    def edit(kinds: tuple[type, ...], fill: Callable[[Type], Constant]) -> None:
        for each in instructions(function):
            each.operands = [
                filled(x, kinds, fill) if isinstance(x, Constant) else x for x in each.operands
            ]

    yield partial(edit, (Undef, Poison), _zero)
    yield partial(edit, (Undef,), Poison)


def drop_flags(function: Function) -> Iterator[Edit]:
    for each in instructions(function):
        for flag in sorted(each.flags):
            yield partial(setattr, each, "flags", each.flags - {flag})
    tables = [function.attributes, function.result_attributes]
    tables += [each.attributes for each in function.arguments]
    tables += [each.attributes for each in instructions(function)]
    for table in filter(None, tables):
        yield table.clear
        yield from (partial(table.pop, name) for name in table)


def drop_metadata(function: Function) -> Iterator[Edit]:
    """All of it, then each kind, then single attachments."""
    holders: list[Function | Instruction] = [function, *instructions(function)]
    holders = [each for each in holders if each.metadata]

    def edit(chosen: list[Function | Instruction], unwanted: list[str]) -> None:
        for each in chosen:
            each.metadata = tuple(pair for pair in each.metadata if pair[0] not in unwanted)

    kinds = sorted({kind for each in holders for kind, _ in each.metadata})
    yield partial(edit, holders, kinds)
    yield from (partial(edit, holders, [kind]) for kind in kinds)
    yield from (partial(edit, [each], [kind]) for each in holders for kind, _ in each.metadata)


def simplify_constants(function: Function) -> Iterator[Edit]:
    for each in instructions(function):
        for index, operand in enumerate(each.operands):
            for simpler in _simpler(operand):
                yield partial(each.operands.__setitem__, index, simpler)


def _simpler(value: Value) -> Iterator[Constant]:
    if isinstance(value, Scalar | Undef | Poison | Aggregate) and isinstance(value.type, LaneType):
        yield _zero(value.type)
    if isinstance(value, Scalar) and isinstance(value.type, IntType):
        yield Scalar(value.type, 1)
    if isinstance(value, Aggregate) and isinstance(value.type, VectorType):
        lanes, zero = value.elements, _zero(value.type.element)
        if isinstance(value.type.element, IntType):
            yield Aggregate(value.type, [Scalar(zero.type, 1)] * len(lanes))
        yield Aggregate(value.type, [x if isinstance(x, Scalar) else zero for x in lanes])
        for span in _spans(len(lanes)):
            yield Aggregate(value.type, [zero if i in span else x for i, x in enumerate(lanes)])


def blank_mask_lanes(function: Function) -> Iterator[Edit]:
    for each in instructions(function):
        for span in _spans(len(each.indices)) if each.opcode == "shufflevector" else ():
            mask = tuple(-1 if i in span else index for i, index in enumerate(each.indices))
            yield partial(setattr, each, "indices", mask)


def _spans(count: int) -> Iterator[range]:
    """Halves, then quarters, down to single lanes."""
    length = count
    while length > 1:
        length = -(-length // 2)
        yield from (range(start, start + length) for start in range(0, count, length))


COARSE_EDITS: tuple[Edits, ...] = (
    drop_metadata,
    take_one_branch,
    return_early,
    drop_effects,
    make_arguments,
    fill_holes,
)
"""They take few checks, and leave the operations that matter."""
SHAPING_EDITS = (*COARSE_EDITS, bypass, drop_lanes, narrow_lanes, drop_flags)
"""After these, only constants and masks can still be simpler, and that takes the most checks."""
EDITS = (*SHAPING_EDITS, simplify_constants, blank_mask_lanes)
