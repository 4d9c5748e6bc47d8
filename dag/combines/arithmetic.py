"""Integer and floating-point arithmetic."""

from __future__ import annotations

from dag import floats, ops
from dag.analysis.pattern_match import (
    both_ways,
    constant_lanes,
    is_all_ones,
    is_undefined,
    is_zero,
    negated,
    splat_value,
)
from dag.analysis.value_tracking import is_mask, known_bits
from dag.graph import Dag
from dag.machine import COMMON_VECTOR
from dag.node import Node, Op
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


def by_two_shifts(x: Node, factor: int) -> Node | None:
    low = factor & -factor
    for sign, step in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        if is_power_of_two(high := sign * (factor - step * low) & x.type.lane_mask):
            a, b = (x << power.bit_length() - 1 for power in (high, low))
            if sign > 0:
                return a + b if step > 0 else a - b
            return b - a if step > 0 else -a - b
    return None


@rules.on(ops.MUL, at=Stage.TYPED)
def multiply_by_two_shifts(dag: Dag, node: Node) -> Node | None:
    """x * (±2^m ± 2^n) → shifts and a sum, for lanes that have no multiplication."""
    x, factor = node.operands[0], splat_value(node.operands[1])
    if not factor or not node.type.is_vector or dag.machine.has(ops.MUL, node.type):
        return None
    # A shift of bytes takes a mask too.
    return by_two_shifts(x, factor) if factor % 2 or x.type.bits > 8 else None


@rules.on(ops.MUL, ops.SHL, at=Stage.INITIAL)
def scale_once(dag: Dag, node: Node) -> Node | None:
    """(x << c1) * c2, or (x * c2) << c1 → x * (c2 << c1); (0 - x) << c → 0 - (x << c)."""
    inner, outer = node.operands
    if outer.op is not ops.CONSTANT or not dag.has_one_use(inner):
        return None
    if (x := negated(inner)) is not None:
        return x * -outer if node.op is ops.MUL else -(x << outer)
    if {inner.op, node.op} != {ops.MUL, ops.SHL} or inner.operands[1].op is not ops.CONSTANT:
        return None
    x, first = inner.operands
    return x * (outer << first if node.op is ops.MUL else first << outer)


@rules.on(ops.XOR, at=Stage.LATE)
def add_to_sign(dag: Dag, node: Node) -> Node | None:
    """(x + c) ^ sign bit → x + (c ^ sign bit)."""
    match node.operands:
        case [Node(ops.ADD, [x, Node(ops.CONSTANT) as c]) as total, sign]:
            if splat_value(sign) == node.type.sign_bit and dag.has_one_use(total):
                return x + (c ^ sign)
    return None


@rules.on(ops.SUB, at=Stage.LATE)
def negate_sign_bit(dag: Dag, node: Node) -> Node | None:
    """0 - (x >> width - 1) → sra x, width - 1."""
    match negated(node):
        case Node(ops.SRL, [x, count]) if splat_value(count) == node.type.bits - 1:
            return x.sra(count)
    return None


_OTHER_SIGN = {ops.UMIN: ops.SMIN, ops.UMAX: ops.SMAX, ops.SMIN: ops.UMIN, ops.SMAX: ops.UMAX}


@rules.on(*_OTHER_SIGN, at=Stage.TYPED)
def extreme_of_either_sign(dag: Dag, node: Node) -> Node | None:
    """umin x, y ↔ smin x, y, if neither is negative and the other is cheaper."""
    if _is_cheaper_with_other_sign(node.op, node):
        if all(known_bits(operand).is_non_negative for operand in node.operands):
            return dag.apply(_OTHER_SIGN[node.op], *node.operands)
    return None


def _is_cheaper_with_other_sign(op: Op, vector: Node) -> bool:
    has, type_ = vector.dag.machine.has, vector.type
    if not type_.is_vector or has(op, type_):
        return False
    # Failing an instruction, it takes a comparison, which x86 has only with a sign.
    compares_slowly = not has(ops.USUBSAT, type_) and type_.bits == 32
    return has(_OTHER_SIGN[op], type_) or (op in (ops.UMIN, ops.UMAX) and compares_slowly)


@rules.on(ops.VECREDUCE, at=Stage.INITIAL)
def reduce_with_other_sign(dag: Dag, node: Node) -> Node | None:
    """The least or greatest lane → that with the signs flipped, where that is cheaper to find."""
    [x], op, sign = node.operands, node.reduction, node.type.sign_bit
    if op not in _OTHER_SIGN or x.type.lanes < 4 or not _is_cheaper_with_other_sign(op, x):
        return None
    return dag.node(ops.VECREDUCE, node.type, x ^ sign, attr=_OTHER_SIGN[op]) ^ sign


@rules.on(ops.ADD, *ops.LOGIC, *_OTHER_SIGN, at=Stage.INITIAL)
def reduce_together(dag: Dag, node: Node) -> Node | None:
    """(reduce x) op (reduce y) → reduce (x op y)."""
    match node.operands:
        case [Node(ops.VECREDUCE, [x], op), Node(ops.VECREDUCE, [y], other)] if x.type is y.type:
            # The sum of an extension has instructions of its own.
            is_plain = x.op not in ops.EXTENSIONS or x.operands[0].type.size < COMMON_VECTOR // 2
            if op is other is node.op and is_plain and all(map(dag.has_one_use, node.operands)):
                return dag.rebuild(node.operands[0], [dag.apply(node.op, x, y)])
    return None


@rules.on(ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX)
def decided_min_max(dag: Dag, node: Node) -> Node | None:
    """min x, y → x, if x is known to be no greater, or is itself a minimum with y."""
    for x, y in both_ways(node):
        if x.op is node.op and y in x.operands:
            return x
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
    """fcopysign x, y → fabs x or its negation, if the sign of y is known."""
    x, y = node.operands
    if x is y:
        return x
    if y.op is ops.FCOPYSIGN:
        return dag.apply(ops.FCOPYSIGN, x, y.operands[1])
    if y.op is ops.FABS or known_bits(y).is_non_negative:
        return dag.apply(ops.FABS, x)
    is_negative = (y.op is ops.FNEG and y.operands[0].op is ops.FABS) or known_bits(y).smax < 0
    if is_negative and x.type.is_vector:
        return (x.as_integer() | x.type.sign_bit).bitcast(x.type)
    return None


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
