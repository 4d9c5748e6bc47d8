"""Finds inner terms that are equal, from the leaves up, so that all above them can be one term."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from bv import ops
from bv.comparisons import ne
from bv.slices import flipped
from bv.solver.budget import Budget
from bv.solver.trials import samples
from bv.term import Term, rebuilt, substitute, variable, walk

_WIRING = (ops.SLICE, ops.CONCAT, ops.REPEAT)


def swept(formula: Term, is_impossible: Callable[[Term], bool], budget: Budget) -> Term:
    """The same function of the same variables. Samples say which terms are worth asking about."""
    values, done = samples([formula]), dict[Term, Term]()
    firsts: dict[tuple[int, ...], Term] = {}
    for term in walk([formula]):
        budget.spend(4)
        new = done[term] = rebuilt(term, [done[each] for each in term.operands])
        numbers = values.numbers(term).tolist()
        if len(set(numbers)) == 1:
            continue
        # A term and its inverse go together.
        mask = -(numbers[0] & 1) % 2**term.width
        first = firsts.setdefault((term.width, *[x ^ mask for x in numbers]), new ^ mask) ^ mask
        if first is not new and any(map(is_impossible, _differences(first, new))):
            done[term] = first
    return done[formula]


def _differences(a: Term, b: Term) -> Iterable[Term]:
    """That they differ: first for any values of what they share, and then as they are."""
    common = set(walk([a])) & set(walk([b]))
    shared = [x for x in walk([a]) if x in common and x.operands and not _is_wiring(x)]
    return dict.fromkeys([without(ne(a, b), shared), ne(a, b)])


def _is_wiring(term: Term) -> bool:
    return term.op in _WIRING or term.op is ops.XOR and flipped(term)[0] in term.operands


def without(formula: Term, terms: Iterable[Term]) -> Term:
    """With an unknown in place of each of these terms, which only allows more."""
    unknowns = {each: variable(f"?{number}", each.width) for number, each in enumerate(terms)}
    return substitute([formula], unknowns)[0]
