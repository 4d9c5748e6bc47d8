"""Loads and stores that take interleaved lanes apart, or put them together."""

from __future__ import annotations

from aarch64 import nodes
from aarch64.registers import D_BITS, Q_BITS
from dag import ops
from dag.analysis.pattern_match import is_plain_load
from dag.graph import Dag
from dag.node import ZERO, Node
from dag.rules import Rules, Stage
from dag.types import CHAIN, ValueType

rules = Rules()


def _register_lanes(type_: ValueType, lanes: int) -> int | None:
    """How many of so many lanes each instruction takes."""
    sizes = (
        size for size in (Q_BITS, D_BITS) if size > type_.bits and lanes * type_.bits % size == 0
    )
    return next((size // type_.bits for size in sizes), None)


def _start(mask: tuple[int, ...], stride: int) -> int | None:
    """The first entry of a mask whose entries rise by a stride."""
    starts = {entry - lane * stride for lane, entry in enumerate(mask) if entry >= 0}
    return min(starts) if len(starts) == 1 and min(starts) >= 0 and ZERO not in mask else None


@rules.on(ops.SHUFFLE, at=Stage.SPLIT)
def load_interleaved(dag: Dag, node: Node) -> Node | None:
    """Every second, third or fourth lane of a load → ld2, ld3 or ld4."""
    load, type_ = node.operands[0], node.type
    each, width = _register_lanes(type_, type_.lanes), type_.bits // 8
    if len(node.operands) > 1 or not is_plain_load(load) or each is None:
        return None
    if "strict-align" in dag.machine.features and load.access.align < width:
        return None
    for ways, by_way in nodes.LOAD_WAY.items():
        if (start := _start(node.mask, ways)) is None:
            continue
        first, way = start - start % ways, start % ways
        offsets = range(first * width, (first + ways * type_.lanes) * width, ways * each * width)
        if offsets.stop <= load.access.bytes:
            parts = (dag.load_part(load, type_.with_lanes(each), x, offsets.step) for x in offsets)
            return dag.concat(
                *(dag.node(by_way[way], x.type, *x.operands, attr=x.access) for x in parts)
            )
    return None


@rules.on(ops.STORE, at=Stage.SPLIT)
def store_interleaved(dag: Dag, node: Node) -> Node | None:
    """A store of two, three or four vectors, lane by lane in turn → st2, st3 or st4."""
    chain, value, address = node.operands
    type_ = value.type
    if value.op is not ops.SHUFFLE or node.access.volatile or node.access.bytes != type_.bytes:
        return None
    if "strict-align" in dag.machine.features and node.access.align < type_.bits // 8:
        return None
    for ways, op in nodes.STORE_WAYS.items() if dag.has_one_use(value) else ():
        each = None if type_.lanes % ways else _register_lanes(type_, type_.lanes // ways)
        if each is None or any(_start(value.mask[way::ways], 1) is None for way in range(ways)):
            continue
        for first in range(0, type_.lanes, ways * each):
            mask, offset = value.mask[first : first + ways * each], first * type_.bits // 8
            vectors = (dag.permute(value.operands, mask[way::ways]) for way in range(ways))
            access = node.access.part(offset, len(mask) * type_.bits // 8)
            chain = dag.node(op, CHAIN, chain, *vectors, address + offset, attr=access)
        return chain
    return None
