"""Rounding down, up or towards zero: the nearest result, moved if it lies on the wrong side."""

from __future__ import annotations

from collections.abc import Callable

import bv
from bv import Rounding, Term


def _directed(nearest: Term, is_above: Term, is_below: Term, rounding: Rounding) -> Term:
    """The conditions compare it with the exact result, whose sign it has."""
    sign = nearest[-1]
    is_too_large = bv.select(sign, is_below, is_above)
    if rounding == "trunc":
        return bv.select(is_too_large, nearest - 1, nearest)
    is_wrong = is_above if rounding == "floor" else is_below
    return bv.select(is_wrong, bv.select(is_too_large, nearest - 1, nearest + 1), nearest)


def add(a: Term, b: Term, rounding: Rounding) -> Term:
    if rounding == "roundeven":
        return bv.fadd(a, b)
    if rounding == "floor":
        # This also gives an exact zero its sign.
        return bv.fneg(add(bv.fneg(a), bv.fneg(b), "ceil"))
    a_is_larger = bv.flt(bv.fabs(b), bv.fabs(a))
    large, small = bv.select(a_is_larger, a, b), bv.select(a_is_larger, b, a)
    added = bv.fsub(nearest := bv.fadd(a, b), large)
    return _directed(nearest, bv.flt(small, added), bv.flt(added, small), rounding)


def narrowed(double: Term, rounding: Rounding) -> Term:
    nearest = bv.fconvert(double, 32)
    if rounding == "roundeven":
        return nearest
    back = bv.fconvert(nearest, 64)
    return _directed(nearest, bv.flt(double, back), bv.flt(back, double), rounding)


def through_doubles(operation: Callable[..., Term], rounding: Rounding, *floats: Term) -> Term:
    """A product, quotient or root of floats is a float just when the nearest double is one."""
    if rounding == "roundeven":
        return operation(*floats)
    return narrowed(operation(*(bv.fconvert(each, 64) for each in floats)), rounding)


def from_int(number: Term, width: int, is_signed: bool, rounding: Rounding) -> Term:
    nearest = bv.from_int(number, width, is_signed)
    if rounding == "roundeven":
        return nearest
    back, less = bv.to_int(nearest, number.width, is_signed), bv.slt if is_signed else bv.ult
    is_above = less(number, back) | ~bv.fits_int(nearest, number.width, is_signed)
    return _directed(nearest, is_above, less(back, number), rounding)
