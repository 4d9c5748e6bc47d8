"""Cuts a question down to what bears on it, and makes a whole model of the answers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from bv.logic import all_of, conjuncts
from bv.solver.answers import Model
from bv.solver.budget import Budget
from bv.solver.layout import lay_out
from bv.solver.renaming import Span, leaves_of, renamed
from bv.solver.stages import Stages
from bv.term import FALSE, Term

_Byte = tuple[Term, int]


def _bytes_of(formula: Term) -> frozenset[_Byte]:
    spans = leaves_of([formula])[0].values()
    return frozenset((x.base, at) for x in spans for at in range(x.low // 8, -(-x.high // 8)))


class Facts:
    """What is assumed in many questions. Each is asked with only those that bear on it."""

    def __init__(self, facts: Iterable[Term] = ()) -> None:
        self.terms = conjuncts(all_of(facts))
        self._bytes = {each: _bytes_of(each) for each in self.terms}

    def around(self, formula: Term) -> Iterator[Term]:
        """The formula with more and more of the facts, and in the end with all."""
        taken, left = list[Term](), list(self.terms)
        if left and left[0].value is None:
            used = set(_bytes_of(formula))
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
        model = None
        for each in dict.fromkeys([formula] if assumed is None else assumed.around(formula)):
            if (model := self._with_one_memory(each, is_brief)) is None:
                break
        return model

    def _with_one_memory(self, formula: Term, is_brief: bool) -> Model | None:
        """Bytes at different bases are taken to be unrelated, until a model shows them to meet."""
        while (found := self._by_parts(formula, is_brief)) is not None:
            model, lemma = lay_out(found)
            if lemma is None:
                return model
            formula &= lemma
        return None

    def _by_parts(self, formula: Term, is_brief: bool) -> dict[Span, int] | None:
        """Conjuncts with no unknown in common are asked about one by one."""
        found: dict[Span, int] = {}
        for part in _independent(conjuncts(formula)):
            question = renamed(part)
            self.budget.spend(1 + question.size)
            if (answer := self._stages.decide(question.formula, is_brief)) is None:
                return None
            found |= {span: answer.get(name, 0) for name, span in question.origins.items()}
        return found


def _independent(terms: Sequence[Term]) -> list[Term]:
    if len(terms) == 1:
        return list(terms)
    groups: list[tuple[set[_Byte], list[Term]]] = []
    for term in terms:
        used, members = set(_bytes_of(term)), [term]
        for group in [each for each in groups if not used.isdisjoint(each[0])]:
            groups.remove(group)
            used, members = used | group[0], members + group[1]
        groups.append((used, members))
    return [all_of(members) for _, members in groups]
