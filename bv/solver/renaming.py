"""Gives a formula variables of its own, so that the same question about each lane is one term."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from bv import ops
from bv.solver.budget import Budget
from bv.term import Term, substitute, variable

Unit = tuple[Term, int]


class Span(NamedTuple):
    """Some bits of a variable or of memory."""

    base: Term
    low: int
    high: int

    @property
    def term(self) -> Term:
        return self.base[self.low : self.high]


def span_of(term: Term) -> Span | None:
    if term.op is ops.VARIABLE:
        return Span(term, 0, term.width)
    if term.op is ops.SLICE and term.operands[0].op in (ops.VARIABLE, ops.MEMORY):
        return Span(term.operands[0], term.detail[0], term.detail[0] + term.width)
    return None


def leaves_of(roots: Iterable[Term]) -> tuple[dict[Term, Span], int]:
    """The unknowns, in the order in which they are met, and how many terms there are."""
    leaves, seen, stack = dict[Term, Span](), set[Term](), list(roots)
    while stack:
        if (term := stack.pop()) not in seen:
            seen.add(term)
            if (span := span_of(term)) is None:
                stack += term.operands
            else:
                leaves[term] = span
    return leaves, len(seen)


def units_of(formula: Term, size: int, budget: Budget) -> frozenset[Unit]:
    """The pieces of so many bits, of variables and of memory, that it looks at."""
    leaves, count = leaves_of([formula])
    budget.spend(count / 10)
    spans = leaves.values()
    return frozenset((x.base, n) for x in spans for n in range(x.low // size, -(-x.high // size)))


def merged(spans: Iterable[Span]) -> dict[Span, Span]:
    """For each, the least span that holds all that it overlaps, directly or not."""
    by_base: dict[Term, list[Span]] = {}
    for span in spans:
        by_base.setdefault(span.base, []).append(span)
    wholes: dict[Span, Span] = {}
    for base, some in by_base.items():
        groups: list[tuple[list[Span], int]] = []
        for span in sorted(some, key=lambda each: each.low):
            members, high = groups.pop() if groups and span.low < groups[-1][1] else ([], 0)
            members.append(span)
            groups.append((members, max(high, span.high)))
        for members, high in groups:
            wholes |= dict.fromkeys(members, Span(base, members[0].low, high))
    return wholes


class Renamed(NamedTuple):
    formula: Term
    origins: dict[Term, Span]
    size: int


def renamed(formula: Term) -> Renamed:
    """Bytes of memory at different bases become unrelated, which only allows more."""
    leaves, size = leaves_of([formula])
    wholes, names = merged(leaves.values()), dict[Span, Term]()
    replacements = {}
    for leaf, span in leaves.items():
        whole = wholes[span]
        if whole not in names:
            names[whole] = variable(f"#{len(names)}", whole.high - whole.low)
        replacements[leaf] = names[whole][span.low - whole.low : span.high - whole.low]
    [result] = substitute([formula], replacements)
    return Renamed(result, {name: span for span, name in names.items()}, size)
