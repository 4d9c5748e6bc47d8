"""What comes of an obligation."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from bv.solver import Budget, GaveUp, Solver
from dag.terms.integers import Unmodelled

TOO_HARD = "the solver gave up"


class Outcome(NamedTuple):
    """With neither field, it is proved."""

    reason: str | None = None
    """Why it is not proved."""
    counterexample: str | None = None
    """As it was run."""


PROVED = Outcome()


class _Allowance(Budget):
    def renew(self, work: float, seconds: float) -> None:
        super().__init__(work, seconds)


class Attempts:
    """Gives each obligation a budget of its own, and remembers the answers to parts of them."""

    def __init__(self, work: float, seconds: float = math.inf) -> None:
        self._limits, self._budget = (work, seconds), _Allowance()
        self.solver = Solver(self._budget)

    def run(self, attempt: Callable[[], Outcome]) -> Outcome:
        self._budget.renew(*self._limits)
        try:
            return attempt()
        except Unmodelled as error:
            return Outcome(str(error))
        except GaveUp:
            self.solver = Solver(self._budget)  # The old one holds on to unfinished circuits.
            return Outcome(TOO_HARD)
