"""Bitwise operations, shifts, and what known bits make redundant."""

from __future__ import annotations

from dag import conditions, ops
from dag.analysis.pattern_match import (
    both_ways,
    constant_lanes,
    inverted,
    is_sole_use,
    is_undefined,
    splat_value,
    without_bitcast,
)
from dag.analysis.value_tracking import is_mask, known_bits, known_masks, sign_bits
from dag.graph import Dag
from dag.node import Bits, Node
from dag.rules import Rules, Stage
from dag.types import ones

rules = Rules()


def bypass_logic(node: Node, demanded: int) -> Node | None:
    """The operand that a bitwise operation leaves as it is, in the demanded bits."""
    for x, y in both_ways(node):
        kept, other = known_masks(x), known_masks(y)
        free = other.undef | other.poison if y.op is ops.CONSTANT else 0
        if node.op is ops.AND:
            unchanged = kept.zero | other.one
        else:
            unchanged = other.zero | (kept.one if node.op is ops.OR else 0)
        if not demanded & ~unchanged & ~free:
            return x
    return None


@rules.on(*ops.LOGIC, *ops.SHIFTS, ops.MUL, ops.SETCC, ops.UREM, ops.UDIV, ops.EXTRACT, ops.UMIN)
def known_constant(dag: Dag, node: Node) -> Node | None:
    """A value whose bits are all known → that constant."""
    found = known_masks(node)
    return (
        dag.bits(node.type, Bits(found.one)) if found.zero | found.one == node.type.mask else None
    )


@rules.on(*ops.LOGIC)
def redundant_logic(dag: Dag, node: Node) -> Node | None:
    """and x, y → x, if y can clear no bit that x may have set. Likewise or, and xor."""
    x, y = node.operands
    if x is y:
        return dag.constant(node.type, 0) if node.op is ops.XOR else x
    if is_undefined(y):
        return x
    return bypass_logic(node, node.type.mask)


@rules.on(ops.ADD, ops.MUL, ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX, *ops.LOGIC)
def gather_constants(dag: Dag, node: Node) -> Node | None:
    """(x op c1) op c2 → x op (c1 op c2)."""
    inner, outer = node.operands
    if outer.op is not ops.CONSTANT:
        return None
    if node.op.bitwise and inner.op is ops.BITCAST and inner.operands[0].op is node.op:
        inner = inner.operands[0]
    if inner.op is not node.op or inner.operands[1].op is not ops.CONSTANT:
        return None
    x, constant = (operand.bitcast(node.type) for operand in inner.operands)
    return dag.apply(node.op, x, dag.apply(node.op, constant, outer))


@rules.on(ops.AND, ops.OR, ops.XOR)
def absorb(dag: Dag, node: Node) -> Node | None:
    """and x, (or x, y) → x; xor x, (xor x, y) → y; and x, (not x) → 0."""
    for x, other in both_ways(node):
        if inverted(other) is x:
            return dag.constant(node.type, 0 if node.op is ops.AND else -1)
        if other.op in ops.LOGIC and x in other.operands:
            if node.op is other.op is ops.XOR:
                return other.operands[other.operands[0] is x]
            if ops.XOR not in (node.op, other.op):
                return other if node.op is other.op else x
    return None


@rules.on(*ops.LOGIC, at=Stage.UNLOWERED)
def hoist_logic(dag: Dag, node: Node) -> Node | None:
    """(f x) op (f y) → f (x op y), for an extension, a shift or a mask f."""
    a, b = node.operands
    if a.op is not b.op or a.attr != b.attr or not (dag.has_one_use(a) and dag.has_one_use(b)):
        return None
    hoists = (*ops.EXTENSIONS, *ops.SHIFTS, ops.AND, ops.BSWAP, ops.SIGN_EXTEND_INREG, ops.TRUNCATE)
    if a.op not in hoists or a.operands[1:] != b.operands[1:]:
        return None
    x, y = a.operands[0], b.operands[0]
    if x.type is not y.type:
        return None
    return dag.rebuild(a, [dag.apply(node.op, x, y), *a.operands[1:]])


@rules.on(ops.XOR, at=Stage.EARLY)
def invert_compare(dag: Dag, node: Node) -> Node | None:
    """not (setcc x, y) → setcc x, y, with the opposite condition."""
    true = node.type.lane_mask if node.type.is_vector else 1
    match node.operands:
        case [Node(ops.SETCC, [x, y]) as compare, constant] if splat_value(constant) == true:
            if dag.has_one_use(compare):
                condition = conditions.inverted(compare.condition, x.type.is_float)
                return dag.node(ops.SETCC, node.type, x, y, attr=condition)
    return None


@rules.on(ops.AND, ops.OR)
def de_morgan(dag: Dag, node: Node) -> Node | None:
    """and (not x), (not y) → not (or x, y), and the other way round."""
    x, y = map(inverted, node.operands)
    if x is None or y is None or not all(map(dag.has_one_use, node.operands)):
        return None
    return ~(x | y) if node.op is ops.AND else ~(x & y)


@rules.on(*ops.SHIFTS)
def shift_of_shift(dag: Dag, node: Node) -> Node | None:
    """Two shifts by constants in one direction → one; there and back → a mask."""
    inner, bits = node.operands[0], node.type.bits
    if inner.op not in ops.SHIFTS:
        return None
    x, (first, second) = inner.operands[0], (_amounts(shift) for shift in (inner, node))
    if first is None or second is None:
        return None
    if inner.op is node.op:
        sums = [a + b for a, b in zip(first, second)]
        total = dag.apply(node.op, x, dag.constant(x.type, (min(n, bits - 1) for n in sums)))
        return (
            total
            if node.op is ops.SRA
            else total & dag.constant(x.type, (-(n < bits) for n in sums))
        )
    if inner.op is ops.SRA and node.op is ops.SRL and min(second) == bits - 1:
        return x >> bits - 1
    if ops.SHL not in (inner.op, node.op):
        return None
    if node.op is ops.SRA:
        return x if first == second and sign_bits(x) > max(first) else None
    # Counts that differ from lane to lane are dearer than a mask.
    rests = {b - a for a, b in zip(first, second)}
    if len(rests) > 1 or (first != second and (len(set(first)) == 1 or not dag.has_one_use(inner))):
        return None
    rest = rests.pop()
    moved = dag.apply(node.op if rest > 0 else inner.op, x, abs(rest))
    there = dag.apply(inner.op, dag.constant(x.type, -1), dag.constant(x.type, first))
    return moved & dag.apply(node.op, there, dag.constant(x.type, second))


def _amounts(shift: Node) -> list[int] | None:
    lanes = constant_lanes(shift.operands[1])
    if lanes is None:
        return None
    amounts = [splat_value(shift.operands[1]) or 0 if lane is None else lane for lane in lanes]
    return amounts if max(amounts) < shift.type.bits else None


@rules.on(ops.SRA)
def simpler_sra(dag: Dag, node: Node) -> Node | None:
    """sra x, y → x, if x is all sign bits; → srl x, y, if x is not negative."""
    x, amount = node.operands
    if is_mask(x):
        return x
    return x >> amount if known_bits(x).is_non_negative else None


@rules.on(ops.SRA, at=Stage.EARLY)
def form_sign_extend_inreg(dag: Dag, node: Node) -> Node | None:
    """sra (shl x, c), c → sign_extend_inreg x."""
    match node.operands:
        case [Node(ops.SHL, [x, up]), down] if up is down:
            kept = node.type.bits - (splat_value(down) or node.type.bits)
            return dag.sign_extend_in_register(x, kept) if kept > 0 else None
    return None


@rules.on(ops.SIGN_EXTEND_INREG)
def redundant_sign_extend_inreg(dag: Dag, node: Node) -> Node | None:
    """sign_extend_inreg x → x, if it has the sign bits already."""
    [x] = node.operands
    return x if known_bits(x).fits_signed(node.immediate) else None


@rules.on(ops.ASSERT_ZEXT, ops.ASSERT_SEXT, ops.FREEZE)
def redundant_assertion(dag: Dag, node: Node) -> Node | None:
    """AssertZext x → x, if that is known anyway; freeze x → x, if x is always defined."""
    [x] = node.operands
    if node.op is ops.FREEZE:
        return None if known_masks(x).poison | known_masks(x).undef else x
    assert node.op.is_safe is not None
    return x if node.op.is_safe(node, known_bits(x)) else None


@rules.on(ops.ROTL, ops.FSHL, ops.FSHR, at=Stage.EARLY)
def simpler_funnel_shift(dag: Dag, node: Node) -> Node | None:
    """fshl x, x, y → rotl x, y; a funnel shift by a whole lane → its operand."""
    *values, amount = node.operands
    bits, constant = node.type.bits, splat_value(amount)
    if constant is not None and constant % bits == 0:
        return values[-(node.op is ops.FSHR)]
    if node.op is not ops.ROTL and values[0] is values[1] and bits & (bits - 1) == 0:
        return dag.apply(ops.ROTL, values[0], amount if node.op is ops.FSHL else -amount)
    return None


@rules.on(ops.BSWAP, ops.BITREVERSE, ops.FNEG)
def cancel_involution(dag: Dag, node: Node) -> Node | None:
    """bswap (bswap x) → x. Likewise bitreverse and fneg."""
    [inner] = node.operands
    return inner.operands[0] if inner.op is node.op else None


@rules.on(ops.BITCAST, at=Stage.INITIAL)
def logic_in_other_type(dag: Dag, node: Node) -> Node | None:
    """bitcast (x op y) → (bitcast x) op (bitcast y), to keep clear of odd lanes or of scalars."""
    [logic], type_ = node.operands, node.type
    if logic.op not in ops.LOGIC or type_.is_float or not dag.has_one_use(logic):
        return None
    moved = [operand.bitcast(type_) for operand in logic.operands]
    casts = sum(operand.op is ops.BITCAST for operand in moved)
    if (
        logic.type.is_vector
        and type_.is_vector
        and logic.type.has_regular_lanes
        and type_.has_regular_lanes
    ):
        return None
    return (
        dag.apply(logic.op, *moved)
        if not casts or (casts == 1 and type_.has_regular_lanes > logic.type.has_regular_lanes)
        else None
    )


@rules.on(*ops.SHIFTS, at=Stage.EARLY)
def shift_out_of_range(dag: Dag, node: Node) -> Node | None:
    """A shift by the width or more, in every lane → poison."""
    amounts = constant_lanes(node.operands[1])
    if amounts is not None and all(n is None or n >= node.type.bits for n in amounts):
        return dag.poison(node.type)
    return None


@rules.on(ops.MUL, *ops.LOGIC, at=Stage.INITIAL)
def pair_up_constants(dag: Dag, node: Node) -> Node | None:
    """(x op c1) op (y op c2) → (x op y) op (c1 op c2)."""
    match node.operands:
        case [Node(op, [x, Node(ops.CONSTANT) as c1]), Node(other, [y, Node(ops.CONSTANT) as c2])]:
            if op is other is node.op and all(map(dag.has_one_use, node.operands)):
                return dag.apply(op, dag.apply(op, x, y), dag.apply(op, c1, c2))
    return None


@rules.on(ops.ROTL, at=Stage.EARLY)
def rotate_of_rotate(dag: Dag, node: Node) -> Node | None:
    """rotl (rotl x, c1), c2 → rotl x, c1 + c2."""
    match node.operands:
        case [Node(ops.ROTL, [x, Node(ops.CONSTANT) as first]), Node(ops.CONSTANT) as second]:
            return dag.apply(ops.ROTL, x, first + second & node.type.bits - 1)
    return None


@rules.on(ops.AND, at=Stage.LEGAL)
def shift_mask_into_place(dag: Dag, node: Node) -> Node | None:
    """and c, low or high bits → a shift of c, if each of its lanes is all zeros or all ones."""
    x, kept = node.operands[0], splat_value(node.operands[1])
    if not kept or not node.type.is_vector or inverted(x) or not is_mask(x):
        return None
    dropped = node.type.bits - kept.bit_count()
    if kept == node.type.lane_mask >> dropped:
        return x >> dropped
    return x << dropped if kept == node.type.lane_mask << dropped & node.type.lane_mask else None


@rules.on(ops.AND, at=Stage.LATE)
def mask_once(dag: Dag, node: Node) -> Node | None:
    """((x & c1) >> n) & c2 → (x >> n) & c3, and likewise to the left."""
    match without_bitcast(node.operands[0]), node.operands[1]:
        case Node(ops.SHL | ops.SRL as op, [masked, count]), Node(ops.CONSTANT) as outer:
            inner = without_bitcast(masked)
        case _:
            return None
    if inner.op is not ops.AND or not inner.operands[1].op is count.op is ops.CONSTANT:
        return None
    if not is_sole_use(node.operands[0]) or not is_sole_use(masked):
        return None
    x, first = (operand.bitcast(masked.type) for operand in inner.operands)
    both = dag.apply(op, first, count).bitcast(node.type) & outer
    return dag.apply(op, x, count).bitcast(node.type) & both


@rules.on(*ops.SHIFTS, at=Stage.LEGAL)
def mask_by_shifting(dag: Dag, node: Node) -> Node | None:
    """(x & c) >> n → two shifts, if c is a run of bits that starts or ends up at an edge.

    A loop makes its constants beforehand, and has more units for logic than for shifts.
    """
    (masked, count), bits = node.operands, node.type.bits
    if masked.op is not ops.AND or not node.type.is_vector or dag.is_in_loop:
        return None
    x, kept, amount = masked.operands[0], splat_value(masked.operands[1]), splat_value(count)
    if not kept or amount is None or amount >= bits or not dag.has_one_use(masked):
        return None
    moved = amount if node.op is ops.SHL else -amount
    low, high = max((kept & -kept).bit_length() - 1, -moved), min(kept.bit_length(), bits - moved)
    if low >= high or ~kept >> low & ones(high - low) or inverted(x):
        return None
    if node.op is ops.SRA and high == bits:
        return x.sra(low) << low + moved
    if low == 0 or low + moved == 0:
        return x << bits - high >> bits - high - moved
    return x >> low << low + moved if bits in (high, high + moved) else None
