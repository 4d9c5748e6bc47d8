"""The `llvm.aarch64` intrinsics that only other compilers are checked on."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bv import ieee
from bv.arrays import Array, ones, sign_bit
from ir.interpreter import aes, fastmath, floats, integers, neon, vectors
from ir.interpreter.context import Context, Operation, immediate, pure
from ir.interpreter.lanes import Lanes, opaque


def _reciprocal(a: int) -> int:
    """The architecture's estimates take nine bits of a fraction, and give a number of 256ths."""
    return ((1 << 19) // (2 * a + 1) + 1) // 2


def _reciprocal_root(a: int) -> int:
    middle = 2 * a + 1 if a < 256 else 2 * (a | 1)
    return (max(512, math.isqrt(((1 << 28) - 1) // middle)) + 1) // 2


_RECIPROCALS, _ROOTS = (np.array(list(map(x, range(512)))) for x in (_reciprocal, _reciprocal_root))


def _estimate(is_root: bool, x: Array) -> Array:
    wide = x.astype(np.float64)
    is_plain = np.isfinite(x) & ((x > 0) if is_root else (x != 0))
    fraction, exponent = np.frexp(np.where(is_plain, abs(wide), 1))
    odd = exponent % 2 * is_root
    scaled = (_ROOTS if is_root else _RECIPROCALS)[(fraction * (512 >> odd)).astype(int)] / 256
    size = np.ldexp(scaled, -((exponent + odd) >> is_root))
    exact = 1 / (np.sqrt(wide) if is_root else wide)
    return np.where(is_plain, np.copysign(size, wide), exact).astype(x.dtype)


def _whole_estimate(table: Array, least: int, a: Lanes) -> Lanes:
    index = a.bits >> 23
    return opaque(32, np.where(index < least, ones(32), table[index] << 23), a)


def _reciprocal_exponent(x: Array) -> Array:
    bits, width = ieee.bits_of(x), 8 * x.itemsize
    mask = ieee.FORMATS[width].infinity
    exponent = np.where(bits & mask, ~bits & mask, mask & mask << 1).astype(bits.dtype)
    return np.where(np.isnan(x), x, ieee.floats(bits & sign_bit(width) | exponent))


def _long_product(negates: bool, part: int, total: Lanes, a: Lanes, b: Lanes) -> Lanes:
    x, y = (floats.convert(each[part * total.count :][: total.count], 32) for each in (a, b))
    return floats.compute(ieee.fma, floats.negate(x) if negates else x, y, total)


def _turned(value: Lanes, degrees: int) -> Lanes:
    """Each pair of lanes is a complex number."""
    for _ in range(degrees // 90):
        real, imaginary = vectors.deinterleave(value)
        value = vectors.interleave(floats.negate(imaginary), real)
    return value


def _complex_sum(degrees: int, a: Lanes, b: Lanes) -> Lanes:
    return fastmath.add(a, _turned(b, degrees))


def _complex_product(degrees: int, total: Lanes, a: Lanes, b: Lanes) -> Lanes:
    part = a[degrees // 90 % 2 :: 2]
    return floats.compute(ieee.fma, vectors.interleave(part, part), _turned(b, degrees), total)


def _whole_within(width: int, rounding: Callable[[Array], Array], x: Array) -> Array:
    whole, limit = rounding(x), 2.0 ** (width - 1)
    return np.where((whole >= -limit) & (whole < limit), whole, -limit).astype(x.dtype)


def _as_javascript(x: Array) -> Array:
    return np.fmod(np.trunc(np.where(np.isfinite(x), x, 0)), 2.0**32).astype(np.int64)


def _rotated(a: Lanes, by: int) -> Lanes:
    return integers.funnel_shift(True, a, a, a.like(by))


def _aes_round(is_inverse: bool) -> Operation:
    def operation(at: Context, state: Lanes, key: Lanes) -> Lanes:
        return aes.substituted(is_inverse, integers.xor(state, key))

    return operation


TABLE: dict[str, Operation] = {
    "sisd.fabd": neon.TABLE["fabd"],
    "sisd.fcvtxn": neon.TABLE["fcvtxn"],
    "neon.frecpe": pure(floats.compute, partial(_estimate, False)),
    "neon.frsqrte": pure(floats.compute, partial(_estimate, True)),
    "neon.urecpe": pure(_whole_estimate, _RECIPROCALS, 256),
    "neon.ursqrte": pure(_whole_estimate, _ROOTS, 128),
    "neon.frecpx": pure(floats.compute, _reciprocal_exponent),
    **{
        f"neon.fml{sign}l{'2' * part}": pure(_long_product, sign == "s", part)
        for sign in "as"
        for part in (0, 1)
    },
    **{f"neon.vcadd.rot{n}": pure(_complex_sum, n) for n in (90, 270)},
    **{f"neon.vcmla.rot{n}": pure(_complex_product, n) for n in (0, 90, 180, 270)},
    **{
        f"{{,neon.}}frint{width}{key}": pure(floats.compute, partial(_whole_within, width, way))
        for width in (32, 64)
        for key, way in (("x", np.rint), ("z", np.trunc))
    },
    "fjcvtzs": pure(floats.observe, 32, _as_javascript),
    "crypto.aese": _aes_round(is_inverse=False),
    "crypto.aesd": _aes_round(is_inverse=True),
    "crypto.aesmc": pure(aes.mixed, False),
    "crypto.aesimc": pure(aes.mixed, True),
    "crypto.eor3{s,u}": lambda at, a, b, c: integers.xor(a, integers.xor(b, c)),
    "crypto.bcax{s,u}": lambda at, a, b, c: integers.xor(a, integers.and_(b, integers.not_(c))),
    "crypto.rax1": lambda at, a, b: integers.xor(a, _rotated(b, 1)),
    "crypto.xar": lambda at, a, b, by: _rotated(integers.xor(a, b), -immediate(by)),
}
