"""Puts the AArch64 target together."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from aarch64 import (
    alignment,
    calls,
    convention,
    copies,
    floats,
    instructions,
    moves,
    nodes,
    peepholes,
    registers,
    scalars,
    shuffles,
)
from aarch64.addresses import address_of
from aarch64.extensions import add_extension_rows
from aarch64.intrinsics.generic import IMPROVEMENTS
from aarch64.intrinsics.neon import intrinsics
from aarch64.printing import Printer
from aarch64.prologue import add_frame
from aarch64.rules import RULES
from aarch64.table import Table
from dag import ops
from dag.abi import Places
from dag.machine import Intrinsic
from dag.node import Node, Op
from dag.types import ValueType
from ir.types import FunctionType
from ir.values import Attributes
from isel.mir import machine
from isel.passes.live_ranges import drop_copies, ranges_of
from isel.patterns import Row
from isel.shuffles.search import ShuffleSearch
from isel.target import Address, Target

_ROW_GROUPS = (
    instructions.add_long_rows,
    instructions.add_integer_rows,
    instructions.add_logic_rows,
    instructions.add_shift_rows,
    instructions.add_compare_rows,
    instructions.add_narrow_rows,
    instructions.add_across_rows,
    floats.add_float_rows,
    floats.add_fused_rows,
    floats.add_conversion_rows,
    moves.add_constant_rows,
    moves.add_memory_rows,
    moves.add_interleaving_rows,
    moves.add_lane_rows,
    scalars.add_scalar_rows,
    calls.add_call_rows,
)


class AArch64(Target):
    architecture = "aarch64"
    improvements = IMPROVEMENTS
    vector_sizes = registers.VECTOR_SIZES
    returned_pointer = None
    rules = (*RULES, *alignment.rules)
    jump = scalars.JUMP
    printer = Printer()

    def __init__(self, features: frozenset[str]) -> None:
        self.features = features
        self._reserved = {x.removeprefix("reserve-") for x in features if x.startswith("reserve-")}
        self._table = Table()
        for add_rows in _ROW_GROUPS:
            add_rows(self._table)
        add_extension_rows(self._table, features)
        self.shuffles = ShuffleSearch(
            [shuffles.catalog(self._table, size // 8) for size in self.vector_sizes]
        )

    def rows(self) -> Iterable[Row]:
        return self._table.rows

    def has(self, op: Op, type_: ValueType) -> bool:
        if op in (ops.TRUNCATE_SSAT_S, ops.TRUNCATE_SSAT_U, ops.TRUNCATE_USAT_U):
            return type_.bits in (8, 16, 32) and type_.lanes > 1
        return op is ops.VECREDUCE or super().has(op, type_)

    def is_legal(self, node: Node) -> bool:
        is_strict = "strict-align" in self.features
        return not (is_strict and alignment.is_misaligned(node)) and super().is_legal(node)

    def places(
        self, signature: FunctionType, parameters: Sequence[Attributes], result: Attributes
    ) -> Places:
        return convention.places(signature, parameters, result)

    def is_vector_register(self, name: str) -> bool:
        return name[0] == "v"

    def intrinsic(self, name: str) -> Intrinsic | None:
        return intrinsics().get(name)

    def address(self, node: Node, size: int) -> Address:
        return address_of(node, size)

    def register_file(self, type_: ValueType) -> machine.RegisterFile:
        return registers.VECTORS if type_.is_vector or type_.is_float else registers.GENERAL

    def allocatable(self, name: str) -> str:
        return name

    def move(
        self, value: machine.Virtual, to: str | machine.Memory, source: str | machine.Memory
    ) -> machine.Instruction:
        return copies.move(value, to, source)

    def opposite(self, condition: str) -> str:
        return nodes.OPPOSITES[condition]

    def reserved(self, function: machine.Function) -> set[str]:
        return self._reserved

    def add_frame(self, function: machine.Function, places: Places) -> None:
        add_frame(function)

    def finish(self, function: machine.Function, places: Places) -> None:
        blocks = list(
            ranges_of(function, places, self, registers.GENERAL.names + registers.VECTORS.names)
        )
        for ranges in blocks:
            drop_copies(ranges)
            peepholes.drop_needless_extensions(ranges)
        spare = [x for x in peepholes.unused_registers(function) if x not in self._reserved]
        add_frame(function)
        for ranges in blocks:
            peepholes.share_pool_address(ranges, spare)
            peepholes.pair_accesses(ranges, spare)
        if "fix-cortex-a53-835769" in self.features:
            peepholes.part_multiplies_from_accesses(function)
