"""What a target gives to the code generator."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from dag import ops
from dag.abi import Places
from dag.machine import COMMON_VECTOR, Improvement, Intrinsic
from dag.node import Node, Op
from dag.rules import Rule
from dag.types import CHAIN, FLAGS, ValueType
from ir.types import FunctionType
from ir.values import Attributes
from isel.asm.assembly import Printer
from isel.mir import machine
from isel.patterns import Match, Row
from isel.shuffles.search import ShuffleSearch

_STRUCTURAL = {
    *(ops.ENTRY, ops.CONSTANT, ops.FRAME_INDEX, ops.GLOBAL_ADDRESS, ops.SHUFFLE, ops.FREEZE),
    *(ops.COPY_FROM_REG, ops.COPY_TO_REG, ops.KEEP, ops.ASSERT_ZEXT, ops.ASSERT_SEXT),
    ops.LANE_ADDRESSES,
}


class Address(NamedTuple):
    """An address as one instruction can form it. The symbol is a FrameIndex or a GlobalAddress."""

    base: Node | None = None
    index: Node | None = None  # type: ignore[assignment]
    scale: int = 1
    offset: int = 0
    symbol: Node | None = None


class Target(ABC):
    """Also serves the DAG as its `Machine`."""

    architecture: str
    improvements: Mapping[str, Improvement]
    features: frozenset[str]
    vector_sizes: tuple[int, ...]
    returned_pointer: str | None
    rules: Sequence[Rule]
    """Its combines and lowerings. They are tried before the generic ones."""
    shuffles: ShuffleSearch
    jump: Row
    printer: Printer
    conventions: tuple[str, ...] = ("ccc", "fastcc")
    """The names under which IR may ask for `places`."""
    loads_slowly = False
    """Whether a load takes several times as long to issue as other instructions."""

    @abstractmethod
    def rows(self) -> Iterable[Row]:
        """The instructions that its features allow."""

    @abstractmethod
    def places(
        self, signature: FunctionType, parameters: Sequence[Attributes], result: Attributes
    ) -> Places: ...

    @abstractmethod
    def is_vector_register(self, name: str) -> bool: ...

    def whole_register(self, name: str) -> str:
        return name

    @abstractmethod
    def intrinsic(self, name: str) -> Intrinsic | None: ...

    @abstractmethod
    def address(self, node: Node, size: int) -> Address:
        """For an access of so many bytes."""

    @abstractmethod
    def register_file(self, type_: ValueType) -> machine.RegisterFile: ...

    @abstractmethod
    def allocatable(self, name: str) -> str:
        """The name in its register file of a register that a calling convention names."""

    @abstractmethod
    def move(
        self, value: machine.Virtual, to: str | machine.Memory, source: str | machine.Memory
    ) -> machine.Instruction:
        """A copy, a spill or a reload. It leaves the flags alone."""

    @abstractmethod
    def opposite(self, condition: str) -> str:
        """The condition code of the branch that is taken when this one is not."""

    @abstractmethod
    def add_frame(self, function: machine.Function, places: Places) -> None:
        """Lays out the frame, and adds the prologue and the epilogues."""

    @abstractmethod
    def finish(self, function: machine.Function, places: Places) -> None:
        """After allocation: adds the frame, and runs the target's peepholes."""

    def reserved(self, function: machine.Function) -> set[str]:
        """The registers that this function must not allocate."""
        return set()

    @cached_property
    def table(self) -> dict[tuple[Op, ValueType], list[Row]]:
        table: dict[tuple[Op, ValueType], list[Row]] = {}
        for row in self.rows():
            assert row.root is not None
            table.setdefault((row.root, row.type), []).append(row)
        for rows in table.values():
            if len(rows) > 1:
                rows.sort(key=lambda row: -row.specificity)
        return table

    def matches(self, node: Node) -> Iterable[tuple[Row, Match]]:
        rows = self.table.get((node.op, node.type), ())
        return ((row, found) for row in rows if (found := row.match(node)) is not None)

    def candidates(self, node: Node) -> Iterable[tuple[Row, Match]]:
        """What to select, best first. A target may add forms that it derives from its rows."""
        return self.matches(node)

    def is_legal_type(self, type_: ValueType) -> bool:
        if type_.is_vector:
            return type_.size in self.vector_sizes and type_.has_regular_lanes and type_.bits <= 64
        return type_.bits in (32, 64) or type_ in (CHAIN, FLAGS)

    def is_legal(self, node: Node) -> bool:
        if node.op in _STRUCTURAL or (node.op is ops.BITCAST and node.type.is_vector):
            return True
        for row in self.table.get((node.op, node.type), ()):  # noqa: SIM110 (for speed)
            if row.match(node) is not None:
                return True
        return False

    def has(self, op: Op, type_: ValueType) -> bool:
        if not type_.has_regular_lanes or type_.bits > 64:
            return False
        if type_.is_vector:
            type_ = type_.with_size(COMMON_VECTOR)
        rows = self.table.get((op, type_), ())
        return any(row.specificity == 1 for row in rows)

    def shuffle_cost(self, sizes: Sequence[int], mask: Sequence[int], limit: int | None) -> int:
        return self.shuffles.cost(sizes, mask, limit)
