"""Cuts a question down to what bears on it, and makes a whole model of the answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from bv.logic import all_of, conjuncts
from bv.solver.answers import Model
from bv.solver.budget import Budget, Undecided
from bv.solver.layout import lay_out
from bv.solver.renaming import Unit, units_of
from bv.solver.stages import Stages
from bv.term import FALSE, Term

_BRIEF_ROUNDS, _ROUNDS = 2, 12


class Facts:
    """What is assumed in many questions. Each is asked with only those that bear on it."""

    def __init__(self, facts: Iterable[Term] = ()) -> None:
        self.terms = conjuncts(all_of(facts))
        self._bytes: dict[Term, frozenset[Unit]] = {}

    def around(self, formula: Term, budget: Budget) -> Iterator[Term]:
        """The formula with more and more of the facts, and in the end with all."""
        taken, left = list[Term](), list(self.terms)
        if left and left[0].value is None:
            self._bytes = self._bytes or {each: units_of(each, 8, budget) for each in left}
            used = units_of(formula, 8, budget)
            taken = [each for each in left if self._bytes[each] <= used]
            near = [each for each in left if not used.isdisjoint(self._bytes[each])]
            yield all_of([formula, *taken])
            yield all_of([formula, *near])
        yield all_of([formula, *left])


class Solver:
    def __init__(self, budget: Budget) -> None:
        self.budget, self._stages = budget, Stages(budget)

    def solve(
        self, conditions: Sequence[Term], assumed: Facts | None = None, *, is_brief: bool = False
    ) -> Model | None:
        if (formula := all_of(conditions)) is FALSE:
            return None
        model, rounds = None, _BRIEF_ROUNDS if is_brief else _ROUNDS
        questions = [formula] if assumed is None else assumed.around(formula, self.budget)
        for each in dict.fromkeys(questions):
            if (model := self._with_one_memory(each, rounds)) is None:
                break
        return model

    def _with_one_memory(self, formula: Term, rounds: int) -> Model | None:
        """Bytes at different bases are taken to be unrelated, until a model shows them to meet."""
        while (found := self._stages.ask(formula, rounds)) != "never":
            if found == "unknown":
                raise Undecided
            model, lemma = lay_out(found)
            if lemma is None:
                return model
            formula &= lemma
        return None
