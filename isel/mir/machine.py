"""Machine instructions, in virtual registers at first and in real ones after allocation."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dag.attributes import Slot
from dag.node import Node, Op
from dag.types import CHAIN
from ir.values import Global
from isel.mir.frame_policy import Policy
from isel.patterns import Row

NOTHING = Row(None, CHAIN, "")
"""Defines or reads registers, and emits no code."""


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
    index: Register | None = None  # type: ignore[assignment]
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
    origin: Node | None = None
    """The selected node that it stands for."""
    moves: tuple[Virtual, ...] = ()
    """For a copy, a spill or a reload, the value, and any phi that it becomes."""
    unwinding: tuple[str, ...] = ()
    """The `.cfi_` directives that follow it, without that prefix. Registers have DWARF numbers."""

    @property
    def op(self) -> Op | None:
        """What it was selected for."""
        return self.row.root

    def pinned(self) -> list[tuple[Virtual, str]]:
        """The values that must be in certain registers."""
        fixed = (
            (self.operands[i], name) for i, name in self.row.fixed.items() if isinstance(i, int)
        )
        return [*self.uses, *((x, name) for x, name in fixed if isinstance(x, Virtual))]

    def grouped(self) -> list[Virtual]:
        """The values that its row's `group` is about."""
        group = self.row.group
        if group is None or group.first_leaf is None:
            return [value for value, _ in self.defines] if group else []
        leaves = self.operands[group.first_leaf :][: len(group.choices[0])]
        return [leaf for leaf in leaves if isinstance(leaf, Virtual)]

    def rename(self, new: Callable[[Virtual], Virtual]) -> None:
        """Replaces the values that it reads."""
        for position, operand in enumerate(self.operands):
            if isinstance(operand, Memory):
                base, index = (new(x) if isinstance(x, Virtual) else x for x in operand[:2])
                self.operands[position] = operand._replace(base=base, index=index)
            elif isinstance(operand, Virtual):
                self.operands[position] = new(operand)
        self.uses = [(new(value), name) for value, name in self.uses]

    def reads(self) -> list[Virtual]:
        found = []
        for operand in self.operands:
            if isinstance(operand, Virtual):
                found.append(operand)
            elif isinstance(operand, Memory):
                found += [part for part in operand[:2] if isinstance(part, Virtual)]
        return found + [value for value, _ in self.uses] if self.uses else found

    def writes(self) -> list[Virtual]:
        named = [self.result] if isinstance(self.result, Virtual) else []
        return named + [value for value, _ in self.defines]


@dataclass(eq=False)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list)
    phis: dict[Virtual, dict[Block, Virtual]] = field(default_factory=dict)
    loops: list[Block] = field(default_factory=list)
    """The headers of the loops around it, outermost first."""

    @property
    def jumps(self) -> list[Instruction]:
        return [jump for jump in self.instructions[-2:] if jump.targets]

    @property
    def successors(self) -> list[Block]:
        return list(dict.fromkeys(block for jump in self.jumps for block in jump.targets))

    def redirect(self, old: Block, new: Block) -> None:
        for jump in self.jumps:
            jump.targets = [new if block is old else block for block in jump.targets]


@dataclass(eq=False)
class Function:
    symbol: Global
    blocks: list[Block]
    outgoing: list[Slot] = field(default_factory=list)
    """The stack that its calls take arguments in."""
    policy: Policy = field(default_factory=Policy)

    def copy(self) -> Function:
        """One that later phases leave as it is."""
        twins = {block: Block(block.name) for block in self.blocks}
        for block, twin in twins.items():
            twin.instructions = [
                replace(x, operands=[*x.operands], targets=[twins[to] for to in x.targets])
                for x in block.instructions
            ]
            for phi, incoming in block.phis.items():
                twin.phis[phi] = {twins[source]: value for source, value in incoming.items()}
        return Function(self.symbol, list(twins.values()), self.outgoing, self.policy)

    def predecessors(self) -> dict[Block, list[Block]]:
        found: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in block.successors:
                found[successor].append(block)
        return found

    def loops(self) -> dict[Block, list[Block]]:
        """The blocks of each loop, by its header. An outer loop comes before an inner one."""
        found: dict[Block, list[Block]] = {}
        for block in self.blocks:
            for header in block.loops:
                found.setdefault(header, []).append(block)
        return found

    def innermost_loops(self) -> dict[Block, list[Block]]:
        outer = {header for block in self.blocks for header in block.loops[:-1]}
        return {header: body for header, body in self.loops().items() if header not in outer}
