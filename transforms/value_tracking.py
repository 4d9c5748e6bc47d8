"""What can be told about a value from the few instructions that make it."""

from __future__ import annotations

import math

from ir.floats import float_value
from ir.printer import format_constant
from ir.types import DOUBLE, FLOAT, HALF, FloatType, IntType, LaneType, element_of
from ir.values import Argument, Constant, Global, Instruction, Poison, Scalar, Value
from transforms.constants import lanes_of, splat_bits
from transforms.effects import intrinsic_of

_DEPTH = 6
_MAKE_NO_POISON = """add sub mul and or xor icmp fcmp trunc zext sext bitcast select fneg fadd fsub
    fmul fdiv sitofp uitofp fpext fptrunc""".split()


def is_same(first: Value, second: Value) -> bool:
    if isinstance(first, Constant) and isinstance(second, Constant):
        return first is second or format_constant(first) == format_constant(second)
    return first is second


def width_of(value: Value) -> int:
    """The bits in each lane of a scalar or vector."""
    assert isinstance(value.type, LaneType)
    return element_of(value.type).bits


def has_integers(value: Value) -> bool:
    return isinstance(value.type, LaneType) and isinstance(element_of(value.type), IntType)


def is_all_ones(value: Value) -> bool:
    bits = splat_bits(value)
    return bits is not None and bits + 1 == 1 << width_of(value)


def inverted(value: Value) -> Value | None:
    """x, for `not x`."""
    match value:
        case Instruction(_, "xor", [x, ones]) if is_all_ones(ones):
            return x
    return None


def is_well_defined(value: Value, depth: int = _DEPTH) -> bool:
    """Whether no part of it is ever poison or undef."""
    if isinstance(value, Argument | Instruction) and "noundef" in value.attributes:
        return True
    if not isinstance(value, Instruction):
        lanes = lanes_of(value)
        return lanes is not None and all(isinstance(lane, Scalar | Global) for lane in lanes)
    if value.opcode in _MAKE_NO_POISON and not value.flags and depth:
        return all(is_well_defined(operand, depth - 1) for operand in value.operands)
    return value.opcode == "freeze"


def is_never_nan(value: Value, depth: int = _DEPTH) -> bool:
    """It may be poison."""
    if isinstance(value, Argument | Instruction):
        excluded = set(str(value.attributes.get("nofpclass")).split())
        if excluded & {"nan", "all"} or excluded >= {"snan", "qnan"}:
            return True
    if not isinstance(value, Instruction):
        lanes = lanes_of(value)
        return lanes is not None and all(map(_is_number, lanes))
    if "nnan" in value.flags or value.opcode in ("sitofp", "uitofp"):
        return True
    if value.opcode == "select":
        sources = value.operands[1:]
    elif value.opcode in ("fneg", "fpext", "fptrunc") or intrinsic_of(value) in (
        "fabs",
        "copysign",
    ):
        sources = value.operands[:1]
    else:
        return False
    return depth > 0 and all(is_never_nan(source, depth - 1) for source in sources)


def _is_number(lane: Value) -> bool:
    if isinstance(lane, Scalar) and isinstance(lane.type, FloatType):
        return lane.type in (HALF, FLOAT, DOUBLE) and not math.isnan(
            float_value(lane.bits, lane.type)
        )
    return isinstance(lane, Poison)


def implies(mask: Value, condition: Value, holds: bool, depth: int = _DEPTH) -> bool:
    """Whether the condition is `holds` in every lane in which the mask is true."""
    if is_same(mask, condition):
        return holds
    if inverted(mask) is condition or inverted(condition) is mask:
        return not holds
    match mask:
        case Instruction(_, "and", [x, y]):
            pass
        case Instruction(_, "select", [x, y, otherwise]) if splat_bits(otherwise) == 0:
            pass
        case _:
            return False
    return depth > 0 and any(implies(part, condition, holds, depth - 1) for part in (x, y))
