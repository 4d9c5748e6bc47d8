"""The floating-point intrinsics of SSE to AVX2, FMA and F16C, with MXCSR as a program starts."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from bv import ieee
from bv.arrays import sign_bit
from ir.interpreter import fastmath, floats, integers, vectors
from ir.interpreter.context import Context, Operation, immediate, pure
from ir.interpreter.lanes import Lanes
from ir.interpreter.x86_integer import by_halves, horizontal, lanes_named_by

PREDICATES = (
    *("oeq", "olt", "ole", "uno", "une", "uge", "ugt", "ord"),
    *("ueq", "ult", "ule", "false", "one", "oge", "ogt", "true"),
)
_SCALAR_TESTS = {"eq": "oeq", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge", "neq": "une"}


def low_lane(function: Callable[..., Lanes]) -> Operation:
    """A scalar form, which keeps the upper lanes of its first operand."""
    return lambda at, a, *rest: vectors.replace_lanes(a, function(a[:1], *(x[:1] for x in rest)))


def _first_if(predicate: str, a: Lanes, b: Lanes) -> Lanes:
    return vectors.select(floats.compare(predicate, a, b), a, b)


def _compare(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    holds = floats.compare(PREDICATES[immediate(control) & 15], a, b)
    return integers.resize(holds, a.width, is_signed=True)


def _scalar_test(predicate: str, a: Lanes, b: Lanes) -> Lanes:
    return integers.resize(floats.compare(predicate, a[:1], b[:1]), 32)


def rounding_named_by(bits: int) -> str:
    return ("roundeven", "floor", "ceil", "trunc")[0 if bits & 4 else bits & 3]


def _round(a: Lanes, control: Lanes) -> Lanes:
    return floats.compute(ieee.ROUNDINGS[rounding_named_by(immediate(control))], a)


def _to_integer(rounding: str) -> Operation:
    """What does not fit becomes the lowest integer."""

    def operation(at: Context, a: Lanes) -> Lanes:
        a = a[: at.count]
        value = floats.to_integer(a, at.width, True, rounding)
        unfit = floats.does_not_fit(a, at.width, True, rounding)
        result = vectors.select(unfit, value.like(sign_bit(at.width)), value)
        return vectors.zero_padded(result, at.count)

    return operation


def _to_half(a: Lanes, control: Lanes) -> Lanes:
    halves = floats.compute(lambda x: ieee.narrow_with(x, rounding_named_by(immediate(control))), a)
    return vectors.zero_padded(halves, max(a.count, 8))


def negate_even(a: Lanes) -> Lanes:
    return vectors.where(np.arange(a.count) % 2 == 0, floats.negate(a), a)


def _dot_product(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    def half(x: Lanes, y: Lanes) -> Lanes:
        sources, targets = (lanes_named_by(immediate(control) >> at, x.count) for at in (4, 0))
        terms = vectors.where(sources, fastmath.multiply(x, y), x.like(0))
        return vectors.where(targets, vectors.fold(fastmath.add, terms), x.like(0))

    return by_halves(half, a, b)


def _forms(name: str, function: Callable[..., Lanes]) -> dict[str, Operation]:
    return {
        f"sse.{name}.ps sse2.{name}.pd avx.{name}.{{ps,pd}}.256": pure(function),
        f"sse.{name}.ss sse2.{name}.sd": low_lane(function),
    }


TABLE: dict[str, Operation] = {
    **_forms("min", partial(_first_if, "olt")),
    **_forms("max", partial(_first_if, "ogt")),
    **_forms("cmp", _compare),
    **{
        f"sse.{{,u}}comi{name}.ss sse2.{{,u}}comi{name}.sd": pure(_scalar_test, predicate)
        for name, predicate in _SCALAR_TESTS.items()
    },
    "sse3.hadd.{ps,pd} avx.hadd.{ps,pd}.256": horizontal(fastmath.add),
    "sse3.hsub.{ps,pd} avx.hsub.{ps,pd}.256": horizontal(fastmath.subtract),
    "sse3.addsub.{ps,pd} avx.addsub.{ps,pd}.256": lambda at, a, b: fastmath.add(a, negate_even(b)),
    "fma.vfmaddsub.{ps,pd}{,.256}": (
        lambda at, a, b, c: floats.compute(ieee.fma, a, b, negate_even(c))
    ),
    "sse41.dp{ps,pd} avx.dp.ps.256": pure(_dot_product),
    "sse41.round.{ps,pd} avx.round.{ps,pd}.256": pure(_round),
    "sse41.round.{ss,sd}": low_lane(lambda a, b, control: _round(b, control)),
    **{
        f"sse.{name}ss2si{{,64}} sse2.{name}{{sd2si,sd2si64,ps2dq,pd2dq}} "
        f"avx.{name}.{{ps,pd}}2dq.256": _to_integer(rounding)
        for name, rounding in (("cvt", "roundeven"), ("cvtt", "trunc"))
    },
    "sse2.cvtpd2ps avx.cvt.pd2.ps.256": lambda at, a: vectors.zero_padded(floats.convert(a, 32), 4),
    "sse2.cvtsd2ss": low_lane(lambda a, b: floats.convert(b, 32)),
    "vcvtps2ph.{128,256}": pure(_to_half),
}
