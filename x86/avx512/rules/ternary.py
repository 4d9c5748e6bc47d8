"""vpternlog does any logic on three values."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import (
    inverted,
    is_all_ones,
    is_plain_load,
    is_sole_use,
    is_zero,
    without_bitcast,
)
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from isel.legalize.shuffles import origin
from x86 import nodes as x86
from x86.avx512 import nodes
from x86.avx512.rules.masks import as_select
from x86.evex import has_mask_for

rules = Rules()
_COLUMNS = (0xF0, 0xCC, 0xAA)
"""The truth tables of the three operands themselves."""
_MOST_NODES = 8


def _complement(value: Node) -> Node | None:
    return ~value if value.op is ops.CONSTANT else None


def _leaves(tree: list[Node]) -> list[Node]:
    """A constant stands for its complement too."""
    leaves: list[Node] = []
    for x in (_plain(x) for node in tree for x in node.operands):
        if not (
            x in tree or x in leaves or is_zero(x) or is_all_ones(x) or _complement(x) in leaves
        ):
            leaves.append(x)
    return leaves


def _plain(value: Node) -> Node:
    return value.recut(8) if value.op is ops.CONSTANT else without_bitcast(value)


def _uses_within(value: Node, tree: list[Node]) -> int:
    """How many of its uses the tree has. A bitcast that is used elsewhere too counts for none."""
    operands = [x for node in tree for x in node.operands]
    casts = {x for x in operands if x is not value and without_bitcast(x) is value}
    return operands.count(value) + sum(operands.count(x) >= x.dag.uses.get(x, 1) for x in casts)


def _dies_in(value: Node, tree: list[Node]) -> bool:
    return _uses_within(value, tree) >= value.dag.uses.get(value, 1)


def _tree(root: Node) -> list[Node]:
    """As much of the logic below a node as has no other user and at most three inputs."""
    best, pending = [root], [[root]]
    for tree in pending:
        for leaf in _leaves(tree):
            is_logic = leaf.op in (*ops.LOGIC, nodes.VPTERNLOG) and leaf.type.is_vector
            if (
                is_logic
                and _dies_in(leaf, tree)
                and len(tree) < _MOST_NODES
                and not as_select(leaf)
            ):
                grown = sorted([*tree, leaf], key=lambda node: -node.number)
                # With one input too many, a further step may bring two of them together.
                if len(_leaves(grown)) <= 4 and grown not in pending:
                    pending.append(grown)
        if len(_leaves(tree)) <= 3 and len(tree) > len(best):
            best = tree
    return best


def _instructions(tree: list[Node]) -> int:
    """An `and` takes in a `not`."""
    absorbed = {
        next((without_bitcast(x) for x in node.operands if inverted(x)), None)
        for node in tree
        if node.op is ops.AND
    }
    return sum(node not in absorbed for node in tree)


def _table(root: Node, tree: list[Node], operands: list[Node]) -> int:
    values = {_complement(x): ~column for x, column in zip(operands, _COLUMNS)}
    values |= dict(zip(operands, _COLUMNS))
    for node in sorted(tree, key=lambda node: node.number):
        assert node.op.lane is not None
        inputs = (values.get(x, 255 * is_all_ones(x)) for x in map(_plain, node.operands))
        values[node] = (node.op.lane(node, *inputs) or 0) & 255
    return values[root]


def _in_memory(value: Node) -> bool:
    is_load = is_plain_load(value) or value.op is x86.BROADCAST
    return value.op is ops.CONSTANT or is_load and is_sole_use(value)


@rules.on(*ops.LOGIC, nodes.VPTERNLOG, at=Stage.COVER)
def form_ternary_logic(dag: Dag, node: Node) -> Node | None:
    """A tree of logic with at most three inputs → vpternlog."""
    if node.type.bits == 1 or not node.type.is_vector:
        return None
    type_ = node.type.recut(32)
    tree = _tree(node) if has_mask_for(type_, dag.features) else []
    if not tree or not (leaves := _leaves(tree)):
        return None

    def suits_first(x: Node) -> tuple[bool, bool, str]:
        """The first operand is overwritten, and results mostly go where the first argument was."""
        start = origin(x)
        name = str(start.register.name) if start.op is ops.COPY_FROM_REG else "~"
        return not (_dies_in(x, tree) or _in_memory(x)), _in_memory(x), name

    operands = sorted(leaves, key=suits_first)
    needs_copy = not _dies_in(operands[0], tree) and not _in_memory(operands[0])
    if _instructions(tree) < 2 + needs_copy:
        return None
    operands[1:] = sorted(operands[1:], key=_in_memory)
    while len(operands) < 3:
        operands.insert(1, operands[0])
    inputs = (x.bitcast(type_) for x in operands)
    return dag.apply(nodes.VPTERNLOG, *inputs, attr=_table(node, tree, operands)).bitcast(node.type)
