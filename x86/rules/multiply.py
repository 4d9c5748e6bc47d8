"""Multiplication, for the lanes that have no instruction, or a slow one."""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.pattern_match import both_ways, splat_value
from dag.analysis.value_tracking import known_bits
from dag.combines.arithmetic import by_two_shifts
from dag.combines.idioms import narrowed
from dag.combines.widths import extend_after
from dag.graph import Dag
from dag.node import UNDEF, ZERO, Node
from dag.rules import Rules, Stage
from dag.types import ones
from x86 import nodes
from x86.registers import XMM, integer_size

rules = Rules()


def unpacked(x: Node, half: int, is_signed: bool | None) -> Node:
    """The low or high eight bytes of each 128 bits, as words. With None, their top is undef."""
    mask = []
    for word in range(x.type.lanes // 2):
        byte = word // 8 * 16 + half * 8 + word % 8
        mask += [UNDEF, byte] if is_signed else [byte, UNDEF if is_signed is None else ZERO]
    words = x.dag.permute([x], mask).recut(16)
    return words.sra(8) if is_signed else words


def in_words(
    operation: Callable[[Node, Node], Node],
    x: Node,
    y: Node,
    signs: tuple[bool | None, bool | None],
) -> Node:
    """Does an operation on bytes in words. Each of its results must fit a byte."""
    halves = (
        operation(unpacked(x, half, signs[0]), unpacked(y, half, signs[1])) for half in (0, 1)
    )
    return x.dag.node(nodes.PACKUS, x.type, *halves)


@rules.on(ops.MUL, at=Stage.TYPED)
def multiply_narrow_values(dag: Dag, node: Node) -> Node | None:
    """A product of values that fit half their lanes → pmaddwd, pmuludq or pmuldq."""
    if not node.type.is_vector:
        return None
    known = [known_bits(operand) for operand in node.operands]
    if node.type.bits == 64:
        if all(lane.fits_unsigned(32) for lane in known):
            return dag.apply(nodes.PMULUDQ, *node.operands)
        if all(lane.fits_signed(32) for lane in known) and "sse4.1" in dag.features:
            return dag.apply(nodes.PMULDQ, *node.operands)
    if node.type.bits != 32 or not all(lane.fits_signed(16) for lane in known):
        return None
    x, y = node.operands
    if not any(lane.is_non_negative for lane in known):
        if y.op is not ops.CONSTANT and "sse4.1" in dag.features:
            return None
        y &= 0xFFFF
    return dag.node(nodes.VPMADDWD, node.type, x.recut(16), y.recut(16))


@rules.on(ops.MUL, at=Stage.TYPED)
def multiply_by_shifting(dag: Dag, node: Node) -> Node | None:
    """x * (2^n ± 1) → a shift and an addition, where a multiplication takes longer."""
    x, factor = node.operands[0], splat_value(node.operands[1])
    if factor is None or factor % 2 == 0:
        return None
    if not node.type.is_vector:
        return x + (x << factor.bit_length() - 1) if factor in (3, 5, 9) else None
    # pmulld is shorter, but takes as long as two or three instructions.
    return by_two_shifts(x, factor) if dag.is_in_loop and node.type.bits == 32 else None


@rules.on(ops.ADD, ops.SUB, ops.MUL, at=Stage.PROMOTED)
def compute_before_extending(dag: Dag, node: Node) -> Node | None:
    """(ext x) op (ext y) → ext (x op y) in narrower lanes, if it fills several registers."""
    return extend_after(node) if node.type.size > integer_size(dag.features) else None


@rules.on(ops.MUL, at=Stage.PROMOTED)
def multiply_words_long(dag: Dag, node: Node) -> Node | None:
    """A product of extended words → pmullw and pmulhw, interleaved."""
    type_ = node.type
    if type_.bits != 32 or type_.size <= XMM or "avx2" in dag.features:
        return None
    for op in (ops.MULHU, ops.MULHS):
        x, y = (narrowed(factor, 16, op is ops.MULHS) for factor in node.operands)
        if x and y:
            mask = (i // 2 + i % 2 * type_.lanes for i in range(2 * type_.lanes))
            return dag.permute([x * y, dag.apply(op, x, y)], mask).bitcast(type_)
    return None


def _pairs(a: Node, b: Node) -> list[int] | None:
    """For two shuffles of one vector: the pair of its lanes that each of their lanes holds."""
    match a, b:
        case Node(ops.SHUFFLE, [vector]), Node(ops.SHUFFLE, [other]) if vector is other:
            if all(x ^ y == 1 and x >= 0 for x, y in zip(a.mask, b.mask)):
                return [x // 2 for x in a.mask]
    return None


def _root(factor: Node) -> Node:
    while factor.op in (ops.SHUFFLE, *ops.EXTENSIONS):
        factor = factor.operands[0]
    return factor


def _first_lane(product: Node) -> int:
    factor = product.operands[0]
    factor = factor.operands[0] if factor.op in ops.EXTENSIONS else factor
    return factor.mask[0] if factor.op is ops.SHUFFLE else 0


def dot_product(product: Node, lanes: int) -> Node | None:
    """So many sums of neighbouring lanes, if these are products of words."""
    if product.op is not ops.MUL or product.type.bits != 32:
        return None
    dag, (x, y) = product.dag, (narrowed(factor, 16, True) for factor in product.operands)
    if x is None or y is None:
        return None
    factors = (dag.subvector(factor, 0, 2 * lanes) for factor in (x, y))
    return dag.node(nodes.VPMADDWD, product.type.with_lanes(lanes), *factors)


@rules.on(ops.ADD, at=Stage.INITIAL)
def form_pmaddwd(dag: Dag, node: Node) -> Node | None:
    """The sum of the even and the odd lanes of a product of words → pmaddwd."""
    if node.type.bits != 32 or node.type.lanes < 2:
        return None
    if pairs := _pairs(*node.operands):
        sums = dot_product(node.operands[0].operands[0], max(2, max(pairs) + 1))
        return sums and dag.permute([sums], pairs)
    if not all(term.op is ops.MUL for term in node.operands):
        return None
    first, second = sorted(node.operands, key=_first_lane)
    # Factors that are lanes of one vector go together.
    for factors in sorted(
        both_ways(second), key=lambda x: _root(x[0]) is not _root(first.operands[0])
    ):
        words = [
            [narrowed(factor, 16, True) for factor in pair] for pair in zip(first.operands, factors)
        ]
        if not all(even and odd for even, odd in words):
            return None
        interleaved = [
            dag.permute(
                [even, odd], (i // 2 + i % 2 * node.type.lanes for i in range(2 * node.type.lanes))
            )
            for even, odd in words
            if even and odd and even.op is odd.op and even.op in (ops.SHUFFLE, ops.CONSTANT)
        ]
        if len(interleaved) == 2:
            return dag.node(nodes.VPMADDWD, node.type, *interleaved)
    return None


@rules.on(ops.VECREDUCE, at=Stage.INITIAL)
def reduce_with_pmaddwd(dag: Dag, node: Node) -> Node | None:
    """The sum of a product of words → the sum of its pmaddwd."""
    half, odd = divmod(node.operands[0].type.lanes, 2)
    is_long_sum = node.reduction is ops.ADD and half > 1 and not odd
    sums = dot_product(node.operands[0], half) if is_long_sum else None
    return sums and dag.rebuild(node, [sums])


@rules.on(ops.MUL, at=Stage.LOWER)
def multiply_bytes(dag: Dag, node: Node) -> Node | None:
    """A product of bytes → products of the even and of the odd ones, as words."""
    if node.type.bits != 8:
        return None
    x, y = (dag.freeze(operand).recut(16) for operand in node.operands)
    if "ssse3" in dag.features:
        odd = dag.node(nodes.VPMADDUBSW, x.type, x.recut(8), (y & 0xFF00).recut(8)) << 8
    else:
        odd = (x >> 8) * (y & 0xFF00)
    return (x * y & 0xFF | odd).recut(8)


def products_of_dwords(x: Node, y: Node, is_signed: bool, shift: int) -> Node:
    """The products, shifted right by at most 32, from those of the even and the odd lanes."""
    dag, lanes, (half, rest) = x.dag, range(x.type.lanes), divmod(shift, 32)
    x, y = dag.freeze(x), dag.freeze(y)
    odds = (dag.permute([v], (UNDEF if i % 2 else i + 1 for i in lanes)) for v in (x, y))
    op = nodes.PMULDQ if is_signed else nodes.PMULUDQ
    products = [
        (dag.apply(op, a.recut(64), b.recut(64)) >> rest).recut(32) for a, b in ((x, y), odds)
    ]
    return dag.shuffle(x.type, [(products[i % 2], i & ~1 | half) for i in lanes])


@rules.on(ops.MUL, at=Stage.LOWER)
def multiply_with_pmuludq(dag: Dag, node: Node) -> Node | None:
    """A product of 32 or 64-bit lanes → pmuludq of their parts."""
    x, y = node.operands
    if node.type.bits == 32:
        return products_of_dwords(x, y, False, 0)
    cross = dag.constant(node.type, 0)
    for a, b in both_ways(node):
        if not known_bits(a).fits_unsigned(32) and known_bits(b).trailing_zeros < 32:
            cross += dag.apply(nodes.PMULUDQ, a >> 32, b)
    return dag.apply(nodes.PMULUDQ, x, y) + (cross << 32)


@rules.on(ops.MULHU, ops.MULHS, at=Stage.LOWER)
def multiply_high(dag: Dag, node: Node) -> Node | None:
    """The high half of a product → a product of wider lanes."""
    (x, y), is_signed = node.operands, node.op is ops.MULHS
    if not node.type.is_vector:
        a, b = (
            dag.resize(v, 64, ops.SIGN_EXTEND if is_signed else ops.ZERO_EXTEND) for v in (x, y)
        )
        return dag.resize(a * b >> 32, 32)
    if node.type.bits == 8:
        if not is_signed:
            return in_words(lambda a, b: dag.apply(ops.MULHU, a, b << 8), x, y, (False, False))
        return in_words(lambda a, b: dag.apply(ops.MULHS, a << 8, b << 8) >> 8, x, y, (None, None))
    if node.type.bits == 64:
        return None
    if is_signed and "sse4.1" not in dag.features:
        return dag.apply(ops.MULHU, x, y) - (x.sra(31) & y) - (y.sra(31) & x)
    return products_of_dwords(x, y, is_signed, 32)


@rules.on(nodes.PMULUDQ, nodes.PMULDQ)
def multiply_by_trivial(dag: Dag, node: Node) -> Node | None:
    """pmuludq x, 0 → 0; pmuludq x, 1 → the low half of x."""
    x, factor = node.operands[0], splat_value(node.operands[1])
    if factor is None or factor & ones(32) > (node.op is nodes.PMULUDQ):
        return None
    return x & ones(32) * (factor & 1)
