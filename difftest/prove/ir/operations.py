"""Finds the operation that an instruction stands for, and applies it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from difftest.prove.behaviour import Datum, Lane, Unproved
from difftest.prove.ir import (
    floats,
    instructions,
    intrinsics,
    lanes,
    neon,
    x86_float,
    x86_integer,
    xop,
)
from difftest.prove.ir.context import Context, Operation, named
from difftest.prove.ir.expanded import expanded
from difftest.prove.ir.pointers import lane_width
from ir.interpreter import library
from ir.interpreter.avx512 import expansion_of
from ir.interpreter.strict_floats import unconstrained
from ir.intrinsics import base_name
from ir.types import FloatType, FunctionType, LaneType, Type, element_of, lane_count, leaves
from ir.values import (
    Aggregate,
    Expression,
    Function,
    Global,
    Instruction,
    Opaque,
    Poison,
    Scalar,
    Undef,
    Value,
)

INTRINSICS = {
    **named("llvm.", intrinsics.TABLE),
    **named("llvm.x86.", x86_integer.TABLE | x86_float.TABLE),
    **named("llvm.x86.xop.", xop.TABLE),
    **named("llvm.aarch64.neon.", neon.TABLE),
    **named("llvm.aarch64.", neon.CHECKSUMS),
}
_BLANKS: dict[type, Callable[[int], Lane]] = {Poison: lanes.poison, Undef: lanes.undef}
_MOVES = ("shufflevector", "extractvalue", "insertvalue", "bitcast", "store")


@cache
def intrinsic(name: str) -> Operation | None:
    return INTRINSICS.get(base_name(name).replace("llvm.experimental.", "llvm."))


def operation_for(instruction: Instruction) -> Operation | None:
    """None for a call to an ordinary function."""
    if (plain := unconstrained(instruction)) is not None:
        inner = operation_for(plain)
        return inner and (lambda at, *rows: inner(at.of(plain), *rows[: len(plain.operands)]))
    if expansion := expansion_of(instruction):
        return expanded(expansion, operation_for)
    if isinstance(callee := instruction.callee, Function):
        return intrinsic(callee.name) or _library_function(callee, instruction)
    if callee is not None:
        raise Unproved("inline assembly and indirect calls are not modelled")
    if instruction.opcode not in instructions.INSTRUCTIONS:
        raise Unproved(f"'{instruction.opcode}' is not modelled")
    return instructions.INSTRUCTIONS[instruction.opcode]


def _library_function(callee: Function, call: Instruction) -> Operation | None:
    """Of those with one right result."""
    types = tuple(each.type for each in call.operands)
    if callee.is_definition or FunctionType(call.type, types) != callee.signature:
        return None
    name = library.intrinsic_for(callee)
    return None if name is None else intrinsic(f"llvm.{name}")


def _only_moves(instruction: Instruction) -> bool:
    """Such an operation draws bits for an undef lane itself, if it needs any."""
    if instruction.opcode in ("extractelement", "insertelement"):
        return isinstance(instruction.operands[-1], Scalar)
    return instruction.opcode in _MOVES


def operate(at: Context, operation: Operation, operands: Sequence[Datum]) -> Datum:
    instruction, given = at.instruction, list[Any]()
    # A select answers for the arm that it chooses, and no other.
    restricts = bool(instruction.flags & {"nnan", "ninf"}) and instruction.opcode != "select"
    is_move = _only_moves(instruction)
    for operand, value in zip(
        instruction.operands, operands if is_move else at.run.apart(operands)
    ):
        value = value if is_move else tuple(map(at.run.settled, value))
        if not isinstance(operand.type, LaneType):
            given.append(value)
        elif restricts and isinstance(element_of(operand.type), FloatType):
            given.append(tuple(floats.restricted(instruction.flags, lane) for lane in value[0]))
        else:
            given.append(value[0])
    at.objects.instruction = instruction
    result: Any = operation(at, *given)
    at.objects.instruction = None
    return (result,) if isinstance(instruction.type, LaneType) else result or ()


def blank(type_: Type, kind: type[Value] = Poison) -> Datum:
    """Poison, undef or zeros."""
    make = _BLANKS.get(kind, partial(lanes.number, 0))
    return tuple((make(lane_width(element_of(x))),) * lane_count(x) for _, x in leaves(type_))


def constant(at: Context, value: Value) -> Datum:
    type_ = value.type
    match value:
        case Scalar(bits=bits):
            assert isinstance(type_, LaneType)
            return ((lanes.number(bits, lane_width(element_of(type_))),),)
        case Global():
            return ((at.objects.symbol(value),),)
        case Aggregate(elements=elements):
            rows = tuple(row for each in elements for row in constant(at, each))
            return (lanes.flat(rows),) if isinstance(type_, LaneType) else rows
        case Expression(instruction=inner):
            operation, operands = operation_for(inner), [constant(at, x) for x in inner.operands]
            assert operation is not None
            return operate(at.of(inner), operation, operands)
        case Opaque(text=text) if leaves(type_):
            raise Unproved(f"'{text}' is not modelled")
    return blank(type_, type(value))
