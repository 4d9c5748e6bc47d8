"""Allocation within one block."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from isel.allocate.liveness import Distances
from isel.allocate.moves import Mover
from isel.machine import Block, Instruction, Memory, Operand, Virtual
from isel.rows import RESULT


@dataclass
class Shared:
    """What the blocks of a function have in common."""

    mover: Mover
    wishes: dict[Virtual, Virtual | str]
    reserved: set[str]
    first_register: dict[Virtual, str] = field(default_factory=dict)
    made_by: dict[Virtual, Instruction] = field(default_factory=dict)


class BlockAllocator:
    def __init__(
        self, shared: Shared, block: Block, start: dict[Virtual, str], live_out: Distances
    ) -> None:
        self.homes = dict(start)
        self.code: list[Instruction] = []
        self._shared, self._mover = shared, shared.mover
        self._holders = {name: value for value, name in start.items()}
        size = len(block.instructions)
        self._uses = {value: [size + distance] for value, distance in live_out.items()}
        """The positions of the uses to come, the next one last."""
        for position in reversed(range(size)):
            for value in dict.fromkeys(block.instructions[position].reads()):
                self._uses.setdefault(value, []).append(position)
        for instruction in block.instructions:
            self._allocate(instruction)

    def _lives_on(self, value: Operand) -> bool:
        return isinstance(value, Virtual) and bool(self._uses.get(value))

    def _wish(self, value: Virtual) -> str | None:
        wish = self._shared.wishes.get(value)
        return self._shared.first_register.get(wish) if isinstance(wish, Virtual) else wish

    def _put(self, value: Virtual, name: str) -> None:
        self._drop(value)
        self.homes[value], self._holders[name] = name, value

    def _drop(self, value: Virtual) -> None:
        if value in self.homes:
            del self._holders[self.homes.pop(value)]

    def _free_register(self, value: Virtual, avoid: Collection[str]) -> str | None:
        for name in (self._wish(value), *value.file.names):
            if name in value.file.names and name not in self._holders and name not in avoid:
                if name not in self._shared.reserved:
                    return name
        return None

    def _register(self, value: Virtual, avoid: Collection[str]) -> str:
        """Evicts another value if it must."""
        if name := self._free_register(value, avoid):
            return name
        held = [v for v, name in self.homes.items() if v.file is value.file and name not in avoid]
        victim = max(held, key=lambda v: (v in self._mover.constants, self._uses[v][-1]))
        name = self.homes[victim]
        self._drop(victim)
        return name

    def _allocate(self, instruction: Instruction) -> None:
        row, reads = instruction.row, list(dict.fromkeys(instruction.reads()))
        for value in reads:
            self._uses[value].pop()
        operands = self._arranged(instruction)
        pinned = [*instruction.uses]
        pinned += [
            (x, row.fixed[i])
            for i, x in enumerate(operands)
            if i in row.fixed and isinstance(x, Virtual)
        ]
        free = Instruction(
            row, operands=[x for i, x in enumerate(operands) if i not in row.fixed]
        ).reads()
        taken = {*row.clobbers, *row.fixed.values(), *(name for _, name in instruction.defines)}
        overwritten = {
            *row.clobbers,
            row.fixed.get(RESULT),
            *(name for _, name in instruction.defines),
        }
        taken |= {name for _, name in pinned}
        self._clear(taken, overwritten, pinned, free)
        for value in free:
            if value not in self.homes:
                name = self._register(value, taken | self._homes_of(reads))
                self.code.append(self._mover.reload(value, name))
                self._put(value, name)
        if pinned:
            moves = ((value, name, self.homes.get(value)) for value, name in pinned)
            self.code += self._mover.at_once(moves, [*self._holders, *self._shared.reserved])
        placed = [row.fixed.get(index) or self._located(x) for index, x in enumerate(operands)]
        result = self._result(instruction, operands, placed, reads, taken)
        self.code.append(
            Instruction(row, result, placed, targets=instruction.targets, mask=instruction.mask)
        )
        for value, name in [*instruction.defines, (instruction.result, result)]:
            if isinstance(value, Virtual) and name is not None:
                self._define(value, name, instruction.is_constant)

    def _homes_of(self, values: Iterable[Virtual]) -> set[str]:
        return {self.homes[value] for value in values if value in self.homes}

    def _arranged(self, instruction: Instruction) -> list[Operand]:
        """Commutes the operands where that saves a copy, and reads a spilled one from its slot."""
        row, operands = instruction.row, list(instruction.operands)
        if (
            row.commutes
            and isinstance(instruction.result, Virtual)
            and isinstance(operands[1], Virtual)
        ):
            wish = self._wish(instruction.result)

            def merit(value: Operand) -> tuple[bool, bool, bool]:
                home = self.homes.get(value) if isinstance(value, Virtual) else None
                dies = row.tied is not None and not self._lives_on(value)
                return home is not None, dies, dies and home == wish

            if merit(operands[1]) > merit(operands[0]):
                operands[:2] = operands[1::-1]
        for index, size in row.memory_bytes.items():
            value = operands[index]
            if isinstance(value, Virtual) and value not in self.homes and value.bytes >= size:
                has_memory = any(isinstance(operand, Memory) for operand in operands)
                if (
                    operands.count(value) == 1
                    and not has_memory
                    and value not in self._mover.constants
                ):
                    operands[index] = self._mover.slot(value)
        return operands

    def _clear(
        self,
        taken: set[str],
        overwritten: set[str | None],
        pinned: list[tuple[Virtual, str]],
        free: list[Virtual],
    ) -> None:
        """Gets values that are still needed out of the registers that an instruction takes."""
        for name, value in list(self._holders.items()) if taken else ():
            stays = (value, name) in pinned and name not in overwritten
            if name not in taken or stays or not (self._lives_on(value) or value in free):
                continue
            other = (
                self._free_register(value, taken) if value not in self._mover.constants else None
            )
            if other is not None:
                self.code.append(self._mover.target.move(value, other, name))
                self._put(value, other)
            elif value in free or not any(value is held for held, _ in pinned):
                self._drop(value)

    def _located(self, operand: Operand) -> Operand:
        if isinstance(operand, Memory):
            base, index = (self.homes[x] if isinstance(x, Virtual) else x for x in operand[:2])
            return operand._replace(base=base, index=index)
        return self.homes[operand] if isinstance(operand, Virtual) else operand

    def _result(
        self,
        instruction: Instruction,
        operands: list[Operand],
        placed: list[Operand],
        reads: list[Virtual],
        taken: set[str],
    ) -> str | None:
        row, result, read_from = instruction.row, instruction.result, self._homes_of(reads)
        for value in reads:
            if not self._lives_on(value):
                self._drop(value)
        pinned_only = {name for leaf, name in row.fixed.items() if leaf != RESULT} - {*row.clobbers}
        for name in (
            taken - pinned_only - {name for _, name in instruction.uses if name not in row.clobbers}
        ):
            if name in self._holders:
                self._drop(self._holders[name])
        if not isinstance(result, Virtual):
            return None
        if RESULT in row.fixed:
            return row.fixed[RESULT]
        if row.tied is None:
            return self._register(result, taken | read_from if row.writes_early else taken)
        source, value = placed[row.tied], operands[row.tied]
        assert isinstance(source, str) and isinstance(value, Virtual)
        if not self._lives_on(value) and not (row.writes_early and placed.count(source) > 1):
            return source
        name = placed[row.tied] = self._register(result, taken | read_from)
        self.code.append(self._mover.target.move(value, name, source))
        return name

    def _define(self, value: Virtual, name: str, is_constant: bool) -> None:
        self._shared.first_register[value] = name
        self._shared.made_by[value] = self.code[-1]
        if is_constant:
            self._mover.constants[value] = replace(self.code[-1])
        if self._lives_on(value):
            self._put(value, name)
