"""The small expressions of a DAG that is ready for selection, and what they cost."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dag import ops
from dag.analysis.demanded_bits import demanded_bits
from dag.analysis.pattern_match import splat_value
from dag.machine import COMMON_VECTOR
from dag.node import Node, count_uses, postorder

_MOST_INSTRUCTIONS, _MOST_INPUTS = 6, 3
_FREE = (ops.BITCAST, ops.FREEZE)


class Instruction(NamedTuple):
    mnemonic: str
    leaves: Sequence[object]
    """A node for each register, and anything else for an immediate."""

    @property
    def operands(self) -> list[Node]:
        return [held_by(leaf) for leaf in self.leaves if isinstance(leaf, Node)]


Select = Callable[[Node], Instruction | None]
"""The instruction that a target has for a node."""


def held_by(node: Node) -> Node:
    """The node whose register this one shares."""
    while node.op in _FREE and node.operands[0].type.is_vector:
        [node] = node.operands
    return node


class Expression(NamedTuple):
    root: Node
    steps: dict[Node, Instruction]
    """Operands first."""
    inputs: list[Node]
    constants: list[Node]
    demanded: int

    @staticmethod
    def above(root: Node, inputs: Sequence[Node], demanded: int, select: Select) -> Expression:
        steps, constants = dict[Node, Instruction](), dict[int, Node]()

        def visit(node: Node) -> None:
            if node.op is ops.CONSTANT:
                constants[node.constant.value] = node
            elif node not in inputs and node not in steps and (step := select(node)):
                for operand in step.operands:
                    visit(operand)
                steps[node] = step

        visit(held_by(root))
        return Expression(root, steps, list(inputs), list(constants.values()), demanded)

    @property
    def cost(self) -> float:
        """In instructions. A constant is half of one, since it may be an operand or be shared."""
        return len(self.steps) + len(self.constants) / 2

    @property
    def unit(self) -> int:
        """The width of its widest lanes."""
        return max(node.type.bits for node in self.steps)

    def __str__(self) -> str:
        names = dict(zip(self.inputs, "xyz"))

        def text(leaf: object) -> str:
            if not isinstance(leaf, Node):
                return str(leaf)
            if leaf.op is ops.CONSTANT:
                return f"{leaf.type.scalar} {leaf.constant.value & leaf.type.lane_mask:#x}"
            if (node := held_by(leaf)) in names:
                return names[node]
            mnemonic, leaves = self.steps[node]
            return f"{mnemonic}({', '.join(map(text, leaves))})"

        return text(self.root)


def expressions_of(root: Node, select: Select) -> Iterator[Expression]:
    """For each instruction: itself, and then with one more of those that only it needs."""
    order = list(postorder(root))
    uses, demands = count_uses(order), demanded_bits(order)
    for node in order:
        if (source := held_by(node)) is not node:
            uses[source] += uses[node] - 1
    for node in order:
        if not _works_on_lanes(node, select):
            continue
        inputs = [node]
        for _ in range(_MOST_INSTRUCTIONS):
            found = Expression.above(node, inputs, demands[node], select)
            reads = [x for step in found.steps.values() for x in set(step.operands)]
            dying = (x for x in inputs if x is node or reads.count(x) >= uses[x])
            taken = next((x for x in dying if _works_on_lanes(x, select)), None)
            if taken is None or (step := select(taken)) is None:
                break
            below = (x for x in (*inputs, *step.operands) if x.op is not ops.CONSTANT)
            inputs = [x for x in dict.fromkeys(below) if x is not taken and x not in found.steps]
            if len(inputs) <= _MOST_INPUTS:
                yield Expression.above(node, inputs, demands[node], select)


def _works_on_lanes(node: Node, select: Select) -> bool:
    """Whether it is an instruction that does the same in each integer lane of its operands."""
    if not node.type.is_vector or node.type.size < COMMON_VECTOR or node.op in _FREE:
        return False
    if not node.op.is_lanewise or node.type.is_float:
        return False
    if any(x.type is not node.type for x in node.operands) or (step := select(node)) is None:
        return False
    covered = postorder(node, lambda x: x in step.operands or x.op is ops.CONSTANT)
    return all(x.op.is_lanewise or x.op in _FREE for x in covered) and all(
        x.type.size == node.type.size and (x.op is not ops.CONSTANT or splat_value(x) is not None)
        for x in step.operands
    )
