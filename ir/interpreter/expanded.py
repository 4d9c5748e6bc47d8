"""Runs the steps that an intrinsic is spelled out in."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ir.interpreter import vectors
from ir.interpreter.avx512 import Expansion
from ir.interpreter.context import Context, Operation, pure
from ir.interpreter.lanes import Datum, Lanes
from ir.types import VectorType
from ir.values import Function, Instruction, Value


def expanded(expansion: Expansion, operation_for: Callable[[Instruction], Operation]) -> Operation:
    steps = [(each, _own_operation(each) or operation_for(each)) for each in expansion.steps]

    def operation(at: Context, *operands: Lanes) -> Datum | None:
        values: dict[Value, Datum | None] = {
            each.value: operand for each, operand in zip(expansion.operands, operands)
        }
        for step, perform in steps:
            # Promises about memory are made of the call itself.
            here = at if _is_access(step) else replace(at, instruction=step)
            values[step] = perform(here, *(values[each] for each in step.operands))
        return None if expansion.result is None else values[expansion.result]

    return operation


def _is_access(step: Instruction) -> bool:
    return isinstance(step.callee, Function) and step.callee.name.startswith("llvm.masked.")


def _own_operation(step: Instruction) -> Operation | None:
    match step.opcode:
        case "constant":
            assert isinstance(step.type, VectorType)
            row = Lanes.of(step.type.element.bits, [step.indices])
            return lambda at: row.moved(lambda plane: plane.repeat(len(at.inputs), axis=0))
        case "pick":
            return lambda at, *sources: vectors.join(*sources)[step.indices]
        case "recut":
            return lambda at, a: vectors.bitcast(a, at.width)
        case "look_up":
            return pure(vectors.look_up)
    return None
