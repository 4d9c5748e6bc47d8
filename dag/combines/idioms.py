"""Operations that IR spells out, and that a machine does in one instruction."""

from __future__ import annotations

from dag import conditions, ops
from dag.analysis.pattern_match import (
    both_ways,
    inverted,
    is_all_ones,
    is_zero,
    negated,
    signed_splat,
    splat_value,
)
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import Node, Op
from dag.rules import Rules, Stage
from dag.types import ones

rules = Rules()
_SELECTS = (ops.SELECT, ops.VSELECT)
_EXTREMES = {"ul": ops.UMIN, "ug": ops.UMAX, "sl": ops.SMIN, "sg": ops.SMAX}
_TESTS_FOR_NEGATIVE = (("slt", 0), ("sle", 0), ("slt", 1), ("sle", -1))
"""Zero may go either way, since it is its own negation."""
_TESTS_OF_SIGN: dict[tuple[str, int | None], Op] = {
    **dict.fromkeys([("slt", 0), ("sle", -1)], ops.UMAX),
    **dict.fromkeys([("sge", 0), ("sgt", -1)], ops.UMIN),
}


def narrowed(value: Node, bits: int, is_signed: bool) -> Node | None:
    """The same numbers in narrower lanes, if they are an extension or constants, and fit."""
    known = known_bits(value)
    if not (known.fits_signed(bits) if is_signed else known.fits_unsigned(bits)):
        return None
    if value.op in (ops.ZERO_EXTEND, ops.SIGN_EXTEND):
        return value.dag.resize(value.operands[0], bits, value.op)
    return value.dag.resize(value, bits) if value.op is ops.CONSTANT else None


def _on_narrowed(op: Op, operands: list[Node], bits: int, is_signed: bool) -> Node | None:
    dag, type_ = operands[0].dag, operands[0].type.with_bits(bits)
    if not type_.is_vector or (op in (ops.MULHU, ops.MULHS) and not dag.machine.has(op, type_)):
        return None
    a, b = (narrowed(operand, bits, is_signed) for operand in operands)
    return dag.apply(op, a, b) if a and b else None


def _readings(select: Node) -> list[tuple[str, Node, Node, Node, Node]]:
    """The four ways to write a select on an integer comparison: condition, x, y, then, else."""
    compare, a, b = select.operands
    if compare.op is not ops.SETCC or compare.operands[0].type is not select.type.integer:
        return []
    (x, y), opposite = compare.operands, conditions.inverted(compare.condition, False)
    direct = [(compare.condition, x, y, a, b), (opposite, x, y, b, a)]
    return direct + [(conditions.swapped(c), y, x, a, b) for c, x, y, a, b in direct]


@rules.on(*_SELECTS, at=Stage.INITIAL)
def form_min_max(dag: Dag, node: Node) -> Node | None:
    """select (x < y), x, y → min x, y."""
    for condition, x, y, a, b in _readings(node):
        if condition[:2] not in _EXTREMES or a is not x:
            continue
        if b is y:
            return dag.apply(_EXTREMES[condition[:2]], x, y)
        if condition[2] == "t" and b.op is y.op is ops.CONSTANT:
            beside = y + (1 if condition[1] == "g" else -1)
            if b is beside and is_all_ones(dag.mask(condition, b, y)):
                return dag.apply(_EXTREMES[condition[:2]], x, b)
    return None


@rules.on(*_SELECTS, at=Stage.INITIAL)
def form_clamp(dag: Dag, node: Node) -> Node | None:
    """select (x < high), (max x, low), high → min (max x, low), high; a test of the sign → umax."""
    for condition, x, y, a, b in _readings(node):
        if b.op is not ops.CONSTANT or condition[:2] not in _EXTREMES:
            continue
        if a.op is _EXTREMES[conditions.swapped(condition)[:2]] and a.operands[0] is x and b is y:
            if is_all_ones(dag.mask(condition, a.operands[1], y)):
                return dag.apply(_EXTREMES[condition[:2]], a, y)
        if a is x and splat_value(b) in (x.type.sign_bit - 1, x.type.sign_bit):
            op = _TESTS_OF_SIGN.get((condition, signed_splat(y)))
            if op and dag.machine.has(op, x.type):
                return dag.apply(op, x, b)
    return None


@rules.on(*_SELECTS, at=Stage.INITIAL)
def form_abs(dag: Dag, node: Node) -> Node | None:
    """select (x < 0), -x, x → abs x; select (x > y), x - y, y - x → abd x, y."""
    for condition, x, y, a, b in _readings(node):
        is_negative = (condition, signed_splat(y)) in _TESTS_FOR_NEGATIVE
        match a, b:
            case Node(ops.SUB, [zero, z]), _ if is_negative and is_zero(zero) and z is b is x:
                return dag.apply(ops.ABS, x)
            case Node(ops.SUB, ahead), Node(ops.SUB, back) if ahead == (x, y) == back[::-1]:
                if condition[1] == "g":
                    return dag.apply(ops.ABDS if condition[0] == "s" else ops.ABDU, x, y)
    return None


@rules.on(ops.XOR, ops.SUB, at=Stage.INITIAL)
def form_abs_from_shift(dag: Dag, node: Node) -> Node | None:
    """(x + s) ^ s, or (x ^ s) - s → abs x, where s is the sign of x in every bit."""
    expected = ops.ADD if node.op is ops.XOR else ops.XOR
    for inner, sign in both_ways(node)[: 1 + node.op.commutes]:
        match sign:
            case Node(ops.SRA, [x, count]) if splat_value(count) == node.type.bits - 1:
                if inner.op is expected and (x, sign) in both_ways(inner):
                    return dag.apply(ops.ABS, x)
    return None


def _saturating_difference(dag: Dag, condition: str, x: Node, y: Node, arm: Node) -> Node | None:
    """For a select that gives `arm` where the condition holds of x and y, and else zero."""
    match condition, arm:
        case "slt", Node(ops.XOR | ops.ADD, [z, step]) if z is x and is_zero(y):
            if splat_value(step) == x.type.sign_bit:
                return dag.apply(ops.USUBSAT, x, x.type.sign_bit)
        case "ugt" | "uge", Node(ops.SUB, operands) if operands == (x, y):
            return dag.apply(ops.USUBSAT, x, y)
        case "ugt" | "uge", Node(ops.ADD, [z, Node(ops.CONSTANT) as step]) if z is x:
            if y.op is ops.CONSTANT and known_bits(-step).umin > 0:
                if y is -step or (condition == "ugt" and y is ~step):
                    return dag.apply(ops.USUBSAT, x, -step)
    return None


@rules.on(*_SELECTS, at=Stage.INITIAL)
def form_saturating(dag: Dag, node: Node) -> Node | None:
    """select (x > y), x - y, 0 → usubsat x, y; select (x + y < x), -1, x + y → uaddsat x, y."""
    for condition, x, y, a, b in _readings(node) if node.type.is_vector else ():
        if is_zero(b) and (found := _saturating_difference(dag, condition, x, y, a)):
            return found
        if condition[:2] == "ug" and is_all_ones(a) and b.op is ops.ADD and x in b.operands:
            other = b.operands[b.operands[0] is x]
            limit = ~y if y.op is ops.CONSTANT else inverted(y)
            if (y is b and condition == "ugt") or limit is other:
                return dag.apply(ops.UADDSAT, *b.operands)
    return None


@rules.on(ops.SUB, ops.ADD, at=Stage.INITIAL)
def difference_of_extremes(dag: Dag, node: Node) -> Node | None:
    """umax(x, y) - y, or x - umin(x, y) → usubsat x, y; max(x, y) - min(x, y) → abd x, y."""
    a, b = node.operands
    if node.op is ops.ADD:
        if b.op is not ops.CONSTANT:
            return None
        b = -b
    for op, high, low in ((ops.ABDU, ops.UMAX, ops.UMIN), (ops.ABDS, ops.SMAX, ops.SMIN)):
        if a.op is high and b.op is low and a.operands in both_ways(b):
            return dag.apply(op, *a.operands)
    if not dag.machine.has(ops.USUBSAT, node.type):
        return None
    if a.op is ops.UMAX and b in a.operands:
        return dag.apply(ops.USUBSAT, a.operands[a.operands[0] is b], b)
    if b.op is ops.UMIN and a in b.operands:
        return dag.apply(ops.USUBSAT, a, b.operands[b.operands[0] is a])
    return None


@rules.on(ops.ABS, at=Stage.INITIAL)
def form_absolute_difference(dag: Dag, node: Node) -> Node | None:
    """abs (ext x - ext y) → zext (abd x, y)."""
    match node.operands:
        case [Node(ops.SUB, [Node(ops.ZERO_EXTEND | ops.SIGN_EXTEND as extension, [x]), b])]:
            is_signed = extension is ops.SIGN_EXTEND
            if x.type.bits >= 8 and (y := narrowed(b, x.type.bits, is_signed)):
                difference = dag.apply(ops.ABDS if is_signed else ops.ABDU, x, y)
                return dag.resize(difference, node.type.bits)
    return None


def _addends(value: Node) -> list[Node]:
    if value.op is ops.SUB and (plain := inverted(value.operands[1])):
        return [value.operands[0], plain, value.dag.constant(value.type, 1)]
    if value.op is not ops.ADD:
        return [value]
    return [y for x in value.operands for y in (x.operands if x.op is ops.ADD else [x])]


@rules.on(ops.SRL, ops.SRA, at=Stage.INITIAL)
def form_average(dag: Dag, node: Node) -> Node | None:
    """(ext x + ext y + 1) >> 1 → ext (avgceil x, y), and avgfloor without the 1."""
    if splat_value(node.operands[1]) != 1:
        return None
    addends = _addends(node.operands[0])
    terms = [term for term in addends if splat_value(term) != 1]
    if len(addends) == len(terms) == 2 and terms[1].op is ops.CONSTANT:
        terms[1] -= 1
        addends.append(terms[1])
    if len(terms) != 2 or len(addends) > 3:
        return None
    rounds_up = len(addends) == 3
    for bits in (8, 16, 32):
        for op, extension in (
            (ops.AVGCEILU if rounds_up else ops.AVGFLOORU, ops.ZERO_EXTEND),
            (ops.AVGCEILS if rounds_up else ops.AVGFLOORS, ops.SIGN_EXTEND),
        ):
            is_signed = extension is ops.SIGN_EXTEND
            if bits + 2 <= node.type.bits and (mean := _on_narrowed(op, terms, bits, is_signed)):
                wide = dag.resize(mean, node.type.bits, extension)
                return wide & ones(node.type.bits - 1) if is_signed and node.op is ops.SRL else wide
    return None


@rules.on(ops.SUB, ops.ADD, at=Stage.INITIAL)
def form_average_from_bits(dag: Dag, node: Node) -> Node | None:
    """(x | y) - ((x ^ y) >> 1) → avgceil x, y; (x & y) + ((x ^ y) >> 1) → avgfloor x, y."""
    for common, half in both_ways(node)[: 1 + node.op.commutes]:
        match half:
            case Node(ops.SRL | ops.SRA, [Node(ops.XOR) as differing, one]) if (
                splat_value(one) == 1
            ):
                up = node.op is ops.SUB
                kinds = (ops.AVGCEILU, ops.AVGCEILS) if up else (ops.AVGFLOORU, ops.AVGFLOORS)
                op = kinds[half.op is ops.SRA]
                # On bytes, an average can be made from one of the other kinds.
                like = ops.AVGCEILU if node.type.bits == 8 else op
                if common.op is (ops.OR if up else ops.AND) and dag.machine.has(like, node.type):
                    if common.operands in both_ways(differing):
                        return dag.apply(op, *common.operands)
    return None


@rules.on(ops.SRL, ops.SRA, at=Stage.INITIAL)
def form_multiply_high(dag: Dag, node: Node) -> Node | None:
    """(ext x * ext y) >> width → ext (mulh x, y)."""
    product, bits = node.operands[0], splat_value(node.operands[1])
    if product.op is not ops.MUL or bits not in (8, 16, 32) or 2 * bits > node.type.bits:
        return None
    for op, is_signed in ((ops.MULHU, False), (ops.MULHS, True)):
        if high := _on_narrowed(op, list(product.operands), bits, is_signed):
            if 2 * bits == node.type.bits:
                is_signed = node.op is ops.SRA
            wide = dag.resize(
                high, node.type.bits, ops.SIGN_EXTEND if is_signed else ops.ZERO_EXTEND
            )
            return wide & ones(node.type.bits - bits) if node.op is ops.SRL else wide
    return None


def _clamp(value: Node) -> tuple[Node, int | None, int | None] | None:
    """x, low and high, for smin (smax x, low), high in either order."""
    limits: dict[Op, int | None] = {}
    while value.op in (ops.SMIN, ops.SMAX, ops.UMIN) and value.op not in limits:
        if value.op is ops.UMIN and (ops.SMAX in limits or value.operands[0].op is not ops.SMAX):
            return None
        limits[value.op] = signed_splat(value.operands[1])
        value = value.operands[0]
    if len(limits) != 2 or (ops.UMIN in limits and limits.get(ops.SMAX) != 0):
        return None
    return value, limits.get(ops.SMAX), limits.get(ops.SMIN, limits.get(ops.UMIN))


@rules.on(ops.TRUNCATE, at=Stage.INITIAL)
def form_saturating_truncate(dag: Dag, node: Node) -> Node | None:
    """trunc (x clamped to the narrow type's range) → a saturating truncation."""
    [value], bits = node.operands, node.type.bits
    if node.type.lanes == 1 or bits not in (8, 16, 32) or value.type.bits not in (16, 32, 64):
        return None
    op = None
    if value.op is ops.UMIN and splat_value(value.operands[1]) == ones(bits):
        op, x = ops.TRUNCATE_USAT_U, value.operands[0]
    if clamp := _clamp(value):
        if clamp[1:] == (-1 << bits - 1, ones(bits - 1)):
            op, x = ops.TRUNCATE_SSAT_S, clamp[0]
        elif clamp[1:] == (0, ones(bits)):
            op, x = ops.TRUNCATE_SSAT_U, clamp[0]
    if op is None or not dag.machine.has(op, node.type):
        return None
    if not dag.machine.has(ops.TRUNCATE_SSAT_S, value.type.with_bits(value.type.bits // 2)):
        return None
    return truncate_in_steps(op, x, bits)


@rules.on(ops.TRUNCATE, at=Stage.INITIAL)
def narrow_saturating_difference(dag: Dag, node: Node) -> Node | None:
    """trunc (usubsat (zext x), y) → usubsat x, (y, saturated to the type of x)."""
    match node.operands:
        case [Node(ops.USUBSAT, [Node(ops.ZERO_EXTEND, [x]), y]) as wide] if x.type is node.type:
            if dag.has_one_use(wide) and dag.machine.has(ops.UMIN, y.type):
                limited = dag.apply(ops.UMIN, y, x.type.lane_mask)
                return dag.apply(ops.USUBSAT, x, dag.resize(limited, x.type.bits))
    return None


def truncate_in_steps(op: Op, value: Node, bits: int) -> Node:
    """A saturating truncation halves its lanes, and so a longer way takes several."""
    first = op if op is ops.TRUNCATE_USAT_U else ops.TRUNCATE_SSAT_S
    while value.type.bits > bits:
        half = value.type.with_bits(value.type.bits // 2)
        value = value.dag.node(op if half.bits == bits else first, half, value)
    return value


def _without_mask(value: Node) -> Node:
    is_masked = value.op is ops.AND and value.operands[1].op is ops.CONSTANT
    return value.operands[0] if is_masked else value


def _kept_by(side: Node) -> Node:
    """The bits that a shift by a constant, and any mask on it, may leave set."""
    shift, dag = _without_mask(side), side.dag
    reached = dag.apply(shift.op, dag.constant(side.type, -1), shift.operands[1])
    return reached if shift is side else reached & side.operands[1]


@rules.on(ops.OR, ops.ADD, ops.XOR, at=Stage.INITIAL)
def form_rotate(dag: Dag, node: Node) -> Node | None:
    """(x << c) | (x >> width - c) → rotl x, c. Each side may have a mask, as may each count."""
    bits = node.type.bits
    match [_without_mask(side) for side in node.operands]:
        case [Node(ops.SHL, [x, up]), Node(ops.SRL, [y, down])] | [
            Node(ops.SRL, [y, down]),
            Node(ops.SHL, [x, up]),
        ] if x is y and node.type.has_regular_lanes:
            pass
        case _:
            return None
    if up.op is down.op is ops.CONSTANT:
        if splat_value(up + down) != bits:
            return None
        first, second = (_kept_by(side) for side in node.operands)
        return dag.apply(ops.ROTL, x, up) & (first | second)
    if any(side.op is ops.AND for side in node.operands):
        return None
    adds_up = down is bits - up or up is bits - down
    for a, b in ((up, down), (down, up)) if node.op is ops.OR else ():
        if b.op is ops.AND and splat_value(b.operands[1]) == bits - 1:
            count = negated(b.operands[0])
            adds_up |= count is not None and a in (count, count & bits - 1)
    return dag.apply(ops.ROTL, x, up) if adds_up else None
