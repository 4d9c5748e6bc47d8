"""Allocation within one block."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from dag import ops
from isel.mir.machine import Block, Instruction, Memory, Operand, Virtual
from isel.patterns import RESULT, Group
from isel.regalloc.hints import Hints
from isel.regalloc.liveness import Live
from isel.regalloc.moves import Move, Mover

Homes = dict[Virtual, str]
"""The values that are in registers."""


@dataclass
class Shared:
    """What the blocks of a function have in common."""

    mover: Mover
    hints: Hints
    made_by: dict[Virtual, Instruction] = field(default_factory=dict)


class BlockAllocator:
    def __init__(self, shared: Shared, block: Block, start: Homes, live_out: Live) -> None:
        self.homes = dict(start)
        self.code: list[Instruction] = []
        self._shared, self._mover, self._hints = shared, shared.mover, shared.hints
        self._holders = {name: value for value, name in start.items()}
        size = len(block.instructions)
        mentioned = (x for step in block.instructions for x in (*step.reads(), *step.writes()))
        self._uses = {
            value: [size + live_out.distance(value)]
            for value in ((*start, *mentioned) if live_out.bits else ())
            if value in live_out
        }
        """The positions of the uses to come, the next one last."""
        for position in reversed(range(size)):
            for value in dict.fromkeys(block.instructions[position].reads()):
                self._uses.setdefault(value, []).append(position)
        self._makers: dict[str, list[int]] = {}
        """For each register, the positions of the values to come that want it, the next last."""
        wanted = [self._hints.register_for(step.result) for step in block.instructions]
        for position, name in reversed(list(enumerate(wanted))):
            if name is not None:
                self._makers.setdefault(name, []).append(position)
        for instruction, name in zip(block.instructions, wanted):
            if name is not None:
                self._makers[name].pop()
            if self._is_constant_argument(instruction, block):
                self._mover.constants[instruction.writes()[0]] = instruction
            else:
                self._allocate(instruction)

    def _is_constant_argument(self, instruction: Instruction, block: Block) -> bool:
        """One that only calls take is made in its register. No flags are alive there."""
        op, result = instruction.op, instruction.result
        if op is None or not op.is_leaf or not isinstance(result, Virtual):
            return False
        code = block.instructions
        return all(use < len(code) and code[use].op is ops.CALL for use in self._uses[result])

    def _lives_on(self, value: Operand) -> bool:
        return isinstance(value, Virtual) and bool(self._uses.get(value))

    def _put(self, value: Virtual, name: str) -> None:
        self._drop(value)
        self.homes[value], self._holders[name] = name, value

    def _drop(self, value: Virtual) -> None:
        if value in self.homes:
            del self._holders[self.homes.pop(value)]

    def _wanted(self, value: Virtual) -> set[str]:
        """The registers that other values, made while this one lives, must end up in."""
        end = self._uses[value][0] if self._uses.get(value) else 0
        return {name for name, makers in self._makers.items() if makers and makers[-1] < end}

    def _register(self, value: Virtual, avoid: Collection[str]) -> str:
        """Evicts another value if it must."""
        if name := self._hints.choose(value, self._holders, avoid, later=self._wanted(value)):
            return name
        held = [v for v, name in self.homes.items() if v.file is value.file and name not in avoid]
        held = [v for v in held if self._hints.allows(value, self.homes[v])]
        victim = max(held, key=lambda v: (v in self._mover.constants, self._uses[v][-1]))
        name = self.homes[victim]
        self._drop(victim)
        return name

    def _with_group_fixed(self, instruction: Instruction, group: Group) -> Instruction:
        """Takes the choice that needs the fewest copies."""
        values, first = instruction.grouped(), group.first_leaf
        hints = [next(self._hints.of(value), None) for value in values]

        def copies(names: tuple[str, ...]) -> int:
            held = [self._holders.get(name) for name in names]
            misplaced = [value is not holder for value, holder in zip(values, held)]
            in_the_way = (
                holder is not None and (holder not in values or len(self._uses[holder]) > 1)
                for holder, moves in zip(held, misplaced)
                if moves
            )
            unhinted = (hint not in (None, name) for hint, name in zip(hints, names))
            return sum(in_the_way) + sum(unhinted if first is None else misplaced)

        names = min(group.choices, key=copies)
        if first is not None:
            row = replace(instruction.row, fixed=dict(enumerate(names, first)))
            return replace(instruction, row=row)
        row = replace(instruction.row, fixed={RESULT: names[0]}, clobbers=names)
        return replace(instruction, row=row, result=values[0], defines=[*zip(values, names)][1:])

    def _allocate(self, instruction: Instruction) -> None:
        if instruction.row.group is not None:
            instruction = self._with_group_fixed(instruction, instruction.row.group)
        row, reads = instruction.row, list(dict.fromkeys(instruction.reads()))
        for value in reads:
            self._uses[value].pop()
        operands = self._arranged(instruction)
        pinned = replace(instruction, operands=operands).pinned() if row.fixed else instruction.uses
        free = Instruction(
            row, operands=[x for i, x in enumerate(operands) if i not in row.fixed]
        ).reads()
        overwritten = {*row.clobbers, *(name for _, name in instruction.defines)}
        overwritten.update([row.fixed[RESULT]] if RESULT in row.fixed else ())
        taken = overwritten | {name for _, name in pinned}
        if taken:
            self._make_way(pinned, free, taken, overwritten)
        for value in free:
            if value not in self.homes:
                name = self._register(value, taken | self._homes_of(reads))
                self.code.append(self._mover.reload(value, name))
                self._put(value, name)
        placed = [row.fixed.get(index) or self._located(x) for index, x in enumerate(operands)]
        result = self._result(instruction, operands, placed, reads, taken)
        self.code.append(
            Instruction(
                row,
                result,
                placed,
                targets=instruction.targets,
                mask=instruction.mask,
                origin=instruction.origin,
            )
        )
        for value, name in instruction.defines:
            self._define(value, name, is_constant=False)
        if isinstance(instruction.result, Virtual) and result is not None:
            self._define(instruction.result, result, instruction.is_constant)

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
            hint = next(self._hints.of(instruction.result), None)

            def merit(value: Operand) -> tuple[bool, bool, bool]:
                home = self.homes.get(value) if isinstance(value, Virtual) else None
                dies = row.tied is not None and not self._lives_on(value)
                return home is not None, dies, dies and home == hint

            if merit(operands[1]) > merit(operands[0]):
                operands[:2] = operands[1::-1]
        for index, size in row.memory_bytes.items():
            value = operands[index]
            if isinstance(value, Virtual) and value not in self.homes and value.bytes >= size:
                has_memory = any(isinstance(operand, Memory) for operand in operands)
                if operands.count(value) == 1 and not has_memory:
                    operands[index] = self._mover.in_memory(value, size) or value
        return operands

    def _make_way(
        self,
        pinned: list[tuple[Virtual, str]],
        free: list[Virtual],
        taken: set[str],
        overwritten: set[str],
    ) -> None:
        """Fills the registers that an instruction takes, and saves what they held if it can."""
        moves = [Move(value, name, self.homes.get(value)) for value, name in pinned]
        displaced = []
        for value, name in list(self.homes.items()):
            if not self._lives_on(value) and value not in free:
                self._drop(value)
            elif name in overwritten or (name in taken and (value, name) not in pinned):
                self._drop(value)
                displaced.append((value, name))
        for value, name in sorted(displaced, key=lambda pair: self._uses[pair[0]][-1:]):
            other = self._hints.choose(value, self._holders, taken)
            if other is not None and value not in self._mover.constants:
                moves.append(Move(value, other, name))
                self._put(value, other)
        self.code += self._mover.at_once(moves, [*self._holders, *self._hints.reserved])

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
        if not isinstance(result, Virtual):
            return None
        if RESULT in row.fixed:
            return row.fixed[RESULT]
        if instruction.op is ops.ZERO_EXTEND and placed[0] in result.file.names:
            # In place, it often turns out to be needless.
            is_free = placed[0] not in (*self._holders, *self._wanted(result))
            if is_free and self._hints.is_indifferent(result):
                return str(placed[0])
        if row.tied is None:
            return self._register(result, taken | read_from if row.writes_early else row.clobbers)
        source, tied = placed[row.tied], operands[row.tied]
        assert isinstance(source, str) and isinstance(tied, Virtual)
        is_read_again = row.writes_early and instruction.reads().count(tied) > 1
        hint = self._hints.register_for(result)
        if not self._lives_on(tied) and not is_read_again and self._hints.allows(result, source):
            # If a copy must come, it is best now, which frees the operand's register.
            if hint in (None, source, *taken, *read_from) or not self._is_free(result, hint):
                return source
        elif hint == source and not is_read_again and tied not in self._mover.constants:
            # It is the operand that moves out, so that the result need not move back.
            spare = self._register(tied, taken | read_from)
            self.code.append(self._mover.copy(tied, spare, source))
            self._put(tied, spare)
            return source
        name = placed[row.tied] = self._register(result, taken | read_from)
        self.code.append(self._mover.copy(tied, name, source))
        return name

    def _is_free(self, value: Virtual, name: str | None) -> bool:
        return self._hints.choose(value, self._holders, later=self._wanted(value)) == name

    def _define(self, value: Virtual, name: str, is_constant: bool) -> None:
        self._hints.first_register[value] = name
        self._shared.made_by[value] = self.code[-1]
        if is_constant:
            self._mover.constants[value] = replace(self.code[-1])
        if self._lives_on(value):
            self._put(value, name)
