"""A target's permuting instructions of one width, and the best single one for a mask."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from operator import and_, getitem
from typing import NamedTuple

from dag.graph import Dag
from dag.machine import INSTRUCTION
from dag.node import UNDEF, ZERO, Node, Op, Picks
from isel.shuffles.masks import Mask, identity, in_units

ELSEWHERE = -4
"""In an option of a field: a byte that another field decides."""
Field = dict[int, Mask]
"""For each value of some bits of an immediate, what the result holds."""


def permute_op(name: str) -> Op:
    return Op(name, picks=lambda node: Picks(8, node.permutation.mask))


@dataclass(eq=False)
class Permute:
    """An instruction, by the bytes that it picks from its operands.

    One with an immediate lists its `fields`. One that is steered by a constant has `accepts`.
    """

    name: str
    operands: int
    cost: int
    build: Callable[[Dag, Step, list[Node], bool], Node]
    """The last argument says whether the lanes are floating point."""
    fields: Sequence[Field] = ()
    accepts: Callable[[Mask], bool] | None = None
    needs_zero: frozenset[int] = frozenset()
    """The operand bytes that must be zero for it to pick as it says, as for a saturating pack."""
    overwrites: bool = False
    """Its result takes the register of its first operand."""
    folds: int | None = None
    """The operand that it can read from memory."""

    @cached_property
    def rotates(self) -> bool:
        """Whether it joins two operands at any of many places."""
        return self.operands == 2 and len(self.fields) == 1 and len(self.fields[0]) > 4


class Step(NamedTuple):
    permute: Permute
    immediate: int
    mask: Mask


class Plan(NamedTuple):
    """How to make a shuffle: an input by its number, or a step or a plan on other plans."""

    cost: int
    head: int | Step | Plan
    inputs: tuple[Plan, ...] = ()


ZERO_VECTOR = Plan(8, ZERO)
FIRST, SECOND = Plan(0, 0), Plan(0, 1)
OR = Plan(INSTRUCTION - 1, -5)


@dataclass(eq=False)
class Catalog:
    width: int
    permutes: list[Permute]
    regroupings: Sequence[tuple[int, int]] = ()
    """Pairs of sizes: bytes move freely within groups of the first, and units of the second
    between them."""
    warm_ups: Sequence[Sequence[Mask]] = field(default_factory=list)
    """Chains of shuffles, last first, after which a mask may be easier to regroup."""
    alignment: int = 1
    """What an operand in memory needs."""
    _gatherings: dict[tuple[int, bool, int], list[tuple[Mask, frozenset[int]]]] = field(
        default_factory=dict
    )

    @cached_property
    def _rigid_steps(self) -> dict[int, list[Step]]:
        steps = [
            Step(permute, immediate, mask)
            for permute in self.permutes
            if len(permute.fields) == 1
            for immediate, mask in permute.fields[0].items()
        ]
        return {unit: [step for step in steps if in_units(step.mask, unit)] for unit in (1, 2, 4)}

    def rigid_steps(self, unit: int) -> list[Step]:
        """Those with few enough variants to try each in turn, that keep such units whole."""
        return self._rigid_steps[unit]

    def gatherings(
        self, inputs: int, with_zero: bool, unit: int
    ) -> list[tuple[Mask, frozenset[int]]]:
        """What each rigid step makes of the inputs, and the set of those bytes."""
        key = inputs, with_zero, unit
        if key not in self._gatherings:
            width = self.width
            first, second, zeros = identity(width), identity(width, inputs - 1), (ZERO,) * width
            pairs = [first + second, second + first] + [first + zeros] * (with_zero and inputs == 1)
            results = dict.fromkeys(
                tuple(pair[entry] if entry >= 0 else entry for entry in step.mask)
                for step in self.rigid_steps(unit)
                if step.permute.operands >= inputs and not step.permute.needs_zero
                # A rotation of one input does as well as the last step.
                if with_zero or inputs > 1 or not step.permute.rotates
                for pair in pairs
            )
            self._gatherings[key] = [(result, frozenset(result)) for result in results]
        return self._gatherings[key]

    @cached_property
    def _index(self) -> _Index:
        return _Index(self.width, [p for p in self.permutes if p.fields and not p.needs_zero])

    def singles(self, mask: Mask, inputs: int) -> list[Plan]:
        """For a mask whose inputs are numbered from 0: the best for each order of operands."""
        plans, least = [], math.inf
        for operands in self._assignments(mask, inputs):
            step = self._index.cheapest(mask, operands)
            if step is not None:
                used = operands[: step.permute.operands]
                plans.append(Plan(step.permute.cost + sum(x.cost for x in used), step, used))
                least = min(least, plans[-1].cost)
        for permute in self._steered:
            if inputs <= permute.operands and permute.cost < least:
                if permute.accepts and permute.accepts(mask):
                    used = tuple(Plan(0, min(i, inputs - 1)) for i in range(permute.operands))
                    plans.append(Plan(permute.cost, Step(permute, 0, mask), used))
                    break
        return plans

    @cached_property
    def _steered(self) -> list[Permute]:
        return sorted((p for p in self.permutes if p.accepts), key=lambda permute: permute.cost)

    @staticmethod
    def _assignments(mask: Mask, inputs: int) -> Iterable[tuple[Plan, Plan]]:
        if inputs == 2:
            return (FIRST, SECOND), (SECOND, FIRST)
        if inputs == 1 and ZERO in mask:
            return (FIRST, FIRST), (FIRST, ZERO_VECTOR), (ZERO_VECTOR, FIRST)
        return [(FIRST, FIRST)] if inputs == 1 else []


class _Index:
    """Every option of every field is one bit of a big integer, so all are tried at once."""

    def __init__(self, width: int, permutes: list[Permute]) -> None:
        self._width = width
        self._picking = [[0] * (2 * width) for _ in range(width)]
        self._from_operand = [[0, 0] for _ in range(width)]
        self._zeroing = [0] * width
        self._elsewhere = [0] * width
        self._options = 0
        self._layout: list[tuple[Permute, int, list[int]]] = []
        self._rows: dict[tuple[Plan, Plan], list[dict[int, int]]] = {}
        self._first_complete = lru_cache(4096)(self._find_complete)
        bit = 0
        for permute in sorted(permutes, key=lambda permute: permute.cost):
            guards, starts = 0, []
            for options in permute.fields:
                starts.append(bit)
                for mask in options.values():
                    self._add(mask, 1 << bit)
                    bit += 1
                # Adding all ones to a field carries into this spare bit unless no option is left.
                guards |= 1 << bit
                bit += 1
            self._layout.append((permute, guards, starts))

    def _add(self, mask: Mask, option: int) -> None:
        self._options |= option
        for position, entry in enumerate(mask):
            if entry >= 0:
                self._picking[position][entry] |= option
                self._from_operand[position][entry // self._width] |= option
            elif entry == ZERO:
                self._zeroing[position] |= option
            elif entry == ELSEWHERE:
                self._elsewhere[position] |= option

    def _rows_for(self, operands: tuple[Plan, Plan]) -> list[dict[int, int]]:
        """For each position and wanted entry, the options that allow it."""
        rows = []
        for position, free in enumerate(self._elsewhere):
            row = dict.fromkeys(range(2 * self._width), free)
            row |= {UNDEF: -1, ZERO: free | self._zeroing[position]}
            for slot, operand in enumerate(operands):
                assert isinstance(operand.head, int)
                if operand is ZERO_VECTOR:
                    row[ZERO] |= self._from_operand[position][slot]
                    continue
                for entry, byte in zip(
                    identity(self._width, operand.head), identity(self._width, slot)
                ):
                    row[entry] |= self._picking[position][byte]
            rows.append(row)
        return rows

    def cheapest(self, mask: Mask, operands: tuple[Plan, Plan]) -> Step | None:
        if operands not in self._rows:
            self._rows[operands] = self._rows_for(operands)
        left = reduce(and_, map(getitem, self._rows[operands], mask), self._options)
        found = self._first_complete(left + self._options & ~self._options)
        return found and self._step(found[0], [left >> start for start in found[1]])

    def _find_complete(self, carries: int) -> tuple[Permute, list[int]] | None:
        """The cheapest instruction that has an option left in each of its fields."""
        complete = (entry for entry in self._layout if carries & entry[1] == entry[1])
        return next(((permute, starts) for permute, _, starts in complete), None)

    def _step(self, permute: Permute, choices: list[int]) -> Step:
        immediate, mask = 0, [ELSEWHERE] * self._width
        for options, choice in zip(permute.fields, choices):
            bits, part = list(options.items())[(choice & -choice).bit_length() - 1]
            immediate |= bits
            mask = [old if new == ELSEWHERE else new for old, new in zip(mask, part)]
        return Step(permute, immediate, tuple(mask))
