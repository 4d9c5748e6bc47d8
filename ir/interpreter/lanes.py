"""A scalar or vector on every input of a batch, with all the values that IR allows it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from bv import ieee
from bv.arrays import Array, dtype_of, ones, spread, wrap

POISON = np.uint8(1)
"""The lane is poison, for some choice that IR allows."""
UNDEF = np.uint8(2)
"""Its unknown bits come from undef, and may differ from use to use."""
NAN = np.uint8(4)
"""Whatever its unknown bits are, it is a NaN. With `EITHER`: it is `bits` or a NaN."""
EITHER = np.uint8(8)
"""It is one of two values: the unknown bits are all as in `bits`, or all flipped."""
SUMMED = np.uint8(16)
"""Only in a function's result: the lanes of its row may be any with the same sum as `bits`."""
CONTAGIOUS = POISON | UNDEF


class Judgement(NamedTuple):
    allowed: Array
    """The lanes whose actual bits IR allows."""
    compared: Array
    """The lanes for which it does not allow just anything."""


@dataclass(slots=True, eq=False)
class Lanes:
    """Arrays of inputs x lanes, never changed in place. `None` stands for zeros, and is fast."""

    width: int
    bits: Array
    unknown: Array | None = None
    """The bits that may be other than in `bits`."""
    marks: Array | None = None
    terms: Array | None = None
    """For a result of reassociable arithmetic, bounds on what any order computes on the way."""
    factors: Array | None = None
    """For a product that may be fused into a sum, its factors, as a complex number's parts."""

    @staticmethod
    def of(width: int, rows: Array, poison: Array = None, undef: Array = None) -> Lanes:
        """Takes arrays or nested lists: of integers, of poison lanes, and of undef bits."""
        value = Lanes(width, _unsigned(rows, width))
        if undef is not None:
            unknown = np.broadcast_to(_unsigned(undef, width), value.bits.shape)
            value = Lanes(width, value.bits, sparse(unknown), sparse((unknown != 0) * UNDEF))
        return value if poison is None else value.poisoned(np.asarray(poison, bool))

    @staticmethod
    def blank(width: int, shape: tuple[int, ...], mark: np.uint8 | None = None) -> Lanes:
        """Zeros; or with a mark, poison or undef."""
        bits = np.zeros(shape, dtype_of(width))
        if mark is None:
            return Lanes(width, bits)
        unknown = bits + ones(width) if mark == UNDEF else None
        return Lanes(width, bits, unknown, np.full(shape, mark))

    @property
    def count(self) -> int:
        return int(self.bits.shape[1])

    @property
    def poison(self) -> Array:
        return self.marked(POISON)

    @property
    def undef(self) -> Array:
        return self.unknown_bits & spread(self.marked(UNDEF), self.width)

    @property
    def exact(self) -> Array:
        return ~(self.poison | self.has_unknown)

    @property
    def has_unknown(self) -> Array:
        """The lanes with an unknown bit."""
        return np.zeros(self.bits.shape, bool) if self.unknown is None else self.unknown != 0

    @property
    def unknown_bits(self) -> Array:
        return np.zeros_like(self.bits) if self.unknown is None else self.unknown

    @property
    def least(self) -> Array:
        return self.bits if self.unknown is None else self.bits & ~self.unknown

    @property
    def greatest(self) -> Array:
        return self.bits if self.unknown is None else self.bits | self.unknown

    def marked(self, mark: np.uint8) -> Array:
        return np.zeros(self.bits.shape, bool) if self.marks is None else (self.marks & mark) != 0

    def may_be(self, bits: Array) -> Array:
        if self.unknown is None:
            return self.bits == bits
        return ((self.bits ^ bits) & ~self.unknown) == 0

    def judge(self, actual: Array) -> Judgement:
        """Compares with what some implementation gave."""
        actual = _unsigned(actual, self.width)
        allowed = self.may_be(actual)
        compared = self.unknown_bits != ones(self.width)
        if self.marks is None:
            return Judgement(allowed, compared)
        nan, either = self.marked(NAN), self.marked(EITHER)
        if nan.any() or either.any():
            same, is_nan = actual == self.bits, nan.any() and ieee.is_nan(actual, self.width)
            other = np.where(nan, is_nan, actual == self.bits ^ self.unknown_bits)
            allowed &= np.where(either, same | other, is_nan | ~nan)
            compared |= either
        if (summed := self.marked(SUMMED)).any():
            excess = wrap((actual - self.bits).sum(axis=1, keepdims=True), self.width)
            allowed, compared = allowed & ~(summed & (excess != 0)), compared | summed
        poison = self.poison
        return Judgement(allowed | poison, compared & ~poison)

    def like(self, number: int) -> Lanes:
        """A constant of the same type."""
        return Lanes(self.width, np.full_like(self.bits, number & ones(self.width)))

    def poisoned(self, mask: Array) -> Lanes:
        if not np.count_nonzero(mask):
            return self
        marks = np.zeros(self.bits.shape, np.uint8) if self.marks is None else self.marks
        return Lanes(
            self.width, self.bits, self.unknown, marks | mask * POISON, self.terms, self.factors
        )

    def with_unknown(self, unknown: Array) -> Lanes:
        """With more unknown bits, or with the lanes of a boolean mask wholly unknown."""
        if not unknown.any():
            return self
        if unknown.dtype == bool:
            unknown = spread(unknown, self.width)
        unknown = np.broadcast_to(unknown, self.bits.shape)
        marks = self.marks
        if marks is not None:
            marks = marks & ~((unknown != 0) * (NAN | EITHER))
        return replace(self, unknown=union(self.unknown, unknown), marks=marks)

    def depending_on(self, source: Lanes) -> Lanes:
        """Unknown or poison wherever the source is, which has as many lanes, or one."""
        value = self if source.unknown is None else self.with_unknown(source.has_unknown)
        if source.marks is None:
            return value
        marks = np.broadcast_to(source.marks & CONTAGIOUS, self.bits.shape)
        return replace(value, marks=union(value.marks, marks))

    def moved(self, move: Callable[[Array], Array]) -> Lanes:
        """The same lanes in other places."""
        if self.unknown is self.marks is self.terms is self.factors is None:
            return Lanes(self.width, move(self.bits))
        return rearrange(move, self)

    def __getitem__(self, lanes: slice | Sequence[int] | Array) -> Lanes:
        if isinstance(lanes, slice):
            return self.moved(lambda plane: plane[:, lanes])
        return self.moved(lambda plane: plane.take(lanes, axis=1))


Datum: TypeAlias = Lanes | tuple[Lanes, ...]
"""A value of any type. A struct or array is its leaves, and void has none."""


def leaves_of(datum: Datum) -> tuple[Lanes, ...]:
    return (datum,) if isinstance(datum, Lanes) else datum


def each_leaf(function: Callable[..., Lanes], *data: Datum) -> Datum:
    if isinstance(data[0], Lanes):
        return function(*data)
    return tuple(map(function, *map(leaves_of, data)))


def rearrange(move: Callable[..., Array], *values: Lanes) -> Lanes:
    """Applies a function that only picks lanes or rows to all that is known about them."""

    def plane(name: str) -> Array | None:
        parts = [getattr(value, name) for value in values]
        for known in parts:
            if known is not None:
                filled = [
                    np.zeros(value.bits.shape, known.dtype) if part is None else part
                    for value, part in zip(values, parts)
                ]
                return sparse(move(*filled))
        return None

    moved = Lanes(values[0].width, move(*[value.bits for value in values]))
    for value in values:
        if not value.unknown is value.marks is value.terms is value.factors is None:
            return Lanes(
                moved.width, moved.bits, *map(plane, ("unknown", "marks", "terms", "factors"))
            )
    return moved


def derive(width: int, bits: Array, operands: Sequence[Lanes], unknown: Array | None) -> Lanes:
    """The result of an operation on each lane, which is poison where an operand is."""
    marks = None
    for operand in operands:
        if operand.marks is not None:
            marks = union(marks, operand.marks)
    if marks is not None:
        kept = POISON if unknown is None else (unknown != 0) * UNDEF | POISON
        marks = sparse(marks & kept)
    return Lanes(width, bits, sparse(unknown), marks)


def opaque(width: int, bits: Array, *operands: Lanes, poison: Array | None = None) -> Lanes:
    """Like `derive`, where any unknown bit could change the whole lane, or make it poison."""
    unsure = any_unknown(operands)
    result = derive(
        width, wrap(bits, width), operands, None if unsure is None else spread(unsure, width)
    )
    return result if poison is None else result.poisoned(union(poison, unsure))


def any_unknown(operands: Sequence[Lanes]) -> Array | None:
    mask = None
    for operand in operands:
        if operand.unknown is not None:
            mask = union(mask, operand.has_unknown)
    return mask


def union(first: Array | None, second: Array | None) -> Array:
    return second if first is None else first if second is None else first | second


def sparse(plane: Array | None) -> Array | None:
    return plane if plane is not None and np.count_nonzero(plane) else None


def _unsigned(rows: Array, width: int) -> Array:
    return wrap(rows if isinstance(rows, np.ndarray) else np.array(rows, object), width)
