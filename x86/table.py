"""Derives the legacy, VEX-128 and VEX-256 rows of an instruction from one line."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

from dag.node import Op
from dag.types import ValueType, f32, f64, i8, i16, i32, i64
from isel.patterns import ANY, Pattern, Row, RowOptions
from x86.registers import WIDTHS, XMM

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
            self.rows.append(Row(pattern, type_, asm, keeps_flags=keeps_flags, **more))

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
        self.rows.append(row)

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
        if isinstance(pattern, Op):
            more.setdefault("commutes", pattern.commutes)
            pattern = (pattern, ANY, ANY) if "{1" in asm or " " not in asm else (pattern, ANY)
        asm = asm if " " in asm else f"{asm} {BINARY}"
        for lane in (
            [lanes] if isinstance(lanes, ValueType) else lanes if feature in self.features else ()
        ):
            text = asm.replace("#", suffix(lane))
            for size, width in WIDTHS.items():
                usual = width.float_feature if lane.is_float else width.integer_feature
                if size == XMM or (wide or usual) in self.features:
                    self.sse(pattern, lane.with_size(size), text, feature, **more)


def suffix(lane: ValueType) -> str:
    return (
        {32: "s", 64: "d"}[lane.bits]
        if lane.is_float
        else {8: "b", 16: "w", 32: "d", 64: "q"}[lane.bits]
    )
