"""Floating-point operations in terms of simpler ones. None calls a library."""

from __future__ import annotations

import math

from dag import floats, ops
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import ValueType, ones
from isel.legalize.unroll import in_first_lane

rules = Rules()
_SIGNS = (ops.FNEG, ops.FABS, ops.FCOPYSIGN)
_ROUNDINGS = (ops.FROUNDEVEN, ops.FTRUNC, ops.FFLOOR, ops.FCEIL, ops.FROUND)
_EXTREMES = (ops.FMINNUM, ops.FMAXNUM, ops.FMINIMUM, ops.FMAXIMUM)


def _is(condition: str, x: Node, y: Node | float) -> Node:
    return x.dag.compare(condition, x, y if isinstance(y, Node) else x.dag.real(x.type, y))


def _add(x: Node, y: Node | float) -> Node:
    return x.dag.apply(ops.FADD, x, y if isinstance(y, Node) else x.dag.real(x.type, y))


def _where(mask: Node, type_: ValueType, number: float) -> Node:
    """The number in the lanes of a mask, and zero in the rest."""
    return (mask & floats.encode(number, type_.bits)).bitcast(type_)


@rules.on(*_SIGNS, *_ROUNDINGS, *_EXTREMES, at=Stage.EXPAND)
def scalar_in_vector(dag: Dag, node: Node) -> Node | None:
    """A scalar operation with no instruction → the vector one, in lane 0."""
    return None if node.type.is_vector else in_first_lane(dag, node)


@rules.on(*_SIGNS, at=Stage.EXPAND)
def expand_sign(dag: Dag, node: Node) -> Node | None:
    """fneg, fabs and fcopysign → logic on the sign bit."""
    x, sign = node.operands[0].as_integer(), node.type.sign_bit
    result = x ^ sign if node.op is ops.FNEG else x & ~sign
    if node.op is ops.FCOPYSIGN:
        result |= node.operands[1].as_integer() & sign
    return result.bitcast(node.type)


@rules.on(*_ROUNDINGS, at=Stage.EXPAND)
def expand_rounding(dag: Dag, node: Node) -> Node | None:
    """Rounding → adding and subtracting the power of two that leaves no fraction, then a fix."""
    [x], type_ = node.operands, node.type
    if node.op is ops.FROUND:
        just_under_half = dag.constant(type_, floats.encode(0.5, type_.bits) - 1)
        return dag.apply(ops.FTRUNC, _add(x, dag.apply(ops.FCOPYSIGN, just_under_half, x)))
    size, limit = dag.apply(ops.FABS, x), 2.0 ** floats.FRACTION_BITS[type_.bits]
    shift = _where(_is("olt", size, limit), type_, limit)
    result = dag.apply(ops.FSUB, _add(size, shift), shift)
    if node.op is ops.FTRUNC:
        result = _add(result, _where(_is("olt", size, result), type_, -1))
    elif node.op is not ops.FROUNDEVEN:
        result = dag.apply(ops.FCOPYSIGN, result, x)
        is_floor = node.op is ops.FFLOOR
        overshot = _is("ogt" if is_floor else "olt", result, x)
        result = _add(result, _where(overshot, type_, -1 if is_floor else 1))
    return dag.apply(ops.FCOPYSIGN, result, x)


@rules.on(ops.FP_TO_SINT_SAT, ops.FP_TO_UINT_SAT, at=Stage.EXPAND)
def expand_saturating_conversion(dag: Dag, node: Node) -> Node | None:
    """A saturating conversion → a plain one, with the limits chosen by comparison."""
    [x], is_signed = node.operands, node.op is ops.FP_TO_SINT_SAT
    if x.type.is_vector and x.type.bits != node.type.bits <= 64:
        return None
    magnitude = node.immediate - is_signed
    low, high = (-1 << magnitude if is_signed else 0), ones(magnitude)
    fits_signed = magnitude < node.type.bits
    result = dag.node(ops.FP_TO_SINT if fits_signed else ops.FP_TO_UINT, node.type, x)
    result = dag.select(_is("ule", x, float(low)), low, result)
    result = dag.select(
        _is("oge", x, 2.0**magnitude if magnitude < 1024 else math.inf), high, result
    )
    return dag.select(_is("uno", x, x), 0, result) if is_signed else result


@rules.on(ops.FP_TO_SINT, ops.FP_TO_UINT, at=Stage.EXPAND)
def convert_to_wide_integer(dag: Dag, node: Node) -> Node | None:
    """A conversion to more than 64 bits → a shift of the significand."""
    [x], bits = node.operands, node.type.bits
    if bits <= 64:
        return None
    fraction, raw = (
        floats.FRACTION_BITS[x.type.bits],
        dag.resize(x.as_integer(), bits, ops.SIGN_EXTEND),
    )
    exponent = (raw >> fraction & ones(x.type.bits - 1 - fraction)) - floats.exponent_bias(
        x.type.bits
    )
    top = (raw | 1 << fraction) << bits - 1 - fraction
    size = dag.select(dag.compare("slt", exponent, 0), 0, top >> (~exponent & bits - 1))
    sign = raw.sra(bits - 1)
    return (size ^ sign) - sign


@rules.on(ops.SINT_TO_FP, ops.UINT_TO_FP, at=Stage.EXPAND)
def convert_from_wide_integer(dag: Dag, node: Node) -> Node | None:
    """A conversion from more than 64 bits → one of the top bits, rounded to odd, and a scaling."""
    [x], type_ = node.operands, node.type
    bits, fraction = x.type.bits, floats.FRACTION_BITS[type_.bits]
    if bits <= 64:
        return None
    size = dag.apply(ops.ABS, x) if node.op is ops.SINT_TO_FP else x
    excess = dag.apply(ops.SMAX, bits - 62 - dag.apply(ops.CTLZ, size), 0)
    top = size >> excess
    top |= dag.mask("ne", top << excess, size) & 1
    bias = floats.exponent_bias(type_.bits)
    scale = dag.apply(ops.UMIN, dag.resize(excess, type_.bits), bias) + bias << fraction
    if node.op is ops.SINT_TO_FP:
        scale |= dag.resize(x >> bits - type_.bits, type_.bits) & type_.sign_bit
    converted = dag.node(ops.SINT_TO_FP, type_, dag.resize(top, 64))
    return dag.apply(ops.FMUL, converted, scale.bitcast(type_))
