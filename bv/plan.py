"""Works out the same terms on batch after batch.

NumPy's overhead is most of what an operation costs. So terms that do the same thing, as the lanes
of a vector do, are worked out at once, in an array with a row for each of them.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property, partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from bv import ops
from bv.arrays import Array, dtype_of
from bv.evaluation import RULES, bits_in, words
from bv.slices import concat
from bv.term import Term, builds, make, walk

_LANES = (8, 16, 32, 64)


def sealed(term: Term) -> Term:
    """The same bytes, with each lane hidden from simplification. Looking into a lane helps a proof,
    but makes evaluation work out each part of it again."""

    def seal(piece: Term) -> Term:
        inner = piece.operands[0] if piece.op is ops.SLICE else piece
        is_plain = not inner.operands or inner.op is ops.SEALED
        return piece if is_plain else make(ops.SEALED, piece.width, (piece,))

    return concat(seal(piece) for _, piece in words(term))


builds(ops.SEALED)(lambda width, operands, detail: sealed(operands[0]))


class _Step(NamedTuple):
    slot: int
    function: Callable[..., Array]
    sources: Sequence[int]


class Plan:
    """It has stages, so that a variable may depend on earlier terms. No term reads memory."""

    def __init__(self) -> None:
        self.slots: list[Array] = []
        """The arrays of a run, with only the constants filled in."""
        self.variables: dict[Term, int] = {}
        self.results: dict[Term, tuple[int, int]] = {}
        """The slot and row of each."""
        self.packed: dict[Term, int] = {}
        self._steps: list[list[_Step]] = []
        self._sizes: list[int] = []
        self._places: dict[Term, tuple[int, int]] = {}
        self._columns: dict[tuple[Term, ...], int] = {}
        self._twins: dict[Term, Term] = {}
        """What is worked out in the place of each term."""
        self._levels: dict[Term, int] = {}

    def add_stage(self, numbers: Iterable[Term], as_bytes: Iterable[Term]) -> None:
        numbers, as_bytes = list(numbers), list(as_bytes)
        self._steps.append([])
        groups = defaultdict[tuple[int, Hashable], list[Term]](list)
        roots = [*numbers, *(piece for each in as_bytes for _, piece in words(each))]
        for term in walk(roots, self._twins):
            self._sort(term, groups)
        for _, members in sorted(groups.items(), key=lambda group: group[0][0]):
            self._add_group(members)
        self._levels.clear()
        self.results |= {each: self._place(self._twins[each]) for each in numbers}
        self.packed |= {each: self._pack(each) for each in as_bytes if each not in self.packed}

    @cached_property
    def stages(self) -> list[list[tuple[_Step, list[int]]]]:
        """Each step, with the slots that it frees, so that the next arrays are in the cache."""
        needed = {*self.packed.values(), *(slot for slot, _ in self.results.values())}
        stages = [[(step, list[int]()) for step in steps] for steps in self._steps]
        for step, freed in (each for steps in reversed(stages) for each in reversed(steps)):
            freed += {*step.sources} - needed
            needed.update(freed)
        return stages

    def _sort(self, term: Term, groups: dict[tuple[int, Hashable], list[Term]]) -> None:
        """Puts it with its like. Those of one level do not depend on each other."""
        self._twins[term] = term
        if term.op is ops.SEALED:
            self._twins[term] = self._twins[term.operands[0]]
        elif term.op is ops.VARIABLE:
            self.variables[term] = self._slot(1)
        elif _is_of_bytes(term) and (lane := _lane_around(term)) is term:
            groups[0, (term.operands[0], term.width)].append(term)
        elif _is_of_bytes(term) and lane is not None:
            twin = make(ops.SLICE, term.width, (lane,), (term.detail[0] - lane.detail[0],))
            for each in walk([twin], self._twins):
                self._sort(each, groups)
            self._twins[term] = twin
        elif _is_of_bytes(term):
            groups[0, term].append(term)
        elif term.operands:
            operands = [self._twins[each] for each in term.operands]
            level = self._levels[term] = 1 + max(self._levels.get(each, 0) for each in operands)
            kinds = tuple([(x.width, x.op is ops.CONSTANT, x.value == 0) for x in operands])
            groups[level, (term.op, term.width, term.detail, kinds)].append(term)

    def _add_group(self, members: list[Term]) -> None:
        first, function = members[0], RULES[members[0].op]
        if not _is_of_bytes(first):
            columns = zip(*([self._twins[x] for x in each.operands] for each in members))
            slot = self._step(len(members), partial(function, first), *map(self._column, columns))
        else:
            if _lane_around(first) is first:
                lanes = _index([each.detail[0] // first.width for each in members])
                function = partial(_read_lanes, dtype_of(first.width), lanes)
            else:
                function = partial(_read_bits, first.detail[0], first.width)
            slot = self._step(len(members), function, self.variables[first.operands[0]])
        self._places |= {each: (slot, row) for row, each in enumerate(members)}

    def _slot(self, size: int, value: Array = None) -> int:
        self.slots.append(value)
        self._sizes.append(size)
        return len(self.slots) - 1

    def _step(self, size: int, function: Callable[..., Array], *sources: int) -> int:
        self._steps[-1].append(_Step(slot := self._slot(size), function, sources))
        return slot

    def _place(self, term: Term) -> tuple[int, int]:
        if term not in self._places:
            if term.op is ops.CONSTANT:
                slot = self._column((term,))
            elif term.width > 64:
                slot = self._step(1, partial(_read_bits, 0, term.width), self.variables[term])
            else:
                slot = self.variables[term]
            self._places[term] = slot, 0
        return self._places[term]

    def _column(self, terms: tuple[Term, ...]) -> int:
        """A slot with a row for each."""
        if terms not in self._columns:
            self._columns[terms] = self._gather(terms)
        return self._columns[terms]

    def _gather(self, terms: tuple[Term, ...]) -> int:
        if all(each.op is ops.CONSTANT for each in terms):
            values = np.array([each.detail for each in terms], dtype_of(terms[0].width))
            return self._slot(len(terms), values)
        sources = defaultdict[int, list[tuple[int, int]]](list)
        for position, (slot, row) in enumerate(map(self._place, terms)):
            sources[slot].append((position, row))
        moves = [[_index(each) for each in zip(*pairs)] for pairs in sources.values()]
        if len(sources) > 1:
            return self._step(len(terms), partial(_merge, len(terms), moves), *sources)
        [(slot, pairs)] = sources.items()
        if pairs == [(n, n) for n in range(self._sizes[slot])]:
            return slot
        return self._step(len(terms), itemgetter(moves[0][1]), slot)

    def _pack(self, term: Term) -> int:
        by_width = defaultdict[int, list[tuple[int, Term]]](list)
        for start, piece in words(term):
            by_width[piece.width].append((start // piece.width, self._twins[piece]))
        columns = [tuple(zip(*each)) for each in by_width.values()]
        function = partial(_pack, term.width // 8, [_index(lanes) for lanes, _ in columns])
        return self._step(1, function, *(self._column(pieces) for _, pieces in columns))


def _is_of_bytes(term: Term) -> bool:
    return term.op is ops.SLICE and (x := term.operands[0]).op is ops.VARIABLE and x.width > 64


def _lane_around(term: Term) -> Term | None:
    [whole], [low] = term.operands, term.detail
    for width in _LANES:
        start = low - low % width
        if low + term.width <= start + width and whole.width % width == 0:
            return whole[start : start + width]
    return None


def _index(numbers: Sequence[int]) -> slice | Array:
    step = numbers[1] - numbers[0] if len(numbers) > 1 else 1
    if step > 0 and list(numbers) == list(range(numbers[0], numbers[-1] + 1, step)):
        return slice(numbers[0], numbers[-1] + 1, step)
    return np.array(numbers)


def _read_lanes(dtype: Array, lanes: slice | Array, data: Array) -> Array:
    return np.ascontiguousarray(data.view(dtype).T)[lanes]


def _read_bits(low: int, width: int, data: Array) -> Array:
    return bits_in(data[:, low // 8 : -(-(low + width) // 8)], low % 8, width)[None]


def _merge(size: int, moves: list[list[slice | Array]], *sources: Array) -> Array:
    merged = np.empty((size, max([each.shape[1] for each in sources])), sources[0].dtype)
    for (positions, rows), source in zip(moves, sources):
        merged[positions] = source[rows]
    return merged


def _pack(size: int, lanes: list[slice | Array], *sources: Array) -> Array:
    data = np.empty((max([each.shape[1] for each in sources]), size), np.uint8)
    for own, source in zip(lanes, sources):
        data[:, : size - size % source.itemsize].view(source.dtype)[:, own] = source.T
    return data


class Run:
    """A plan on one batch. Its arrays are as those of `Values`, and must not be changed."""

    def __init__(self, plan: Plan, count: int) -> None:
        self._plan, self._count = plan, count
        self._slots, self._stages = plan.slots.copy(), iter(plan.stages)

    def assign(self, variable: Term, values: Array) -> None:
        """Rows of bytes, or numbers if it has at most 64 bits."""
        if (slot := self._plan.variables.get(variable)) is not None:
            if variable.width <= 64:
                values = (bits_in(values, 0, variable.width) if values.ndim == 2 else values)[None]
            self._slots[slot] = values

    def next_stage(self) -> None:
        slots = self._slots
        with np.errstate(all="ignore"):
            for (slot, function, sources), freed in next(self._stages):
                slots[slot] = function(*map(slots.__getitem__, sources))
                for each in freed:
                    slots[each] = None

    def numbers(self, term: Term) -> Array:
        slot, row = self._plan.results[term]
        return self._for_all(self._slots[slot][row])

    def bytes(self, term: Term) -> Array:
        return self._for_all(self._slots[self._plan.packed[term]])

    def _for_all(self, values: Array) -> Array:
        return values if len(values) == self._count else values.repeat(self._count, axis=0)
