"""IEEE 754 binary floating point on Python integers, rounded to nearest even."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_FORMATS = {16: "<e", 32: "<f", 64: "<d"}


def decode(value: int, bits: int) -> float:
    number: float = struct.unpack(_FORMATS[bits], value.to_bytes(bits // 8, "little"))[0]
    return number


def encode(number: float, bits: int) -> int:
    try:
        return int.from_bytes(struct.pack(_FORMATS[bits], number), "little")
    except OverflowError:
        return encode(math.copysign(math.inf, number), bits)


def exponent_bias(bits: int) -> int:
    return (1 << (bits - FRACTION_BITS[bits] - 2)) - 1


def infinity(bits: int) -> int:
    return encode(math.inf, bits)


def is_nan(value: int, bits: int) -> bool:
    return value & ~(1 << (bits - 1)) > infinity(bits)


def from_ratio(numerator: int, denominator: int, bits: int) -> int:
    """Rounds once. The denominator is a power of two."""
    magnitude = abs(numerator)
    excess = magnitude.bit_length() - 53
    if bits < 64 and excess > 0 and magnitude & ((1 << excess) - 1):
        # Rounding to odd first makes the detour through a double harmless.
        magnitude = (magnitude >> excess | 1) << excess
    try:
        number = magnitude / denominator
    except OverflowError:
        number = math.inf
    return encode(-number if numerator < 0 else number, bits)


def fused_multiply_add(a: int, b: int, c: int, bits: int) -> int:
    x, y, z = (decode(value, bits) for value in (a, b, c))
    if not (math.isfinite(x) and math.isfinite(y)) or x == 0 or y == 0:
        return encode(x * y + z, bits)
    if not math.isfinite(z):
        return encode(z, bits)
    (xn, xd), (yn, yd), (zn, zd) = (number.as_integer_ratio() for number in (x, y, z))
    return from_ratio(xn * yn * zd + zn * xd * yd, xd * yd * zd, bits)


def divide(x: float, y: float) -> float:
    return x / y if y else x * math.copysign(math.inf, y)


def remainder(x: float, y: float) -> float:
    return math.fmod(x, y) if y and not math.isinf(x) else math.nan


def square_root(x: float) -> float:
    return math.nan if x < 0 else math.sqrt(x)


def rounding(to_integer: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(to_integer(x), x) if math.isfinite(x) else x


def half_away_from_zero(x: float) -> int:
    return math.trunc(x) + math.trunc(2 * (x - math.trunc(x)))


def minimum(x: float, y: float) -> float:
    """NaN if either is, and -0 below +0."""
    if math.isnan(x) or math.isnan(y):
        return math.nan
    return min(x, y, key=lambda number: (number, math.copysign(1, number)))


def minimum_number(x: float, y: float) -> float:
    return y if math.isnan(x) else x if math.isnan(y) else minimum(x, y)
