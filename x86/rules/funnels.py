"""Rotations and funnel shifts of vectors."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import constant_lanes, splat_lane, splat_value
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from x86 import nodes
from x86.rules.multiply import unpacked
from x86.rules.shifts import count_from, power_of_two, shift_all

rules = Rules()
_FUNNELS = (ops.ROTL, ops.FSHL, ops.FSHR)


def _parts(node: Node) -> tuple[Node, Node, Node]:
    """The upper value, the lower one, and the count."""
    return node.operands[0], node.operands[-2], node.operands[-1]


def _pairs(high: Node, low: Node, half: int) -> Node:
    """The low or high eight bytes of each 128 bits, each pair as a word."""
    size = high.type.lanes
    bytes_ = (i // 16 * 16 + 8 * half + i % 16 // 2 + i % 2 * size for i in range(size))
    return high.dag.permute([low, high], bytes_).recut(16)


@rules.on(*_FUNNELS, at=Stage.LOWER)
def funnel_bytes_as_words(dag: Dag, node: Node) -> Node | None:
    """A funnel shift of bytes → a shift or a multiplication of each pair, as a word."""
    (high, low, amount), is_right = _parts(node), node.op is ops.FSHR
    if node.type.bits != 8 or splat_value(amount) is not None:
        return None
    words = [_pairs(high, low, half) for half in (0, 1)]
    if source := splat_lane(amount & 7):
        op = ops.SRL if is_right else ops.SHL
        words = [shift_all(op, x, count_from(*source)) for x in words]
        words = [x & 255 if is_right else x >> 8 for x in words]
    elif "xop" not in dag.features and (
        factors := power_of_two((~amount if is_right else amount) & 7)
    ):
        by_half = (unpacked(factors, half, False) << is_right for half in (0, 1))
        words = [x * y >> 8 for x, y in zip(words, by_half)]
    else:
        return None
    return dag.node(nodes.PACKUS, node.type, *words)


@rules.on(*_FUNNELS, at=Stage.LOWER)
def funnel_by_whole_width(dag: Dag, node: Node) -> Node | None:
    """A funnel shift by a variable → two shifts, which give zero for a count of the whole width."""
    (high, low, amount), bits = _parts(node), node.type.bits
    if not node.type.is_vector or bits == 8 or amount.op is ops.CONSTANT:
        return None
    if source := splat_lane(amount):
        count, kinds = count_from(*source) & bits - 1, nodes.SHIFT_ALL_BY
    elif dag.machine.has(nodes.SHIFT_EACH_BY[ops.SHL], node.type):
        count, kinds = amount & bits - 1, nodes.SHIFT_EACH_BY
    else:
        return None
    up, down = (bits - count, count) if node.op is ops.FSHR else (count, bits - count)
    return dag.apply(kinds[ops.SHL], high, up) | dag.apply(kinds[ops.SRL], low, down)


@rules.on(*_FUNNELS, at=Stage.LOWER)
def funnel_by_multiplying(dag: Dag, node: Node) -> Node | None:
    """A funnel shift of words or dwords → the low and the high half of products with 2^count."""
    (high, low, amount), bits = _parts(node), node.type.bits
    if not node.type.is_vector or bits not in (16, 32) or splat_value(amount) is not None:
        return None
    if "xop" in dag.features or dag.machine.has(nodes.SHIFT_EACH_BY[ops.SHL], node.type):
        return None
    if (lanes := constant_lanes(amount)) is not None:
        amount = dag.constant(node.type, (lane or 0 for lane in lanes))
    is_right = node.op is ops.FSHR
    factors = power_of_two((~amount if is_right else amount) & bits - 1)
    assert factors is not None
    factors <<= is_right
    result = high * factors | dag.apply(ops.MULHU, low, factors)
    return result | low & dag.compare("eq", factors, 0) if is_right else result
