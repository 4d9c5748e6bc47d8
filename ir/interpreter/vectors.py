"""Operations that move lanes, whatever they hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bv.arrays import Array, from_bytes, ones, spread, to_bytes
from ir.interpreter.lanes import CONTAGIOUS, POISON, UNDEF, Lanes, rearrange, sparse, union


def join(*values: Lanes) -> Lanes:
    return rearrange(lambda *planes: np.concatenate(planes, axis=1), *values)


def stack(*values: Lanes) -> Lanes:
    """Puts batches one after another."""
    return rearrange(lambda *planes: np.concatenate(planes), *values)


def where(mask: Array, chosen: Lanes, other: Lanes) -> Lanes:
    return rearrange(lambda x, y: np.where(mask, x, y), chosen, other)


def splat(value: Lanes, count: int) -> Lanes:
    """Repeats a scalar. A vector stays as it is."""
    return value if value.count == count else value[[0] * count]


def zero_padded(value: Lanes, count: int) -> Lanes:
    return join(value, Lanes.blank(value.width, (len(value.bits), count - value.count)))


def interleave(*values: Lanes) -> Lanes:
    return rearrange(lambda *planes: np.stack(planes, 2).reshape(len(planes[0]), -1), *values)


def deinterleave(value: Lanes, ways: int = 2) -> tuple[Lanes, ...]:
    return tuple(value[start::ways] for start in range(ways))


def shuffle(a: Lanes, b: Lanes, mask: Sequence[int]) -> Lanes:
    picked = (a if max(mask) < a.count else join(a, b))[mask]
    return picked.poisoned(np.array(mask) < 0) if min(mask) < 0 else picked


def select(condition: Lanes, a: Lanes, b: Lanes) -> Lanes:
    result = where(condition.bits != 0, a, b)
    if condition.unknown is not None:
        unsure = condition.has_unknown
        differences = union(a.bits ^ b.bits, union(a.unknown, b.unknown))
        result = result.with_unknown(differences & spread(unsure, a.width))
        marks = union(condition.marks, union(a.marks, b.marks))
        if marks is not None:
            marks = np.broadcast_to((marks & CONTAGIOUS) * unsure, a.bits.shape)
            result = result.depending_on(Lanes(a.width, a.bits, None, marks))
    return result if condition.marks is None else result.poisoned(condition.poison)


def freeze(value: Lanes) -> Lanes:
    value = value.with_unknown(value.poison)
    if value.marks is None:
        return value
    return replace(value, marks=sparse(value.marks & ~CONTAGIOUS))


def look_up(table: Lanes, index: Lanes, start: Array = 0) -> Lanes:
    """Picks lane `start + index` of the table for each lane of the index, which is in range."""
    rows = np.arange(len(table.bits))[:, None] * table.count
    positions = rows + start + index.bits.astype(np.intp)
    result = table.moved(lambda plane: plane.take(positions)).depending_on(index)
    if index.unknown is None or table.marks is None:
        return result
    return result.poisoned(index.has_unknown & table.poison.any(axis=1, keepdims=True))


def _bounded(index: Lanes, count: int) -> Lanes:
    """The index, but poison where it may be out of range."""
    beyond = index.greatest >= count
    safe = np.where(beyond, 0, index.bits)
    return Lanes(index.width, safe, index.unknown, index.marks).poisoned(beyond)


def extract_element(vector: Lanes, index: Lanes) -> Lanes:
    return look_up(vector, _bounded(index, vector.count))


def insert_element(vector: Lanes, element: Lanes, index: Lanes) -> Lanes:
    index = _bounded(index, vector.count)
    result = where(index.bits == np.arange(vector.count), element, vector).depending_on(index)
    return (
        result
        if index.unknown is None
        else result.poisoned(index.has_unknown & (element.poison | vector.poison))
    )


def splice(is_left: bool, a: Lanes, b: Lanes, offset: Lanes) -> Lanes:
    """Slides both by up to a whole vector, and takes the half that lanes were moved into."""
    offset = splat(_bounded(offset, a.count + 1), a.count)
    starts = offset.bits if is_left else a.count - offset.bits
    return look_up(join(a, b), replace(offset, bits=starts), np.arange(a.count))


def compress(value: Lanes, mask: Lanes, rest: Lanes) -> Lanes:
    lanes, is_kept = np.arange(value.count), mask.bits != 0
    kept_first = np.argsort(~is_kept, axis=1, kind="stable")
    picks = np.where(lanes < is_kept.sum(axis=1, keepdims=True), kept_first, lanes + value.count)
    # A lane of the mask decides where all the later ones go, and code may do it in any order.
    unsure, marks = (
        None if plane is None else np.bitwise_or.reduce(plane, axis=1, keepdims=True)
        for plane in (mask.unknown, mask.marks)
    )
    whole = Lanes(1, mask.bits[:, :1], unsure, marks)
    return look_up(join(value, rest), Lanes.of(32, picks).depending_on(whole))


def replace_lanes(vector: Lanes, part: Lanes, start: int = 0) -> Lanes:
    return join(vector[:start], part, vector[start + part.count :])


def bitcast(value: Lanes, width: int, count: int | None = None) -> Lanes:
    """Reads the same bits as other lanes. Past the end of the value they are zeros."""
    if width == value.width and count in (None, value.count):
        return value
    lanes = count or value.count * value.width // width

    def recut(bits: Array) -> Array:
        return from_bytes(to_bytes(bits, value.width), width, lanes)

    unknown = None if value.unknown is None else sparse(recut(value.unknown))
    marks = None
    if value.marks is not None:
        for mark in (POISON, UNDEF):
            if (marked := value.marked(mark)).any():
                marks = union(marks, (recut(spread(marked, value.width)) != 0) * mark)
    result = Lanes(width, recut(value.bits), unknown, marks)
    if value.terms is not None or value.factors is not None:
        # A compiler may see through a store and reload, so a fast-math chain goes on past them.
        sources = np.minimum(np.arange(lanes) * width // value.width, value.count - 1)
        result.terms, result.factors = (
            None if plane is None else plane[:, sources] for plane in (value.terms, value.factors)
        )
    return result


def as_bytes(value: Lanes) -> Lanes:
    """What a store writes. The bits left over in the last byte are unspecified."""
    size, spare = -(-value.count * value.width // 8), -value.count * value.width % 8
    data = bitcast(value, 8, size)
    if not spare:
        return data
    padding = np.zeros(size, np.uint8)
    padding[-1] = ones(spare) << (8 - spare)
    return data.with_unknown(padding)


def from_stored(data: Lanes, width: int, count: int) -> Lanes:
    """What a load reads. Code may rely on the bits left over being as its own stores leave them."""
    value, spare = bitcast(data, width, count), -count * width % 8
    return value.poisoned((data.least[:, -1:] >> (8 - spare)) != 0) if spare else value


def fold(combine: Callable[[Lanes, Lanes], Lanes], value: Lanes) -> Lanes:
    """Reduces to one lane by combining neighbours, as a tree."""
    while value.count > 1:
        even = value.count & ~1
        pairs = combine(value[0:even:2], value[1:even:2])
        value = pairs if even == value.count else join(pairs, value[even:])
    return value
