"""The floating-point intrinsics, with MXCSR as a program starts."""

from __future__ import annotations

from functools import partial

from dag import ops
from dag.machine import Intrinsic
from dag.node import ZERO, Node, Op
from dag.types import ValueType
from x86 import nodes
from x86.controls import PREDICATES, rounding
from x86.intrinsics import nodes as own
from x86.intrinsics.entries import Line, as_node, frozen

_SCALAR_TESTS = {"eq": "oeq", "lt": "olt", "le": "ole", "gt": "ogt", "ge": "oge", "neq": "une"}


def holds(condition: str, a: Node, b: Node) -> Node:
    if condition in ("true", "false"):
        return a.dag.constant(a.type.with_bits(1), int(condition == "true"))
    return a.dag.node(ops.SETCC, a.type.with_bits(1), a, b, attr=condition)


def _compare(type_: ValueType, a: Node, b: Node, control: int) -> Node:
    """Bit 4 only says which NaN raises an exception."""
    found = holds(PREDICATES[control & 15], a, b)
    return a.dag.resize(found, type_.bits, ops.SIGN_EXTEND).bitcast(type_)


def _compare_low_lane(type_: ValueType, a: Node, b: Node, control: int) -> Node:
    dag, predicate = a.dag, control & 15
    if predicate < 8 or ("avx" in dag.features and predicate % 4 != 3):
        return dag.apply(own.FSETCC, a, b, attr=predicate)
    return dag.permute([a, _compare(type_, a, b, control)], (type_.lanes, *range(1, type_.lanes)))


def _test_low_lane(condition: str, type_: ValueType, a: Node, b: Node) -> Node:
    dag = a.dag
    return dag.resize(holds(condition, dag.extract(a, 0), dag.extract(b, 0)), type_.bits)


def _round(type_: ValueType, x: Node, control: int) -> Node:
    return x.dag.apply(rounding(control), x)


def _convert_low_lane(op: Op, type_: ValueType, x: Node) -> Node:
    return x.dag.node(op, type_, x.dag.extract(x, 0))


def _fraction_of_low_lane(type_: ValueType, x: Node) -> Node:
    return x.dag.permute([x.dag.apply(own.VFRCZ, x)], (0, *[ZERO] * (type_.lanes - 1)))


def _forms(name: str, signature: str, packed: Intrinsic, scalar: Intrinsic) -> list[Line]:
    return [
        (f"sse.{name}.ps sse2.{name}.pd avx.{name}.{{ps,pd}}.256", signature, packed),
        (f"sse.{name}.ss sse2.{name}.sd", signature, scalar),
    ]


def _conversions(name: str, op: Op, padded: Op) -> list[Line]:
    scalar = partial(_convert_low_lane, op)
    return [
        (f"sse.{name}ss2si", "i32 f", scalar),
        (f"sse.{name}ss2si64", "i64 f", scalar),
        (f"sse2.{name}sd2si", "i32 g", scalar),
        (f"sse2.{name}sd2si64", "i64 g", scalar),
        (f"sse2.{name}ps2dq avx.{name}.ps2dq.256", "d f", as_node(op)),
        (f"sse2.{name}pd2dq", "d g", frozen(as_node(padded))),
        (f"avx.{name}.pd2dq.256", "D g", as_node(op)),
    ]


TABLE: list[Line] = [
    *_forms("min", "t t t", as_node(nodes.FMIN), as_node(own.FMINS)),
    *_forms("max", "t t t", as_node(nodes.FMAX), as_node(own.FMAXS)),
    *_forms("cmp", "t t t #i8", _compare, _compare_low_lane),
    *(
        (f"sse.{{,u}}comi{name}.ss sse2.{{,u}}comi{name}.sd", "i32 t t", partial(_test_low_lane, c))
        for name, c in _SCALAR_TESTS.items()
    ),
    ("sse3.hadd.{ps,pd} avx.hadd.{ps,pd}.256", "t t t", as_node(nodes.FHADD)),
    ("sse3.hsub.{ps,pd} avx.hsub.{ps,pd}.256", "t t t", as_node(nodes.FHSUB)),
    ("sse3.addsub.{ps,pd} avx.addsub.{ps,pd}.256", "t t t", as_node(nodes.ADDSUB)),
    ("fma.vfmaddsub.{ps,pd}{,.256}", "t t t t", as_node(nodes.FMADDSUB)),
    ("sse41.dp{ps,pd} avx.dp.ps.256", "t t t #i8", frozen(as_node(own.DPP))),
    ("sse41.round.{ps,pd} avx.round.{ps,pd}.256", "t t #i32", _round),
    ("sse41.round.{ss,sd}", "t t t #i32", as_node(own.ROUNDS)),
    *_conversions("cvt", nodes.CVTP2SI, own.CVTPD2DQ),
    *_conversions("cvtt", nodes.CVTTP2SI, own.CVTTPD2DQ),
    ("sse2.cvtpd2ps", "f g", frozen(as_node(own.VFPROUND))),
    ("avx.cvt.pd2.ps.256", "F g", as_node(ops.FP_ROUND)),
    ("sse2.cvtsd2ss", "f f g", as_node(own.VFPROUNDS)),
    ("vcvtps2ph.{128,256}", "W f #i32", frozen(as_node(own.CVTPS2PH))),
    ("xop.vfrcz.{ps,pd}{,.256}", "t t", as_node(own.VFRCZ)),
    ("xop.vfrcz.{ss,sd}", "t t", _fraction_of_low_lane),
]
