"""The walk that legalisation and selection share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeVar

from dag.node import Node

Result = TypeVar("Result")
Plan = tuple[Sequence[Node], Callable[[list[Result]], Result]]
"""The nodes to translate first, and what to make of their translations."""


class CodegenError(Exception):
    """A fault in dagsim: a node that it should handle, and does not."""


def instead(replacement: Node) -> Plan[Result]:
    return [replacement], lambda results: results[0]


def translate(root: Node, plan: Callable[[Node], Plan[Result]]) -> Result:
    """Plans each node before its operands, so that a plan sees them as they were."""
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
                    raise CodegenError(f"lowering {other!r} leads back to it")
                if other not in done:
                    stack.append(other)
    return done[root]
