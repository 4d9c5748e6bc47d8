"""Registers, and copies between them and the stack frame."""

from __future__ import annotations

from functools import cache

from dag.types import CHAIN
from isel.mir.machine import Instruction, Memory, Operand, RegisterFile, Virtual
from isel.patterns import Row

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
    return Row(None, CHAIN, asm)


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
