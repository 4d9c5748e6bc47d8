"""What a function went through on its way to machine code."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from dag.dump import format_node
from dag.history import PARTS, History, in_parts
from dag.node import Node
from dag.rules import Rule
from ir import values as ir
from isel.mir import machine
from isel.translate import CodegenError, LoweringLoop, Plan, Work, only


class Recording:
    """If compiling fails, it holds what was done until then."""

    def __init__(self) -> None:
        self.source: ir.Function | None = None
        """After the IR passes."""
        self.blocks: list[History] = []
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


def recorded(
    history: History, plan: Callable[[Node], Plan[Any]], work: Work | None
) -> Callable[[Node], Plan[Any]]:
    """The same plan, which also adds each node's translation to the history."""
    selects = work is not None and work.parts is None
    done: dict[Node, Node] = {}

    def recording(node: Node) -> Plan[Any]:
        needed, finish = plan(node)

        def finishing(results: list[Any]) -> Any:
            operands, rebuilt = [done[x] for x in needed], None
            is_alike = all(new.op is not PARTS for new in operands)
            if finish is not only and is_alike and not selects:
                rebuilt = node.dag.rebuild(node, operands)
            if work is None and rebuilt is not None:
                history.rebuilt(node, rebuilt, operands, is_final=True)
            result = finish(results)
            after = done[node] = (
                in_parts(node, *work.parts(result)) if work and work.parts else result
            )
            if after is node:
                return result
            if work is None or finish is only:
                if after is not rebuilt:
                    history.record(None, node, after, is_final=True)
            elif after is rebuilt or (selects and after.op is node.op):
                history.rebuilt(node, done[node], operands, is_final=True)
            else:
                rule = Rule.step(work.name, work.handler(node))
                history.record(
                    rule, node, after, inputs=needed, is_final=True, keeps_number=selects
                )
            return result

        return needed, finishing

    return recording
