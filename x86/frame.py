"""Registers, and copies between them and the stack frame."""

from __future__ import annotations

from functools import cache

from dag.types import CHAIN
from isel.mir.machine import Function, Instruction, Memory, Operand, RegisterFile, Virtual
from isel.select.patterns import Row

SAVED = ("rbx", "r14", "r15", "r12", "r13", "rbp")
GENERAL = RegisterFile(
    ("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", *SAVED), 8, SAVED
)
_VECTORS = tuple(f"xmm{number}" for number in range(16))
CALLER_SAVED = (*(name for name in GENERAL.names if name not in SAVED), *_VECTORS)


def vector_file(size: int) -> RegisterFile:
    return RegisterFile(_VECTORS, size)


@cache
def _row(asm: str) -> Row:
    return Row((), CHAIN, asm)


def instruction(asm: str, *operands: Operand, result: str | None = None) -> Instruction:
    return Instruction(_row(asm), result, list(operands))


def move(value: Virtual, to: str | Memory, source: str | Memory, has_avx: bool) -> Instruction:
    size = value.bytes
    if value.file is GENERAL:
        name, view = "mov", "q" if size == 8 else "d"
    else:
        in_memory = {4: "movss", 8: "movsd", 16: "movaps", 32: "movups"}[size]
        name = "v" * has_avx + (
            "movaps" if isinstance(to, str) and isinstance(source, str) else in_memory
        )
        view = "y" if size == 32 else "x"
    if isinstance(to, Memory):
        return instruction(f"{name} {{1:/{size}}}, {{0:{view}}}", source, to)
    return instruction(f"{name} {{d:{view}}}, {{0:{view}/{size}}}", source, result=to)


def merge_copies_into_lea(function: Function) -> None:
    """A copy and an addition to it → one `lea`."""
    for block in function.blocks:
        code: list[Instruction] = []
        for step in block.instructions:
            copy = code[-1] if code else step
            is_copy = (
                copy.row.asm.startswith("mov {d")
                and copy.row.pattern == ()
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
