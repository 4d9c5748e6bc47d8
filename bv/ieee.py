"""Correctly rounded floating-point operations on plain arrays, where NumPy has none."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, dtype_of, limits, ones, sign_bit, signed, spread, wrap


class Format(NamedTuple):
    precision: int
    """Significant bits, the hidden one included."""
    infinity: int
    quiet: int
    """The bit that tells a quiet NaN from a signalling one."""


FORMATS = {
    width: Format(precision, ones(width - 1) ^ ones(precision - 1), 1 << (precision - 2))
    for width, precision in ((16, 11), (32, 24), (64, 53))
}


def floats(bits: Array) -> Array:
    return bits.view(dtype_of(8 * bits.itemsize, "f"))


def bits_of(values: Array) -> Array:
    return values.view(dtype_of(8 * values.itemsize))


def is_nan(bits: Array, width: int) -> Array:
    return (bits & ones(width - 1)) > FORMATS[width].infinity


def is_signalling(bits: Array, width: int) -> Array:
    return is_nan(bits, width) & ((bits & FORMATS[width].quiet) == 0)


def in_classes(bits: Array, width: int, classes: int) -> Array:
    """Tests against a mask of `llvm.is.fpclass`."""
    _, infinity, quiet = FORMATS[width]
    starts = np.array([1, 2 * quiet, infinity, infinity + 1, infinity + quiet], bits.dtype)
    kind = np.searchsorted(starts, bits & ones(width - 1), side="right")
    positions = np.array([[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]])
    return ((classes >> positions) & 1).astype(bool)[bits >> (width - 1), kind]


def round_away(values: Array) -> Array:
    whole = np.trunc(values)
    return np.where(abs(values - whole) >= 0.5, whole + np.sign(values), whole)


ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "roundeven": np.rint,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": round_away,
}


def to_integer(whole: Array, width: int, is_signed: bool) -> tuple[Array, Array]:
    """Converts whole numbers with saturation and NaN as zero. Also says which did not fit."""
    whole = whole.astype(np.float64)
    low, high = limits(width, is_signed)
    end = np.ldexp(1.0, width - is_signed)
    above, below = whole >= end, (whole < (-end if is_signed else 0)) | (whole == -np.inf)
    unfit = above | below | np.isnan(whole)
    whole = np.where(unfit, 0, whole)
    if width > 64:
        numbers = np.frompyfunc(int, 1, 1)(whole)
    else:
        numbers = whole.astype(np.int64 if is_signed else np.uint64)
    edges = spread(above, width) & high | spread(below, width) & -low
    return wrap(numbers, width) | edges, unfit


def from_integer(bits: Array, width: int, is_signed: bool, float_width: int) -> Array:
    numbers = signed(bits, width) if is_signed else bits
    if width > 64:
        kept = FORMATS[float_width].precision + 2
        numbers = np.frompyfunc(lambda n: _shortened(n, kept), 1, 1)(numbers).astype(np.float64)
    return numbers.astype(dtype_of(float_width, "f"))


def _shortened(number: int, kept: int) -> float:
    """Rounds to odd at `kept` bits, so that one more rounding gives the right answer."""
    dropped = max(number.bit_length() - kept, 0)
    return float(np.ldexp(float(number >> dropped | bool(number & ones(dropped))), dropped))


def narrow_to_odd(values: Array) -> Array:
    """Converts double to float, rounding to odd."""
    near = values.astype(np.float32)
    return _to_odd(near, np.where(np.isfinite(values), values - near, 0))


def narrow_with(values: Array, rounding: str) -> Array:
    """Converts float to half in one of the directions of `ROUNDINGS`."""
    near = values.astype(np.float16)
    if rounding == "roundeven":
        return near
    goal = np.float16({"floor": -np.inf, "ceil": np.inf, "trunc": 0}[rounding])
    overshot = {"floor": near > values, "ceil": near < values, "trunc": abs(near) > abs(values)}
    return np.where(overshot[rounding], np.nextafter(near, goal), near)


def fma(a: Array, b: Array, c: Array) -> Array:
    if a.itemsize == 8:
        return _double_fma(a, b, c)
    exact_product = a.astype(np.float64) * b
    return _to_odd(*_two_sum(exact_product, c.astype(np.float64))).astype(a.dtype)


def _double_fma(a: Array, b: Array, c: Array) -> Array:
    """Sums the exact product's two halves with `c`, all scaled to where nothing overflows."""
    (x, x_exponent), (y, y_exponent), (z, z_exponent) = np.frexp(a), np.frexp(b), np.frexp(c)
    scale = x_exponent + y_exponent
    gap = z_exponent - scale
    product, product_error = _two_product(x, y)
    total, total_error = _two_sum(np.ldexp(z, np.clip(gap, -200, 200)), product)
    scaled = total + _to_odd(*_two_sum(total_error, product_error))
    result = np.ldexp(scaled, scale)

    ordinary = np.isfinite(a) & np.isfinite(b) & (a != 0) & (b != 0)
    swamped = ~np.isfinite(c) | (gap > 200) & (c != 0)
    # Scaling back to a subnormal would round a second time.
    exponent = np.frexp(scaled)[1] + scale
    subnormal = ordinary & ~swamped & (scaled != 0) & (exponent > -1076) & (exponent < -1021)
    result[subnormal] = [
        float(Fraction(p) * Fraction(q) + Fraction(r))
        for p, q, r in zip(a[subnormal], b[subnormal], c[subnormal])
    ]
    return np.where(ordinary, np.where(swamped, c, result), a * b + c)


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    def halves(value: Array) -> tuple[Array, Array]:
        stretched = value * (2.0**27 + 1)
        high = stretched - (stretched - value)
        return high, value - high

    (a_high, a_low), (b_high, b_low), product = halves(a), halves(b), a * b
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low


def _to_odd(near: Array, error: Array) -> Array:
    """Of the two neighbours of `near + error`, the one whose last bit is set."""
    inexact = abs(error) > 0
    too_far = inexact & (np.signbit(error) != np.signbit(near))
    return floats((bits_of(near) - too_far) | inexact)


def ordered_bits(values: Array) -> Array:
    """Integers that compare as the numbers do, with -0 below +0."""
    bits, width = bits_of(values), 8 * values.itemsize
    return bits ^ (spread(np.signbit(values), width) | sign_bit(width))


def granule(values: Array) -> Array:
    """The greatest power of two that divides each double; infinity for zero."""
    size = abs(values)
    bits = bits_of(size)
    is_power_of_two = (bits & ones(52)) == 0
    lowest_digit = size - floats(bits & (bits - 1)) * ~is_power_of_two
    return np.where(size == 0, np.inf, lowest_digit)
