"""Registers, and copies between them and the stack frame."""

from __future__ import annotations

from functools import cache

from aarch64.table import LETTERS
from dag.types import CHAIN
from isel.mir import layout
from isel.mir.machine import Function, Instruction, Memory, Operand, RegisterFile, Virtual
from isel.patterns import Row


def _names(kind: str, *numbers: int) -> tuple[str, ...]:
    return tuple(f"{kind}{number}" for number in numbers)


SAVED_GENERAL, SAVED_VECTORS = _names("x", *range(19, 29)), _names("v", *range(8, 16))
GENERAL = RegisterFile(
    (*_names("x", *range(8, 16), *range(8), 17), *SAVED_GENERAL), 8, SAVED_GENERAL
)
VECTORS = RegisterFile((*_names("v", *range(8), *range(16, 32)), *SAVED_VECTORS), 16, SAVED_VECTORS)
"""Only the lower half of a saved one is preserved, so a call counts as overwriting them all."""
CALLER_SAVED = (*(name for name in GENERAL.names if name not in SAVED_GENERAL), *VECTORS.names)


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


def unused_registers(function: Function) -> list[str]:
    """Those of the temporaries that no argument or result can be in."""
    written = {step.result for step in layout.instructions_of(function)}
    temporaries = (*_names("x", *range(9, 16)), *_names("v", *range(16, 32)))
    return [name for name in temporaries if name not in written]
