"""The memory that the caller sees: unknown bytes, under the stores that were made to them.

There is one for a whole run, with the stores of all its paths in order, each under its condition.
Any two pointers may overlap.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import bv
from bv import TRUE, Term
from bv.solver import Budget
from difftest.prove.behaviour import Access, Lane
from difftest.prove.paths import given
from difftest.prove.separation import Separation


class Written(NamedTuple):
    when: Term
    byte: Lane


class Run(NamedTuple):
    """Stores in a row at fixed offsets from one base, which need no solver to tell apart."""

    base: Term
    bytes: dict[int, list[Written]]


def choose(condition: Term, yes: Lane, no: Lane) -> Lane:
    return Lane(
        bv.select(condition, yes.bits, no.bits), bv.select(condition, yes.poison, no.poison)
    )


def unknown_byte(address: Term) -> Lane:
    return Lane(bv.read(address, 1))


class Memory:
    def __init__(
        self,
        initial: Callable[[Term], Lane] = unknown_byte,
        has_constants: bool = False,
        separation: Separation | None = None,
        budget: Budget | None = None,
    ) -> None:
        """If it `has_constants`, nothing may write to a byte that is known at first."""
        self.initial, self.has_constants = initial, has_constants
        self.separation = separation or Separation()
        self.budget = budget or Budget()
        self.runs: list[Run] = []
        self.accesses: list[Access] = []
        """All that was loaded or stored, and whatever else is known to be there."""

    def load(self, address: Term, size: int, when: Term = TRUE, alignment: int = 1) -> list[Lane]:
        """The bytes are right only where `when` holds."""
        self.accesses.append(Access(address, size, when, False, alignment))
        return [self.byte(address + offset, when) for offset in range(size)]

    def store(
        self, address: Term, data: Sequence[Lane], when: Term = TRUE, alignment: int = 1
    ) -> None:
        self.accesses.append(Access(address, len(data), when, True, alignment))
        base, start = bv.base_and_offset(address)
        if not self.runs or self.runs[-1].base is not base:
            self.runs.append(Run(base, {}))
        for offset, byte in enumerate(data, start):
            earlier = [] if when is TRUE else self.runs[-1].bytes.get(offset % 2**64, [])
            self.runs[-1].bytes[offset % 2**64] = [*earlier, Written(when, byte)]

    def byte(self, address: Term, path: Term = TRUE) -> Lane:
        """What is there now, with no access."""
        self.budget.spend(3 + len(self.runs))
        found = self.initial(address)
        if self.has_constants and found.bits.value is not None:
            return found
        for run in self.runs:
            if self.separation.takes_apart(address, run.base, run.bytes):
                continue
            distance = address - run.base
            offsets = run.bytes if distance.value is None else [distance.value]
            self.budget.spend(6 * len(offsets))
            for offset in offsets:
                for when, byte in run.bytes.get(offset, ()):
                    found = choose(given(when, path) & bv.eq(distance, offset), byte, found)
        return found
