"""Questions about a whole vector: whether any lane, or every lane, is set."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import is_all_ones, is_zero, splat_value
from dag.analysis.value_tracking import is_mask
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import FLAGS, i32, ones
from x86 import nodes
from x86.registers import integer_size

rules = Rules()


def _disjoint_if(mask: Node, is_all: bool) -> tuple[Node, Node] | None:
    """Two vectors with no bit in common just if every lane of a mask is set, or else none."""
    x = mask.operands[0]
    if mask.op is ops.TRUNCATE:
        return ~x if is_all else x, x.dag.constant(x.type, 1)
    if mask.condition != ("eq" if is_all else "ne"):
        return None
    y = mask.operands[1]
    if is_all_ones(y):
        return ~x, x.dag.constant(x.type, -1)
    return (x.operands[0], x.operands[1]) if is_zero(y) and x.op is ops.AND else (x ^ y, x ^ y)


@rules.on(ops.SETCC, at=Stage.INITIAL)
def form_ptest(dag: Dag, node: Node) -> Node | None:
    """Whether two vectors are equal, or any or every lane is odd → ptest."""
    match node.operands:
        case [Node(ops.BITCAST, [Node(ops.SETCC | ops.TRUNCATE, [x, *_]) as mask]), constant]:
            wanted = splat_value(constant)
        case _:
            return None
    if node.condition not in ("eq", "ne") or node.type.is_vector or mask.type.bits != 1:
        return None
    if wanted not in (0, constant.type.mask) or "sse4.1" not in dag.features:
        return None
    is_legal = dag.machine.is_legal_type(x.type) and mask.type.is_vector
    if not is_legal or not (sides := _disjoint_if(mask, wanted != 0)):
        return None
    flags = dag.node(nodes.PTEST, FLAGS, *(side.recut(64) for side in sides))
    holds = dag.node(nodes.SETCC, i32, flags, attr="e" if node.condition == "eq" else "ne")
    return dag.resize(holds, node.type.bits)


@rules.on(ops.SETCC, at=Stage.PROMOTED)
def test_words_as_bytes(dag: Dag, node: Node) -> Node | None:
    """Whether any or every word of a mask is set → the same of its bytes, which needs no pack."""
    packed, constant = node.operands
    if packed.op is not ops.SIGN_MASK or node.condition not in ("eq", "ne"):
        return None
    [x], wanted = packed.operands, splat_value(constant)
    if x.type.bits != 16 or x.type.lanes not in (8, 16) or wanted not in (0, ones(x.type.lanes)):
        return None
    if not is_mask(x) or not dag.has_one_use(packed) or x.type.size > integer_size(dag.features):
        return None
    every = dag.constant(constant.type, ones(x.type.bytes) if wanted else 0)
    return dag.rebuild(node, [dag.rebuild(packed, [x.recut(8)]), every])
