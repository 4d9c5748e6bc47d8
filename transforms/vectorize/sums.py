"""Numbers that are known before a loop starts, as polynomials modulo 2⁶⁴.

Equal terms cancel, which is how two addresses turn out to be a constant distance apart.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ir.types import ScalarType
from ir.values import Value

Bounds = tuple[int, int]
"""The least and the greatest of some whole numbers, one of which a value equals modulo 2⁶⁴."""


def limits(bits: int, is_signed: bool) -> Bounds:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else (0, (1 << bits) - 1)


def wrapped(number: int, bits: int = 64, is_signed: bool = True) -> int:
    least = limits(bits, is_signed)[0]
    return (number - least) % (1 << bits) + least


@dataclass(frozen=True)
class Symbol:
    """A value of the function, extended to 64 bits."""

    value: Value
    is_signed: bool

    @property
    def bounds(self) -> Bounds:
        assert isinstance(self.value.type, ScalarType)
        return limits(self.value.type.bits, self.is_signed)


@dataclass(frozen=True)
class Operation:
    """A binary instruction or intrinsic on `i64`, of which nothing is known but its bounds."""

    name: str
    left: Sum
    right: Sum
    bounds: Bounds


Product = tuple[Symbol | Operation, ...]


class Sum:
    def __init__(self, terms: Iterable[tuple[Product, int]] = ()) -> None:
        totals: dict[Product, int] = {}
        for product, factor in terms:
            totals[product] = wrapped(totals.get(product, 0) + factor)
        self.terms = {product: factor for product, factor in totals.items() if factor}

    @staticmethod
    def of(part: Sum | Symbol | Operation | int) -> Sum:
        if isinstance(part, Sum):
            return part
        return Sum([((), part) if isinstance(part, int) else ((part,), 1)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sum) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(frozenset(self.terms.items()))

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Sum | int) -> Sum:
        return Sum([*self.terms.items(), *Sum.of(other).terms.items()])

    def __neg__(self) -> Sum:
        return self * -1

    def __sub__(self, other: Sum | int) -> Sum:
        return self + -other

    def __mul__(self, other: Sum | int) -> Sum:
        right = Sum.of(other).terms.items()
        return Sum((a + b, m * n) for a, m in self.terms.items() for b, n in right)

    @property
    def offset(self) -> int:
        """The constant term."""
        return self.terms.get((), 0)

    @property
    def constant(self) -> int | None:
        return None if any(self.terms) else self.offset

    def is_multiple_of(self, power_of_two: int) -> bool:
        return all(factor % power_of_two == 0 for factor in self.terms.values())

    def bounds(self, is_signed: bool = False) -> Bounds:
        """Of its 64 bits, read as signed or as unsigned."""
        low = high = 0
        for product, factor in self.terms.items():
            ends = [factor]
            for part in product:
                ends = [end * bound for end in (min(ends), max(ends)) for bound in part.bounds]
            low, high = low + min(ends), high + max(ends)
        shift, widest = wrapped(low, 64, is_signed) - low, limits(64, is_signed)
        return (low + shift, high + shift) if high + shift <= widest[1] else widest


def extended(number: Sum, bits: int, is_signed: bool) -> Sum:
    """Its low bits, extended to 64."""
    if number.constant is not None:
        return Sum.of(wrapped(number.constant, bits, is_signed))
    (low, high), (least, most) = number.bounds(is_signed), limits(bits, is_signed)
    if least <= low and high <= most:
        return number
    mask = (1 << bits) - 1
    return Sum.of(Operation("and", number - least, Sum.of(mask), (0, mask))) + least


def rounded_down(number: Sum, power_of_two: int) -> Sum:
    if number.constant is not None:
        return Sum.of(number.constant & -power_of_two)
    return Sum.of(Operation("and", number, Sum.of(-power_of_two), (0, number.bounds()[1])))


def quotient(number: Sum, divisor: Sum) -> Sum:
    """Unsigned. The divisor must not be zero."""
    if divisor.constant == 1:
        return number
    (low, high), (least, most) = number.bounds(), divisor.bounds()
    low, high = low // most, high // max(1, least)
    return Sum.of(low if low == high else Operation("udiv", number, divisor, (low, high)))


def extreme(name: str, left: Sum, right: Sum) -> Sum:
    """`smin`, `smax`, `umin` or `umax`."""
    is_signed, is_max = name[0] == "s", name.endswith("max")
    first, second = left.bounds(is_signed), right.bounds(is_signed)
    if first[1] <= second[0] or second[1] <= first[0]:
        return right if (first[1] <= second[0]) == is_max else left
    pick = max if is_max else min
    bounds = pick(first[0], second[0]), pick(first[1], second[1])
    return Sum.of(Operation(name, left, right, bounds))


class Hazard(NamedTuple):
    """If `left` is below `right`, unsigned, then the vector loop must not run."""

    left: Sum
    right: Sum
    description: str

    @property
    def is_certain(self) -> bool:
        return self.left.bounds()[1] < self.right.bounds()[0]

    @property
    def is_possible(self) -> bool:
        return self.left.bounds()[0] < self.right.bounds()[1]
