"""Jumps and absolute addresses in generated x86 code."""

from __future__ import annotations

import re

from difftest.emulator.code import Code, Jump

CONDITIONS = (
    "o",
    "no",
    "b",
    "ae",
    "e",
    "ne",
    "be",
    "a",
    "s",
    "ns",
    "p",
    "np",
    "l",
    "ge",
    "le",
    "g",
)

# The opcode of each jump, and the size of its distance.
_JUMPS = {
    "jmp": (b"\xe9", 4),
    "loop": (b"\xe2", 1),
    "jrcxz": (b"\xe3", 1),
    **{f"j{name}": (bytes([0x0F, 0x80 + n]), 4) for n, name in enumerate(CONDITIONS)},
}
JUMP_BYTES = 5


def _int32(value: int) -> bytes:
    return value.to_bytes(4, "little", signed=True)


def with_absolute_address(encoding: bytes, displacement: int, address: int) -> bytes:
    """Replaces the operand `[rip + displacement]`. Keystone cannot spell an absolute address."""
    at = encoding.index(_int32(displacement), 2)
    while encoding[at - 1] & 0xC7 != 0x05:
        at = encoding.index(_int32(displacement), at + 1)
    modrm_and_sib = bytes([encoding[at - 1] - 1, 0x25])
    return encoding[: at - 1] + modrm_and_sib + _int32(address) + encoding[at + 4 :]


class X86Code(Code):
    """Here `[rip + n]` means the absolute address n."""

    architecture = "x86-64"

    def jump(self, head: str, label: str) -> Jump | None:
        if head not in _JUMPS:
            return None
        opcode, width = _JUMPS[head]
        size = len(opcode) + width
        return Jump(
            label, size, lambda to: opcode + (to - size).to_bytes(width, "little", signed=True)
        )

    def make_movable(self, line: str, encoding: bytes) -> bytes:
        if operand := re.search(r"\[rip (.) (\d+)\]", line):
            address = int(operand[1] + operand[2])
            return with_absolute_address(encoding, address, address)
        return encoding
