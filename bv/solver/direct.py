"""The ways to decide a formula as it stands. Each loads its solver when it is first needed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count

from bv.solver import integers, trials
from bv.solver.answers import Answer, Model
from bv.solver.budget import Budget
from bv.term import Term


def effort_of(round_: int) -> int:
    return 1000 << 2 * round_


def directly(terms: Sequence[Term], budget: Budget) -> Iterator[Answer]:
    """An answer for each round. The terms are in order, with the formula last."""
    formula, circuit = terms[-1], None
    cases = _cases(terms, budget) if integers.is_arithmetic(terms) else None
    if cases == []:
        yield "never"
    from bv.solver import blasting

    for effort in map(effort_of, count()):
        if trials.cost_of_all(terms) <= 4 * effort:
            yield trials.try_all(formula, budget)
        answer: Answer = "unknown"
        if circuit is None and blasting.cost_of_circuit(terms) <= 4 * effort:
            circuit = blasting.Circuit(terms, budget)
        if circuit is not None:
            answer = circuit.solve(effort)
        if answer == "unknown" and cases is None and (cases := _cases(terms, budget)) == []:
            answer = "never"
        if answer == "unknown" and cases:
            answer = _by_cases(cases, formula, 2 * effort, budget)
        yield answer


def _cases(terms: Sequence[Term], budget: Budget) -> list[integers.Reading]:
    return [each for each in integers.readings(terms, budget) if each.formula]


def _by_cases(cases: list[integers.Reading], formula: Term, effort: int, budget: Budget) -> Answer:
    """Takes away each case that is impossible, and all of them if they turn out too loose."""
    from bv.solver import linear

    while cases and (answer := linear.solve(cases[0], effort, budget)) == "never":
        del cases[0]
    if not isinstance(answer, str) and not Model(answer).numbers([formula])[0]:
        cases.clear()
        return "unknown"
    return answer
