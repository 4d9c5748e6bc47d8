"""Undef, where it matters that each use of a value may see other bits.

A lane is a set of values. Its term has a variable, a draw, for each use of an undef that went into
it. Where two lanes that share one meet, the second gets new ones. A draw of an input is
unconstrained, whichever of the input's bits are undef. That is sound because the source is only
ever said to see what the target saw in one of its own uses, or what the input's own variable holds.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

import bv
from bv import Term
from bv.solver import Budget
from bv.term import rebuilt
from difftest.prove.behaviour import Unproved

Origin: TypeAlias = Term | int
"""An input that may be undef, or the width of the constant `undef`."""

_MOST_WORK = 500_000
_NONE = frozenset[Term]()


class Draw(NamedTuple):
    origin: Origin
    number: int
    is_target: bool
    is_fixed: bool = False
    """Whether it was frozen, so that every use sees it."""


class Draws:
    def __init__(self, budget: Budget) -> None:
        """Half of the budget is left to find what goes wrong without undef."""
        self.budget, self._work_left = budget, min(budget.work / 2, _MOST_WORK)
        self.every: dict[Term, Draw] = {}
        self._within: dict[Term, frozenset[Term]] = {}
        self._pinned: dict[Term, Term] = {}

    def add(self, variable: Term, origin: Origin, is_target: bool, is_fixed: bool = False) -> Term:
        self.every[variable] = Draw(origin, len(self.every), is_target, is_fixed)
        return variable

    def spend(self, work: int) -> None:
        self.budget.spend(work)
        self._work_left -= work
        if self._work_left < 0:
            raise Unproved(
                "values that may be undef are used too often for the work that is allowed"
            )

    def within(self, terms: Iterable[Term], fixed_too: bool = False) -> list[Term]:
        """In the order in which they were made."""
        if not self.every:
            return []
        terms, known = list(terms), self._within
        for term in bv.walk(terms, known):
            parts = [known[each] for each in term.operands if known[each]]
            own = frozenset([term]) if term in self.every else _NONE
            known[term] = parts[0] if len(parts) == 1 else own.union(*parts)
        found = _NONE.union(*(known[each] for each in terms))
        wanted = (each for each in found if fixed_too or not self.every[each].is_fixed)
        return sorted(wanted, key=lambda each: self.every[each].number)

    def replaced(self, terms: Sequence[Term], replacements: dict[Term, Term]) -> list[Term]:
        """As `bv.substitute`, but it passes over whatever holds none of these draws."""
        if not replacements:
            return list(terms)
        self.within(terms)
        done = _Replaced(replacements, self._within)
        for term in bv.walk(terms, done):
            self.spend(1 + len(term.operands) // 4)
            done[term] = rebuilt(term, [done[each] for each in term.operands])
        return [done[each] for each in terms]

    def pin(self, draw: Term) -> Term:
        """One value that it may have."""
        origin = self.every[draw].origin
        return origin if isinstance(origin, Term) else bv.constant(0, origin)

    def pinned(self, term: Term) -> Term:
        if term not in self._pinned:
            [self._pinned[term]] = self.replaced(
                [term], {x: self.pin(x) for x in self.within([term])}
            )
        return self._pinned[term]

    def by_origin(self, terms: Iterable[Term], is_target: bool) -> dict[Origin, list[Term]]:
        """One side's. The target's fixed ones are among them."""
        found: dict[Origin, list[Term]] = {}
        for each in self.within(terms, fixed_too=is_target):
            if self.every[each].is_target == is_target:
                found.setdefault(self.every[each].origin, []).append(each)
        return found


class _Replaced(dict[Term, Term]):
    def __init__(self, replacements: dict[Term, Term], within: dict[Term, frozenset[Term]]) -> None:
        super().__init__(replacements)
        self._draws, self._within = frozenset(replacements), within

    def __contains__(self, term: object) -> bool:
        assert isinstance(term, Term)
        return super().__contains__(term) or self._draws.isdisjoint(self._within[term])

    def __missing__(self, term: Term) -> Term:
        return term
