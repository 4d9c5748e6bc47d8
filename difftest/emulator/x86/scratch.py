"""The memory in which translations keep their working values, and code that reaches it."""

from __future__ import annotations

from difftest.emulator.layout import SCRATCH
from difftest.emulator.registers import X86
from difftest.emulator.x86.operands import GENERAL_NAMES, Operand, absolute

_BORROWED = ("rax", "rcx", "rdx", "rsi", "rdi")
SAVED = {name: absolute(SCRATCH[8 * n]) for n, name in enumerate(_BORROWED)}
_FLAGS = absolute(SCRATCH[0x28], 2)
TARGET = absolute(SCRATCH[0x30])
"""The address that is being checked or jumped to."""
_CONSTANT = absolute(SCRATCH[0x40], 16)
A, B, C, RESULT = (absolute(SCRATCH[0x60 + X86.width * n], X86.width) for n in range(4))
"""Copies of the sources, one after the other, and the result, for code that goes lane by lane."""
TEMPORARIES = SCRATCH[0x100]

SAVE_FLAGS = f"lahf; seto al; mov {_FLAGS}, ax"
RESTORE_FLAGS = f"mov ax, {_FLAGS}; add al, 127; sahf"


def lane(vector: Operand, size: int, index: str = "rsi") -> Operand:
    """The lane of a scratch vector whose number is in the register `index`."""
    return Operand("memory", size, f"{index}*{size}", vector.value)


def accumulator(size: int) -> str:
    return GENERAL_NAMES[size][0]


def extend(register: str, source: Operand, signed: bool) -> str:
    """Loads a lane into a 64-bit register."""
    if source.size == 8:
        return f"mov {register}, {source}"
    if source.size == 4:
        return f"movsxd {register}, {source}" if signed else f"mov e{register[1:]}, {source}"
    return f"{'movsx' if signed else 'movzx'} {register}, {source}"


def splat(register: str, value: int, size: int) -> str:
    """Fills an xmm register with lanes of `size` bytes."""
    pattern = value.to_bytes(size, "little") * (8 // size)
    low, high = (int.from_bytes(pattern[at : at + 4], "little") for at in (0, 4))
    return (
        f"mov {_CONSTANT.part(0, 4)}, {low}; mov {_CONSTANT.part(4, 4)}, {high};"
        f"movddup {register}, {_CONSTANT.part(0, 8)}"
    )


def sign_bits(register: str, size: int) -> str:
    return splat(register, 1 << (8 * size - 1), size)
