"""The floating-point instructions."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

from dag import ops
from dag.analysis.pattern_match import is_sole_use
from dag.node import Node
from dag.types import FLAGS, f32, f64, i16, i32, i64
from isel.patterns import ANY, Immediate, RowOptions
from x86 import nodes
from x86.registers import XMM, vector_sizes, view_for
from x86.table import BINARY, FLOATS, TERNARY, UNARY, Table, suffix

_PREDICATES = {"oeq": 0, "olt": 1, "ole": 2, "uno": 3, "une": 4, "uge": 5, "ugt": 6, "ord": 7}
_SWAPPED_PREDICATES = {"ogt": 1, "oge": 2, "ule": 5, "ult": 6}
_VEX_PREDICATES = {"ueq": 8, "one": 12}
_ROUNDING_MODES = {ops.FROUNDEVEN: 8, ops.FFLOOR: 9, ops.FCEIL: 10, ops.FTRUNC: 11}
_TO_INTEGER = ((ops.FP_TO_SINT, "cvtt"), (nodes.CVTTP2SI, "cvtt"), (nodes.CVTP2SI, "cvt"))
_FUSED_ORDERS = (
    ("132", "{d:v}, {2:v}, {1:v/v}", 0),
    ("213", "{d:v}, {1:v}, {2:v/v}", 0),
    ("231", "{d:v}, {0:v}, {1:v/v}", 2),
)


def _condition(names: dict[str, int]) -> Immediate:
    return lambda node: names.get(node.condition) if node.operands[0].type.is_float else None


def add_float_rows(t: Table) -> None:
    arithmetic = {ops.FADD: "add", ops.FSUB: "sub", ops.FMUL: "mul", ops.FDIV: "div"}
    arithmetic |= {nodes.FMIN: "min", nodes.FMAX: "max"}
    for lane in FLOATS:
        kind, memory = suffix(lane), f"x/{lane.bytes}"
        for op, name in arithmetic.items():
            t.packed(op, lane, f"{name}p#")
            asm = f"{name}s{kind} {{d:x}}, {{0:x!}}, {{1:{memory}}}"
            t.sse((op, ANY, ANY), lane, asm, commutes=op.commutes)
            if op in nodes.ON_FIRST_LANE:
                t.sse((nodes.ON_FIRST_LANE[op], ANY, ANY), lane.with_size(XMM), asm)
        t.packed(ops.FSQRT, lane, f"sqrtp# {UNARY}")
        t.sse((ops.FSQRT, ANY), lane, f"sqrts{kind} {{d:x}}, {{0:x!}}, {{0:x}}")
        for op, mode in _ROUNDING_MODES.items():
            t.packed(op, lane, f"roundp# {UNARY}, {mode}", "sse4.1")
            t.sse((op, ANY), lane, f"rounds{kind} {{d:x}}, {{0:x!}}, {{0:x}}, {mode}", "sse4.1")
        t.packed(nodes.FHADD, lane, "haddp#", "sse3")
        t.packed(nodes.FHSUB, lane, "hsubp#", "sse3")
        t.packed(nodes.ADDSUB, lane, "addsubp#", "sse3")
        direct = _PREDICATES | (_VEX_PREDICATES if "avx" in t.features else {})
        for names, operands in ((direct, BINARY), (_SWAPPED_PREDICATES, "{d:v}, {1:v!}, {0:v/v}")):
            asm = f"cmpp{kind} {operands}, {{2}}"
            t.packed(
                (ops.SETCC, ANY, ANY), lane.integer, asm, wide="avx", immediate=_condition(names)
            )
        t.sse((nodes.CMP, lane, ANY), FLAGS, f"ucomis{kind} {{0:x}}, {{1:{memory}}}")


def _in_memory(node: Node) -> bool:
    return node.op is ops.CONSTANT or (node.op is ops.LOAD and is_sole_use(node))


def _can_be_overwritten(node: Node) -> bool:
    return is_sole_use(node) and not _in_memory(node)


def _fused_order(node: Node) -> str:
    """Which form of an FMA instruction needs no copy, and leaves a load to be folded."""
    x, y, addend = node.operands
    is_carried = addend.op is ops.COPY_FROM_REG and addend.register.is_virtual
    if _can_be_overwritten(addend) and (is_carried or not any(map(_can_be_overwritten, (x, y)))):
        return "231"
    return "132" if _in_memory(x) or _in_memory(y) else "213"


def _has_order(order: str) -> Callable[[Node], bool]:
    return lambda node: _fused_order(node) == order


def add_fused_rows(t: Table) -> None:
    feature = "fma" if "fma" in t.features else "fma4"
    for op, name in zip(nodes.FUSED, ("madd", "msub", "nmadd", "nmsub", "maddsub", "msubadd")):
        pattern = (op, ANY, ANY, ANY)
        forms: list[tuple[str, str, RowOptions]] = [("", TERNARY, {})]
        if feature == "fma":
            forms = [
                (order, asm, {"tied": tied, "commutes": True, "when": _has_order(order)})
                for order, asm, tied in _FUSED_ORDERS
            ]
        for (order, asm, more), lane in product(forms, FLOATS):
            t.packed(pattern, lane, f"f{name}{order}p# {asm}", feature, **more)
            if op.is_lanewise:
                scalar = asm.replace("/v", f"/{lane.bytes}")
                t.sse(pattern, lane, f"f{name}{order}s{suffix(lane)} {scalar}", feature, **more)


def add_conversion_rows(t: Table) -> None:
    t.converting(ops.FP_EXTEND, f32, f64, "cvtps2pd")
    t.converting(ops.FP_ROUND, f64, f32, "cvtpd2ps")
    t.converting(ops.FP16_TO_FP, i16, f32, "cvtph2ps", "f16c")
    for size in vector_sizes(t.features):
        halves = i16.with_size(max(XMM, size // 2))
        asm = f"cvtps2ph {{d:{view_for(halves.size)}}}, {{0:v}}, 4"
        t.sse((ops.FP_TO_FP16, f32.with_size(size)), halves, asm, "f16c", size)
    for real in FLOATS:
        kind = suffix(real)
        t.converting(ops.SINT_TO_FP, i32, real, f"cvtdq2p{kind}")
        for op, name in _TO_INTEGER:
            t.converting(op, real, i32, f"{name}p{kind}2dq")
        for whole in (i32, i64):
            view = suffix(whole)
            upper_lanes = "{d:x}, " * ("avx" in t.features)
            asm = f"cvtsi2s{kind} {{d:x}}, {upper_lanes}{{0:{view}/{whole.bytes}}}"
            t.sse((ops.SINT_TO_FP, whole), real, asm)
            for op, name in _TO_INTEGER:
                t.sse((op, real), whole, f"{name}s{kind}2si {{d:{view}}}, {{0:x/{real.bytes}}}")
    t.sse((ops.FP_EXTEND, ANY), f64, "cvtss2sd {d:x}, {0:x!}, {0:x}")
    t.sse((ops.FP_ROUND, ANY), f32, "cvtsd2ss {d:x}, {0:x!}, {0:x}")
