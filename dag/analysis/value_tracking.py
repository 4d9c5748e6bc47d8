"""computeKnownBits, ComputeNumSignBits and the never-poison query.

Nodes are immutable, so each is analysed once, for all its lanes and with no limit on depth. The
results are masks over the whole value, which a bitcast leaves as they are.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache, reduce
from itertools import repeat

from dag import ops
from dag.eval.evaluate import marked, pick
from dag.known_bits import KnownBits, KnownMasks, either
from dag.node import POISON, UNDEF, ZERO, Node, postorder
from dag.types import ValueType, ones


def known_masks(node: Node) -> KnownMasks:
    if node.known_masks is None:
        for pending in postorder(node, lambda n: n.known_masks is not None or _settle_leaf(n)):
            pending.known_masks = _analyse(pending)
    assert node.known_masks is not None
    return node.known_masks


def known_lanes(node: Node) -> list[KnownBits]:
    type_, (zero, one, alike, _, _) = node.type, known_masks(node)
    bits = type_.bits
    if _is_uniform(node):
        mask = type_.lane_mask
        return [_lane(bits, zero & mask, one & mask, alike & mask)] * type_.lanes
    return list(map(_lane, repeat(bits), *map(type_.split, (zero, one, alike))))


def known_bits(node: Node, demanded_lanes: Iterable[int] | None = None) -> KnownBits:
    """What holds for each of the demanded lanes, unless it is poison."""
    lanes = known_lanes(node)
    if demanded_lanes is not None:
        lanes = [lanes[lane] for lane in demanded_lanes] or lanes
    return reduce(either, set(lanes))


def sign_bits(node: Node, demanded_lanes: Iterable[int] | None = None) -> int:
    return known_bits(node, demanded_lanes).sign_bits


def is_mask(node: Node) -> bool:
    """Whether each lane is all zeros or all ones."""
    return sign_bits(node) == node.type.bits


def is_never_poison(node: Node, bits: int = -1) -> bool:
    return not known_masks(node).poison & bits


@lru_cache(1 << 12)
def _lane(bits: int, zero: int, one: int, alike: int) -> KnownBits:
    return KnownBits(bits, zero, one, bits - (~alike & ones(bits - 1)).bit_length())


def _is_uniform(node: Node) -> bool:
    type_, (zero, one, alike, poison, undef) = node.type, known_masks(node)
    if type_.lanes == 1:
        return True
    for plane in zero, one, alike and alike & ~type_.repeat(type_.sign_bit), poison, undef:
        if plane and plane != type_.repeat(plane):
            return False
    return True


def _settle_leaf(node: Node) -> bool:
    """What comes from a register or from memory is plain bits, and so never poison."""
    if node.op.lane or node.op.picks:
        return False
    mask = node.type.mask
    if node.op is ops.CONSTANT:
        value, undef, poison = node.constant
        node.known_masks = _with_alike(
            KnownMasks(mask & ~(value | undef | poison), value, 0, poison, undef)
        )
    elif node.op is ops.LOAD:
        node.known_masks = _with_alike(KnownMasks(mask & ~ones(8 * node.access.bytes)))
    elif node.op is ops.COPY_FROM_REG and node.register.may_be_asserted:
        node.known_masks = KnownMasks(poison=mask)
    elif node.op is ops.FRAME_INDEX and node.slot.area == "local":
        node.known_masks = KnownMasks(node.slot.align - 1)
    else:
        node.known_masks = KnownMasks()
    return True


def _with_alike(found: KnownMasks) -> KnownMasks:
    zero, one, alike, poison, undef = found
    return KnownMasks(zero, one, alike | zero & zero >> 1 | one & one >> 1, poison, undef)


def _analyse(node: Node) -> KnownMasks:
    operands = [known_masks(operand) for operand in node.operands]
    if node.op is ops.BITCAST:
        return operands[0]
    if node.op is ops.FREEZE:
        zero, one, alike, poison, _ = operands[0]
        return KnownMasks(zero & ~poison, one & ~poison, alike & ~poison & ~(poison >> 1))
    if node.op.picks is not None:
        return _analyse_picks(node, operands)
    if node.op.bitwise:
        return _analyse_bitwise(node, operands)
    if node.op.known is None and not any(found.poison | found.undef for found in operands):
        complete = node.op.reads is not None or node.type.lanes <= node.operands[0].type.lanes
        if node.op.is_safe is None and complete:
            return KnownMasks()
    return _analyse_lanes(node, operands)


def _analyse_picks(node: Node, operands: list[KnownMasks]) -> KnownMasks:
    assert node.op.picks is not None
    picks = node.op.picks(node)
    unit, mask = picks
    zero, one, alike, poison, undef = (pick(node, picks, plane) for plane in zip(*operands))
    if alike or unit == 1:
        for index, (source, above) in enumerate(zip(mask, [*mask[1:], UNDEF])):
            top = 1 << (index + 1) * unit - 1
            if source >= 0 and above == source and ~alike >> index * unit & ones(unit - 1) == 0:
                alike |= top
            elif above != source + 1:
                alike &= ~top
    zero |= marked(picks, ZERO)
    poison |= marked(picks, POISON)
    return _with_alike(KnownMasks(zero, one, alike, poison, undef | marked(picks, UNDEF)))


def _analyse_bitwise(node: Node, operands: list[KnownMasks]) -> KnownMasks:
    assert node.op.known is not None
    whole = node.op.known(node, *(KnownBits(node.type.size, f.zero, f.one) for f in operands))
    alike, poison, undef = node.type.mask, 0, 0
    for found in operands:
        alike, poison, undef = alike & found.alike, poison | found.poison, undef | found.undef
    return _with_alike(
        KnownMasks(whole.zero, whole.one, alike, poison, undef & ~whole.zero & ~whole.one)
    )


def _analyse_lanes(node: Node, operands: list[KnownMasks]) -> KnownMasks:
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
        return KnownMasks(*map(type_.repeat, _analyse_lane(node, tuple(row[0] for row in lanes))))
    if node.op.reads is None and all(len(row) == type_.lanes for row in lanes):
        reads = list(zip(*lanes))
    else:
        sources = map(node.sources, range(type_.lanes))
        reads = [tuple([lanes[operand][lane] for operand, lane in each]) for each in sources]
    results = {read: _analyse_lane(node, read) for read in set(reads)}
    return _join(type_, [results[read] for read in reads])


def _analyse_lane(node: Node, read: tuple[tuple[KnownBits, int, int], ...]) -> KnownMasks:
    if not read:
        return KnownMasks(undef=-1)
    op, bits = node.op, node.type.bits
    lanes, poisons, undefs = zip(*read)
    result = op.known(node, *lanes) if op.known else KnownBits(bits)
    poison = any(poisons) or (op.is_safe is not None and not op.is_safe(node, *lanes))
    undef = any(undefs) or op is ops.ANY_EXTEND
    # Claims can only contradict each other about a lane that is always poison.
    zero, one = result.zero & ~result.one, result.one
    alike = ones(bits - 1) & -1 << (bits - result.sign_bits)
    return _with_alike(KnownMasks(zero, one, alike, -poison, -undef & ~zero & ~one))


def _join(type_: ValueType, lanes: list[KnownMasks]) -> KnownMasks:
    return KnownMasks(*(type_.join(list(plane)) for plane in zip(*lanes)))
