"""A function while it is being edited: every use is known, and every edit takes constant time."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ir.values import Block, Constant, Function, Instruction, Value
from transforms.effects import is_removable


class Body:
    """The function's own lists of instructions are out of date until `commit`."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.block_of: dict[Instruction, Block] = {}
        self.touched: list[Instruction] = []
        """Those that are new, or whose operands or users changed. The reader clears it."""
        self._users: defaultdict[Value, Counter[Instruction]] = defaultdict(Counter)
        self._counts: Counter[Value] = Counter()
        # Each block is a ring, which starts and ends at the block itself.
        self._next: dict[Instruction | Block, Instruction | Block] = {}
        self._previous: dict[Instruction | Block, Instruction | Block] = {}
        for block in function.blocks:
            self._next[block] = self._previous[block] = block
            self._link(block.instructions, block, block)
        self.touched.clear()

    def commit(self) -> None:
        for block in self.function.blocks:
            block.instructions = list(self.following(block))

    def following(self, place: Instruction | Block) -> Iterator[Instruction]:
        """The rest of an instruction's block, or all of a block."""
        while isinstance(place := self._next[place], Instruction):
            yield place

    def users(self, value: Value) -> list[Instruction]:
        return list(self._users[value])

    def is_used(self, value: Value) -> bool:
        return self._counts[value] > 0

    def has_one_use(self, value: Value) -> bool:
        return self._counts[value] == 1

    def insert_before(self, place: Instruction, new: Iterable[Instruction]) -> None:
        self._link(new, place, self.block_of[place])

    def place_after(self, value: Value) -> Instruction:
        """The first instruction, other than a phi, before which an argument or result is known."""
        start = value if isinstance(value, Instruction) else self.function.blocks[0]
        return next(each for each in self.following(start) if each.opcode != "phi")

    def set_operands(self, user: Instruction, operands: Iterable[Value]) -> None:
        operands = list(operands)
        self._count(user, _used_by(user), -1)
        user.operands = operands
        self._count(user, _used_by(user), 1)
        self.touched.append(user)

    def replace(self, old: Instruction, new: Value) -> None:
        for user, count in self._users.pop(old, Counter()).items():
            user.operands = [new if each is old else each for each in user.operands]
            user.callee = new if user.callee is old else user.callee
            self._count(user, [new] * count, 1)
            self.touched.append(user)
        self._counts[old] = 0

    def erase(self, instruction: Instruction) -> None:
        before, after = self._previous.pop(instruction), self._next.pop(instruction)
        self._next[before], self._previous[after] = after, before
        del self.block_of[instruction]
        self._count(instruction, _used_by(instruction), -1)

    def erase_dead(self, candidates: Iterable[Value]) -> None:
        """Those that are unused and have no effect, and then what only they used."""
        pending = list(candidates)
        while pending:
            each = pending.pop()
            if isinstance(each, Instruction) and each in self.block_of:
                if not self.is_used(each) and is_removable(each):
                    self.erase(each)
                    pending += each.operands

    def _link(self, new: Iterable[Instruction], place: Instruction | Block, block: Block) -> None:
        for each in new:
            before = self._previous[place]
            self._next[before] = self._previous[place] = each
            self._previous[each], self._next[each] = before, place
            self.block_of[each] = block
            self._count(each, _used_by(each), 1)
            self.touched.append(each)

    def _count(self, user: Instruction, values: Iterable[Value], change: int) -> None:
        for value in (value for value in values if not isinstance(value, Constant)):
            users = self._users[value]
            users[user] += change
            self._counts[value] += change
            if not users[user]:
                del users[user]
            # It may now be dead, or have one user left that can take it over.
            if change < 0 and isinstance(value, Instruction) and self._counts[value] <= 1:
                self.touched += [value, *users]


def _used_by(instruction: Instruction) -> list[Value]:
    return [*instruction.operands, *filter(None, [instruction.callee])]
