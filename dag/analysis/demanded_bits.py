"""Which bits of each node are ever read."""

from __future__ import annotations

from collections.abc import Sequence

from dag import ops
from dag.analysis.pattern_match import constant_lanes
from dag.analysis.value_tracking import known_masks
from dag.node import Node
from dag.types import ones


def demanded_bits(order: Sequence[Node]) -> dict[Node, int]:
    """For nodes in postorder. One pass serves all the users of a node at once."""
    demands = dict.fromkeys(order, 0)
    defined = dict.fromkeys(order, 0)
    for node in reversed(order):
        if node.op.lane or node.op.picks:
            _keep_defined(node, demands, defined)
        for operand, bits in zip(node.operands, operand_demands(node, demands[node])):
            demands[operand] |= bits & operand.type.mask
    return demands


def _keep_defined(node: Node, demands: dict[Node, int], defined: dict[Node, int]) -> None:
    """Bits whose value nothing reads must still not turn poison, where a user would spread that.

    The upper bits of a `zext` are an example. So a node that can make poison keeps its operands.
    """
    needed, type_ = (demands[node] | defined[node]) & known_masks(node).poison, node.type
    if not needed:
        return
    if node.op.is_safe is not None and needed & ~demands[node]:
        lanes = zip(type_.split(demands[node]), type_.split(needed))
        demands[node] = type_.join([read or int(kept != 0) for read, kept in lanes])
    if node.op.picks is not None:
        reached = _through_picks(node, needed)
    elif node.op.bitwise:
        reached = [needed] * len(node.operands)
    else:
        reached = _through_lanes(node, needed, whole=True)
    for operand, bits in zip(node.operands, reached):
        defined[operand] |= bits


def operand_demands(node: Node, demanded: int) -> list[int]:
    op, operands = node.op, node.operands
    if op is ops.STORE:
        return [0, ones(8 * node.access.bytes), -1]
    if op is ops.COPY_TO_REG:
        return [0, node.register.used]
    if op.picks is not None:
        return _through_picks(node, demanded)
    if op.lane is None and op.demands is not None:
        types = enumerate(operand.type for operand in operands)
        return [type_.size and type_.repeat(op.demands(node, i, -1)) for i, type_ in types]
    if op.lane is None:
        return [-1] * len(operands)
    if op in (ops.AND, ops.OR) and operands[1].op is ops.CONSTANT:
        value, undef, poison = operands[1].constant
        return [demanded & (value | undef | poison if op is ops.AND else ~value), demanded]
    if op.bitwise:
        return [demanded] * len(operands)
    if op in ops.SHIFTS and (amounts := constant_lanes(operands[1])):
        lanes = zip(node.type.split(demanded), amounts)
        return [node.type.join([_through_shift(node, *lane) for lane in lanes]), -1]
    if op.reads is None and demanded == node.type.repeat(demanded) != 0:
        low_lanes = [ones(node.type.lanes * operand.type.bits) for operand in operands]
        lane = demanded & node.type.lane_mask
        return [
            operand.type.repeat(op.demands(node, index, lane) if op.demands else -1) & low
            for index, (operand, low) in enumerate(zip(operands, low_lanes))
        ]
    return _through_lanes(node, demanded)


def _through_picks(node: Node, demanded: int) -> list[int]:
    assert node.op.picks is not None
    unit, mask = node.op.picks(node)
    joined, unit_mask = 0, ones(unit)
    for index, source in enumerate(mask):
        if source >= 0:
            joined |= (demanded >> index * unit & unit_mask) << source * unit
    demands = []
    for operand in node.operands:
        demands.append(joined)
        joined >>= operand.type.size
    return demands


def _through_shift(node: Node, demanded: int, amount: int | None) -> int:
    if amount is None or amount >= node.type.bits:
        return demanded and -1
    if node.op is ops.SHL:
        return demanded >> amount
    copies_sign = node.op is ops.SRA and demanded << amount > node.type.lane_mask
    return demanded << amount | node.type.sign_bit * copies_sign


def _through_lanes(node: Node, demanded: int, whole: bool = False) -> list[int]:
    demands = [0] * len(node.operands)
    for lane, bits in enumerate(node.type.split(demanded)):
        for index, source in node.sources(lane) if bits else ():
            type_ = node.operands[index].type
            needed = node.op.demands(node, index, bits) if node.op.demands and not whole else -1
            demands[index] |= (needed & type_.lane_mask) << source * type_.bits
    return demands
