"""Builds the terms of the steps that an intrinsic is spelled out in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from difftest.prove.ir import lanes
from difftest.prove.ir.context import Context, Operation
from difftest.prove.ir.lanes import Row
from ir.interpreter.avx512 import Expansion
from ir.values import Instruction, Value


def _pick(at: Context, *sources: Row) -> Row:
    every = lanes.flat(sources)
    return tuple([every[index] for index in at.instruction.indices])


_MOVES: dict[str, Operation] = {
    "constant": lambda at: tuple([lanes.number(x, at.width) for x in at.instruction.indices]),
    "pick": _pick,
    "recut": lambda at, row: lanes.recut(row, at.width),
}


def expanded(
    expansion: Expansion, operation_for: Callable[[Instruction], Operation | None]
) -> Operation:
    """The call uses each operand once, so all the steps see the same bits for an undef."""

    def operation(at: Context, *operands: Row) -> Row | None:
        values: dict[Value, Any] = {x.value: row for x, row in zip(expansion.operands, operands)}
        for step in expansion.steps:
            perform = _look_up if step.opcode == "look_up" else _MOVES.get(step.opcode)
            perform = perform or operation_for(step)
            assert perform is not None
            values[step] = perform(at.of(step), *(values[each] for each in step.operands))
            if step.opcode not in _MOVES:
                at.run.budget.spend(len(values[step] or ()))
        return None if expansion.result is None else values[expansion.result]

    return operation


def _look_up(at: Context, table: Row, indices: Row) -> Row:
    return tuple(lanes.look_up(table, index) for index in indices)
