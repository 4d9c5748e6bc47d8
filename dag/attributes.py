"""What nodes carry besides their operands, and the phis that join their virtual registers."""

from __future__ import annotations

from typing import Literal, NamedTuple

from dag.abi import Piece
from dag.known_bits import KnownBits

BREAKPOINT = "breakpoint"
"""Marks a trap after which a debugger may go on."""


class Access(NamedTuple):
    """A load fills its result with zeros above `bytes`, and a store writes only that many."""

    bytes: int
    align: int
    volatile: bool = False
    invariant: bool = False
    """No store in the chain can change these bytes."""

    def part(self, offset: int, size: int) -> Access:
        align = min(self.align, offset & -offset) if offset else self.align
        return self._replace(bytes=size, align=align)


class Register(NamedTuple):
    """A machine register by its name, or a virtual one by its number."""

    name: str | int
    part: tuple[int, ...] = ()
    """Type legalisation splits a virtual register, and adds an index here each time."""
    used: int = -1
    """The bits that its reader looks at."""
    may_be_asserted: bool = False
    """Whether type legalisation may yet add what another block knows, and with that, poison."""

    @property
    def is_virtual(self) -> bool:
        return isinstance(self.name, int)

    @property
    def physical(self) -> str:
        """The name of one that is not virtual."""
        assert isinstance(self.name, str)
        return self.name

    def sub(self, index: int) -> Register:
        return Register(self.name, (*self.part, index), may_be_asserted=self.may_be_asserted)

    def __str__(self) -> str:
        return "%$"[not self.is_virtual] + ".".join(map(str, (self.name, *self.part)))


LiveBits = dict[str | int, dict[tuple[int, ...], KnownBits]]
"""What blocks know about the values that they hand on, by register and part."""


class Slot(NamedTuple):
    """Memory on the stack: a numbered local, or an offset into the arguments of a call."""

    area: Literal["local", "incoming", "outgoing"]
    position: int
    bytes: int
    align: int


class Call(NamedTuple):
    registers: tuple[str, ...]
    """Those that hold arguments."""
    results: tuple[Piece, ...]
    stack: Slot
    is_tail: bool = False
    """It takes the place of the return that follows it."""
    returns_twice: bool = False
    is_untracked: bool = False
    """The callee need not start with the mark of a branch target."""

    def __str__(self) -> str:
        return ", ".join(f"${name}" for name in self.registers)


class Branch(NamedTuple):
    """The numbers of the blocks to go to: if a condition holds, and if not."""

    targets: tuple[int, ...]
    condition: str = ""
    """Once a target has lowered the branch to one on its flags."""

    def __str__(self) -> str:
        return ", ".join([*filter(None, [self.condition]), *(f"%bb.{n}" for n in self.targets)])


class Permutation(NamedTuple):
    """The attribute of a node that one permuting instruction makes."""

    mask: tuple[int, ...]
    unit: int
    """The size of the instruction's elements, in bytes."""
    immediate: int = 0
    """Which of its choices the instruction makes."""
    written: str = ""
    """The numbers among its operands, if it has any."""

    def __str__(self) -> str:
        return self.written


class Phi(NamedTuple):
    """`block` reads a virtual register that takes the value of another on the way from `source`."""

    block: int
    register: int
    source: int
    incoming: int
