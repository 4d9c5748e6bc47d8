"""How far each input of a batch has got."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bv.arrays import Array
from ir.errors import Location


class Status(IntEnum):
    FINISHED = 0
    UNDEFINED = 1
    """It has undefined behaviour, for some choice that IR allows."""
    STEP_LIMIT = 2
    CALLED = 3
    """It reached a call to a function with no body."""
    UNDECIDED = 4
    """A branch or an address depends on a choice that IR leaves open."""
    TRAPPED = 5


class Stop(NamedTuple):
    status: Status
    reason: str
    """For `Status.CALLED`, the callee's name."""
    location: Location | None
    is_certain: bool = False
    """Whether it is undefined behaviour for every input that gets there."""


class Limits(NamedTuple):
    steps: int
    """Backward branches and calls, for each input."""
    work: int
    """For the batch, as `Progress.work` counts it. No input may have thrice its share of this."""


LONGEST = Limits(steps=1 << 24, work=800_000)
"""For any one input, and so for `dagsim run`."""


class Progress:
    """An input counts as finished until something stops it. Only its first stop is kept."""

    def __init__(self, count: int) -> None:
        self.work = 0
        """About how many operations on the whole batch it has taken."""
        self.shares = np.zeros(count)
        """Each input's share of that."""
        self.copied = np.zeros(count, np.uint64)
        """The bytes that block operations have moved or set."""
        self.status = np.zeros(count, np.uint8)
        self.steps = np.zeros(count, np.int64)
        self.stop_numbers = np.zeros(count, np.intp)
        self.stops: list[Stop] = []
        self.bad_address, self.bad_size, self.bad_alignment = np.zeros((3, count), np.uint64)

    def running(self, inputs: Array) -> Array:
        return self.status[inputs] == 0

    def stop(self, inputs: Array, why: Stop) -> None:
        inputs = inputs[self.running(inputs)]
        self.status[inputs] = why.status
        self.stop_numbers[inputs] = len(self.stops)
        self.stops.append(why)
