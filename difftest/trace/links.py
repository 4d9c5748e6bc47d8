"""Finds the lanes of IR values that registers hold, on every input that takes the same path."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, dtype_of, ones, wrap
from difftest.trace.values import Cell, Link, Side, Value

_LEAST_EVIDENCE = 4
"""On so many inputs, a lane must have other than its commonest value."""
_MOST_LINKS, _MOST_CANDIDATES = 3, 12
_ADDRESSES = range(1 << 44, 1 << 47)


class Column(NamedTuple):
    """Up to 64 bits of a lane of IR, on each input."""

    value: Value
    lane: int
    shift: int
    width: int
    bits: Array
    is_known: Array

    @property
    def signature(self) -> tuple[int, bytes, bytes]:
        """Equal for lanes that are."""
        return self.width, (self.bits * self.is_known).tobytes(), self.is_known.tobytes()

    def cell(self, low: int) -> Cell:
        return Cell(low, self.width, self.lane, self.shift)


def columns_of(value: Value, lanes: Iterable[int]) -> Iterator[Column]:
    for lane in lanes:
        bits, is_known = value.samples[:, lane], value.is_sampled[:, lane]
        for shift in range(0, value.lane, 64):
            width = min(value.lane - shift, 64)
            part = wrap(bits >> shift, width) if value.lane > 64 else bits
            yield Column(value, lane, shift, width, part, is_known)


def is_telling(bits: Array) -> bool:
    """Whether another lane that is equal to these is so for a reason."""
    if len(bits) == 0:
        return False
    middle = np.sort(bits)[len(bits) // 2]
    return int(np.count_nonzero(bits != middle)) >= _LEAST_EVIDENCE or int(middle) in _ADDRESSES


def cells_of(value: Value, width: int) -> tuple[Array, int]:
    """The low bits of each place that could hold such a lane, and the distance between them."""
    if width == 1 and value.width <= 64:
        return np.unpackbits(value.samples, axis=1, bitorder="little"), 1
    size = dtype_of(width).itemsize
    whole = np.ascontiguousarray(value.samples[:, : value.samples.shape[1] // size * size])
    return wrap(whole.view(dtype_of(width)) if whole.size else whole, width), 8 * size


class _Table:
    """Every such place in the machine code, for lanes of one width."""

    def __init__(self, values: Sequence[Value], width: int) -> None:
        cells = [cells_of(each, width) for each in values]
        counts = [bits.shape[1] for bits, _ in cells]
        self._bits = np.hstack([bits for bits, _ in cells])
        self._is_known = np.stack([each.is_sampled for each in values], axis=1).repeat(counts, 1)
        self._places = [
            (value, n * stride)
            for value, count, (_, stride) in zip(values, counts, cells)
            for n in range(count)
        ]
        self._reach = self._is_known.sum(axis=1)
        self._sorted: dict[int, tuple[Array, Array, Array]] = {}

    def _may_have(self, row: int, bits: Array) -> Array:
        """The places that have these bits on that input, or that it does not reach."""
        if row not in self._sorted:
            known = self._is_known[row].nonzero()[0]
            known = known[self._bits[row, known].argsort()]
            self._sorted[row] = known, self._bits[row, known], (~self._is_known[row]).nonzero()[0]
        known, held, unknown = self._sorted[row]
        equal = known[held.searchsorted(bits) : held.searchsorted(bits, "right")]
        return np.sort(np.concatenate([equal, unknown]))

    def holding(self, column: Column) -> Iterator[tuple[Value, int]]:
        rows = column.is_known.nonzero()[0]
        own = column.bits[rows]
        if not is_telling(own):
            return
        # The inputs that get furthest, with an unusual value, rule out the most.
        rows = rows[np.lexsort((own == np.sort(own)[len(own) // 2], -self._reach[rows]))]
        found = self._may_have(int(rows[0]), column.bits[rows[0]])
        for some in (rows[1:3], rows[-2:], rows[3:8], rows):
            at = np.ix_(some, found)
            is_known = self._is_known[at]
            found = found[((self._bits[at] == column.bits[some, None]) | ~is_known).all(axis=0)]
        verdicts: dict[bytes, bool] = {}
        for place in found.tolist():
            is_known = self._is_known[rows, place]
            if (key := is_known.tobytes()) not in verdicts:
                verdicts[key] = is_telling(column.bits[rows[is_known]])
            if verdicts[key]:
                yield self._places[place]


_Held = dict[Value, dict[int, list[Column]]]
"""For each IR value, the lanes that are at each bit of a register."""


def link(ir: Side, code: Side) -> None:
    values = [each for each in code.values() if each.samples is not None]
    alike = defaultdict[tuple[int, bytes, bytes], dict[tuple[int, int, int], Column]](dict)
    for step in ir.steps:
        for value in (each for each in step.values if each.samples is not None):
            for column in columns_of(value, range(value.count)):
                # What a loop does not change goes by its first visit.
                alike[column.signature].setdefault((step.line, column.lane, column.shift), column)
    tables = {width: _Table(values, width) for width in {x[0] for x in alike} if values}
    held = defaultdict[Value, _Held](dict)
    for (width, _, _), columns in alike.items() if values else ():
        by_value = defaultdict[Value, list[Column]](list)
        for column in columns.values():
            by_value[column.value].append(column)
        for value, low in tables[width].holding(column):
            # Garbage is worked out from the arguments, so one bit of it may equal one of theirs.
            if width == 1 and value.garbage >> low & 1:
                continue
            for owner, own in by_value.items():
                held[value].setdefault(owner, {}).setdefault(low, []).extend(own)
    order = {value: number for number, value in enumerate(ir.values())}
    for value, candidates in held.items():
        value.links = _best(value, candidates, order)


def _best(value: Value, held: _Held, order: dict[Value, int]) -> list[Link]:
    """A few that cover the most. Of equals, the earliest in the IR is taken."""
    likeliest = sorted(held, key=lambda x: (-len(held[x]) * max(x.lane, 8), order[x]))
    links = [_completed(value, each, held[each]) for each in likeliest[:_MOST_CANDIDATES]]
    value.candidates = list(links)
    chosen, free = list[Link](), ones(value.width)

    def merit(link: Link) -> tuple[int, bool, bool, int]:
        covered = sum(cell.mask for cell in link.cells) & free
        is_whole, fits = link.label == link.to.name, link.to.lane == value.lane
        return covered.bit_count(), is_whole, fits, -order[link.to]

    while len(chosen) < _MOST_LINKS and merit(best := max(links, key=merit))[0]:
        cells = tuple(cell for cell in best.cells if cell.mask & free == cell.mask)
        links.remove(best)
        if cells:
            chosen.append(Link(best.to, cells))
            free &= ~sum(cell.mask for cell in cells)
        if not links:
            break
    return sorted(chosen, key=lambda link: link.cells[0].low)


class Layout(NamedTuple):
    """Lane n of an IR value lies at bit `start + n * stride`."""

    start: int
    stride: int

    def place(self, column: Column) -> int:
        return self.start + column.lane * self.stride + column.shift


def layout_of(value: Value, width: int, cells: Sequence[Cell]) -> tuple[Layout, int]:
    """The one that most of these cells fit, and how many do."""
    strides = [width, value.lane, *(8 << n for n in range(6))]
    strides = [each for each in dict.fromkeys(strides) if each >= width]
    votes = Counter(
        Layout(cell.low - cell.lane * stride - cell.shift, stride)
        for stride in strides
        for cell in cells
    )
    best = max(votes, key=lambda each: (votes[each], each.start == 0, each.stride == value.lane))
    return best, votes[best]


def agreement(value: Value, low: int, column: Column) -> Array | None:
    """For each input, whether the register has that lane there. None if it does not fit."""
    bits, stride = cells_of(value, column.width)
    if low % stride or not 0 <= low // stride < bits.shape[1]:
        return None
    return (bits[:, low // stride] == column.bits) | ~(column.is_known & value.is_sampled)


def _completed(value: Value, owner: Value, held: dict[int, list[Column]]) -> Link:
    """Lanes in their order are preferred. With them go the constant ones that are in place."""
    every = [column.cell(low) for low, columns in held.items() for column in columns]
    layout, votes = layout_of(value, owner.lane, every)
    cells = {low: columns[0].cell(low) for low, columns in held.items()}
    cells |= {x.low: x for x in every if x.low == layout.start + x.lane * layout.stride + x.shift}
    if owner.lane == 1:
        # The other bytes of a lane of a mask have its bit too.
        inside = {x.low + n for x in cells.values() for n in range(1, layout.stride)}
        cells = {
            low: x for low, x in cells.items() if low % layout.stride == 0 or low not in inside
        }
    if votes == len(cells) and (votes > 1 or layout.start == 0):
        missing = set(range(owner.count)) - {cell.lane for cell in cells.values()}
        for column in columns_of(owner, sorted(missing)):
            agrees = agreement(value, layout.place(column), column)
            if agrees is not None and agrees.all() and column.is_known.any():
                cells.setdefault(layout.place(column), column.cell(layout.place(column)))
    return Link(owner, tuple(cells[low] for low in sorted(cells)))
