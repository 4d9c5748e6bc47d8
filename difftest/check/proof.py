"""Tries for a proof after the tests. Whatever the solver finds is run before it is believed."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from difftest.check.compare import JudgedBatch, Runner
from difftest.check.tally import Tally
from difftest.findings import Verdict
from ir.errors import InputError
from ir.interpreter.progress import LONGEST

if TYPE_CHECKING:
    from bv.solver import Solver
    from difftest.prove.claim import Claim
    from difftest.prove.settling import Suspect

_KINDS_OF_GARBAGE = 8
_WORK_TO_REACH = 30_000


class Effort(NamedTuple):
    work: float = 40_000
    seconds: float = math.inf

    @staticmethod
    def of(prove: bool, timeout: float | None) -> Effort | None:
        """With no timeout, only work is counted, and a verdict does not depend on the clock."""
        if timeout is not None and not timeout > 0:
            raise InputError("the timeout must be more than 0 seconds")
        if not prove:
            return None
        return Effort() if timeout is None else Effort(math.inf, timeout)


class Attempt:
    def __init__(self, claim: Callable[[Solver], Claim], effort: Effort | None) -> None:
        self._claim, self._effort = claim, effort
        self._obstacle: str | None = None
        self.has_begun = self._is_proof_of_something = False

    def batches(self, runner: Runner, tally: Tally, seed: int) -> Iterator[JudgedBatch]:
        """The solver's inputs: those that may go wrong, and those that reach what none has."""
        if self._effort is None:
            return
        from bv.solver import Budget, GaveUp, Solver
        from difftest.prove.behaviour import Unproved
        from difftest.prove.settling import reaching, settle
        from difftest.prove.showing import inputs_for

        def run(suspects: Iterable[Suspect], seeds: int) -> Iterator[JudgedBatch]:
            assert claim is not None
            for suspect in suspects:
                for inputs in inputs_for(suspect, claim, runner.function, solver):
                    for number in range(seeds):
                        yield tally.add(runner.run(inputs, seed + number, LONGEST), is_guided=True)
                    if seeds == 1:
                        break

        self.has_begun, claim, solver = True, None, Solver(Budget(*self._effort))
        try:
            claim = self._claim(solver)
            yield from run(settle(claim, solver), _KINDS_OF_GARBAGE)
            self._obstacle = None
        except Unproved as obstacle:
            self._obstacle = str(obstacle)
        except GaveUp:
            limit = self._effort.seconds
            self._obstacle = (
                "it takes more than the default effort; `prove` or --timeout gives more"
                if math.isfinite(self._effort.work)
                else f"none was found in {limit:g} s"
            )
        if claim is None:
            return
        solver = Solver(Budget(_WORK_TO_REACH))
        with suppress(GaveUp):
            if not tally.has_compared:
                results = list(reaching(claim, [claim.has_result], solver))
                self._is_proof_of_something = bool(results) and self._obstacle is None
                yield from run(results, 1)
            missed = [claim.reaching[x] for x in tally.coverage.missed() if x in claim.reaching]
            if missed and self._obstacle is not None:
                yield from run(reaching(claim, missed, solver), 1)

    def noted(self, verdict: Verdict) -> Verdict:
        """A proof makes a pass even if no test could be judged, unless any result is right."""
        if verdict.verdict == "inconclusive" and self._is_proof_of_something:
            verdict = replace(verdict, verdict="pass", reason=None, allows_anything=False)
        if verdict.verdict != "pass" or not self.has_begun:
            return verdict
        return replace(verdict, proved=self._obstacle is None, unproved=self._obstacle)
