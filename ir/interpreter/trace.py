"""Where each input of a batch went, and what it compared on the way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from bv.arrays import Array, signed
from ir.interpreter.lanes import Datum, Lanes
from ir.values import Instruction, Value

HELD, FAILED, EQUAL = 1, 2, 4
FAR = 2**64 - 1


class Observer(Protocol):
    """Is told of all that a run does. Values have a row for each of the `inputs`."""

    def entered(self, inputs: Array, call: Instruction, arguments: Mapping[Value, Datum]) -> None:
        """A function with a body."""

    def accessed(self, inputs: Array, pointer: Lanes, size: int, is_write: bool) -> None:
        """For the instruction that is under way."""

    def ran(
        self, inputs: Array, instruction: Instruction, operands: Sequence[Datum], result: Datum
    ) -> None:
        """Any but a phi or a branch."""

    def crossed(
        self, inputs: Array, branch: Instruction, phis: Mapping[Value, tuple[Value, Datum]]
    ) -> None:
        """An edge, on which each phi takes an operand."""


class Trace:
    """Arrays have a row for each input."""

    def __init__(self, count: int, edges: int, comparisons: Sequence[Instruction]) -> None:
        self.observer: Observer | None = None
        self.edges = np.zeros((count, edges), np.uint32)
        """How often each edge was taken."""
        self.watched = {each: number for number, each in enumerate(comparisons)}
        self.sizes = np.zeros(count)
        """Of the largest integer that a loop handed on, if comparisons are watched."""
        self.outcomes = np.zeros((count, len(comparisons)), np.uint8)
        """For each comparison, a mask of `HELD`, `FAILED` and `EQUAL`, over all lanes and times."""
        self.times = np.zeros((count, len(comparisons), 2), np.uint32)
        """How often it failed, and how often it held, in one lane."""
        self.nearest = np.full((count, len(comparisons)), FAR, np.uint64)
        """The least distance between the operands."""
        self.operands = np.zeros((count, len(comparisons), 2), np.uint64)
        """Those of one lane, the last time."""

    def left_loop(self, inputs: Array, value: Lanes) -> None:
        size = abs(signed(value.bits, value.width).astype(float)).sum(axis=1)
        self.sizes[inputs] = np.maximum(self.sizes[inputs], size)

    def compared(
        self,
        site: Instruction,
        inputs: Array,
        a: Lanes,
        b: Lanes,
        held: Array,
        distances: Array = None,
    ) -> None:
        number = self.watched[site]
        outcomes = (FAILED - held).astype(np.uint8) | (a.bits == b.bits) * np.uint8(EQUAL)
        self.outcomes[inputs, number] |= np.bitwise_or.reduce(outcomes, axis=1)
        if distances is None:
            distances = np.minimum(a.bits - b.bits, b.bits - a.bits)
        lanes = np.arange(len(inputs)), inputs % a.count
        self.nearest[inputs, number] = np.minimum(self.nearest[inputs, number], distances[lanes])
        self.times[inputs, number, held[lanes].astype(np.intp)] += 1
        self.operands[inputs, number, 0] = a.bits[lanes]
        self.operands[inputs, number, 1] = b.bits[lanes]
