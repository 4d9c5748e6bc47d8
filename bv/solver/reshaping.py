"""Turns a question into easier ones."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import product

from bv import ops
from bv.comparisons import eq
from bv.logic import all_of, conjuncts
from bv.slices import concat, flipped
from bv.solver.budget import Budget
from bv.solver.renaming import Unit, span_of, units_of
from bv.term import FALSE, TRUE, Term, constant, rebuilt, substitute, variable, variables_of

_MOST_LAYERS, _MOST_SPLIT_BITS = 4, 8
_HARD = {ops.PRODUCT, ops.QUOTIENT, ops.FROM_INT, ops.TO_INT, *ops.ARITHMETIC}


def without(formula: Term, terms: Iterable[Term]) -> Term:
    """With an unknown in place of each of these terms, which only allows more."""
    unknowns = {each: variable(f"?{number}", each.width) for number, each in enumerate(terms)}
    return substitute([formula], unknowns)[0]


def looser(terms: Sequence[Term]) -> list[Term]:
    """With unknowns for all the hard operations, and then for fewer, from the top down."""
    layers: dict[Term, int] = {}
    for term in terms:
        layers[term] = max([0, *(layers[x] for x in term.operands)]) + (term.op in _HARD)
    top = layers[terms[-1]]
    return [
        without(terms[-1], [each for each in terms if each.op in _HARD and layers[each] <= layer])
        for layer in range(top, max(top - _MOST_LAYERS, 0), -1)
    ]


def propagated(formula: Term) -> tuple[Term, ...]:
    """The same formula as conjuncts, each simplified by what the others say outright."""
    if len(terms := conjuncts(formula)) == 1:
        return terms
    fixed: dict[Term, Term] = {}
    kept, others = [], []
    for term in terms:
        plain, is_inverted = flipped(term)
        known, value = plain, constant(not is_inverted, 1)
        if term.op is ops.EQUAL and term.operands[1].value is not None:
            known, value = term.operands
        span = span_of(known)
        if span is None or span.base.op is not ops.VARIABLE:
            others.append(term)
            continue
        whole = fixed.get(span.base, span.base)
        lower = [whole[: span.low]] if span.low else []
        upper = [whole[span.high :]] if span.high < whole.width else []
        fixed[span.base] = concat([*lower, value, *upper])
        kept.append(term)
    others = substitute(others, fixed) if fixed else others
    # A conjunct can only lie inside one that is larger, so no two are dropped for each other.
    truths = {plain: FALSE if mask else TRUE for plain, mask in map(flipped, others)}
    pairs = [flipped(each) for each in others]
    inner = iter(substitute([x for plain, _ in pairs for x in plain.operands], truths))
    others = [rebuilt(x, [next(inner) for _ in x.operands]) ^ mask for x, mask in pairs]
    return conjuncts(all_of([*kept, *others]))


def independent(terms: Sequence[Term], budget: Budget) -> list[Term]:
    """Conjunctions that have no unknown in common, the smallest first."""
    if len(terms) == 1:
        return list(terms)
    groups: list[tuple[set[Unit], list[Term]]] = []
    for term in terms:
        used, members = set(units_of(term, 1, budget)), [term]
        for group in [each for each in groups if not used.isdisjoint(each[0])]:
            groups.remove(group)
            used, members = used | group[0], members + group[1]
        groups.append((used, members))
    return [all_of(members) for _, members in sorted(groups, key=lambda group: len(group[0]))]


class Split:
    """A case for each value of a formula's shift amounts, or else of its conditions."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._formula = terms[-1]
        amounts = (x.operands[1] for x in terms if x.op in (ops.SHL, ops.LSHR, ops.ASHR))
        conditions = (x.operands[0] for x in terms if x.op in (ops.SELECT, ops.REPEAT))
        self._terms = variables_of(amounts)
        if not 0 < sum(each.width for each in self._terms) <= _MOST_SPLIT_BITS:
            self._terms = list(dict.fromkeys(flipped(each)[0] for each in conditions))
        bits = sum(each.width for each in self._terms)
        self.count = 1 << min(bits, _MOST_SPLIT_BITS)
        self.cost = 2 * len(terms) * self.count if 0 < bits <= _MOST_SPLIT_BITS else math.inf

    def cases(self, budget: Budget) -> list[Term]:
        """Those that are not plainly impossible."""
        budget.spend(self.cost)
        found = []
        for numbers in product(*(range(1 << each.width) for each in self._terms)):
            values = {x: constant(number, x.width) for x, number in zip(self._terms, numbers)}
            if (case := substitute([self._formula], values)[0]) is not FALSE:
                found.append(all_of([case, *map(eq, self._terms, numbers)]))
        return found
