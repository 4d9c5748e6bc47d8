"""Puts the nodes of a selected DAG in order.

Depth first, which keeps few values alive. Loads have no chain result, so it is here that they are
kept ahead of the stores that might overwrite what they read.
"""

from __future__ import annotations

from dag import ops
from dag.attributes import Slot
from dag.node import Node, postorder
from dag.types import CHAIN, FLAGS
from isel.selected import MEMORY, Selected

_MAX_WAITING_LOADS = 64


def side_effects(root: Node) -> list[Node]:
    """The main chain, from the entry to the root."""
    chain = [root]
    while chain[-1].operands:
        chain.append(chain[-1].operands[0])
    return chain[::-1]


def memory_operand(node: Node) -> Node | None:
    return next((operand for operand in node.operands if operand.op is MEMORY), None)


def schedule(root: Node) -> list[Node]:
    return _Scheduler(root).order


class _Scheduler:
    def __init__(self, root: Node) -> None:
        self.order: list[Node] = []
        self._done: set[Node] = set()
        self._users: dict[Node, list[Node]] = {}
        self._needs: dict[Node, int] = {}
        readers: dict[Node, list[Node]] = {}
        for node in postorder(root):
            self._users[node] = []
            for operand in node.operands:
                self._users[operand].append(node)
            needs = sorted(
                (self._needs[x] for x in node.operands if x.type is not CHAIN), reverse=True
            )
            self._needs[node] = max((need + rank for rank, need in enumerate(needs)), default=0)
            if (
                (memory := memory_operand(node))
                and memory.operands
                and memory.operands[-1].type is CHAIN
            ):
                readers.setdefault(memory.operands[-1], []).append(node)
        waiting: list[Node] = []
        for effect in side_effects(root):
            for operand in self._in_order(effect):
                self._visit(operand)
            if effect.op not in (ops.COPY_TO_REG, ops.KEEP):
                crowded = len(waiting) > _MAX_WAITING_LOADS
                for reader in waiting:
                    if crowded or _may_overlap(reader, effect):
                        self._visit(reader)
                waiting = [reader for reader in waiting if reader not in self._done]
            self._place(effect)
            waiting += readers.get(effect, ())

    def _in_order(self, node: Node) -> list[Node]:
        """The operand that needs most registers goes first."""
        return sorted(node.operands, key=lambda operand: -self._needs[operand])

    def _visit(self, start: Node) -> None:
        stack = [start]
        while stack:
            node = stack[-1]
            if node in self._done:
                stack.pop()
            elif missing := [x for x in self._in_order(node) if x not in self._done]:
                stack += reversed(missing)
            else:
                for reader in self._last_readers(node):
                    self._place(reader)
                self._place(node)

    def _place(self, node: Node) -> None:
        if node not in self._done:
            self._done.add(node)
            self.order.append(node)

    def _last_readers(self, node: Node) -> list[Node]:
        """If the node overwrites an operand, the other users that can go first to save a copy."""
        overwritten = _overwritten(node)
        if overwritten is None or len(self._users[overwritten]) > 4:
            return []
        others = [x for x in self._users[overwritten] if x not in self._done and x is not node]
        for other in others:
            is_pure = isinstance(other.attr, Selected) and other.type not in (CHAIN, FLAGS)
            if not is_pure or _overwritten(other) is overwritten:
                return []
            if any(x not in self._done and x.operands for x in other.operands):
                return []
        return [x for other in others for x in (*other.operands, other)]


def _overwritten(node: Node) -> Node | None:
    if (
        isinstance(node.attr, Selected)
        and node.attr.row.tied is not None
        and node.type is not CHAIN
    ):
        return node.operands[node.attr.row.tied]
    return None


def _may_overlap(reader: Node, writer: Node) -> bool:
    a, b = memory_operand(reader), memory_operand(writer)
    if a is None or b is None or a.attr.volatile:
        return True
    if a.attr.symbol != b.attr.symbol:
        areas = [x.area for x in (a.attr.symbol, b.attr.symbol) if isinstance(x, Slot)]
        return len(areas) < 2 or areas[0] == areas[1] != "local"
    if a.operands[:-1] != b.operands or a.attr[:3] != b.attr[:3]:
        return True
    return bool(-a.attr.bytes < a.attr.offset - b.attr.offset < b.attr.bytes)
