"""Simplification by demanded bits and lanes. A result need only agree on the bits that are read.

Lanes that are dropped become undef and not poison, since a user with wider lanes would spread that.
"""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import constant_lanes, is_plain_load, negated, splat_value
from dag.analysis.value_tracking import known_lanes, known_masks
from dag.combines.logic import bypass_logic
from dag.graph import Dag
from dag.node import UNDEF, ZERO, Bits, Node
from dag.rules import Rules, Stage
from dag.types import ones

rules = Rules()


def _in_any_lane(node: Node, demanded: int) -> int:
    bits = 0
    for lane in node.type.split(demanded):
        bits |= lane
    return bits


@rules.on(at=Stage.DEMANDED)
def demanded_bits_known(dag: Dag, node: Node, demanded: int) -> Node | None:
    """A value whose demanded bits are all known → a constant."""
    if not demanded:
        return dag.undef(node.type)
    found = known_masks(node)
    if demanded & ~(found.zero | found.one):
        return None
    unread = node.type.join([-(not lane) for lane in node.type.split(demanded)])
    return dag.bits(node.type, Bits(found.one, unread))


@rules.on(ops.LOAD, at=Stage.DEMANDED)
def undemanded_load(dag: Dag, node: Node, demanded: int) -> Node | None:
    """A load of which nothing is read → undef; of which the upper half is not → a narrower one."""
    if not is_plain_load(node):
        return None
    if not demanded:
        return dag.undef(node.type)
    size = node.type.size // 2
    if node.type.is_vector and size in dag.machine.vector_sizes and not demanded >> size:
        if (
            node.type.lanes % 2 == 0
            and 8 * node.access.bytes >= size
            and node.type.has_regular_lanes
        ):
            half = dag.load_part(node, node.type.with_size(size), 0, size // 8)
            return dag.subvector(half, 0, node.type.lanes)
    return None


@rules.on(*ops.LOGIC, at=Stage.DEMANDED)
def undemanded_logic(dag: Dag, node: Node, demanded: int) -> Node | None:
    """and x, y → x, if it changes no demanded bit. Likewise or, and xor."""
    return bypass_logic(node, demanded)


@rules.on(ops.SHUFFLE, ops.BUILD_VECTOR, ops.INSERT, at=Stage.DEMANDED)
def undemanded_lanes(dag: Dag, node: Node, demanded: int) -> Node | None:
    """The lanes of a shuffle, BUILD_VECTOR or insert that nothing reads → undef."""
    read = node.type.split(demanded)
    if node.op is ops.SHUFFLE:
        mask = (
            index if bits or index < 0 and index != ZERO else UNDEF
            for index, bits in zip(node.mask, read)
        )
        return dag.permute(node.operands, mask)
    if node.op is ops.BUILD_VECTOR:
        return dag.rebuild(
            node, [x if bits else dag.undef(x.type) for x, bits in zip(node.operands, read)]
        )
    if read[node.immediate]:
        return None
    return dag.permute(node.operands[:1], (i if bits else UNDEF for i, bits in enumerate(read)))


@rules.on(ops.ZERO_EXTEND, ops.SIGN_EXTEND, ops.SIGN_EXTEND_INREG, at=Stage.DEMANDED)
def undemanded_extension(dag: Dag, node: Node, demanded: int) -> Node | None:
    """An extension whose new bits are not read → any_extend, or nothing."""
    [x], in_register = node.operands, node.op is ops.SIGN_EXTEND_INREG
    if _in_any_lane(node, demanded) >> (node.immediate if in_register else x.type.bits):
        return None
    if in_register:
        return x
    return dag.node(ops.ANY_EXTEND, node.type, x) if x.type.lanes == node.type.lanes else None


@rules.on(ops.SRA, ops.SHL, at=Stage.DEMANDED)
def shift_within_sign_bits(dag: Dag, node: Node, demanded: int) -> Node | None:
    """A shift → its operand, if only copies of the sign are read, before and after."""
    x, amount = node.operands[0], splat_value(node.operands[1])
    if node.op is ops.SHL and amount is None:
        return None
    lost = amount if node.op is ops.SHL and amount else 0
    for known, bits in zip(known_lanes(x), node.type.split(demanded)):
        if bits & ones(min(known.bits, known.bits - known.sign_bits + lost)):
            return None
    return x


@rules.on(ops.SHL, ops.SRL, at=Stage.DEMANDED)
def shift_by_difference(dag: Dag, node: Node, demanded: int) -> Node | None:
    """(x >> m) << n → one shift, if the bits that the first clears are not read. And vice versa."""
    inner, second = node.operands[0], splat_value(node.operands[1])
    if inner.op is not (ops.SRL if node.op is ops.SHL else ops.SHL) or second is None:
        return None
    x, first, every = inner.operands[0], splat_value(inner.operands[1]), node.type.lane_mask
    if first is None or max(first, second) >= node.type.bits:
        return None
    vacated = ones(second) if node.op is ops.SHL else every ^ every >> second
    if _in_any_lane(node, demanded) & vacated:
        return None
    return dag.apply(node.op if second > first else inner.op, x, abs(second - first))


@rules.on(ops.SUB, at=Stage.DEMANDED)
def undemanded_negation(dag: Dag, node: Node, demanded: int) -> Node | None:
    """0 - x → x, if only the lowest bit is read."""
    return negated(node) if _in_any_lane(node, demanded) == 1 else None


@rules.on(ops.SRA, ops.SIGN_EXTEND_INREG, at=Stage.DEMANDED)
def undemanded_sign_fill(dag: Dag, node: Node, demanded: int) -> Node | None:
    """sra → srl, if the bits shifted in are not read; sign_extend_inreg → shl, likewise."""
    x, bits, read = node.operands[0], node.type.bits, _in_any_lane(node, demanded)
    if node.op is ops.SIGN_EXTEND_INREG:
        return x << bits - node.immediate if read == node.type.sign_bit else None
    amount = splat_value(node.operands[1])
    if amount is None or amount >= bits or read >> (bits - amount):
        return None
    return x >> amount


@rules.on(*ops.SHIFTS, ops.MUL, ops.ROTL, at=Stage.DEMANDED)
def splat_in_demanded_lanes(dag: Dag, node: Node, demanded: int) -> Node | None:
    """A constant operand → a splat, if the lanes that are read agree."""
    x, constant = node.operands
    lanes = constant_lanes(constant)
    if lanes is None or splat_value(constant) is not None:
        return None
    values = {lane for lane, bits in zip(lanes, node.type.split(demanded)) if bits} - {None}
    if len(values) != 1:
        return None
    # Poison would spread from a lane that is shifted too far, though none of its bits is read.
    value = values.pop() or 0
    return None if node.op in ops.SHIFTS and value >= x.type.bits else dag.apply(node.op, x, value)


@rules.on(at=Stage.DEMANDED)
def narrow_to_low_half(dag: Dag, node: Node, demanded: int) -> Node | None:
    """An operation whose upper half is not read → one on vectors of half the size."""
    size, lanes = node.type.size // 2, node.type.lanes // 2
    if demanded >> size or size not in dag.machine.vector_sizes[:-1] or not node.op.is_lanewise:
        return None
    if not lanes or any(
        x.type.size != 2 * size or x.type.lanes != 2 * lanes for x in node.operands
    ):
        return None
    halves = (dag.subvector(operand, 0, lanes) for operand in node.operands)
    half = dag.node(node.op, node.type.with_lanes(lanes), *halves, attr=node.attr)
    return dag.subvector(half, 0, 2 * lanes)
