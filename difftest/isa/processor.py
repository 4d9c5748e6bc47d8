"""What an instruction's meaning is written against."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, MutableMapping
from dataclasses import dataclass
from typing import Literal

from bv import TRUE, Term


class NotModelled(Exception):
    """The instruction, or this form of it, has no definition."""


class Processor(ABC):
    """Each effect happens, in the order of the calls, for the inputs where `when` holds."""

    registers: MutableMapping[str, Term]
    """Whole registers, and flags, by the names in `InstructionSet.registers`."""

    @abstractmethod
    def load(self, address: Term, size: int, when: Term = TRUE) -> Term:
        """So many bytes. Where `when` is false, nothing is touched and they may be anything."""

    @abstractmethod
    def store(self, address: Term, value: Term, when: Term = TRUE) -> None: ...

    @abstractmethod
    def require_aligned(self, address: Term, alignment: int, when: Term = TRUE) -> None:
        """Faults unless the address is a multiple of this power of two."""

    @abstractmethod
    def fault(self, cause: Literal["divide", "trap"], when: Term = TRUE) -> None: ...

    @abstractmethod
    def jump(self, target: Term, when: Term = TRUE) -> None:
        """An instruction's last effect. Without it, the next instruction follows."""

    @abstractmethod
    def unspecified(self, width: int) -> Term:
        """Bits that the manual leaves open."""

    def assumed(self, value: Term) -> Term:
        """What the emulator takes open bits to be. An engine may use it, and a proof may not."""
        return self.unspecified(value.width)


Meaning = Callable[[Processor], None]


@dataclass(frozen=True)
class InstructionSet:
    registers: Mapping[str, int]
    """The width in bits of each whole register and flag."""
    views: Mapping[str, tuple[str, int]]
    """For each name by which a value is passed, such as `xmm0`, the whole register and how many of
    its low bits are meant."""
    stack_pointer: str
    link_register: str | None
    """Without one, the return address is on the stack."""
    callee_saved: tuple[str, ...]
    """Names of views."""
    meaning: Callable[[bytes, int], Meaning]
    """Of one instruction's encoding, at an address. Either step may raise `NotModelled`."""
    unchanging: tuple[str, ...] = ()
    """Whole registers that no code writes."""
