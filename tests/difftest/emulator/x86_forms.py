"""Every encoding of each x86 mnemonic, found by decoding the whole opcode space."""

import re
from collections import defaultdict
from functools import cache
from itertools import product
from typing import NamedTuple

import capstone

from difftest.emulator import Instruction
from difftest.emulator.x86.translator import base_mnemonic

_DECODER = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
_PREFIXES = (b"", b"\x66", b"\xf3", b"\xf2")
_ESCAPES = (b"", b"\x0f", b"\x0f\x38", b"\x0f\x3a")
_PREFIX_BYTES = {0x0F, 0x26, 0x2E, 0x36, 0x3E, *range(0x40, 0x50), 0x62, *range(0x64, 0x68)}
_PREFIX_BYTES |= {0xC4, 0xC5, 0xF0, 0xF2, 0xF3}
# Opcodes that Capstone shares with an ordinary mnemonic, and that no compiler emits: 64-bit
# absolute addresses, far pointers, and segment, control, debug and MMX registers.
_OUT_OF_SCOPE = re.compile(r"\b([c-gs]s|[cd]r\d+|mm\d)\b|\[0x\w{9,}\]")
RDI, RIP, INDEXED = "rdi", "rip", "indexed"


class Fields(NamedTuple):
    """The numbers of the registers in an encoding. `rm` may be a kind of address instead."""

    reg: int
    vvvv: int
    rm: int | str
    tail: bytes = b"\x40" * 8
    """Immediates, or the register that VEX keeps in one."""


class Opcode(NamedTuple):
    prefix: int
    table: int
    byte: int
    wide: int
    vex_length: int | None

    def encode(self, fields):
        reg, vvvv, rm, tail = fields
        addresses = {RDI: (0x07, b""), RIP: (0x05, b"\xaa" * 4), INDEXED: (0x44, b"\xaf\xf0")}
        modrm, rest = addresses.get(rm) or (0xC0 | rm & 7, b"")
        rxb = (reg >> 3) << 2 | (rm >> 3 if isinstance(rm, int) else 0)
        if self.vex_length is None:
            rex = bytes([0x40 | self.wide << 3 | rxb]) if self.wide or rxb else b""
            head = _PREFIXES[self.prefix] + rex + _ESCAPES[self.table]
        else:
            last = self.wide << 7 | (15 - vvvv) << 3 | self.vex_length << 2 | self.prefix
            head = bytes([0xC4 if self.table < 8 else 0x8F, (7 - rxb) << 5 | self.table, last])
        return head + bytes([self.byte, modrm | (reg & 7) << 3]) + rest + tail

    def decode(self, fields):
        code = self.encode(fields)
        for _, size, mnemonic, operands in _DECODER.disasm_lite(code, 0, 1):
            if not _OUT_OF_SCOPE.search(operands):
                return Instruction(0, code[:size], mnemonic, operands)
        return None


def _opcodes():
    for prefix, byte, wide in product(range(4), range(256), (0, 1)):
        for table in range(4):
            if table or byte not in _PREFIX_BYTES:
                yield Opcode(prefix, table, byte, wide, None)
        for table, length in product((1, 2, 3) if prefix else (1, 2, 3, 8, 9), (0, 1)):
            yield Opcode(prefix, table, byte, wide, length)


def _is_left_out(opcode, instruction, reg):
    """An undocumented alias of `test`, the string `cmpsd`, or a repeat prefix with no meaning."""
    if opcode.table == 0 and (opcode.byte == 0xA7 or (opcode.byte in (0xF6, 0xF7) and reg == 1)):
        return True
    if opcode.vex_length is not None or opcode.prefix < 2:
        return False
    if opcode.table == 0:
        return not instruction.mnemonic.startswith(("rep ", "pause"))
    unprefixed = next(_DECODER.disasm_lite(instruction.encoding[1:], 0, 1), None)
    return bool(unprefixed) and unprefixed[2] == instruction.mnemonic


def _may_be_extended(opcode):
    return opcode.table < 2 or opcode.byte == 0xF3


@cache
def opcodes_by_mnemonic():
    """Each opcode comes with the `reg` fields that give the mnemonic: some extend the opcode."""
    found = defaultdict(lambda: defaultdict(set))
    for opcode in _opcodes():
        for reg, rm in product(range(8) if _may_be_extended(opcode) else (1,), (3, INDEXED)):
            instruction = opcode.decode(Fields(reg, 0, rm))
            if instruction and not _is_left_out(opcode, instruction, reg):
                found[base_mnemonic(instruction)][opcode].add(reg)
    return found


# Distinct registers, each way of repeating one, and the registers that need a prefix bit.
_REGISTERS = [(1, 2, 3, 6), (1, 1, 1, 1), (1, 1, 2, 2), (1, 2, 1, 2), (0, 2, 2, 0), (9, 10, 11, 8)]
_REGISTERS += [(1, 2, RDI, 3), (7, 7, RDI, 7), (2, 1, INDEXED, 0), (1, 0, RIP, 2)]
_IMMEDIATES = [0, 1, 7, 8, 15, 16, 31, 32, 63, 64, 127, 128, 255]


def forms(mnemonic, rng):
    """Instructions of every encoding, with varied registers, addresses and immediates."""
    found = {}
    opcodes = opcodes_by_mnemonic()[mnemonic]
    for opcode, regs in opcodes.items():
        is_extended = _may_be_extended(opcode) and len(regs) < 8
        extensions = sorted(regs) if is_extended else [None]
        choices = list(product(_REGISTERS, extensions))
        for (reg, vvvv, rm, fourth), extension in choices * (4 if len(opcodes) <= 4 else 1):
            first = rng.choice([rng.choice(_IMMEDIATES), rng.randrange(32), rng.randrange(256)])
            fields = Fields(reg, vvvv, rm, bytes([first]) + rng.randbytes(7))
            for each in _attempts(fields, extension):
                instruction = opcode.decode(each)
                if instruction and base_mnemonic(instruction) == mnemonic:
                    if instruction.operands.count("mm") - instruction.operands.count("mmword") > 3:
                        tail = bytes([fourth << 4 | first & 15])
                        instruction = opcode.decode(each._replace(tail=tail))
                    found[instruction.encoding] = instruction
                    break
    return list(found.values())


def _attempts(fields, extension):
    """`reg` may be part of the opcode, and `vvvv` may have to be unused."""
    fields = fields if extension is None else fields._replace(reg=extension)
    return fields, fields._replace(vvvv=0)
