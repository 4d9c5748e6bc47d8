"""Memory at fixed addresses: global variables, and the constants of the machine code."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import bv
from bv import TRUE, Term, ops
from bv.arithmetic import used_bits
from bv.slices import parts
from bv.solver import Budget
from difftest.prove.behaviour import Access, Lane
from ir.interpreter import Interpreter
from ir.values import Variable

_MOST_ENTRIES = 256
_REACH = 1024
"""How far outside an object the constant part of an address into it may lie."""


class Static(NamedTuple):
    name: str
    address: int
    data: bytes
    is_known: bool
    """Whether it always holds these bytes."""
    is_writable: bool
    alignment: int
    """All that code may rely on, wherever it happens to lie here."""

    @property
    def access(self) -> Access:
        return Access(bv.constant(self.address, 64), len(self.data), TRUE, False, self.alignment)


def variables_of(interpreter: Interpreter) -> list[Static]:
    regions = interpreter.initial_regions()
    return [
        Static(
            each.name,
            region.address,
            region.bytes.bits.tobytes(),
            each.constant and each.initializer is not None,
            region.writable,
            each.align,
        )
        for each in interpreter.globals
        if isinstance(each, Variable) and (region := regions[each.name]).bytes.count
    ]


def stride_of(index: Term) -> int:
    """A power of two that divides it."""
    if index.op is ops.SUM:
        steps = (stride_of(x) * (w & -w) for x, w in zip(index.operands, index.detail[1:]))
        return min(index.detail[0] & -index.detail[0] or 2**64, *steps)
    lowest = parts(index)[0]
    return 1 if lowest.value is None else lowest.value & -lowest.value or 1 << lowest.width


def most_of(term: Term) -> int:
    """No unsigned value of it is greater."""
    if term.op is ops.MINIMUM and (bound := term.operands[-1].value) is not None:
        return bound
    return (1 << used_bits(term)) - 1


class Statics:
    def __init__(self, every: Iterable[Static]) -> None:
        self.every = list(every)
        self._found: dict[Term, Term] = {}

    def around(self, address: Term) -> Static | None:
        """The one that the constant part of the address points into, or next to."""
        offset = bv.base_and_offset(address)[1]
        if address.op is ops.CONCAT:
            offset = sum((x.value or 0) << at for x, at in zip(address.operands, address.detail))

        def distance(each: Static) -> int:
            return max(each.address - offset, offset - each.address - len(each.data) + 1, 0)

        nearest = min(self.every, key=distance, default=None)
        return nearest if nearest and distance(nearest) <= _REACH else None

    def byte(self, budget: Budget, address: Term) -> Lane:
        """What memory holds at first. Outside the constants, that is unknown."""
        found, static = bv.read(address, 1), self.around(address)
        if static is None or not static.is_known:
            return Lane(found)
        index, offset = bv.base_and_offset(address)
        start, step = offset - static.address, stride_of(index)
        entries = range(start % step, len(static.data), step)
        if index.value is not None:
            entries = range(start, start + 1) if 0 <= start < len(static.data) else range(0)
        if len(entries) <= _MOST_ENTRIES and address not in self._found:
            budget.spend(2 * len(entries))
            for at in entries:
                found = bv.select(bv.eq(index, at - start), static.data[at], found)
            self._found[address] = found
        return Lane(self._found.get(address, found))
