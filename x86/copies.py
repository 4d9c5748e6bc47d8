"""Copies between registers, and to and from the stack frame."""

from __future__ import annotations

from functools import cache

from dag.types import CHAIN
from isel.mir.machine import Instruction, Memory, Operand, Virtual
from isel.patterns import Row
from x86.registers import GENERAL, MASKS, XMM, view_for
from x86.table import suffix_for


@cache
def _row(asm: str) -> Row:
    return Row(None, CHAIN, asm)


def instruction(asm: str, *operands: Operand, result: str | None = None) -> Instruction:
    return Instruction(_row(asm), result, list(operands))


def move(value: Virtual, to: str | Memory, source: str | Memory, has_avx: bool) -> Instruction:
    size = value.bytes
    if value.file is GENERAL:
        name, view = "mov", "q" if size == 8 else "d"
    elif value.file.names is MASKS:
        name, view = f"kmov{suffix_for(size)}", "k"
    else:
        in_memory = {4: "movss", 8: "movsd", XMM // 8: "movaps"}.get(size, "movups")
        name = "v" * has_avx + (
            "movaps" if isinstance(to, str) and isinstance(source, str) else in_memory
        )
        view = view_for(8 * size)
    if isinstance(to, Memory):
        return instruction(f"{name} {{1:/{size}}}, {{0:{view}}}", source, to)
    return instruction(f"{name} {{d:{view}}}, {{0:{view}/{size}}}", source, result=to)
