"""Puts every pointer in the one address space that the interpreter has."""

from __future__ import annotations

from dataclasses import replace

from ir.types import (
    PTR,
    ArrayType,
    FunctionType,
    PointerType,
    StructType,
    Type,
    VectorType,
)
from ir.values import (
    Aggregate,
    Constant,
    Expression,
    Function,
    Global,
    Instruction,
)
from transforms.editing import clone, instructions


def merge_address_spaces(function: Function) -> None:
    """A cast between two spaces keeps the address."""
    old = function.signature
    function.signature = FunctionType(
        _flat(old.result), tuple(map(_flat, old.parameters)), old.variadic
    )
    for argument in function.arguments:
        argument.type = _flat(argument.type)
    for each in instructions(function):
        _flatten(each)


def _flatten(each: Instruction) -> None:
    each.type, each.element_type = _flat(each.type), each.element_type and _flat(each.element_type)
    each.opcode = "bitcast" if each.opcode == "addrspacecast" else each.opcode
    each.operands = [_flat_constant(x) if isinstance(x, Constant) else x for x in each.operands]


def _flat_constant(constant: Constant) -> Constant:
    type_ = _flat(constant.type)
    if type(constant) is Expression:
        _flatten(operation := clone(constant.instruction))
        return Expression(type_, operation)
    if type_ == constant.type:
        return constant
    if isinstance(constant, Global):
        return Expression(type_, Instruction(type_, "bitcast", [constant]))
    if isinstance(constant, Aggregate):
        return Aggregate(type_, list(map(_flat_constant, constant.elements)))
    return replace(constant, type=type_)


def _flat(type_: Type) -> Type:
    match type_:
        case PointerType():
            return PTR
        case VectorType(PointerType()):
            return replace(type_, element=PTR)
        case ArrayType(element, count):
            return ArrayType(_flat(element), count)
        case StructType(fields):
            return replace(type_, fields=tuple(map(_flat, fields)))
    return type_
