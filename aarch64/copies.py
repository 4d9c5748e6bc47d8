"""Copies between registers, and to and from the stack frame."""

from __future__ import annotations

from functools import cache

from aarch64.registers import VECTORS
from aarch64.table import LETTERS
from dag.types import CHAIN
from isel.mir.machine import Instruction, Memory, Operand, Virtual
from isel.patterns import Row


@cache
def _row(asm: str) -> Row:
    return Row(None, CHAIN, asm, keeps_flags=True)


def instruction(asm: str, *operands: Operand, result: str | None = None) -> Instruction:
    return Instruction(_row(asm), result, list(operands))


def move(value: Virtual, to: str | Memory, source: str | Memory) -> Instruction:
    size = value.bytes
    view = LETTERS[8 * size] if value.file is VECTORS else "x" if size == 8 else "w"
    if isinstance(to, Memory):
        return instruction(f"str {{0:{view}}}, {{1:/{size}}}", source, to)
    if isinstance(source, Memory):
        return instruction(f"ldr {{d:{view}}}, {{0:/{size}}}", source, result=to)
    view = "16b" if value.file is VECTORS else view
    return instruction(f"mov {{d:{view}}}, {{0:{view}}}", source, result=to)
