"""Puts the nodes of a selected DAG in order.

Depth first, which keeps few values alive. Loads have no chain result, so it is here that they are
kept ahead of the stores that might overwrite what they read.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from dag import ops
from dag.attributes import Slot
from dag.node import Node, postorder, side_effects
from dag.types import CHAIN, FLAGS
from isel.selected import MEMORY, Form, Selected

_MAX_WAITING_LOADS = 64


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
        effects = side_effects(root)
        runs = _runs_of_copies(effects)
        for effect in effects:
            for value in self._in_turn(runs.get(effect, [])):
                self._visit(value)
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

    def _in_turn(self, copies: list[Node]) -> Iterator[Node]:
        """A value that is bound for a register waits until the others have read that register."""
        reads = {copy: self._registers_read(copy.operands[1]) for copy in copies}

        def harm(copy: Node) -> list[int]:
            lost = _overwritten(copy.operands[1])
            names = copy.register.name, lost and lost.op is ops.COPY_FROM_REG and lost.register.name
            return [sum(name in reads[x] for x in reads if x is not copy) for name in names]

        while reads:
            del reads[copy := min(reads, key=harm)]
            yield copy.operands[1]

    def _registers_read(self, value: Node) -> set[str | int]:
        seen, stack, names = {value}, [value], set()
        while stack:
            node = stack.pop()
            if node.op is ops.COPY_FROM_REG:
                names.add(node.register.name)
            elif node not in self._done and node.type is not CHAIN:
                stack += (x for x in node.operands if x not in seen)
                seen.update(node.operands)
        return names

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
            if any(x not in self._done and not _is_at_hand(x) for x in other.operands):
                return []
            if any(
                x.op is ops.COPY_TO_REG and not x.register.is_virtual for x in self._users[other]
            ):
                return []
        return [x for other in others for x in (*other.operands, other)]


def _is_at_hand(node: Node) -> bool:
    return not node.operands or (node.op is ops.COPY_FROM_REG and node.operands[0].op is ops.ENTRY)


def _runs_of_copies(effects: list[Node]) -> dict[Node, list[Node]]:
    """The copies to machine registers before each call or return, by the first of them."""
    groups = groupby(effects, lambda x: x.op is ops.COPY_TO_REG and not x.register.is_virtual)
    runs = (list(run) for are_copies, run in groups if are_copies)
    return {run[0]: run for run in runs if len(run) > 1}


def _overwritten(node: Node) -> Node | None:
    if (
        isinstance(node.attr, Selected)
        and node.attr.row.tied is not None
        and node.type is not CHAIN
    ):
        return node.operands[node.attr.row.tied]
    return None


def _may_overlap(reader: Node, writer: Node) -> bool:
    read, written = memory_operand(reader), memory_operand(writer)
    if read is None or written is None:
        return True
    a, b = read.attr_as(Form), written.attr_as(Form)
    # A gather or scatter has no size.
    if a.volatile or not a.bytes or not b.bytes:
        return True
    if a.symbol != b.symbol:
        areas = [x.area for x in (a.symbol, b.symbol) if isinstance(x, Slot)]
        return len(areas) < 2 or areas[0] == areas[1] != "local"
    if read.operands[:-1] != written.operands or a[:3] != b[:3]:
        return True
    return -a.bytes < a.offset - b.offset < b.bytes
