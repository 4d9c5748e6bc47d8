"""The values that `range` and `!range` allow: half-open intervals, each of which may wrap."""

from __future__ import annotations

from itertools import pairwise

from ir.values import Attributes


def pairs(bounds: tuple[int, ...]) -> list[tuple[int, int]]:
    return list(zip(bounds[::2], bounds[1::2]))


def are_apart(bounds: tuple[int, ...]) -> bool:
    """Whether none is empty and no two overlap. Only the highest can then wrap."""
    *lower, (low, high) = sorted(pairs(bounds))
    wraps = high < low
    around = [*[(-1, high)] * wraps, *lower, (low, low + 1 if wraps else high)]
    return all(a < b for a, b in around) and all(a[1] <= b[0] for a, b in pairwise(around))


def covering(bounds: tuple[int, ...]) -> tuple[int, int]:
    """One interval that holds them all. Its bounds are equal if it has to hold everything.

    The intervals do not overlap, so around the circle of values each is followed by a gap. The
    one that is left out lies after the last interval as they are written, which in valid IR is
    in signed order.
    """
    around = sorted(pairs(bounds))
    last = around.index((bounds[-2], bounds[-1]))
    return around[(last + 1) % len(around)][0], bounds[-1]


def exact_bounds(attributes: Attributes) -> tuple[int, ...]:
    """As `!range` lists them. There are none if every value is allowed."""
    bounds = attributes.get("intervals") or attributes.get("range")
    return bounds if isinstance(bounds, tuple) else ()
