"""Integer operations in terms of simpler ones, for lanes of any width."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import constant_lanes
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import integer, is_power_of_two, ones

rules = Rules()


def sign_of(x: Node) -> Node:
    return x.sra(x.type.bits - 1)


def _pattern(x: Node, period: int, value: int) -> int:
    """`value`, repeated every `period` bits across a lane."""
    return integer(period).with_lanes(x.type.bits // period).repeat(value)


@rules.on(ops.SIGN_EXTEND_INREG, at=Stage.EXPAND)
def expand_sign_extend_inreg(dag: Dag, node: Node) -> Node | None:
    """sign_extend_inreg x → a shift up and back; of one bit, → 0 - (x & 1)."""
    [x], spare = node.operands, node.type.bits - node.immediate
    if node.immediate == 1 and (
        known_bits(x).umax == 1 or not x.type.is_vector or x.type.bits > 64
    ):
        return -(x & 1)
    return (x << spare).sra(spare)


@rules.on(ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX, at=Stage.EXPAND)
def expand_min_max(dag: Dag, node: Node) -> Node | None:
    """min x, y → select (x > y), y, x; or, unsigned, x - usubsat(x, y)."""
    (x, y), name = node.operands, node.op.name
    if y.op is ops.CONSTANT:
        # It is used twice, and an undef lane could differ between the uses.
        y = dag.bits(y.type, y.constant._replace(undef=0))
    if name[0] == "u" and dag.machine.has(ops.USUBSAT, node.type):
        excess = dag.apply(ops.USUBSAT, x, y)
        return x - excess if node.op is ops.UMIN else y + excess
    flipped = {ops.SMIN: ops.UMIN, ops.SMAX: ops.UMAX}.get(node.op)
    if flipped and dag.machine.has(flipped, node.type):
        sign = node.type.sign_bit
        return dag.apply(flipped, x ^ sign, y ^ sign) ^ sign
    is_greater = dag.compare(name[0] + "gt", x, y)
    return dag.select(is_greater, x, y) if name[1:] == "max" else dag.select(is_greater, y, x)


@rules.on(ops.ABS, at=Stage.EXPAND)
def expand_abs(dag: Dag, node: Node) -> Node | None:
    """abs x → smax x, -x; umin x, -x; or (x ^ sign) - sign."""
    [x] = node.operands
    for op in (ops.SMAX, ops.UMIN):
        if dag.machine.has(op, x.type):
            return dag.apply(op, x, -x)
    return (x ^ sign_of(x)) - sign_of(x)


@rules.on(ops.ABDU, ops.ABDS, at=Stage.EXPAND)
def expand_absolute_difference(dag: Dag, node: Node) -> Node | None:
    """abd x, y → max - min; or x - y, negated where y is greater."""
    x, y = node.operands
    high, low = (ops.SMAX, ops.SMIN) if node.op is ops.ABDS else (ops.UMAX, ops.UMIN)
    if dag.machine.has(high, node.type):
        return dag.apply(high, x, y) - dag.apply(low, x, y)
    if node.op is ops.ABDU and dag.machine.has(ops.USUBSAT, node.type):
        return dag.apply(ops.USUBSAT, x, y) | dag.apply(ops.USUBSAT, y, x)
    flip = dag.mask(node.op.name[-1] + "gt", y, x)
    return (x - y ^ flip) - flip


@rules.on(ops.AVGFLOORU, ops.AVGFLOORS, ops.AVGCEILU, ops.AVGCEILS, at=Stage.EXPAND)
def expand_average(dag: Dag, node: Node) -> Node | None:
    """An average → the shared bits, and half of those that differ."""
    x, y = node.operands
    if node.op is ops.AVGCEILS and node.type.bits == 8 and dag.machine.has(ops.AVGCEILU, node.type):
        return dag.apply(ops.AVGCEILU, x ^ 128, y ^ 128) ^ 128
    if (
        node.op is ops.AVGFLOORU
        and node.type.bits == 8
        and dag.machine.has(ops.AVGCEILU, node.type)
    ):
        return dag.apply(ops.AVGCEILU, x, y) - ((x ^ y) & 1)
    half = dag.apply(ops.SRL if node.op.name[-1] == "u" else ops.SRA, x ^ y, 1)
    return (x | y) - half if "ceil" in node.op.name else (x & y) + half


@rules.on(ops.UADDSAT, ops.USUBSAT, at=Stage.EXPAND)
def expand_unsigned_saturation(dag: Dag, node: Node) -> Node | None:
    """uaddsat x, y → umin(x, ~y) + y; usubsat x, y → umax(x, y) - y; or a mask."""
    x, y = node.operands
    if node.op is ops.UADDSAT:
        if dag.machine.has(ops.UMIN, node.type):
            return dag.apply(ops.UMIN, x, ~y) + y
        return x + y | dag.mask("ugt", x, x + y)
    if dag.machine.has(ops.UMAX, node.type):
        return dag.apply(ops.UMAX, x, y) - y
    return x - y & dag.mask("ugt", x, y)


@rules.on(ops.SADDSAT, ops.SSUBSAT, at=Stage.EXPAND)
def expand_signed_saturation(dag: Dag, node: Node) -> Node | None:
    """Signed saturating arithmetic → the limit, where the result moved the wrong way."""
    x, y = node.operands
    wrapped = x + y if node.op is ops.SADDSAT else x - y
    overflow = (wrapped ^ x) & (wrapped ^ y if node.op is ops.SADDSAT else x ^ y)
    if (
        node.op is ops.SADDSAT
        and x.type.is_vector
        and dag.machine.is_legal(dag.compare("sgt", x, y))
    ):
        overflow = dag.compare("sgt", x, wrapped) ^ y
    return dag.select(
        dag.compare("slt", overflow, 0), sign_of(wrapped) ^ node.type.sign_bit, wrapped
    )


@rules.on(ops.FSHL, ops.FSHR, ops.ROTL, at=Stage.EXPAND)
def expand_funnel_shift(dag: Dag, node: Node) -> Node | None:
    """A funnel shift or rotation → two shifts, each by less than the width."""
    high, low, amount = node.operands[0], *node.operands[-2:]
    bits = node.type.bits
    if bits == 1:
        return low if node.op is ops.FSHR else high
    lanes = constant_lanes(amount)
    if lanes is not None and all(lane is None or lane % bits for lane in lanes):
        up = dag.constant(node.type, ((lane or lanes[0] or 1) % bits for lane in lanes))
        up = bits - up if node.op is ops.FSHR else up
        return high << up | low >> bits - up
    if (
        lanes is None
        and node.op is not ops.ROTL
        and node.type.is_vector
        and dag.machine.has(ops.ROTL, node.type)
    ):
        # A rotation has the right bits of one operand, and the other's replace the rest.
        differing, amount = high ^ low, amount & bits - 1
        if node.op is ops.FSHL:
            return dag.apply(ops.ROTL, low, amount) ^ differing << amount
        return dag.apply(ops.ROTL, high, -amount) ^ differing >> amount
    if is_power_of_two(bits):
        amount, rest = amount & bits - 1, ~amount & bits - 1
        if node.op is ops.ROTL:
            return high << amount | low >> (-amount & bits - 1)
    else:
        amount = dag.apply(ops.UREM, amount, bits)
        rest = bits - 1 - amount
    if node.op is ops.FSHR:
        return high << 1 << rest | low >> amount
    return high << amount | low >> 1 >> rest


@rules.on(ops.CTPOP, at=Stage.EXPAND)
def expand_population_count(dag: Dag, node: Node) -> Node | None:
    """ctpop x → sums of pairs, then of nibbles, then of bytes."""
    [x], bits = node.operands, node.type.bits
    x -= x >> 1 & _pattern(x, 2, 1)
    x = (x & _pattern(x, 4, 3)) + (x >> 2 & _pattern(x, 4, 3))
    x = x + (x >> 4) & _pattern(x, 8, 15)
    return x * _pattern(x, 8, 1) >> bits - 8


@rules.on(ops.CTLZ, ops.CTTZ, at=Stage.EXPAND)
def expand_zero_count(dag: Dag, node: Node) -> Node | None:
    """ctlz x, cttz x → the population count of a mask of those zeros."""
    [x], bits = node.operands, node.type.bits
    if node.op is ops.CTTZ:
        below = ~x & x - 1
        if dag.machine.has(ops.CTLZ, x.type):
            return bits - dag.apply(ops.CTLZ, below)
        return dag.apply(ops.CTPOP, below)
    for step in range(bits.bit_length() - 1):
        # An average with zero rounds up, but that sets no bit above the highest.
        halves = not step and bits == 8 and dag.machine.has(ops.AVGCEILU, x.type)
        x |= dag.apply(ops.AVGCEILU, x, 0) if halves else x >> (1 << step)
    return dag.apply(ops.CTPOP, ~x)


@rules.on(ops.BSWAP, at=Stage.EXPAND)
def expand_byte_swap(dag: Dag, node: Node) -> Node | None:
    """bswap of a vector → a shuffle."""
    last = node.type.bits // 8 - 1
    if not node.type.is_vector:
        return None
    return dag.permute(
        [node.operands[0].recut(8)], (i ^ last for i in range(node.type.bytes))
    ).bitcast(node.type)


@rules.on(ops.BITREVERSE, at=Stage.EXPAND)
def expand_bit_reverse(dag: Dag, node: Node) -> Node | None:
    """bitreverse x → bswap x, with the bits of each byte reversed."""
    [x] = node.operands
    if x.type.bits > 8:
        x = dag.apply(ops.BSWAP, x)
        if x.type.is_vector:
            return dag.apply(ops.BITREVERSE, x.recut(8)).bitcast(node.type)
    for step in (4, 2, 1):
        low = _pattern(x, 2 * step, ones(step))
        x = x >> step & low | (x & low) << step
    return x


@rules.on(ops.MULHU, ops.MULHS, at=Stage.EXPAND)
def expand_multiply_high(dag: Dag, node: Node) -> Node | None:
    """The high half of a product → four products of halves, for lanes of over 64 bits."""
    (x, y), half = node.operands, node.type.bits // 2
    if half <= 32:
        return None
    if node.op is ops.MULHS:
        return dag.apply(ops.MULHU, x, y) - (sign_of(x) & y) - (sign_of(y) & x)
    x0, x1, y0, y1 = x & ones(half), x >> half, y & ones(half), y >> half
    middle = x1 * y0 + (x0 * y0 >> half)
    return x1 * y1 + (middle >> half) + (x0 * y1 + (middle & ones(half)) >> half)


@rules.on(*ops.DIVISIONS, at=Stage.EXPAND)
def expand_division(dag: Dag, node: Node) -> Node | None:
    """A remainder → x - (x / y) * y; a division of wide integers → long division, bit by bit."""
    x, y = node.operands
    if node.op in (ops.UREM, ops.SREM):
        return x - dag.apply(ops.UDIV if node.op is ops.UREM else ops.SDIV, x, y) * y
    if node.op is ops.SDIV:
        sign = sign_of(x ^ y)
        return (dag.apply(ops.UDIV, dag.apply(ops.ABS, x), dag.apply(ops.ABS, y)) ^ sign) - sign
    quotient = remainder = dag.constant(node.type, 0)
    for bit in reversed(range(node.type.bits - known_bits(x).leading_zeros)):
        remainder = remainder << 1 | x >> bit & 1
        fits = dag.mask("uge", remainder, y)
        remainder, quotient = remainder - (y & fits), quotient | fits & 1 << bit
    return quotient
