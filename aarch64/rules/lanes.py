"""Moving lanes: from general registers, and through tables."""

from __future__ import annotations

from collections import Counter

from aarch64 import nodes
from dag import ops
from dag.byte_shuffles import byte_picks, shuffle_bytes
from dag.combines.elements import build_vector_of_extracts
from dag.graph import Dag
from dag.node import Node
from dag.patterns import is_undefined
from dag.rules import Rules, Stage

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


@rules.on(*nodes.TBL.values(), *nodes.TBX.values(), at=Stage.TYPED)
def look_up_as_shuffle(dag: Dag, node: Node) -> Node | None:
    """tbl or tbx with constant indices → a shuffle."""
    picks = byte_picks(node)
    return None if picks is None else shuffle_bytes(dag, node.type, picks)
