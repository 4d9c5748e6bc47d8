"""Derives the legacy, VEX and EVEX rows of an instruction from one line."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Unpack

from dag.node import Op
from dag.types import ValueType, f32, f64, i8, i16, i32, i64
from isel.patterns import ANY, Pattern, Row, RowOptions
from x86 import evex
from x86.registers import HAS_ZMM, UPPER, WIDTHS, XMM, ZMM, vector_sizes, view_for

INTEGERS, FLOATS = (i8, i16, i32, i64), (f32, f64)
BINARY = "{d:v}, {0:v!}, {1:v/v}"
TERNARY = "{d:v}, {0:v}, {1:v}, {2:v/v}"
UNARY = "{d:v}, {0:v/v}"
_OVERWRITTEN = re.compile(r" \{(\d):\w!\},")


class Table:
    """Instructions are written in their VEX form, without the `v`.

    The view `v` is a register of the row's size, and `/v` that much memory. `!` marks the source
    that the legacy form leaves out, and overwrites.
    """

    def __init__(self, features: frozenset[str]) -> None:
        self.features = features
        self.rows: list[Row] = []
        self._sizes = vector_sizes(features)

    def add(
        self,
        pattern: Pattern,
        type_: ValueType,
        asm: str,
        feature: str = "sse2",
        keeps_flags: bool = False,
        **more: Unpack[RowOptions],
    ) -> None:
        if feature in self.features:
            beyond = UPPER * (":x" in asm)
            row = Row(pattern, type_, asm, keeps_flags=keeps_flags, out_of_reach=beyond, **more)
            self.rows.append(row)

    def sse(
        self,
        pattern: Pattern,
        type_: ValueType,
        asm: str,
        feature: str = "sse2",
        size: int = 0,
        **more: Unpack[RowOptions],
    ) -> None:
        """One row. `size` is that of the `v` operands, if not that of the result."""
        if feature not in self.features:
            return
        size = max(XMM, size or type_.size)
        asm = asm.replace(":v", f":{WIDTHS[size].view}").replace("/v", f"/{size // 8}")
        row = Row(pattern, type_, asm, keeps_flags=True, **more)
        if "avx" in self.features:
            row.asm = "; ".join("v" + line.strip() for line in asm.replace("!", "").split(";"))
        else:
            if overwritten := _OVERWRITTEN.search(asm):
                row = replace(row, asm=_OVERWRITTEN.sub("", asm), tied=int(overwritten[1]))
            row.alignment = 16 if "/16" in asm else 1
        if ":z" in asm:
            if HAS_ZMM not in self.features or not evex.has_form(row.asm, self.features):
                return
            row.asm = evex.respelled(row.asm)
        elif "avx512f" in self.features:
            has_form = "avx512vl" in self.features and evex.has_form(row.asm, self.features)
            row.out_of_reach = () if has_form else UPPER
        self.rows.append(row)

    def evex(
        self,
        pattern: Pattern,
        type_: ValueType,
        asm: str,
        size: int = 0,
        **more: Unpack[RowOptions],
    ) -> None:
        """One row of an instruction on vectors that has no VEX form."""
        is_long = ":z" in asm or (size or type_.size) == ZMM
        if evex.has_form("v" + asm, self.features):
            self.sse(pattern, type_, asm, HAS_ZMM if is_long else "avx512vl", size, **more)

    def converting(
        self, op: Op, source: ValueType, result: ValueType, name: str, feature: str = "sse2"
    ) -> None:
        """Every size of a conversion of lanes. It is the wider ones that fill a register."""
        for size in self._sizes:
            lanes = size // max(source.bits, result.bits)
            old, new = (x.with_size(max(XMM, lanes * x.bits)) for x in (source, result))
            operands = (
                f"{{d:{view_for(new.size)}}}, {{0:{view_for(old.size)}/{lanes * old.bits // 8}}}"
            )
            if feature == "avx512f":
                self.evex((op, old), new, f"{name} {operands}")
            elif size == XMM or source.is_float or result.is_float or "avx2" in self.features:
                self.sse((op, old), new, f"{name} {operands}", feature)

    def packed(
        self,
        pattern: Pattern | Op,
        lanes: ValueType | Iterable[ValueType],
        asm: str,
        feature: str = "sse2",
        wide: str | None = None,
        **more: Unpack[RowOptions],
    ) -> None:
        """Every vector size. `wide` is the feature of those above XMM, if not the usual one.

        An operation alone stands for itself on two operands, and a mnemonic alone for `BINARY`.
        In a mnemonic, `#` is the letters for the lanes.
        """
        if feature in self.features:
            for whole, type_, text in self._each(pattern, lanes, asm, more):
                width = WIDTHS[type_.size]
                usual = width.float_feature if type_.is_float else width.integer_feature
                if type_.size == XMM or (wide or usual) in self.features:
                    self.sse(whole, type_, text, feature, **more)

    def packed_evex(
        self,
        pattern: Pattern | Op,
        lanes: ValueType | Iterable[ValueType],
        asm: str,
        **more: Unpack[RowOptions],
    ) -> None:
        """The same, for an instruction that has no VEX form."""
        for each in self._each(pattern, lanes, asm, more):
            self.evex(*each, **more)

    def _each(
        self,
        pattern: Pattern | Op,
        lanes: ValueType | Iterable[ValueType],
        asm: str,
        more: RowOptions,
    ) -> Iterator[tuple[Pattern, ValueType, str]]:
        if isinstance(pattern, Op):
            more.setdefault("commutes", pattern.commutes)
            pattern = (pattern, ANY, ANY) if "{1" in asm or " " not in asm else (pattern, ANY)
        asm = asm if " " in asm else f"{asm} {BINARY}"
        for lane in [lanes] if isinstance(lanes, ValueType) else lanes:
            for size in self._sizes:
                yield pattern, lane.with_size(size), asm.replace("#", suffix(lane))


def suffix(lane: ValueType) -> str:
    return {32: "s", 64: "d"}[lane.bits] if lane.is_float else suffix_for(lane.bytes)


SUFFIXES = {1: "b", 2: "w", 4: "d", 8: "q"}


def suffix_for(size: int) -> str:
    """The letter for an integer of so many bytes."""
    return SUFFIXES[size]
