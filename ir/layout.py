"""Refuses a function to which a data layout gives another meaning than `ir.types` does."""

from __future__ import annotations

from collections.abc import Container, Iterator
from functools import cache

from ir.datalayout import DataLayout, read_layout
from ir.errors import UnsupportedError
from ir.intrinsics import base_name
from ir.types import (
    I8,
    ArrayType,
    FloatType,
    IntType,
    LaneType,
    PointerType,
    StructType,
    Type,
    VectorType,
    alignment,
    allocation_size,
    element_of,
    field_offsets,
    lane_count,
    leaves,
)
from ir.values import Attributes, Function, Instruction, Undef, Value, Variable, Zero
from ir.verifier import constant_index
from ir.walk import reachable

_Differences = Iterator[str]
_BYTEWISE = ("llvm.mem", "llvm.lifetime", "llvm.invariant", "llvm.assume", "llvm.prefetch")
_INDEXING = ("getelementptr", "ptrtoaddr", "llvm.ptrmask")
_LEAVES_IN_REGISTERS = 2
"""A result with more may be returned through memory."""


def require_layout(function: Function, layout: str | None, fitted: Container[Value] = ()) -> None:
    """Looks at all that the function reaches, but for what has been `fitted` to the layout.
    No layout, or an empty one, is the target's own."""
    if not layout or _is_usual(layout):
        return
    comparison, location = _Comparison(read_layout(layout)), function.location
    for value in reachable(function):
        for difference in () if value in fitted else comparison.of(value):
            location = getattr(value, "location", None) or location
            raise UnsupportedError(f"the data layout is not supported: {difference}", location)


@cache
def _is_usual(text: str) -> bool:
    """Whether it agrees on every type. Only a width that either side singles out can differ."""
    layout = read_layout(text)
    listed = layout.alignments
    pointers = [PointerType(space) for space in (*layout.pointers, 270, 271)]
    types: list[Type] = [*pointers, StructType(())]
    types += [IntType(bits + more) for bits in (*listed["i"], 1, 128) for more in (0, 1)]
    types += [FloatType("", bits) for bits in listed["f"]]
    types += [VectorType(IntType(1), bits) for bits in listed["v"]]
    return (
        not layout.is_big_endian
        and all(layout.pointer(p).bits == layout.pointer(p).index_bits == p.bits for p in pointers)
        and all(layout.shape(each).align == alignment(each) for each in types)
    )


def _parts(type_: Type) -> Iterator[Type]:
    """The type and those within it, each once."""
    pending, seen = [type_], {type_}
    while pending:
        yield (type_ := pending.pop())
        inner = [type_.element] if isinstance(type_, ArrayType) and type_.count else []
        for each in type_.fields if isinstance(type_, StructType) else inner:
            if each not in seen:
                seen.add(each)
                pending.append(each)


def _pointers(type_: Type) -> Iterator[PointerType]:
    lanes = (element_of(each) for each in _parts(type_) if isinstance(each, LaneType))
    return (lane for lane in lanes if isinstance(lane, PointerType))


class _Comparison:
    def __init__(self, layout: DataLayout) -> None:
        self._layout = layout

    def of(self, value: Value) -> _Differences:
        if isinstance(value, Function):
            for argument in value.arguments:
                yield from self._pointer_sizes(argument.type)
                yield from self._pointee(argument.attributes)
            if len(leaves(value.signature.result)) > _LEAVES_IN_REGISTERS:
                yield from self._places(value.signature.result)
        elif isinstance(value, Variable):
            yield from self._size(value.value_type)
            if value.initializer and not isinstance(value.initializer, Zero | Undef):
                yield from self._contents(value.value_type)
        elif isinstance(value, Instruction):
            for each in (value, *value.operands):
                yield from self._pointer_sizes(each.type)
            yield from self._instruction(value)

    def _instruction(self, instruction: Instruction) -> _Differences:
        opcode, operands, callee = instruction.opcode, instruction.operands, instruction.callee
        name = base_name(callee.name) if isinstance(callee, Function) else opcode
        for pointer in _pointers(operands[0].type) if name in _INDEXING and operands else ():
            if (bits := self._layout.pointer(pointer).index_bits) != pointer.bits:
                yield f"it gives {pointer} an index of {bits} bits, not {pointer.bits}"
        if opcode in ("load", "store"):
            type_ = instruction.type if opcode == "load" else operands[0].type
            yield from self._contents(type_)
            # A lower alignment allows more inputs, and gives the same results on the others.
            align = self._layout.shape(type_).align
            if instruction.has_default_align and align > instruction.align:
                yield (
                    f"it aligns this {opcode} of {type_} to {align} bytes, not "
                    f"{instruction.align}; give it an 'align'"
                )
        elif opcode == "alloca":
            assert instruction.element_type is not None
            yield from self._size(instruction.element_type)
        elif opcode == "getelementptr":
            yield from self._steps(instruction)
        elif opcode == "bitcast":
            source, result = operands[0].type, instruction.type
            assert isinstance(source, LaneType) and isinstance(result, LaneType)
            if self._layout.is_big_endian and lane_count(source) != lane_count(result):
                yield f"it is big-endian, which changes a bitcast from {source} to {result}"
        elif opcode == "call":
            for attributes in instruction.argument_attributes:
                yield from self._pointee(attributes)
            if name.startswith("llvm.") and not name.startswith(_BYTEWISE):
                yield from self._intrinsic(name, instruction)

    def _intrinsic(self, name: str, call: Instruction) -> _Differences:
        if name.startswith("llvm.masked."):
            yield from self._contents(call.type if leaves(call.type) else call.operands[0].type)
        elif self._layout.is_big_endian and name != "llvm.ptrmask":
            if any(any(_pointers(operand.type)) for operand in call.operands):
                yield f"it is big-endian, which changes what {name} does with memory"

    def _pointer_sizes(self, type_: Type) -> _Differences:
        for pointer in _pointers(type_):
            if (bits := self._layout.pointer(pointer).bits) != pointer.bits:
                yield f"it gives {pointer} {bits} bits, not {pointer.bits}"

    def _pointee(self, attributes: Attributes) -> _Differences:
        for name in ("byval", "sret", "byref"):
            if isinstance(type_ := attributes.get(name), Type):
                yield from self._size(type_)
                align, own = self._layout.shape(type_).align, alignment(type_)
                # Arguments on the stack are aligned to 8 bytes at least.
                if name == "byval" and "align" not in attributes and max(align, 8) != max(own, 8):
                    yield f"it aligns {type_} to {align} bytes, not {own}"

    def _size(self, type_: Type) -> _Differences:
        if (size := self._layout.shape(type_).size) != allocation_size(type_):
            yield f"it gives {type_} {size} bytes, not {allocation_size(type_)}"

    def _field(self, struct: StructType, index: int) -> _Differences:
        offset, own = self._layout.shape(struct).offsets[index], field_offsets(struct)[index]
        if offset != own:
            yield f"it puts field {index} of {struct} at byte {offset}, not {own}"

    def _places(self, type_: Type) -> _Differences:
        for part in _parts(type_):
            if isinstance(part, StructType):
                for index in range(len(part.fields)):
                    yield from self._field(part, index)
            elif isinstance(part, ArrayType) and part.count > 1:
                yield from self._size(part.element)

    def _contents(self, type_: Type) -> _Differences:
        """Of the bytes that hold a value."""
        yield from self._places(type_)
        if not isinstance(type_, LaneType):
            yield from self._size(type_)
        for part in _parts(type_) if self._layout.is_big_endian else ():
            if isinstance(part, LaneType):
                is_one_byte = lane_count(part) == 1 and part.bits <= 8
                if element_of(part) != I8 and not is_one_byte:
                    yield f"it is big-endian, which changes how {part} lies in memory"

    def _steps(self, address: Instruction) -> _Differences:
        assert address.element_type is not None
        type_: Type = ArrayType(address.element_type, 0)
        for index in map(constant_index, address.operands[1:]):
            if isinstance(type_, StructType):
                assert index is not None
                yield from self._field(type_, index)
                type_ = type_.fields[index]
            else:
                assert isinstance(type_, ArrayType | VectorType)
                if index != 0 and isinstance(type_, ArrayType):
                    yield from self._size(type_.element)
                type_ = type_.element
