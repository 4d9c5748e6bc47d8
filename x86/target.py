"""Puts the x86 target together, for one set of features."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

from dag import ops
from dag.abi import Places
from dag.machine import Intrinsic
from dag.node import Node, Op
from dag.rules import Rule
from dag.types import ValueType
from ir.types import FunctionType
from ir.values import Attributes
from isel.mir import layout, machine
from isel.patterns import Row
from isel.shuffles.search import ShuffleSearch
from isel.target import Address, Target
from x86 import (
    calls,
    convention,
    copies,
    floats,
    instructions,
    masked,
    moves,
    nodes,
    registers,
    scalars,
    shuffles,
)
from x86.addresses import address_of
from x86.intrinsics import find_intrinsic
from x86.intrinsics.generic import IMPROVEMENTS
from x86.intrinsics.instructions import add_intrinsic_rows
from x86.peepholes import break_false_dependences, drop_needless_clearing, merge_copies_into_lea
from x86.permutes import Builder
from x86.printing import Printer
from x86.prologue import add_frame
from x86.rules import RULES
from x86.table import Table

_ROW_GROUPS = (
    instructions.add_integer_rows,
    instructions.add_shift_rows,
    instructions.add_logic_rows,
    floats.add_float_rows,
    floats.add_fused_rows,
    floats.add_conversion_rows,
    instructions.add_xop_rows,
    add_intrinsic_rows,
    moves.add_memory_rows,
    moves.add_lane_rows,
    moves.add_broadcast_rows,
    scalars.add_scalar_rows,
    calls.add_call_rows,
    masked.add_masked_rows,
)
_PACKS = {
    ops.TRUNCATE_SSAT_S: [nodes.PACKSS],
    ops.TRUNCATE_SSAT_U: [nodes.PACKUS],
    ops.TRUNCATE_USAT_U: [],
}
"""What does each saturating truncation, short of AVX-512."""


class X86(Target):
    architecture = "x86"
    improvements = IMPROVEMENTS
    returned_pointer = "rax"
    jump = scalars.JUMP
    printer = Printer()
    conventions = (*Target.conventions, "x86_64_sysvcc")
    rules: Sequence[Rule] = (*RULES, *calls.rules)
    row_groups: Sequence[Callable[[Table], None]] = _ROW_GROUPS
    permute_groups: Sequence[Callable[[Builder], None]] = ()

    def __init__(self, features: frozenset[str]) -> None:
        self.features = features
        self.vector_sizes = registers.vector_sizes(features)
        self._vectors = registers.vector_file(features)
        self.loads_slowly = "xop" in features
        self._table = Table(features)
        for add_rows in self.row_groups:
            add_rows(self._table)
        widths = (size // 8 for size in self.vector_sizes)
        catalogs = [shuffles.catalog(self._table, width, self.permute_groups) for width in widths]
        self.shuffles = ShuffleSearch(catalogs)

    def rows(self) -> Iterable[Row]:
        return self._table.rows

    def has(self, op: Op, type_: ValueType) -> bool:
        if op in (*ops.MASKED_LOADS, *ops.MASKED_STORES):
            return masked.is_native(op, type_, self.features)
        if op in _PACKS:
            is_free = self.features >= {"avx512vl", "avx512bw"} and type_.bits in (8, 16, 32)
            return is_free or any(Target.has(self, pack, type_) for pack in _PACKS[op])
        return super().has(op, type_)

    def is_legal(self, node: Node) -> bool:
        return not calls.uses_x87(node) and super().is_legal(node)

    def places(
        self, signature: FunctionType, parameters: Sequence[Attributes], result: Attributes
    ) -> Places:
        sizes = convention.Sizes.of(self.vector_sizes[-1], self.features)
        return convention.places(signature, parameters, result, sizes)

    def is_vector_register(self, name: str) -> bool:
        return registers.is_vector(name)

    def whole_register(self, name: str) -> str:
        return registers.at_size(name, max(registers.WIDTHS))

    def intrinsic(self, name: str) -> Intrinsic | None:
        found = masked.find_masked_intrinsic(name, self.features)
        return found or find_intrinsic(name, self.features)

    def address(self, node: Node, size: int) -> Address:
        return address_of(node)

    def register_file(self, type_: ValueType) -> machine.RegisterFile:
        return self._vectors if type_.is_vector or type_.is_float else registers.GENERAL

    def allocatable(self, name: str) -> str:
        return registers.at_size(name, registers.XMM)

    def move(
        self, value: machine.Virtual, to: str | machine.Memory, source: str | machine.Memory
    ) -> machine.Instruction:
        return copies.move(value, to, source, "avx" in self.features)

    def opposite(self, condition: str) -> str:
        return nodes.OPPOSITES[condition]

    def reserved(self, function: machine.Function) -> set[str]:
        is_asked_for = function.policy.frame_pointer != "none"
        return {"rbp"} if is_asked_for or layout.realigns(function) else set()

    def add_frame(self, function: machine.Function, places: Places) -> None:
        add_frame(function, places)

    def finish(self, function: machine.Function, places: Places) -> None:
        drop_needless_clearing(function)
        merge_copies_into_lea(function)
        break_false_dependences(function)
        self.respell(function)
        add_frame(function, places)

    def respell(self, function: machine.Function) -> None:
        """For encodings that depend on the registers that were chosen."""
