"""Reads a formula as arithmetic on whole numbers, where products and quotients are easy.

Most identities then vanish as the polynomials are collected. What has no such reading becomes an
unknown, which only allows more.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from itertools import pairwise, product

from bv import ops
from bv.arithmetic import absolute
from bv.ieee import FORMATS
from bv.logic import edges
from bv.solver.budget import Budget
from bv.solver.polynomials import Atom, Kind, Polynomial, Ring, atoms_of, number
from bv.term import Term

_MOST_MONOMIALS = 600
_MOST_BITS_TO_EXPAND = 4
_MOST_SIGNS = 2
_Split = tuple[int, int]
"""A divisor, and whether the variable is negative (-1), not negative (1) or unsigned (0)."""


def is_arithmetic(terms: Sequence[Term]) -> bool:
    """Whether a circuit is likely to be the worse way."""
    return (
        any(
            each.op in (ops.PRODUCT, ops.QUOTIENT)
            or each.op is ops.SUM
            and (len(each.operands) > 3 or any(1 < x < 2**each.width - 1 for x in each.detail[1:]))
            for each in terms
        )
        or sum(each.op is ops.SUM for each in terms) > 3
    )


def readings(terms: Sequence[Term], budget: Budget) -> Iterator[Reading]:
    """One for each case, and together they cover every input.

    A variable that is divided by a constant is written as divisor × quotient + remainder."""
    variables = [each for each in terms if each.op is ops.VARIABLE]
    divisors = {x.operands[0]: x.operands[1].value for x in terms if x.op is ops.QUOTIENT}
    cases: dict[Term, list[_Split]] = {}
    for each in variables if divisors else ():
        if divisor := divisors.get(each):
            cases[each] = [(divisor, 0)]
        elif (divisor := divisors.get(absolute(each))) and len(cases) < _MOST_SIGNS:
            cases[each] = [(divisor, 1), (divisor, -1)]
    for splits in product(*cases.values()):
        yield Reading(terms, dict(zip(cases, splits)), budget)


class Reading:
    """`values` has the unsigned number of each term, and the formula is the last."""

    def __init__(self, terms: Sequence[Term], splits: Mapping[Term, _Split], budget: Budget):
        self.ring = ring = Ring()
        self.values: dict[Term, Polynomial] = {}
        self.assumed: list[tuple[Polynomial, int, int]] = []
        """Bounds that say which case this is."""
        self._floats: dict[Term, tuple[Polynomial, Polynomial]] = {}
        self._splits, self._cuts = splits, _cuts(terms)
        for term in terms:
            value = self._value(term, [self.values[each] for each in term.operands])
            if value is None or len(value) > _MOST_MONOMIALS:
                value = ring.unknown(0, (1 << term.width) - 1)
            self.values[term] = ring.within(value, 0, (1 << term.width) - 1)
            budget.spend(2 + ring.work / 6)
            ring.work = 0
        self.formula = self.values[terms[-1]]

    def _variable(self, term: Term) -> Polynomial:
        ring, size = self.ring, 1 << term.width
        if term not in self._splits:
            pieces = pairwise(sorted({0, term.width, *self._cuts.get(term, ())}))
            return ring.sum(*((ring.unknown(0, (1 << b - a) - 1), 1 << a) for a, b in pieces))
        divisor, sign = self._splits[term]
        low, high = {0: (0, size - 1), 1: (0, size // 2 - 1), -1: (1, size // 2)}[sign]
        quotient, rest = ring.unknown(0, high // divisor), ring.unknown(0, min(divisor - 1, high))
        whole = ring.sum((quotient, divisor), (rest, 1))
        self.assumed.append((whole, low, high))
        whole = ring.within(whole, low, high)
        return ring.sum((whole, -1), offset=size) if sign < 0 else whole

    def _value(self, term: Term, operands: list[Polynomial]) -> Polynomial | None:
        ring, size = self.ring, 1 << term.width
        match term.op:
            case ops.CONSTANT:
                return number(term.detail[0])
            case ops.VARIABLE:
                return self._variable(term)
            case ops.SLICE:
                return self._bits(operands[0], term.detail[0], term.detail[0] + term.width)
            case ops.CONCAT:
                return ring.sum(*((x, 1 << at) for x, at in zip(operands, term.detail)))
            case ops.REPEAT:
                return ring.sum((operands[0], size - 1))
            case ops.SUM:
                offset, *weights = (x - size * (2 * x > size) for x in term.detail)
                return ring.modulo(ring.sum(*zip(operands, weights), offset=offset), size)
            case ops.PRODUCT:
                whole = operands[0]
                for factor in operands[1:]:
                    if len(whole) * len(factor) > 8 * _MOST_MONOMIALS:
                        return None
                    whole = ring.modulo(ring.product(whole, factor), size)
                return whole
            case ops.QUOTIENT if divisor := term.operands[1].value:
                return ring.floor(operands[0], divisor)
            case ops.AND | ops.OR | ops.XOR:
                return self._logic(term, operands)
            case ops.SELECT:
                return self._select(*operands)
            case ops.WITH_NAN:
                other = ring.unknown(0, size - 1)
                _, nan = self._floats[term] = self._float(term.operands[0])
                return self._select(nan, other, operands[0])
            case ops.EQUAL | ops.BELOW:
                kind: Kind = "zero" if term.op is ops.EQUAL else "negative"
                return self._test(kind, ring.sum((operands[0], 1), (operands[1], -1)))
            case ops.MINIMUM:
                return reduce(self._least, operands)
            case ops.IS_NAN | ops.FLESS | ops.FEQUAL:
                return self._float_test(term)
        return None

    def _bits(self, value: Polynomial, low: int, high: int) -> Polynomial:
        ring = self.ring
        above = ring.floor(value, 1 << low) if low else value
        rest = ring.sum((above, 1), (ring.floor(value, 1 << high), -(1 << high - low)))
        return ring.within(rest, 0, (1 << high - low) - 1)

    def _logic(self, term: Term, operands: list[Polynomial]) -> Polynomial | None:
        ring, op = self.ring, term.op
        if len(operands) == 2 and (mask := term.operands[1].value) is not None:
            cuts = [x for x in range(1, term.width) if (mask >> x ^ mask >> x - 1) & 1]
            weights = {ops.AND: (0, 1), ops.OR: (1, 0), ops.XOR: (1, -1)}[op]
            runs = (
                (self._bits(operands[0], low, high), weight << low)
                for low, high in pairwise([0, *cuts, term.width])
                if (weight := weights[mask >> low & 1])
            )
            return ring.sum(*runs, offset=0 if op is ops.AND else mask)
        if op is ops.XOR and len(operands) == 2:
            for copies, plain in (term.operands, term.operands[::-1]):
                if copies.op is ops.REPEAT:
                    inverse = ring.sum((self.values[plain], -1), offset=(1 << term.width) - 1)
                    return self._select(
                        self.values[copies.operands[0]], inverse, self.values[plain]
                    )
        if term.width > 1:
            return None
        if op is ops.XOR:
            return reduce(lambda a, b: self._select(a, self._not(b), b), operands)
        if op is ops.AND:
            return self._all(operands)
        return self._not(self._all([self._not(each) for each in operands]))

    def _not(self, bit: Polynomial) -> Polynomial:
        return self.ring.sum((bit, -1), offset=1)

    def _all(self, bits: Sequence[Polynomial]) -> Polynomial:
        unsure = sorted(set(bits) - {number(1)})
        if number(0) in unsure or len(unsure) < 2 or self._has_few_bits(*unsure):
            return reduce(self.ring.product, unsure, number(1))
        return self.ring.atom(Atom("all", tuple(unsure), 0), 0, 1)

    def _has_few_bits(self, *values: Polynomial) -> bool:
        """Any function of them is then a short polynomial, as a table look-up is."""
        ring, atoms = self.ring, atoms_of(*values)
        return len(atoms) <= _MOST_BITS_TO_EXPAND and all(
            ring.limits[each] == (0, 1) and ring.atoms[each].kind == "unknown" for each in atoms
        )

    def _select(self, condition: Polynomial, yes: Polynomial, no: Polynomial) -> Polynomial:
        if not atoms_of(condition):
            return yes if condition else no
        ring = self.ring
        gap, ends = ring.sum((yes, 1), (no, -1)), (*ring.bounds(yes), *ring.bounds(no))
        if atoms_of(gap) and not self._has_few_bits(condition, gap):
            return ring.atom(Atom("select", (condition, yes, no), 0), min(ends), max(ends))
        return ring.within(
            ring.sum((no, 1), (ring.product(condition, gap), 1)), min(ends), max(ends)
        )

    def _test(self, kind: Kind, value: Polynomial) -> Polynomial:
        low, high = self.ring.bounds(value)
        if kind == "zero":
            if low == high or not low <= 0 <= high:
                return number(low == high == 0)
        elif high < 0 or low >= 0:
            return number(high < 0)
        return self.ring.atom(Atom(kind, (value,), 0), 0, 1)

    def _float_test(self, term: Term) -> Polynomial:
        keys, nans = zip(*map(self._float, term.operands))
        if term.op is ops.IS_NAN:
            return self._all(nans)
        gap = self.ring.sum((keys[0], 1), (keys[1], -1))
        holds = self._test("zero" if term.op is ops.FEQUAL else "negative", gap)
        return self._all([holds, *map(self._not, nans)])

    def _float(self, root: Term) -> tuple[Polynomial, Polynomial]:
        """Its magnitude with its sign, which is in the order of floats; and whether it is a NaN.
        A selection takes these from its arms, and so needs no taking apart."""
        ring, known, stack = self.ring, self._floats, [root]
        while stack:
            term = stack.pop()
            arms = term.operands[1:] if term.op is ops.SELECT else ()
            if missing := [each for each in arms if each not in known]:
                stack += [term, *missing]
            elif arms:
                condition = self.values[term.operands[0]]
                key, nan = (self._select(condition, *x) for x in zip(*map(known.__getitem__, arms)))
                known[term] = key, nan
            else:
                value, width = self.values[term], term.width
                size, sign = self._bits(value, 0, width - 1), self._bits(value, width - 1, width)
                beyond = ring.sum((size, -1), offset=FORMATS[width].infinity)
                key = self._select(sign, ring.sum((size, -1)), size)
                known[term] = key, self._test("negative", beyond)
        return known[root]

    def _least(self, a: Polynomial, b: Polynomial) -> Polynomial:
        return self._select(self._test("negative", self.ring.sum((a, 1), (b, -1))), a, b)


def _cuts(terms: Sequence[Term]) -> dict[Term, set[int]]:
    """Where each variable is taken apart. Masks of many runs call for single bits."""
    masks = (x.operands[-1] for x in terms if x.op is ops.AND)
    by_bits = any(x.value is not None and edges(x.width, x.value) is None for x in masks)
    cuts = {x: set(range(x.width) if by_bits else ()) for x in terms if x.op is ops.VARIABLE}
    for term in terms:
        if term.op is ops.SLICE and term.operands[0] in cuts:
            cuts[term.operands[0]] |= {term.detail[0], term.detail[0] + term.width}
        elif term.op is ops.XOR and term.operands[0] in cuts and term.operands[1].value:
            cuts[term.operands[0]] |= set(edges(term.width, term.operands[1].value) or ())
        elif term.op in (ops.IS_NAN, ops.FLESS, ops.FEQUAL):
            for each in cuts.keys() & term.operands:
                cuts[each].add(each.width - 1)
    return cuts
