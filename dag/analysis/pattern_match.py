"""Questions that many rules ask about a node."""

from __future__ import annotations

from collections.abc import Sequence

from dag import ops
from dag.node import POISON, UNDEF, ZERO, Node
from dag.types import signed


def constant_lanes(node: Node) -> list[int | None] | None:
    """The lanes of a constant, with None for those that are wholly undef or poison."""
    if node.op is not ops.CONSTANT:
        return None
    type_, (value, undef, poison) = node.type, node.constant
    lanes = zip(type_.split(value), type_.split(undef | poison))
    return [None if free == type_.lane_mask else lane for lane, free in lanes]


def splat_value(node: Node) -> int | None:
    """The one value that every lane of a constant has, or may be taken to have."""
    if node.op is not ops.CONSTANT:
        return None
    type_, (value, undef, poison) = node.type, node.constant
    free, lane = undef | poison, value & type_.lane_mask
    if free:
        for other in type_.split(value):
            lane |= other
    return lane if type_.repeat(lane) & ~free == value else None


def signed_splat(node: Node) -> int | None:
    value = splat_value(node)
    return None if value is None else signed(value, node.type.bits)


def is_zero(node: Node) -> bool:
    return node.op is ops.CONSTANT and node.constant.value == 0


def is_all_ones(node: Node) -> bool:
    return node.op is ops.CONSTANT and sum(node.constant) == node.type.mask


def is_undefined(node: Node) -> bool:
    return node.op is ops.CONSTANT and node.constant.undef | node.constant.poison == node.type.mask


def without_bitcast(node: Node) -> Node:
    """Looks through a bitcast between vectors."""
    if node.op is ops.BITCAST and node.type.is_vector and node.operands[0].type.is_vector:
        return node.operands[0]
    return node


def is_sole_use(node: Node) -> bool:
    """Whether the node, and what it is a bitcast of, die with their user."""
    return node.dag.has_one_use(node) and node.dag.has_one_use(without_bitcast(node))


def inverted(node: Node) -> Node | None:
    """x, if the node is (not x)."""
    inner = without_bitcast(node)
    if inner.op is ops.XOR and is_all_ones(inner.operands[1]):
        return inner.operands[0].bitcast(node.type)
    return None


def negated(node: Node) -> Node | None:
    """x, if the node is (0 - x)."""
    return node.operands[1] if node.op is ops.SUB and is_zero(node.operands[0]) else None


def both_ways(node: Node) -> tuple[tuple[Node, Node], tuple[Node, Node]]:
    a, b = node.operands
    return (a, b), (b, a)


def base_and_offset(address: Node) -> tuple[Node, int]:
    offset = 0
    while address.op is ops.ADD and (step := signed_splat(address.operands[1])) is not None:
        address, offset = address.operands[0], offset + step
    return address, offset


def is_plain_load(node: Node) -> bool:
    """A load that may be narrowed, merged or dropped."""
    return node.op is ops.LOAD and not node.access.volatile


def splat_lane(node: Node) -> tuple[Node, int] | None:
    """A vector and a lane of it that every lane of the node may be taken to equal."""
    lanes = _splat_lanes(node, 4)
    if not lanes or node.op is ops.CONSTANT:
        return None
    return (
        (node.operands[0], node.mask[min(lanes)]) if node.op is ops.SHUFFLE else (node, min(lanes))
    )


def _splat_lanes(node: Node, depth: int) -> set[int]:
    """The defined lanes of a splat."""
    entries: Sequence[object]
    if node.op is ops.SHUFFLE and depth and len(node.operands) == 1 and ZERO not in node.mask:
        alike = _splat_lanes(node.operands[0], depth - 1)
        entries = [
            None if entry < 0 else "alike" if entry in alike else entry for entry in node.mask
        ]
    elif node.op is ops.SHUFFLE:
        entries = [None if entry in (UNDEF, POISON) else entry for entry in node.mask]
    elif node.op is ops.BUILD_VECTOR:
        entries = [None if is_undefined(scalar) else scalar for scalar in node.operands]
    elif node.op is ops.CONSTANT:
        entries = constant_lanes(node) or ()
    elif node.op in (ops.ADD, ops.SUB, *ops.LOGIC) and depth:
        a, b = (_splat_lanes(operand, depth - 1) for operand in node.operands)
        # An undef lane on one side may leave another value in that lane of the result.
        return (
            a if a == b or len(b) == node.type.lanes else b if len(a) == node.type.lanes else set()
        )
    else:
        return set()
    if len(set(entries) - {None}) != 1 or (node.op is ops.SHUFFLE and ZERO in entries):
        return set()
    return {lane for lane, entry in enumerate(entries) if entry is not None}
