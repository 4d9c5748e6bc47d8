"""Lanes double or halve in width, one step at a time. These rules see whole vectors."""

from __future__ import annotations

from aarch64 import nodes
from aarch64.registers import D_BITS, Q_BITS
from aarch64.table import HIGH, upper_half
from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.analysis.value_tracking import known_bits
from dag.combines.idioms import narrowed
from dag.combines.widths import extend_after
from dag.graph import Dag
from dag.node import Node, Op
from dag.rules import Rules, Stage
from dag.types import i32
from isel.patterns import is_same_register

rules = Rules()
EXTENSIONS = (ops.ZERO_EXTEND, ops.SIGN_EXTEND)
"""By `is_signed`."""


def doubled(op: Op, *operands: Node) -> Node:
    """An operation whose lanes are twice as wide as those of its operands."""
    type_ = operands[0].type
    return operands[0].dag.node(op, type_.with_bits(2 * type_.bits), *operands)


def _both_narrowed(node: Node, bits: int) -> tuple[Node, Node, bool] | None:
    for is_signed in (False, True):
        a, b = (narrowed(operand, bits, is_signed) for operand in node.operands)
        if a and b:
            return a, b, is_signed
    return None


@rules.on(ops.ADD, ops.SUB, ops.MUL, at=Stage.PROMOTED)
def extend_after_arithmetic(dag: Dag, node: Node) -> Node | None:
    """(ext x) op (ext y) → ext of the operation in lanes only twice as wide as x and y."""
    return extend_after(node)


@rules.on(ops.MUL, at=Stage.SPLIT)
def multiply_long(dag: Dag, node: Node) -> Node | None:
    """A product of numbers that fit in half a lane → umull or smull."""
    half = node.type.bits // 2
    if not node.type.is_vector or half < 8:
        return None
    if found := _both_narrowed(node, half):
        return doubled(nodes.MULL[found[2]], *found[:2])
    # With no other way to multiply such lanes, it pays even to truncate them.
    known = [known_bits(operand) for operand in node.operands]
    for is_signed in (False, True) if half == 32 else ():
        if all(k.fits_signed(half) if is_signed else k.fits_unsigned(half) for k in known):
            halves = (narrowed(x, half, is_signed) or dag.resize(x, half) for x in node.operands)
            return doubled(nodes.MULL[is_signed], *halves)
    return None


@rules.on(ops.MULHU, ops.MULHS, at=Stage.SPLIT | Stage.LOWER)
def multiply_high(dag: Dag, node: Node) -> Node | None:
    """The high half of a product → the upper halves of a long one."""
    is_signed, type_ = node.op is ops.MULHS, node.type
    if type_ is i32:
        a, b = (dag.resize(x, 64, EXTENSIONS[is_signed]) for x in node.operands)
        return dag.resize(a * b >> 32, 32)
    if not type_.is_vector or type_.bits > 32:
        return None
    each = D_BITS // type_.bits
    products = [
        doubled(nodes.MULL[is_signed], *(dag.subvector(x, start, each) for x in node.operands))
        for start in range(0, type_.lanes, each)
    ]
    return dag.permute([x.recut(type_.bits) for x in products], range(1, 2 * type_.lanes, 2))


@rules.on(*EXTENSIONS, ops.ANY_EXTEND, at=Stage.SPLIT)
def extend_in_steps(dag: Dag, node: Node) -> Node | None:
    """An extension → one ushll or sshll for each doubling; of an absolute difference, → uabdl."""
    [x], half = node.operands, node.type.bits // 2
    is_shuffle = node.op is ops.ANY_EXTEND or (node.op is ops.ZERO_EXTEND and x.op is ops.SHUFFLE)
    if not node.type.is_vector or (is_shuffle and node.type.size <= Q_BITS):
        return None
    is_long = node.op is ops.ZERO_EXTEND and x.type.bits == half and dag.has_one_use(x)
    if is_long and x.op in (ops.ABDU, ops.ABDS):
        return doubled(nodes.ABDL[x.op is ops.ABDS], *x.operands)
    return doubled(nodes.XTL[node.op is ops.SIGN_EXTEND], dag.resize(x, half, node.op))


@rules.on(ops.TRUNCATE, at=Stage.SPLIT)
def truncate_by_halves(dag: Dag, node: Node) -> Node | None:
    """A truncation → one step for each halving; of a shift to the right, → shrn."""
    [x], bits = node.operands, node.type.bits
    if not node.type.is_vector:
        return None
    if x.type.bits > 2 * bits:
        return dag.resize(dag.resize(x, 2 * bits), bits) if x.type.size > D_BITS else None
    match x:
        case Node(ops.SRL, [source, amount]) if (count := splat_value(amount)) and count <= bits:
            is_shuffle = count == bits and source.op not in (ops.ADD, ops.SUB)
            return None if is_shuffle else dag.node(nodes.XTN, node.type, x)
    return None


@rules.on(*nodes.MULL, at=Stage.FINISH)
def multiply_by_whole_constant(dag: Dag, node: Node) -> Node | None:
    """A long product with a splat → with half of one that fills a register, for umull2 to share."""
    x, constant = node.operands
    if (value := splat_value(constant)) is None or constant.type.size != D_BITS:
        return None
    whole, source = dag.constant(constant.type.with_size(Q_BITS), value), x
    while is_same_register(source):
        [source] = source.operands
    if source.op is HIGH:
        whole = upper_half(whole).bitcast(whole.type)
    half = dag.intern(ops.SHUFFLE, constant.type, (whole,), tuple(range(constant.type.lanes)))
    return dag.rebuild(node, [x, half])
