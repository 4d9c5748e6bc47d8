"""Floating-point conversions and extremes."""

from __future__ import annotations

from dag import floats, ops
from dag.analysis.pattern_match import constant_lanes
from dag.graph import Dag
from dag.node import UNDEF, ZERO, Node
from dag.rules import Rules, Stage
from dag.types import ValueType, f32, i32, i64
from isel.legalize.expand_vectors import in_halves
from isel.legalize.unroll import in_first_lane, to_vector
from x86 import nodes
from x86.registers import integer_size

rules = Rules()


def _add(x: Node, number: float) -> Node:
    return x.dag.apply(ops.FADD, x, x.dag.real(x.type, number))


def _spread(x: Node, type_: ValueType) -> Node:
    """The low lanes of x, zero-extended to the lanes of a type."""
    ratio = type_.bits // x.type.bits
    mask = (ZERO if lane % ratio else lane // ratio for lane in range(type_.lanes * ratio))
    return x.dag.permute([x], mask).bitcast(type_.integer)


def _low_parts(x: Node, type_: ValueType) -> Node:
    """The lanes of x, truncated to the low lanes of a type."""
    ratio = x.type.bits // type_.bits
    mask = (lane * ratio if lane < x.type.lanes else UNDEF for lane in range(type_.lanes))
    return x.dag.permute([x.bitcast(x.type.recut(type_.bits))], mask).bitcast(type_)


@rules.on(ops.UINT_TO_FP, at=Stage.LOWER)
def convert_from_unsigned(dag: Dag, node: Node) -> Node | None:
    """uint_to_fp → a signed conversion, or the bits placed in the significand of a large number."""
    [x], type_ = node.operands, node.type
    if not type_.is_vector:
        if x.type is i32:
            return dag.node(ops.SINT_TO_FP, type_, dag.resize(x, 64))
        if type_.bits == 64:
            return in_first_lane(dag, node)
        # Halving keeps the lost bit, so that the result is rounded only once.
        is_large = dag.compare("slt", x, 0)
        converted = dag.node(ops.SINT_TO_FP, type_, dag.select(is_large, x >> 1 | x & 1, x))
        doubling = dag.resize(x >> 63, type_.bits) << floats.FRACTION_BITS[type_.bits]
        return dag.extract(
            (to_vector(converted).as_integer() + to_vector(doubling)).recut(type_.bits, True), 0
        )
    fraction = floats.FRACTION_BITS[type_.bits]
    if x.type.bits < type_.bits:
        return _add(
            (_spread(x, type_) | floats.encode(2.0**fraction, 64)).bitcast(type_), -(2.0**fraction)
        )
    if x.type.bits > type_.bits:
        return None
    half = type_.bits // 2
    low_base, high_base = 2.0**fraction, 2.0 ** (fraction + half)
    low = (x & (1 << half) - 1 | floats.encode(low_base, type_.bits)).bitcast(type_)
    high = (x >> half | floats.encode(high_base, type_.bits)).bitcast(type_)
    return dag.apply(ops.FADD, _add(high, -high_base - low_base), low)


@rules.on(ops.FP_TO_UINT, at=Stage.LOWER)
def convert_to_unsigned(dag: Dag, node: Node) -> Node | None:
    """fp_to_uint → a signed conversion, and another, less half the range, where that overflows."""
    [x], type_ = node.operands, node.type
    if type_ is i32:
        return dag.resize(dag.node(ops.FP_TO_SINT, i64, x), 32)
    if type_.is_vector and type_.bits == 64:
        return None
    small, large = (
        dag.node(nodes.CVTTP2SI, type_, y) for y in (x, _add(x, -(2.0 ** (type_.bits - 1))))
    )
    if type_.size > integer_size(dag.features):
        return dag.apply(nodes.BLENDV, small, small | large, small)
    return small | large & small.sra(type_.bits - 1)


def _is_never_nan(x: Node) -> bool:
    lanes = constant_lanes(x)
    if lanes is None:
        return x.op in (ops.SINT_TO_FP, ops.UINT_TO_FP)
    return not any(floats.is_nan(lane or 0, x.type.bits) for lane in lanes)


@rules.on(ops.FMINNUM, ops.FMAXNUM, at=Stage.LOWER)
def extreme_of_numbers(dag: Dag, node: Node) -> Node | None:
    """minnum x, y → minps, which gives its second operand for NaN, and a fix if that is the NaN."""
    (x, y), op = node.operands, nodes.FMIN if node.op is ops.FMINNUM else nodes.FMAX
    if node.attr or _is_never_nan(y):
        return dag.apply(op, x, y)
    return dag.select(dag.compare("uno", x, x), y, dag.apply(op, y, x))


@rules.on(ops.FMINIMUM, ops.FMAXIMUM, at=Stage.LOWER)
def extreme_with_nan(dag: Dag, node: Node) -> Node | None:
    """minimum x, y → minps both ways round: the two differ only for NaN and for zeros."""
    if not node.type.is_vector:
        return None
    x, y = node.operands
    op = nodes.FMIN if node.op is ops.FMINIMUM else nodes.FMAX
    one, other = dag.apply(op, x, y).as_integer(), dag.apply(op, y, x).as_integer()
    if node.op is ops.FMINIMUM:
        return (one | other).bitcast(node.type)
    return ((one | other) ^ (one ^ other) & node.type.sign_bit).bitcast(node.type)


@rules.on(ops.FP_TO_FP16, at=Stage.LOWER)
def round_double_to_odd(dag: Dag, node: Node) -> Node | None:
    """double to half → by way of a float whose last bit says whether anything was lost."""
    [x] = node.operands
    if x.type.bits != 64 or not x.type.is_vector:
        return None
    lost, raw = (1 << 29) - 1, x.as_integer()
    odd = ((raw & lost) + lost | raw) & ~lost
    return dag.rebuild(
        node,
        [dag.node(ops.FP_ROUND, dag.vector_holding(f32, x.type.size // 2), odd.bitcast(x.type))],
    )


@rules.on(ops.FP16_TO_FP, ops.FP_TO_FP16, at=Stage.LOWER)
def convert_half_in_vector(dag: Dag, node: Node) -> Node | None:
    """A scalar conversion of a half → the vector one; without AVX2, on 128 bits at a time."""
    [x] = node.operands
    if node.type.is_vector:
        return (
            in_halves(dag, node)
            if max(x.type.size, node.type.size) > integer_size(dag.features)
            else None
        )
    vector = to_vector(x)
    if node.op is ops.FP16_TO_FP:
        return dag.extract(dag.node(node.op, vector.type.recut(32, True), vector.recut(16)), 0)
    return dag.node(
        ops.EXTRACT, node.type, dag.node(node.op, vector.type.recut(16), vector), attr=0
    )


@rules.on(ops.FP16_TO_FP, at=Stage.LOWER)
def widen_half(dag: Dag, node: Node) -> Node | None:
    """half to float without F16C → the same fields in a float, scaled to the other bias."""
    half = _spread(node.operands[0], node.type)
    size = half & 0x7FFF
    scaled = dag.apply(ops.FMUL, (size << 13).bitcast(node.type), dag.real(node.type, 2.0**112))
    special = dag.compare("sgt", size, 0x7BFF) & floats.infinity(32)
    return (scaled.as_integer() | special | (half ^ size) << 16).bitcast(node.type)


@rules.on(ops.FP_TO_FP16, at=Stage.LOWER)
def narrow_to_half(dag: Dag, node: Node) -> Node | None:
    """float to half without F16C → rounding in integers, or by an addition for tiny numbers."""
    [x] = node.operands
    raw = x.as_integer()
    size = raw & 0x7FFFFFFF
    capped = dag.apply(nodes.FMIN, size.bitcast(x.type), dag.real(x.type, 65536)).as_integer()
    normal = capped + (capped >> 13 & 1) + (0xFFF - (112 << 23)) >> 13
    tiny = _add(size.bitcast(x.type), 0.5).as_integer()
    half = dag.select(dag.compare("slt", size, floats.encode(2.0**-14, 32)), tiny, normal)
    return _low_parts(half | dag.compare("uno", x, x) & 0x200 | (raw ^ size) >> 16, node.type)
