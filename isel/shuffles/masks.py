"""Byte masks. In one of `width` bytes, the entry `input * width + byte` picks that byte."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import chain

from dag.machine import COMMON_VECTOR
from dag.node import UNDEF, ZERO

BLOCK = COMMON_VECTOR // 8
"""In a wider vector, it costs more to move a byte out of its block of so many."""
Mask = tuple[int, ...]


def of_units(unit: int, entries: Iterable[int]) -> Mask:
    """From a mask over units of several bytes."""
    return tuple([e * unit + byte if e >= 0 else e for e in entries for byte in range(unit)])


def in_units(mask: Sequence[int], unit: int) -> Mask | None:
    """The same mask over units of several bytes, if it moves them whole."""
    units: Mask | None = tuple(mask)
    while unit > 1 and units is not None:
        units, unit = _in_pairs(units), unit // 2
    return units


@lru_cache(1 << 14)
def _in_pairs(mask: Mask) -> Mask | None:
    pairs = []
    for low, high in zip(mask[::2], mask[1::2]):
        if low == high < 0:
            pairs.append(low)
        elif low >= 0 and low % 2 == 0 and high in (low + 1, UNDEF):
            pairs.append(low // 2)
        elif low == UNDEF and high >= 0 and high % 2:
            pairs.append(high // 2)
        elif low < 0 and high < 0 and UNDEF in (low, high):
            pairs.append(min(low, high))
        else:
            return None
    return tuple(pairs)


def widest_unit(mask: Mask) -> int:
    unit, units = 1, in_units(mask, 2)
    while units is not None:
        unit, units = unit * 2, in_units(units, 2) if len(units) > 1 else None
    return unit


@cache
def identity(width: int, source: int = 0) -> Mask:
    return tuple(range(source * width, (source + 1) * width))


@lru_cache(1 << 14)
def inputs_of(mask: Mask) -> list[int]:
    width = len(mask)
    return list(dict.fromkeys([entry // width for entry in mask if entry >= 0]))


def renumbered(mask: Mask, inputs: Sequence[int]) -> Mask:
    """With these inputs numbered from 0."""
    width = len(mask)
    moves = {source: (number - source) * width for number, source in enumerate(inputs)}
    return tuple([e + moves[e // width] if e >= 0 else e for e in mask])


def stays_within(mask: Mask, group: int) -> bool:
    """Whether every byte comes from its own group of an input."""
    beyond = len(mask) - group
    for position, entry in enumerate(mask):  # noqa: SIM110 (a generator takes twice as long)
        if (entry ^ position) & beyond and entry >= 0:
            return False
    return True


def merged(a: Sequence[int], b: Sequence[int]) -> Mask | None:
    """One mask that serves for both."""
    for x, y in zip(a, b):
        if UNDEF != x != y != UNDEF:
            return None
    return tuple([y if x == UNDEF else x for x, y in zip(a, b)])


def folded(mask: Mask) -> Mask | None:
    """The mask of half the width that both halves repeat."""
    width, half = len(mask), len(mask) // 2
    if not stays_within(mask, half):
        return None
    local = [e // width * half + e % half if e >= 0 else e for e in mask]
    return merged(local[:half], local[half:])


def unfolded(mask: Sequence[int], half: int) -> Mask:
    """Does the same in both halves of inputs that are twice as wide."""
    return tuple(e + e // half * half + up if e >= 0 else e for up in (0, half) for e in mask)


def rescaled(mask: Sequence[int], old: int, new: int) -> Mask:
    """For inputs of another width, cut or padded to it."""
    entries = [e // old * new + e % old if e >= 0 else e for e in mask[:new]]
    return (*entries, *[UNDEF] * (new - len(entries)))


def express(goal: Mask, holders: Sequence[Mask]) -> Mask | None:
    """The goal as a shuffle of other shuffles' results, if they hold all its bytes."""
    width, places, wanted = len(goal), dict[int, list[int]](), set(goal) - {UNDEF}
    for place, entry in enumerate(chain.from_iterable(holders)):
        if entry in wanted:
            places.setdefault(entry, []).append(place)
    result: list[int] = []
    for index, entry in enumerate(goal):
        found = places.get(entry)
        if found is None:
            if entry >= 0:
                return None
            result.append(entry)
        elif len(found) == 1 and entry != ZERO:
            result.append(found[0])
        elif index % 4 and result[-1] >= 0 and result[-1] + 1 in found:
            result.append(result[-1] + 1)
        elif entry == ZERO and index % 4 and result[-1] == ZERO:
            result.append(ZERO)
        else:
            # Prefer a copy in the same half, and then the one that moves in the widest units.
            result.append(
                max(
                    found, key=lambda p: ((p ^ index) % width < BLOCK, _alignment(p - index, width))
                )
            )
    return tuple(result)


def _alignment(distance: int, width: int) -> int:
    return (distance | width) & -(distance | width)
