"""Vector shifts, for the lanes and the kinds of count that have no instruction."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import constant_lanes, splat_lane, splat_value
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import UNDEF, ZERO, Node, Op
from dag.rules import Rules, Stage
from dag.types import ones
from x86 import nodes
from x86.registers import XMM
from x86.rules.multiply import in_words

rules = Rules()


def _count_from(vector: Node, lane: int) -> Node:
    """One lane, as the count of a shift of all lanes."""
    dag, each = vector.dag, 64 // vector.type.bits
    return dag.permute([vector], [lane, *[ZERO] * (each - 1), *[UNDEF] * each]).recut(64)


def _shift_all(op: Op, x: Node, count: Node) -> Node:
    return x.dag.node(nodes.SHIFT_ALL_BY[op], x.type, x, count)


def _with_sign(shifted: Node, moved_sign: Node) -> Node:
    """Turns a logical shift into an arithmetic one, given where it put the sign bit."""
    return (shifted ^ moved_sign) - moved_sign


@rules.on(*ops.SHIFTS, at=Stage.TYPED | Stage.LOWER)
def shift_by_splat(dag: Dag, node: Node) -> Node | None:
    """A shift by one variable count in every lane → the form that takes one count."""
    x, source = node.operands[0], splat_lane(node.operands[1]) if node.type.is_vector else None
    if source is None or (node.type.bits == 8 and "xop" in dag.features and node.type.size == XMM):
        return None
    count, sign = _count_from(*source), dag.constant(x.type, x.type.sign_bit)

    def logical(op: Op, value: Node) -> Node:
        if value.type.bits > 8:
            return _shift_all(op, value, count)
        kept = _shift_all(op, dag.constant(value.type.recut(16), -1), count).recut(8)
        mask = dag.permute([kept], [op is ops.SRL] * kept.type.lanes)
        return _shift_all(op, dag.freeze(value).recut(16), count).recut(8) & mask

    if node.op is not ops.SRA or dag.machine.has(nodes.SHIFT_ALL_BY[ops.SRA], x.type):
        return logical(node.op, x)
    moved_sign = _shift_all(ops.SRL, sign.recut(max(16, x.type.bits)), count).bitcast(x.type)
    return _with_sign(logical(ops.SRL, x), moved_sign)


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_with_xop(dag: Dag, node: Node) -> Node | None:
    """A shift → vpshl or vpsha, which go right for a negative count."""
    x, amount = node.operands
    if "xop" not in dag.features or node.type.size != XMM:
        return None
    if node.op is ops.SHL and splat_value(amount) == 1:
        return x + x
    op = nodes.VPSHA if node.op is ops.SRA else nodes.VPSHL
    return dag.apply(op, x, amount if node.op is ops.SHL else -amount)


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_bytes_by_constant(dag: Dag, node: Node) -> Node | None:
    """A shift of bytes → one of words, and a mask."""
    x, amount = node.operands[0], splat_value(node.operands[1])
    if node.type.bits != 8 or amount is None:
        return None
    amount %= 8
    if node.op is ops.SRA:
        return (
            dag.compare("slt", x, 0)
            if amount == 7
            else _with_sign(x >> amount, dag.constant(x.type, 128 >> amount))
        )
    if node.op is ops.SHL and amount == 1:
        return x + x
    kept = 255 << amount if node.op is ops.SHL else 255 >> amount
    return dag.apply(node.op, dag.freeze(x).recut(16), amount).recut(8) & kept


@rules.on(ops.SRA, at=Stage.LOWER)
def shift_quadwords_arithmetically(dag: Dag, node: Node) -> Node | None:
    """sra of 64-bit lanes → shifts of their halves, or a logical shift and a fix of the sign."""
    (x, count), type_ = node.operands, node.type
    if type_.bits != 64:
        return None
    amount, dwords = splat_value(count), x.recut(32)
    if amount is None:
        return _with_sign(x >> count, dag.constant(type_, type_.sign_bit) >> count)
    if amount == 63 and "sse4.2" in dag.features:
        return dag.compare("slt", x, 0)
    high = dwords.sra(min(amount, 31))
    if known_bits(x).fits_signed(32) and amount < 32:
        return high.bitcast(type_)
    low = dwords.sra(amount % 32) if amount >= 32 else (x >> amount).recut(32)
    lanes = [(high, i) if i % 2 else (low, i + (amount >= 32)) for i in range(dwords.type.lanes)]
    return dag.shuffle(dwords.type, lanes).bitcast(type_)


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_by_constants(dag: Dag, node: Node) -> Node | None:
    """A shift by unequal constants → a multiplication, or a blend of shifts by each."""
    (x, count), type_ = node.operands, node.type
    lanes, bits = constant_lanes(count), type_.bits
    if lanes is None:
        return None
    amounts = [None if lane is None else lane % bits for lane in lanes]
    distinct = sorted({amount for amount in amounts if amount is not None})
    has_blend = "sse4.1" in dag.features and bits > 8
    if node.op is ops.SHL and bits < 64 and not (bits == 32 and len(distinct) == 2 and has_blend):
        return x * dag.constant(type_, (None if n is None else 1 << n for n in amounts))
    if bits >= 32 or (len(distinct) == 2 and has_blend and (0 in distinct or node.op is ops.SRA)):
        shifted = {amount: dag.apply(node.op, x, amount) for amount in distinct}
        return dag.shuffle(
            type_, [UNDEF if n is None else (shifted[n], i) for i, n in enumerate(amounts)]
        )
    if bits == 8:
        factors = dag.constant(type_, (1 << 7 - (n or 0) for n in amounts))
        return in_words(lambda a, b: a * (b + b) >> 8, x, factors, (node.op is ops.SRA, False))
    # The factor for a count of 0, or of 1 when signed, does not fit a word.
    factors = dag.constant(type_, (1 << 16 - n if n else None for n in amounts))
    high = dag.apply(ops.MULHS if node.op is ops.SRA else ops.MULHU, x, factors)
    sources = {0: x} | ({1: x.sra(1)} if node.op is ops.SRA else {})
    return dag.shuffle(
        type_, [UNDEF if n is None else (sources.get(n, high), i) for i, n in enumerate(amounts)]
    )


def power_of_two(count: Node) -> Node:
    """1 << count for 32-bit lanes, by way of a float's exponent."""
    exponent = (count << 23) + 0x3F800000
    return count.dag.node(nodes.CVTTP2SI, count.type, exponent.recut(32, True))


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_wide_lanes_one_by_one(dag: Dag, node: Node) -> Node | None:
    """A variable shift of 32 or 64-bit lanes → a multiplication, or a shift for each lane."""
    (x, count), type_ = node.operands, node.type
    if type_.bits < 32:
        return None
    if node.op is ops.SHL and type_.bits == 32:
        return x * power_of_two(count)
    shifts = [_shift_all(node.op, x, _count_from(count, lane)) for lane in range(type_.lanes)]
    return dag.shuffle(type_, [(shifted, lane) for lane, shifted in enumerate(shifts)])


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_words_as_dwords(dag: Dag, node: Node) -> Node | None:
    """A variable shift of words → shifts of the even and the odd ones, as 32-bit lanes."""
    if node.type.bits != 16:
        return None
    x, count = (dag.freeze(operand).recut(32) for operand in node.operands)
    low_count, high_count = count & 0xFFFF, count >> 16
    if "avx2" in dag.features:
        op = nodes.SHIFT_EACH_BY[node.op]
        if node.op is ops.SHL:
            even, odd = dag.apply(op, x, low_count), dag.apply(op, x & ~0xFFFF, high_count)
        else:
            low = x & 0xFFFF if node.op is ops.SRL else (x << 16).sra(16)
            even, odd = dag.apply(op, low, low_count), dag.apply(op, x, high_count)
        sources = even.recut(16), odd.recut(16)
        return dag.shuffle(
            node.type, [(sources[lane % 2], lane) for lane in range(node.type.lanes)]
        )
    if node.op is not ops.SHL:
        return None
    factors = [power_of_two(half).recut(16) for half in (low_count, high_count)]
    return node.operands[0] * dag.shuffle(node.type, [(factors[i % 2], i & ~1) for i in range(8)])


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_bit_by_bit(dag: Dag, node: Node) -> Node | None:
    """A variable shift of narrow lanes → a constant shift for each bit of the count."""
    (x, count), bits = node.operands, node.type.bits
    steps = bits.bit_length() - 1
    deciding = (dag.freeze(count).recut(16) << bits - steps).bitcast(node.type)
    for step in reversed(range(steps)):
        x = dag.select(deciding.sra(bits - 1), dag.apply(node.op, x, 1 << step), x)
        deciding += deciding
    return x


@rules.on(ops.ROTL, at=Stage.LOWER)
def rotate_by_multiplying(dag: Dag, node: Node) -> Node | None:
    """A rotation of words by unequal constants → the low and the high half of one product."""
    x, lanes = node.operands[0], constant_lanes(node.operands[1])
    if node.type.bits != 16 or lanes is None or splat_value(node.operands[1]) is not None:
        return None
    factors = dag.constant(x.type, (1 << ((lane or 0) & ones(4)) for lane in lanes))
    return x * factors | dag.apply(ops.MULHU, x, factors)


@rules.on(ops.ROTL, ops.FSHL, ops.FSHR, at=Stage.LOWER)
def funnel_bytes_as_words(dag: Dag, node: Node) -> Node | None:
    """A funnel shift of bytes by one count → a shift of each pair, as a word."""
    high, low, amount = node.operands[0], *node.operands[-2:]
    if node.type.bits != 8 or not (source := splat_lane(amount & 7)):
        return None
    count, size, halves = _count_from(*source), node.type.lanes, []
    for half in (0, 8):
        bytes_ = (i // 16 * 16 + half + i % 16 // 2 + i % 2 * size for i in range(size))
        words = dag.permute([low, high], bytes_).recut(16)
        is_right = node.op is ops.FSHR
        shifted = _shift_all(ops.SRL if is_right else ops.SHL, words, count)
        halves.append(shifted & 255 if is_right else shifted >> 8)
    return dag.node(nodes.PACKUS, node.type, *halves)
