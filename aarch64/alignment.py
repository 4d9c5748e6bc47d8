"""With `strict-align`, no access may be larger than its alignment."""

from __future__ import annotations

from dag import ops
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import i32, i64

rules = Rules()


def is_misaligned(node: Node) -> bool:
    return node.op in (ops.LOAD, ops.STORE) and node.access.align < node.access.bytes


def _must_split(dag: Dag, node: Node) -> bool:
    """An access of an odd size is cut into regular ones first, by the generic rules."""
    is_regular = node.access.bytes.bit_count() == 1
    return "strict-align" in dag.machine.features and is_regular and is_misaligned(node)


@rules.on(ops.LOAD, at=Stage.LOWER)
def split_misaligned_load(dag: Dag, node: Node) -> Node | None:
    """A load that is larger than its alignment → smaller loads, with strict-align."""
    if not _must_split(dag, node):
        return None
    type_, size = node.type, node.access.bytes
    if type_.is_vector:
        words = [
            dag.load_part(node, i64, at, min(8, size)) if at < size else dag.constant(i64, 0)
            for at in range(0, type_.bytes, 8)
        ]
        return dag.build_vector(i64.with_lanes(len(words)), words).bitcast(type_)
    if type_.is_float:
        return dag.load_as(node, type_.integer).bitcast(type_)
    half: int = size // 2
    return dag.load_part(node, type_, 0, half) | dag.load_part(node, type_, half, half) << 8 * half


@rules.on(ops.STORE, at=Stage.LOWER)
def split_misaligned_store(dag: Dag, node: Node) -> Node | None:
    """A store that is larger than its alignment → smaller stores, with strict-align."""
    if not _must_split(dag, node):
        return None
    (chain, value, address), size = node.operands, node.access.bytes
    # A shift would spread the poison of one lane to its neighbours.
    value, step = dag.freeze(value), min(8, size)
    if value.type.is_vector:
        words = value.bitcast((i64 if step == 8 else i32).with_size(value.type.size))
        parts = [dag.extract(words, lane) for lane in range(size // step)]
    elif value.type.is_float:
        parts = [value.bitcast(value.type.integer)]
    else:
        step = size // 2
        parts = [value, value >> 8 * step]
    for number, part in enumerate(parts):
        at = number * step
        chain = dag.store(chain, part, address + at, node.access.part(at, step))
    return chain
