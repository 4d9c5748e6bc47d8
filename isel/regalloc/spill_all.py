"""Register allocation with no choices in it, against which the real allocator can be judged.

Every value lives in a stack slot of its own. Each instruction gets its operands loaded just before
it, and its results stored just after.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dag import ops
from dag.attributes import Slot
from isel.mir.machine import Function, Instruction, Memory, Operand, Virtual
from isel.patterns import RESULT
from isel.target import Target


def home(value: Virtual, of_phi: bool = False) -> Memory:
    """A phi has a second slot, where its next value waits."""
    size = value.file.bytes
    return Memory(symbol=Slot("local", -1 - 2 * value.number - of_phi, size, min(size, 16)))


def spill_all_values(function: Function, target: Target, reserved: tuple[str, ...] = ()) -> None:
    allocator = _Allocator(target, reserved)
    for block in function.blocks:
        code = [x for phi in block.phis for x in allocator.copy(phi, home(phi), home(phi, True))]
        first_jump = len(block.instructions) - len(block.jumps)
        for position, instruction in enumerate(block.instructions):
            for successor in block.successors if position == first_jump else ():
                for phi, incoming in successor.phis.items():
                    code += allocator.copy(phi, home(phi, True), home(incoming[block]))
            code += allocator.place(instruction)
        block.instructions = code


class _Allocator:
    def __init__(self, target: Target, reserved: tuple[str, ...]) -> None:
        self._target, self._reserved = target, reserved

    def _move(self, value: Virtual, to: str | Memory, source: str | Memory) -> Instruction:
        """Of the whole register, since an instruction may count on the bits above a value."""
        return self._target.move(replace(value, bytes=value.file.bytes), to, source)

    def copy(self, value: Virtual, to: Memory, source: Memory) -> list[Instruction]:
        name = next(name for name in value.file.names if name not in self._reserved)
        return [self._move(value, name, source), self._move(value, to, name)]

    def place(self, instruction: Instruction) -> Iterator[Instruction]:
        row, fixed = instruction.row, dict(instruction.row.fixed)
        loads, stores = list(instruction.uses), list(instruction.defines)
        if row.group is not None and row.group.first_leaf is not None:
            fixed.update(enumerate(row.group.choices[0], row.group.first_leaf))
        taken = {*self._reserved, *fixed.values(), *row.clobbers, *(x for _, x in loads + stores)}

        def register(value: Virtual, name: str | None = None) -> str:
            name = name or next(name for name in value.file.names if name not in taken)
            taken.add(name)
            return name

        def loaded(value: Virtual, name: str | None = None) -> str:
            loads.append((value, register(value, name)))
            return loads[-1][1]

        def placed(index: int, operand: Operand) -> Operand:
            if isinstance(operand, Memory):
                base, scaled = (loaded(x) if isinstance(x, Virtual) else x for x in operand[:2])
                return operand._replace(base=base, index=scaled)
            return loaded(operand, fixed.get(index)) if isinstance(operand, Virtual) else operand

        operands = [placed(*pair) for pair in enumerate(instruction.operands)]
        if isinstance(result := instruction.result, Virtual):
            tied = None if row.tied is None else str(operands[row.tied])
            stores.insert(0, (result, register(result, fixed.get(RESULT, tied))))
        yield from (self._move(value, name, home(value)) for value, name in loads)
        if row.asm:
            written = stores[0][1] if result or (stores and row.group) else None
            call = instruction.origin if instruction.op is ops.CALL else None
            yield Instruction(row, written, operands, targets=instruction.targets, origin=call)
        yield from (self._move(value, home(value), name) for value, name in stores)
