"""Floating-point operations on lanes, with every result that IR allows.

A lane with two possible values is tried with both. One with more makes the result unknown.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from bv import ieee
from bv.arrays import Array, dtype_of, ones, sign_bit, signed, spread, wrap
from bv.ieee import FORMATS, bits_of, floats, is_nan
from ir.interpreter.lanes import EITHER, NAN, Lanes, derive, opaque, sparse, union


def _candidates(value: Lanes) -> tuple[list[Array], Array | None]:
    """One or two arrays of numbers, and the lanes whose possibilities they do not cover."""
    if value.unknown is None:
        return [floats(value.bits)], None
    _, infinity, quiet = FORMATS[value.width]
    nan, either = value.marked(NAN), value.marked(EITHER)
    surely_nan = nan & ~either | ((value.least & (infinity | quiet)) == infinity | quiet)
    varies = value.has_unknown & ~surely_nan
    if not varies.any():
        return [floats(value.bits)], None
    pair = varies & (either | ((value.unknown & (value.unknown - 1)) == 0))
    uncovered = sparse(varies & ~pair)
    if not pair.any():
        return [floats(value.bits)], uncovered
    other = np.where(pair, np.where(nan, infinity | 1, value.bits ^ value.unknown), value.bits)
    return [floats(value.bits), floats(other)], uncovered


def _cases(operands: Sequence[Lanes]) -> tuple[list[tuple[Array, ...]], Array | None]:
    choices, uncovered = [], None
    for operand in operands:
        numbers, missed = _candidates(operand)
        choices.append(numbers)
        uncovered = union(uncovered, missed)
    return list(product(*choices)), uncovered


def compute(function: Callable[..., Array | list[Array]], *operands: Lanes) -> Lanes:
    """Applies a function from numbers to a number, or to a list of those that are allowed."""
    cases, uncovered = _cases(operands)
    results: list[Array] = []
    for case in cases:
        result = function(*case)
        results += map(bits_of, result if isinstance(result, list) else [result])
    width = 8 * results[0].itemsize
    bits, unknown, marks = _merge(results, width)

    nan = is_nan(bits, width)
    if nan.any():
        # A signalling NaN may pass through unchanged, but nothing else makes one.
        signalling = np.zeros_like(nan)
        for case in cases:
            for numbers in case:
                signalling |= ieee.is_signalling(bits_of(numbers), 8 * numbers.itemsize)
        _, infinity, quiet = FORMATS[width]
        lanes, quiet_bit = spread(nan, width), spread(~signalling, width) & quiet
        bits = bits & ~lanes | lanes & (quiet_bit | (infinity | 1))
        unknown = union(unknown, lanes & ~(quiet_bit | infinity))
        marks = union(marks, nan * NAN)
    if uncovered is not None:
        unknown = union(unknown, spread(uncovered, width))
        marks = None if marks is None else marks * ~uncovered
    merged = derive(width, bits, operands, unknown)
    merged.marks = union(merged.marks, marks)
    return merged


def _merge(results: list[Array], width: int) -> tuple[Array, Array | None, Array | None]:
    """Bits, unknown bits and marks that cover all results. A NaN remains only if all are NaN."""
    bits = results[0]
    if len(results) == 1:
        return bits, None, None
    for result in results[1:]:
        bits = np.where(is_nan(bits, width), result, bits)
    unknown, many, some_nan = np.zeros_like(bits), False, False
    for result in results:
        nan = is_nan(result, width)
        difference = (result ^ bits) & spread(~nan, width)
        many = many | (difference != 0) & (unknown != 0) & (difference != unknown)
        unknown |= difference
        some_nan = some_nan | nan
    or_nan, differs = some_nan & ~is_nan(bits, width), unknown != 0
    marks = (differs & ~(many | or_nan)) * EITHER | (or_nan & ~differs) * (EITHER | NAN)
    return bits, unknown | spread(or_nan, width), sparse(marks)


def observe(width: int, function: Callable[..., Array], *operands: Lanes) -> Lanes:
    """Applies a function from numbers to an integer, for which all NaNs are alike."""
    cases, uncovered = _cases(operands)
    bits, *others = (wrap(function(*case), width) for case in cases)
    unknown = None if uncovered is None else spread(uncovered, width)
    for other in others:
        unknown = union(unknown, bits ^ other)
    return derive(width, bits, operands, unknown)


def may_satisfy(test: Callable[[Array], Array], value: Lanes) -> Array:
    numbers, mask = _candidates(value)
    for candidate in numbers:
        mask = union(mask, test(candidate))
    return mask


_RELATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "oeq": operator.eq,
    "ogt": operator.gt,
    "oge": operator.ge,
    "olt": operator.lt,
    "ole": operator.le,
    "one": lambda x, y: (x < y) | (x > y),
    "ord": lambda x, y: (x == x) & (y == y),
    "false": lambda x, y: np.zeros(x.shape, bool),
}
_NEGATIONS = dict(zip(["une", "ule", "ult", "uge", "ugt", "ueq", "uno", "true"], _RELATIONS))


def compare(predicate: str, a: Lanes, b: Lanes) -> Lanes:
    if predicate in _RELATIONS:
        return observe(1, _RELATIONS[predicate], a, b)
    return observe(1, lambda x, y: ~_RELATIONS[_NEGATIONS[predicate]](x, y), a, b)


def in_classes(value: Lanes, classes: int) -> Lanes:
    result = observe(1, lambda x: ieee.in_classes(bits_of(x), value.width, classes), value)
    if classes & 3 in (0, 3):
        return result
    unsure = (value.unknown_bits & FORMATS[value.width].quiet) != 0
    return result.with_unknown(unsure)


def negate(a: Lanes) -> Lanes:
    factors = None if a.factors is None else -a.factors.conj()
    return replace(a, bits=a.bits ^ sign_bit(a.width), factors=factors)


def absolute(a: Lanes) -> Lanes:
    rest = ones(a.width - 1)
    unknown = None if a.unknown is None else a.unknown & rest
    return Lanes(a.width, a.bits & rest, unknown, a.marks, a.terms)


def copy_sign(a: Lanes, b: Lanes) -> Lanes:
    size, top = absolute(a), sign_bit(a.width)
    sign = derive(a.width, b.bits & top, (b,), None if b.unknown is None else b.unknown & top)
    marks = union(size.marks, sign.marks)
    if marks is not None and sign.unknown is not None:
        # An unknown sign doubles the possibilities, but a NaN stays one.
        marks = np.where(sign.has_unknown & size.marked(EITHER), marks & ~(EITHER | NAN), marks)
    return Lanes(a.width, size.bits | sign.bits, union(size.unknown, sign.unknown), marks)


def either_zero(a: Lanes, lanes: Array = True) -> Lanes:
    """Makes the sign of a zero unknown."""
    zero = lanes & ((a.least & ones(a.width - 1)) == 0)
    return a.with_unknown(spread(zero, a.width) & sign_bit(a.width))


def extreme(name: str, a: Lanes, b: Lanes) -> Lanes:
    """`minnum`, `minimum`, `minimumnum`, or their `max` twins."""

    def results(x: Array, y: Array) -> list[Array]:
        takes_x = (ieee.ordered_bits(x) < ieee.ordered_bits(y)) == name.startswith("min")
        x_nan, y_nan = np.isnan(x), np.isnan(y)
        if name.endswith("imum"):
            return [np.where(x_nan | takes_x & ~y_nan, x, y)]
        takes_x = y_nan | takes_x & ~x_nan
        best, loser = np.where(takes_x, x, y), np.where(takes_x, y, x)
        if name.endswith("imumnum"):
            return [best]
        may_lose = (x == y) | ieee.is_signalling(bits_of(loser), a.width)
        return [best, np.where(may_lose, loser, best)]

    return compute(results, a, b)


def convert(a: Lanes, width: int) -> Lanes:
    result = compute(lambda x: x.astype(dtype_of(width, "f")), a)
    return replace(result, factors=a.factors) if width > a.width else result


def from_integer(a: Lanes, width: int, is_signed: bool) -> Lanes:
    return opaque(width, bits_of(ieee.from_integer(a.bits, a.width, is_signed, width)), a)


def to_integer(a: Lanes, width: int, is_signed: bool, rounding: str = "trunc") -> Lanes:
    """Saturates, and takes NaN to zero."""
    whole = ieee.ROUNDINGS[rounding]
    return observe(width, lambda x: ieee.to_integer(whole(x), width, is_signed)[0], a)


def does_not_fit(a: Lanes, width: int, is_signed: bool, rounding: str = "trunc") -> Lanes:
    whole = ieee.ROUNDINGS[rounding]
    return observe(1, lambda x: ieee.to_integer(whole(x), width, is_signed)[1], a)


def scale(a: Lanes, exponent: Lanes) -> Lanes:
    """`ldexp`. A double holds any half or float product exactly, or is as far out of range."""
    numbers = signed(exponent.bits, exponent.width).astype(dtype_of(max(exponent.width, 32), "i"))
    by = np.clip(numbers, -5000, 5000).astype(np.int32)
    result = compute(lambda x: np.ldexp(x.astype(np.float64), by).astype(x.dtype), a)
    return result.depending_on(exponent)


def split_exponent(a: Lanes, width: int) -> tuple[Lanes, Lanes]:
    """`frexp`. The exponent of an infinity or NaN is unspecified."""
    exponent = observe(width, lambda x: np.frexp(x)[1], a)
    unspecified = may_satisfy(lambda x: ~np.isfinite(x), a)
    return compute(lambda x: np.frexp(x)[0], a), exponent.with_unknown(unspecified)
