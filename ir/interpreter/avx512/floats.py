"""Floating-point tests, conversions to integers, and the operations on parts of a number."""

from __future__ import annotations

import math

from bv.arrays import ones, sign_bit
from bv.ieee import FORMATS
from ir.interpreter.avx512 import rounding
from ir.interpreter.avx512.expansion import Operand, Vector, pick, widened
from ir.interpreter.avx512.rounding import bias, is_finite, negated, size
from ir.interpreter.x86_float import PREDICATES, rounding_named_by

_SIGNALLING, _QUIET = 1, 2
_CLASSES = (_QUIET, 64, 32, 512, 4, 16 | 128, 8 | 16, _SIGNALLING)
"""What each bit of `vfpclass` asks for, as a mask of `llvm.is.fpclass`."""


def _is_in(classes: int, a: Vector) -> Vector:
    return a.apply("llvm.is.fpclass", a.expansion.constant(32, [classes]), width=1)


def _some_nan(a: Vector) -> Vector:
    """As arithmetic on `a` makes one."""
    return a.apply("fadd", math.nan)


def classify(a: Vector, control: Vector) -> Vector:
    wanted = 0
    for bit, classes in enumerate(_CLASSES):
        wanted |= classes * (control.immediate >> bit & 1)
    return _is_in(wanted, a)


def compare(a: Vector, b: Vector, control: Vector) -> Vector:
    return a.fcmp(PREDICATES[control.immediate & 15], b)


def multiply_add(name: str, a: Vector, b: Vector, c: Vector) -> Vector:
    """`name` is such as `vfnmsub` or `vfmaddsub`, whose last word is for the even lanes."""
    even, odd = name.endswith("sub"), name.removeprefix("vfn").removeprefix("vf").startswith("msub")
    lanes = (n + c.count * (odd if n % 2 else even) for n in range(c.count))
    return rounding.fused(negated(a) if "nm" in name else a, b, pick(lanes, c, negated(c)))


def to_integer(truncates: bool, is_signed: bool, a: Vector) -> Vector:
    """What does not fit becomes the lowest integer, or if unsigned the highest."""
    a, width = a[: a.expansion.count], a.expansion.width
    whole = a if truncates else a.apply(f"llvm.{a.expansion.rounding}")
    if is_signed:
        return whole.apply("llvm.x86.sse2.cvttps2dq", width=width)
    return whole.fcmp("ogt", -1.0).select(whole.apply("llvm.fptoui.sat", width=width), -1)


def to_half(a: Vector, control: Vector) -> Vector:
    return widened("vcvtps2ph.256")(a, control)[: a.count]


def round_scaled(a: Vector, control: Vector) -> Vector:
    """Keeps some bits of the fraction."""
    name, factor = (
        f"llvm.{rounding_named_by(control.immediate)}",
        2.0 ** (control.immediate >> 4 & 15),
    )
    if factor == 1:
        return a.apply(name)
    scaled = a.apply("fmul", factor)
    return (
        size(scaled).fcmp("oeq", math.inf).select(a, scaled.apply(name).apply("fmul", 1 / factor))
    )


def remainder(a: Vector, control: Vector) -> Vector:
    """What `round_scaled` drops."""
    kept = round_scaled(a, control)
    rest = a.apply("fsub", kept)
    # It is inexact only if a tiny number was rounded away from zero, and then it rounds inwards.
    rest = size(rest.apply("fadd", kept)).fcmp("olt", size(a)).select(rest - 1, rest)
    zero = a.like(-0.0 if rounding_named_by(control.immediate) == "floor" else 0.0)
    return size(a).fcmp("oeq", math.inf).select(a.like(0), rest.fcmp("oeq", 0).select(zero, rest))


def _normalised(a: Vector) -> tuple[Vector, Vector]:
    """A normal number with the same significand, and the true exponent."""
    precision = FORMATS[a.width].precision
    is_small = size(a).fcmp("olt", 1 << precision - 1)
    normal = is_small.select(a.apply("fmul", 2.0**precision), a)
    return normal, rounding.exponent(normal) - is_small.resized(32) * precision


def exponent(a: Vector) -> Vector:
    found = _normalised(a)[1].apply("sitofp", width=a.width)
    found = a.fcmp("oeq", 0).select(a.like(-math.inf), found)
    return is_finite(a).select(found, a.apply("fmul", a))


def significand(a: Vector, control: Vector) -> Vector:
    bits, (precision, _, quiet) = control.immediate, FORMATS[a.width]
    normal, power = _normalised(a)
    never = a.expansion.constant(1, [0] * a.count)
    is_halved = (never, power.resized(1), ~never, (normal & quiet).icmp("ne", 0))[bits & 3]
    field = a.like(bias(a.width)) - is_halved.resized(a.width)
    found = normal & ones(precision - 1) | field << precision - 1
    found = (is_finite(a) & a.fcmp("one", 0)).select(found, 1.0)
    found = found if bits & 4 else found | a & sign_bit(a.width)
    return a.fcmp("ult" if bits & 8 else "uno", 0).select(_some_nan(a), found)


def restrict_range(a: Vector, b: Vector, control: Vector) -> Vector:
    """A quiet NaN loses. Of two that tie, the negative one is the less."""
    bits = control.immediate
    x, y = (size(a), size(b)) if bits & 2 else (a, b)
    wins_tie = x.fcmp("oeq", y) & (~a.sign if bits & 1 else a.sign)
    found = (x.fcmp("ogt" if bits & 1 else "olt", y) | wins_tie | b.fcmp("uno", 0)).select(a, b)
    found = found.apply("llvm.copysign", (a, found, 0.0, -0.0)[bits >> 2 & 3])
    return (_is_in(_SIGNALLING, a) | _is_in(_SIGNALLING, b)).select(a.apply("fadd", b), found)


def scale(a: Vector, b: Vector) -> Vector:
    """An infinite power overrules even a quiet NaN."""
    power = b.apply("llvm.floor").apply("llvm.fptosi.sat", width=16).resized(32, is_signed=True)
    factor = b.fcmp("oeq", -math.inf).select(b.like(0), b)
    extreme = (_is_in(_QUIET, a) & b.fcmp("ord", 0)).select(factor, a.apply("fmul", factor))
    return is_finite(b).select(rounding.scale(a, power), extreme)


def fix_up(old: Vector, a: Vector, table: Vector, exceptions: Vector) -> Vector:
    """The kind of `a` chooses four bits of the table, and they choose the result."""
    _, infinity, quiet = FORMATS[a.width]
    tests = (
        *(_is_in(_QUIET, a), _is_in(_SIGNALLING, a), a.fcmp("oeq", 0), a.fcmp("oeq", 1.0)),
        *(a.fcmp("oeq", -math.inf), a.fcmp("oeq", math.inf), a.fcmp("olt", 0)),
    )
    response = (table >> 28).resized(4)
    for kind, holds in reversed(list(enumerate(tests))):
        response = holds.select((table >> 4 * kind).resized(4), response)
    sign, largest = sign_bit(a.width), infinity - 1
    answers: tuple[Operand, ...] = (
        *(old, a, _some_nan(a), sign | infinity | quiet, -math.inf, math.inf),
        *(a.like(math.inf).apply("llvm.copysign", a), -0.0, 0.0, -1.0, 1.0, 0.5, 90.0),
        *(math.pi / 2, largest, sign | largest),
    )
    found = old
    for number, answer in enumerate(answers[1:], 1):
        found = response.icmp("eq", number).select(a.like(answer), found)
    return found
