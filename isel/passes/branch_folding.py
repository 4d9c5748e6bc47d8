"""After allocation: drops the jumps that the order of the blocks makes needless."""

from __future__ import annotations

from isel.mir.machine import Block, Function, Text
from isel.target import Target


def _bypass_empty_blocks(function: Function, target: Target) -> None:
    onward: dict[Block, Block] = {}

    def final(block: Block) -> Block:
        while block in onward:
            block = onward[block]
        return block

    for block in reversed(function.blocks[1:]):
        first = block.instructions[0]
        if first.row is target.jump and final(first.targets[0]) is not block:
            onward[block] = final(first.targets[0])
    function.blocks = [block for block in function.blocks if block not in onward]
    for block in function.blocks:
        for jump in block.jumps:
            jump.targets = list(map(final, jump.targets))
        if len(block.jumps) > len(block.successors):
            del block.instructions[-2]


def drop_needless_jumps(function: Function, target: Target) -> None:
    _bypass_empty_blocks(function, target)
    for block, following in zip(function.blocks, [*function.blocks[1:], None]):
        code = block.instructions
        if not code or code[-1].row is not target.jump:
            continue
        if len(block.jumps) == 2 and code[-1].targets != [following]:
            branch, jump = block.jumps
            # Of two jumps, the first is for the way that stays in the loop.
            is_deeper = len(jump.targets[0].loops) > len(branch.targets[0].loops)
            if is_deeper or branch.targets == [following]:
                *others, condition = branch.operands
                assert isinstance(condition, Text)
                branch.operands = [*others, Text(target.opposite(condition.text))]
                branch.targets, jump.targets = jump.targets, branch.targets
        if code[-1].targets == [following]:
            code.pop()
