"""The walk that legalisation and selection share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from dag.node import Node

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
        from isel.recording import recorded

        plan = recorded(root.dag.history, plan, work)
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
        else:
            needed, _ = plans[node] = plan(node)
            for other in reversed(needed):
                if other in plans:
                    raise LoweringLoop("lowering leads back to", other)
                if other not in done:
                    stack.append(other)
    return done[root]
