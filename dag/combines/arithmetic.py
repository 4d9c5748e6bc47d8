"""Integer and floating-point arithmetic."""

from __future__ import annotations

from dag import floats, ops
from dag.analysis.pattern_match import (
    both_ways,
    constant_lanes,
    is_all_ones,
    is_undefined,
    is_zero,
    splat_value,
)
from dag.analysis.value_tracking import is_mask, known_bits
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import is_power_of_two

rules = Rules()


@rules.on(ops.ADD, ops.SUB, ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, ops.MUL, *ops.SHIFTS)
def propagate_poison(dag: Dag, node: Node) -> Node | None:
    """Arithmetic on poison → poison; a sum with undef → undef."""
    for operand in node.operands:
        if is_undefined(operand) and (not operand.constant.undef or node.op in (ops.ADD, ops.SUB)):
            return operand
    return None


def _signed_terms(root: Node) -> tuple[dict[Node, int], Node, int]:
    """A small sum as multiples of values and a constant, and how many nodes die with it."""
    terms: dict[Node, int] = {}
    constant, dying = root.dag.constant(root.type, 0), 0
    pending = [(root, 1, 0, True)]
    while pending:
        node, sign, depth, dies = pending.pop()
        is_not = node.op is ops.XOR and is_all_ones(node.operands[1])
        if node.op is ops.CONSTANT:
            constant = constant + node if sign > 0 else constant - node
        elif depth < 3 and (is_not or node.op in (ops.ADD, ops.SUB)):
            dies &= node is root or root.dag.has_one_use(node)
            dying += dies
            signs = (-sign, sign) if is_not else (sign, sign if node.op is ops.ADD else -sign)
            pending += [(x, s, depth + 1, dies) for x, s in zip(node.operands[::-1], signs[::-1])]
        else:
            terms[node] = terms.get(node, 0) + sign
    return terms, constant, dying


@rules.on(ops.ADD, ops.SUB, ops.XOR)
def shorter_sum(dag: Dag, node: Node) -> Node | None:
    """A few additions, subtractions and nots → fewer, where terms cancel or constants meet."""
    x, y = node.operands
    if node.op is ops.SUB and y.op is ops.CONSTANT:
        return x + -y
    if node.op is ops.SUB and is_all_ones(x):
        return ~y
    if x is not y and not {x.op, y.op} & {ops.ADD, ops.SUB, ops.XOR}:
        return None
    terms, constant, dying = _signed_terms(node)
    if not dying or any(abs(count) > 1 for count in terms.values()):
        return None
    added, taken = ([term for term in terms if terms[term] == sign] for sign in (1, -1))
    if not added or not is_zero(constant):
        added.append(constant)
    if len(added) + len(taken) - 1 >= dying:
        return None
    total = added.pop(0)
    for term in taken:
        total -= term
    for term in added:
        total += term
    return total


@rules.on(ops.ADD, ops.SUB)
def count_with_mask(dag: Dag, node: Node) -> Node | None:
    """x + (and mask, 1) → x - mask, for lanes that are all zeros or all ones."""
    for x, bit in both_ways(node)[: 1 + node.op.commutes]:
        match bit:
            case Node(ops.AND, [mask, one]) if splat_value(one) == 1 and is_mask(mask):
                return x - mask if node.op is ops.ADD else x + mask
    return None


@rules.on(ops.MUL, at=Stage.EARLY)
def multiply_by_power_of_two(dag: Dag, node: Node) -> Node | None:
    """x * 2^n → x << n; x * -2^n → 0 - (x << n); x * <0, 1> → and."""
    x, constant = node.operands
    lanes, factor = constant_lanes(constant), splat_value(constant)
    if lanes is None:
        return None
    if set(lanes) <= {0, 1, None}:
        return x & -constant
    if factor is not None and is_power_of_two(opposite := -factor & node.type.lane_mask):
        shifted = x << opposite.bit_length() - 1
        return shifted if opposite == factor else -shifted
    if all(lane is None or is_power_of_two(lane) for lane in lanes):
        return x << dag.constant(node.type, [(lane or 1).bit_length() - 1 for lane in lanes])
    return None


@rules.on(ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX)
def decided_min_max(dag: Dag, node: Node) -> Node | None:
    """min x, y → x, if x is known to be no greater."""
    for x, y in both_ways(node):
        a, b = known_bits(x), known_bits(y)
        if node.op in (ops.UMAX, ops.SMAX):
            a, b = b, a
        is_signed = node.op in (ops.SMIN, ops.SMAX)
        if x is y or (a.smax <= b.smin if is_signed else a.umax <= b.umin):
            return x
    return None


@rules.on(ops.ABS)
def redundant_abs(dag: Dag, node: Node) -> Node | None:
    """abs x → x, if x is not negative; abs (abs x) → abs x."""
    [x] = node.operands
    return x if x.op is ops.ABS or known_bits(x).is_non_negative else None


@rules.on(ops.UADDSAT, ops.SADDSAT, ops.USUBSAT, ops.SSUBSAT, at=Stage.EARLY)
def never_saturates(dag: Dag, node: Node) -> Node | None:
    """Saturating arithmetic that cannot overflow → plain arithmetic."""
    x, y = node.operands
    a, b = known_bits(x), known_bits(y)
    has_room = min(a.sign_bits, b.sign_bits) > 1
    if node.op in (ops.UADDSAT, ops.SADDSAT):
        fits = has_room if node.op is ops.SADDSAT else a.umax + b.umax <= node.type.lane_mask
        return x + y if fits else None
    return x - y if x is y or (has_room if node.op is ops.SSUBSAT else a.umin >= b.umax) else None


@rules.on(ops.FADD, ops.FSUB, at=Stage.UNLOWERED)
def absorb_fneg(dag: Dag, node: Node) -> Node | None:
    """x + -y → x - y; x - -y → x + y; -0 - x → -x."""
    for x, y in both_ways(node)[: 1 + node.op.commutes]:
        if y.op is ops.FNEG:
            return dag.apply(ops.FSUB if node.op is ops.FADD else ops.FADD, x, y.operands[0])
        if node.op is ops.FSUB and splat_value(x) == node.type.sign_bit:
            return dag.apply(ops.FNEG, y)
    return None


@rules.on(ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV, at=Stage.EARLY)
def exact_float_constant(dag: Dag, node: Node) -> Node | None:
    """x + -0, x - 0, x * 1 → x; x * 2 → x + x; x / 2^n → x * 2^-n."""
    x, constant = node.operands
    value, bits = splat_value(constant), node.type.bits
    if value is None or is_undefined(constant):
        return None
    number = floats.decode(value, bits)
    if node.op in (ops.FADD, ops.FSUB):
        return x if value == node.type.sign_bit * (node.op is ops.FADD) else None
    if number == 1:
        return x
    if node.op is ops.FMUL:
        return dag.apply(ops.FADD, x, x) if number == 2 else None
    if value % (1 << floats.FRACTION_BITS[bits]) == 0 and 2.0**-100 < abs(number) < 2.0**100:
        return dag.apply(ops.FMUL, x, dag.real(node.type, 1 / number))
    return None


@rules.on(ops.FABS, ops.FCOPYSIGN, at=Stage.EARLY)
def overwritten_sign(dag: Dag, node: Node) -> Node | None:
    """fabs (fneg x) → fabs x, and likewise wherever a sign is set and then replaced."""
    x, *rest = node.operands
    if x.op in (ops.FNEG, ops.FABS, ops.FCOPYSIGN):
        return dag.rebuild(node, [x.operands[0], *rest])
    return None


@rules.on(ops.FCOPYSIGN, at=Stage.EARLY)
def copy_known_sign(dag: Dag, node: Node) -> Node | None:
    """fcopysign x, y → fabs x, if the sign of y is known to be clear."""
    x, y = node.operands
    return dag.apply(ops.FABS, x) if y.op is ops.FABS or known_bits(y).is_non_negative else None


_ON_BOOLEANS = {
    **dict.fromkeys((ops.ADD, ops.SUB), ops.XOR),
    **dict.fromkeys((ops.MUL, ops.UMIN, ops.SMAX), ops.AND),
    **dict.fromkeys((ops.UADDSAT, ops.SADDSAT, ops.UMAX, ops.SMIN), ops.OR),
}


@rules.on(*_ON_BOOLEANS, ops.USUBSAT, ops.SSUBSAT, at=Stage.INITIAL)
def arithmetic_on_booleans(dag: Dag, node: Node) -> Node | None:
    """Arithmetic on i1 → logic."""
    x, y = node.operands
    if node.type.bits != 1:
        return None
    return dag.apply(_ON_BOOLEANS[node.op], x, y) if node.op in _ON_BOOLEANS else x & ~y
