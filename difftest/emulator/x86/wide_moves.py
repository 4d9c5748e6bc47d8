"""Loads and stores of zmm and mask registers, for `assemble`. Keystone must not be given them."""

from __future__ import annotations

import struct

_R11_AND_32_BITS = 0x83
"""ModRM, with a displacement that is not scaled."""


def wide_move(register: str, offset: int, stores: bool = False) -> str:
    """`vmovups` or `kmovq`, between the register and so many bytes past r11."""
    number = int(register.lstrip("zmk"))
    if register[0] == "k":
        head = [0xC4, 0xC1, 0xF8, 0x90 + stores]
    else:
        head = [0x62, 0xD1 ^ (number & 8) << 4 ^ number & 16, 0x7C, 0x48, 0x10 + stores]
    encoding = bytes([*head, _R11_AND_32_BITS | (number & 7) << 3]) + struct.pack("<i", offset)
    return f".encoded {encoding.hex()}"
