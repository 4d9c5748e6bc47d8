"""Truncation and its kin. These see whole vectors, before they are cut into registers."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import without_bitcast
from dag.analysis.value_tracking import is_never_poison, known_bits
from dag.byte_shuffles import byte_picks, is_cheaper, shuffle_bytes, sources_of
from dag.graph import Dag
from dag.machine import INSTRUCTION
from dag.node import UNDEF, ZERO, Node, Op
from dag.rules import Rules, Stage
from dag.types import i32, i64, next_power_of_two, ones
from isel.legalize.shuffles import lowered
from x86 import nodes
from x86.evex import has_mask_for
from x86.registers import XMM, YMM, byte_size

rules = Rules()


def pack(op: Op, vector: Node) -> Node:
    """Halves the lanes of a vector of any length, two registers at a time."""
    dag, type_ = vector.dag, vector.type
    size = XMM if type_.size <= YMM else min(type_.size // 2, byte_size(dag.features))
    size = next_power_of_two(size)
    lanes, results = size // type_.bits, []
    for start in range(0, type_.lanes, 2 * lanes):
        low = dag.subvector(vector, start, lanes)
        high = dag.subvector(vector, start + lanes, lanes) if start + lanes < type_.lanes else low
        packed = dag.node(op, low.type.recut(type_.bits // 2), low, high)
        if size > XMM:
            order = (*range(0, size // 64, 2), *range(1, size // 64, 2))
            packed = dag.permute([packed.recut(64)], order).bitcast(packed.type)
        results.append(packed)
    return dag.permute(results, range(type_.lanes))


def _dwords(vector: Node, which: int) -> Node:
    return vector.dag.permute([vector.recut(32)], range(which, 2 * vector.type.lanes, 2))


def narrows_in_one_step(node: Node) -> bool:
    """Whether one of AVX-512's `vpmov` instructions is better than packs, for a truncation."""
    wide = node.operands[0].type
    if not has_mask_for(wide, node.dag.features):
        return False
    has_pack = wide.bits == 2 * node.type.bits < 64 and node.op is not ops.TRUNCATE_USAT_U
    return not has_pack or XMM < wide.size <= node.dag.machine.vector_sizes[-1]


@rules.on(ops.TRUNCATE_SSAT_S, ops.TRUNCATE_SSAT_U, at=Stage.SPLIT)
def saturate_by_packing(dag: Dag, node: Node) -> Node | None:
    """A saturating truncation → packs."""
    if narrows_in_one_step(node):
        return None
    return pack(nodes.PACKSS if node.op is ops.TRUNCATE_SSAT_S else nodes.PACKUS, node.operands[0])


@rules.on(ops.TRUNCATE, at=Stage.SPLIT)
def truncate_by_packing(dag: Dag, node: Node) -> Node | None:
    """A truncation → packs, if known bits or a mask keep them from saturating."""
    [x], bits = node.operands, node.type.bits
    if not node.type.is_vector or bits == 32:
        return None
    known, has_packusdw = known_bits(x), "sse4.1" in dag.features
    is_signed = known.fits_signed(bits)
    is_unsigned = known.fits_unsigned(bits) and (bits == 8 or has_packusdw)
    is_one_step = x.type.bits == 2 * bits
    if (
        narrows_in_one_step(node)
        or has_mask_for(x.type, dag.features)
        and not is_signed | is_unsigned
    ):
        return None
    if (
        "ssse3" in dag.features
        and x.type.size <= XMM
        and not (is_one_step and (is_signed or is_unsigned))
    ):
        return None
    if not is_signed and not is_unsigned and "xop" in dag.features and x.type.size <= YMM:
        return None
    if x.type.bits == 64:
        if x.type.lanes <= 2 and not is_signed:
            return None
        return dag.resize(_dwords(x, 0), bits)
    if not is_signed and not is_unsigned:
        is_signed = bits == 16 and not has_packusdw
        if is_signed and x.type.lanes <= 4:
            return None
        x = (x << 16).sra(16) if is_signed else x & ones(bits)
    while x.type.bits > bits:
        x = pack(nodes.PACKSS if is_signed or x.type.bits > 2 * bits else nodes.PACKUS, x)
    return x


@rules.on(ops.SIGN_MASK, at=Stage.SPLIT)
def narrow_sign_mask(dag: Dag, node: Node) -> Node | None:
    """The sign mask of words, or of several registers → that of their signed pack."""
    [x] = node.operands
    type_ = x.type
    if has_mask_for(type_, dag.features):
        return None
    if type_.bits == 8:
        if type_.size <= byte_size(dag.features):
            return None
        lanes = byte_size(dag.features) // 8
        low, high = dag.subvector(x, 0, lanes), dag.subvector(x, lanes, type_.lanes - lanes)
        first, rest = (
            dag.node(ops.SIGN_MASK, i64 if part.type.lanes > 32 else i32, part)
            for part in (low, high)
        )
        return dag.resize(first, node.type.bits) | dag.resize(rest, node.type.bits) << lanes
    if type_.bits != 16 and type_.size <= dag.machine.vector_sizes[-1]:
        return None
    return dag.rebuild(node, [_dwords(x, 1) if type_.bits == 64 else pack(nodes.PACKSS, x)])


@rules.on(ops.SIGN_EXTEND, at=Stage.SPLIT)
def sign_extend_through_dwords(dag: Dag, node: Node) -> Node | None:
    """sext to several registers of 64-bit lanes, before SSE4.1 → dwords, beside their signs."""
    [x], lanes = node.operands, node.type.lanes
    if node.type.bits != 64 or node.type.size <= XMM or "sse4.1" in dag.features:
        return None
    dwords = dag.resize(x, 32, ops.SIGN_EXTEND)
    mask = (i // 2 + i % 2 * lanes for i in range(2 * lanes))
    return dag.permute([dwords, dwords.sra(31)], mask).bitcast(node.type)


@rules.on(ops.ZERO_EXTEND, at=Stage.SPLIT)
def zero_extend_in_steps(dag: Dag, node: Node) -> Node | None:
    """zext to several registers, before SSE4.1 → one unpack for each doubling, which they share."""
    [x], half = node.operands, node.type.bits // 2
    if not node.type.is_vector or node.type.size <= XMM or "sse4.1" in dag.features:
        return None
    if x.type.bits >= half or x.op is ops.SHUFFLE:
        return None
    mask = (ZERO if i % 2 else i // 2 for i in range(2 * node.type.lanes))
    return dag.permute([dag.resize(x, half)], mask).bitcast(node.type)


@rules.on(ops.SIGN_EXTEND, ops.FP_EXTEND, ops.SINT_TO_FP, at=Stage.DEMANDED)
def convert_low_half(dag: Dag, node: Node, demanded: int) -> Node | None:
    """A conversion to 256 bits whose upper half is not read → one to 128."""
    if node.type.size != YMM or demanded >> XMM or node.operands[0].type.size != XMM:
        return None
    if not dag.machine.is_legal(node):
        return None
    [x], half = node.operands, node.type.with_size(XMM)
    # Until types are legal, rules take a conversion to have as many lanes as its operand.
    low = dag.node(node.op, half, x if dag.has_legal_types else dag.subvector(x, 0, half.lanes))
    return dag.subvector(low, 0, node.type.lanes)


@rules.on(ops.SIGN_EXTEND, at=Stage.TYPED)
def extend_mask_by_shuffling(dag: Dag, node: Node) -> Node | None:
    """sext of a mask → a shuffle that repeats each lane, where that can join another shuffle."""
    [x] = node.operands
    if node.type.size != XMM or not node.type.is_vector:
        return None
    if "sse4.1" in dag.features and without_bitcast(x).op is not ops.SHUFFLE:
        return None
    if known_bits(x, range(node.type.lanes)).sign_bits < x.type.bits:
        return None
    ratio = node.type.bits // x.type.bits
    return dag.permute([x], (lane // ratio for lane in range(x.type.lanes))).bitcast(node.type)


@rules.on(ops.SIGN_EXTEND, at=Stage.LOWER)
def sign_extend_by_shifting(dag: Dag, node: Node) -> Node | None:
    """sext before SSE4.1 → a shuffle to the top of each lane, and a shift back."""
    [x] = node.operands
    if node.type.size > XMM:
        return None
    if node.type.bits == 64:
        dwords = x if x.type.bits == 32 else dag.node(ops.SIGN_EXTEND, x.type.recut(32), x)
        return dag.permute([dwords, dwords.sra(31)], (0, 4, 1, 5)).bitcast(node.type)
    ratio = node.type.bits // x.type.bits
    on_top = dag.permute(
        [x], (i // ratio if (i + 1) % ratio == 0 else UNDEF for i in range(x.type.lanes))
    )
    return on_top.bitcast(node.type).sra(node.type.bits - x.type.bits)


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def pack_what_fits(dag: Dag, node: Node) -> Node | None:
    """A shuffle of the low halves of lanes that fit them → a pack, and what is then left to do."""
    first = without_bitcast(node.operands[0])
    if first.type.bits not in (16, 32) or first.type.size != node.type.size:
        return None
    picks, width = byte_picks(node) or [], first.type.bits // 8
    sources = sources_of(picks)
    if len(sources) > 2 or any(p[1] % width >= width // 2 for p in picks if not isinstance(p, int)):
        return None
    for x in sources:
        # Poison in only the upper half of a lane would reach the lower.
        is_whole = is_never_poison(x) or x.op.is_lanewise and not x.op.bitwise
        if x.type is not first.type or x.type.is_float or not is_whole:
            return None
        if not known_bits(x).fits_signed(4 * width):
            return None
    packed = dag.node(nodes.PACKSS, first.type.recut(4 * width), sources[0], sources[-1])

    def place(source: Node, byte: int) -> int:
        block, rest = divmod(byte, XMM // 8)
        return (
            16 * block + 8 * (source is not sources[0]) + rest // width * width // 2 + rest % width
        )

    moved = [p if isinstance(p, int) else (packed, place(*p)) for p in picks]
    if not dag.machine.is_legal(packed) or not is_cheaper(dag, moved, picks, -INSTRUCTION):
        return None
    return lowered(shuffle_bytes(dag, node.type, moved))
