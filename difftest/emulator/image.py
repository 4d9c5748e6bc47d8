"""Machine code with its constants and symbols, and how it decodes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

import capstone

from difftest.architecture import Architecture
from difftest.emulator.errors import UnsupportedInstruction
from difftest.emulator.layout import IMAGE

TRAPS = {"x86-64": b"\xcc", "aarch64": b"\x00\x00\x20\xd4"}
_LONGEST = 15


class Instruction(NamedTuple):
    """In Capstone's spelling, which on x86 is Intel syntax."""

    address: int
    encoding: bytes
    mnemonic: str
    operands: str

    @property
    def end(self) -> int:
        return self.address + len(self.encoding)

    def __str__(self) -> str:
        return f"{self.mnemonic} {self.operands}".rstrip()


@dataclass(frozen=True)
class Image:
    """`code` lies at `address`, and the read-only `data` straight after it."""

    architecture: Architecture
    code: bytes
    data: bytes = b""
    symbols: Mapping[str, int] = field(default_factory=dict)
    address: int = IMAGE.start
    tested: range = IMAGE
    """The code that is under test, without what was supplied for it to call."""
    passes_zmm: bool = False
    """Its callers may need AVX-512 although none of its instructions does."""

    @cached_property
    def instructions(self) -> tuple[Instruction, ...]:
        return decode(self.architecture, self.code, self.address)

    @cached_property
    def has_avx512(self) -> bool:
        is_x86 = self.architecture == "x86-64"
        return self.passes_zmm or is_x86 and any(map(is_avx512, self.instructions))


def is_evex(instruction: Instruction) -> bool:
    return instruction.encoding.lstrip(b"\x26\x2e\x36\x3e\x64\x65\x67")[:1] == b"\x62"


def is_avx512(instruction: Instruction) -> bool:
    """Of an x86 instruction."""
    return instruction.mnemonic[0] == "k" or is_evex(instruction)


def padded(architecture: Architecture, code: bytes) -> bytes:
    """To whole cache lines, so that what follows keeps its alignment."""
    return code + TRAPS[architecture] * (-len(code) % 64 // len(TRAPS[architecture]))


@cache
def _decoder(architecture: Architecture) -> Any:
    if architecture == "x86-64":
        return capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    return capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)


@lru_cache(maxsize=8)
def decode(architecture: Architecture, code: bytes, address: int = 0) -> tuple[Instruction, ...]:
    """Decodes all of `code`. Bytes that are no instruction are an error."""
    found, done = list[Instruction](), 0
    while done < len(code):
        for at, size, *text in _decoder(architecture).disasm_lite(code[done:], address + done):
            found.append(Instruction(at, code[done : done + size], *text))
            done += size
        if done < len(code):
            found.append(_unknown(architecture, code[done : done + _LONGEST], address + done))
            done += len(found[-1].encoding)
    return tuple(found)


def _unknown(architecture: Architecture, code: bytes, address: int) -> Instruction:
    """What Capstone stops at."""
    text = ".byte " + ", ".join(map(hex, code[:8]))
    if architecture == "x86-64":
        from difftest.isa.x86.disassembly import disassemble, extension_of_unknown

        if found := disassemble(code):
            return Instruction(address, code[: found.size], found.mnemonic, found.operands)
        raise UnsupportedInstruction(text, extension_of_unknown(code))
    raise UnsupportedInstruction(text)
