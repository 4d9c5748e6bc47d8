"""Shifts, bit counts and bitwise selects."""

from __future__ import annotations

from aarch64 import nodes
from aarch64.registers import D_BITS
from aarch64.rules.reductions import across, add_pairs
from dag import ops
from dag.analysis.pattern_match import both_ways, inverted, is_zero, splat_value
from dag.byte_shuffles import byte_picks
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import i8, i32
from isel.legalize.unroll import to_vector

rules = Rules()


def _negated(value: Node) -> Node:
    return value.operands[1] if value.op is ops.SUB and is_zero(value.operands[0]) else -value


@rules.on(ops.SRL, ops.SRA, at=Stage.LOWER)
def shift_left_by_negative(dag: Dag, node: Node) -> Node | None:
    """A shift to the right by a vector → ushl or sshl by its negation."""
    x, amount = node.operands
    if amount.op is nodes.DUP:
        count = dag.rebuild(amount, [_negated(*amount.operands)])
    else:
        count = _negated(amount)
    return dag.apply(nodes.SHL[node.op is ops.SRA], x, count)


@rules.on(ops.ROTL, ops.FSHL, ops.FSHR, at=Stage.LOWER)
def funnel_with_ushl(dag: Dag, node: Node) -> Node | None:
    """A funnel shift by a vector → two ushl, which give zero for a count of the whole width."""
    high, low, amount = node.operands[0], *node.operands[-2:]
    bits = node.type.bits
    if not node.type.is_vector or splat_value(amount) is not None:
        return None
    amount = dag.freeze(amount) & bits - 1
    up, down = (bits - amount, -amount) if node.op is ops.FSHR else (amount, amount - bits)
    return dag.apply(nodes.SHL[False], high, up) | dag.apply(nodes.SHL[False], low, down)


@rules.on(ops.CTPOP, at=Stage.LOWER)
def count_bits_of_bytes(dag: Dag, node: Node) -> Node | None:
    """ctpop → cnt, and uaddlp or addv to sum the bytes of each lane."""
    [x] = node.operands
    if not x.type.is_vector:
        counts = across(ops.ADD, dag.apply(ops.CTPOP, to_vector(x, i8.with_size(D_BITS))))
        return dag.resize(dag.node(ops.EXTRACT, i32, counts, attr=0), x.type.bits)
    counts = dag.apply(ops.CTPOP, x.recut(8))
    while counts.type is not node.type:
        counts = add_pairs(counts)
    return counts


@rules.on(ops.CTLZ, at=Stage.LOWER)
def count_zeros_of_halves(dag: Dag, node: Node) -> Node | None:
    """ctlz of 64-bit lanes → that of the upper half, plus the lower's if the upper is zero."""
    [x] = node.operands
    counts = dag.apply(ops.CTLZ, x.recut(32)).bitcast(x.type)
    return add_pairs((counts & ~(dag.compare("ne", x >> 32, 0) >> 32)).recut(32))


@rules.on(ops.CTTZ, at=Stage.LOWER)
def count_zeros_reversed(dag: Dag, node: Node) -> Node | None:
    """cttz → ctlz of the reversed bits."""
    if node.type.bits == 64:
        return dag.apply(ops.CTPOP, ~node.operands[0] & node.operands[0] - 1)
    return dag.apply(ops.CTLZ, dag.apply(ops.BITREVERSE, *node.operands))


@rules.on(ops.OR, ops.XOR, at=Stage.TYPED)
def form_bit_select(dag: Dag, node: Node) -> Node | None:
    """(x & m) | (y & ~m), or ((x ^ y) & m) ^ y → bsl m, x, y."""
    # Whole bytes are left to the shuffle combines.
    for first, second in both_ways(node) if node.type.is_vector and not byte_picks(node) else ():
        if first.op is not ops.AND or not dag.has_one_use(first):
            continue
        for x, mask in both_ways(first):
            if node.op is ops.XOR and x.op is ops.XOR and second in x.operands:
                return dag.apply(nodes.BSL, mask, x.operands[x.operands[0] is second], second)
            for y, opposite in both_ways(second) if second.op is ops.AND else ():
                if inverted(opposite) is mask or (mask.op is ops.CONSTANT and ~mask is opposite):
                    return dag.apply(nodes.BSL, mask, x, y)
    return None


@rules.on(ops.VSELECT, at=Stage.LEGAL)
def select_other_arm(dag: Dag, node: Node) -> Node | None:
    """vselect (not c), x, y → vselect c, y, x, where lowering a comparison left the complement."""
    mask, a, b = node.operands
    opposite = inverted(mask)
    return opposite and dag.select(opposite, b, a)
