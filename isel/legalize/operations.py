"""Lowers every node that the machine has no instruction for."""

from __future__ import annotations

from functools import cache

from dag.graph import Dag
from dag.node import Node, count_uses
from dag.rules import Rewriter, Stage
from isel.translate import CodegenError, Plan, instead, translate


def lower_operations(dag: Dag, rewriter: Rewriter) -> None:
    """The target's own lowerings go first, then the expansions, and unrolling last."""
    table = rewriter.table(Stage.LOWER | Stage.EXPAND | Stage.UNROLL)
    is_legal = cache(dag.machine.is_legal)

    def plan(node: Node) -> Plan[Node]:
        if is_legal(node):
            return node.operands, lambda operands: dag.rebuild(node, operands)
        replacement = rewriter.apply(table, node)
        if replacement is None:
            raise CodegenError("cannot select", node)
        return instead(replacement)

    if not all(map(is_legal, dag.order())):
        dag.root = translate(dag.root, plan)


def cover(dag: Dag, rewriter: Rewriter) -> None:
    """Users go first, so that each takes in as many of its operands as it can."""
    table = rewriter.table(Stage.COVER)
    if not table.rules:
        return
    uses = dag.uses = count_uses(dag.order())

    def plan(node: Node) -> Plan[Node]:
        replacement = rewriter.apply(table, node)
        if replacement is None:
            return node.operands, lambda operands: dag.rebuild(node, operands)
        uses[replacement] = max(uses.get(node, 1), uses.get(replacement, 1))
        return instead(replacement)

    dag.root = translate(dag.root, plan)
