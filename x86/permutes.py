"""Declares a permuting instruction to the table and to the search at once."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

from dag.attributes import Permutation
from dag.graph import Dag
from dag.node import Node, Op
from dag.types import f32, i8
from isel.patterns import ANY
from isel.shuffles.catalog import ELSEWHERE, Field, Permute, Step, permute_op
from isel.shuffles.masks import Mask, of_units, stays_within, unfolded
from x86.registers import XMM, YMM, ZMM
from x86.table import BINARY, UNARY, Table

BY_IMMEDIATE, WITH_IMMEDIATE = f"{UNARY}, {{1}}", f"{BINARY}, {{2}}"
Units = Mapping[int, Sequence[int]]
"""A field, in units and not in bytes."""
XMM_BYTES, YMM_BYTES, ZMM_BYTES = XMM // 8, YMM // 8, ZMM // 8


@cache
def permuting(name: str) -> Op:
    return permute_op(f"X86ISD::{name}")


def choice(lanes: int, position: int, shift: int, sources: Iterable[int]) -> Units:
    """A field that picks one unit."""
    return {
        number << shift: [source if lane == position else ELSEWHERE for lane in range(lanes)]
        for number, source in enumerate(sources)
    }


def is_in_place(mask: Mask) -> bool:
    return stays_within(mask, 1)


def twins(name: str) -> tuple[str, str]:
    """The integer and the floating-point mnemonic, which differ where `name` has a `?`."""
    return name.replace("?", "i"), name.replace("?", "f")


class Builder:
    def __init__(self, table: Table, width: int) -> None:
        self.table, self.width = table, width
        self.permutes: list[Permute] = []
        self.types = (i8.with_lanes(width), f32.with_size(8 * width))

    def has(self, feature: str, wide: str = "avx2") -> bool:
        return feature in self.table.features and (
            self.width == XMM_BYTES or wide in self.table.features
        )

    @property
    def has_narrow_lanes(self) -> bool:
        return self.width < ZMM_BYTES or "avx512bw" in self.table.features

    def add(
        self,
        name: str,
        unit: int,
        asm: str,
        fields: Sequence[Units] = (),
        cost: int = 10,
        float_asm: str | None = None,
        accepts: Callable[[Mask], bool] | None = None,
        control: Callable[[Mask], Iterable[int]] | None = None,
        is_evex: bool = False,
    ) -> None:
        """Shorter fields are repeated. `control` gives the lanes of the constant that steers the
        instruction. It is left out if the features have no such form."""
        op, operands = permuting(name), sum(f"{{{leaf}:" in asm for leaf in range(3))
        known, add_row = len(self.table.rows), self.table.evex if is_evex else self.table.sse
        fixed = asm.rpartition(", ")[2]
        has_immediate = fixed.isdigit() or f"{{{operands}}}" in asm
        leaf = (lambda node: node.permutation.immediate) if has_immediate else None
        for type_, text in zip(self.types, filter(None, (asm, float_asm))):
            add_row((op, *[ANY] * operands), type_, text, immediate=leaf)
        if len(self.table.rows) == known:
            return
        types = self.types

        def build(dag: Dag, step: Step, sources: list[Node], is_float: bool) -> Node:
            if control is not None:
                sources = [*sources, dag.constant(types[0].recut(8 * unit), control(step.mask))]
            number = int(fixed) if fixed.isdigit() else step.immediate
            attr = Permutation(step.mask, unit, number, str(number) * has_immediate)
            return dag.node(op, types[is_float and float_asm is not None], *sources, attr=attr)

        in_bytes = [self.field(unit, options) for options in fields]
        permute = self.permute(name, operands - bool(control), cost, build, in_bytes, accepts)
        permute.overwrites &= "!" in asm
        if control is None and (memory := re.search(r"\{(\d):\w?/", asm)):
            permute.folds = int(memory[1])

    def permute(
        self,
        name: str,
        operands: int,
        cost: int,
        build: Callable[[Dag, Step, list[Node], bool], Node],
        fields: Sequence[Field] = (),
        accepts: Callable[[Mask], bool] | None = None,
        needs_zero: frozenset[int] = frozenset(),
    ) -> Permute:
        overwrites = "avx" not in self.table.features
        self.permutes.append(
            Permute(name, operands, cost, build, fields, accepts, needs_zero, overwrites)
        )
        return self.permutes[-1]

    def field(self, unit: int, options: Units) -> Field:
        masks = {bits: of_units(unit, units) for bits, units in options.items()}
        while len(next(iter(masks.values()))) < self.width:
            masks = {bits: unfolded(mask, len(mask)) for bits, mask in masks.items()}
        return masks

    def either_domain(
        self,
        name: str,
        unit: int,
        names: tuple[str, str],
        operands: str,
        fields: Sequence[Units],
        cost: int = 10,
    ) -> None:
        """Before AVX2, only the floating-point twin has a 256-bit form."""
        asm, float_asm = (f"{mnemonic} {operands}" for mnemonic in names)
        self.add(name, unit, asm if self.has("sse2") else float_asm, fields, cost, float_asm)
