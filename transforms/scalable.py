"""Gives scalable vectors the length that they have on one machine, so that they can be run."""

from __future__ import annotations

from dataclasses import replace

from ir.types import ArrayType, FunctionType, StructType, Type, VectorType
from ir.values import Aggregate, Constant, Expression, Function, Global, Instruction, Scalar, Value
from ir.walk import reachable
from transforms.constants import integer
from transforms.editing import clone, copy_function, erase, instructions, replace_uses
from transforms.effects import intrinsic_of


def with_vscale(function: Function, vscale: int) -> Function:
    """A copy of it and of all that it calls, or the function itself if nothing is scalable."""
    values = list(reachable(function))
    if not any(_depends_on_vscale(value) for value in values):
        return function
    copies: dict[Value, Value] = {x: copy_function(x) for x in values if isinstance(x, Function)}
    for copy in copies.values():
        assert isinstance(copy, Function)
        replace_uses(copy, copies)
        _fix(copy, vscale)
    fixed = copies[function]
    assert isinstance(fixed, Function)
    return fixed


def _depends_on_vscale(value: Value) -> bool:
    indexed = value.element_type if isinstance(value, Instruction) else None
    is_scalable = any(type_ != _type(type_, 1) for type_ in (value.type, indexed or value.type))
    return is_scalable or intrinsic_of(value) == "vscale"


def _fix(function: Function, vscale: int) -> None:
    result, parameters = function.signature.result, function.signature.parameters
    parameters = tuple(_type(each, vscale) for each in parameters)
    function.signature = FunctionType(
        _type(result, vscale), parameters, function.signature.variadic
    )
    body = instructions(function)
    queries = [each for each in body if intrinsic_of(each) == "vscale"]
    replace_uses(function, {each: integer(each.type, vscale) for each in queries})
    erase(function, set(queries))
    for each in body:
        if intrinsic_of(each) in ("vector.insert", "vector.extract"):
            # The position of a scalable part counts in multiples of vscale.
            part, start = (each, *each.operands[1:])[-2:]
            if isinstance(part.type, VectorType) and part.type.scalable:
                assert isinstance(start, Scalar)
                each.operands[-1] = integer(start.type, start.bits * vscale)
    for argument in function.arguments:
        argument.type = _type(argument.type, vscale)
    for each in body:
        _fix_instruction(each, vscale)


def _fix_instruction(each: Instruction, vscale: int) -> None:
    if each.opcode == "shufflevector" and each.type != _type(each.type, 1):
        each.indices *= vscale
    each.type = _type(each.type, vscale)
    each.element_type = each.element_type and _type(each.element_type, vscale)
    each.operands = [_constant(x, vscale) if isinstance(x, Constant) else x for x in each.operands]


def _type(type_: Type, vscale: int) -> Type:
    match type_:
        case VectorType(element, count, scalable=True):
            return VectorType(element, count * vscale)
        case StructType(fields):
            return replace(type_, fields=tuple(_type(each, vscale) for each in fields))
        case ArrayType(element, count):
            return ArrayType(_type(element, vscale), count)
    return type_


def _constant(constant: Constant, vscale: int) -> Constant:
    type_ = _type(constant.type, vscale)
    if isinstance(constant, Expression):
        operation = clone(constant.instruction)
        _fix_instruction(operation, vscale)
        return Expression(type_, operation)
    if type_ == constant.type or isinstance(constant, Global):
        return constant
    if not isinstance(constant, Aggregate):
        return replace(constant, type=type_)
    if isinstance(type_, VectorType):
        return Aggregate(type_, constant.elements * type_.count)
    return Aggregate(type_, [_constant(each, vscale) for each in constant.elements])
