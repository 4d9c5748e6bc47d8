"""Floating-point conversions. The instructions keep the width of a lane, or double or halve it."""

from __future__ import annotations

from aarch64 import nodes
from dag import ops
from dag.combines.idioms import truncate_in_steps
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import next_power_of_two, ones

rules = Rules()


@rules.on(ops.FP_TO_SINT_SAT, ops.FP_TO_UINT_SAT, at=Stage.PROMOTE)
def saturate_after_converting(dag: Dag, node: Node) -> Node | None:
    """A saturating conversion to a narrow integer → one to a whole lane, and sqxtn or a clamp."""
    [x], bits, is_signed = node.operands, node.immediate, node.op is ops.FP_TO_SINT_SAT
    is_vector = node.type.lanes > 1
    width = max(x.type.bits if is_vector else 32, next_power_of_two(bits))
    if width == bits or bits > 64:
        return None
    result = dag.node(node.op, node.type.with_bits(width), x, attr=width)
    if is_vector and bits in (8, 16, 32):
        op = ops.TRUNCATE_SSAT_S if is_signed else ops.TRUNCATE_USAT_U
        result = truncate_in_steps(op, result, bits)
    elif is_signed:
        result = dag.apply(ops.SMAX, dag.apply(ops.SMIN, result, ones(bits - 1)), -1 << bits - 1)
    else:
        result = dag.apply(ops.UMIN, result, ones(bits))
    return dag.resize(result, node.type.bits)


@rules.on(ops.FP_TO_SINT, ops.FP_TO_UINT, ops.FP_TO_SINT_SAT, ops.FP_TO_UINT_SAT, at=Stage.SPLIT)
def convert_to_same_width(dag: Dag, node: Node) -> Node | None:
    """A conversion of floats to lanes of another width → fcvtl before it, or a truncation after."""
    [x] = node.operands
    if not x.type.is_vector or x.type.bits == node.type.bits:
        return None
    if x.type.bits < node.type.bits:
        return dag.rebuild(node, [dag.node(ops.FP_EXTEND, x.type.with_bits(64, True), x)])
    return dag.resize(dag.node(node.op, x.type.integer, x), 32) if node.attr is None else None


@rules.on(ops.SINT_TO_FP, ops.UINT_TO_FP, at=Stage.SPLIT)
def convert_from_same_width(dag: Dag, node: Node) -> Node | None:
    """A conversion of narrow lanes to doubles → one of their extension."""
    [x] = node.operands
    if not x.type.is_vector or x.type.bits >= node.type.bits:
        return None
    extension = ops.SIGN_EXTEND if node.op is ops.SINT_TO_FP else ops.ZERO_EXTEND
    return dag.rebuild(node, [dag.resize(x, node.type.bits, extension)])


@rules.on(ops.FP16_TO_FP, ops.FP_TO_FP16, at=Stage.PROMOTE)
def convert_half_by_lanes(dag: Dag, node: Node) -> Node | None:
    """A scalar conversion of a half → the vector one, since halves stay in those registers."""
    [x] = node.operands
    if x.type.is_vector:
        return None
    vector = dag.build_vector(x.type.with_lanes(2), [x, dag.undef(x.type)])
    return dag.extract(dag.node(node.op, node.type.with_lanes(2), vector), 0)


@rules.on(ops.FP_TO_FP16, at=Stage.SPLIT)
def narrow_twice(dag: Dag, node: Node) -> Node | None:
    """double to half → fcvtxn, whose last bit says whether anything was lost, and fcvtn."""
    [x] = node.operands
    if x.type.bits != 64:
        return None
    return dag.rebuild(node, [dag.node(nodes.FCVTXN, x.type.with_bits(32, True), x)])


@rules.on(ops.FCOPYSIGN, at=Stage.LOWER)
def copy_sign_with_bit_select(dag: Dag, node: Node) -> Node | None:
    """fcopysign → bsl."""
    if not node.type.is_vector:
        return None
    size, sign = (x.as_integer() for x in node.operands)
    mask = dag.constant(size.type, size.type.sign_bit)
    return dag.apply(nodes.BSL, mask, sign, size).bitcast(node.type)
