"""What a function went through on its way to machine code."""

from __future__ import annotations

from dag.dump import format_node
from dag.history import History
from dag.node import Node
from ir import values as ir
from isel.mir import machine
from isel.translate import CodegenError, LoweringLoop


class Recording:
    """If compiling fails, it holds what was done until then."""

    def __init__(self) -> None:
        self.source: ir.Function | None = None
        """After the IR passes."""
        self.blocks: list[History] = []
        self.registers: dict[Node, machine.Virtual] = {}
        """That of each selected node with a value."""
        self.code: dict[str, machine.Function] = {}
        """After each phase that works on machine instructions."""

    def keep(self, phase: str, function: machine.Function) -> None:
        self.code[phase] = function.copy()

    def explain(self, error: CodegenError) -> str:
        """The node, its operands, the rules that are to blame, and the IR that it stands for."""
        node, history = error.node, self.blocks[-1]
        if node is None:
            return str(error)
        lines = [f"{error} {format_node(node)}"]
        lines += [f"  {format_node(x)}" for x in dict.fromkeys(node.operands) if not x.op.is_leaf]
        if isinstance(error, LoweringLoop):
            lines.append(f"These rules undo each other: {', '.join(_under_way(history, node))}")
        makers = (step.rule for step in history.steps if step.rule and node in step.added)
        if rule := next(makers, None):
            lines.append(f"It was made by {rule.name} ({rule.source}).")
        origin = history.origins.get(node)
        if isinstance(origin, ir.Instruction) and origin.location is not None:
            file, line, _, text = origin.location
            lines += [f"It comes from {file}:{line}:", f"  {text.strip()}"]
        elif isinstance(origin, ir.Argument):
            lines.append(f"It comes from the argument %{origin.name}.")
        return "\n".join(lines)


def _under_way(history: History, first: Node) -> list[str]:
    """The rules whose results are still being lowered, from the one that took this node."""
    open_: dict[Node, str] = {}
    for step in history.steps:
        if step.root is history.steps[-1].root and step.rule and not step.is_final:
            open_[step.before] = step.rule.name
        else:
            open_.pop(step.before, None)
    start = list(open_).index(first) if first in open_ else 0
    return list(dict.fromkeys(list(open_.values())[start:]))
