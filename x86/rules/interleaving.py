"""Shuffles that interleave vectors, or take them apart again.

The search makes one register at a time. These share their steps among all the registers.
"""

from __future__ import annotations

from collections.abc import Sequence

from dag import ops
from dag.combines.shuffles import lanes_of
from dag.graph import Dag, Lane
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import ValueType
from x86.registers import XMM, integer_size

rules = Rules()


def _register_lanes(dag: Dag, type_: ValueType, ways: int) -> int | None:
    """Unless the search does as well: with AVX-512, for most quadwords, or for one unpack each."""
    size = integer_size(dag.features)
    if "sse4.1" not in dag.features or "avx512f" in dag.features:
        return None
    is_worth_it = size > XMM and type_.bits <= 64 if ways == 2 else type_.bits <= 32
    return size // type_.bits if is_worth_it else None


def _block_lanes(type_: ValueType, ways: int) -> int:
    """How far lanes move in one instruction: `vpermd` goes anywhere, the others do not."""
    return type_.lanes if type_.bits == 32 and ways % 2 else XMM // type_.bits


def _in_blocks(sources: Sequence[Node], block: int, picks: Sequence[tuple[int, int]]) -> Node:
    """Does the same in each block. A pick is a source's number and a lane of its block."""
    starts = range(0, sources[0].type.lanes, block)
    lanes = [(sources[which], start + lane) for start in starts for which, lane in picks]
    return sources[0].dag.shuffle(sources[0].type, lanes)


def _blended(sources: Sequence[Node], block: int, choices: Sequence[int]) -> Node:
    return _in_blocks(sources, block, [(choice, lane) for lane, choice in enumerate(choices)])


def _interleaved(streams: list[Node], block: int) -> list[Node]:
    """Block by block, as if each were a register."""
    ways, lanes = len(streams), range(block)
    if ways % 2:
        # With an odd stride, no two lanes of a stream end up in the same column.
        step = pow(ways, -1, block)
        placed = [
            _in_blocks([stream], block, [(0, (column - way) * step % block) for column in lanes])
            for way, stream in enumerate(streams)
        ]
        starts = range(0, ways * block, block)
        return [_blended(placed, block, [(start + i) % ways for i in lanes]) for start in starts]
    for _ in range(ways.bit_length() - 1):
        streams = [
            _in_blocks(pair, block, [(i % 2, start + i // 2) for i in lanes])
            for pair in zip(streams, streams[ways // 2 :])
            for start in (0, block // 2)
        ]
    return streams


@rules.on(ops.SHUFFLE, at=Stage.SPLIT)
def interleave_together(dag: Dag, node: Node) -> Node | None:
    """A shuffle that interleaves whole registers → unpacks, or one permute of each and blends."""
    mask, lanes = node.mask, node.type.lanes
    ways = next((i for i in (2, 3, 4, 5, 7, 8) if mask[i : i + 1] == (mask[0] + 1,)), None)
    each = ways and _register_lanes(dag, node.type, ways)
    if not ways or not each or lanes % (ways * each) or min(mask) < 0:
        return None
    if len(set(mask)) < lanes or any(b - a != 1 for a, b in zip(mask, mask[ways:])):
        return None
    type_, picks, parts = node.type.with_lanes(each), lanes_of(node), list[Lane]()
    block = _block_lanes(type_, ways)
    for start in range(0, lanes, ways * each):
        streams = [dag.shuffle(type_, picks[start + way :: ways][:each]) for way in range(ways)]
        results = _interleaved(streams, block)
        for at in range(0, each, block):
            parts += [(result, at + i) for result in results for i in range(block)]
    return dag.shuffle(node.type, parts)


@rules.on(ops.SHUFFLE, at=Stage.SPLIT)
def take_every_odd_lane(dag: Dag, node: Node) -> Node | None:
    """Every third, fifth or seventh lane of whole registers → blends, and one permute."""
    mask, source = node.mask, node.operands[0]
    if len(node.operands) > 1 or len(mask) < 4 or min(mask) < 0:
        return None
    way, ways = mask[0], mask[1] - mask[0]
    each = _register_lanes(dag, node.type, ways) if ways in (3, 5, 7) else None
    if not each or len(mask) % each or way >= ways or source.type.lanes < ways * len(mask):
        return None
    if mask != tuple(range(way, ways * len(mask), ways)):
        return None
    type_, parts = node.type.with_lanes(each), []
    block = _block_lanes(type_, ways)
    wanted = mask[:block]
    choices = [lane // block for lane in sorted(wanted, key=lambda lane: lane % block)]
    for start in range(0, ways * len(mask), ways * each):
        starts = range(start, start + ways * each, ways * block)
        groups = [
            dag.permute([source], (at + which * block + i for at in starts for i in range(block)))
            for which in range(ways)
        ]
        gathered = _blended(groups, block, choices)
        parts.append(_in_blocks([gathered], block, [(0, lane % block) for lane in wanted]))
    return dag.concat(*parts)
