"""Comparisons, selects and branches."""

from __future__ import annotations

from aarch64 import nodes
from dag import conditions, ops
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import CHAIN, FLAGS

rules = Rules()
_CODES = {"eq": "eq", "ne": "ne", "slt": "lt", "sle": "le", "sgt": "gt", "sge": "ge"}
_CODES |= {"ult": "lo", "ule": "ls", "ugt": "hi", "uge": "hs"}
_FLOAT_CODES = {"oeq": "eq", "ogt": "gt", "oge": "ge", "olt": "mi", "ole": "ls", "ord": "vc"}
_FLOAT_CODES |= {conditions.inverted(x, True): nodes.OPPOSITES[y] for x, y in _FLOAT_CODES.items()}


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_floats_both_ways(dag: Dag, node: Node) -> Node | None:
    """one → olt or ogt; ueq → its complement; on vectors, ord → olt or oge."""
    (x, y), condition = node.operands, node.attr
    if condition == "ueq" and not node.type.is_vector:
        return dag.node(ops.SETCC, node.type, x, y, attr="one") ^ 1
    if condition == "ord" and node.type.is_vector and (x is y or y.op is ops.CONSTANT):
        return dag.compare("oeq", x, x) & dag.compare("oeq", y, y)
    if condition == "one" or (condition == "ord" and node.type.is_vector):
        other = "ogt" if condition == "one" else "oge"
        return dag.resize(dag.compare("olt", x, y) | dag.compare(other, x, y), node.type.bits)
    return None


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_opposite(dag: Dag, node: Node) -> Node | None:
    """ne, or an unordered comparison of vectors → the complement of its opposite."""
    if not node.type.is_vector:
        return None
    opposite = conditions.inverted(node.attr, node.operands[0].type.is_float)
    return ~dag.compare(opposite, *node.operands)


def _flags_for(condition: Node) -> tuple[Node, str]:
    """Flags, and the code that holds of them if the condition is not zero."""
    dag = condition.dag
    if condition.op is ops.SETCC:
        codes = _FLOAT_CODES if condition.operands[0].type.is_float else _CODES
        if condition.attr in codes:
            return dag.node(nodes.CMP, FLAGS, *condition.operands), codes[condition.attr]
    return dag.node(nodes.CMP, FLAGS, condition, dag.constant(condition.type, 0)), "ne"


@rules.on(ops.SETCC, ops.SELECT, at=Stage.LOWER)
def select_with_csel(dag: Dag, node: Node) -> Node | None:
    """A scalar comparison or select → cmp, and cset, csel or fcsel."""
    if node.op is ops.SETCC:
        condition, arms = node, [dag.constant(node.type, truth) for truth in (1, 0)]
    else:
        condition, *arms = node.operands
    flags, code = _flags_for(condition)
    return dag.node(nodes.CSEL, node.type, flags, *arms, attr=code)


@rules.on(ops.SUB, ops.SIGN_EXTEND_INREG, *ops.EXTENSIONS, at=Stage.LEGAL)
def fold_into_csel(dag: Dag, node: Node) -> Node | None:
    """An operation on constants and a choice between constants → a choice between its results."""
    *others, choice = node.operands
    if choice.op is not nodes.CSEL:
        return None
    flags, *arms = choice.operands
    if any(x.op is not ops.CONSTANT for x in (*others, *arms)):
        return None
    op = ops.ZERO_EXTEND if node.op is ops.ANY_EXTEND else node.op
    results = (dag.node(op, node.type, *others, arm, attr=node.attr) for arm in arms)
    return dag.node(nodes.CSEL, node.type, flags, *results, attr=choice.attr)


@rules.on(ops.ABS, at=Stage.LOWER)
def negate_if_negative(dag: Dag, node: Node) -> Node | None:
    """abs of a scalar → cmp and csneg."""
    [x] = node.operands
    return dag.select(dag.compare("sge", x, 0), x, -x)


@rules.on(ops.BRCOND, at=Stage.LOWER)
def branch_on_condition_code(dag: Dag, node: Node) -> Node | None:
    """A conditional branch → cmp and b.cond."""
    chain, condition = node.operands
    flags, code = _flags_for(condition)
    return dag.node(nodes.BRCOND, CHAIN, chain, flags, attr=node.attr._replace(condition=code))
