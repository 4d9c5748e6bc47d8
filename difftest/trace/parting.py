"""Where, on the way to a wrong lane, the machine code stops holding what the IR does."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, ones
from difftest.trace.links import Column, agreement, cells_of, columns_of, is_telling, layout_of
from difftest.trace.values import Cell, Kind, Marks, Side, Value

_LEAST_SHARE = 0.5
_MOST_COMPARED = 4000


class Difference(NamedTuple):
    """A place that stands for a lane of IR, and does not hold it for this input."""

    value: Value
    to: Value
    cell: Cell


def differences(code: Side, fed: Marks, ir_fed: Marks) -> list[Difference]:
    """Among the bits that fed the wrong lane on each side, in the order of the machine code."""
    values = [each for each in code.values() if each in fed and each.samples is not None]
    found: dict[tuple[Value, int], Difference] = {}
    for each in (*_nearly_equal(values, fed, ir_fed), *_out_of_line(values, fed, ir_fed)):
        found.setdefault((each.value, each.cell.low), each)
    order = {value: number for number, value in enumerate(values)}
    return sorted(found.values(), key=lambda each: order[each.value])


def _out_of_line(values: list[Value], fed: Marks, ir_fed: Marks) -> Iterator[Difference]:
    """The other lanes of the register are those of an IR value, in order."""
    for value, link in ((x, link) for x in values for link in x.links if link.to in ir_fed):
        layout, votes = layout_of(value, link.to.lane, link.cells)
        room = min(link.to.count, value.width // layout.stride)
        if 2 * votes < room or votes == 1 and (layout.start or room > 2):
            continue
        for column in columns_of(link.to, link.to.lanes_in(ir_fed[link.to])):
            low = layout.place(column)
            agrees = agreement(value, low, column)
            if agrees is not None and not agrees[0] and fed[value] & column.cell(low).mask:
                yield Difference(value, link.to, column.cell(low))


def _nearly_equal(values: list[Value], fed: Marks, ir_fed: Marks) -> Iterator[Difference]:
    """For each lane of IR that no register holds, the one that does so on the most inputs."""
    columns = [
        column
        for value, mask in reversed(ir_fed.items())
        if value.samples is not None
        for column in columns_of(value, value.lanes_in(mask))
        if column.is_known[0]
    ]
    places: dict[int, list[tuple[Value, int]]] = {}
    tables = {}
    for width in {column.width for column in columns}:
        cells = [(value, *cells_of(value, width)) for value in values]
        chosen = [
            (value, n * stride, bits[:, n])
            for value, bits, stride in cells
            for n in range(bits.shape[1])
            if fed[value] >> n * stride & ones(width)
        ]
        if chosen:
            places[width] = [(value, low) for value, low, _ in chosen]
            is_known = np.stack([value.is_sampled for value, _, _ in chosen], axis=1)
            tables[width] = np.stack([bits for _, _, bits in chosen], axis=1), is_known
    best: dict[tuple[Value, int], tuple[float, Column]] = {}
    for column in (each for each in columns[:_MOST_COMPARED] if each.width in tables):
        if found := _closest(column, *tables[column.width]):
            place = places[column.width][found[1]]
            if found[0] > best.get(place, (0,))[0]:
                best[place] = found[0], column
    for (value, low), (_, column) in best.items():
        held = (cell for link in value.links for cell in link.cells)
        if not any(cell.low == low and cell.width >= column.width for cell in held):
            yield Difference(value, column.value, column.cell(low))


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
    lanes = value.lanes_in(sum(cell.mask for link in value.links for cell in link.cells))
    wanted = value.lanes_in(mask)
    return bool(wanted) and set(wanted) <= set(lanes)


def last_agreements(code: Side, value: Value, mask: int) -> Marks:
    """The nearest values below these bits that are lanes of the IR."""
    marks, found = {value: mask}, dict[Value, int]()
    for each in (x for x in reversed([*code.values()]) if x in marks):
        if each is not value and is_linked(each, marks[each]):
            found[each] = marks[each]
            continue
        for flow in each.flows:
            if bits := flow.back(marks[each]):
                source = each.sources[flow.source]
                marks[source] = marks.get(source, 0) | bits
    return found


def maker(code: Side, fed: Marks, helpers: set[Value]) -> tuple[Value, int, bool]:
    """Follows the wrong bits back through moves, to the value that works them out. If they come
    from a lane of the IR instead, it is the last one that shifts them, and the flag is false."""
    shown = [x for x in code.values() if x.is_shown and x.lanes_in(fed.get(x, 0))]
    value = next((x for x in reversed(shown) if x not in helpers), shown[-1])
    chain = [(value, fed[value] & ones(value.width))]
    while True:
        value, mask = chain[-1]
        flows = [flow for flow in value.flows if flow.back(mask)]
        if len(flows) != 1 or flows[0].kind != Kind.COPY:
            made = next(each for each in reversed(chain) if each[0].is_shown)
            return *made, True
        chain.append((value.sources[flows[0].source], flows[0].back(mask)))
        if is_linked(*chain[-1]) or chain[-1][0] in helpers:
            shifts = (x for x, y in pairwise(chain) if x[1] != y[1] and x[0].is_shown)
            return *next(shifts, chain[0]), False
