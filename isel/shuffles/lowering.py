"""Turns each shuffle into the target's own nodes, once nothing more can be combined."""

from __future__ import annotations

from dag import ops
from dag.byte_shuffles import byte_picks, flatten
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rewriter, Rules, Stage
from isel.rows import is_same_register
from isel.shuffles.search import build, fitted
from isel.target import Target
from isel.translate import Plan, translate

rules = Rules()


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def lower_shuffle(dag: Dag, node: Node) -> Node | None:
    """A shuffle → the cheapest sequence of permuting instructions that the search finds."""
    if is_same_register(node):
        return None
    assert isinstance(dag.machine, Target)
    sources, mask = flatten(byte_picks(node) or [])
    plan = dag.machine.shuffles.plan([source.type.bytes for source in sources], mask)
    # The instructions may copy any byte to where the mask has undef.
    result = build(dag, plan, [dag.freeze(source) for source in sources], node.type.is_float)
    return fitted(result, node.type.bytes).bitcast(node.type)


def lower_shuffles(dag: Dag, rewriter: Rewriter) -> None:
    table = rewriter.table(Stage.FINISH)

    def plan(node: Node) -> Plan[Node]:
        def finish(operands: list[Node]) -> Node:
            rebuilt = dag.rebuild(node, operands)
            dag.uses[rebuilt] = dag.uses.get(node, 1)
            return rewriter.apply(table, rebuilt) or rebuilt

        return node.operands, finish

    dag.root = translate(dag.root, plan)
