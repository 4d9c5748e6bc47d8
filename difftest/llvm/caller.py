"""A caller for the function under test, so that llc's calling convention need not be known.

It takes each lane in an `i64` of its own, or in several, and returns lanes likewise in an array.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dag.abi import Piece, Places
from difftest.program import Convention, is_settled, places_of
from ir.types import (
    I32,
    I64,
    PTR,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntType,
    LaneType,
    PointerType,
    Type,
    VectorType,
    allocation_size,
    element_of,
    lane_count,
    leaves,
    member_type,
)
from ir.values import Argument, Block, Function, Instruction, Module, Scalar, Undef, Value

CALLER = "call."
"""How its name starts."""
_LEAST_WORDS = 9
"""More than any target returns in registers."""
_SPECIAL = {"byval", "inreg", "inalloca", "preallocated", "nest", "swiftself", "swifterror"}


def has_settled_convention(function: Function) -> bool:
    """Whether every version of llc passes its arguments and result alike."""
    signature = function.signature
    return (
        function.convention == "ccc"
        and not signature.variadic
        and all(map(is_settled, (signature.result, *signature.parameters)))
        and not any(_SPECIAL & argument.attributes.keys() for argument in function.arguments)
    )


def _words(leaf: LaneType) -> list[Piece]:
    shifts = range(0, element_of(leaf).bits, 64)
    return [
        Piece(0, 64, lane, 1, 64, shift) for lane in range(lane_count(leaf)) for shift in shifts
    ]


def _paths(type_: Type, path: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], LaneType]]:
    """The leaves, each with the indices that lead to it."""
    if isinstance(type_, LaneType):
        yield path, type_
    index = 0
    while (member := member_type(type_, index)) is not None:
        yield from _paths(member, (*path, index))
        index += 1


def add_caller(module: Module, callee: Function, convention: Convention) -> tuple[Function, Places]:
    """With the places of the callee's arguments and result, in a call of the caller."""
    body = _Body()
    arguments = [body.take(argument.type) for argument in callee.arguments]
    attributes = [argument.attributes for argument in callee.arguments]
    result = body.add(
        callee.signature.result, "call", *arguments, callee=callee, argument_attributes=attributes
    )
    array = body.give(result)
    body.add(VOID, "ret", array)
    caller = Function(
        PTR,
        CALLER + callee.name,
        signature=FunctionType(array.type, (I64,) * len(body.parameters)),
        arguments=body.parameters,
        blocks=[body.block],
    )
    module.functions[caller.name] = caller
    own = places_of(caller, convention)
    slots, offsets = (each[0][0].where for each in own.arguments), iter(range(0, 1 << 32, 8))

    def placed(type_: Type, wheres: Iterator[str | int]) -> tuple[tuple[Piece, ...], ...]:
        return tuple(
            tuple(replace(word, where=next(wheres)) for word in _words(leaf))
            for _, leaf in leaves(type_)
        )

    passed = tuple(placed(argument.type, slots) for argument in callee.arguments)
    returned, size = placed(result.type, offsets), allocation_size(array.type)
    for index, place in enumerate(places_of(callee, convention).result):
        lanes = {piece.first_lane for piece in place if piece.is_x87}
        marked = tuple(replace(x, via_x87=x.first_lane in lanes) for x in returned[index])
        returned = (*returned[:index], marked, *returned[index + 1 :])
    return caller, replace(own, arguments=passed, result=returned, result_bytes=size)


class _Body:
    def __init__(self) -> None:
        self.block = Block("")
        self.parameters: list[Argument] = []

    def add(self, type_: Type, opcode: str, *operands: Value, **fields: Any) -> Value:
        self.block.instructions.append(Instruction(type_, opcode, list(operands), **fields))
        return self.block.instructions[-1]

    def _resize(self, value: Value, bits: int) -> Value:
        assert isinstance(value.type, IntType)
        opcode = "zext" if bits > value.type.bits else "trunc"
        return value if bits == value.type.bits else self.add(IntType(bits), opcode, value)

    def take(self, type_: Type) -> Value:
        value: Value = Undef(type_)
        for path, leaf in _paths(type_):
            part: Value = Undef(leaf)
            for index in range(lane_count(leaf)):
                lane = self._take_lane(element_of(leaf))
                if isinstance(leaf, VectorType):
                    lane = self.add(leaf, "insertelement", part, lane, Scalar(I32, index))
                part = lane
            value = self.add(type_, "insertvalue", value, part, indices=path) if path else part
        return value

    def _take_lane(self, element: IntType | FloatType | PointerType) -> Value:
        integer, parts = IntType(element.bits), []
        for shift in range(0, element.bits, 64):
            self.parameters.append(Argument(I64, ""))
            parts.append(self._resize(self.parameters[-1], element.bits))
            if shift:
                moved = self.add(integer, "shl", parts.pop(), Scalar(integer, shift))
                parts.append(self.add(integer, "or", parts.pop(), moved))
        opcode = "inttoptr" if isinstance(element, PointerType) else "bitcast"
        return parts[0] if element == integer else self.add(element, opcode, parts[0])

    def give(self, result: Value) -> Value:
        words = []
        for path, leaf in _paths(result.type):
            part = self.add(leaf, "extractvalue", result, indices=path) if path else result
            element, integer = element_of(leaf), IntType(element_of(leaf).bits)
            for word in _words(leaf):
                lane = part
                if isinstance(leaf, VectorType):
                    lane = self.add(element, "extractelement", part, Scalar(I32, word.first_lane))
                if element != integer:
                    opcode = "ptrtoint" if isinstance(element, PointerType) else "bitcast"
                    lane = self.add(integer, opcode, lane)
                if word.shift:
                    lane = self.add(integer, "lshr", lane, Scalar(integer, word.shift))
                words.append(self._resize(lane, 64))
        array: Value = Undef(ArrayType(I64, max(len(words), _LEAST_WORDS)))
        for index, value in enumerate(words):
            array = self.add(array.type, "insertvalue", array, value, indices=(index,))
        return array
