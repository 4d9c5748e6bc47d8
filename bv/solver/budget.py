"""How much a solver may do. Work is counted, so that an answer does not depend on the clock."""

from __future__ import annotations

import math
import time

MOST_MEGABYTES = 2048
"""What a solver may allocate for one question."""


class GaveUp(Exception):
    """There is no answer within the budget."""


class Undecided(GaveUp):
    """A brief try gave no answer. There may be budget left."""


class Budget:
    def __init__(self, work: float = math.inf, seconds: float = math.inf) -> None:
        """A unit of work takes some ten microseconds. The seconds are those of the processor, so
        that a busy machine proves as much."""
        self.work, self._deadline = work, time.thread_time() + seconds

    @property
    def seconds(self) -> float:
        return self._deadline - time.thread_time()

    @property
    def is_spent(self) -> bool:
        return self.work < 0 or self.seconds < 0

    def spend(self, work: float) -> None:
        self.work -= work
        if self.is_spent:
            raise GaveUp
