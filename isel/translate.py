"""The walk that legalisation and selection share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from dag.history import PARTS, History, in_parts
from dag.node import Node
from dag.rules import Rule

Result = TypeVar("Result")
Plan = tuple[Sequence[Node], Callable[[list[Result]], Result]]
"""The nodes to translate first, and what to make of their translations."""


class CodegenError(Exception):
    """A fault in dagsim: a node that it should handle, and does not."""

    def __init__(self, message: str, node: Node | None = None) -> None:
        super().__init__(message)
        self.node = node


class LoweringLoop(CodegenError):
    """Lowering a node leads back to it."""


class Work(NamedTuple):
    """How a history is to describe a translation that does more than apply rules."""

    name: str
    handler: Callable[[Node], Callable[..., object]]
    """The function that deals with a node."""
    parts: Callable[[Any], tuple[Sequence[Node], int]] | None
    """The nodes of a result, and how many lanes each holds. None if it is an instruction."""


def only(results: list[Result]) -> Result:
    return results[0]


def instead(replacement: Node) -> Plan[Result]:
    return [replacement], only


def translate(root: Node, plan: Callable[[Node], Plan[Result]], work: Work | None = None) -> Result:
    """Plans each node before its operands, so that a plan sees them as they were."""
    if root.dag.history is not None:
        plan = _recorded(root.dag.history, plan, work)
    done: dict[Node, Result] = {}
    plans: dict[Node, Plan[Result]] = {}
    stack = [root]
    while stack:
        node = stack[-1]
        if node in done:
            stack.pop()
        elif node in plans:
            needed, finish = plans.pop(node)
            done[node] = finish([done[other] for other in needed])
            stack.pop()
        else:
            needed, _ = plans[node] = plan(node)
            for other in reversed(needed):
                if other in plans:
                    raise LoweringLoop("lowering leads back to", other)
                if other not in done:
                    stack.append(other)
    return done[root]


def _recorded(
    history: History, plan: Callable[[Node], Plan[Result]], work: Work | None
) -> Callable[[Node], Plan[Result]]:
    """The same plan, which also adds each node's translation to the history."""
    selects = work is not None and work.parts is None
    done: dict[Node, Node] = {}

    def recording(node: Node) -> Plan[Result]:
        needed, finish = plan(node)

        def finishing(results: list[Result]) -> Result:
            operands, rebuilt = [done[x] for x in needed], None
            is_alike = all(new.op is not PARTS for new in operands)
            if finish is not only and is_alike and not selects:
                rebuilt = node.dag.rebuild(node, operands)
            if work is None and rebuilt is not None:
                history.rebuilt(node, rebuilt, operands, is_final=True)
            result = finish(results)
            after = in_parts(node, *work.parts(result)) if work and work.parts else result
            assert isinstance(after, Node)
            done[node] = after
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
