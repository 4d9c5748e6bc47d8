"""What an EVEX prefix says. Capstone mistakes some predicates, indices and scaled displacements,
so these are read from the bytes too."""

from __future__ import annotations

import re
from typing import NamedTuple

from bv import Rounding
from difftest.isa.x86.operands import Memory, Operand
from difftest.isa.x86.registers import GENERAL, MASKS, VECTORS, Register

ROUNDINGS: tuple[Rounding, ...] = ("roundeven", "floor", "ceil", "trunc")
"""As immediates and the prefix number them."""
DECORATIONS = re.compile(r" \{(k\d|z)\}|, \{(r[ndzu]-)?sae\}|\{1to\d+\}")
"""In the text of the operands."""

_COMPARISONS = {0x1E: ("ud", "uq"), 0x1F: ("d", "q"), 0x3E: ("ub", "uw"), 0x3F: ("b", "w")}
_INDEXED = re.compile(r"vp?(?:gather|scatter)([dq])\w+")
_PACKED = re.compile(r"vp?(compress|expand)\w+")


class Evex(NamedTuple):
    mask: Register | None
    zeroes: bool
    """Whether lanes that are masked off are cleared."""
    rounding: Rounding


class Prefix:
    def __init__(self, body: bytes) -> None:
        """The body is the instruction from the byte 0x62 on."""
        _, self._first, self._second, self._third, self._opcode, self._modrm = body[:6]
        self._rest, self._wide = body[6:], self._second >> 7
        self._length = 128 << (self._third >> 5 & 3)

    def is_valid(self, result: Operand) -> bool:
        """Later extensions use the bits that were reserved. Capstone passes over the upper bits of
        a mask register's number, on which a processor traps."""
        if isinstance(result, Register) and result.whole in MASKS and ~self._first & 0x90:
            return False
        zeroes_without_mask = self._third & 0x87 == 0x80
        has_rounding = self._third & 16 and self._modrm >> 6 == 3
        is_reserved = (
            self._first & 12 or not self._second & 4 or self._length > 512 and not has_rounding
        )
        return not is_reserved and not zeroes_without_mask

    def evex(self, text: str) -> Evex:
        mask = Register(MASKS[self._third & 7], 64) if self._third & 7 else None
        rounding = ROUNDINGS[self._third >> 5 & 3 if "-sae" in text else 0]
        return Evex(mask, bool(self._third >> 7), rounding)

    def comparison(self) -> str | None:
        """The mnemonic, if an immediate says how it compares."""
        table, prefix = self._first & 3, self._second & 3
        if (table, self._opcode) == (1, 0xC2):
            return "vcmp" + ("ps", "pd", "ss", "sd")[prefix]
        if table == 3 and self._opcode in _COMPARISONS:
            return "vpcmp" + _COMPARISONS[self._opcode][self._wide]
        return None

    def memory(self, mnemonic: str, width: int) -> Memory:
        """A displacement of one byte counts in units of what is accessed."""
        element, copies, indices = 32 << self._wide, 1, None
        if indexed := _INDEXED.fullmatch(mnemonic):
            indices = max(self._length // (2 if indexed[1] == "d" and self._wide else 1), 128)
            width = unit = element
        elif _PACKED.fullmatch(mnemonic):
            unit = 8 << self._wide if mnemonic[-1] in "bw" else element
        elif self._third & 16:
            unit, copies = element, self._copies(mnemonic)
            width = unit * copies
        else:
            unit = width
        terms, size, rest, is_relative = self._address(indices)
        displacement = int.from_bytes(rest[:size], "little", signed=True)
        scale = unit // 8 if size == 1 else 1
        return Memory(width, terms, displacement * scale, is_relative, copies)

    def _copies(self, mnemonic: str) -> int:
        widens = re.fullmatch(r"vcvtt?(u?dq2pd|ps2(pd|u?qq))", mnemonic)
        return self._length // (64 if self._wide or widens else 32)

    def _address(
        self, indices: int | None
    ) -> tuple[tuple[tuple[Register, int], ...], int, bytes, bool]:
        """The terms, the size of the displacement, the bytes from that on, and whether it is
        relative. `indices` is the width of a vector of them."""
        mode, base, rest = self._modrm >> 6, self._modrm & 7, self._rest
        has_index, index_terms = base == 4, []
        if has_index:
            sib, rest = rest[0], rest[1:]
            base, index = sib & 7, sib >> 3 & 7 | (~self._first & 64) >> 3
            if indices:
                vector = VECTORS[index | (~self._third & 8) << 1]
                index_terms.append((Register(vector, indices), 1 << (sib >> 6)))
            elif index != 4:
                index_terms.append((Register(GENERAL[index], 64), 1 << (sib >> 6)))
        if (mode, base) == (0, 5):
            return tuple(index_terms), 4, rest, not has_index
        register = Register(GENERAL[base | (~self._first & 32) >> 2], 64)
        return ((register, 1), *index_terms), (0, 1, 4)[mode], rest, False
