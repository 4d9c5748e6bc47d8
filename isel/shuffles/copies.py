"""The copies and loads that a plan needs, given where its inputs are."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from isel.shuffles.catalog import OR, Plan, Step

COPY = 6
"""Less than an instruction, since a copy seldom takes an execution unit."""
ANOTHER = -1
"""A register that holds none of the inputs."""


class Registers(NamedTuple):
    """What is known of the registers around a shuffle. Each goes by the input that it holds."""

    kept: frozenset[int] = frozenset()
    """The inputs that are read again later."""
    wanted: int | None = None
    """Where the result has to be."""
    in_memory: frozenset[int] = frozenset()
    """The inputs that take a load, unless an instruction reads them from there."""


class _Value(NamedTuple):
    overwrites: bool
    operands: tuple[_Value | int, ...]
    step: tuple[object, ...]
    folds: int | None = None


def _value(plan: Plan, inputs: dict[int, _Value | int] | None = None) -> _Value | int:
    """Equal parts of a plan become equal values, as they become one node."""
    head = plan.head
    if isinstance(head, int):
        if head < 0 and plan is not OR:
            return _Value(False, (), (head,))
        if plan is OR and inputs:
            return _Value(True, tuple(inputs.values()), ())
        return head if inputs is None else inputs[head]
    operands = tuple(_value(inner, inputs) for inner in plan.inputs)
    if isinstance(head, Step):
        return _Value(head.permute.overwrites, operands, head, head.permute.folds)
    return _value(head, dict(enumerate(operands)))


def _in_order(value: _Value | int, order: dict[_Value, None]) -> dict[_Value, None]:
    """The operand that is overwritten comes last, so that others can still read its sources."""
    if not isinstance(value, int) and value not in order:
        for operand in reversed(value.operands):
            _in_order(operand, order)
        order[value] = None
    return order


def cost_of_copies(plan: Plan, registers: Registers) -> int:
    result = _value(plan)
    if isinstance(result, int):
        return COPY * (registers.wanted not in (None, result))
    order = _in_order(result, {})
    readers = Counter(operand for value in order for operand in set(value.operands))
    readers.update(registers.kept)
    inputs = [operand for operand in readers if isinstance(operand, int)]
    homes: dict[_Value | int, set[int]] = {source: {source} for source in inputs}
    cost = 0
    for source in registers.in_memory.intersection(inputs):
        folded = [i == x.folds for x in order for i, y in enumerate(x.operands) if y == source]
        homes[source], cost = {ANOTHER, *inputs}, cost + COPY * (folded != [True])

    def free() -> set[int]:
        return {ANOTHER, *(source for source in inputs if not readers[source])}

    for value in order:
        before = free()
        readers.subtract(set(value.operands))
        if not value.overwrites:
            homes[value] = free()
        elif not readers[value.operands[0]]:
            homes[value] = homes[value.operands[0]]
        else:
            # The operand or the result moves. The register that it needs may not be free yet.
            homes[value], cost = before | homes[value.operands[0]], cost + COPY + 2
    return cost + COPY * (registers.wanted is not None and registers.wanted not in homes[result])
