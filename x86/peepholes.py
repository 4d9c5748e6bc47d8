"""Instructions that turn out to be needless once registers are known."""

from __future__ import annotations

from isel.mir.machine import Function, Instruction

_CLEARS_UPPER_PART = {"mov {d:d}, {0:d/4}": "{d:d}", "vmovaps {d:x}, {0:x}": "{d:x}"}
"""A copy that is there to clear the top of a register, and the kind of result that does it too."""


def drop_needless_clearing(function: Function) -> None:
    for block in function.blocks:
        code: list[Instruction] = []
        for step in block.instructions:
            view = _CLEARS_UPPER_PART.get(step.row.asm)
            if view and step.operands[0] == step.result and code and code[-1].result == step.result:
                mnemonic, first, *_ = code[-1].row.asm.rpartition("; ")[2].split()
                if first.startswith(view) and mnemonic not in ("bsr", "bsf"):
                    continue
            code.append(step)
        block.instructions = code
