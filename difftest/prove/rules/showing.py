"""A counterexample as text: the nodes of a cut, and the values that they had in a run."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from dag.dump import format_lanes, format_node, format_operand
from dag.eval.runner import Runner
from dag.node import Node
from dag.types import CHAIN
from difftest.prove.rules.cuts import Cut
from difftest.prove.rules.weakening import OPERAND


def shown(cut: Cut, runner: Runner, labels: Sequence[str], fault: str) -> str:
    """There is a label for each root."""
    numbered = (node for node in cut.nodes if not node.op.is_leaf)
    names = {node: f"t{number}" for number, node in enumerate(numbered)}

    def refer(node: Node) -> str:
        return names.get(node) or format_operand(node)

    lines = []
    for node in names:
        lines.append(f"{names[node]}: {node.type} = {_spelled(node, cut, refer)}")
        if node.type is not CHAIN:
            lines.append(f"    is <{', '.join(format_lanes(node.type, runner.value(node)))}>")
    roots = ", ".join(f"{label} {refer(root)}" for label, root in zip(labels, cut.roots))
    return "\n".join([*lines, f"{roots}: {fault}"])


def _spelled(node: Node, cut: Cut, refer: Callable[[Node], str]) -> str:
    if not cut.is_leaf(node):
        return format_node(node, refer).partition(" = ")[2]
    if node.op is OPERAND:
        return "an operand that the rule accepts"
    return "any state of memory" if node.type is CHAIN else "an operand"
