"""Floating-point arithmetic, comparisons and conversions."""

from __future__ import annotations

import re
from collections.abc import Callable

import bv
from bv import FALSE, Rounding, Term
from difftest.isa.x86 import rounding
from difftest.isa.x86.evex import ROUNDINGS
from difftest.isa.x86.flags import set_only
from difftest.isa.x86.step import BLOCK, LANE_BITS, Definitions, Step, converted_widths
from difftest.isa.x86.vectors import (
    by_blocks,
    by_floats,
    convert_lanes,
    is_scalar,
    pairs,
    replace_lowest,
    whole,
)

define = Definitions()

_FRACTION_BITS = {16: 10, 32: 23, 64: 52}
_ARITHMETIC = {"add": bv.fadd, "sub": bv.fsub, "mul": bv.fmul, "div": bv.fdiv}


def with_first_nan(result: Term, *operands: Term) -> Term:
    """The first operand that is a NaN survives. A new NaN is negative, with no payload."""
    like = bv.constant(1 << (result.width - 1), result.width)
    for operand in reversed(operands):
        like = bv.select(bv.is_nan(operand), operand, like)
    return bv.with_nan(result, like)


def _calculated(name: str, a: Term, b: Term) -> Term:
    return with_first_nan(_ARITHMETIC[name](a, b), a, b)


def immediate_rounding(step: Step) -> Rounding:
    """Bit 2 of the immediate leaves it to MXCSR."""
    return ROUNDINGS[0 if step.immediate & 4 else step.immediate & 3]


@define("v?{add,sub,mul,div}{ps,pd,ss,sd}")
@by_floats(2)
def calculate(step: Step, a: Term, b: Term) -> Term:
    name = step.name[:3]
    if name in ("add", "sub"):
        total = rounding.add(a, b if name == "add" else bv.fneg(b), step.rounding)
        return with_first_nan(total, a, b)
    return _rounded(step, _ARITHMETIC[name], a, b)


def _rounded(step: Step, operation: Callable[..., Term], *operands: Term) -> Term:
    if step.lane == 64:
        step.require_nearest()
    return with_first_nan(rounding.through_doubles(operation, step.rounding, *operands), *operands)


define("v?min{ps,pd,ss,sd}")(by_floats(2)(lambda step, a, b: bv.select(bv.flt(a, b), a, b)))
define("v?max{ps,pd,ss,sd}")(by_floats(2)(lambda step, a, b: bv.select(bv.flt(b, a), a, b)))
define("v?sqrt{ps,pd,ss,sd}")(by_floats(1)(lambda step, x: _rounded(step, bv.fsqrt, x)))


@define("v?round{ps,pd,ss,sd}")
@by_floats(1)
def round_(step: Step, x: Term) -> Term:
    return bv.with_nan(bv.fround(x, immediate_rounding(step)), x)


@define("v?addsub{ps,pd}")
@whole(2)
def subtract_and_add(step: Step, a: Term, b: Term) -> Term:
    columns = enumerate(zip(bv.lanes(a, step.lane), bv.lanes(b, step.lane)))
    return bv.concat(_calculated("add" if n % 2 else "sub", x, y) for n, (x, y) in columns)


@define("v?h{add,sub}{ps,pd}")
@by_blocks(2)
def combine_neighbours(step: Step, a: Term, b: Term, block: int) -> Term:
    lanes = bv.lanes(a, step.lane) + bv.lanes(b, step.lane)
    return bv.concat(_calculated(step.name[1:4], x, y) for x, y in pairs(lanes))


@define("v?dp{ps,pd}")
@by_blocks(2)
def dot_product(step: Step, a: Term, b: Term, block: int) -> Term:
    """Which NaN reaches which lane is up to the processor."""
    lane, control, zero = step.lane, step.immediate, bv.constant(0, step.lane)
    columns = enumerate(zip(bv.lanes(a, lane), bv.lanes(b, lane)))
    sums = [bv.fmul(x, y) if control >> 4 + n & 1 else zero for n, (x, y) in columns]
    while len(sums) > 1:
        sums = [bv.fadd(x, y) for x, y in pairs(sums)]
    return bv.concat(
        bv.with_nan(sums[0], step.processor.unspecified(lane)) if control >> n & 1 else zero
        for n in range(BLOCK // lane)
    )


_FUSED = re.compile(r"f(n?)m(addsub|subadd|add|sub)(\d*)..")
_SUBTRACTS = {"add": (0, 0), "sub": (1, 1), "addsub": (1, 0), "subadd": (0, 1)}
"""Whether even lanes do, and whether odd lanes do."""


@define("vf{,n}m{add,sub}{,132,213,231}{ps,pd,ss,sd} vfm{addsub,subadd}{,132,213,231}{ps,pd}")
def fused_multiply_add(step: Step) -> None:
    """FMA's digits number its factors and its addend. FMA4 has a destination besides."""
    step.require_nearest()
    parts = _FUSED.fullmatch(step.name)
    assert parts is not None
    negates, kind, order = parts.groups()
    sources = step.sources(3, step.lane if is_scalar(step) else None)
    columns = zip(*(bv.lanes(sources[int(digit) - 1], step.lane) for digit in order or "123"))
    lanes = []
    for n, (a, b, c) in enumerate(columns):
        factor, addend = bv.fneg(a) if negates else a, bv.fneg(c) if _SUBTRACTS[kind][n % 2] else c
        lanes.append(with_first_nan(bv.fma(factor, b, addend), a, b, c))
    if is_scalar(step):
        lanes.append(step.read(step.destination)[step.lane :] if order else cleared_lanes(step))
    step.result(bv.concat(lanes))


def cleared_lanes(step: Step) -> Term:
    """What follows the result of a scalar instruction of XOP or FMA4."""
    return step.processor.assumed(bv.constant(0, BLOCK - step.lane))


def _unordered(a: Term, b: Term) -> Term:
    return bv.is_nan(a) | bv.is_nan(b)


_PREDICATES: tuple[Callable[[Term, Term], Term], ...] = (
    *(bv.feq, bv.flt, bv.fle, _unordered),
    lambda a, b: ~(bv.flt(a, b) | bv.flt(b, a)),
    lambda a, b: ~bv.fle(b, a),
    lambda a, b: ~bv.flt(b, a),
    lambda a, b: FALSE,
)
"""By bits 0, 1 and 3 of the immediate. Bit 2 inverts, and bit 4 only changes what is signalled."""


@define("v?cmp{ps,pd,ss,sd}")
@by_floats(2)
def compare(step: Step, a: Term, b: Term) -> Term:
    control = step.immediate & (15 if step.form.is_vex else 7)
    holds = _PREDICATES[control & 3 | control >> 3 << 2](a, b)
    return bv.repeat(~holds if control & 4 else holds, a.width)


@define("v?{,u}comi{ss,sd}")
def compare_to_flags(step: Step) -> None:
    a, b = step.sources(2, step.lane)
    unordered = _unordered(a, b)
    set_only(step, p=unordered, e=bv.feq(a, b) | unordered, b=~bv.fle(b, a), be=~bv.flt(b, a))


def converted(x: Term, width: int, way: Rounding = "roundeven") -> Term:
    """A NaN keeps its sign and the top of its payload."""
    fraction, growth = x[: _FRACTION_BITS[x.width]], _FRACTION_BITS[width] - _FRACTION_BITS[x.width]
    payload = bv.zext(fraction, width) << growth if growth > 0 else fraction[-growth:]
    like = bv.concat([bv.zext(payload, width - 1), x[-1]])
    is_narrowed = (x.width, width) == (64, 32)
    result = rounding.narrowed(x, way) if is_narrowed else bv.fconvert(x, width, way)
    return bv.with_nan(result, like)


def _to_integer(step: Step, x: Term, width: int) -> Term:
    """What does not fit gives the least integer, or if it is unsigned, the greatest."""
    if not step.name.startswith("cvtt"):
        x = bv.fround(x, step.rounding)
    is_signed = "u" not in step.name
    otherwise = 1 << (width - 1) if is_signed else -1
    return bv.select(bv.fits_int(x, width, is_signed), bv.to_int(x, width, is_signed), otherwise)


def _from_integer(step: Step, x: Term) -> Term:
    return rounding.from_int(x, step.lane, "u" not in step.name, step.rounding)


@define("v?cvt{ps2pd,pd2ps} vcvt{ph2ps,ps2ph}")
def convert_floats(step: Step) -> None:
    source, result = converted_widths(step.name)
    way = immediate_rounding(step) if step.form.immediates else step.rounding
    convert_lanes(step, source, result, lambda x: converted(x, result, way))


@define("v?cvt{ss2sd,sd2ss}")
def convert_float(step: Step) -> None:
    source, result = converted_widths(step.name)
    replace_lowest(step, converted(step.read(step.operands[-1], source), result, step.rounding))


@define("v?cvtdq2{ps,pd}")
def convert_from_integers(step: Step) -> None:
    convert_lanes(step, *converted_widths(step.name), lambda x: _from_integer(step, x))


@define("v?cvtsi2{ss,sd}")
def convert_from_integer(step: Step) -> None:
    replace_lowest(step, _from_integer(step, step.source()))


@define("v?cvt{,t}{ps,pd}2dq")
def convert_to_integers(step: Step) -> None:
    source, result = converted_widths(step.name)
    convert_lanes(step, source, result, lambda x: _to_integer(step, x, result))


@define("v?cvt{,t}{ss,sd}2si")
def convert_to_integer(step: Step) -> None:
    x = step.read(step.operands[1], LANE_BITS[step.name.partition("2")[0][-2:]])
    step.result(_to_integer(step, x, step.width))
