"""Machine code with its constants and symbols, and how it decodes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple

import capstone

from difftest.architecture import Architecture
from difftest.emulator.errors import UnsupportedInstruction
from difftest.emulator.layout import IMAGE

TRAPS = {"x86-64": b"\xcc", "aarch64": b"\x00\x00\x20\xd4"}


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

    @cached_property
    def instructions(self) -> tuple[Instruction, ...]:
        return decode(self.architecture, self.code, self.address)


def padded(architecture: Architecture, code: bytes) -> bytes:
    """To whole cache lines, so that what follows keeps its alignment."""
    return code + TRAPS[architecture] * (-len(code) % 64 // len(TRAPS[architecture]))


@cache
def _decoder(architecture: Architecture) -> Any:
    if architecture == "x86-64":
        return capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    return capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)


def decode(architecture: Architecture, code: bytes, address: int = 0) -> tuple[Instruction, ...]:
    """Decodes all of `code`. Bytes that are no instruction are an error."""
    instructions = tuple(
        Instruction(at, code[at - address : at - address + size], mnemonic, operands)
        for at, size, mnemonic, operands in _decoder(architecture).disasm_lite(code, address)
    )
    decoded = instructions[-1].end - address if instructions else 0
    if decoded < len(code):
        raise UnsupportedInstruction(".byte " + ", ".join(map(hex, code[decoded : decoded + 8])))
    return instructions
