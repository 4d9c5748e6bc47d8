"""The value of one node, given those of its operands."""

from __future__ import annotations

from collections.abc import Sequence

from dag import ops
from dag.node import POISON, UNDEF, Bits, Node, Picks
from dag.types import ones


def evaluate(node: Node, operands: Sequence[Bits]) -> Bits:
    """Works on the value that undef bits happen to hold, and marks what depends on that."""
    op = node.op
    if op is ops.BITCAST:
        return operands[0]
    if op is ops.FREEZE:
        return Bits(operands[0].value, operands[0].undef | operands[0].poison)
    if op.picks is not None:
        picks = op.picks(node)
        value, undef, poison = (pick(node, picks, plane) for plane in zip(*operands))
        return Bits(value, undef | marked(picks, UNDEF), poison | marked(picks, POISON))
    if op.bitwise:
        return _evaluate_bitwise(node, *operands)
    return _evaluate_lanes(node, operands)


def pick(node: Node, picks: Picks, operands: Sequence[int]) -> int:
    """Moves the bits of the operands as the node does. What it does not pick is zero."""
    joined = 0
    for operand, value in zip(reversed(node.operands), reversed(operands)):
        joined = joined << operand.type.size | value
    if not joined:
        return 0
    unit, mask, result = picks.unit, ones(picks.unit), 0
    for source in reversed(picks.mask):
        result = result << unit | (joined >> source * unit & mask if source >= 0 else 0)
    return result


def marked(picks: Picks, entry: int) -> int:
    """The bits of the result for which the mask holds `entry`."""
    if entry not in picks.mask:
        return 0
    unit = picks.unit
    return sum(ones(unit) << i * unit for i, source in enumerate(picks.mask) if source == entry)


def _evaluate_bitwise(node: Node, *operands: Bits) -> Bits:
    function, mask = node.op.lane, node.type.mask
    assert function is not None
    cases: list[tuple[int, ...]] = [()]
    poison = 0
    for value, undef, operand_poison in operands:
        choices = (value, value ^ undef) if undef else (value,)
        cases = [(*case, choice) for case in cases for choice in choices]
        poison |= operand_poison
    result, *others = ((function(node, *case) or 0) & mask for case in cases)
    varies = 0
    for other in others:
        varies |= result ^ other
    return Bits(result, varies & ~poison, poison)


def _evaluate_lanes(node: Node, operands: Sequence[Bits]) -> Bits:
    function, type_ = node.op.lane, node.type
    assert function is not None, f"{node.op} has no value"
    lanes = [
        list(zip(*(operand.type.split(plane) for plane in bits)))
        for operand, bits in zip(node.operands, operands)
    ]
    extension = -1 << node.operands[0].type.bits if node.op is ops.ANY_EXTEND else 0
    results = []
    for lane in range(type_.lanes):
        read = [lanes[operand][source] for operand, source in node.sources(lane)]
        value = function(node, *(value for value, _, _ in read)) if read else 0
        if node.op.selects and not read[0][1]:
            read = [read[0], read[1] if function(node, read[0][0], 1, 0) else read[2]]
        if any(poison for _, _, poison in read):
            results.append((value or 0, 0, -1))
        elif not read or any(undef for _, undef, _ in read):
            results.append((value or 0, -1, 0))
        else:
            results.append((0, 0, -1) if value is None else (value, extension, 0))
    return Bits(*(type_.join(list(plane)) for plane in zip(*results)))
