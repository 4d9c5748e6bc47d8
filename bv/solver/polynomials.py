"""Polynomials over bounded whole numbers, with division by constants."""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd
from typing import Literal, NamedTuple, TypeAlias

Monomial: TypeAlias = tuple[int, ...]
"""The numbers of its atoms, in order."""
Polynomial: TypeAlias = tuple[tuple[Monomial, int], ...]
"""In order, and with no coefficient of zero."""
Bounds: TypeAlias = tuple[int, int]
Kind: TypeAlias = Literal["unknown", "floor", "select", "zero", "negative", "all"]
"""The last three are 1 or 0: whether their operands are zero, negative, or all 1."""


class Atom(NamedTuple):
    kind: Kind
    operands: tuple[Polynomial, ...]
    detail: int
    """The divisor of a floor, and what tells unknowns apart."""


def number(value: int) -> Polynomial:
    return (((), value),) if value else ()


def _collected(terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
    total: dict[Monomial, int] = {}
    for monomial, coefficient in terms:
        total[monomial] = total.get(monomial, 0) + coefficient
    return tuple(sorted(each for each in total.items() if each[1]))


def atoms_of(*polynomials: Polynomial) -> set[int]:
    return {atom for each in polynomials for monomial, _ in each for atom in monomial}


class Ring:
    """Holds the atoms, and what is known about the size of each polynomial."""

    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self.limits: list[Bounds] = []
        self.work = 0
        self._numbers: dict[Atom, int] = {}
        self._known: dict[Polynomial, Bounds] = {}

    def atom(self, atom: Atom, low: int, high: int) -> Polynomial:
        if low == high:
            return number(low)
        if atom not in self._numbers:
            self._numbers[atom] = len(self.atoms)
            self.atoms.append(atom)
            self.limits.append((low, high))
        return (((self._numbers[atom],), 1),)

    def unknown(self, low: int, high: int) -> Polynomial:
        return self.atom(Atom("unknown", (), len(self.atoms)), low, high)

    def bounds(self, polynomial: Polynomial) -> Bounds:
        if (found := self._known.get(polynomial)) is None:
            each = [self._term_bounds(*term) for term in polynomial]
            found = self._known[polynomial] = sum(x for x, _ in each), sum(x for _, x in each)
            self.work += len(polynomial)
        return found

    def _term_bounds(self, monomial: Monomial, coefficient: int) -> Bounds:
        found = coefficient, coefficient
        for atom in monomial:
            found = _product_bounds(found, self.limits[atom])
        return found

    def within(self, polynomial: Polynomial, low: int, high: int) -> Polynomial:
        """Notes what is known from how it was made."""
        old = self.bounds(polynomial)
        self._known[polynomial] = low, high = max(low, old[0]), min(high, old[1])
        return number(low) if low == high else polynomial

    def sum(self, *terms: tuple[Polynomial, int], offset: int = 0) -> Polynomial:
        """Of polynomials, each times a weight."""
        scaled = [(m, c * weight) for each, weight in terms for m, c in each]
        ends = [sorted(weight * x for x in self.bounds(each)) for each, weight in terms]
        low, high = (offset + sum(each[side] for each in ends) for side in (0, 1))
        self.work += len(scaled)
        return self.within(_collected([*scaled, ((), offset)]), low, high)

    def product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        self.work += len(a) * len(b)
        whole = _collected((self._times(m, n), c * d) for m, c in a for n, d in b)
        return self.within(whole, *_product_bounds(self.bounds(a), self.bounds(b)))

    def _times(self, a: Monomial, b: Monomial) -> Monomial:
        """A bit is its own square."""
        return tuple(sorted([*a, *(x for x in b if x not in a or self.limits[x] != (0, 1))]))

    def modulo(self, polynomial: Polynomial, modulus: int) -> Polynomial:
        rest = self.sum((polynomial, 1), (self.floor(polynomial, modulus), -modulus))
        return self.within(rest, 0, modulus - 1)

    def floor(self, polynomial: Polynomial, divisor: int) -> Polynomial:
        low, high = (each // divisor for each in self.bounds(polynomial))
        if low == high:
            return number(low)
        for bias in (0, divisor - 1, divisor // 2):
            whole, rest = _divided(polynomial, divisor, bias)
            least, most = (each // divisor for each in self.bounds(rest))
            if least == most:
                return self.within(self.sum((whole, 1), offset=least), low, high)
        inner = self._floor_of_rest(rest, divisor) or self.atom(
            Atom("floor", (rest,), divisor), least, most
        )
        return self.within(self.sum((whole, 1), (inner, 1)), low, high)

    def _floor_of_rest(self, rest: Polynomial, divisor: int) -> Polynomial | None:
        """The same floor with a smaller divisor, or with one floor fewer inside."""
        for step in sorted({gcd(c, divisor) for m, c in rest if m} - {1}, reverse=True)[:3]:
            low = tuple((m, c if m else c % step) for m, c in rest if c % step)
            least, most = (each // step for each in self.bounds(low))
            if least == most:
                high = [(m, c // step) for m, c in rest if not m or not c % step]
                return self.floor(_collected([*high, ((), least)]), divisor // step)
        floors = [(m, c) for m, c in rest if any(self.atoms[x].kind == "floor" for x in m)]
        if len(floors) == 1 and len(floors[0][0]) == 1 and floors[0][1] == 1:
            _, [inner], first = self.atoms[floors[0][0][0]]
            if not any(self.atoms[each].kind == "floor" for each in atoms_of(inner)):
                others = tuple(each for each in rest if each != floors[0])
                return self.floor(self.sum((inner, 1), (others, first)), first * divisor)
        return None


def _divided(polynomial: Polynomial, divisor: int, bias: int) -> tuple[Polynomial, Polynomial]:
    """Each coefficient that is left lies from `-bias` up, and the constant from zero."""
    pairs = [(m, c, (c + bias * bool(m)) // divisor) for m, c in polynomial]
    return (
        tuple((m, q) for m, _, q in pairs if q),
        tuple((m, c - q * divisor) for m, c, q in pairs if c != q * divisor),
    )


def _product_bounds(a: Bounds, b: Bounds) -> Bounds:
    corners = [x * y for x in a for y in b]
    return min(corners), max(corners)
