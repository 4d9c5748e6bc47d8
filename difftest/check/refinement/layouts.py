"""Spells out what a data layout says, where the interpreter's own says otherwise."""

from __future__ import annotations

import re
from collections.abc import Sequence

from difftest.check.refinement.address_spaces import merge_address_spaces
from difftest.check.refinement.big_endian import make_little_endian
from ir.datalayout import DataLayout, read_layout
from ir.errors import UnsupportedError
from ir.interpreter.provenance import has_pointers
from ir.layout import require_layout
from ir.types import (
    I8,
    ArrayType,
    IntType,
    LaneType,
    PointerType,
    StructType,
    Type,
    VectorType,
    allocation_size,
    element_of,
    field_offsets,
    leaves,
    with_element,
)
from ir.values import (
    Constant,
    Expression,
    Function,
    Instruction,
    Module,
    Value,
    Variable,
)
from ir.verifier import constant_index
from ir.walk import reachable
from transforms.builder import Builder
from transforms.constants import integer
from transforms.editing import clone
from transforms.effects import intrinsic_of


def fit_layout(functions: Sequence[Function], text: str | None) -> bool:
    """Refuses what is left. Says whether pointers are run at a greater width than they have."""
    layout, fitted, is_widened = read_layout(text or "p270:32:32-p271:32:32"), set[Value](), False
    for value in reachable(functions[0]):
        if _is_narrow(value.type, layout):
            is_widened = True
        if _holds_narrow_pointer(value, layout):
            raise UnsupportedError(
                "the data layout is not supported: a pointer that has no index of 64 bits is kept "
                "in memory, or made from an integer",
                getattr(value, "location", None),
            )
    for function in functions:
        builder = Builder(Module(""), function)
        for block in function.blocks:
            written, block.instructions = block.instructions, []
            builder.at_end(block)
            for each in written:
                if text:
                    _fit(each, layout)
                    _narrow_indices(each, layout, builder)
                builder.output.append(each)
        if layout.is_big_endian:
            fitted |= make_little_endian(function, builder)
        merge_address_spaces(function)
    require_layout(functions[0], text and re.sub(r"-p[^-]*", "", f"e-{text}"), fitted)
    return is_widened


def _is_narrow(type_: Type, layout: DataLayout) -> bool:
    lanes = (element_of(leaf) for _, leaf in leaves(type_))
    pointers = (layout.pointer(each) for each in lanes if isinstance(each, PointerType))
    return any((each.bits, each.index_bits) != (64, 64) for each in pointers)


def _holds_narrow_pointer(value: Value, layout: DataLayout) -> bool:
    if isinstance(value, Variable):
        return has_pointers(value.value_type) and _is_narrow(value.value_type, layout)
    if not isinstance(value, Instruction):
        return False
    if value.opcode == "store":
        return _is_narrow(value.operands[0].type, layout)
    makes = value.opcode in ("load", "inttoptr") or intrinsic_of(value).startswith(
        ("masked", "ptrmask")
    )
    return makes and _is_narrow(value.type, layout)


def _narrow_indices(address: Instruction, layout: DataLayout, builder: Builder) -> None:
    if address.opcode == "getelementptr":
        assert isinstance(address.type, LaneType)
        pointer = element_of(address.type)
        assert isinstance(pointer, PointerType)
        narrow = IntType(layout.pointer(pointer).index_bits)
        for position, index in enumerate(address.operands[1:], 1):
            assert isinstance(index.type, LaneType)
            if element_of(index.type).bits > narrow.bits < 64 and not isinstance(index, Constant):
                address.operands[position] = builder.cast(
                    "trunc", index, with_element(index.type, narrow)
                )


def _fit(each: Instruction, layout: DataLayout) -> None:
    each.operands = [_constant(x, layout) for x in each.operands]
    if each.opcode in ("load", "store") and each.has_default_align:
        type_ = each.type if each.opcode == "load" else each.operands[0].type
        each.align, each.has_default_align = layout.shape(type_).align, False
    if each.element_type is not None and each.opcode in ("alloca", "getelementptr"):
        each.element_type = _explicit(each.element_type, layout)
        if each.opcode == "getelementptr":
            _renumber(each)


def _constant(value: Value, layout: DataLayout) -> Value:
    if type(value) is not Expression:
        return value
    _fit(operation := clone(value.instruction), layout)
    return Expression(value.type, operation)


def _explicit(type_: Type, layout: DataLayout) -> Type:
    """A type with the same sizes and offsets under any layout, since it has its own padding."""
    if isinstance(type_, ArrayType):
        return ArrayType(_explicit(type_.element, layout), type_.count)
    shape = layout.shape(type_)
    if not isinstance(type_, StructType):
        return type_ if shape.size == allocation_size(type_) else ArrayType(I8, shape.size)
    fields = [_explicit(each, layout) for each in type_.fields]
    if tuple(fields) == type_.fields and (shape.size, list(shape.offsets)) == (
        allocation_size(type_),
        list(field_offsets(type_)),
    ):
        return type_
    padded = list[Type]()
    for field, start, end in zip(fields, shape.offsets, (*shape.offsets[1:], shape.size)):
        padded += [field, ArrayType(I8, end - start - allocation_size(field))]
    return _Padded(tuple(padded), True)


class _Padded(StructType):
    """Each field is followed by one of padding."""


def _renumber(address: Instruction) -> None:
    type_ = address.element_type
    for position, index in enumerate(address.operands[2:], 2):
        if isinstance(type_, StructType):
            number = (constant_index(index) or 0) * (2 if isinstance(type_, _Padded) else 1)
            if isinstance(type_, _Padded):
                address.operands[position] = integer(index.type, number)
            type_ = type_.fields[number]
        else:
            assert isinstance(type_, ArrayType | VectorType)
            type_ = type_.element
