"""The algebra of binary operators and comparisons."""

from __future__ import annotations

from ir.floats import parse_float
from ir.types import FloatType, LaneType, element_of
from ir.values import Instruction, Value
from transforms.constants import splat_bits

COMMUTATIVE = ("add", "mul", "and", "or", "xor", "fadd", "fmul")
_IDENTITIES = {
    **dict.fromkeys(("add", "sub", "or", "xor", "shl", "lshr", "ashr"), 0),
    **dict.fromkeys(("mul", "udiv", "sdiv"), 1),
    "and": -1,
}
_FLOAT_IDENTITIES = {"fadd": "-0.0", "fsub": "0.0", "fmul": "1.0", "fdiv": "1.0"}
_OPPOSITES = {"eq": "ne", "gt": "le", "ge": "lt", "ne": "eq", "le": "gt", "lt": "ge"}
_CONSTANT_OPPOSITES = {"ord": "uno", "uno": "ord", "true": "false", "false": "true"}


def identity_bits(operation: Instruction) -> int | None:
    """The right operand that gives back the left one, if there is such a constant."""
    assert isinstance(operation.type, LaneType)
    element = element_of(operation.type)
    if isinstance(element, FloatType):
        text = _FLOAT_IDENTITIES.get(operation.opcode)
        return None if text is None else parse_float(text, element)
    number = _IDENTITIES.get(operation.opcode)
    return None if number is None else number % (1 << element.bits)


def is_negative_zero(value: Value) -> bool:
    element = element_of(value.type) if isinstance(value.type, LaneType) else None
    if not isinstance(element, FloatType) or (bits := splat_bits(value)) is None:
        return False
    return bits == parse_float("-0.0", element)


def is_either_zero(value: Value) -> bool:
    return splat_bits(value) == 0 or is_negative_zero(value)


def is_identity(operation: Instruction, value: Value) -> bool:
    if operation.opcode in ("fadd", "fsub") and "nsz" in operation.flags:
        return is_either_zero(value)
    bits = splat_bits(value)
    return bits is not None and bits == identity_bits(operation)


def other_operand(operation: Instruction, left: Value) -> Value | None:
    """x, if the operation is `left op x`, or can be turned round to be that."""
    first, second = operation.operands
    if first is left:
        return second
    return first if second is left and operation.opcode in COMMUTATIVE else None


def swapped(predicate: str) -> str:
    """The one that says the same of the operands in the other order."""
    if predicate[1:] not in ("gt", "ge", "lt", "le"):
        return predicate
    return predicate[0] + {"g": "l", "l": "g"}[predicate[1]] + predicate[2]


def opposite(compare: Instruction) -> str:
    predicate = compare.predicate
    if predicate in _CONSTANT_OPPOSITES:
        return _CONSTANT_OPPOSITES[predicate]
    kind = predicate[:-2]
    if compare.opcode == "fcmp":
        kind = "o" if kind == "u" else "u"
    return kind + _OPPOSITES[predicate[-2:]]
