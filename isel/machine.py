"""Machine instructions, in virtual registers at first and in real ones after allocation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from dag.attributes import Slot
from ir.values import Global
from isel.rows import Row


@dataclass(eq=False)
class RegisterFile:
    names: tuple[str, ...]
    """Those that may be allocated, in order of preference."""
    bytes: int
    callee_saved: tuple[str, ...] = ()


@dataclass(eq=False)
class Virtual:
    number: int
    file: RegisterFile
    bytes: int

    def __str__(self) -> str:
        return f"%{self.number}"


Register = Virtual | str


class Memory(NamedTuple):
    """The sum of its parts. A symbol that is bytes is a constant in the function's pool."""

    base: Register | None = None
    index: Register | None = None
    scale: int = 1
    offset: int = 0
    symbol: Slot | Global | bytes | None = None


class Text(NamedTuple):
    """An operand that is written as it is, such as a condition code."""

    text: str


Operand = Virtual | str | int | Memory | Text | Global


@dataclass(eq=False)
class Instruction:
    row: Row
    result: Register | None = None
    operands: list[Operand] = field(default_factory=list)
    """One for each leaf of the row."""
    uses: list[tuple[Virtual, str]] = field(default_factory=list)
    """Values that it takes in certain registers without naming them, as a call does."""
    defines: list[tuple[Virtual, str]] = field(default_factory=list)
    targets: list[Block] = field(default_factory=list)
    """Where it may jump to. They follow the leaves as operands."""
    is_constant: bool = False
    """It can be repeated anywhere, in place of a reload."""
    mask: tuple[int, ...] | None = None
    """The elements that it picks from its first leaves, if it is a shuffle."""

    def reads(self) -> list[Virtual]:
        parts = (
            part
            for operand in self.operands
            for part in (
                (operand.base, operand.index) if isinstance(operand, Memory) else (operand,)
            )
        )
        return [part for part in parts if isinstance(part, Virtual)] + [
            value for value, _ in self.uses
        ]

    def writes(self) -> list[Virtual]:
        named = [self.result] if isinstance(self.result, Virtual) else []
        return named + [value for value, _ in self.defines]


@dataclass(eq=False)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list)
    phis: dict[Virtual, dict[Block, Virtual]] = field(default_factory=dict)

    @property
    def successors(self) -> list[Block]:
        return list(
            dict.fromkeys(block for jump in self.instructions[-2:] for block in jump.targets)
        )


@dataclass(eq=False)
class Function:
    symbol: Global
    blocks: list[Block]
