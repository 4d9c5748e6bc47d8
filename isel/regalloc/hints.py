"""Which register each value would like, so that it needs no copy later."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from isel.mir.machine import Block, Virtual
from isel.regalloc.liveness import Liveness

_REACH = 4
"""How far a hint is followed, and how many of a phi's values are asked."""


class Hints:
    def __init__(self, blocks: Sequence[Block], liveness: Liveness, reserved: set[str]) -> None:
        self.reserved = reserved
        self.first_register: dict[Virtual, str] = {}
        self._unsafe_for = liveness.unsafe_for
        self._barred = {
            value: step.row.out_of_reach
            for block in blocks
            for step in block.instructions
            if step.row.out_of_reach
            for value in (*step.reads(), *step.writes())
        }
        self._incoming = {phi: each for block in blocks for phi, each in block.phis.items()}
        self._ends_in: dict[Virtual, Virtual | str] = {}
        """The register that a value must be in for some use, or the phi that it flows into."""
        # A copy costs most in the deepest loop, so its hints come last, and prevail.
        for block in sorted(blocks, key=lambda block: -len(block.loops))[::-1]:
            for successor in sorted(block.successors, key=lambda block: len(block.loops)):
                for phi, incoming in successor.phis.items():
                    if incoming[block] is not phi:
                        self._ends_in[incoming[block]] = phi
        for block in reversed(blocks):
            self._follow_operands(block)
        self._claimed = {name for name in self._ends_in.values() if isinstance(name, str)}

    def _follow_operands(self, block: Block) -> None:
        turn, read_later = 0, set[Virtual]()
        for instruction in reversed(block.instructions):
            row, operands, result = instruction.row, instruction.operands, instruction.result
            for value, name in instruction.pinned():
                self._ends_in.setdefault(value, name)
            if row.group and row.group.first_leaf is not None and len(row.group.choices[0]) > 1:
                # Groups that are alive together should not want the same registers.
                names = row.group.choices[turn % len(row.group.choices)]
                turn += len(names)
                for value, name in zip(instruction.grouped(), names):
                    self._ends_in.setdefault(value, name)
            if row.tied is not None and isinstance(result, Virtual) and result in self._ends_in:
                may_swap = row.commutes and row.tied < 2
                for operand in operands[:2] if may_swap else [operands[row.tied]]:
                    if isinstance(operand, Virtual) and operand not in read_later:
                        self._ends_in.setdefault(operand, self._ends_in[result])
            read_later.update(instruction.reads())

    def of(self, value: Virtual) -> Iterator[str]:
        """The best first."""
        hint: Virtual | str | None = value
        for _ in range(_REACH):
            if not isinstance(hint, Virtual):
                break
            for other in (hint, *islice(self._incoming.get(hint, {}).values(), _REACH)):
                if other in self.first_register:
                    yield self.first_register[other]
            hint = self._ends_in.get(hint)
        if isinstance(hint, str):
            yield hint

    def allows(self, value: Virtual, name: str) -> bool:
        """Whether every instruction that reads or writes the value can name the register."""
        return name not in self._barred.get(value, ())

    def is_indifferent(self, value: Virtual) -> bool:
        return value not in self._ends_in and not self._unsafe_for(value)

    def register_for(self, value: object) -> str | None:
        hint = self._ends_in.get(value) if isinstance(value, Virtual) else None
        return hint if isinstance(hint, str) else None

    def choose(
        self, value: Virtual, *taken: Collection[str], later: Collection[str] = ()
    ) -> str | None:
        """A register that is not taken. For a value that outlives a call, one that does too.

        Those that are wanted `later` come last.
        """
        unwanted = (
            x for x in value.file.names if x not in later and x not in value.file.callee_saved
        )
        names = [*self.of(value), *(unwanted if later else ()), *value.file.names]
        if isinstance(self._ends_in.get(value), str):
            # Failing its own, it must not take the register that another result is bound for.
            spare = (name for name in value.file.names if name not in value.file.callee_saved)
            names[: -len(value.file.names)] += (x for x in spare if x not in self._claimed)
        for unsafe in (self._unsafe_for(value), ()):
            for name in names:
                if name not in unsafe and name in value.file.names and name not in self.reserved:
                    if not any(name in each for each in taken) and self.allows(value, name):
                        return name
        return None
