"""All that was done to one block's DAG, step by step. A DAG has a history only if one is asked for.

Nodes are immutable, so the DAG in the middle of a pass exists nowhere. It is the DAG that the pass
began with, once each step's node has been replaced.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from dag.attributes import Phi
from dag.node import UNDEF, Node, Op, Picks, postorder
from dag.rules import SELECTED, Rule
from ir.values import Value

_MATCH_DEPTH = 4


def _held(node: Node) -> Picks:
    type_, width, each = node.type, node.operands[0].type.bits, node.immediate
    unit = math.gcd(width, type_.bits)
    starts = [0, *accumulate(part.type.size for part in node.operands[:-1])]
    places = (
        (lane // each + bit // width, lane % each * width + bit % width)
        for lane in range(type_.lanes)
        for bit in range(0, type_.bits, unit)
    )
    return Picks(unit, [(starts[i] + at) // unit if i < len(starts) else UNDEF for i, at in places])


PARTS = Op("parts", picks=_held)
"""A value of an illegal type, made up again from the nodes that hold it, for users that are not
yet legalised. Each holds as many lanes as the attribute says, or else half of every lane."""


def in_parts(node: Node, parts: Sequence[Node], each: int) -> Node:
    if len(parts) == 1 and parts[0].type is node.type:
        return parts[0]
    return Node(node.dag, PARTS, node.type, tuple(parts), each, node.number)


class Step(NamedTuple):
    """One node gives way to another."""

    rule: Rule | None
    """None if the node only follows its operands."""
    phase: str
    root: Node
    """That of the DAG when the pass began."""
    before: Node
    after: Node
    removed: tuple[Node, ...]
    """`before`, and the nodes below it that the step took in. Operands come first."""
    added: tuple[Node, ...]
    inputs: tuple[Node, ...]
    """The nodes that the step builds on."""
    demanded: int
    is_final: bool
    """Whether the pass is done with `after` and all below it."""


class History:
    def __init__(self, entry: Node, name: str) -> None:
        self.name = name
        self.entry = entry
        self.phase = ""
        self.steps: list[Step] = []
        self.roots: dict[str, Node] = {}
        """After each phase that came to an end."""
        self.origins: dict[Node, Value | None] = {entry: None}
        """Every node in the order of its appearance, and the IR value that it was made for."""
        self.built: list[tuple[Value, Node]] = []
        """The first nodes of each IR value."""
        self.phis: list[Phi] = []
        """Those that take a value from this block."""
        self.schedule: list[Node] = []
        self._dag = entry.dag
        self._forerunners: dict[Node, Node] = {}

    def _add(self, root: Node, origin: Value | None) -> tuple[Node, ...]:
        added = tuple(postorder(root, self.origins.__contains__))
        self.origins |= dict.fromkeys(added, origin)
        return added

    def note(self, value: Value, nodes: Iterable[Node]) -> None:
        for node in nodes:
            self.built += ((value, each) for each in self._add(node, value) or [node])

    def record_phase(self, phase: str, run: Callable[[], None]) -> None:
        self.phase = phase
        run()
        self._add(self._dag.root, None)
        self.roots[phase] = self._dag.root

    def record(
        self,
        rule: Rule | None,
        before: Node,
        after: Node,
        *,
        demanded: int = -1,
        inputs: Sequence[Node] | None = None,
        is_final: bool = False,
        keeps_number: bool = False,
    ) -> None:
        self._add(before, None)
        added = self._add(after, self.origins[before])
        if added and (keeps_number or after.op is PARTS):
            self._forerunners[after] = before
        if inputs is None:
            new = set(added)
            inputs = [x for node in added for x in node.operands if x not in new]
            inputs = inputs if added else [after]
        inputs = tuple(dict.fromkeys(inputs))
        removed = _matched(before, inputs) if rule else (before,)
        demanded &= before.type.mask
        self.steps.append(
            Step(
                *(rule, self.phase, self._dag.root, before, after),
                *(removed, added, inputs, demanded, is_final),
            )
        )

    def rebuilt(
        self, before: Node, after: Node, operands: Sequence[Node], is_final: bool = False
    ) -> None:
        """A node got new operands. It is still the same node, unless it was folded."""
        if after is before:
            return
        is_same = after.op is before.op and after.type is before.type
        is_plain = is_same and after.attr == before.attr and after.operands == tuple(operands)
        rule = None if is_plain else Rule.step("fold", type(self._dag).node)
        self.record(
            rule, before, after, inputs=before.operands, is_final=is_final, keeps_number=is_same
        )

    def renumber(self) -> None:
        """Numbers nodes as they appear. One that carries on from another takes over its number."""
        phases = dict.fromkeys(self.origins, 0)
        for index, root in enumerate(self.roots.values()):
            for node in postorder(root):
                phases[node] |= 1 << index
        taken: list[int] = []
        for node in (node for node in self.origins if not node.op.is_leaf):
            old = self._forerunners.get(node)
            # A rule can bring a node back, and then it must not be mistaken for its heir.
            if old is None or old.op.is_leaf or taken[old.number] & phases[node]:
                node.number = len(taken)
                taken.append(phases[node])
            else:
                node.number = old.number
                taken[old.number] |= phases[node]

    @property
    def legal_root(self) -> Node:
        """The last before selection."""
        return [root for phase, root in self.roots.items() if phase != SELECTED][-1]

    def selections(self) -> dict[Node, Step]:
        """For each node of the selected DAG, the step that made it from legal nodes."""
        steps = (step for step in reversed(self.steps) if step.phase == SELECTED and step.added)
        return {step.after: step for step in steps}

    def root_after(self, count: int) -> Node:
        """The DAG after so many steps, which must not reach into selection."""
        if count == 0:
            return next(iter(self.roots.values()))
        root, first = self.steps[count - 1].root, count - 1
        while first and self.steps[first - 1].root is root:
            first -= 1
        # What holds for the demanded bits alone is put in place by the step that follows it.
        whole = (x for x in self.steps[first:count] if x.demanded == x.before.type.mask)
        return _substituted(root, {step.before: step for step in whole})


def _matched(before: Node, inputs: Sequence[Node]) -> tuple[Node, ...]:
    """The nodes on the ways from a replaced node down to what its replacement still uses."""
    near, level, reached = {before}, [before], set(inputs)
    for _ in range(_MATCH_DEPTH):
        operands = dict.fromkeys(x for node in level for x in node.operands)
        level = [x for x in operands if x not in near and x not in reached]
        near.update(level)
    found = []
    for node in postorder(before, lambda node: node not in near):
        if node is before or not reached.isdisjoint(node.operands):
            reached.add(node)
            found.append(node)
    return tuple(found)


def _substituted(root: Node, replaced: dict[Node, Step]) -> Node:
    done: dict[Node, Node] = {}
    entered: set[Node] = set()
    stack = [root]
    while stack:
        node = stack[-1]
        step = replaced.get(node)
        needed = node.operands if step is None else () if step.is_final else (step.after,)
        if node not in entered:
            entered.add(node)
            stack += [x for x in needed if x not in entered]
        elif stack.pop() not in done:
            # Where rules undo each other, a node is needed before it is done. It stays as it is.
            parts = tuple(done.get(x, x) for x in needed)
            if step is not None:
                done[node] = parts[0] if parts else step.after
            elif parts == node.operands:
                done[node] = node
            else:
                done[node] = Node(node.dag, node.op, node.type, parts, node.attr, node.number)
    return done[root]
