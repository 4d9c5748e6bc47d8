"""Floating-point formulas that leave nothing open."""

from __future__ import annotations

from collections.abc import Callable

import bv
from bv import FALSE, Rounding, Term
from bv.floats import number
from bv.ieee import FORMATS
from difftest.prove.behaviour import Lane
from difftest.prove.ir.chains import one

_RELATIONS: dict[str, Callable[[Term, Term], Term]] = {
    "oeq": bv.feq,
    "ogt": lambda a, b: bv.flt(b, a),
    "oge": lambda a, b: bv.fle(b, a),
    "olt": bv.flt,
    "ole": bv.fle,
    "one": lambda a, b: bv.flt(a, b) | bv.flt(b, a),
    "ord": lambda a, b: ~(bv.is_nan(a) | bv.is_nan(b)),
    "false": lambda a, b: FALSE,
}
_OPPOSITES = dict(zip(["une", "ule", "ult", "uge", "ugt", "ueq", "uno", "true"], _RELATIONS))


def compare(predicate: str, a: Term, b: Term) -> Term:
    if predicate in _OPPOSITES:
        return ~_RELATIONS[_OPPOSITES[predicate]](a, b)
    return _RELATIONS[predicate](a, b)


def in_classes(classes: int, x: Term) -> Term:
    """Tests against a mask of `llvm.is.fpclass`."""
    _, infinity, quiet = FORMATS[x.width]
    size, is_negative = number(x)[:-1], number(x)[-1]
    is_small = bv.ult(size, 2 * quiet)
    kinds = [bv.is_zero(x), is_small & ~bv.is_zero(x), ~is_small & bv.ult(size, infinity)]
    is_quiet = x[quiet.bit_length() - 1]
    found = [bv.is_nan(x) & _flag(is_quiet, classes & 2, classes & 1)]
    for rank, is_kind in enumerate([*kinds, bv.is_infinite(x)]):
        found.append(is_kind & _flag(is_negative, classes & 32 >> rank, classes & 64 << rank))
    return bv.any_of(found)


def _flag(condition: Term, yes: int, no: int) -> Term:
    return bv.select(condition, bv.constant(yes != 0, 1), no != 0)


def rounded(rounding: Rounding, x: Term) -> Term:
    """Ready for a conversion, which truncates."""
    return x if rounding == "trunc" else bv.fround(x, rounding)


def to_integer(is_signed: bool, width: int, x: Term) -> Lane:
    return Lane(bv.to_int(x, width, is_signed), ~bv.fits_int(x, width, is_signed))


def small(value: int, width: int) -> Term:
    return bv.from_int(bv.constant(value, 16), width, True)


def power_of_two(exponent: Term | int) -> Term:
    """As a double, in which it must be normal."""
    exponent = bv.constant(exponent, 11) if isinstance(exponent, int) else exponent[:11]
    return bv.concat([bv.constant(0, 52), exponent + 1023, FALSE])


def resized(x: Term, width: int) -> Term:
    return x if x.width == width else bv.fconvert(x, width)


def scaled(x: Term, exponent: Term) -> Term:
    """`ldexp`, by steps of which only the last can round to something other than zero."""
    wide, left = resized(x, 64), bv.sext(exponent, max(exponent.width, 16))
    for _ in range(2 * (x.width == 64)):
        up, down = bv.slt(1023, left), bv.slt(left, -1022)
        step = bv.select(up, 1023, bv.select(down, bv.constant(53 - 1022, left.width), 0))
        wide, left = bv.fmul(wide, power_of_two(step)), left - step
    return resized(bv.fmul(wide, power_of_two(bv.smax(bv.smin(left, 1023), -1022))), x.width)


def split(x: Term, width: int) -> tuple[Term, Term]:
    """`frexp`. What is zero or not finite stays as it is, with no exponent."""
    x = number(x)
    precision, infinity, quiet = FORMATS[x.width]
    fraction_bits, bias = precision - 1, infinity >> precision
    is_small = bv.ult(x[:-1], 2 * quiet)
    boost = one(x.width) + (precision << fraction_bits)
    normal = bv.select(is_small, bv.fmul(x, boost), x)
    exponent = bv.zext(normal[fraction_bits:-1], 16) - (bias - 1)
    exponent = bv.sext(bv.select(is_small, exponent - precision, exponent), width)
    half = bv.constant(bias - 1, x.width - precision)
    fraction = bv.concat([normal[:fraction_bits], half, x[-1]])
    stays = bv.is_zero(x) | bv.is_infinite(x) | bv.is_nan(x)
    return bv.select(stays, x, fraction), bv.select(stays, 0, exponent)
