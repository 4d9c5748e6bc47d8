"""Tries one way after another to decide a formula, each with more effort in every round.

What is tried depends on the formula alone. The budget only says where it stops.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Literal

from bv.solver import reshaping, trials
from bv.solver.answers import Answer, Assignment
from bv.solver.budget import Budget
from bv.solver.direct import directly, effort_of
from bv.solver.renaming import Span, renamed
from bv.solver.sweeping import swept
from bv.term import FALSE, Term, walk

_CHEAP = 200
_SWEEPS = (0, 2)
"""The rounds after which inner terms are compared."""
_DEEPEST = 2
"""Questions that come of other questions are not reshaped past this depth."""

Found = dict[Span, int] | Literal["never", "unknown"]


class Stages:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._answers: dict[Term, Answer] = {}
        self._searches: dict[tuple[Term, int], tuple[int, Iterator[Answer]]] = {}

    def ask(self, formula: Term, rounds: int, depth: int = 0) -> Found:
        """A question that was asked before goes on from where it was left."""
        if formula is FALSE:
            return "never"
        found: Found = {}
        for part in reshaping.independent(reshaping.propagated(formula), self._budget):
            question = renamed(part)
            self._budget.spend(2 + 2 * question.size)
            answer = self._answer(question.formula, rounds, depth)
            if answer == "never":
                return answer
            if answer == "unknown" or isinstance(found, str):
                found = "unknown"
            else:
                found |= {span: answer.get(name, 0) for name, span in question.origins.items()}
        return found

    def _answer(self, formula: Term, rounds: int, depth: int) -> Answer:
        if formula not in self._answers:
            done, search = self._searches.pop((formula, depth), (0, self._rounds(formula, depth)))
            for _ in range(done, rounds):
                if (answer := next(search)) != "unknown":
                    self._answers[formula] = answer
                    break
            else:
                self._searches[formula, depth] = max(done, rounds), search
        return self._answers.get(formula, "unknown")

    def _inner(self, formula: Term, rounds: int, depth: int) -> Answer:
        if isinstance(found := self.ask(formula, rounds, depth), str):
            return found
        assignment: Assignment = {}
        for (variable, low, _), value in found.items():
            assignment[variable] = assignment.get(variable, 0) | value << low
        return assignment

    def _rounds(self, formula: Term, depth: int) -> Iterator[Answer]:
        """An answer for each round. It is not asked again once it has given one."""
        terms, numbers = list(walk([formula])), count()
        if formula.value is not None:
            yield {} if formula.value else "never"
        if trials.cost_of_all(terms) <= _CHEAP:
            yield trials.try_all(formula, self._budget)
        answer, unmet = trials.try_some(formula, self._budget)
        if answer != "unknown":
            yield answer
        if depth >= _DEEPEST:
            yield from directly(terms, self._budget)
        # What no sample meets is most likely impossible by itself.
        if unmet is not formula:
            while isinstance(answer := self._inner(unmet, next(numbers) + 1, depth), str):
                yield answer
        for number, answer in enumerate(self._reshaped(terms, depth)):
            if answer == "unknown" and number in _SWEEPS:
                simpler = self._swept(formula, number + 1)
                if simpler is not formula:
                    yield from (self._inner(simpler, x, depth + 1) for x in count(number + 1))
            yield answer

    def _reshaped(self, terms: Sequence[Term], depth: int) -> Iterator[Answer]:
        direct, looser = directly(terms, self._budget), reshaping.looser(terms)
        split = reshaping.Split(terms)
        cases: list[Term] | None = None
        for number in count():
            answer: Answer = "unknown"
            while looser and not isinstance(
                answer := self._inner(looser[0], number + 1, depth + 1), str
            ):
                del looser[0]
            if answer == "never":
                yield answer
            if cases is None and split.cost <= 4 * effort_of(number):
                if (cases := split.cases(self._budget)) == []:
                    yield "never"
            answer = next(direct)
            if answer == "unknown" and cases and 2 * len(cases) <= split.count:
                while cases and (answer := self._inner(cases[0], number + 1, depth + 1)) == "never":
                    del cases[0]
            yield answer

    def _swept(self, formula: Term, rounds: int) -> Term:
        def is_impossible(question: Term) -> bool:
            return self.ask(question, rounds, _DEEPEST) == "never"

        return swept(formula, is_impossible, self._budget)
