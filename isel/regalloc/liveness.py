"""Which values are alive where, and how soon each is needed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from dag import ops
from isel.mir.machine import Block, RegisterFile, Virtual

Distances = dict[Virtual, int]
"""For each live value, the number of instructions before its next use."""
_LEAVING_A_LOOP = 100_000


class Liveness:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self.at_start: dict[Block, Distances] = {block: {} for block in blocks}
        """After the block's phis."""
        self.at_end: dict[Block, Distances] = {block: {} for block in blocks}
        self.pressure: dict[Block, Counter[RegisterFile]] = {}
        """For a block in a loop, the most values that are alive at once."""
        self.across_calls: dict[Block, dict[Virtual, tuple[str, ...]]] = {}
        """The values that outlive a call, with the registers that the call overwrites."""
        changed = len(blocks) > 1
        while changed:
            changed = any([self._update(block) for block in reversed(blocks)])  # noqa: C419
            changed &= any(block.loops for block in blocks)
        for block in blocks:
            self._measure(block)

    def _update(self, block: Block) -> bool:
        live: Distances = {}
        for successor in block.successors:
            delay = _LEAVING_A_LOOP * any(loop not in successor.loops for loop in block.loops)
            for value, distance in self.at_start[successor].items():
                source = successor.phis[value][block] if value in successor.phis else value
                live[source] = min(live.get(source, distance + delay), distance + delay)
        self.at_end[block] = live
        live = {value: distance + len(block.instructions) for value, distance in live.items()}
        for index, instruction in reversed(list(enumerate(block.instructions))):
            for value in instruction.writes():
                live.pop(value, None)
            live.update(dict.fromkeys(instruction.reads(), index))
        changed = live.keys() != self.at_start[block].keys()
        self.at_start[block] = live
        return changed

    def _measure(self, block: Block) -> None:
        across = self.across_calls[block] = {}
        if not block.loops and all(each.op is not ops.CALL for each in block.instructions):
            return
        live = set(self.at_end[block])
        now = Counter(value.file for value in live)
        most = self.pressure[block] = now.copy()
        for instruction in reversed(block.instructions):
            for value in live.intersection(instruction.writes()):
                live.remove(value)
                now[value.file] -= 1
            if instruction.op is ops.CALL:
                across.update(dict.fromkeys(live, instruction.row.clobbers))
            for value in set(instruction.reads()) - live:
                live.add(value)
                now[value.file] += 1
                most[value.file] = max(most[value.file], now[value.file])
