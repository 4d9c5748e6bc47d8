"""The numbers in a function's text that its inputs should come near."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from difftest.inputs.preconditions import callee_name
from ir.floats import float_value
from ir.types import (
    ArrayType,
    FloatType,
    IntType,
    StructType,
    Type,
    VectorType,
    element_stride,
    field_offsets,
)
from ir.values import (
    Aggregate,
    Function,
    Instruction,
    Scalar,
)

LONGEST_STRIDE = 512
_WITH_THRESHOLDS = "icmp switch select phi and add udiv urem sdiv srem".split()
_EXTREMES = ("llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax")


def constants(entry: Function, instructions: Sequence[Instruction]) -> Iterator[int | float]:
    for argument in entry.arguments:
        if isinstance(bounds := argument.attributes.get("range"), tuple):
            yield from bounds
    for instruction in instructions:
        is_lane_access = instruction.opcode in ("insertelement", "extractelement")
        for operand in instruction.operands[: -1 if is_lane_access else None]:
            for lane in operand.elements if isinstance(operand, Aggregate) else [operand]:
                if isinstance(lane, Scalar) and isinstance(lane.type, FloatType):
                    yield float_value(lane.bits, lane.type)
                elif isinstance(lane, Scalar):
                    yield from (_signed(lane), lane.bits)


def thresholds(instructions: Sequence[Instruction]) -> Iterator[int]:
    """The constants at which a length may begin to be treated otherwise."""
    for each in instructions:
        if each.opcode in _WITH_THRESHOLDS or callee_name(each).startswith(_EXTREMES):
            yield from (
                x.bits
                for x in each.operands
                if isinstance(x, Scalar) and isinstance(x.type, IntType)
            )
        elif each.opcode in ("lshr", "ashr") and isinstance(amount := each.operands[1], Scalar):
            yield 1 << min(amount.bits, 31)


def strides(instructions: Sequence[Instruction]) -> Iterator[int]:
    for instruction in instructions:
        match instruction.opcode, instruction.operands:
            case "add" | "sub", [Instruction(opcode="phi"), Scalar() as step]:
                stride = abs(_signed(step))
            case "getelementptr", [Instruction(opcode="phi"), *_]:
                stride = abs(constant_offset(instruction) or 0)
            case _:
                continue
        if stride <= LONGEST_STRIDE:
            yield stride


def _signed(constant: Scalar) -> int:
    width = constant.type.bits if isinstance(constant.type, IntType) else 64
    return constant.bits - (constant.bits >> (width - 1) << width)


def constant_offset(address: Instruction) -> int | None:
    assert address.element_type is not None
    type_: Type = ArrayType(address.element_type, 0)
    offset = 0
    for index in address.operands[1:]:
        if not isinstance(index, Scalar):
            return None
        if isinstance(type_, StructType):
            offset, type_ = offset + field_offsets(type_)[index.bits], type_.fields[index.bits]
        elif isinstance(type_, ArrayType | VectorType):
            offset, type_ = offset + _signed(index) * element_stride(type_), type_.element
    return offset
