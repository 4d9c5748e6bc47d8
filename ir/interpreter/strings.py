"""The C library's functions on bytes."""

from __future__ import annotations

import numpy as np

from bv.arrays import Array
from ir.interpreter import accesses, integers
from ir.interpreter.context import Context, Operation, rows_of
from ir.interpreter.lanes import Lanes
from ir.interpreter.progress import Status


def _block(intrinsic: str) -> Operation:
    def operation(at: Context, target: Lanes, source: Lanes, length: Lanes) -> Lanes:
        source = integers.resize(source, 8) if intrinsic == "memset" else source
        accesses.INTRINSICS[intrinsic](at, target, source, length, length)
        return target

    return operation


def _compare(at: Context, a: Lanes, b: Lanes, length: Lanes) -> Lanes:
    """Gives -1, 0 or 1. All the bytes must be there, since a compiler may read them at once."""
    signs, words = np.zeros((len(at.inputs), 1), int), np.zeros((2, len(at.inputs), 1), np.uint32)
    distances = np.zeros(signs.shape, np.uint64)
    for rows, size in accesses.rows_by_size(at, accesses.lengths(at, length, a, b)):
        group = at.only(rows)
        x, y = (group.read(rows_of(each, rows), size, 1) for each in (a, b))
        group.stop(~(x.exact & y.exact), "a byte that is compared is not known", Status.UNDECIDED)
        first = np.minimum((x.bits != y.bits).argmax(axis=1)[:, None] + np.arange(4), size - 1)
        pair = [np.take_along_axis(each.bits, first, axis=1) for each in (x, y)]
        signs[rows, 0] = np.sign(pair[0][:, 0].astype(int) - pair[1][:, 0])
        distances[rows] = 1 << np.minimum((size - first[:, :1]) // 4, 32)
        is_inside = np.diff(first, prepend=-1) != 0
        words[:, rows] = [np.ascontiguousarray(x * is_inside).view(np.uint32) for x in pair]
    if at.trace is not None and at.instruction in at.trace.watched:
        at.trace.compared(
            at.instruction,
            at.inputs,
            Lanes(32, words[0]),
            Lanes(32, words[1]),
            signs == 0,
            distances,
        )
    return Lanes.of(at.width, signs)


def _find(at: Context, start: Lanes, byte: Array, limits: Array) -> Array:
    """How many bytes come before the first that is this one, up to the limits."""
    at.require_known(start, "the address", limits[:, None] != 0)
    numbers, offsets, sizes = at.memory.find(start.bits[:, 0])
    found = np.zeros(len(at.inputs), np.uint64)
    for contents, rows in at.memory.objects(numbers, offsets < sizes):
        is_ahead = np.arange(contents.size) >= offsets[rows, None]
        matches = is_ahead & (contents.bytes.bits[at.inputs[rows]] == byte[rows])
        ends = np.where(matches.any(axis=1), matches.argmax(axis=1), contents.size)
        found[rows] = ends.astype(np.uint64) - offsets[rows]
    read = Lanes(64, np.minimum(found + 1, limits)[:, None])
    for rows, size in accesses.rows_by_size(at, accesses.lengths(at, read, start)):
        data = at.only(rows).read(rows_of(start, rows), size, 1)
        at.only(rows).stop(~data.exact, "a byte that is searched is not known", Status.UNDECIDED)
    return np.minimum(found, limits)[:, None]


def _length(at: Context, start: Lanes) -> Lanes:
    return Lanes(64, _find(at, start, start.like(0).bits, start.like(-1).bits[:, 0]))


def _search(at: Context, start: Lanes, byte: Lanes, length: Lanes) -> Lanes:
    for each in (byte, length):
        at.require_known(each, "an argument")
    found = _find(at, start, integers.resize(byte, 8).bits, length.bits[:, 0])
    return Lanes(64, (start.bits + found) * (found < length.bits))


OPERATIONS: dict[str, Operation] = {
    **{name: _block(name) for name in ("memcpy", "memmove", "memset")},
    "memcmp": _compare,
    "bcmp": _compare,
    "strlen": _length,
    "memchr": _search,
}
