"""Vector shifts, for the lanes and the kinds of count that have no instruction."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import constant_lanes, is_zero, splat_lane, splat_value
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import UNDEF, ZERO, Node, Op
from dag.rules import Rules, Stage
from x86 import nodes
from x86.registers import XMM
from x86.rules.multiply import products_of_dwords

rules = Rules()


def count_from(vector: Node, lane: int) -> Node:
    """One lane, as the count of a shift of all lanes."""
    dag, each = vector.dag, 64 // vector.type.bits
    return dag.permute([vector], [lane, *[ZERO] * (each - 1), *[UNDEF] * each]).recut(64)


def shift_all(op: Op, x: Node, count: Node) -> Node:
    return x.dag.node(nodes.SHIFT_ALL_BY[op], x.type, x, count)


def _with_sign(shifted: Node, moved_sign: Node) -> Node:
    """Turns a logical shift into an arithmetic one, given where it put the sign bit."""
    return (shifted ^ moved_sign) - moved_sign


@rules.on(*ops.SHIFTS, at=Stage.TYPED | Stage.LOWER)
def shift_by_splat(dag: Dag, node: Node) -> Node | None:
    """A shift by one variable count in every lane → the form that takes one count."""
    x, source = node.operands[0], splat_lane(node.operands[1]) if node.type.is_vector else None
    has_own = node.type.bits > 8 and dag.machine.has(nodes.SHIFT_ALL_BY[node.op], x.type)
    if source is None or ("xop" in dag.features and not has_own):
        return None
    count, sign = count_from(*source), dag.constant(x.type, x.type.sign_bit)

    def logical(op: Op, value: Node) -> Node:
        if value.type.bits > 8:
            return shift_all(op, value, count)
        kept = shift_all(op, dag.constant(value.type.recut(16), -1), count).recut(8)
        mask = dag.permute([kept], [op is ops.SRL] * kept.type.lanes)
        return shift_all(op, dag.freeze(value).recut(16), count).recut(8) & mask

    if node.op is not ops.SRA or dag.machine.has(nodes.SHIFT_ALL_BY[ops.SRA], x.type):
        return logical(node.op, x)
    moved_sign = shift_all(ops.SRL, sign.recut(max(16, x.type.bits)), count).bitcast(x.type)
    return _with_sign(logical(ops.SRL, x), moved_sign)


@rules.on(ops.VSELECT, ops.SRA, at=Stage.INITIAL)
def form_shift_past_width(dag: Dag, node: Node) -> Node | None:
    """select (n < width), x << n, 0 → vpsllv; sra x, (umin n, width - 1) → vpsrav."""
    bits = node.type.bits
    match node.operands:
        case [_, Node(ops.UMIN, [count, limit])] if splat_value(limit) == bits - 1:
            shift = node
        case [Node(ops.SETCC, [count, limit], str(condition)), a, b]:
            shift, zero = (a, b) if condition == "ult" else (b, a)
            if (condition, splat_value(limit)) not in (("ult", bits), ("ugt", bits - 1)):
                return None
            if shift.op not in (ops.SHL, ops.SRL) or shift.operands[1] is not count:
                return None
            if not is_zero(zero):
                return None
        case _:
            return None
    op = nodes.SHIFT_EACH_BY[shift.op]
    is_native = node.type.lanes > 1 and dag.machine.has(op, node.type)
    return dag.apply(op, dag.freeze(shift.operands[0]), count) if is_native else None


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_with_xop(dag: Dag, node: Node) -> Node | None:
    """A shift → vpshl or vpsha, which go right for a negative count."""
    x, amount = node.operands
    if "xop" not in dag.features or node.type.size != XMM:
        return None
    if node.op is ops.SHL and splat_value(amount) == 1:
        return x + x
    is_masked = x.op is ops.AND and x.operands[1].op is ops.CONSTANT and dag.has_one_use(x)
    if is_masked and node.op is not ops.SRA and splat_value(amount) is not None:
        return None  # That mask can serve a shift of words too.
    op = nodes.VPSHA if node.op is ops.SRA else nodes.VPSHL
    return dag.apply(op, x, amount if node.op is ops.SHL else -amount)


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_bytes_by_constant(dag: Dag, node: Node) -> Node | None:
    """A shift of bytes → one of words, and a mask."""
    x, amount = node.operands[0], splat_value(node.operands[1])
    if node.type.bits != 8 or amount is None:
        return None
    amount %= 8
    if node.op is ops.SRA and amount == 1:
        return dag.apply(ops.AVGCEILU, x, 0x7F) ^ 0x40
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


def _shift_bytes_by_constants(node: Node, amounts: list[int]) -> Node:
    dag, x, type_ = node.dag, node.operands[0], node.type
    for width in (4, 2)["avx2" not in dag.features :] if node.op is not ops.SRA else ():
        if all(n == amounts[i - i % width] for i, n in enumerate(amounts)):
            wide = dag.freeze(x).recut(8 * width)
            kept = dag.apply(node.op, dag.constant(type_, -1), dag.constant(type_, amounts))
            return (
                dag.apply(node.op, wide, dag.constant(wide.type, amounts[::width])).recut(8) & kept
            )
    if node.op is ops.SHL:
        return x * dag.constant(type_, (1 << n for n in amounts))
    # What lies below a byte in its word is only a fraction, which the product drops.
    op, pack = (ops.MULHS, nodes.PACKSS) if node.op is ops.SRA else (ops.MULHU, nodes.PACKUS)
    halves = []
    for start in (0, 8):
        places = [i // 8 * 16 + start + i % 8 for i in range(type_.lanes // 2)]
        words = dag.permute([x], (place for place in places for _ in range(2))).recut(16)
        halves.append(
            dag.apply(op, words, dag.constant(words.type, (256 >> amounts[i] for i in places)))
        )
    return dag.node(pack, type_, *halves)


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_by_constants(dag: Dag, node: Node) -> Node | None:
    """A shift by unequal constants → a multiplication, or a blend of shifts by each."""
    (x, count), type_ = node.operands, node.type
    lanes, bits = constant_lanes(count), type_.bits
    if lanes is None:
        return None
    amounts = [None if lane is None else lane % bits for lane in lanes]
    distinct = sorted({amount for amount in amounts if amount is not None})
    has_blend = "sse4.1" in dag.features
    if bits == 8:
        return _shift_bytes_by_constants(node, [n or 0 for n in amounts])
    if node.op is ops.SHL and bits < 64 and not (bits == 32 and len(distinct) == 2):
        return x * dag.constant(type_, (None if n is None else 1 << n for n in amounts))
    if bits == 32 and len(distinct) == 4 and node.op is ops.SRL and "avx" not in dag.features:
        shift = 31 + (0 not in distinct)
        factors = dag.constant(type_, (1 << shift - (n or 0) for n in amounts))
        return products_of_dwords(x, factors, False, shift)
    if bits >= 32 or (len(distinct) == 2 and has_blend and (0 in distinct or node.op is ops.SRA)):
        shifted = {amount: dag.apply(node.op, x, amount) for amount in distinct}
        return dag.shuffle(
            type_, [UNDEF if n is None else (shifted[n], i) for i, n in enumerate(amounts)]
        )
    # The factor for a count of 0, or of 1 when signed, does not fit a word.
    factors = dag.constant(type_, (1 << 16 - n if n else None for n in amounts))
    high = dag.apply(ops.MULHS if node.op is ops.SRA else ops.MULHU, x, factors)
    sources = {0: x} | ({1: x.sra(1)} if node.op is ops.SRA else {})
    return dag.shuffle(
        type_, [UNDEF if n is None else (sources.get(n, high), i) for i, n in enumerate(amounts)]
    )


def _from_exponent(biased: Node) -> Node:
    return biased.dag.node(nodes.CVTTP2SI, biased.type, (biased << 23).recut(32, True))


def power_of_two(count: Node) -> Node | None:
    """1 << count, by a table or by way of a float's exponent. Bytes need SSSE3."""
    dag, type_ = count.dag, count.type
    if count.op is ops.CONSTANT:
        return dag.constant(type_, 1) << count
    if type_.bits == 32:
        return _from_exponent(count + 127)
    if "ssse3" in dag.features:
        bytes_, width = count.recut(8), type_.bits // 8
        places = range(bytes_.type.lanes)
        table = dag.constant(bytes_.type, (1 << i % 16 & 255 for i in places))
        indices = dag.permute([bytes_], (i - i % width for i in places))
        indices ^= dag.constant(bytes_.type, (i % width * 8 for i in places))
        return dag.apply(nodes.PSHUFB, table, indices).bitcast(type_)
    if type_.bits == 8:
        return None
    # A count that is too large must not spoil its neighbour.
    biased = (dag.freeze(count) & 15).recut(32) + (127 | 127 + 16 << 16)
    return (_from_exponent(biased) | _from_exponent(biased >> 16)).bitcast(type_)


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_by_multiplying(dag: Dag, node: Node) -> Node | None:
    """A variable shift → a product with a power of two, or its upper part."""
    (x, count), bits = node.operands, node.type.bits
    if bits == 64 or (bits, node.op) in ((8, ops.SRL), (32, ops.SRA)):
        return None
    if node.op is ops.SHL:
        factors = power_of_two(count)
        return factors and x * factors
    if (bits == 16 and "avx2" in dag.features) or not (factors := power_of_two(count ^ bits - 1)):
        return None
    if bits == 8:
        x, words = dag.freeze(x), dag.freeze(factors).recut(16)
        even, odd = (
            dag.node(nodes.VPMADDUBSW, words.type, (words & kept).recut(8), x)
            for kept in (0x00FF, 0xFF00)
        )
        return (even >> 7 & 0x00FF | odd << 1 & 0xFF00).recut(8)
    if bits == 32:
        return products_of_dwords(x, factors, False, 31)
    sign = x.sra(15) if node.op is ops.SRA else 0
    x ^= sign
    return (dag.apply(ops.MULHU, x, factors) << 1 | x * factors >> 15) ^ sign


@rules.on(*ops.SHIFTS, at=Stage.LOWER)
def shift_wide_lanes_one_by_one(dag: Dag, node: Node) -> Node | None:
    """A variable shift of 32 or 64-bit lanes → a shift for each lane."""
    (x, count), type_ = node.operands, node.type
    if type_.bits < 32:
        return None
    shifts = [shift_all(node.op, x, count_from(count, lane)) for lane in range(type_.lanes)]
    return dag.shuffle(type_, [(shifted, lane) for lane, shifted in enumerate(shifts)])


@rules.on(ops.SRL, ops.SRA, at=Stage.LOWER)
def shift_words_as_dwords(dag: Dag, node: Node) -> Node | None:
    """A variable srl or sra of words → shifts of the even and the odd ones, as 32-bit lanes."""
    if node.type.bits != 16:
        return None
    x, count = (dag.freeze(operand).recut(32) for operand in node.operands)
    op, low = nodes.SHIFT_EACH_BY[node.op], x & 0xFFFF if node.op is ops.SRL else (x << 16).sra(16)
    sources = dag.apply(op, low, count & 0xFFFF).recut(16), dag.apply(op, x, count >> 16).recut(16)
    return dag.shuffle(node.type, [(sources[lane % 2], lane) for lane in range(node.type.lanes)])


@rules.on(*ops.SHIFTS, ops.ROTL, at=Stage.LOWER)
def shift_bit_by_bit(dag: Dag, node: Node) -> Node | None:
    """A variable shift or rotation of bytes → a constant one for each bit of the count."""
    x, count = node.operands
    if node.type.bits != 8 or count.op is ops.CONSTANT:
        return None
    deciding = (dag.freeze(count).recut(16) << 5).bitcast(node.type)
    for step in (4, 2, 1):
        x = dag.select(deciding.sra(7), dag.apply(node.op, x, step), x)
        deciding += deciding
    return x
