"""Which values are alive where, how soon each is needed, and which register each would like."""

from __future__ import annotations

from collections.abc import Sequence

from isel.machine import Block, Virtual

Distances = dict[Virtual, int]
"""For each live value, the number of instructions before its next use."""
_LEAVING_A_LOOP = 1000


def live_values(blocks: Sequence[Block]) -> tuple[dict[Block, Distances], dict[Block, Distances]]:
    """At the start of each block, after its phis, and at its end."""
    at_start: dict[Block, Distances] = {block: {} for block in blocks}
    at_end: dict[Block, Distances] = {block: {} for block in blocks}
    position = {block: index for index, block in enumerate(blocks)}
    changed = len(blocks) > 1
    while changed:
        changed = False
        for block in reversed(blocks):
            live: Distances = {}
            loops = any(position[other] <= position[block] for other in block.successors)
            for successor in block.successors:
                delay = _LEAVING_A_LOOP * (loops and position[successor] > position[block])
                for value, distance in at_start[successor].items():
                    source = successor.phis[value][block] if value in successor.phis else value
                    live[source] = min(live.get(source, distance + delay), distance + delay)
            at_end[block] = live
            live = {value: distance + len(block.instructions) for value, distance in live.items()}
            for index, instruction in reversed(list(enumerate(block.instructions))):
                for value in instruction.writes():
                    live.pop(value, None)
                live.update(dict.fromkeys(instruction.reads(), index))
            changed |= live.keys() != at_start[block].keys()
            at_start[block] = live
    return at_start, at_end


def preferences(blocks: Sequence[Block]) -> dict[Virtual, Virtual | str]:
    """For some values, the register that they end up in, or the phi that they flow into."""
    wishes: dict[Virtual, Virtual | str] = {}
    for block in blocks:
        for phi, sources in block.phis.items():
            wishes.update({source: phi for source in sources.values() if source is not phi})
    for block in reversed(blocks):
        for instruction in reversed(block.instructions):
            row, operands = instruction.row, instruction.operands
            fixed = [
                (operands[leaf], name) for leaf, name in row.fixed.items() if isinstance(leaf, int)
            ]
            for value, name in (*instruction.uses, *fixed):
                if isinstance(value, Virtual):
                    wishes.setdefault(value, name)
            if row.tied is not None and instruction.result in wishes:
                assert isinstance(instruction.result, Virtual)
                for value in operands[:2] if row.commutes else [operands[row.tied]]:
                    if isinstance(value, Virtual):
                        wishes.setdefault(value, wishes[instruction.result])
    return wishes
