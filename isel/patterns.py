"""An instruction is a row: the nodes that it stands for, and how it is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple, TypedDict

from dag import ops
from dag.attributes import BREAKPOINT
from dag.machine import INSTRUCTION
from dag.node import POISON, UNDEF, Node, Op
from dag.types import CHAIN, ValueType
from ir.values import Global

Immediate = Callable[[Node], int | str | Global | None]
"""What to write for a node, or None if it cannot be written."""


class Wildcard(Enum):
    """A leaf that matches every node."""

    ANY = auto()
    """In a register."""
    ADDRESS = auto()
    ITSELF = auto()
    """As the only leaf: the matched node, as an address."""


ANY, ADDRESS, ITSELF = Wildcard.ANY, Wildcard.ADDRESS, Wildcard.ITSELF
Leaf = Wildcard | ValueType | Immediate
"""A type matches a register of that type."""
Pattern = tuple[Op, *tuple["Subpattern", ...]]
"""An operation and its operands, chains aside. Leaves are numbered from 0, in order. Any that
follow the operands are given the node itself."""
Subpattern = Pattern | Leaf
RECUT = Op("recut", bitwise=True)
"""As an operation around one pattern: that pattern's register, seen with any lanes."""
Match = list[Node | int | str | Global]
"""What each leaf matched."""
RESULT = "d"
Fixed = Mapping[int | str, str]
"""The registers that leaves, or RESULT, must be in."""
PLACEHOLDER = re.compile(r"\{(d|\d)(?::([^}/]*)(?:/(\d+))?)?\}")
"""`{1:x/16}` is leaf 1, as an `x` register or as 16 bytes of memory. `{d:x}` is the result."""


class Group(NamedTuple):
    """Leaves, or several results, whose registers must together be one of some choices."""

    choices: tuple[tuple[str, ...], ...]
    first_leaf: int | None = None
    result: int = 0
    """Which result the row's node is. Nodes that differ only in this share the instruction."""


@dataclass(eq=False)
class Row:
    pattern: Pattern | None
    """None for an instruction that is not selected but inserted, such as a spill."""
    type: ValueType
    asm: str
    """Instructions, separated by `;`. With none, the result is leaf 0's register."""
    tied: int | None = None
    """The leaf whose register the result overwrites."""
    overwrites_any: bool = False
    """It has a form that overwrites each of its leaves, and needs a copy for any other result."""
    commutes: bool = False
    """Leaves 0 and 1 may change places."""
    when: Callable[[Node], bool] | None = None
    immediate: Immediate | None = None
    """One more leaf, taken from the matched node itself."""
    fixed: Fixed = field(default_factory=dict)
    group: Group | None = None
    clobbers: tuple[str, ...] = ()
    out_of_reach: tuple[str, ...] = ()
    """The registers that its encoding cannot name."""
    alignment: int = 1
    """What a memory operand needs."""
    cost: int = INSTRUCTION
    keeps_flags: bool = False
    """It leaves the condition flags as they are."""
    writes_early: bool = False
    """The result is written before the last leaf is read."""
    extension: str = ""
    """What an assembler has to be told to allow, before it takes the instruction."""

    @property
    def root(self) -> Op | None:
        """The operation that it is selected for."""
        return self.pattern[0] if self.pattern else None

    @property
    def specificity(self) -> int:
        """A row that covers more nodes is tried first."""
        return _specificity(self.pattern) if self.pattern else 0

    @cached_property
    def op(self) -> Op:
        """Stands for the row in a selected DAG."""
        mnemonics = [line.split()[0] for line in self.asm.split(";") if line]
        return Op(re.sub(r"\{.*?\}", "CC", "_".join(mnemonics)).upper() or "COPY")

    @cached_property
    def memory_bytes(self) -> dict[int, int]:
        """The leaves that may be memory, and how much of it is read."""
        return {int(leaf): int(size) for leaf, _, size in PLACEHOLDER.findall(self.asm) if size}

    @cached_property
    def leaves(self) -> list[Leaf]:
        written = _leaves(self.pattern) if self.pattern else ()
        return [ADDRESS if leaf is ITSELF else leaf for leaf in written]

    def match(self, node: Node) -> Match | None:
        if self.pattern is None or (self.when is not None and not self.when(node)):
            return None
        found = _match(self.pattern, node)
        if found is None or self.immediate is None:
            return found
        extra = self.immediate(node)
        return None if extra is None else [*found, extra]


class RowOptions(TypedDict, total=False):
    """The fields of a row that a target's table hands on as they are."""

    tied: int | None
    overwrites_any: bool
    commutes: bool
    when: Callable[[Node], bool] | None
    immediate: Immediate | None
    fixed: Fixed
    group: Group | None
    clobbers: tuple[str, ...]
    cost: int
    writes_early: bool
    extension: str


def symbol(node: Node) -> Global | None:
    """The `Immediate` of a direct call."""
    return node.symbol if node.op is ops.GLOBAL_ADDRESS else None


def breakpoint_mark(trap: Node) -> str | None:
    """The `Immediate` of a trap after which a debugger may go on."""
    return BREAKPOINT if trap.attr == BREAKPOINT else None


def accesses(size: int, align: int = 1) -> Callable[[Node], bool]:
    return lambda node: node.access.bytes == size and node.access.align >= align


def has_immediate(value: int) -> Callable[[Node], bool]:
    return lambda node: node.immediate == value


def lane_of(node: Node) -> int:
    return node.immediate


def is_same_register(node: Node) -> bool:
    """Whether a vector is its operand, seen with other lanes or at another size."""
    if node.op is ops.SHUFFLE and len(node.operands) == 1:
        return all(entry in (lane, UNDEF, POISON) for lane, entry in enumerate(node.mask))
    return node.op is ops.BITCAST and node.type.is_vector


def _leaves(pattern: Pattern) -> Iterator[Leaf]:
    for child in pattern[1:]:
        yield from _leaves(child) if isinstance(child, tuple) else [child]


def _specificity(pattern: Pattern) -> int:
    return 1 + sum(
        _specificity(child) if isinstance(child, tuple) else callable(child) or child is ITSELF
        for child in pattern[1:]
    )


def _match(pattern: Pattern, node: Node) -> Match | None:
    if node.op is not pattern[0]:
        return None
    if pattern[-1] is ITSELF:
        return [node]
    operands = [operand for operand in node.operands if operand.type is not CHAIN]
    for order in (operands, operands[::-1]) if node.op.commutes else (operands,):
        found: Match = []
        for child, operand in zip(pattern[1:], chain(order, repeat(node))):
            part = _match_operand(child, operand)
            if part is None:
                break
            found += part
        else:
            return found
    return None


def _match_operand(pattern: Subpattern, node: Node) -> Match | None:
    if isinstance(pattern, tuple):
        while (pattern[0].bitwise or pattern[0].picks) and is_same_register(node):
            node = node.operands[0]
        if pattern[0] is not RECUT:
            return _match(pattern, node)
        inner = pattern[-1]
        assert isinstance(inner, tuple)
        return _match(inner, node)
    if callable(pattern):
        value = pattern(node)
        return None if value is None else [value]
    return None if isinstance(pattern, ValueType) and node.type is not pattern else [node]
