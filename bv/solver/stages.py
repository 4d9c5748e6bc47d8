"""Tries one way after another to decide a formula, each with more effort in every round.

What is tried depends on the formula alone. The budget only says where it stops.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, islice

from bv import ops
from bv.solver import integers, trials
from bv.solver.answers import Answer, Assignment, Model
from bv.solver.budget import Budget, Undecided
from bv.solver.renaming import renamed
from bv.solver.sweeping import swept, without
from bv.term import Term, walk

_FIRST_EFFORT, _GROWTH, _BRIEF_ROUNDS, _ROUNDS = 500, 4, 2, 12
_CHEAP = 200
_SWEEPS = {0: 1, 2: 3}
"""After which rounds inner terms are compared, and for how many rounds each."""
_MOST_LAYERS = 4
_HARD = {ops.PRODUCT, ops.QUOTIENT, ops.FADD, ops.FMUL, ops.FDIV, ops.FMA, ops.FSQRT, ops.FROUND}
_HARD |= {ops.FCONVERT, ops.FROM_INT, ops.TO_INT}


class Stages:
    """Its formulas have been renamed, and so read no memory."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._answers: dict[Term, Answer] = {}
        self._tried: dict[Term, int] = {}

    def decide(self, formula: Term, is_brief: bool) -> Assignment | None:
        answer = self._answer(formula, _BRIEF_ROUNDS if is_brief else _ROUNDS, sweeps=True)
        if answer == "unknown":
            raise Undecided
        return None if answer == "never" else answer

    def _answer(self, formula: Term, rounds: int, sweeps: bool = False) -> Answer:
        if formula not in self._answers and self._tried.get(formula, 0) < rounds:
            answers = islice(self._rounds(formula, sweeps), rounds)
            if (found := next((x for x in answers if x != "unknown"), None)) is not None:
                self._answers[formula] = found
            self._tried[formula] = rounds
        return self._answers.get(formula, "unknown")

    def _rounds(self, formula: Term, sweeps: bool) -> Iterator[Answer]:
        terms = list(walk([formula]))
        if (quick := self._quickly(terms)) != "unknown":
            yield quick
        looser, exact = self._looser(terms), self._exactly(terms)
        for number in count():
            for line in list(looser):
                if (answer := next(line)) == "never":
                    yield answer
                elif answer != "unknown":
                    looser.remove(line)
            yield next(exact)
            if sweeps and number in _SWEEPS:
                simpler = self._swept(formula, _SWEEPS[number])
                if simpler is not formula:
                    terms = list(walk([formula := simpler]))
                    if (quick := self._quickly(terms)) != "unknown":
                        yield quick
                    looser, exact = self._looser(terms), self._exactly(terms)

    def _swept(self, formula: Term, rounds: int) -> Term:
        def is_impossible(question: Term) -> bool:
            own = renamed(question)
            self._budget.spend(2 * own.size)
            return self._answer(own.formula, rounds) == "never"

        return swept(formula, is_impossible, self._budget)

    def _quickly(self, terms: Sequence[Term]) -> Answer:
        formula = terms[-1]
        if formula.value is not None:
            return {} if formula.value else "never"
        if trials.cost_of_all(terms) <= _CHEAP:
            return trials.try_all(formula, self._budget)
        return trials.try_some(formula, self._budget)

    def _looser(self, terms: Sequence[Term]) -> list[Iterator[Answer]]:
        """With unknowns for all the hard operations, and then for fewer, from the top down."""
        layers: dict[Term, int] = {}
        for term in terms:
            layers[term] = max([0, *(layers[x] for x in term.operands)]) + (term.op in _HARD)
        lines, top = [], layers[terms[-1]]
        for layer in range(top, max(top - _MOST_LAYERS, 0), -1):
            hard = (each for each in terms if each.op in _HARD and layers[each] <= layer)
            lines.append(self._loosely(terms[-1], list(hard)))
        return lines

    def _loosely(self, formula: Term, hard: Sequence[Term]) -> Iterator[Answer]:
        terms = list(walk([renamed(without(formula, hard)).formula]))
        self._budget.spend(2 * len(terms))
        if (quick := self._quickly(terms)) != "unknown":
            yield quick
        yield from self._exactly(terms)

    def _exactly(self, terms: Sequence[Term]) -> Iterator[Answer]:
        from bv.solver import blasting

        budget, formula, circuit = self._budget, terms[-1], None
        cases: list[integers.Reading] = []
        if integers.is_arithmetic(terms):
            cases = [each for each in integers.readings(terms, budget) if each.formula]
            if not cases:
                yield "never"
        for number in count():
            effort = _FIRST_EFFORT * _GROWTH**number
            if trials.cost_of_all(terms) <= 4 * effort:
                yield trials.try_all(formula, budget)
            answer: Answer = "unknown"
            if circuit is None and blasting.cost_of_circuit(terms) <= 4 * effort:
                circuit = blasting.Circuit(terms, budget)
            if circuit is not None:
                answer = circuit.solve(effort)
            if answer == "unknown" and cases:
                answer = self._by_cases(cases, formula, effort)
            yield answer

    def _by_cases(self, cases: list[integers.Reading], formula: Term, effort: int) -> Answer:
        """Takes away each case that is impossible, and all of them if they turn out too loose."""
        from bv.solver import linear

        while cases and (answer := linear.solve(cases[0], effort, self._budget)) == "never":
            del cases[0]
        if not isinstance(answer, str) and not Model(answer).numbers([formula])[0]:
            cases.clear()
            return "unknown"
        return answer
