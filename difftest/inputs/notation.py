"""Inputs as text: `i32 7`, and `ptr @NAME+OFFSET` for a pointer into a buffer."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from difftest.inputs.batch import Inputs
from ir.errors import InputError
from ir.interpreter import Lanes, constant_value
from ir.interpreter.lanes import leaves_of
from ir.parser import parse_constant
from ir.printer import format_constant
from ir.types import ArrayType, LaneType, StructType, Type, VectorType, element_of
from ir.values import Aggregate, Constant, Function, Poison, Scalar, Undef

_NAMED_POINTER = re.compile(r"@([\w.$]+)([-+]\d{1,18})?", re.ASCII)
_NUMERIC_POINTER = re.compile(r"inttoptr \(i64 (\d+) to ptr\)")


def parse_arguments(
    function: Function, texts: Sequence[str], addresses: Mapping[str, int]
) -> tuple[tuple[Lanes, ...], ...]:
    def address(match: re.Match[str]) -> str:
        if match[1] not in addresses:
            raise InputError(f"there is no buffer @{match[1]}; give one with --buffer NAME=HEX")
        return f"inttoptr (i64 {addresses[match[1]] + int(match[2] or 0)} to ptr)"

    wanted = [spelled_out(argument.type) for argument in function.arguments]
    if len(texts) != len(wanted):
        listed = f" ({', '.join(map(str, wanted))})" if wanted else ""
        takes = f"{len(wanted)} argument{'s' * (len(wanted) != 1)}{listed}"
        raise InputError(f"@{function.name} takes {takes}, not {len(texts)}")
    arguments = []
    for number, (text, type_) in enumerate(zip(texts, wanted), 1):
        constant = parse_constant(_NAMED_POINTER.sub(address, text), f"<argument {number}>")
        if constant.type != type_:
            raise InputError(f"argument {number} must have type {type_}, not {constant.type}")
        arguments.append(leaves_of(constant_value(constant)))
    return tuple(arguments)


def format_arguments(function: Function, inputs: Inputs) -> tuple[str, ...]:
    """Those of the first input."""

    def pointer(match: re.Match[str]) -> str:
        for buffer in inputs.buffers:
            if buffer.is_near(int(match[1])):
                offset = int(match[1]) - buffer.address
                return f"@{buffer.name}{offset:+}" if offset else f"@{buffer.name}"
        return match[0]

    return tuple(
        _NUMERIC_POINTER.sub(pointer, format_constant(_constant(spelled_out(a.type), iter(parts))))
        for a, parts in zip(function.arguments, inputs.arguments)
    )


def spelled_out(type_: Type) -> Type:
    """An argument is read with no module at hand, so it cannot use the names of structs."""
    if isinstance(type_, StructType):
        return StructType(tuple(map(spelled_out, type_.fields)), type_.packed)
    if isinstance(type_, ArrayType):
        return ArrayType(spelled_out(type_.element), type_.count)
    return type_


def _constant(type_: Type, parts: Iterator[Lanes]) -> Constant:
    if isinstance(type_, StructType):
        return Aggregate(type_, [_constant(member, parts) for member in type_.fields])
    if isinstance(type_, ArrayType):
        return Aggregate(type_, [_constant(type_.element, parts) for _ in range(type_.count)])
    if not isinstance(type_, LaneType):
        return Poison(type_)
    leaf, element = next(parts), element_of(type_)
    lanes: list[Constant] = [
        Poison(element) if poison else Undef(element) if undef else Scalar(element, int(bits))
        for bits, poison, undef in zip(leaf.bits[0], leaf.poison[0], leaf.undef[0])
    ]
    return Aggregate(type_, lanes) if isinstance(type_, VectorType) else lanes[0]
