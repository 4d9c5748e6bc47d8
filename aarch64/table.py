"""Derives the rows of an instruction, for each size and lane, from one line."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Unpack

from aarch64.registers import D_BITS, Q_BITS, VECTOR_SIZES
from dag.analysis.pattern_match import splat_value
from dag.attributes import Permutation
from dag.node import ZERO, Node, Op
from dag.types import ValueType, f32, f64, i8, i16, i32, i64
from isel.patterns import ANY, RECUT, Immediate, Pattern, Row, RowOptions, Subpattern
from isel.shuffles.catalog import permute_op
from isel.shuffles.masks import of_units

INTEGERS, FLOATS = (i8, i16, i32, i64), (f32, f64)
NARROW, WIDE = INTEGERS[:-1], INTEGERS[1:]
UNARY, BINARY = "{d:V}, {0:V}", "{d:V}, {0:V}, {1:V}"
LETTERS = {8: "b", 16: "h", 32: "s", 64: "d", 128: "q"}
_VIEW = re.compile(r":([A-Z]2?)\}")


@cache
def permuting(name: str) -> Op:
    return permute_op(f"AArch64ISD::{name}")


HIGH, CONCAT = permuting("HIGH"), permuting("ZIP1.d")
"""The upper half of a register, and two lower halves joined. Many instructions do these too."""


def upper_half(vector: Node) -> Node:
    """As an instruction, which is not folded even if the vector is a constant."""
    attr = Permutation(of_units(8, (1, ZERO)), 8)
    return vector.dag.intern(HIGH, i8.with_lanes(16), (vector,), attr)


def duplicate(bits: int) -> Op:
    return permuting(f"DUPLANE.{LETTERS[bits]}")


def immediate(node: Node) -> int:
    """That of a permuting instruction."""
    return node.permutation.immediate


def splat_where(holds: Callable[[int, int], bool]) -> Immediate:
    """A constant for which something holds of its value and its width."""

    def leaf(node: Node) -> int | None:
        value = splat_value(node)
        return value if value is not None and holds(value, node.type.bits) else None

    return leaf


ZEROS = splat_where(lambda value, bits: value == 0)
ONE = splat_where(lambda value, bits: value == 1)
ONES = splat_where(lambda value, bits: value + 1 == 1 << bits)
COUNT = splat_where(lambda value, bits: 0 < value < bits)


def vector_types(lanes: Iterable[ValueType]) -> list[ValueType]:
    return [lane.with_size(size) for lane in lanes for size in VECTOR_SIZES]


def arrangement(bits: int, size: int) -> str:
    """One lane of 64 bits is worked on as two."""
    return f"{max(2, size // bits)}{LETTERS[bits]}"


@cache
def _views(type_: ValueType) -> dict[str, str]:
    bits, size = type_.bits, type_.size
    views = {
        "V": arrangement(bits, size),
        "B": arrangement(8, max(D_BITS, size)),
        "Q": arrangement(bits, Q_BITS),
        "D": arrangement(bits, D_BITS),
        "E": "." + LETTERS[bits],
        "S": LETTERS[bits],
        "R": "x" if bits == 64 else "w",
    }
    if bits > 8:
        half = bits // 2
        views |= {"N": arrangement(half, D_BITS), "N2": arrangement(half, Q_BITS)}
        views |= {"P": arrangement(half, size), "H": "." + LETTERS[half]}
    if bits < 64:
        views["W"] = arrangement(2 * bits, Q_BITS)
    return views


class Table:
    """A view in capitals depends on the row's type:

    V  the vector            B  its bytes            Q, D  such lanes in 128 bits, and in 64
    E  one element           S  a scalar register    R     a general register
    N  half-width lanes in 64 bits; N2, in 128; P, in the vector's size; H, one of them
    W  double-width lanes
    """

    def __init__(self) -> None:
        self.rows: list[Row] = []

    def add(
        self,
        pattern: Pattern,
        type_: ValueType,
        asm: str,
        like: ValueType | None = None,
        **more: Unpack[RowOptions],
    ) -> None:
        """One row. `like` is the type that the views depend on, if not that of the result."""
        if _VIEW.search(asm):
            views = _views(like or type_)
            asm = _VIEW.sub(lambda found: f":{views[found[1]]}}}", asm)
        self.rows.append(Row(pattern, type_, asm, keeps_flags=True, **more))

    def packed(
        self,
        pattern: Pattern | Op,
        lanes: Iterable[ValueType],
        asm: str,
        **more: Unpack[RowOptions],
    ) -> None:
        """Both sizes. An operation stands for itself, and a mnemonic alone for `BINARY`."""
        asm = asm if " " in asm else f"{asm} {BINARY}"
        if isinstance(pattern, Op):
            pattern = (pattern, ANY, ANY) if "{1" in asm else (pattern, ANY)
        for type_ in vector_types(lanes):
            self.add(pattern, type_, asm, **more)

    def real(self, pattern: Pattern | Op, asm: str, **more: Unpack[RowOptions]) -> None:
        """Floating point, on vectors and on scalars."""
        self.packed(pattern, FLOATS, asm, **more)
        model = self.rows[-1]
        assert model.pattern is not None
        for type_ in FLOATS:
            text = model.asm.replace(":2d}", ":S}")
            self.add(model.pattern, type_, text, **more)

    def long(
        self,
        pattern: Callable[[Subpattern], Pattern],
        lanes: Iterable[ValueType],
        asm: str,
        **more: Unpack[RowOptions],
    ) -> None:
        """An instruction that reads narrow lanes, and its twin for upper halves.

        `pattern` is given what stands for a narrow operand.
        """
        upper = asm.replace(" ", "2 ", 1).replace(":N}", ":N2}")
        for lane in lanes:
            self.add(pattern((HIGH, ANY)), lane.with_size(Q_BITS), upper, **more)
            self.packed(pattern(ANY), [lane], asm, **more)

    def narrow(self, pattern: Pattern, lanes: Iterable[ValueType], asm: str) -> None:
        """An instruction that makes narrow lanes, and its twin that fills an upper half."""
        shifted = re.sub(r"\{(\d)", lambda found: f"{{{int(found[1]) + 1}", asm)
        upper = shifted.replace(" ", "2 ", 1).replace(":D}", ":Q}")
        for lane in lanes:
            type_ = lane.with_size(D_BITS)
            typed = (*pattern, lambda node, type_=type_: 0 if node.type is type_ else None)
            self.add((CONCAT, ANY, (RECUT, typed)), i8.with_lanes(16), upper, type_, tied=0)
            self.add(pattern, type_, asm)
