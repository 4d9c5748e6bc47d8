"""Finds the operation that an instruction stands for."""

from __future__ import annotations

from dataclasses import replace

from ir.errors import UnsupportedError
from ir.interpreter import (
    aarch64_extensions,
    fastmath,
    instructions,
    intrinsics,
    neon,
    x86_float,
    x86_integer,
    x86_retired,
    xop,
)
from ir.interpreter.avx512 import expansion_of
from ir.interpreter.context import Context, Operation
from ir.interpreter.expanded import expanded
from ir.interpreter.idioms import expand_names
from ir.interpreter.idle_assembly import idle_operation
from ir.interpreter.lanes import Datum, Lanes
from ir.interpreter.strict_floats import unconstrained
from ir.intrinsics import base_name
from ir.types import FloatType, LaneType, Type, element_of
from ir.values import Function, Instruction

CONTROL_FLOW = ("br", "switch", "ret", "unreachable", "phi", "call")

_INTRINSICS = {
    **intrinsics.INTRINSICS,
    **expand_names("x86.", x86_integer.TABLE | x86_float.TABLE),
    **expand_names("x86.xop.", xop.TABLE),
    **expand_names("aarch64.neon.", neon.TABLE),
    **expand_names("aarch64.", neon.CHECKSUMS),
}
_NOT_COMPILED: dict[str, Operation] = {
    "arithmetic.fence": lambda at, a: replace(a, terms=None, factors=None),
    "convert.to.fp16": instructions.INSTRUCTIONS["fptrunc"],
    "convert.from.fp16": instructions.INSTRUCTIONS["fpext"],
    **expand_names("x86.", x86_retired.TABLE | x86_retired.CURRENT),
    **expand_names("aarch64.", aarch64_extensions.TABLE),
}
"""dagsim's own compiler refuses these, so they serve to check others."""


def supported_instructions() -> list[str]:
    return sorted([*instructions.INSTRUCTIONS, *CONTROL_FLOW])


def supported_intrinsics() -> list[str]:
    """Those that dagsim compiles too, without the suffixes that give their types."""
    return sorted(f"llvm.{name}" for name in _INTRINSICS)


def is_intrinsic(instruction: Instruction) -> bool:
    return isinstance(instruction.callee, Function) and instruction.callee.name.startswith("llvm.")


def operation_for(instruction: Instruction) -> Operation:
    if plain := unconstrained(instruction):
        inner, count = operation_for(plain), len(plain.operands)
        return lambda at, *operands: inner(replace(at, instruction=plain), *operands[:count])
    if isinstance(instruction.callee, Function):
        what = f"@{instruction.callee.name}"
        name = base_name(what).removeprefix("@llvm.").removeprefix("experimental.")
        operation = _INTRINSICS.get(name) or _NOT_COMPILED.get(name)
        if expansion := expansion_of(instruction):
            operation = expanded(expansion, operation_for)
    elif instruction.callee is not None:
        what, operation = "this call", idle_operation(instruction)
    else:
        what = f"'{instruction.opcode}'"
        operation = instructions.INSTRUCTIONS.get(instruction.opcode)
    if operation is None:
        raise UnsupportedError(f"the interpreter does not support {what}", instruction.location)
    if instruction.flags & fastmath.VALUE_FLAGS:
        return _with_fast_math(operation, instruction)
    return operation


def _is_float(type_: Type) -> bool:
    return isinstance(type_, LaneType) and isinstance(element_of(type_), FloatType)


def _with_fast_math(operation: Operation, instruction: Instruction) -> Operation:
    # A select answers for the arm that it chooses, and no other.
    restricted = [
        _is_float(operand.type) and instruction.opcode != "select"
        for operand in instruction.operands
    ]
    gives_float = _is_float(instruction.type)

    def relaxed(at: Context, *operands: Lanes) -> Datum | None:
        flags = instruction.flags
        checked = [fastmath.restrict(x, flags) if r else x for x, r in zip(operands, restricted)]
        result = operation(at, *checked)
        return (
            fastmath.finish(result, flags) if gives_float and isinstance(result, Lanes) else result
        )

    return relaxed
