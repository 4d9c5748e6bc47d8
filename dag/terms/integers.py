"""Runs a function that was written for Python's integers on terms instead, down all its paths.

    [distance] = explore(lambda: (abs(Integer.of(a) - Integer.of(b)).bits(8),))

Where Python would raise an error, as for a negative shift, the result is any number.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import reduce
from typing import Any, TypeAlias

import bv
from bv import Term
from dag.types import is_power_of_two, ones

_LONGEST_SHIFT = 4096
Number: TypeAlias = "Integer | int"


class Unmodelled(Exception):
    """Says what has no meaning as a term."""


def _width(low: int, high: int) -> int:
    return max(~low, high).bit_length() + 1 if low < 0 else max(high.bit_length(), 1)


class Integer:
    """Of unbounded size, like an `int`. Its term is made when it is known how many bits count."""

    def __init__(self, low: int, high: int, bits: Callable[[int], Term]) -> None:
        self.low, self.high = low, high
        """Bounds on the path that is being followed. A branch may tighten them."""
        self._make, self._made = bits, dict[int, Term]()
        self._learn: Callable[[bool], None] | None = None

    @staticmethod
    def of(value: Term | Number, is_signed: bool = False) -> Integer:
        if isinstance(value, Integer):
            return value
        if isinstance(value, int):
            return Integer(+value, +value, lambda width: bv.constant(value, width))
        if value.value is not None and not is_signed:
            return Integer.of(value.value)
        least = -is_signed << (value.width - 1)
        most = least + ones(value.width)
        return Integer(least, most, lambda width: bv.extend(value, width, is_signed))

    def bits(self, width: int) -> Term:
        """Its low bits, in two's complement."""
        if width not in self._made:
            if self.low == self.high:
                return bv.constant(self.low, width)
            own = _width(self.low, self.high)
            self._made[width] = (
                bv.extend(self.bits(own), width, self.low < 0) if width > own else self._make(width)
            )
        return self._made[width]

    @property
    def whole(self) -> Term:
        return self.bits(_width(self.low, self.high))

    def _wrapping(self, other: Integer, function: Callable[..., Any]) -> Integer:
        """For a function whose extremes lie at those of its operands."""
        ends = [function(x, y) for x in (self.low, self.high) for y in (other.low, other.high)]
        return Integer(min(ends), max(ends), lambda w: function(self.bits(w), other.bits(w)))

    def __add__(self, other: Number) -> Integer:
        return self._wrapping(Integer.of(other), operator.add)

    def __mul__(self, other: Number) -> Integer:
        return self._wrapping(Integer.of(other), operator.mul)

    def __sub__(self, other: Number) -> Integer:
        other = Integer.of(other)
        width = other.high.bit_length() - 1
        if width > 0 and other.low == 0 <= self.low and self.high < other.high == 1 << width:
            # This is how a sign is extended, and solvers should see it as that.
            if other.whole is bv.zext(self.bits(width)[-1], width + 1) << width:
                return Integer.of(self.bits(width), is_signed=True)
        return self._wrapping(other, operator.sub)

    def __rsub__(self, other: int) -> Integer:
        return Integer.of(other) - self

    def __neg__(self) -> Integer:
        return 0 - self

    def __invert__(self) -> Integer:
        return Integer(~self.high, ~self.low, lambda width: ~self.bits(width))

    def __abs__(self) -> Integer:
        if self.low >= 0:
            return self
        size = Integer.of(bv.absolute(self.whole))
        return Integer(0, max(-self.low, self.high), size.bits)

    def _bitwise(self, other: Integer, function: Callable[[Term, Term], Term]) -> Integer:
        low, high = min(self.low, other.low), max(self.high, other.high)
        most = ones(max(~low, high).bit_length())
        return Integer(~most * (low < 0), most, lambda w: function(self.bits(w), other.bits(w)))

    def __and__(self, other: Number) -> Integer:
        both = self._bitwise(other := Integer.of(other), operator.and_)
        if limits := [each.high for each in (self, other) if each.low >= 0]:
            both.low, both.high = 0, min(limits)
        return both

    def __or__(self, other: Number) -> Integer:
        return self._bitwise(Integer.of(other), operator.or_)

    def __xor__(self, other: Number) -> Integer:
        return self._bitwise(Integer.of(other), operator.xor)

    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def _shifted(self, count: Integer, function: Callable[[int, int], int]) -> tuple[int, int]:
        counts = max(count.low, 0), max(count.high, 0)
        ends = [function(x, y) for x in (self.low, self.high) for y in counts]
        return min(ends), max(ends)

    def __lshift__(self, other: Number) -> Integer:
        count = Integer.of(other)
        if count.high > _LONGEST_SHIFT:
            raise Unmodelled("a shift has no bound")
        return Integer(
            *self._shifted(count, operator.lshift), lambda w: self.bits(w) << count.whole
        )

    def __rshift__(self, other: Number) -> Integer:
        count, whole, is_signed = Integer.of(other), self.whole, self.low < 0
        moved = bv.ashr(whole, count.whole) if is_signed else whole >> count.whole
        return Integer(*self._shifted(count, operator.rshift), Integer.of(moved, is_signed).bits)

    def __rlshift__(self, other: int) -> Integer:
        return Integer.of(other) << self

    def __rrshift__(self, other: int) -> Integer:
        return Integer.of(other) >> self

    def _divided(self, other: Integer, function: Callable[[Term, Term], Term]) -> Integer:
        if self < 0 or other < 0:
            raise Unmodelled("a negative number is divided")
        width = _width(0, max(self.high, other.high))
        return Integer.of(function(self.bits(width), other.bits(width)))

    def __floordiv__(self, other: Number) -> Integer:
        return self._divided(Integer.of(other), bv.udiv)

    def __mod__(self, other: Number) -> Integer:
        if isinstance(other, int) and is_power_of_two(other):
            return self & other - 1
        other = Integer.of(other)
        return Integer(0, max(other.high - 1, 0), self._divided(other, bv.urem).bits)

    def __rfloordiv__(self, other: int) -> Integer:
        return Integer.of(other) // self

    def __rmod__(self, other: int) -> Integer:
        return Integer.of(other) % self

    def bit_length(self) -> Integer:
        size = abs(self)
        length = size.whole.width - bv.leading_zeros(size.whole)
        return Integer(size.low.bit_length(), size.high.bit_length(), Integer.of(length).bits)

    def bit_count(self) -> Integer:
        size = abs(self).whole
        return Integer(0, size.width, Integer.of(bv.popcount(size)).bits)

    def _beside(self, other: Integer) -> tuple[Term, Term]:
        width = _width(min(self.low, other.low), max(self.high, other.high))
        return self.bits(width), other.bits(width)

    def __lt__(self, number: Number) -> Integer:
        other = Integer.of(number)
        if self.high < other.low or self.low >= other.high:
            return Integer.of(self.high < other.low)

        def learn(holds: bool) -> None:
            less, more = (self, other) if holds else (other, self)
            less.high = max(less.low, min(less.high, more.high - holds))
            more.low = min(more.high, max(more.low, less.low + holds))

        below = bv.slt if min(self.low, other.low) < 0 else bv.ult
        truth = Integer.of(below(*self._beside(other)))
        truth._learn = learn
        return truth

    def __gt__(self, other: Number) -> Integer:
        return Integer.of(other) < self

    def __ge__(self, other: Number) -> Integer:
        below = self < other
        truth = Integer.of(~below.bits(1))
        if (learn := below._learn) is not None:
            truth._learn = lambda holds: learn(not holds)
        return truth

    def __le__(self, other: Number) -> Integer:
        return Integer.of(other) >= self

    def __eq__(self, number: Number) -> Integer:  # type: ignore[override]
        other = Integer.of(number)
        if self.high < other.low or other.high < self.low:
            return Integer.of(0)
        return Integer.of(bv.eq(*self._beside(other)))

    def __ne__(self, other: Number) -> Integer:  # type: ignore[override]
        return Integer.of(~(self == other).bits(1))

    def __bool__(self) -> bool:
        holds = _path.get().decide((self != 0).bits(1))
        if self._learn is not None:
            self._learn(holds)
        return holds

    def __index__(self) -> int:
        """Takes one path for each value."""
        while self.low < self.high:
            bool(self < (self.low + self.high + 1) // 2)
        return self.low


def choose(condition: Term, yes: Integer, no: Integer) -> Integer:
    low, high = min(yes.low, no.low), max(yes.high, no.high)
    return Integer(low, high, lambda width: bv.select(condition, yes.bits(width), no.bits(width)))


def _extreme(pick: Callable[..., int], is_least: bool) -> Callable[..., Number]:
    def of_two(a: Number, b: Number) -> Number:
        if isinstance(a, int) and isinstance(b, int):
            return pick(a, b)
        a, b = Integer.of(a), Integer.of(b)
        found = choose((b < a if is_least else a < b).bits(1), b, a)
        found.low, found.high = pick(a.low, b.low), pick(a.high, b.high)
        return found

    def of_all(first: Any, *others: Number) -> Number:
        every: Iterable[Number] = (first, *others) if others else first
        return reduce(of_two, every)

    return of_all


WITHOUT_BRANCHES = {"min": _extreme(min, True), "max": _extreme(max, False)}
"""For the built-in functions, which take a path for each operand."""


class _Path:
    def __init__(self, prefix: tuple[bool, ...]) -> None:
        self._prefix = prefix
        self.taken: dict[Term, bool] = {}

    def decide(self, condition: Term) -> bool:
        if condition.value is not None:
            return bool(condition.value)
        if ~condition in self.taken:
            return not self.taken[~condition]
        depth = len(self.taken)
        return self.taken.setdefault(condition, depth >= len(self._prefix) or self._prefix[depth])


_path = ContextVar[_Path]("path")


def explore(run: Callable[[], tuple[Term, ...]], most_paths: int = 300) -> tuple[Term, ...]:
    """`run` is called for each path, and must make its integers afresh each time."""
    paths = 1

    def below(prefix: tuple[bool, ...]) -> tuple[Term, ...]:
        nonlocal paths
        token = _path.set(path := _Path(prefix))
        try:
            results = run()
        except (TypeError, AttributeError, IndexError) as error:
            raise Unmodelled(f"it does not run on terms: {error}") from error
        finally:
            _path.reset(token)
        conditions, turns = list(path.taken), tuple(path.taken.values())
        if (paths := paths + len(turns) - len(prefix)) > most_paths:
            raise Unmodelled("it has too many branches")
        for depth in reversed(range(len(prefix), len(turns))):
            others = below((*turns[:depth], False))
            results = tuple(bv.select(conditions[depth], *pair) for pair in zip(results, others))
        return results

    return below(())
