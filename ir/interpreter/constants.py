"""The values of constants, and the addresses and bytes of globals."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ir.errors import UnsupportedError
from ir.interpreter import vectors
from ir.interpreter.context import Context
from ir.interpreter.lanes import POISON, UNDEF, Datum, Lanes, leaves_of
from ir.interpreter.memory import Memory
from ir.interpreter.operations import operation_for
from ir.interpreter.progress import Progress
from ir.semantics import REFERENCE, Semantics
from ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    ArrayType,
    FloatType,
    LaneType,
    PointerType,
    ScalarType,
    StructType,
    Type,
    VectorType,
    align_up,
    allocation_size,
    element_of,
    field_offsets,
    lane_count,
    leaves,
)
from ir.values import (
    Aggregate,
    Constant,
    Expression,
    Global,
    Instruction,
    Opaque,
    Poison,
    Scalar,
    Undef,
    Value,
    Variable,
)

LARGEST_OBJECT = 1 << 24
_LARGEST_VALUE = 1 << 16
FIRST_GLOBAL = 0x0100_0000
_PAGE = 4096
_MARKS: dict[type, np.uint8] = {Poison: POISON, Undef: UNDEF}


def require_supported(type_: Type) -> None:
    """Refuses a type whose values the interpreter cannot hold."""
    if allocation_size(type_) > _LARGEST_VALUE:
        raise UnsupportedError(f"a value of type {type_} is larger than {_LARGEST_VALUE} bytes")
    for _, leaf in leaves(type_):
        element = element_of(leaf)
        if (
            (isinstance(leaf, VectorType) and leaf.scalable)
            or (isinstance(element, FloatType) and element not in (HALF, FLOAT, DOUBLE))
            or (isinstance(element, PointerType) and element.address_space)
        ):
            raise UnsupportedError(f"the interpreter does not support the type {leaf}")


def blank(type_: Type, rows: int, mark: np.uint8 | None = None) -> Datum:
    parts = tuple(
        Lanes.blank(element_of(leaf).bits, (rows, lane_count(leaf)), mark)
        for _, leaf in leaves(type_)
    )
    return parts[0] if isinstance(type_, LaneType) else parts


def evaluate_alone(
    instruction: Instruction, operands: list[Datum], semantics: Semantics = REFERENCE
) -> Datum:
    """Runs an instruction on one input, with no memory."""
    at = Context(Progress(1), Memory([], 1), np.arange(1), instruction, semantics=semantics)
    with np.errstate(all="ignore"):
        result = operation_for(instruction)(at, *operands)
    return () if result is None else result


def constant_value(constant: Constant) -> Datum:
    """A constant as a single row."""
    require_supported(constant.type)
    return Constants({}, REFERENCE).value(constant)


class Constants:
    """Evaluates constants to one row each, and places the globals that they mention."""

    def __init__(self, addresses: Mapping[str, int], semantics: Semantics) -> None:
        self._given, self._semantics = addresses, semantics
        self._free = FIRST_GLOBAL
        self.globals: list[Global] = []
        self.addresses: dict[str, int] = {}

    def value(self, constant: Value) -> Datum:
        type_ = constant.type
        match constant:
            case Scalar(bits=bits):
                assert isinstance(type_, LaneType)
                return Lanes.of(type_.bits, [[bits]])
            case Global():
                return Lanes.of(64, [[self._address(constant)]])
            case Aggregate(elements=elements) if isinstance(type_, VectorType):
                return self._row(elements, type_.element.bits)
            case Aggregate(elements=elements):
                return tuple(leaf for each in elements for leaf in leaves_of(self.value(each)))
            case Expression(instruction=instruction):
                operands = list(map(self.value, instruction.operands))
                return evaluate_alone(instruction, operands, self._semantics)
            case Opaque(text=text) if leaves(type_):
                raise UnsupportedError(f"the interpreter does not support '{text}'")
        return blank(type_, 1, _MARKS.get(type(constant)))

    def _row(self, elements: list[Constant], width: int) -> Lanes:
        numbers = [each.bits for each in elements if isinstance(each, Scalar)]
        if len(numbers) == len(elements):
            return Lanes.of(width, [numbers])
        return vectors.join(*(leaves_of(self.value(each))[0] for each in elements))

    def _address(self, symbol: Global) -> int:
        if symbol.name not in self.addresses:
            size, align = 0, _PAGE
            if isinstance(symbol, Variable):
                size, align = allocation_size(symbol.value_type), max(symbol.align, _PAGE)
                if size > LARGEST_OBJECT:
                    raise UnsupportedError(f"@{symbol.name} is larger than {LARGEST_OBJECT} bytes")
            start = align_up(self._free, align)
            self._free = start + size + _PAGE
            self.addresses[symbol.name] = self._given.get(symbol.name, start)
            self.globals.append(symbol)
        return self.addresses[symbol.name]

    def initial_bytes(self, variable: Variable) -> Lanes:
        size = allocation_size(variable.value_type)
        if variable.initializer is None:
            return Lanes.blank(8, (1, size))
        return self._bytes(variable.initializer, size)

    def _bytes(self, constant: Value, size: int) -> Lanes:
        """A constant in memory, padded with undef to `size`."""
        type_ = constant.type
        if isinstance(constant, Aggregate) and isinstance(type_, ArrayType) and type_.count:
            stride = allocation_size(type_.element)
            if isinstance(type_.element, ScalarType) and type_.element.bits == 8 * stride:
                data = vectors.as_bytes(self._row(constant.elements, 8 * stride))
            else:
                data = vectors.join(*(self._bytes(each, stride) for each in constant.elements))
        elif isinstance(constant, Aggregate) and isinstance(type_, StructType) and type_.fields:
            sizes = np.diff([*field_offsets(type_), allocation_size(type_)]).tolist()
            data = vectors.join(*map(self._bytes, constant.elements, sizes))
        elif isinstance(type_, LaneType):
            data = vectors.as_bytes(leaves_of(self.value(constant))[0])
        else:
            mark = _MARKS.get(type(constant))
            data = Lanes.blank(8, (1, allocation_size(type_)), mark)
        return vectors.join(data, Lanes.blank(8, (1, size - data.count), UNDEF))
