"""What a function's instructions refer to, and where its stack slots lie."""

from __future__ import annotations

from collections.abc import Callable

from dag.attributes import Slot
from ir.types import align_up
from isel.mir.machine import Function, Instruction, Memory

CANARY = Slot("local", 1 << 62, 8, 8)


def instructions_of(function: Function) -> list[Instruction]:
    return [instruction for block in function.blocks for instruction in block.instructions]


def slots_of(function: Function) -> list[Slot]:
    operands = (
        operand for instruction in instructions_of(function) for operand in instruction.operands
    )
    symbols = (operand.symbol for operand in operands if isinstance(operand, Memory))
    slots = (symbol for symbol in symbols if isinstance(symbol, Slot))
    return list(dict.fromkeys([*function.outgoing, *slots]))


def constants_of(function: Function) -> list[bytes]:
    operands = (
        operand for instruction in instructions_of(function) for operand in instruction.operands
    )
    symbols = (operand.symbol for operand in operands if isinstance(operand, Memory))
    return list(dict.fromkeys(symbol for symbol in symbols if isinstance(symbol, bytes)))


def frame_alignment(function: Function) -> int:
    own = (slot.align for slot in slots_of(function) if slot.area != "incoming")
    return max(16, function.policy.realignment, *own)


def realigns(function: Function) -> bool:
    return bool(function.policy.realignment) or frame_alignment(function) > 16


def place_slots(function: Function, locate: Callable[[Slot], tuple[str, int]]) -> None:
    """Replaces each slot by a register and an offset from it."""
    for step in instructions_of(function):
        for index, operand in enumerate(step.operands):
            if isinstance(operand, Memory) and isinstance(operand.symbol, Slot):
                base, position = locate(operand.symbol)
                offset = operand.offset + position
                step.operands[index] = operand._replace(base=base, offset=offset, symbol=None)


def lay_out_locals(function: Function) -> tuple[dict[Slot, int], int]:
    """The offset of each slot from the bottom of the frame, incoming ones aside, and its size."""
    slots = slots_of(function)
    offsets = {slot: slot.position for slot in slots if slot.area == "outgoing"}
    size = max((slot.position + slot.bytes for slot in offsets), default=0)
    local = sorted((slot for slot in slots if slot.area == "local"), key=lambda slot: -slot.align)
    if function.policy.has_canary:
        # An overflow must reach the canary before it reaches a spill or a smaller variable.
        local.sort(key=lambda slot: (slot == CANARY, slot.position >= 0, slot.bytes))
    for slot in local:
        offsets[slot] = align_up(size, slot.align)
        size = offsets[slot] + slot.bytes
    return offsets, size


def written_registers(function: Function) -> set[str]:
    return {
        name
        for instruction in instructions_of(function)
        for name in (instruction.result, *instruction.row.clobbers)
        if isinstance(name, str)
    }
