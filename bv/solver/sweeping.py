"""Finds inner terms that are equal, from the leaves up, so that all above them can be one term."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from bv import ops
from bv.arithmetic import zext
from bv.comparisons import ne
from bv.slices import flipped
from bv.solver.budget import Budget
from bv.solver.reshaping import without
from bv.solver.trials import samples
from bv.term import Term, rebuilt, walk

_WIRING = (ops.SLICE, ops.CONCAT, ops.REPEAT)
_MOST_OF_THE_WHOLE = 0.8
"""A question about more of the formula than this is hardly easier."""


def swept(formula: Term, is_impossible: Callable[[Term], bool], budget: Budget) -> Term:
    """The same function of the same variables. Samples say which terms are worth asking about."""
    terms, values = list(walk([formula])), samples([formula])
    budget.spend(8 * len(terms))
    keys: dict[Term, tuple[int, ...]] = {}
    narrowest: dict[tuple[int, ...], Term] = {}
    for term in terms:
        numbers = values.numbers(term).tolist()
        if len(set(numbers)) > 1:
            # A truth goes with its opposite, and a number with the same one at any width.
            keys[term] = key = (
                tuple(x ^ numbers[0] for x in numbers) if term.width == 1 else (*numbers,)
            )
            if not _is_wiring(term) and term.width < narrowest.setdefault(key, term).width:
                narrowest[key] = term
    done, firsts = dict[Term, Term](), dict[tuple[int, ...], Term]()
    twins = [each for each in narrowest.values() if each.width > 1]
    for term in walk([*sorted(twins, key=lambda each: each.width), formula]):
        new = done[term] = rebuilt(term, [done[each] for each in term.operands])
        if term in keys:
            mask = int(values.numbers(term)[0]) if term.width == 1 else 0
            first = firsts.setdefault(keys[term], new ^ mask)
            twin = zext(first, term.width) ^ mask
            if twin is not new and first.width <= term.width:
                if any(map(is_impossible, _differences(twin, new, len(terms)))):
                    done[term] = twin
    return done[formula]


def _differences(a: Term, b: Term, whole: int) -> Iterator[Term]:
    """That they differ: first for any values of what they share, and then as they are."""
    ours, theirs = list(walk([a])), set(walk([b]))
    shared = [x for x in ours if x in theirs and x.operands and not _is_wiring(x)]
    if shared:
        yield without(ne(a, b), shared)
    if len(theirs.union(ours)) <= _MOST_OF_THE_WHOLE * whole:
        yield ne(a, b)


def _is_wiring(term: Term) -> bool:
    return term.op in _WIRING or term.op is ops.XOR and flipped(term)[0] in term.operands
