"""Comparisons, selects and branches."""

from __future__ import annotations

from aarch64 import nodes
from dag import conditions, ops
from dag.analysis.pattern_match import constant_lanes, is_zero
from dag.eval.evaluate import evaluate
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import CHAIN, FLAGS, is_power_of_two

rules = Rules()
_CODES = {"eq": "eq", "ne": "ne", "slt": "lt", "sle": "le", "sgt": "gt", "sge": "ge"}
_CODES |= {"ult": "lo", "ule": "ls", "ugt": "hi", "uge": "hs"}
_FLOAT_CODES = {"oeq": "eq", "ogt": "gt", "oge": "ge", "olt": "mi", "ole": "ls", "ord": "vc"}
_FLOAT_CODES |= {conditions.inverted(x, True): nodes.OPPOSITES[y] for x, y in _FLOAT_CODES.items()}


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_floats_both_ways(dag: Dag, node: Node) -> Node | None:
    """one → olt or ogt; ueq → its complement; on vectors, ord → olt or oge."""
    (x, y), condition = node.operands, node.condition
    if condition == "ueq" and not node.type.is_vector:
        return dag.node(ops.SETCC, node.type, x, y, attr="one") ^ 1
    if condition == "ord" and node.type.is_vector and (x is y or y.op is ops.CONSTANT):
        return dag.compare("oeq", x, x) & dag.compare("oeq", y, y)
    if condition == "one" or (condition == "ord" and node.type.is_vector):
        other = "ogt" if condition == "one" else "oge"
        return dag.resize(dag.compare("olt", x, y) | dag.compare(other, x, y), node.type.bits)
    return None


@rules.on(ops.SETCC, at=Stage.TYPED)
def test_single_bits(dag: Dag, node: Node) -> Node | None:
    """(x & c) == c → (x & c) != 0, which is cmtst, if each lane of c is one bit."""
    match node.operands:
        case [Node(ops.AND, [_, c]) as masked, other] if other is c and node.condition == "eq":
            lanes = constant_lanes(c) if node.type.is_vector else None
            if lanes and all(x is None or is_power_of_two(x) for x in lanes):
                return dag.compare("ne", masked, 0)
    return None


@rules.on(ops.SETCC, at=Stage.LOWER)
def compare_opposite(dag: Dag, node: Node) -> Node | None:
    """ne, or an unordered comparison of vectors → the complement of its opposite."""
    if not node.type.is_vector:
        return None
    opposite = conditions.inverted(node.condition, node.operands[0].type.is_float)
    return ~dag.compare(opposite, *node.operands)


def _flags_for(condition: Node) -> tuple[Node, str]:
    """Flags, and the code that holds of them if the condition is not zero."""
    dag, x, y, code = condition.dag, condition, condition.dag.constant(condition.type, 0), "ne"
    if condition.op is ops.SETCC:
        codes = _FLOAT_CODES if condition.operands[0].type.is_float else _CODES
        if condition.condition in codes:
            (x, y), code = condition.operands, codes[condition.condition]
    if x.op is ops.AND and is_zero(y) and code in ("eq", "ne"):
        return dag.node(nodes.TST, FLAGS, *x.operands), code
    return dag.node(nodes.CMP, FLAGS, x, y), code


@rules.on(ops.SETCC, ops.SELECT, at=Stage.LOWER)
def select_with_csel(dag: Dag, node: Node) -> Node | None:
    """A scalar comparison or select → cmp, and cset, csel or fcsel."""
    if node.op is ops.SETCC:
        condition, arms = node, [dag.constant(node.type, truth) for truth in (1, 0)]
    else:
        condition, *arms = node.operands
    flags, code = _flags_for(condition)
    return dag.node(nodes.CSEL, node.type, flags, *arms, attr=code)


def _on_each_arm(node: Node) -> tuple[Node, list[int]] | None:
    """For an operation on constants and one choice between constants: that, and both results."""
    choice, *others = sorted(node.operands, key=lambda x: x.op is not nodes.CSEL)
    if choice.op is not nodes.CSEL:
        return None
    arms = choice.operands[1:]
    if any(
        x.op is not ops.CONSTANT or x.constant.undef | x.constant.poison for x in (*others, *arms)
    ):
        return None
    cases = ([arm if x is choice else x for x in node.operands] for arm in arms)
    return choice, [evaluate(node, [x.constant for x in case]).value for case in cases]


@rules.on(ops.SUB, ops.AND, ops.XOR, ops.SIGN_EXTEND_INREG, *ops.EXTENSIONS, at=Stage.LEGAL)
def fold_into_csel(dag: Dag, node: Node) -> Node | None:
    """An operation on constants and a choice between constants → a choice between its results."""
    if (found := _on_each_arm(node)) is None:
        return None
    choice, results = found
    arms = (dag.constant(node.type, result) for result in results)
    return dag.node(nodes.CSEL, node.type, choice.operands[0], *arms, attr=choice.condition)


@rules.on(nodes.CSEL, at=Stage.LEGAL)
def reuse_flags(dag: Dag, node: Node) -> Node | None:
    """A choice that depends on an earlier choice between constants → one on the same flags."""
    flags, a, b = node.operands
    if (found := _on_each_arm(flags)) is None:
        return None
    choice, outcomes = found
    arms = (a if nodes.holds(node.condition, outcome) else b for outcome in outcomes)
    return dag.node(nodes.CSEL, node.type, choice.operands[0], *arms, attr=choice.condition)


@rules.on(ops.SIGN_EXTEND, ops.VSELECT, at=Stage.INITIAL)
def compare_one_lane(dag: Dag, node: Node) -> Node | None:
    """A comparison of one 64-bit lane, used as a mask → the mask, in the vector registers."""
    match node.operands:
        case [Node(ops.SETCC, [x, y]) as compare, *arms] if compare.type.size == 1:
            if node.type.is_vector and node.type.bits == x.type.bits == 64:
                mask = dag.compare(compare.condition, x, y)
                return dag.select(mask, *arms) if arms else mask
    return None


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
    return dag.node(nodes.BRCOND, CHAIN, chain, flags, attr=node.branch._replace(condition=code))
