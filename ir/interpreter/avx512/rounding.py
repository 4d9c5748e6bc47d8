"""Floating-point arithmetic in any direction of rounding.

Each operation rounds to nearest, finds the sign of what that lost, and steps to a neighbour if the
direction calls for it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import reduce

from bv.arrays import ones
from bv.ieee import FORMATS
from ir.interpreter.avx512.expansion import Vector


def negated(a: Vector) -> Vector:
    return a.apply("fneg")


def size(a: Vector) -> Vector:
    return a.apply("llvm.fabs")


def is_finite(*operands: Vector) -> Vector:
    return reduce(operator.and_, (size(each).fcmp("olt", math.inf) for each in operands))


def bias(width: int) -> int:
    return FORMATS[width].infinity >> FORMATS[width].precision


def exponent(a: Vector) -> Vector:
    """What its field says, as an `i32`."""
    return (size(a) >> FORMATS[a.width].precision - 1).resized(32) - bias(a.width)


def _scaled(a: Vector, power: Vector) -> Vector:
    return a.apply("llvm.ldexp", power)


def _minus(a: Vector, b: Vector) -> Vector:
    return a.apply("fsub", b)


def _nearest(name: str, a: Vector, *others: Vector) -> Vector:
    """LLVM makes a plain operation of one that rounds as usual, and the call's flags go with it."""
    expansion = a.expansion
    flags = expansion.call.flags if expansion.rounding == "roundeven" else frozenset()
    return a.apply(name, *others, flags=flags)


def _directed(near: Vector, lost: Callable[[], Vector], *operands: Vector) -> Vector:
    """`lost` has the sign of the exact result less `near`, where all of these are finite."""
    if (rounding := near.expansion.rounding) == "roundeven":
        return near
    error = lost()
    overflows = ~is_finite(near)
    is_inexact = is_finite(*operands) & near.fcmp("ord", near) & (overflows | error.fcmp("one", 0))
    is_too_large = overflows | error.sign ^ near.sign
    if rounding == "trunc":
        return (is_inexact & is_too_large).select(near - 1, near)
    outwards = near.sign if rounding == "floor" else ~near.sign
    return (is_inexact & (outwards ^ is_too_large)).select(
        outwards.select(near + 1, near - 1), near
    )


def _two_sum(a: Vector, b: Vector) -> tuple[Vector, Vector]:
    """The rounded sum, and exactly what it lacks."""
    is_larger = size(a).fcmp("oge", size(b))
    total = a.apply("fadd", b)
    return total, _minus(is_larger.select(b, a), _minus(total, is_larger.select(a, b)))


def _excess(a: Vector, b: Vector, c: Vector, near: Vector) -> Vector:
    """Has the sign of `a * b + c - near`. It is worked out where nothing under- or overflows."""
    zero, precision = exponent(a).like(0), FORMATS[a.width].precision
    down_a, down_b, down_c = (zero - exponent(each) for each in (a, b, c))
    x, y, down = _scaled(a, down_a), _scaled(b, down_b), down_a + down_b
    # Of an addend far below the product, only the sign matters.
    z = _scaled(c, down.apply("llvm.smax", down_c - (2 * precision + 4)))
    product = x.apply("fmul", y)
    part, least = _two_sum(z, x.apply("llvm.fma", y, negated(product)))
    total, less = _two_sum(product, part)
    rest = _minus(total, _scaled(near, down)).apply("fadd", less).apply("fadd", least)
    return near.fcmp("oeq", c).select(product, rest)


def add(a: Vector, b: Vector) -> Vector:
    near = _nearest("fadd", a, b)
    if a.expansion.rounding == "floor":
        # Terms that cancel give -0.
        near = negated(negated(a).apply("fsub", b))
    return _directed(near, lambda: _two_sum(a, b)[1], a, b)


def subtract(a: Vector, b: Vector) -> Vector:
    return add(a, negated(b))


def multiply(a: Vector, b: Vector) -> Vector:
    near = _nearest("fmul", a, b)
    return _directed(near, lambda: _excess(a, b, a.like(0), near), a, b)


def fused(a: Vector, b: Vector, c: Vector) -> Vector:
    near = _nearest("llvm.fma", a, b, c)
    if a.expansion.rounding == "floor":
        near = negated(negated(a).apply("llvm.fma", b, negated(c)))
    return _directed(near, lambda: _excess(a, b, c, near), a, b, c)


def divide(a: Vector, b: Vector) -> Vector:
    near = _nearest("fdiv", a, b)
    if a.expansion.rounding == "roundeven":
        return near
    remainder = _excess(negated(near), b, a, a.like(0))
    found = _directed(near, lambda: b.sign.select(negated(remainder), remainder), a, b)
    return b.fcmp("oeq", 0).select(near, found)


def square_root(a: Vector) -> Vector:
    near = _nearest("llvm.sqrt", a)
    return _directed(near, lambda: _excess(negated(near), near, a, a.like(0)), a)


def scale(a: Vector, power: Vector) -> Vector:
    """By two to the power of an `i32` that can be negated."""
    near = _scaled(a, power)
    return _directed(near, lambda: _minus(a, _scaled(near, power.like(0) - power)), a)


def _double(a: Vector) -> Vector:
    return a if a.width == 64 else a.apply("fpext", width=64)


def convert(a: Vector) -> Vector:
    a, width = a[: a.expansion.count], a.expansion.width
    if width > a.width:
        return a.apply("fpext", width=width)
    near = a.apply("fptrunc", width=width)
    return _directed(near, lambda: _minus(a, _double(near)), a)


def from_integer(is_signed: bool, a: Vector) -> Vector:
    a, opcode = a[: a.expansion.count], "sitofp" if is_signed else "uitofp"
    if a.expansion.width == 16:
        raise TypeError("FP16 is not modelled")
    near = a.apply(opcode, width=a.expansion.width)

    def lost() -> Vector:
        wide = a.resized(64, is_signed)
        high, low = ((wide & half).apply(opcode) for half in (~ones(32), ones(32)))
        return _minus(high, _double(near)).apply("fadd", low)

    return _directed(near, lost, near)
