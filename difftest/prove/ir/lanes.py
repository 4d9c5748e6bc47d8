"""Rows of lanes, and how poison goes through what is done to them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TypeAlias

import bv
from bv import FALSE, TRUE, Term
from difftest.prove.behaviour import Lane, Unproved

Row: TypeAlias = tuple[Lane, ...]
"""A vector, or a scalar as its one lane."""
Formula: TypeAlias = Callable[..., Term | Lane]
"""From the bits of some lanes to those of a result, perhaps with further poison."""


class Undef(Lane):
    """A lane that is wholly undef. Moving it costs nothing: only a use draws its bits."""

    __slots__ = ()


def number(value: int, width: int) -> Lane:
    return Lane(bv.constant(value, width))


def poison(width: int) -> Lane:
    return Lane(bv.constant(0, width), TRUE)


def undef(width: int) -> Lane:
    return Undef(bv.constant(0, width))


def width_of(row: Sequence[Lane]) -> int:
    return row[0].bits.width


def immediate(row: Row) -> int:
    """An operand that IR requires to be a constant."""
    if (value := row[0].bits.value) is None:
        raise Unproved("an immediate operand is not a constant")
    return value


def any_poison(lanes: Iterable[Lane]) -> Term:
    found = [lane.poison for lane in lanes if lane.poison is not FALSE]
    return bv.any_of(found) if len(found) > 1 else found[0] if found else FALSE


def poisoned(lane: Lane, condition: Term) -> Lane:
    return lane if condition is FALSE else Lane(lane.bits, lane.poison | condition)


def apply(formula: Formula, *lanes: Lane) -> Lane:
    """The result is poison if any of the lanes is."""
    result = formula(*[lane.bits for lane in lanes])
    if isinstance(result, Lane):
        return Lane(result.bits, any_poison((*lanes, result)))
    return Lane(result, any_poison(lanes))


def splat(row: Row, count: int) -> Row:
    """Repeats a scalar. A vector stays as it is."""
    return row * count if len(row) == 1 else row


def across(*rows: Row) -> Iterable[Row]:
    """The operands of each lane. A scalar serves them all."""
    count = max(map(len, rows))
    return zip(*[splat(row, count) for row in rows], strict=True)


def each(formula: Formula, *rows: Row) -> Row:
    return tuple([apply(formula, *lanes) for lanes in across(*rows)])


def chosen(condition: Term, yes: Lane, no: Lane) -> Lane:
    if condition.value is not None or yes is no:
        return yes if condition.value else no
    spoiled = bv.select(condition, yes.poison, no.poison)
    if TRUE in (yes.poison, no.poison):
        # The bits of a poison lane mean nothing.
        return Lane(no.bits if yes.poison is TRUE else yes.bits, spoiled)
    return Lane(bv.select(condition, yes.bits, no.bits), spoiled)


def select(condition: Lane, yes: Lane, no: Lane) -> Lane:
    return poisoned(chosen(condition.bits, yes, no), condition.poison)


def look_up(table: Sequence[Lane], index: Lane, otherwise: Lane | None = None) -> Lane:
    """Past the end, it is `otherwise`, or zero."""
    rest = number(0, width_of(table)) if otherwise is None else otherwise
    if (known := index.bits.value) is not None:
        return poisoned(table[known] if known < len(table) else rest, index.poison)
    bits, spoiled = (bv.pick(index.bits, [x[n] for x in table], rest[n]) for n in (0, 1))
    return Lane(bits, spoiled | index.poison)


def field(lane: Lane, low: int, width: int) -> Lane:
    return Lane(lane.bits[low : low + width], lane.poison)


def sign_of(lane: Lane) -> Lane:
    return Lane(lane.bits[-1], lane.poison)


def joined(lanes: Sequence[Lane]) -> Lane:
    if len(lanes) == 1:
        return lanes[0]
    return Lane(bv.concat([lane.bits for lane in lanes]), any_poison(lanes))


def groups(row: Sequence[Lane], size: int) -> list[Row]:
    return [tuple(row[start : start + size]) for start in range(0, len(row), size)]


def flat(rows: Iterable[Iterable[Lane]]) -> Row:
    return tuple(chain.from_iterable(rows))


def interleaved(*rows: Row) -> Row:
    return flat(zip(*rows))


def deinterleaved(row: Row, ways: int = 2) -> tuple[Row, ...]:
    return tuple(row[start::ways] for start in range(ways))


def zero_padded(row: Row, count: int) -> Row:
    return row + (number(0, width_of(row)),) * (count - len(row))


def pieces(row: Sequence[Lane], width: int) -> list[Row]:
    """The parts of the lanes that make up each lane of another width. The last may be short."""
    old, end, found = width_of(row), width_of(row) * len(row), []
    for start in range(0, end, width):
        stop, parts = min(start + width, end), []
        for index in range(start // old, (stop - 1) // old + 1):
            lane, base = row[index], index * old
            bits = lane.bits[max(start - base, 0) : min(stop - base, old)]
            parts.append(type(lane)(bits, lane.poison))
        found.append(tuple(parts))
    return found


def recut(row: Sequence[Lane], width: int) -> Row:
    """The same bits, which have been drawn, as lanes of another width."""
    return tuple(row) if width == width_of(row) else tuple(map(joined, pieces(row, width)))


def fold(combine: Callable[[Lane, Lane], Lane], row: Sequence[Lane]) -> Lane:
    """Combines neighbours, as a tree."""
    while len(row) > 1:
        row = [*map(combine, row[::2], row[1::2]), *row[len(row) & ~1 :]]
    return row[0]
