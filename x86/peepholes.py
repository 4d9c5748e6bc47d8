"""Instructions that turn out to be needless once registers are known."""

from __future__ import annotations

from dataclasses import replace

from isel.mir.layout import instructions_of
from isel.mir.machine import Function, Instruction, Memory
from x86 import evex
from x86.copies import instruction
from x86.registers import UPPER

_CLEARS_UPPER_PART = {"mov {d:d}, {0:d/4}": "{d:d}", "vmovaps {d:x}, {0:x}": "{d:x}"}
_CLEARS_UPPER_PART |= {"vmovaps {d:y}, {0:y}": "{d:y}"}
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


def break_false_dependences(function: Function) -> None:
    """`cvtsi2ss` keeps the rest of its register, and so would wait for the last iteration."""
    for block in (block for block in function.blocks if block.loops):
        code: list[Instruction] = []
        for step in block.instructions:
            prefix, is_conversion, _ = step.row.asm.partition("cvtsi2s")
            if is_conversion and isinstance(step.result, str):
                asm = f"{prefix}xorps " + ", ".join(["{d:x}"] * (3 if prefix else 2))
                code.append(instruction(asm, result=step.result))
            code.append(step)
        block.instructions = code


def respell_for_upper_registers(function: Function) -> None:
    for step in instructions_of(function):
        if any(x in UPPER for x in (step.result, *step.operands)):
            step.row = replace(step.row, asm=evex.respelled(step.row.asm))


def merge_copies_into_lea(function: Function) -> None:
    """A copy and an addition to it → one `lea`."""
    for block in function.blocks:
        code: list[Instruction] = []
        for step in block.instructions:
            copy = code[-1] if code else step
            is_copy = (
                copy.row.asm.startswith("mov {d")
                and copy.row.pattern is None
                and copy.result == step.result
            )
            if (
                is_copy
                and step.row.asm.startswith("add {d")
                and isinstance(source := copy.operands[0], str)
            ):
                addend = source if step.operands[1] == step.result else step.operands[1]
                if isinstance(addend, int | str) and isinstance(step.result, str):
                    address = (
                        Memory(source, offset=addend)
                        if isinstance(addend, int)
                        else Memory(source, addend)
                    )
                    code[-1] = instruction(
                        f"lea {step.row.asm[4:9]}, {{0}}", address, result=step.result
                    )
                    code[-1].origin = step.origin
                    continue
            code.append(step)
        block.instructions = code
