"""Registers, copies, and the stack frame."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from dag import ops
from dag.attributes import Slot
from dag.places import Places
from dag.types import CHAIN
from ir.types import align_up
from isel import layout
from isel.machine import Function, Instruction, Memory, Operand, RegisterFile, Virtual
from isel.rows import Row
from x86.scalars import RETURN

_SAVED = ("rbx", "r14", "r15", "r12", "r13", "rbp")
GENERAL = RegisterFile(
    ("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", *_SAVED), 8, _SAVED
)
_VECTORS = tuple(f"xmm{number}" for number in range(16))
CALLER_SAVED = (*(name for name in GENERAL.names if name not in _SAVED), *_VECTORS)
_RED_ZONE = 128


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


def add_frame(function: Function, places: Places) -> None:
    offsets, size = layout.lay_out_locals(function)
    code, alignment = layout.instructions_of(function), layout.frame_alignment(function)
    written, realigns = layout.written_registers(function), alignment > 16
    saved = [name for name in _SAVED if name in written or (realigns and name == "rbp")]
    pushed = 8 + 8 * len(saved)
    calls = [step for step in code if step.op is ops.CALL]
    size = (
        align_up(size, alignment)
        if realigns
        else align_up(size + pushed, 16) - pushed
        if size or calls
        else 0
    )
    reserved = size if calls or realigns or size > _RED_ZONE else 0
    prologue = [instruction("push {0:q}", name) for name in saved]
    epilogue = [instruction("pop {0:q}", name) for name in reversed(saved)]
    if realigns:
        prologue += [instruction("mov rbp, rsp"), instruction("and rsp, {0}", -alignment)]
        epilogue.insert(0, instruction("mov rsp, rbp"))
    elif reserved:
        epilogue.insert(0, instruction("add rsp, {0}", reserved))
    if reserved:
        prologue.append(instruction("sub rsp, {0}", reserved))
    if not any(":y" in step.row.asm for step in code):
        for call in calls:
            call.row = replace(call.row, asm=call.row.asm.removeprefix("vzeroupper; "))
    elif not _returns_ymm(places):
        epilogue.append(instruction("vzeroupper"))

    def locate(slot: Slot) -> tuple[str, int]:
        if slot.area != "incoming":
            return "rsp", offsets[slot] + reserved - size
        if realigns:
            return "rbp", slot.position + pushed
        return "rsp", slot.position + pushed + reserved

    layout.place_slots(function, locate)
    for block in function.blocks:
        if block.instructions and block.instructions[-1].row is RETURN:
            block.instructions[-1:-1] = epilogue
    function.blocks[0].instructions[:0] = prologue


def _returns_ymm(places: Places) -> bool:
    return any(str(piece.where).startswith("ymm") for place in places.result for piece in place)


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
