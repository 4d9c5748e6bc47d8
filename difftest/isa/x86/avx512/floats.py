"""Conversions, and the instructions that take floats apart."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

import bv
from bv import Term
from bv.ieee import FORMATS
from difftest.isa.x86 import floats, rounding
from difftest.isa.x86.floats import with_first_nan
from difftest.isa.x86.step import Definitions, Step
from difftest.isa.x86.vectors import by_floats, is_scalar

define = Definitions()

_ALL = "{ps,pd,ss,sd}"

define("vcvt{udq,qq,uqq}2{ps,pd}")(floats.convert_from_integers)
define("vcvtusi2{ss,sd}")(floats.convert_from_integer)
define("vcvt{,t}{ps,pd}2{udq,qq,uqq}")(floats.convert_to_integers)
define("vcvt{,t}{ss,sd}2usi")(floats.convert_to_integer)


def _float(value: float, width: int) -> Term:
    return bv.constant(
        int.from_bytes(struct.pack("<f" if width == 32 else "<d", value), "little"), width
    )


def _indefinite(width: int) -> Term:
    return bv.quiet_nan(_float(-0.0, width))


def _with_sign(x: Term, sign: Term) -> Term:
    return bv.concat([x[:-1], sign])


def _scaled_round(step: Step, x: Term) -> Term:
    """To so many bits after the point. A float with none beyond those might overflow if scaled."""
    way, scale = floats.immediate_rounding(step), 2.0 ** (step.immediate >> 4)
    if scale == 1:
        return bv.fround(x, way)
    whole = bv.fround(bv.fmul(x, _float(scale, x.width)), way)
    return bv.select(bv.is_infinite(whole), x, bv.fmul(whole, _float(1 / scale, x.width)))


define(f"vrndscale{_ALL}")(by_floats(1)(lambda step, x: bv.with_nan(_scaled_round(step, x), x)))


@define(f"vreduce{_ALL}")
@by_floats(1)
def reduce_(step: Step, x: Term) -> Term:
    rest = rounding.add(x, bv.fneg(_scaled_round(step, x)), floats.immediate_rounding(step))
    return bv.select(bv.is_infinite(x), 0, bv.with_nan(rest, x))


class _Parts(NamedTuple):
    """Of a finite number other than zero, with a subnormal one made normal."""

    fraction: Term
    exponent: Term
    """Signed, of 16 bits, and without its bias."""


def _bias(width: int) -> int:
    return FORMATS[width].infinity >> FORMATS[width].precision


def _parts(x: Term) -> _Parts:
    precision = FORMATS[x.width].precision
    is_small = bv.eq(x[precision - 1 : -1], 0)
    normal = bv.select(is_small, bv.fmul(x, _float(2.0**precision, x.width)), x)
    exponent = bv.zext(normal[precision - 1 : -1], 16) - _bias(x.width)
    return _Parts(normal[: precision - 1], bv.select(is_small, exponent - precision, exponent))


def _joined(fraction: Term, exponent: Term, sign: Term, width: int) -> Term:
    return bv.concat([fraction, (exponent + _bias(width))[: width - fraction.width - 1], sign])


@define(f"vgetexp{_ALL}")
@by_floats(1)
def get_exponent(step: Step, x: Term) -> Term:
    exponent = bv.from_int(_parts(x).exponent, x.width, True)
    exponent = bv.select(bv.is_zero(x), _float(-math.inf, x.width), exponent)
    return bv.select(
        bv.is_nan(x), bv.quiet_nan(x), bv.select(bv.is_infinite(x), bv.fabs(x), exponent)
    )


@define(f"vgetmant{_ALL}")
@by_floats(1)
def get_mantissa(step: Step, x: Term) -> Term:
    """The low bits of the immediate choose [1, 2), [1/2, 2), [1/2, 1) or [3/4, 3/2)."""
    (fraction, exponent), control = _parts(x), step.immediate
    is_halved = (bv.FALSE, exponent[0], bv.TRUE, fraction[-1])[control & 3]
    sign = bv.FALSE if control & 4 else x[-1]
    result = _joined(fraction, bv.sext(is_halved, 16), sign, x.width)
    one = _with_sign(_float(1, x.width), sign)
    result = bv.select(bv.is_zero(x) | bv.is_infinite(x), one, result)
    if control & 8:
        result = bv.select(x[-1] & ~bv.is_zero(x), _indefinite(x.width), result)
    return bv.select(bv.is_nan(x), bv.quiet_nan(x), result)


@define(f"vscalef{_ALL}")
@by_floats(2)
def scale(step: Step, a: Term, b: Term) -> Term:
    step.require_nearest()
    width, bias, spare = a.width, _bias(a.width), FORMATS[a.width].precision + 2
    fraction, exponent = _parts(a)
    growth = bv.to_int(bv.fround(b, "floor"), 32, True)
    exponent += bv.smax(bv.smin(growth, 4 * bias), -4 * bias)[:16]
    # A subnormal result is made larger, and then rounded once by a multiplication.
    raised = _joined(fraction, bv.smax(exponent, -bias - spare + 1) + spare, a[-1], width)
    small = bv.fmul(raised, _float(2.0**-spare, width))
    result = bv.select(bv.sle(exponent, -bias), small, _joined(fraction, exponent, a[-1], width))
    infinity = _float(math.inf, width)
    result = bv.select(bv.sle(exponent, bias), result, _with_sign(infinity, a[-1]))
    result = bv.select(bv.is_zero(a) | bv.is_infinite(a), a, result)
    is_invalid = bv.is_infinite(b) & bv.select(b[-1], bv.is_infinite(a), bv.is_zero(a))
    is_nan = is_invalid | bv.is_nan(a) | bv.is_nan(b)
    result = with_first_nan(bv.select(is_nan, _indefinite(width), result), a, b)
    # An infinite power decides the result even for a quiet NaN.
    is_decided = bv.is_nan(a) & ~bv.is_signalling(a) & bv.is_infinite(b)
    return bv.select(is_decided, bv.select(b[-1], 0, infinity), result)


@define(f"vrange{_ALL}")
@by_floats(2)
def extreme(step: Step, a: Term, b: Term) -> Term:
    """Bit 0 asks for the greater, and bit 1 for magnitudes. Of equals, the negative is less."""
    control = step.immediate
    x, y = (bv.fabs(a), bv.fabs(b)) if control & 2 else (a, b)
    is_less = bv.flt(x, y) | bv.feq(x, y) & a[-1]
    result = bv.select(is_less, b, a) if control & 1 else bv.select(is_less, a, b)
    result = bv.select(bv.is_nan(b), a, bv.select(bv.is_nan(a), b, result))
    result = _with_sign(result, (a[-1], result[-1], bv.FALSE, bv.TRUE)[control >> 2 & 3])
    for each in (b, a):
        result = bv.select(bv.is_signalling(each), bv.quiet_nan(each), result)
    return result


@define(f"vfpclass{_ALL}")
def classify(step: Step) -> None:
    def is_in_class(x: Term) -> Term:
        sign, is_zero, is_infinite = x[-1], bv.is_zero(x), bv.is_infinite(x)
        classes = (
            bv.is_nan(x) & ~bv.is_signalling(x),
            *(is_zero & ~sign, is_zero & sign, is_infinite & ~sign, is_infinite & sign),
            bv.eq(x[FORMATS[x.width].precision - 1 : -1], 0) & ~is_zero,
            sign & ~is_zero & ~is_infinite & ~bv.is_nan(x),
            bv.is_signalling(x),
        )
        return bv.any_of(each for n, each in enumerate(classes) if step.immediate >> n & 1)

    source = step.read(step.operands[1], step.lane if is_scalar(step) else None)
    step.result(bv.concat(bv.repeat(is_in_class(x), x.width) for x in bv.lanes(source, step.lane)))


@define(f"vfixupimm{_ALL}")
@by_floats(3)
def fix_up(step: Step, old: Term, x: Term, table: Term) -> Term:
    """The kind of number chooses four bits of the table, and those choose the result."""
    width = x.width
    kind = bv.select(x[-1], table[24:28], table[28:32])
    kind = bv.select(bv.is_infinite(x), bv.select(x[-1], table[16:20], table[20:24]), kind)
    kind = bv.select(bv.eq(x, _float(1, width)), table[12:16], kind)
    kind = bv.select(bv.is_zero(x), table[8:12], kind)
    kind = bv.select(bv.is_nan(x), bv.select(bv.is_signalling(x), table[4:8], table[:4]), kind)
    infinity = _float(math.inf, width)
    results = [old, x, step.assumed_unless(bv.is_nan(x), bv.quiet_nan(x)), _indefinite(width)]
    results += [bv.fneg(infinity), infinity, _with_sign(infinity, x[-1])]
    results += [_float(each, width) for each in (-0.0, 0, -1, 1, 0.5, 90, math.pi / 2)]
    return bv.pick(kind, [*results, infinity - 1, bv.fneg(infinity - 1)])
