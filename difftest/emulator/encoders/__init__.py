"""What turns statements into bytes: Keystone where it is installed, and LLVM elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Protocol

from difftest.architecture import Architecture


class Encoder(Protocol):
    def require(self) -> None:
        """Raises an error that says what to install, if nothing can be encoded."""

    def encode(self, architecture: Architecture, lines: Sequence[str], address: int) -> bytes:
        """Each line is a label, an instruction or a directive, and all lie in one section."""

    def mend(self, statement: str, encoding: bytes) -> bytes:
        """An instruction's bytes, given its share of what `encode` returned."""


@cache
def encoder() -> Encoder:
    try:
        from difftest.emulator.encoders import keystone
    except ImportError:
        from difftest.emulator.encoders import llvm

        return llvm
    return keystone
