"""The `llvm.aarch64.neon` intrinsics, and the checksums of `llvm.aarch64`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from bv import arrays, ieee
from bv.arrays import Array
from ir.interpreter import bit_fields, fastmath, floats, idioms, integers, vectors
from ir.interpreter.context import Context, Operation, immediate, pure
from ir.interpreter.idioms import formula, masked, pairwise
from ir.interpreter.lanes import Lanes, opaque

_ROUNDINGS = {"a": "round", "m": "floor", "n": "roundeven", "p": "ceil", "z": "trunc"}


def _sized(function: Callable[..., Array], signs: str, clamp: str = "") -> Operation:
    """A formula whose function takes the width of the result's lanes first."""
    return lambda at, *operands: formula(partial(function, at.width), signs, clamp)(at, *operands)


def _shift(width: int, a: Array, count: Array) -> Array:
    return idioms.shifted_either_way(a, count, width)


def _rounding_shift(width: int, a: Array, count: Array) -> Array:
    return idioms.shifted_either_way(a, count, width, rounds=True)


def _round_off(a: Array, count: Array) -> Array:
    return (a + ((1 << count) >> 1)) >> count


def _shift_and_insert(name: str, a: Lanes, b: Lanes, count: Lanes) -> Lanes:
    by, everything = immediate(count), arrays.ones(a.width)
    inserted = everything << by if name == "shl" else everything >> by
    moved = integers.shift(name, b, b.like(by % a.width))
    return integers.or_(masked(a, ~inserted), masked(moved, inserted))


def _checksum(polynomial: int, width: int, start: Lanes, data: Lanes) -> Lanes:
    return bit_fields.checksum(polynomial, start, idioms.field(data, 0, width))


def _leading_sign_bits(a: Lanes) -> Lanes:
    changes = a.bits ^ arrays.wrap(arrays.signed(a.bits, a.width) >> 1, a.width)
    return opaque(a.width, arrays.leading_zeros(changes, a.width) - 1, a)


def _by_lane(operation: Operation) -> Operation:
    return lambda at, a, b, lane: operation(at, a, b[[immediate(lane)]])


def _dot_product(signs: str, total: Lanes, a: Lanes, b: Lanes) -> Lanes:
    return integers.add(total, idioms.widened_sums(idioms.products(a, b, 32, signs), 4, 32, False))


def _across(combine: Callable[[Lanes, Lanes], Lanes], widen: str = "") -> Operation:
    """A reduction, of lanes first doubled in width if `widen` is `s` or `u`."""

    def operation(at: Context, a: Lanes) -> Lanes:
        width = min(2 * a.width, at.width) if widen else a.width
        total = vectors.fold(combine, integers.resize(a, width, widen == "s"))
        # LLVM returns a narrow result as an i32, and does not extend it in any one way.
        result = integers.resize(total, at.width)
        return result.with_unknown(result.like(-1 << width).bits)

    return operation


def _look_up(other: Lanes, *operands: Lanes) -> Lanes:
    table, index = vectors.join(*operands[:-1]), operands[-1]
    within = integers.compare("ult", index, index.like(table.count))
    padded = vectors.zero_padded(table, 64)
    return vectors.select(within, vectors.look_up(padded, masked(index, 63)), other)


def _compare_sizes(predicate: str) -> Operation:
    def operation(at: Context, a: Lanes, b: Lanes) -> Lanes:
        holds = floats.compare(predicate, floats.absolute(a), floats.absolute(b))
        return integers.resize(holds, at.width, is_signed=True)

    return operation


def _zero_times_infinity(x: Array, y: Array) -> Array:
    return (x == 0) & np.isinf(y) | np.isinf(x) & (y == 0)


def _extended_product(x: Array, y: Array) -> Array:
    two = np.copysign(2, x) * np.copysign(1, y)
    return np.where(_zero_times_infinity(x, y), two, x * y)


def _reciprocal_step(x: Array, y: Array) -> Array:
    return np.where(_zero_times_infinity(x, y), 2, ieee.fma(-x, y, np.full_like(x, 2)))


def _root_step(x: Array, y: Array) -> Array:
    # Halving the larger factor is exact, unless both are too small to matter.
    large, small = np.where(abs(x) > abs(y), [x, y], [y, x])
    result = ieee.fma(-large / 2, small, np.full_like(x, 1.5))
    return np.where(_zero_times_infinity(x, y), 1.5, result)


def _to_integer(is_signed: bool, rounding: str) -> Operation:
    return lambda at, a: floats.to_integer(a, at.width, is_signed, rounding)


def _to_fixed(is_signed: bool) -> Operation:
    def operation(at: Context, a: Lanes, fraction: Lanes) -> Lanes:
        scaled = floats.scale(floats.convert(a, 64), vectors.splat(fraction, a.count))
        return floats.to_integer(scaled, at.width, is_signed)

    return operation


def _from_fixed(is_signed: bool) -> Operation:
    def operation(at: Context, a: Lanes, fraction: Lanes) -> Lanes:
        # Only a half could overflow before it is scaled, or round again after.
        whole = floats.from_integer(a, 64 if at.width == 16 else at.width, is_signed)
        return floats.convert(floats.scale(whole, a.like(-immediate(fraction))), at.width)

    return operation


def _read(at: Context, pointer: Lanes, lanes: int) -> Lanes:
    return vectors.bitcast(at.read(pointer, lanes * at.width // 8, 1), at.width)


def _structures(ways: int) -> dict[str, Operation]:
    """Loads and stores of several vectors at once. The pointer is the last operand."""

    def load_in_turn(at: Context, pointer: Lanes) -> tuple[Lanes, ...]:
        data = _read(at, pointer, ways * at.count)
        return tuple(data[way * at.count : (way + 1) * at.count] for way in range(ways))

    def load_lane(at: Context, *operands: Lanes) -> tuple[Lanes, ...]:
        *old, lane, pointer = operands
        new = vectors.deinterleave(_read(at, pointer, ways), ways)
        return tuple(vectors.replace_lanes(x, y, immediate(lane)) for x, y in zip(old, new))

    def store(arrange: Callable[..., Lanes]) -> Operation:
        return lambda at, *xs: at.write(xs[-1], vectors.as_bytes(arrange(*xs[:-1])), 1)

    return {
        f"ld{ways}": lambda at, p: vectors.deinterleave(_read(at, p, ways * at.count), ways),
        f"ld{ways}r": lambda at, p: vectors.deinterleave(
            _read(at, p, ways)[list(range(ways)) * at.count], ways
        ),
        f"ld{ways}lane": load_lane,
        f"ld1x{ways}": load_in_turn,
        f"st{ways}": store(vectors.interleave),
        f"st{ways}lane": store(
            lambda *xs: vectors.join(*(x[[immediate(xs[-1])]] for x in xs[:-1]))
        ),
        f"st1x{ways}": store(vectors.join),
    }


def _with_sign(s: str) -> dict[str, Operation]:
    """The intrinsics that have a signed and an unsigned form."""
    is_signed = s == "s"
    ends = {end: partial(integers.extreme, s + end) for end in ("min", "max")}
    return {
        f"{s}abd": formula(lambda a, b: abs(a - b), s),
        f"{s}hadd": formula(lambda a, b: (a + b) >> 1, s),
        f"{s}rhadd": formula(lambda a, b: (a + b + 1) >> 1, s),
        f"{s}hsub": formula(lambda a, b: (a - b) >> 1, s),
        f"{s}qadd": pure(integers.saturating, "add", is_signed),
        f"{s}qsub": pure(integers.saturating, "sub", is_signed),
        f"{s}mull": lambda at, a, b: idioms.products(a, b, at.width, s + s),
        f"{s}dot": pure(_dot_product, s + s),
        f"{s}shl": _sized(_shift, s),
        f"{s}rshl": _sized(_rounding_shift, s),
        f"{s}qshl": _sized(_shift, s, s),
        f"{s}qrshl": _sized(_rounding_shift, s, s),
        f"{s}qshrn": formula(operator.rshift, s, s),
        f"{s}qrshrn": formula(_round_off, s, s),
        f"{{,scalar.}}{s}qxtn": formula(operator.pos, s, s),
        f"{s}addlp": idioms.long_sums(is_signed),
        f"{s}addlv": _across(integers.add, widen=s),
        f"{s}addv": _across(integers.add),
        **{s + end: pure(combine) for end, combine in ends.items()},
        **{f"{s}{end}p": pure(pairwise, combine) for end, combine in ends.items()},
        **{f"{s}{end}v": _across(combine) for end, combine in ends.items()},
        **{f"fcvt{key}{s}": _to_integer(is_signed, way) for key, way in _ROUNDINGS.items()},
        f"vcvtfp2fx{s}": _to_fixed(is_signed),
        f"vcvtfx{s}2fp": _from_fixed(is_signed),
    }


def _float_extremes(name: str, generic: str) -> dict[str, Operation]:
    return {
        name: pure(floats.extreme, generic),
        f"{name}p": pure(pairwise, partial(floats.extreme, generic)),
        f"{name}v": pure(fastmath.reduce_extreme, generic),
    }


_DOUBLED_HIGH = _sized(lambda width, a, b: 2 * a * b >> width, "s", "s")
_ROUNDED_DOUBLED_HIGH = _sized(lambda width, a, b: _round_off(2 * a * b, width), "s", "s")

TABLE: dict[str, Operation] = {
    **_with_sign("s"),
    **_with_sign("u"),
    "abs": pure(integers.absolute),
    "sqabs": formula(abs, "s", "s"),
    "sqneg": formula(operator.neg, "s", "s"),
    "suqadd": formula(operator.add, "su", "s"),
    "usqadd": formula(operator.add, "us", "u"),
    "addp": pure(pairwise, integers.add),
    "cls": pure(_leading_sign_bits),
    "raddhn": _sized(lambda width, a, b: _round_off(a + b, width), "u"),
    "rsubhn": _sized(lambda width, a, b: _round_off(a - b, width), "u"),
    "pmul pmull": lambda at, a, b: bit_fields.carryless_product(a, b, at.width),
    "pmull64": lambda at, a, b: vectors.bitcast(bit_fields.carryless_product(a, b, 128), 8),
    "usdot": pure(_dot_product, "us"),
    "sqdmull sqdmulls.scalar": formula(lambda a, b: 2 * a * b, "s", "s"),
    "sqdmulh": _DOUBLED_HIGH,
    "sqrdmulh": _ROUNDED_DOUBLED_HIGH,
    "sqdmulh.lane{,q}": _by_lane(_DOUBLED_HIGH),
    "sqrdmulh.lane{,q}": _by_lane(_ROUNDED_DOUBLED_HIGH),
    "sqrdmlah": _sized(lambda width, c, a, b: c + _round_off(2 * a * b, width), "s", "s"),
    "sqrdmlsh": _sized(lambda width, c, a, b: c + _round_off(-2 * a * b, width), "s", "s"),
    "sqshlu": _sized(_shift, "s", "u"),
    "rshrn": formula(_round_off, "u"),
    "sqshrun": formula(operator.rshift, "s", "u"),
    "sqrshrun": formula(_round_off, "s", "u"),
    "{,scalar.}sqxtun": formula(operator.pos, "s", "u"),
    "vsli": pure(_shift_and_insert, "shl"),
    "vsri": pure(_shift_and_insert, "lshr"),
    "tbl{1,2,3,4}": lambda at, *operands: _look_up(operands[-1].like(0), *operands),
    "tbx{1,2,3,4}": pure(_look_up),
    **_float_extremes("fmin", "minimum"),
    **_float_extremes("fmax", "maximum"),
    **_float_extremes("fminnm", "minnum"),
    **_float_extremes("fmaxnm", "maxnum"),
    "faddp": pure(pairwise, fastmath.add),
    "faddv": pure(vectors.fold, fastmath.add),
    "fabd": lambda at, a, b: floats.absolute(fastmath.subtract(a, b)),
    "facge": _compare_sizes("oge"),
    "facgt": _compare_sizes("ogt"),
    "fmulx": pure(floats.compute, _extended_product),
    "frecps": pure(floats.compute, _reciprocal_step),
    "frsqrts": pure(floats.compute, _root_step),
    "fcvtxn": pure(floats.compute, ieee.narrow_to_odd),
    "vcvtfp2hf vcvthf2fp": lambda at, a: floats.convert(a, at.width),
    **_structures(2),
    **_structures(3),
    **_structures(4),
}
CHECKSUMS: dict[str, Operation] = {
    f"crc32{kind}{size}": pure(_checksum, polynomial, width)
    for kind, polynomial in (("", bit_fields.ETHERNET), ("c", bit_fields.CASTAGNOLI))
    for size, width in zip("bhwx", (8, 16, 32, 64))
}
