"""AMD's XOP intrinsics. References disagree on large shifts and on the fraction of infinity."""

from __future__ import annotations

import numpy as np

from bv.arrays import signed, wrap
from ir.interpreter import floats, idioms, integers, vectors
from ir.interpreter.context import Context, Operation, immediate, pure
from ir.interpreter.idioms import field, sign_of
from ir.interpreter.lanes import Lanes
from ir.interpreter.x86_integer import by_halves


def _permute_bytes(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    picked = vectors.look_up(vectors.join(a, b), field(control, 0, 5))
    invert, second, upper = (field(control, bit, 1) for bit in (5, 6, 7))
    whole = vectors.select(second, integers.reverse_units(1, picked), picked)
    filled = vectors.select(second, integers.resize(sign_of(picked), 8, True), a.like(0))
    return integers.xor(vectors.select(upper, filled, whole), integers.resize(invert, 8, True))


def _permute_floats(a: Lanes, b: Lanes, control: Lanes, zeroing: Lanes) -> Lanes:
    index = field(control, 0, 3) if a.width == 32 else field(control, 1, 2)
    picked = by_halves(lambda x, y, i: vectors.look_up(vectors.join(x, y), i), a, b, index)
    mode, match = immediate(zeroing), field(control, 3, 1)
    if not mode & 2:
        return picked
    return vectors.select(match if mode & 1 else integers.not_(match), picked, a.like(0))


def _shift(sign: str, a: Lanes, count: Lanes) -> Lanes:
    result = integers.formula(
        lambda x, n: idioms.shifted_either_way(x, n, a.width), a, count, signs=sign
    )
    return result.with_unknown(wrap(abs(signed(count.bits, a.width)), a.width) >= a.width)


def _horizontal_subtract(at: Context, a: Lanes) -> Lanes:
    even, odd = vectors.deinterleave(integers.resize(a, at.width, is_signed=True))
    return integers.arithmetic("sub", even, odd)


def _accumulate(clamp: str, *parts: slice) -> Operation:
    """Adds to the last operand the products of each of these parts of the other two."""

    def operation(at: Context, a: Lanes, b: Lanes, total: Lanes) -> Lanes:
        terms = (idioms.products(a[part], b[part], 2 * a.width, "ss") for part in parts)
        return idioms.formula(lambda *numbers: sum(numbers), "s", clamp)(at, total, *terms)

    return operation


def _fraction(a: Lanes) -> Lanes:
    result = floats.either_zero(floats.compute(lambda x: x - np.trunc(x), a))
    return result.with_unknown(floats.may_satisfy(np.isinf, a))


_ALL, _EVEN, _ODD = slice(None), slice(0, None, 2), slice(1, None, 2)

TABLE: dict[str, Operation] = {
    "vpperm": pure(_permute_bytes),
    "vpermil2{ps,pd}{,.256}": pure(_permute_floats),
    "vpshl{b,w,d,q}": pure(_shift, "u"),
    "vpsha{b,w,d,q}": pure(_shift, "s"),
    "vphadd{bw,bd,bq,wd,wq,dq}": idioms.long_sums(is_signed=True),
    "vphaddu{bw,bd,bq,wd,wq,dq}": idioms.long_sums(is_signed=False),
    "vphsub{bw,wd,dq}": _horizontal_subtract,
    "vpmacs{ww,dd}": _accumulate("", _ALL),
    "vpmacss{ww,dd}": _accumulate("s", _ALL),
    "vpmacsdql": _accumulate("", _EVEN),
    "vpmacssdql": _accumulate("s", _EVEN),
    "vpmacs{wd,dqh}": _accumulate("", _ODD),
    "vpmacss{wd,dqh}": _accumulate("s", _ODD),
    "vpmadcswd": _accumulate("", _EVEN, _ODD),
    "vpmadcsswd": _accumulate("s", _EVEN, _ODD),
    "vfrcz.{ps,pd}{,.256}": pure(_fraction),
    "vfrcz.{ss,sd}": lambda at, a: vectors.zero_padded(_fraction(a[:1]), a.count),
}
