"""Which register each value would like, so that it needs no copy later."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from itertools import islice

from isel.allocate.liveness import Liveness
from isel.machine import Block, Virtual

_REACH = 4
"""How far a wish is followed, and how many of a phi's values are asked."""


class Wishes:
    def __init__(self, blocks: Sequence[Block], liveness: Liveness, reserved: set[str]) -> None:
        self.reserved = reserved
        self.first_register: dict[Virtual, str] = {}
        self._unsafe = {
            value: names
            for block in blocks
            for value, names in liveness.across_calls[block].items()
        }
        self._incoming = {phi: each for block in blocks for phi, each in block.phis.items()}
        self._ends_in: dict[Virtual, Virtual | str] = {}
        """The register that a value must be in for some use, or the phi that it flows into."""
        # A copy costs most in the deepest loop, so its wishes come last, and prevail.
        for block in sorted(blocks[::-1], key=lambda block: len(block.loops)):
            for successor in sorted(block.successors, key=lambda block: len(block.loops)):
                for phi, incoming in successor.phis.items():
                    if incoming[block] is not phi:
                        self._ends_in[incoming[block]] = phi
        for block in reversed(blocks):
            self._follow_operands(block)

    def _follow_operands(self, block: Block) -> None:
        for instruction in reversed(block.instructions):
            row, operands, result = instruction.row, instruction.operands, instruction.result
            for value, name in instruction.pinned():
                self._ends_in.setdefault(value, name)
            if row.tied is not None and isinstance(result, Virtual) and result in self._ends_in:
                for operand in operands[:2] if row.commutes else [operands[row.tied]]:
                    if isinstance(operand, Virtual):
                        self._ends_in.setdefault(operand, self._ends_in[result])

    def of(self, value: Virtual) -> Iterator[str]:
        """The best first."""
        wish: Virtual | str | None = value
        for _ in range(_REACH):
            if not isinstance(wish, Virtual):
                break
            for other in (wish, *islice(self._incoming.get(wish, {}).values(), _REACH)):
                if other in self.first_register:
                    yield self.first_register[other]
            wish = self._ends_in.get(wish)
        if isinstance(wish, str):
            yield wish

    def choose(self, value: Virtual, *taken: Collection[str]) -> str | None:
        """A register that is not taken. For a value that outlives a call, one that does too."""
        names = [*self.of(value), *value.file.names]
        for unsafe in (self._unsafe.get(value, ()), ()):
            for name in names:
                if name not in unsafe and name in value.file.names and name not in self.reserved:
                    if not any(name in each for each in taken):
                        return name
        return None
