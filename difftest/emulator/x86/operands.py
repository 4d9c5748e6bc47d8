"""Operands, read from Capstone's text. A vector register is a place in memory like any other."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import cycle
from typing import Literal, NamedTuple

from difftest.emulator.layout import VECTOR_FILE, X87_FILE
from difftest.emulator.registers import X86

_OLD_REGISTERS = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di")
GENERAL = (*(f"r{name}" for name in _OLD_REGISTERS), *(f"r{n}" for n in range(8, 16)))
GENERAL_NAMES = {
    8: GENERAL,
    4: (*(f"e{name}" for name in _OLD_REGISTERS), *(f"{name}d" for name in GENERAL[8:])),
    2: (*_OLD_REGISTERS, *(f"{name}w" for name in GENERAL[8:])),
    1: (
        *(f"{name.removesuffix('x')}l" for name in _OLD_REGISTERS),
        *(f"{name}b" for name in GENERAL[8:]),
        *("ah", "ch", "dh", "bh"),
    ),
}
_GENERAL_SIZES = {name: size for size, names in GENERAL_NAMES.items() for name in names}
SIZE_NAMES = {
    1: "byte",
    2: "word",
    4: "dword",
    8: "qword",
    10: "tbyte",
    16: "xmmword",
    32: "ymmword",
}
WHOLE_REGISTERS = {
    **{x: whole for names in GENERAL_NAMES.values() for x, whole in zip(names, cycle(GENERAL))},
    **{x: whole for width in X86.prefixes for x, whole in zip(X86.names(width), X86.names())},
}
_SIZES = {name: size for size, name in SIZE_NAMES.items()}

_VECTORS = {name: (n, width) for width in X86.prefixes for n, name in enumerate(X86.names(width))}
_MEMORY = re.compile(r"(?:(\w+) ptr )?(?:[cdes]s:)?\[(.*)\]")


class Operand(NamedTuple):
    kind: Literal["general", "vector", "memory", "immediate"]
    size: int
    registers: str = ""
    """A general register, or what an address adds to `value`. With none, an address is absolute."""
    value: int = 0

    def part(self, offset: int, size: int) -> Operand:
        """Some bytes of a vector register or of memory."""
        return Operand(self.kind, size, self.registers, self.value + offset)

    def half(self, half: int) -> Operand:
        """128 bits of a 256-bit operand. A smaller one serves both halves."""
        return self.part(16 * half, 16) if self.size == 32 else self

    def resized(self, size: int) -> Operand:
        if self.kind != "general":
            return self.part(0, size)
        number = GENERAL_NAMES[self.size].index(self.registers)
        return Operand("general", size, GENERAL_NAMES[size][number])

    @property
    def address(self) -> str:
        """`rip` marks an absolute address, which `X86Code` encodes as one."""
        return f"[{self.registers or 'rip'} {'-' if self.value < 0 else '+'} {abs(self.value)}]"

    def __str__(self) -> str:
        if self.kind == "general":
            return self.registers
        if self.kind == "immediate":
            return str(self.value)
        return f"{SIZE_NAMES[self.size]} ptr {self.address}"


def absolute(address: int, size: int = 8) -> Operand:
    return Operand("memory", size, "", address)


def vector_register(number: int, size: int = X86.width) -> Operand:
    return Operand("vector", size, "", VECTOR_FILE + X86.width * number)


def x87_register(number: int) -> Operand:
    return absolute(X87_FILE + 8 * number)


@lru_cache(maxsize=4096)
def parse_operand(text: str) -> Operand | None:
    """None for what the emulator lacks: MMX, segments and system registers."""
    if text in _GENERAL_SIZES:
        return Operand("general", _GENERAL_SIZES[text], text)
    if text in _VECTORS:
        return vector_register(*_VECTORS[text])
    if text.startswith("st("):
        return x87_register(int(text[3]))
    if text.lstrip("-")[:1].isdigit() and ":" not in text:
        return Operand("immediate", 0, value=int(text, 0))
    memory = _MEMORY.fullmatch(text)
    if not memory or (memory[1] and memory[1] not in _SIZES) or "eip" in text:
        return None
    terms = memory[2].replace(" - ", " + -").split(" + ")
    value = int(terms.pop(), 0) if terms[-1].lstrip("-")[0].isdigit() else 0
    registers = " + ".join(term for term in terms if term[1:3] != "iz")
    return Operand("memory", _SIZES.get(memory[1], 0), registers, value - (value >= 2**63) * 2**64)
