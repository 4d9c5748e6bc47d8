"""After allocation: the stretch of a block over which a register holds one value."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from dag import ops
from dag.abi import Places
from dag.types import FLAGS
from isel.mir.machine import Block, Function, Instruction, Memory, Operand, Text
from isel.target import Target

REACH = 48
"""How many instructions are looked through, which keeps the cost linear."""


def reads(step: Instruction) -> list[str]:
    parts = (part for x in step.operands for part in (x[:2] if isinstance(x, Memory) else [x]))
    return [part for part in parts if isinstance(part, str)]


def writes(step: Instruction, name: str) -> bool:
    return name == step.result or name in step.row.clobbers or step.op is ops.CALL


def touches(steps: Sequence[Instruction], name: str) -> bool:
    return any(writes(step, name) or name in reads(step) for step in steps)


def memory_of(step: Instruction) -> Memory | None:
    return next((x for x in step.operands if isinstance(x, Memory)), None)


def may_store(step: Instruction) -> bool:
    return step.op is ops.CALL or (step.result is None and memory_of(step) is not None)


class Ranges:
    """`dead_at_end` holds registers that nothing reads after the block."""

    def __init__(self, block: Block, dead_at_end: Collection[str]) -> None:
        self.code, self._dead_at_end = block.instructions, dead_at_end

    def end(self, name: str, position: int) -> int | None:
        """The last reader of what a register holds after a position, if it is known."""
        last = position
        for index in range(position + 1, min(position + REACH, len(self.code))):
            step = self.code[index]
            if step.op is ops.CALL:
                return None
            last = index if name in reads(step) else last
            if writes(step, name) and step.row.tied is None:
                return last
        return last if position + REACH >= len(self.code) and name in self._dead_at_end else None

    def is_unread(self, name: str, position: int) -> bool:
        """For a register whose values are never left unread for three times the reach."""
        for step in self.code[position + 1 : position + 3 * REACH]:
            if name in reads(step) or writes(step, name):
                return name not in reads(step)
        return True

    def start(self, name: str, position: int) -> int | None:
        """What first wrote the value that a register holds before a position."""
        for index in reversed(range(max(0, position - REACH), position)):
            step = self.code[index]
            if writes(step, name) and step.row.tied is None:
                return index if step.result == name else None
        return None

    def can_rename(self, name: str, start: int, end: int) -> bool:
        steps = self.code[start : end + 1]
        return not any(
            name in (*step.row.fixed.values(), *step.row.clobbers) or step.row.writes_early
            for step in steps
        )

    def rename(self, old: str, new: str, start: int, end: int) -> None:
        def renamed(operand: Operand) -> Operand:
            if isinstance(operand, Memory):
                base, index = (new if x == old else x for x in operand[:2])
                return operand._replace(base=base, index=index)
            return new if operand == old else operand

        self.code[start] = replace(self.code[start], result=new)
        for index in range(start + 1, end + 1):
            step = self.code[index]
            continues = step.result == old and step.row.tied is not None
            operands = list(map(renamed, step.operands))
            self.code[index] = replace(
                step, operands=operands, result=new if continues else step.result
            )


def ranges_of(
    function: Function, places: Places, target: Target, registers: Collection[str]
) -> Iterator[Ranges]:
    results = {str(piece.where) for place in places.result for piece in place}
    live = set(map(target.allocatable, results)) | {target.returned_pointer}
    for block in function.blocks:
        returns = block.instructions and block.instructions[-1].op is ops.RET
        yield Ranges(block, set(registers) - live if returns else ())


def drop_copies(ranges: Ranges) -> None:
    """Makes a value where it is copied to, if that is free all along or the value can wait."""
    code = ranges.code
    position = 0
    while position < len(code):
        copy = code[position]
        is_copy = copy.op is None and copy.result and len(copy.operands) == 1
        if not (is_copy and isinstance(copy.operands[0], str) and _drop_copy(ranges, position)):
            position += 1


def _drop_copy(ranges: Ranges, position: int) -> bool:
    code = ranges.code
    source, to = str(code[position].operands[0]), str(code[position].result)
    start = ranges.start(source, position)
    if start is None or ranges.end(source, position) != position:
        return False
    maker, between = code[start], code[start + 1 : position]
    if not ranges.can_rename(source, start, position):
        return False
    if not touches(between, to):
        ranges.rename(source, to, start, position)
        del code[position]
        return True
    if touches(between, source) or any(writes(x, name) for x in between for name in reads(maker)):
        return False
    if Text(FLAGS.name) in maker.operands or not maker.row.keeps_flags or maker.row.clobbers:
        return False
    if memory_of(maker) and any(map(memory_of, between)):
        return False
    code[position] = replace(maker, result=to)
    del code[start]
    return True
