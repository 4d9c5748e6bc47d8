"""Where, on the way to a wrong lane, the machine code stops holding what the IR does."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, ones
from difftest.trace.links import Column, agreement, cells_of, columns_of, is_telling, layout_of
from difftest.trace.values import Cell, Kind, Marks, Side, Value

_LEAST_SHARE = 0.5
_MOST_COMPARED = 512


class Difference(NamedTuple):
    """A place that stands for a lane of IR, and does not hold it for this input."""

    value: Value
    to: Value
    cell: Cell

    @property
    def got(self) -> int:
        return (self.value.bits & self.cell.mask) >> self.cell.low

    @property
    def wanted(self) -> int:
        _, width, lane, shift = self.cell
        return self.to.bits >> lane * self.to.lane + shift & ones(width)


def differences(ir: Side, code: Side, fed: Marks, ir_fed: Marks) -> list[Difference]:
    """Among the bits that fed the wrong lane on each side, in the order of the machine code."""
    values = [each for each in code.values() if each in fed and each.samples is not None]
    found: dict[tuple[Value, int], Difference] = {}
    every = [*_nearly_equal(values, fed, ir_fed), *_out_of_line(values, fed, ir_fed)]
    for each in sorted(every, key=lambda each: -each.cell.width):
        if not _holds_any(each.value, each.cell.mask, ir_fed):
            found.setdefault((each.value, each.cell.low), each)
    order = {value: number for number, value in enumerate(values)}
    ordered = sorted(found.values(), key=lambda each: order[each.value])
    return [x for first in ordered[:1] for x in _earlier(ir, code, first, fed, ir_fed)] + ordered


def visits_before(side: Side, value: Value) -> Iterator[Value]:
    """What the same line gave under that name, from the latest on."""
    own = next(step for step in side.steps if value in step.values)
    for step in reversed(side.steps[: side.steps.index(own)]):
        yield from (x for x in step.values if step.line == own.line and x.name == value.name)


def _earlier(
    ir: Side, code: Side, first: Difference, fed: Marks, ir_fed: Marks
) -> list[Difference]:
    """In a loop, two lines that stand for each other on one visit do so on those before it."""
    found, cell = list[Difference](), first.cell
    for value, to in zip(visits_before(code, first.value), visits_before(ir, first.to)):
        is_fed = fed.get(value, 0) & cell.mask and ir_fed.get(to, 0) & to.mask(cell.lane)
        each = Difference(value, to, cell)
        if is_fed and cell.lane not in to.words and each.got != each.wanted:
            found.insert(0, each)
    return found


def _holds_any(value: Value, mask: int, lanes: Marks) -> bool:
    return any(
        cell.mask & mask == mask and lanes.get(link.to, 0) & link.to.mask(cell.lane)
        for link in value.candidates
        for cell in link.cells
    )


def _out_of_line(values: list[Value], fed: Marks, ir_fed: Marks) -> Iterator[Difference]:
    """The other lanes of the register are those of an IR value, in order."""
    for value, link in ((x, link) for x in values for link in x.candidates if link.to in ir_fed):
        layout, votes = layout_of(value, link.to.lane, link.cells)
        room = min(int(link.to.is_sampled.any(axis=0).sum()), value.width // layout.stride)
        if 2 * votes < room or votes == 1 and (layout.start or room > 2):
            continue
        for column in columns_of(link.to, link.to.lanes_in(ir_fed[link.to])):
            low = layout.place(column)
            agrees = agreement(value, low, column)
            if agrees is not None and not agrees[0] and fed[value] & column.cell(low).mask:
                yield Difference(value, link.to, column.cell(low))


def _nearly_equal(values: list[Value], fed: Marks, ir_fed: Marks) -> Iterator[Difference]:
    """For the first lanes of IR that no register holds, the one that does on the most inputs."""
    held = {(link.to, cell.lane) for x in values for link in x.candidates for cell in link.cells}
    unheld = (
        column
        for value, mask in reversed(ir_fed.items())
        if value.samples is not None
        for column in columns_of(value, value.lanes_in(mask))
        if column.is_known[0] and (value, column.lane) not in held
    )
    columns = list(islice(unheld, _MOST_COMPARED))
    for width in dict.fromkeys(column.width for column in columns):
        if not (places := list(_free_places(values, fed, width))):
            continue
        bits = np.stack([each for _, _, each in places], axis=1)
        is_known = np.stack([value.is_sampled for value, _, _ in places], axis=1)
        found = ((_closest(x, bits, is_known), x) for x in columns if x.width == width)
        matches = [(*match, column) for match, column in found if match]
        for _, place, column in sorted(matches, key=lambda each: -each[0]):
            yield Difference(places[place][0], column.value, column.cell(places[place][1]))


def _free_places(values: list[Value], fed: Marks, width: int) -> Iterator[tuple[Value, int, Array]]:
    """Those that fed the wrong lane and hold none of the IR's, with their bits on each input."""
    for value in values:
        bits, stride = cells_of(value, width)
        taken = {x.low for link in value.links for x in link.cells if x.width >= width}
        for number, low in enumerate(range(0, bits.shape[1] * stride, stride)):
            if fed[value] >> low & ones(width) and low not in taken:
                yield value, low, bits[:, number]


def _closest(column: Column, bits: Array, is_known: Array) -> tuple[float, int] | None:
    """The share of inputs on which a place agrees, and the place. Inputs for which the lane has
    its commonest value say too little to be counted."""
    own = column.bits[column.is_known]
    counts = is_known & column.is_known[:, None]
    if column.width > 1:
        counts &= (column.bits != np.sort(own)[len(own) // 2])[:, None]
    equal = (bits == column.bits[:, None]) & counts
    shares = equal.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    best = int(shares.argmax())
    least = _LEAST_SHARE if column.width > 1 else 0.8
    if shares[best] < least or not is_telling(column.bits[equal[:, best]]):
        return None
    return None if bits[0, best] == column.bits[0] else (float(shares[best]), best)


def is_linked(value: Value, mask: int) -> bool:
    """Whether those of these bits that are shown are all in lanes of the IR."""
    wanted = value.lanes_in(mask)
    return bool(wanted) and set(wanted) <= set(value.lanes_in(value.held))


def below(code: Side, value: Value, mask: int) -> tuple[Marks, Marks]:
    """Going back from these bits: the nearest lanes of the IR, and the values before them. Both
    have the latest first."""
    marks, linked, between = {value: mask}, dict[Value, int](), dict[Value, int]()
    for each in (x for x in reversed([*code.values()]) if x in marks):
        is_last = each is not value and is_linked(each, marks[each])
        (linked if is_last else between)[each] = marks[each]
        for flow in () if is_last else each.flows:
            if bits := flow.back(marks[each]):
                source = each.sources[flow.source]
                marks[source] = marks.get(source, 0) | bits
    return linked, between


def moved_from(value: Value, mask: int) -> tuple[Value, int] | None:
    """If these bits are only a copy, of what. A mask that agrees with the IR does not count."""
    pairs = [(x.kind, value.sources[x.source], x.back(mask)) for x in value.flows if x.back(mask)]
    pairs = [each for each in pairs if each[0] == Kind.COPY or not is_linked(*each[1:])]
    return pairs[0][1:] if len(pairs) == 1 and pairs[0][0] == Kind.COPY else None


def maker(value: Value, mask: int, helpers: set[Value]) -> tuple[Value, int, bool]:
    """Follows wrong bits back through moves, to the value that works them out. If they come from a
    lane of the IR instead, it is the last one that shifts them, and the flag is false."""
    chain = [(value, mask)]
    while source := moved_from(*chain[-1]):
        chain.append(source)
        if is_linked(*source) or source[0] in helpers:
            shifts = (x for x, y in pairwise(chain) if x[1] != y[1] and x[0].is_shown)
            return *next(shifts, chain[0]), False
    return *next(each for each in reversed(chain) if each[0].is_shown), True
