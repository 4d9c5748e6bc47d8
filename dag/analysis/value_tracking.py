"""computeKnownBits, ComputeNumSignBits and the never-poison query.

Nodes are immutable, so each is analysed once, for all its lanes and with no limit on depth. The
facts are masks over the whole value, which a bitcast leaves as they are.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

from dag import ops
from dag.analysis import known_bits as known
from dag.analysis.known_bits import Known
from dag.eval.evaluate import marked, pick
from dag.node import POISON, UNDEF, ZERO, Node, postorder
from dag.types import ValueType, ones


class Facts(NamedTuple):
    """The first three hold for each bit unless it is poison."""

    zero: int = 0
    one: int = 0
    alike: int = 0
    """The bits that equal the next higher one."""
    poison: int = 0
    """The bits that may be poison."""
    undef: int = 0
    """The bits that may be undef."""


def facts(node: Node) -> Facts:
    if node.facts is None:
        for pending in postorder(node, lambda n: n.facts is not None or _settle_leaf(n)):
            pending.facts = _analyse(pending)
    assert node.facts is not None
    return node.facts


def known_lanes(node: Node) -> list[Known]:
    type_, (zero, one, alike, _, _) = node.type, facts(node)
    bits = type_.bits
    if _is_uniform(node):
        mask = type_.lane_mask
        return [Known(bits, zero & mask, one & mask, _copies(alike, bits))] * type_.lanes
    lanes = zip(type_.split(zero), type_.split(one), type_.split(alike))
    return [Known(bits, zero, one, _copies(alike, bits)) for zero, one, alike in lanes]


def known_bits(node: Node, demanded_lanes: Iterable[int] | None = None) -> Known:
    """What holds for each of the demanded lanes, unless it is poison."""
    lanes = known_lanes(node)
    if demanded_lanes is not None:
        lanes = [lanes[lane] for lane in demanded_lanes] or lanes
    return reduce(known.either, set(lanes))


def sign_bits(node: Node, demanded_lanes: Iterable[int] | None = None) -> int:
    return known_bits(node, demanded_lanes).sign_bits


def is_mask(node: Node) -> bool:
    """Whether each lane is all zeros or all ones."""
    return sign_bits(node) == node.type.bits


def is_never_poison(node: Node, bits: int = -1) -> bool:
    return not facts(node).poison & bits


def _copies(alike: int, bits: int) -> int:
    return bits - (~alike & ones(bits - 1)).bit_length()


def _is_uniform(node: Node) -> bool:
    type_, (zero, one, alike, poison, undef) = node.type, facts(node)
    planes = zero, one, alike and alike & ~type_.repeat(type_.sign_bit), poison, undef
    return all(plane == type_.repeat(plane) for plane in planes if plane)


def _settle_leaf(node: Node) -> bool:
    """What comes from a register or from memory is plain bits, and so never poison."""
    if node.op.lane or node.op.picks:
        return False
    mask = node.type.mask
    if node.op is ops.CONSTANT:
        value, undef, poison = node.attr
        node.facts = _with_alike(Facts(mask & ~(value | undef | poison), value, 0, poison, undef))
    elif node.op is ops.LOAD:
        node.facts = _with_alike(Facts(mask & ~ones(8 * node.attr.bytes)))
    elif node.op is ops.COPY_FROM_REG and node.attr.may_be_asserted:
        node.facts = Facts(poison=mask)
    elif node.op is ops.FRAME_INDEX and node.attr.area == "local":
        node.facts = Facts(node.attr.align - 1)
    else:
        node.facts = Facts()
    return True


def _with_alike(found: Facts) -> Facts:
    zero, one, alike, poison, undef = found
    return Facts(zero, one, alike | zero & zero >> 1 | one & one >> 1, poison, undef)


def _analyse(node: Node) -> Facts:
    operands = [facts(operand) for operand in node.operands]
    if node.op is ops.BITCAST:
        return operands[0]
    if node.op is ops.FREEZE:
        zero, one, alike, poison, _ = operands[0]
        return Facts(zero & ~poison, one & ~poison, alike & ~poison & ~(poison >> 1))
    if node.op.picks is not None:
        return _analyse_picks(node, operands)
    if node.op.bitwise:
        return _analyse_bitwise(node, operands)
    if node.op.known is None and not any(found.poison | found.undef for found in operands):
        complete = node.op.reads is not None or node.type.lanes <= node.operands[0].type.lanes
        if node.op.is_safe is None and complete:
            return Facts()
    return _analyse_lanes(node, operands)


def _analyse_picks(node: Node, operands: list[Facts]) -> Facts:
    assert node.op.picks is not None
    picks = node.op.picks(node)
    unit, mask = picks
    zero, one, alike, poison, undef = (pick(node, picks, plane) for plane in zip(*operands))
    if alike:
        for index, (source, above) in enumerate(zip(mask, [*mask[1:], UNDEF])):
            top = 1 << (index + 1) * unit - 1
            if source >= 0 and above == source and ~alike >> index * unit & ones(unit - 1) == 0:
                alike |= top
            elif above != source + 1:
                alike &= ~top
    zero |= marked(picks, ZERO)
    poison |= marked(picks, POISON)
    return _with_alike(Facts(zero, one, alike, poison, undef | marked(picks, UNDEF)))


def _analyse_bitwise(node: Node, operands: list[Facts]) -> Facts:
    assert node.op.known is not None
    whole = node.op.known(node, *(Known(node.type.size, f.zero, f.one) for f in operands))
    alike, poison, undef = node.type.mask, 0, 0
    for found in operands:
        alike, poison, undef = alike & found.alike, poison | found.poison, undef | found.undef
    return _with_alike(
        Facts(whole.zero, whole.one, alike, poison, undef & ~whole.zero & ~whole.one)
    )


def _analyse_lanes(node: Node, operands: list[Facts]) -> Facts:
    type_ = node.type
    lanes = [
        list(zip(known_lanes(operand), operand.type.split(f.poison), operand.type.split(f.undef)))
        for operand, f in zip(node.operands, operands)
    ]
    if (
        node.op.reads is None
        and type_.lanes <= len(lanes[0])
        and all(map(_is_uniform, node.operands))
    ):
        return Facts(*map(type_.repeat, _analyse_lane(node, tuple(row[0] for row in lanes))))
    reads = [
        tuple(lanes[operand][source] for operand, source in node.sources(lane))
        for lane in range(type_.lanes)
    ]
    results = {read: _analyse_lane(node, read) for read in set(reads)}
    return _join(type_, [results[read] for read in reads])


def _analyse_lane(node: Node, read: tuple[tuple[Known, int, int], ...]) -> Facts:
    if not read:
        return Facts(undef=-1)
    op, bits = node.op, node.type.bits
    lanes, poisons, undefs = zip(*read)
    result = op.known(node, *lanes) if op.known else Known(bits)
    poison = any(poisons) or (op.is_safe is not None and not op.is_safe(node, *lanes))
    undef = any(undefs) or op is ops.ANY_EXTEND
    # Claims can only contradict each other about a lane that is always poison.
    zero, one = result.zero & ~result.one, result.one
    alike = ones(bits - 1) & -1 << (bits - result.sign_bits)
    return _with_alike(Facts(zero, one, alike, -poison, -undef & ~zero & ~one))


def _join(type_: ValueType, lanes: list[Facts]) -> Facts:
    return Facts(*(type_.join(list(plane)) for plane in zip(*lanes)))
