"""Extensions, truncations and conversions.

These run while an extension still is one. Once it is a shuffle, its zeros are defined even where
the operand is poison, and known bits can no longer stand in for them.
"""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.analysis.value_tracking import known_bits
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import ones

rules = Rules()


@rules.on(*ops.EXTENSIONS, at=Stage.EARLY)
def extend_of_extend(dag: Dag, node: Node) -> Node | None:
    """ext (ext x) → ext x."""
    [inner] = node.operands
    if inner.op not in ops.EXTENSIONS:
        return None
    if node.op in (inner.op, ops.ANY_EXTEND) or inner.op is ops.ZERO_EXTEND:
        return dag.node(inner.op, node.type, *inner.operands)
    return dag.node(node.op, node.type, *inner.operands) if inner.op is ops.ANY_EXTEND else None


@rules.on(*ops.EXTENSIONS, at=Stage.EARLY)
def extend_of_truncate(dag: Dag, node: Node) -> Node | None:
    """zext (trunc x) → x, if the dropped bits are zero; else a mask. Likewise sext.

    A poison x gives poison either way.
    """
    [narrow] = node.operands
    if narrow.op is not ops.TRUNCATE:
        return None
    [x], kept, bits = narrow.operands, narrow.type.bits, node.type.bits
    fits = known_bits(x).fits_signed if node.op is ops.SIGN_EXTEND else known_bits(x).fits_unsigned
    if node.op is ops.ANY_EXTEND or fits(kept):
        return dag.resize(x, bits, node.op)
    if node.op is ops.ZERO_EXTEND:
        return dag.resize(dag.resize(x, min(bits, x.type.bits)) & ones(kept), bits)
    inner = dag.sign_extend_in_register(dag.resize(x, min(bits, x.type.bits)), kept)
    return dag.resize(inner, bits, ops.SIGN_EXTEND)


@rules.on(ops.SIGN_EXTEND, ops.UINT_TO_FP, at=Stage.EARLY)
def convert_non_negative(dag: Dag, node: Node) -> Node | None:
    """sext x → zext x, and uint_to_fp x → sint_to_fp x, if x is not negative."""
    if not known_bits(node.operands[0]).is_non_negative:
        return None
    op = ops.ZERO_EXTEND if node.op is ops.SIGN_EXTEND else ops.SINT_TO_FP
    return dag.node(op, node.type, *node.operands)


@rules.on(ops.TRUNCATE, at=Stage.EARLY)
def truncate_of_cast(dag: Dag, node: Node) -> Node | None:
    """trunc (ext x) → x, or one cast of x; trunc (trunc x) → trunc x."""
    [inner] = node.operands
    if inner.op is ops.TRUNCATE or inner.op in ops.EXTENSIONS:
        return dag.resize(inner.operands[0], node.type.bits, inner.op)
    return None


def _narrows_for_free(value: Node, bits: int, depth: int = 3) -> bool:
    if value.op in ops.EXTENSIONS:
        return value.operands[0].type.bits <= bits
    if value.op is ops.CONSTANT:
        return True
    if not depth or not _keeps_low_bits(value, bits):
        return False
    return all(_narrows_for_free(operand, bits, depth - 1) for operand in value.operands)


def _keeps_low_bits(value: Node, bits: int) -> bool:
    if value.op is ops.SHL:
        fits = known_bits(value.operands[1]).umax < bits
    else:
        fits = value.op in (ops.ADD, ops.SUB, ops.MUL, *ops.LOGIC)
    return fits and value.dag.has_one_use(value)


@rules.on(ops.TRUNCATE, at=Stage.EARLY)
def narrow_arithmetic(dag: Dag, node: Node) -> Node | None:
    """trunc (x op y) → (trunc x) op (trunc y), if that takes no more truncations."""
    [wide], bits = node.operands, node.type.bits
    if not _keeps_low_bits(wide, bits) or bits < 8:
        return None
    free = [_narrows_for_free(operand, bits) for operand in wide.operands]
    is_cheaper = dag.machine.has(wide.op, node.type) and not dag.machine.has(wide.op, wide.type)
    is_cheaper &= wide.op not in ops.LOGIC  # That costs the same at any width, and is hoisted back.
    if all(free) or (wide.op is not ops.SHL and (any(free) or is_cheaper) and node.type.is_vector):
        if all(free) or dag.machine.has(wide.op, node.type):
            return dag.apply(wide.op, *(dag.resize(operand, bits) for operand in wide.operands))
    return None


@rules.on(ops.AND, at=Stage.EARLY)
def mask_of_any_extend(dag: Dag, node: Node) -> Node | None:
    """and (ext x), low bits → zext x."""
    extended, mask = node.operands
    if extended.op in ops.EXTENSIONS and splat_value(mask) == extended.operands[0].type.lane_mask:
        if extended.op is ops.ANY_EXTEND or dag.has_one_use(extended):
            return dag.node(ops.ZERO_EXTEND, node.type, *extended.operands)
    return None


@rules.on(ops.SIGN_EXTEND_INREG, at=Stage.EARLY)
def sign_extend_of_any_extend(dag: Dag, node: Node) -> Node | None:
    """sign_extend_inreg (ext x) → sext x."""
    match node.operands:
        case [Node(op, [x])] if op in ops.EXTENSIONS and x.type.bits == node.immediate:
            return dag.node(ops.SIGN_EXTEND, node.type, x)
    return None


@rules.on(ops.SINT_TO_FP, at=Stage.EARLY)
def convert_from_narrower(dag: Dag, node: Node) -> Node | None:
    """sint_to_fp of 64 bits → of 32, if the value fits and only that has an instruction."""
    [x] = node.operands
    if x.type.bits == 64 and x.type.is_vector and known_bits(x).fits_signed(32):
        if not dag.machine.has(ops.FP_TO_SINT, x.type):
            return dag.node(node.op, node.type, dag.resize(x, 32))
    return None


@rules.on(ops.FP_ROUND, ops.FP_TO_FP16, at=Stage.EARLY)
def round_of_extend(dag: Dag, node: Node) -> Node | None:
    """fp_round (fp_extend x) → x."""
    match node.operands:
        case [Node(ops.FP_EXTEND | ops.FP16_TO_FP, [x])] if x.type is node.type:
            return x
    return None
