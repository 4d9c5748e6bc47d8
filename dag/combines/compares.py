"""Comparisons and selects."""

from __future__ import annotations

from dag import conditions, ops
from dag.analysis.pattern_match import (
    both_ways,
    constant_lanes,
    inverted,
    is_all_ones,
    is_undefined,
    is_zero,
    negated,
    signed_splat,
    splat_value,
)
from dag.analysis.value_tracking import is_mask, known_bits
from dag.attributes import Branch
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage

rules = Rules()
_SELECTS = (ops.SELECT, ops.VSELECT)


def _compare(node: Node, condition: str, a: Node, b: Node) -> Node:
    return node.dag.node(ops.SETCC, node.type, a, b, attr=condition)


@rules.on(ops.SETCC, at=Stage.EARLY)
def canonical_compare(dag: Dag, node: Node) -> Node | None:
    """A constant goes on the right, and x <= c becomes x < c + 1."""
    (x, y), condition = node.operands, node.condition
    if x.op is ops.CONSTANT:
        return _compare(node, conditions.swapped(condition), y, x)
    if x.type.is_float:
        return None
    if x is y:
        holds = conditions.holds_for_integers(condition, 0, 0, 1)
        return dag.constant(node.type, -holds if node.type.is_vector else holds)
    if is_zero(y) and condition in ("ugt", "ule"):
        return _compare(node, "ne" if condition == "ugt" else "eq", x, dag.constant(x.type, 0))
    if (condition, splat_value(y)) == ("ugt", x.type.sign_bit - 1):
        return _compare(node, "slt", x, dag.constant(x.type, 0))
    if (condition, splat_value(y)) == ("ult", x.type.sign_bit):
        return _compare(node, "sgt", x, dag.constant(x.type, -1))
    if condition[1:] in ("lt", "gt") and (value := splat_value(y)) is not None:
        # Only the least or the greatest value lies beyond one that is next to it.
        step, lowest = 1 if condition[1] == "g" else -1, x.type.sign_bit * (condition[0] == "s")
        if not (value + step - lowest + (step > 0)) & x.type.lane_mask and x.type.bits > 1:
            return _compare(node, "eq", x, dag.constant(x.type, value + step))
    lanes = constant_lanes(y)
    if lanes and condition[1:] in ("le", "ge"):
        lowest = x.type.sign_bit if condition[0] == "s" else 0
        step = 1 if condition[1] == "l" else -1
        if (lowest - (step > 0)) & x.type.lane_mask not in lanes and None not in lanes:
            return _compare(node, condition[:2] + "t", x, y + step)
    return None


@rules.on(ops.SETCC, at=Stage.EARLY)
def compare_difference(dag: Dag, node: Node) -> Node | None:
    """x - y == 0 → x == y; x + c1 == c2 → x == c2 - c1."""
    x, y = node.operands
    if node.condition not in ("eq", "ne") or y.op is not ops.CONSTANT or not dag.has_one_use(x):
        return None
    match x:
        case Node(ops.SUB | ops.XOR, [a, b]) if is_zero(y):
            return _compare(node, node.condition, a, b)
        case Node(ops.ADD, [a, Node(ops.CONSTANT) as constant]):
            return _compare(node, node.condition, a, y - constant)
        case Node(ops.XOR, [a, Node(ops.CONSTANT) as constant]):
            return _compare(node, node.condition, a, y ^ constant)
    return None


@rules.on(ops.SETCC, at=Stage.EARLY)
def compare_of_boolean(dag: Dag, node: Node) -> Node | None:
    """mask != 0, mask < 0 → mask; mask == 0 → not mask."""
    x, y = node.operands
    test = (node.condition, signed_splat(y))
    same, opposite = (("ne", 0), ("slt", 0), ("eq", -1)), (("eq", 0), ("sgt", -1), ("ne", -1))
    if x.type.is_float or test not in same + opposite:
        return None
    if not node.type.is_vector and test in (("ne", 0), ("eq", 0)):
        if inner := (x.operands[0] if x.op is ops.SIGN_EXTEND else negated(x)):
            return _compare(node, node.condition, inner, dag.constant(inner.type, 0))
    if node.type.is_vector and is_mask(x):
        return dag.resize(x if test in same else ~x, node.type.bits, ops.SIGN_EXTEND)
    if not node.type.is_vector and test in (("ne", 0), ("eq", 0)) and known_bits(x).umax == 1:
        return dag.resize(x if test in same else x ^ 1, node.type.bits)
    return None


@rules.on(ops.SETCC, at=Stage.INITIAL)
def compare_before_extending(dag: Dag, node: Node) -> Node | None:
    """setcc (ext x), (ext y) → setcc x, y."""
    a, b = node.operands
    if a.op not in (ops.ZERO_EXTEND, ops.SIGN_EXTEND) or a.operands[0].type.bits < 8:
        return None
    if node.type.is_vector and node.type.bits > 1:
        return None  # A mask must stay as wide as what is compared.
    [x], condition = a.operands, node.condition
    if b.op is ops.CONSTANT:
        y = dag.resize(b, x.type.bits)
    elif b.op is a.op and b.operands[0].type is x.type:
        [y] = b.operands
    else:
        return None
    if dag.resize(y, a.type.bits, a.op) is not b or not dag.has_one_use(a):
        return None
    return _compare(
        node, condition.replace("s", "u") if a.op is ops.ZERO_EXTEND else condition, x, y
    )


@rules.on(ops.SETCC, at=Stage.PROMOTED)
def compare_as_signed(dag: Dag, node: Node) -> Node | None:
    """An unsigned comparison of vectors → a signed one, if neither side is negative."""
    x, y = node.operands
    if node.condition[0] == "u" and x.type.is_vector and not x.type.is_float:
        if known_bits(x).is_non_negative and known_bits(y).is_non_negative:
            return _compare(node, "s" + node.condition[1:], x, y)
    return None


@rules.on(*_SELECTS)
def decided_select(dag: Dag, node: Node) -> Node | None:
    """A select on constants → one arm, or a shuffle of both; select c, x, x → x."""
    condition, a, b = node.operands
    if a is b or (is_undefined(b) and not b.constant.undef):
        return a
    if is_undefined(a) and not a.constant.undef:
        return b
    lanes = constant_lanes(condition)
    if lanes is None:
        return None
    if any(lanes) and 0 not in lanes:
        return a
    if not node.type.is_vector:
        return a if lanes[0] else b
    return dag.shuffle(node.type, [(a if taken else b, i) for i, taken in enumerate(lanes)])


@rules.on(*_SELECTS, at=Stage.UNLOWERED)
def select_on_inverted(dag: Dag, node: Node) -> Node | None:
    """select (not c), x, y → select c, y, x."""
    condition, a, b = node.operands
    if node.op is ops.VSELECT or condition.type.bits == 1:
        if (opposite := inverted(condition)) is not None:
            return dag.select(opposite, b, a)
    match condition:
        case Node(ops.AND, [Node(ops.XOR, [x, one]), kept]) if node.op is ops.SELECT:
            return dag.select(x & 1, b, a) if splat_value(one) == splat_value(kept) == 1 else None
    return None


@rules.on(*_SELECTS, at=Stage.UNLOWERED)
def select_on_same_condition(dag: Dag, node: Node) -> Node | None:
    """select c, (select c, x, y), z → select c, x, z."""
    condition, *arms = node.operands
    for index, arm in enumerate(arms):
        if arm.op is node.op and arm.operands[0] is condition:
            arms[index] = arm.operands[1 + index]
    return dag.select(condition, *arms)


@rules.on(ops.VSELECT, at=Stage.PROMOTED | Stage.TYPED)
def select_as_logic(dag: Dag, node: Node) -> Node | None:
    """vselect c, x, 0 → and c, (freeze x); vselect c, -1, x → or c, (freeze x)."""
    mask, *arms = node.operands
    a, b = (arm.as_integer() for arm in arms)
    if is_zero(b):
        result = mask & dag.freeze(a)
    elif is_all_ones(a):
        result = mask | dag.freeze(b)
    elif is_zero(a):
        result = ~mask & dag.freeze(b)
    elif is_all_ones(b):
        result = ~mask | dag.freeze(a)
    elif a.op is b.op is ops.CONSTANT and (step := signed_splat(dag.freeze(a) - dag.freeze(b))) in (
        1,
        -1,
    ):
        result = dag.apply(ops.FREEZE, b) + (mask if step == -1 else -mask)
    else:
        return None
    return result.bitcast(node.type)


@rules.on(ops.VSELECT, at=Stage.TYPED)
def select_what_changes(dag: Dag, node: Node) -> Node | None:
    """vselect c, (x + y), x → x + (y & c), and the like; vselect c, -x, x → (x ^ c) - c."""
    mask, a, b = node.operands
    for changed, x in ((a, b), (b, a)):
        if changed.op not in (ops.ADD, ops.SUB, ops.OR, ops.XOR) or not dag.has_one_use(changed):
            continue
        if negated(changed) is x and not dag.machine.has(ops.VSELECT, x.type):
            return (x ^ mask) - mask if changed is a else mask - (x ^ mask)
        for first, y in both_ways(changed)[: 1 + changed.op.commutes]:
            if first is x:
                return dag.apply(changed.op, x, (mask if changed is a else ~mask) & dag.freeze(y))
    return None


@rules.on(ops.OR, at=Stage.TYPED)
def form_select(dag: Dag, node: Node) -> Node | None:
    """(c & x) | (~c & y) → vselect c, x, y, if each lane of c is all zeros or all ones."""
    is_of_ands = all(x.op is ops.AND and dag.has_one_use(x) for x in node.operands)
    if not is_of_ands or not node.type.is_vector:
        return None
    for first, second in both_ways(node):
        for mask, x in both_ways(first):
            for opposite, y in both_ways(second):
                if inverted(opposite) is mask and is_mask(mask):
                    return dag.select(mask, x, y)
    return None


@rules.on(ops.SELECT, at=Stage.INITIAL)
def select_of_booleans(dag: Dag, node: Node) -> Node | None:
    """select c, 1, 0 → zext c; select c, -1, 0 → sext c; select c, x, false → and."""
    condition, a, b = node.operands
    if condition.type.bits != 1 or node.type.is_float:
        return None
    if node.type.bits == 1 and (is_zero(b) or is_all_ones(a)):
        return condition & dag.freeze(a) if is_zero(b) else condition | dag.freeze(b)
    if node.type.bits == 1 and (is_zero(a) or is_all_ones(b)):
        return ~condition & dag.freeze(b) if is_zero(a) else ~condition | dag.freeze(a)
    if is_zero(b) and signed_splat(a) in (1, -1):
        extension = ops.ZERO_EXTEND if signed_splat(a) == 1 else ops.SIGN_EXTEND
        return dag.resize(condition, node.type.bits, extension)
    return None


@rules.on(ops.BRCOND)
def decided_branch(dag: Dag, node: Node) -> Node | None:
    """A branch on a constant, or with one target → a jump."""
    (chain, condition), (taken, other) = node.operands, node.branch.targets
    if condition.op is not ops.CONSTANT and taken != other:
        return None
    target = other if is_zero(condition) else taken
    return dag.node(ops.BR, node.type, chain, attr=Branch((target,)))


@rules.on(ops.BRCOND, at=Stage.INITIAL)
def branch_on_inverted(dag: Dag, node: Node) -> Node | None:
    """brcond (not c), x, y → brcond c, y, x."""
    chain, condition = node.operands
    if (opposite := inverted(condition)) is None:
        return None
    return dag.node(ops.BRCOND, node.type, chain, opposite, attr=Branch(node.branch.targets[::-1]))


@rules.on(ops.SETCC, at=Stage.INITIAL)
def compare_sign_bit(dag: Dag, node: Node) -> Node | None:
    """(x & sign bit) != 0 → x < 0."""
    match node.operands:
        case [Node(ops.AND, [x, mask]), zero] if node.condition in ("eq", "ne") and is_zero(zero):
            if splat_value(mask) == x.type.sign_bit and x.type.is_vector:
                return _compare(node, "slt" if node.condition == "ne" else "sge", x, zero)
    return None


@rules.on(ops.SETCC, at=Stage.INITIAL)
def count_of_at_most_one(dag: Dag, node: Node) -> Node | None:
    """ctpop x == 1, < 2 or > 1 → tests on x and x - 1, where counting takes longer."""
    count, test = node.operands[0], (node.condition, splat_value(node.operands[1]))
    if count.op is not ops.CTPOP or dag.machine.has(ops.CTPOP, count.type) or count.type.bits < 8:
        return None
    [x] = count.operands
    if test in (("ult", 2), ("ugt", 1)):
        return _compare(
            node, "eq" if test[0] == "ult" else "ne", x & x - 1, dag.constant(x.type, 0)
        )
    if test in (("eq", 1), ("ne", 1)):
        return _compare(node, "ugt" if test[0] == "eq" else "ule", x ^ x - 1, x - 1)
    return None
