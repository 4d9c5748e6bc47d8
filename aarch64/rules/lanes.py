"""Moving lanes: from general registers, and through tables."""

from __future__ import annotations

from collections import Counter

from aarch64 import nodes
from aarch64.registers import D_BITS, Q_BITS
from dag import ops
from dag.analysis.pattern_match import is_undefined
from dag.combines.elements import build_vector_of_extracts
from dag.combines.shuffles import mask_as_shuffle, steered_by_constant
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from isel.legalize.unroll import lane_by_lane
from isel.shuffles.variable import selectors, table_and_indices

rules = Rules()


@rules.on(ops.BUILD_VECTOR, at=Stage.TYPED)
def duplicate_scalar(dag: Dag, node: Node) -> Node | None:
    """An integer that stands in several lanes → dup, and inserts for the other lanes."""
    defined = {lane: x for lane, x in enumerate(node.operands) if not is_undefined(x)}
    counts = Counter(x for x in defined.values() if x.op is not ops.CONSTANT)
    if node.type.is_float or not counts or build_vector_of_extracts(dag, node):
        return None
    [(common, count)] = counts.most_common(1)
    if count == 1 or len(defined) - count > len(counts) + 1:
        return None
    result = dag.node(nodes.DUP, node.type, dag.freeze(common))
    for lane, scalar in defined.items():
        if scalar is not common:
            result = dag.apply(ops.INSERT, result, scalar, attr=lane)
    return result


rules.on(*nodes.TBL.values(), *nodes.TBX.values(), at=Stage.TYPED)(steered_by_constant)
rules.on(ops.AND, at=Stage.LEGAL)(mask_as_shuffle)


@rules.on(ops.BUILD_VECTOR, at=Stage.INITIAL)
def form_table_look_up(dag: Dag, node: Node) -> Node | None:
    """Lanes that are each fetched by the same lane of an index vector → tbl."""
    found = table_and_indices(node)
    if (
        found is None
        or node.type.size % D_BITS
        or found[0].type.size > 4 * Q_BITS
        or node.type.lanes <= 2
    ):
        return None
    table, indices = dag.freeze(found[0]).recut(8), selectors(found[1], 8)
    tables = [dag.subvector(table, start, 16) for start in range(0, table.type.lanes, 16)]
    each = 8 if node.type.size % Q_BITS else 16
    parts = (dag.subvector(indices, start, each) for start in range(0, node.type.bytes, each))
    results = (dag.node(nodes.TBL[len(tables)], x.type, *map(dag.freeze, tables), x) for x in parts)
    return dag.concat(*results).bitcast(node.type)


@rules.on(at=Stage.PROMOTE)
def scalarize_wide_lanes(dag: Dag, node: Node) -> Node | None:
    """An operation on lanes of more than 64 bits that came in general registers → scalar ones."""
    if not node.type.is_vector or not node.op.is_lanewise or node.op is ops.FREEZE:
        return None
    is_scalar = any(x.op is ops.BUILD_VECTOR and x.type.bits > 64 for x in node.operands)
    return lane_by_lane(dag, node) if is_scalar else None
