"""The x86 target with what AVX-512 adds. No other target loads it."""

from __future__ import annotations

from collections.abc import Iterable

from dag.node import Node
from dag.types import ValueType
from isel.mir import machine
from isel.patterns import Match, Row
from x86 import registers
from x86.avx512 import folding, instructions, mask_rows, shuffles
from x86.avx512.rules import RULES
from x86.avx512.rules.masks import awaits_mask
from x86.peepholes import respell_for_upper_registers
from x86.target import X86


class Avx512(X86):
    rules = (*RULES, *X86.rules)
    row_groups = (
        mask_rows.add_mask_rows,
        instructions.add_integer_rows,
        instructions.add_float_rows,
        instructions.add_conversion_rows,
        instructions.add_memory_rows,
        *X86.row_groups,
    )
    permute_groups = (shuffles.add_permutes,)

    def __init__(self, features: frozenset[str]) -> None:
        super().__init__(features)
        self._masks = registers.mask_file(features)
        self._mask_types = mask_rows.mask_types(features)

    def candidates(self, node: Node) -> Iterable[tuple[Row, Match]]:
        return folding.with_derived_forms(self, node)

    def is_legal_type(self, type_: ValueType) -> bool:
        return super().is_legal_type(type_) or type_ in self._mask_types

    def is_legal(self, node: Node) -> bool:
        return awaits_mask(node) or super().is_legal(node)

    def register_file(self, type_: ValueType) -> machine.RegisterFile:
        return self._masks if type_ in self._mask_types else super().register_file(type_)

    def respell(self, function: machine.Function) -> None:
        respell_for_upper_registers(function)
