"""Shuffles whose indices are not known until they run. IR spells them out lane by lane."""

from __future__ import annotations

from dag import ops
from dag.node import Node


def _index_vector(index: Node, lane: int) -> Node | None:
    """The vector whose own lane this index is."""
    while index.op in (ops.ZERO_EXTEND, ops.TRUNCATE) and index.type.bits >= 8:
        [index] = index.operands
    return index.operands[0] if index.op is ops.EXTRACT and index.immediate == lane else None


def table_and_indices(vector: Node) -> tuple[Node, Node] | None:
    """For a BUILD_VECTOR whose lanes are each fetched by the same lane of an index vector."""
    type_, scalars = vector.type, vector.operands
    if not type_.has_regular_lanes or type_.bits > 64:
        return None
    if any(x.op is not ops.EXTRACT_AT for x in scalars):
        return None
    pairs = {(x.operands[0], _index_vector(x.operands[1], i)) for i, x in enumerate(scalars)}
    table, indices = pairs.pop()
    if pairs or indices is None or indices.type is not type_.integer:
        return None
    return table, indices


def selectors(indices: Node, bits: int) -> Node:
    """The same indices, for lanes that are cut into units of so many bits."""
    dag, ratio = indices.dag, indices.type.bits // bits
    units = (dag.freeze(indices) << ratio.bit_length() - 1).recut(bits)
    spread = dag.permute([units], (lane - lane % ratio for lane in range(units.type.lanes)))
    return spread + dag.constant(units.type, (lane % ratio for lane in range(units.type.lanes)))
