"""The floating-point intrinsics of SSE to AVX2, FMA and F16C, with MXCSR as a program starts."""

from __future__ import annotations

from functools import partial

import bv
from bv import Rounding, Term
from difftest.prove.behaviour import Lane
from difftest.prove.ir import float_bits, floats, lanes
from difftest.prove.ir.context import Context, Operation
from difftest.prove.ir.floats import per_lane
from difftest.prove.ir.lanes import Row, apply, each, immediate, zero_padded
from difftest.prove.ir.x86_integer import by_halves, neighbours, zeroed

_PREDICATES = "oeq olt ole uno une uge ugt ord ueq ult ule false one oge ogt true".split()
_SCALAR_TESTS = {"eq": "oeq", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge", "neq": "une"}
_ROUNDINGS: tuple[Rounding, ...] = ("roundeven", "floor", "ceil", "trunc")


def _first_if(predicate: str, at: Context, a: Lane, b: Lane) -> Lane:
    return lanes.select(apply(partial(float_bits.compare, predicate), a, b), a, b)


def _compare(at: Context, a: Lane, b: Lane, control: Lane) -> Lane:
    predicate = _PREDICATES[immediate((control,)) & 15]
    return apply(lambda x, y: bv.repeat(float_bits.compare(predicate, x, y), x.width), a, b)


def _scalar_test(predicate: str, at: Context, a: Row, b: Row) -> Row:
    return each(lambda x, y: bv.zext(float_bits.compare(predicate, x, y), 32), a[:1], b[:1])


def _rounding(control: Lane) -> Rounding:
    bits = immediate((control,))
    return _ROUNDINGS[0 if bits & 4 else bits & 3]


def _round(at: Context, a: Lane, control: Lane) -> Lane:
    return floats.result(at, [a], bv.fround(a.bits, _rounding(control)))


def _to_integer(rounding: Rounding, at: Context, row: Row) -> Row:
    """What does not fit becomes the least integer."""

    def formula(x: Term) -> Term:
        bits, is_unfit = float_bits.to_integer(True, at.width, float_bits.rounded(rounding, x))
        return bv.select(is_unfit, 1 << (at.width - 1), bits)

    return zero_padded(each(formula, row[: at.count]), at.count)


def _to_half(at: Context, row: Row, control: Row) -> Row:
    halves = (floats.result(at, [x], bv.fconvert(x.bits, 16, _rounding(*control))) for x in row)
    return zero_padded(tuple(halves), 8)


def _even_negated(row: Row) -> Row:
    return tuple(lane if index % 2 else floats.negated(lane) for index, lane in enumerate(row))


def _dot_product(at: Context, a: Row, b: Row, control: Row) -> Row:
    def half(x: Row, y: Row) -> Row:
        products = tuple(floats.compute(bv.fmul, at, *pair) for pair in zip(x, y))
        terms = zeroed(products, immediate(control) >> 4)
        sums = (lanes.fold(partial(floats.compute, bv.fadd, at), terms) for _ in x)
        return zeroed(tuple(sums), immediate(control))

    return by_halves(half, a, b)


def _forms(name: str, function: floats.OnLanes) -> dict[str, Operation]:
    """A scalar form keeps the upper lanes of its first operand."""
    return {
        f"sse.{name}.ps sse2.{name}.pd avx.{name}.{{ps,pd}}.256": per_lane(function),
        f"sse.{name}.ss sse2.{name}.sd": (
            lambda at, a, *rest: (function(at, a[0], *(row[0] for row in rest)), *a[1:])
        ),
    }


_ADD, _SUBTRACT = per_lane(floats.add), per_lane(floats.subtract)
_FUSED = per_lane(floats.compute, bv.fma)

TABLE: dict[str, Operation] = {
    **_forms("min", partial(_first_if, "olt")),
    **_forms("max", partial(_first_if, "ogt")),
    **_forms("cmp", _compare),
    **{
        f"sse.{{,u}}comi{name}.ss sse2.{{,u}}comi{name}.sd": partial(_scalar_test, predicate)
        for name, predicate in _SCALAR_TESTS.items()
    },
    "sse3.hadd.{ps,pd} avx.hadd.{ps,pd}.256": lambda at, a, b: _ADD(at, *neighbours(a, b)),
    "sse3.hsub.{ps,pd} avx.hsub.{ps,pd}.256": lambda at, a, b: _SUBTRACT(at, *neighbours(a, b)),
    "sse3.addsub.{ps,pd} avx.addsub.{ps,pd}.256": lambda at, a, b: _ADD(at, a, _even_negated(b)),
    "fma.vfmaddsub.{ps,pd}{,.256}": lambda at, a, b, c: _FUSED(at, a, b, _even_negated(c)),
    "sse41.dp{ps,pd} avx.dp.ps.256": _dot_product,
    "sse41.round.{ps,pd} avx.round.{ps,pd}.256": per_lane(_round),
    "sse41.round.{ss,sd}": lambda at, a, b, control: (_round(at, b[0], *control), *a[1:]),
    **{
        f"sse.{name}ss2si{{,64}} sse2.{name}{{sd2si,sd2si64,ps2dq,pd2dq}} "
        f"avx.{name}.{{ps,pd}}2dq.256": partial(_to_integer, rounding)
        for name, rounding in (("cvt", _ROUNDINGS[0]), ("cvtt", _ROUNDINGS[3]))
    },
    "sse2.cvtpd2ps avx.cvt.pd2.ps.256": (
        lambda at, a: zero_padded(tuple(floats.convert(at, lane) for lane in a), 4)
    ),
    "sse2.cvtsd2ss": lambda at, a, b: (floats.convert(at, b[0]), *a[1:]),
    "vcvtps2ph.{128,256}": _to_half,
}
