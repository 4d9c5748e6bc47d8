"""Which bits of its operands each bit of an instruction's result came from, on one input."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_

from bv import Term, ops, walk
from bv.arrays import ones
from bv.scalar import Source
from difftest.trace.values import Flow, Kind, runs_of

_SHIFTS = (ops.SHL, ops.LSHR, ops.ASHR)


def _deciders(term: Term) -> Sequence[Term]:
    """The operands whose values say where its bits come from."""
    if term.op in (ops.AND, ops.OR):
        return term.operands
    return term.operands[:1] if term.op is ops.SELECT else term.operands[1:] * (term.op in _SHIFTS)


class Tracer:
    """For some terms. A flow's source is the position of a variable."""

    def __init__(self, variables: Sequence[Term], roots: Sequence[Term]) -> None:
        self._numbers = {variable: number for number, variable in enumerate(variables)}
        self._deciders = list(dict.fromkeys(x for term in walk(roots) for x in _deciders(term)))
        source = Source()
        for variable, number in self._numbers.items():
            source.assign(variable, f"values[{number}]")
        source.lines.append(f"return [{', '.join([source[x] for x in self._deciders])}]")
        self._decide = source.function("values")
        self._last = Flows(self._numbers, {})

    def on(self, values: Sequence[int]) -> Flows:
        """With these values of the variables."""
        decided = dict(zip(self._deciders, self._decide(values)))
        if decided != self._last.decided:
            self._last = Flows(self._numbers, decided)
        return self._last


class Flows:
    def __init__(self, numbers: Mapping[Term, int], decided: Mapping[Term, int]) -> None:
        self._numbers, self.decided = numbers, decided
        self._known: dict[Term, tuple[Flow, ...]] = {}

    def __getitem__(self, term: Term) -> tuple[Flow, ...]:
        """One instruction's terms are shallow, so this can recurse."""
        if term not in self._known:
            self._known[term] = tuple(dict.fromkeys(self._of(term)))
        return self._known[term]

    def _of(self, term: Term) -> Iterator[Flow]:
        op, operands, width = term.op, term.operands, term.width
        if op is ops.VARIABLE:
            yield Flow.copy(self._numbers[term], 0, 0, width)
        elif op is ops.SLICE:
            yield from moved(self[operands[0]], -term.detail[0], 0, width)
        elif op is ops.CONCAT:
            for part, start in zip(operands, term.detail):
                yield from moved(self[part], start, 0, width)
        elif op in (ops.SEALED, ops.XOR):
            yield from (flow for each in operands for flow in self[each])
        elif op in (ops.AND, ops.OR):
            yield from self._unmasked(term)
        elif op is ops.SELECT:
            yield from self[operands[1 if self.decided[operands[0]] else 2]]
            yield from mixed(self[operands[0]], width)
        elif op in _SHIFTS:
            amount = min(self.decided[operands[1]], width)
            yield from moved(self[operands[0]], amount if op is ops.SHL else -amount, 0, width)
            yield from mixed(self[operands[1]], width)
            if op is ops.ASHR and amount:
                signs = mixed(moved(self[operands[0]], 0, width - 1, width), amount)
                yield from moved(signs, width - amount, 0, width)
        elif op in (ops.SUM, ops.PRODUCT):
            for flow in (flow for each in operands for flow in self[each]):
                yield flow._replace(width=width - flow.low, kind=max(flow.kind, Kind.CARRY))
        else:
            yield from mixed((flow for each in operands for flow in self[each]), width)

    def _unmasked(self, term: Term) -> Iterator[Flow]:
        """An operand does not count where the others settle the result, unless it does so too. One
        that looks like no mask settles only whole bytes, since data has some zeros anyway."""
        everything, unit = ones(term.width), min(term.width, 8)
        units = [ones(unit) << low & everything for low in range(0, term.width, unit)]
        settled = []
        for each in term.operands:
            bits = self.decided[each] ^ (everything if term.op is ops.AND else 0)
            is_mask = (bits ^ bits >> 1).bit_count() <= max(4, term.width // 8)
            settled.append(bits if is_mask else sum(x for x in units if bits & x == x))
        idle = reduce(or_, settled)
        for each, own in zip(term.operands, settled):
            for low, width in runs_of(everything & ~idle | own):
                yield from moved(self[each], 0, low, low + width)


def moved(flows: Iterable[Flow], distance: int, start: int, stop: int) -> Iterator[Flow]:
    """Shifted up, and then cut to the bits from `start` to `stop`."""
    for source, source_low, source_width, low, width, kind in flows:
        low += distance
        first, end = max(low, start), min(low + width, stop)
        if first >= end:
            continue
        if kind == Kind.COPY:
            yield Flow.copy(source, source_low + first - low, first, end - first)
        else:
            used = min(source_width, end - low) if kind == Kind.CARRY else source_width
            yield Flow(
                source, source_low, used, first, end - first, kind if first == low else Kind.MIX
            )


def used_by(flows: Iterable[Flow]) -> dict[int, int]:
    """The bits of each source."""
    masks: dict[int, int] = {}
    for flow in flows:
        masks[flow.source] = masks.get(flow.source, 0) | ones(flow.source_width) << flow.source_low
    return masks


def mixed(flows: Iterable[Flow], width: int) -> Iterator[Flow]:
    """All their sources, into every bit."""
    for source, mask in used_by(flows).items():
        yield from (Flow(source, *run, 0, width, Kind.MIX) for run in runs_of(mask))
