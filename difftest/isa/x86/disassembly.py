"""Capstone's text for an instruction. For some that it does not know, it is shown a twin."""

from __future__ import annotations

import re
from typing import NamedTuple

import capstone

_DECODER = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
_SEGMENT_OR_SIZE = rb"[\x26\x2e\x36\x3e\x64\x65\x67]*"
_VEX = re.compile(_SEGMENT_OR_SIZE + rb"\xc4(.)(.)(.)", re.DOTALL)
_EVEX = re.compile(_SEGMENT_OR_SIZE + rb"\x62(.)(.)(.)(.)", re.DOTALL)
_PRODUCTS = {
    (0, 0x50): "vpdpbusd",
    (0, 0x51): "vpdpbusds",
    (0, 0x52): "vpdpwssd",
    (0, 0x53): "vpdpwssds",
    (1, 0xB4): "vpmadd52luq",
    (1, 0xB5): "vpmadd52huq",
}
"""AVX-VNNI and AVX-IFMA, by W and opcode. Their operands are those of `vpshufb`, opcode 0."""


class Text(NamedTuple):
    size: int
    mnemonic: str
    operands: str


def disassemble(code: bytes) -> Text | None:
    """The first instruction."""
    return _known(code) or _vex_twin(code) or _masked_twin(code)


def _known(code: bytes) -> Text | None:
    return next((Text(*each[1:]) for each in _DECODER.disasm_lite(code, 0, 1)), None)


def _with_byte(code: bytes, at: int, byte: int) -> bytes:
    return code[:at] + bytes([byte]) + code[at + 1 :]


def _vex_twin(code: bytes) -> Text | None:
    if head := _VEX.match(code):
        first, second, opcode = b"".join(head.groups())
        name = _PRODUCTS.get((second >> 7, opcode))
        if name and (first & 31, second & 3) == (2, 1):
            twin = _known(_with_byte(code, head.start(3), 0))
            return twin and twin._replace(mnemonic=name)
    return None


def _masked_twin(code: bytes) -> Text | None:
    """Some forms of `vcvtqq2ps` are known only with a mask."""
    if (head := _EVEX.match(code)) and not head[3][0] & 0x87:
        twin = _known(_with_byte(code, head.start(3), head[3][0] | 1))
        if twin and twin.mnemonic == "vcvtqq2ps":
            return twin._replace(operands=twin.operands.replace(" {k1}", ""))
    return None


def extension_of_unknown(code: bytes) -> str | None:
    """What bytes that cannot be disassembled belong to, going by their table and opcode."""
    if head := _EVEX.match(code):
        first, second, _, opcode = b"".join(head.groups())
        table, prefix = first & 7, second & 3
        if table in (4, 7) or first & 8 or not second & 4:
            return "APX"
        if table == 2 and prefix >= 2 and opcode in (0x52, 0x72):
            return "AVX512-BF16"
        if (table, prefix, opcode) == (2, 3, 0x68):
            return "AVX512-VP2INTERSECT"
        is_half = table in (5, 6) or table == 3 and prefix != 1
        return "AVX512-FP16 or AVX10.2" if is_half else "AVX10.2 or APX"
    if (head := _VEX.match(code)) and head[1][0] & 31 == 2:
        opcode = head[3][0]
        if opcode in (0x48, 0x49, 0x4A, 0x4B, 0x5C, 0x5E, 0x6C):
            return "AMX"
        if opcode in (0x72, 0xB0, 0xB1):
            return "AVX-NE-CONVERT"
        if opcode in (0x50, 0x51, 0xD2, 0xD3):
            return "AVX-VNNI-INT8 or INT16"
    return None
