"""Which arithmetic may be fused or reordered, and which terms are other orders of it.

A chain is a polynomial in the values that enter it. Nothing in it cancels or is folded, so a term
has the same polynomial only if it regroups, reorders or factors the same operations.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import TypeAlias

import bv
from bv import Term, ops
from bv.floats import number
from bv.ieee import FORMATS
from bv.slices import flipped
from bv.term import in_order

Monomial: TypeAlias = tuple[bool, tuple[Term, ...]]
"""Whether it is negated, and its factors."""
Polynomial: TypeAlias = tuple[Monomial, ...]

_LARGEST = 1024


class Chains:
    def __init__(self) -> None:
        self._factors: dict[Term, tuple[Term, Term]] = {}
        self._polynomials: dict[Term, Polynomial] = {}

    def note_product(self, result: Term, a: Term, b: Term) -> None:
        """Its choice of NaN tells a result from the same arithmetic with other flags."""
        if result.op is ops.WITH_NAN:
            self._factors[result] = a, b

    def factors(self, term: Term) -> tuple[Term, Term] | None:
        plain, is_negated = _without_negation(term)
        found = self._factors.get(plain)
        return (bv.fneg(found[0]), found[1]) if found and is_negated else found

    def note(self, result: Term, polynomial: Polynomial | None) -> None:
        if result.op is ops.WITH_NAN and polynomial is not None:
            self._polynomials[result] = polynomial

    def continues(self, operands: Sequence[Term]) -> bool:
        return any(_without_negation(each)[0] in self._polynomials for each in operands)

    def polynomial(self, term: Term) -> Polynomial:
        plain, is_negated = _without_negation(term)
        found = self._polynomials.get(plain)
        return _atom(number(term)) if found is None else _negated(found, is_negated)


def sum_of(*parts: Polynomial | None) -> Polynomial | None:
    """None stands for one that is too large, or has a factor of zero."""
    terms = tuple(monomial for part in parts for monomial in part or ())
    return None if None in parts or len(terms) > _LARGEST else terms


def product_of(a: Polynomial | None, b: Polynomial | None) -> Polynomial | None:
    """Zero would erase the other factor, which may be infinite."""
    if not a or not b or len(a) * _size(b) + len(b) * _size(a) > _LARGEST:
        return None
    return tuple((x ^ y, in_order(left + right)) for (x, left), (y, right) in product(a, b))


def is_order_of(polynomial: Polynomial, term: Term) -> bool:
    atoms = {atom for _, factors in polynomial for atom in factors}
    found: dict[Term, Polynomial | None] = {atom: _atom(atom) for atom in atoms}
    for each in bv.walk([term := number(term)], atoms):
        found[each] = _expanded(each, [found[x] for x in each.operands])
    return found[term] is not None and Counter(found[term]) == Counter(polynomial)


def _expanded(term: Term, operands: list[Polynomial | None]) -> Polynomial | None:
    if term.op is ops.CONSTANT:
        return _atom(term)
    if term.op is ops.FADD:
        return sum_of(*operands)
    if term.op is ops.FMUL:
        return product_of(*operands)
    if term.op is ops.FMA:
        return sum_of(product_of(*operands[:2]), operands[2])
    if _without_negation(term)[1] and len(operands) == 2 and operands[0] is not None:
        return _negated(operands[0], True)
    return None


def _atom(term: Term) -> Polynomial:
    """Zero has no terms, which loses its sign, as any chain may. One has no factors."""
    if term.value is None or term.width not in FORMATS:
        plain, is_negated = _without_negation(term)
        return ((is_negated, (plain,)),)
    size = bv.fabs(term)
    if size.value == 0:
        return ()
    return ((size is not term, () if size is one(term.width) else (size,)),)


def one(width: int) -> Term:
    precision, infinity, _ = FORMATS[width]
    return bv.constant(infinity >> precision << (precision - 1), width)


def _size(polynomial: Polynomial) -> int:
    return sum(len(factors) for _, factors in polynomial)


def _negated(polynomial: Polynomial, is_negated: bool) -> Polynomial:
    return tuple((sign ^ is_negated, factors) for sign, factors in polynomial)


def _without_negation(term: Term) -> tuple[Term, bool]:
    plain, mask = flipped(term)
    return (plain, True) if mask == 1 << (term.width - 1) else (term, False)
