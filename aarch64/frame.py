"""Registers, copies, and the stack frame."""

from __future__ import annotations

from functools import cache

from aarch64.addresses import SCRATCH, add_offset
from aarch64.scalars import RETURN
from aarch64.table import LETTERS
from dag import ops
from dag.attributes import Slot
from dag.types import CHAIN
from ir.types import align_up
from isel import layout
from isel.machine import Function, Instruction, Memory, Operand, RegisterFile, Virtual
from isel.rows import Row


def _names(kind: str, *numbers: int) -> tuple[str, ...]:
    return tuple(f"{kind}{number}" for number in numbers)


_SAVED_GENERAL, _SAVED_VECTORS = _names("x", *range(19, 29)), _names("v", *range(8, 16))
GENERAL = RegisterFile(
    (*_names("x", *range(8, 16), *range(8), 17), *_SAVED_GENERAL), 8, _SAVED_GENERAL
)
VECTORS = RegisterFile(
    (*_names("v", *range(8), *range(16, 32)), *_SAVED_VECTORS), 16, _SAVED_VECTORS
)
"""Only the lower half of a saved one is preserved, so a call counts as overwriting them all."""
CALLER_SAVED = (*(name for name in GENERAL.names if name not in _SAVED_GENERAL), *VECTORS.names)


@cache
def _row(asm: str) -> Row:
    return Row((), CHAIN, asm, keeps_flags=True)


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


def _in_pairs(names: list[str]) -> list[list[str]]:
    return [names[start : start + 2] for start in range(0, len(names), 2)]


def add_frame(function: Function) -> None:
    """From the top: the saved registers, then the locals. x29 marks the border if it may move."""
    offsets, size = layout.lay_out_locals(function)
    code, alignment = layout.instructions_of(function), layout.frame_alignment(function)
    written, realigns = {step.result for step in code}, alignment > 16
    groups = _in_pairs(["d" + name[1:] for name in _SAVED_VECTORS if name in written])
    groups += _in_pairs([name for name in _SAVED_GENERAL if name in written])
    if realigns or any(step.op is ops.CALL for step in code):
        groups.append(["x29", "x30"])
    size, pushed = align_up(size, alignment), 16 * len(groups)
    prologue, epilogue = [], []
    for group in groups:
        kind, names = "p" if len(group) == 2 else "r", ", ".join(group)
        prologue.append(f"st{kind} {names}, [sp, #-16]!")
        epilogue.append(f"ld{kind} {names}, [sp], #16")
    epilogue.reverse()
    if realigns:
        prologue += ["mov x29, sp", *add_offset(SCRATCH, "sp", -size)]
        prologue.append(f"and sp, {SCRATCH}, #{-alignment % (1 << 64):#x}")
        epilogue.insert(0, "mov sp, x29")
    elif size:
        prologue += add_offset("sp", "sp", -size)
        epilogue[:0] = add_offset("sp", "sp", size)

    def locate(slot: Slot) -> tuple[str, int]:
        if slot.area != "incoming":
            return "sp", offsets[slot]
        return (
            ("x29", pushed + slot.position) if realigns else ("sp", size + pushed + slot.position)
        )

    layout.place_slots(function, locate)
    for block in function.blocks:
        if block.instructions and block.instructions[-1].row is RETURN:
            block.instructions[-1:-1] = map(instruction, epilogue)
    function.blocks[0].instructions[:0] = map(instruction, prologue)
