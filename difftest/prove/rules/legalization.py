"""The steps of type legalisation, as rewrites."""

from __future__ import annotations

from collections.abc import Iterator

from dag import ops
from dag.history import PARTS, History
from dag.node import Node
from dag.rules import Rewrite

STEPS = ("promote", "halve", "split")
_CONVENTIONS = (ops.COPY_FROM_REG, ops.COPY_TO_REG, ops.KEEP)
"""How a value is spread over registers is agreed between blocks. No single step can be wrong."""


def legalizations(history: History) -> Iterator[Rewrite]:
    """The old node is put on its operands as they are once legal, so that both sides share them."""
    done: dict[tuple[Node, Node], Node] = {}
    for step in history.steps:
        old = step.before
        if step.rule is not None and step.rule.name in STEPS and old.op not in _CONVENTIONS:
            operands = tuple(done.get((step.root, each), each) for each in old.operands)
            before = Node(old.dag, old.op, old.type, operands, old.attr, old.number)
            yield Rewrite(step.rule, before if step.is_final else old, step.after, step.demanded)
        if step.is_final:
            done[step.root, old] = _folded(step.after)


def _folded(node: Node) -> Node:
    """Undef may differ from use to use, which only a constant shows."""
    if node.op is PARTS and all(each.op is ops.CONSTANT for each in node.operands):
        return node.dag.node(PARTS, node.type, *node.operands, attr=node.attr)
    return node
