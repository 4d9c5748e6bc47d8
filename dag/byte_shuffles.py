"""Many nodes only move whole bytes. This reads them as shuffles, and writes shuffles back."""

from __future__ import annotations

from collections.abc import Sequence

from dag import ops
from dag.analysis.pattern_match import constant_lanes, without_bitcast
from dag.analysis.value_tracking import known_masks
from dag.graph import Dag, Lane
from dag.machine import INSTRUCTION
from dag.node import COMPUTED, UNDEF, ZERO, Node
from dag.types import ValueType


def byte_picks(node: Node) -> list[Lane] | None:
    """Where each byte of a vector comes from. The picks are at least as defined as the node.

    A byte that the node computes is picked from the node itself.
    """
    if not node.type.is_vector or not node.type.has_regular_lanes:
        return None
    if node.op is ops.SHUFFLE:
        return _from_lanes(node.operands, node.type.bits // 8, node.mask)
    if node.op in (ops.SHL, ops.SRL, ops.ROTL):
        return _from_shift(node)
    if node.op in ops.LOGIC:
        return _from_logic(node)
    if node.op.moves is not None and (mask := node.op.moves(node)) is not None:
        picks = _from_lanes(node.operands, 1, mask)
        return [(node, byte) if pick == COMPUTED else pick for byte, pick in enumerate(picks)]
    return None


def _from_lanes(operands: Sequence[Node], width: int, mask: Sequence[int]) -> list[Lane]:
    sources = [without_bitcast(operand) for operand in operands]
    every = [(source, byte) for source in sources for byte in range(source.type.bytes)]
    picks: list[Lane] = []
    for entry in mask:
        picks += every[entry * width : (entry + 1) * width] if entry >= 0 else [entry] * width
    return picks


def _from_shift(node: Node) -> list[Lane] | None:
    amounts, width = constant_lanes(node.operands[1]), node.type.bits // 8
    if amounts is None or any((amount or 0) % 8 for amount in amounts):
        return None
    mask = []
    for lane, amount in enumerate(amounts):
        for byte in range(width):
            source = byte + (amount or 0) // 8 * (1 if node.op is ops.SRL else -1)
            if node.op is ops.ROTL:
                source %= width
            mask.append(lane * width + source if 0 <= source < width else ZERO)
    return _from_lanes(node.operands[:1], 1, mask)


def _from_logic(node: Node) -> list[Lane] | None:
    size = node.type.bytes
    if node.op is ops.AND:
        keep = constant_lanes(node.operands[1].recut(8))
        if keep is None or not set(keep) <= {0, 255, None}:
            return None
        return _from_lanes(node.operands, 1, [i if keep[i] else ZERO for i in range(size)])
    # A byte that is poison in either operand is poison in the result, so known zeros will do.
    first, second = (_free_bytes(operand) for operand in node.operands)
    if not all(a or b for a, b in zip(first, second)):
        return None
    return _from_lanes(node.operands, 1, [i if second[i] else size + i for i in range(size)])


def _free_bytes(node: Node) -> list[bool]:
    free = zero_bytes(node)
    if (inner := without_bitcast(node)).op is ops.SHUFFLE:
        return [zero or pick == UNDEF for zero, pick in zip(free, byte_picks(inner) or ())]
    return free


def zero_bytes(node: Node) -> list[bool]:
    """For each byte, whether it is zero unless it is poison."""
    return [byte == 255 for byte in known_masks(node).zero.to_bytes(node.type.bytes, "little")]


def sources_of(picks: Sequence[Lane]) -> list[Node]:
    return list(dict.fromkeys(pick[0] for pick in picks if not isinstance(pick, int)))


def flatten(picks: Sequence[Lane]) -> tuple[list[Node], list[int]]:
    """The sources, and indices into their bytes laid end to end."""
    sources, offsets, total = sources_of(picks), {}, 0
    for source in sources:
        offsets[source] = total
        total += source.type.bytes
    return sources, [
        pick if isinstance(pick, int) else offsets[pick[0]] + pick[1] for pick in picks
    ]


def picks_cost(dag: Dag, picks: Sequence[Lane], limit: int | None = None) -> int:
    sources, mask = flatten(picks)
    if all(source.op is ops.CONSTANT for source in sources):
        return 0
    return dag.machine.shuffle_cost([source.type.bytes for source in sources], mask, limit)


def is_cheaper(dag: Dag, picks: Sequence[Lane], than: Sequence[Lane], saving: int = 0) -> bool:
    limit = picks_cost(dag, than) + saving - 1
    return picks_cost(dag, picks, limit) <= limit


def node_cost(node: Node, picks: Sequence[Lane]) -> int:
    """The cost of a node that reads as these picks."""
    if node.op is ops.SHUFFLE:
        return picks_cost(node.dag, picks)
    if node.op is ops.AND:
        return INSTRUCTION + 3
    return INSTRUCTION if node.dag.machine.is_legal(node) else 3 * INSTRUCTION


def shuffle_bytes(dag: Dag, type_: ValueType, picks: Sequence[Lane]) -> Node:
    """A shuffle of the widest lanes that say the same."""
    width = 8
    while width > 1 and not _moves_whole(picks, width):
        width //= 2
    sources = sources_of(picks)
    is_float = width >= 4 and all(source.type.is_float for source in sources)
    recut = {source: source.recut(8 * width, is_float) for source in sources}
    lanes = [p if isinstance(p, int) else (recut[p[0]], p[1] // width) for p in picks[::width]]
    return dag.shuffle(type_.recut(8 * width, is_float), lanes).bitcast(type_)


def _moves_whole(picks: Sequence[Lane], width: int) -> bool:
    if len(picks) % width or any(source.type.bytes % width for source in sources_of(picks)):
        return False
    for index, pick in enumerate(picks):
        first = picks[index - index % width]
        if isinstance(first, int):
            if pick != first:
                return False
        elif first[1] % width or pick != (first[0], first[1] + index % width):
            return False
    return True
