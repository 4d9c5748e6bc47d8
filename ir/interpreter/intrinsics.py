"""The intrinsics that belong to no target, by their names without `llvm.` and type suffixes."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from bv import arrays, ieee
from ir.interpreter import accesses, bit_fields, fastmath, floats, integers, vectors
from ir.interpreter.attributes import enforce_bundles
from ir.interpreter.context import Context, Operation, flagged, immediate, nothing, pure
from ir.interpreter.lanes import Datum, Lanes, opaque
from ir.interpreter.partial_sums import partial_sum
from ir.interpreter.progress import Status

_INTEGER_EXTREMES = ("smin", "smax", "umin", "umax")
_REDUCTIONS: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "add": integers.add,
    "mul": partial(integers.arithmetic, "mul"),
    "and": integers.and_,
    "or": integers.or_,
    "xor": integers.xor,
    **{name: partial(integers.extreme, name) for name in _INTEGER_EXTREMES},
}


def _absolute(a: Lanes, lowest_is_poison: Lanes) -> Lanes:
    poison = a.may_be(arrays.sign_bit(a.width)) & (lowest_is_poison.bits != 0)
    return integers.absolute(a).poisoned(poison)


def _count_zeros(count: Callable[..., arrays.Array], a: Lanes, zero_is_poison: Lanes) -> Lanes:
    return integers.count_bits(count, a).poisoned(a.may_be(0) & (zero_is_poison.bits != 0))


def _copy_sign(at: Context, a: Lanes, b: Lanes) -> Lanes:
    return floats.copy_sign(a, floats.either_zero(b) if "nsz" in at.flags else b)


def _saturating_conversion(is_signed: bool) -> Operation:
    return lambda at, a: floats.to_integer(a, at.width, is_signed)


def _fixed_product(is_signed: bool, saturates: bool) -> Operation:
    return lambda at, a, b, scale: integers.fixed_product(
        is_signed, saturates, a, b, immediate(scale)
    )


def _round_to_integer(rounding: str) -> Operation:
    def operation(at: Context, a: Lanes) -> Lanes:
        unspecified = floats.does_not_fit(a, at.width, True, rounding).greatest != 0
        return floats.to_integer(a, at.width, True, rounding).with_unknown(unspecified)

    return operation


def _splice(a: Lanes, b: Lanes, offset: Lanes) -> Lanes:
    start = int(arrays.signed(offset.bits, offset.width)[0, 0])
    start += a.count if start < 0 else 0
    return vectors.join(a, b)[start : start + a.count]


def _steps(at: Context) -> Lanes:
    return Lanes.of(at.width, np.tile(np.arange(at.count), (len(at.inputs), 1)))


def _active_lanes(at: Context, base: Lanes, limit: Lanes) -> Lanes:
    remaining = limit.bits - np.minimum(base.bits, limit.bits)
    active = np.arange(at.count, dtype=np.uint64) < remaining
    return opaque(1, active, vectors.splat(base, at.count), vectors.splat(limit, at.count))


def _first_set_lane(at: Context, vector: Lanes, zero_is_poison: Lanes) -> Lanes:
    is_set = vector.bits != 0
    is_empty = ~is_set.any(axis=1, keepdims=True)
    first = np.where(is_empty, vector.count, is_set.argmax(axis=1, keepdims=True))
    result = opaque(at.width, first.astype(np.uint64), vectors.fold(integers.xor, vector))
    return result.poisoned(
        (vector.least == 0).all(axis=1, keepdims=True) & (zero_is_poison.bits != 0)
    )


def _assume(at: Context, condition: Lanes, *bundled: Datum) -> None:
    enforce_bundles(at, bundled)
    at.require_known(condition, "the assumption")
    at.stop(condition.bits == 0, "the assumption is false")


def _trap(at: Context, *ignored: Lanes) -> None:
    at.stop_all("a trap", Status.TRAPPED)


def _first(at: Context, value: Lanes, *ignored: Lanes) -> Lanes:
    return value


def _signed_and_unsigned(sign: str, is_signed: bool) -> dict[str, Operation]:
    return {
        f"{sign}add.sat": pure(integers.saturating, "add", is_signed),
        f"{sign}sub.sat": pure(integers.saturating, "sub", is_signed),
        f"{sign}shl.sat": pure(integers.saturating_shift, is_signed),
        f"{sign}add.with.overflow": pure(integers.with_overflow, "add", is_signed),
        f"{sign}sub.with.overflow": pure(integers.with_overflow, "sub", is_signed),
        f"{sign}mul.with.overflow": pure(integers.with_overflow, "mul", is_signed),
        f"{sign}mul.fix": _fixed_product(is_signed, saturates=False),
        f"{sign}mul.fix.sat": _fixed_product(is_signed, saturates=True),
        f"{sign}cmp": lambda at, a, b: integers.three_way(is_signed, at.width, a, b),
        f"fpto{sign}i.sat": _saturating_conversion(is_signed),
    }


def _minimum_and_maximum(end: str) -> dict[str, Operation]:
    return {
        **{end + kind: pure(floats.extreme, end + kind) for kind in ("num", "imum", "imumnum")},
        f"vector.reduce.f{end}": pure(fastmath.reduce_extreme, f"{end}num"),
        f"vector.reduce.f{end}imum": pure(fastmath.reduce_extreme, f"{end}imum"),
    }


INTRINSICS: dict[str, Operation] = {
    **_signed_and_unsigned("s", True),
    **_signed_and_unsigned("u", False),
    **{name: pure(integers.extreme, name) for name in _INTEGER_EXTREMES},
    "abs": pure(_absolute),
    "ctpop": pure(integers.count_bits, arrays.population),
    "ctlz": pure(_count_zeros, arrays.leading_zeros),
    "cttz": pure(_count_zeros, arrays.trailing_zeros),
    "bswap": pure(integers.reverse_units, 8),
    "bitreverse": pure(integers.reverse_units, 1),
    "clmul": lambda at, a, b: bit_fields.carryless_product(a, b, at.width),
    "fshl": pure(integers.funnel_shift, True),
    "fshr": pure(integers.funnel_shift, False),
    **_minimum_and_maximum("min"),
    **_minimum_and_maximum("max"),
    "sqrt": flagged(fastmath.square_root),
    "fabs": pure(floats.absolute),
    "copysign": _copy_sign,
    "canonicalize": pure(floats.compute, np.positive),
    "fma": lambda at, a, b, c: fastmath.multiply_add(a, b, c, at.flags, must_fuse=True),
    "fmuladd": lambda at, a, b, c: fastmath.multiply_add(a, b, c, at.flags, must_fuse=False),
    **{name: pure(floats.compute, function) for name, function in ieee.ROUNDINGS.items()},
    **dict.fromkeys(("rint", "nearbyint"), pure(floats.compute, np.rint)),
    **dict.fromkeys(("lrint", "llrint"), _round_to_integer("roundeven")),
    **dict.fromkeys(("lround", "llround"), _round_to_integer("round")),
    "ldexp": lambda at, a, exponent: floats.scale(a, vectors.splat(exponent, a.count)),
    "frexp": lambda at, a: floats.split_exponent(a, at.width),
    "is.fpclass": lambda at, a, classes: floats.in_classes(a, immediate(classes)),
    **{f"vector.reduce.{name}": pure(vectors.fold, each) for name, each in _REDUCTIONS.items()},
    "vector.reduce.fadd": flagged(fastmath.accumulate, "fadd"),
    "vector.reduce.fmul": flagged(fastmath.accumulate, "fmul"),
    "vector.insert": lambda at, a, part, start: vectors.replace_lanes(a, part, immediate(start)),
    "vector.extract": lambda at, a, start: a[immediate(start) : immediate(start) + at.count],
    "vector.reverse": lambda at, a: a[::-1],
    "vector.splice": pure(_splice),
    "vector.splice.left": pure(vectors.splice, True),
    "vector.splice.right": pure(vectors.splice, False),
    "vector.compress": pure(vectors.compress),
    "vector.partial.reduce.add": pure(partial_sum),
    **{f"vector.interleave{ways}": pure(vectors.interleave) for ways in range(2, 9)},
    **{f"vector.deinterleave{n}": pure(vectors.deinterleave, ways=n) for n in range(2, 9)},
    "cttz.elts": _first_set_lane,
    "stepvector": _steps,
    "get.active.lane.mask": _active_lanes,
    "ptrmask": pure(integers.and_),
    "assume": _assume,
    **dict.fromkeys(("trap", "debugtrap", "ubsantrap"), _trap),
    **dict.fromkeys(("expect", "expect.with.probability"), _first),
    **dict.fromkeys(("dbg.declare", "dbg.value", "dbg.assign", "dbg.label"), nothing),
    **dict.fromkeys(("donothing", "sideeffect", "prefetch"), nothing),
    **accesses.INTRINSICS,
}
