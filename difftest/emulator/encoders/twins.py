"""Instructions that Keystone lacks. It encodes a twin, whose bytes differ in a few bits."""

from __future__ import annotations

import re
from typing import NamedTuple


class Twin(NamedTuple):
    statement: str
    byte: int
    flips: int

    def mend(self, encoding: bytes) -> bytes:
        mended = bytearray(encoding)
        mended[self.byte] ^= self.flips
        return bytes(mended)


_DOT_PRODUCTS = {"udot": "mls", "sdot": "mla"}


def twin_of(statement: str) -> Twin | None:
    mnemonic, _, operands = statement.partition(" ")
    if mnemonic == "vpclmulqdq" and "ymm" in operands:
        return Twin(f"vmpsadbw {operands}", 3, 0x42 ^ 0x44)
    if mnemonic in ("pmull", "pmull2") and ".1q" in operands:
        narrow = operands.replace(".1q", ".8h").replace(".1d", ".8b").replace(".2d", ".16b")
        return Twin(f"{mnemonic} {narrow}", 2, 0xC0)
    if mnemonic in _DOT_PRODUCTS and "[" not in operands:
        words = re.sub(r"\.(8|16)b", lambda found: f".{int(found[1]) // 4}s", operands)
        return Twin(f"{_DOT_PRODUCTS[mnemonic]} {words}", 2, 0x20)
    return None
