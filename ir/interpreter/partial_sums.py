"""`vector.partial.reduce.add`, of whose result IR fixes the sum and none of the lanes.

The operation picks one of the right results. That is as good as any for as long as the lanes are
only added up, as in a loop with a reduction after it. Any other user is given lanes that may hold
anything, and so is the caller of the function, who may still rely on their sum.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from bv.arrays import wrap
from ir.interpreter import integers, vectors
from ir.interpreter.lanes import SUMMED, Datum, Lanes, union
from ir.intrinsics import current_name
from ir.types import VectorType
from ir.values import Function, Instruction, Value
from ir.verifier import constant_index

_PARTIAL_SUM = "llvm.vector.partial.reduce.add"


def partial_sum(total: Lanes, terms: Lanes) -> Lanes:
    both = vectors.join(total, terms)
    sums = wrap(both.bits.reshape(len(both.bits), -1, total.count).sum(axis=1), total.width)
    if both.unknown is both.marks is None:
        return Lanes(total.width, sums)
    # Whatever is wrong with one term may end up in any lane.
    whole = vectors.splat(vectors.fold(integers.add, both), total.count)
    return Lanes(total.width, sums, whole.unknown, whole.marks)


def opened(value: Datum, keeps_sum: bool = False) -> Lanes:
    """All that a user of the single lanes may meet."""
    assert isinstance(value, Lanes)
    anything = value.with_unknown(np.ones(value.bits.shape, bool))
    anything = anything.poisoned(value.poison.any(axis=1, keepdims=True))
    if not keeps_sum:
        return anything
    is_exact = np.broadcast_to(value.exact.all(axis=1, keepdims=True), value.bits.shape)
    return Lanes(
        value.width, value.bits, anything.unknown, union(anything.marks, is_exact * SUMMED)
    )


def lane_readers(function: Function) -> dict[Instruction, list[int]]:
    """The instructions that tell the lanes of a partial sum apart, with its operand positions."""
    code = [each for block in function.blocks for each in block.instructions]
    pending = [x for x in code if _callee(x) == _PARTIAL_SUM and _has_lanes(x)]
    users: dict[Value, list[tuple[Instruction, int]]] = defaultdict(list)
    for user in code if pending else ():
        for position, operand in enumerate(user.operands):
            users[operand].append((user, position))
    readers: dict[Instruction, list[int]] = {}
    sums = set(pending)
    while pending:
        for user, position in users[pending.pop()]:
            if not _keeps_sum(user, position):
                readers.setdefault(user, []).append(position)
            elif _has_lanes(user) and user not in sums:
                sums.add(user)
                pending.append(user)
    return readers


def _has_lanes(value: Value) -> bool:
    return isinstance(value.type, VectorType) and value.type.count > 1


def _callee(instruction: Instruction) -> str:
    callee = instruction.callee
    return current_name(callee.name) if isinstance(callee, Function) else ""


def _keeps_sum(user: Instruction, position: int) -> bool:
    """Whether the sum of its lanes depends on nothing of this operand but the sum."""
    match user.opcode:
        case "call":
            return _callee(user) in (_PARTIAL_SUM, "llvm.vector.reduce.add")
        case "phi" | "freeze":
            return True
        case "add" | "sub" | "trunc":
            return not user.flags
        case "mul" | "shl":
            return not user.flags and position == 0 and constant_index(user.operands[1]) is not None
        case "select":
            return not isinstance(user.operands[0].type, VectorType)
    return False
