"""Makes constants, and takes them apart."""

from __future__ import annotations

from collections.abc import Sequence

from ir.floats import parse_float
from ir.types import FloatType, LaneType, ScalarType, Type, VectorType, element_of
from ir.values import (
    Aggregate,
    Constant,
    Expression,
    Instruction,
    Poison,
    Scalar,
    Undef,
    Value,
    Zero,
)


def zero(type_: Type) -> Constant:
    return Scalar(type_, 0) if isinstance(type_, ScalarType) else Zero(type_)


def integer(type_: Type, number: int) -> Constant:
    """These bits in every lane. The number wraps, so -1 is all ones."""
    assert isinstance(type_, LaneType)
    element = element_of(type_)
    return splat(type_, Scalar(element, number % (1 << element.bits)))


def floating(type_: Type, number: float) -> Constant:
    """This number in every lane, of a type for which `ir.floats` reads decimals."""
    assert isinstance(type_, LaneType)
    element = element_of(type_)
    assert isinstance(element, FloatType)
    bits = parse_float(repr(number), element, rounded=True)
    assert bits is not None
    return integer(type_, bits)


def splat(type_: Type, lane: Constant) -> Constant:
    if not isinstance(type_, VectorType):
        return lane
    return from_lanes(type_, [lane] * (1 if type_.scalable else type_.count))


def from_lanes(type_: Type, lanes: Sequence[Constant]) -> Constant:
    """A scalar or a vector, in its shortest spelling."""
    if not isinstance(type_, VectorType):
        return lanes[0]
    if all(isinstance(lane, Scalar) and lane.bits == 0 for lane in lanes):
        return Zero(type_)
    for kind in (Poison, Undef):
        if all(isinstance(lane, kind) for lane in lanes):
            return kind(type_)
    return Aggregate(type_, list(lanes))


def lanes_of(value: Value) -> list[Constant] | None:
    """Those of a constant scalar or vector. One stands for all the lanes of a scalable vector."""
    type_ = value.type
    if not isinstance(value, Constant) or not isinstance(type_, LaneType):
        return None
    if not isinstance(type_, VectorType):
        return [value]
    count = 1 if type_.scalable else type_.count
    if isinstance(value, Zero):
        return [zero(type_.element)] * count
    if isinstance(value, Undef | Poison):
        return [type(value)(type_.element)] * count
    if isinstance(value, Expression):
        match value.instruction:
            # How a scalable splat was written before there was `splat`.
            case Instruction(
                opcode="shufflevector", operands=[Expression(instruction=first), _], indices=mask
            ) if first.opcode == "insertelement" and not any(mask):
                lane, index = first.operands[1:]
                return (
                    [lane] * count if isinstance(lane, Scalar) and splat_bits(index) == 0 else None
                )
    return list(value.elements) if isinstance(value, Aggregate) else None


def splat_bits(value: Value) -> int | None:
    """The bits that every lane of a constant holds, but for lanes that are poison."""
    lanes = [lane for lane in lanes_of(value) or () if not isinstance(lane, Poison)]
    found = {lane.bits if isinstance(lane, Scalar) else None for lane in lanes}
    return found.pop() if len(found) == 1 else None
