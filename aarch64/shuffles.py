"""The permuting instructions, by the bytes that they pick. The search does the rest."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Unpack

from aarch64 import nodes
from aarch64.registers import D_BITS, neighbours
from aarch64.table import (
    BINARY,
    LETTERS,
    UNARY,
    Table,
    immediate,
    permuting,
    upper_half,
)
from dag import ops
from dag.attributes import Permutation
from dag.graph import Dag
from dag.node import UNDEF, ZERO, Node
from dag.types import i8, i64
from isel.legalize.shuffles import origin
from isel.patterns import ANY, Group, RowOptions, Subpattern
from isel.shuffles.catalog import ELSEWHERE, Catalog, Permute, Step
from isel.shuffles.masks import Mask, merged, of_units, stays_within
from isel.shuffles.search import fitted

Units = Mapping[int, Sequence[int]]
"""A field, in units and not in bytes."""
_FUSES = 9
"""The cost of an instruction that its user or its operand may take over."""
_CONSTANT = 19
"""The cost of loading a constant."""


class _Builder:
    def __init__(self, table: Table, width: int) -> None:
        self.table, self.width = table, width
        self.type = i8.with_lanes(width)
        self.units = [unit for unit in (8, 4, 2, 1) if unit < width]
        self.permutes: list[Permute] = []

    def row(
        self,
        name: str,
        unit: int,
        leaves: Sequence[Subpattern],
        asm: str,
        **more: Unpack[RowOptions],
    ) -> None:
        self.table.add(
            (permuting(name), *leaves), self.type, asm, self.type.recut(8 * unit), **more
        )

    def permute(
        self,
        name: str,
        unit: int,
        operands: int,
        fields: Sequence[Units],
        cost: int = 10,
        spell: Callable[[int], str] = str,
    ) -> None:
        def build(dag: Dag, step: Step, sources: list[Node], _: bool) -> Node:
            attr = Permutation(step.mask, unit, step.immediate, spell(step.immediate))
            return dag.node(permuting(name), self.type, *sources, attr=attr)

        in_bytes = [{key: of_units(unit, units) for key, units in f.items()} for f in fields]
        is_tied = name.startswith(("INS", "CLEAR"))
        self.permutes.append(Permute(name, operands, cost, build, in_bytes, overwrites=is_tied))

    def add(self, name: str, unit: int, asm: str, options: Units, cost: int = 10) -> None:
        """An instruction with one row. Its immediate, if it has one, follows its operands."""
        operands = 1 + ("{1:" in asm)
        has_immediate = f"{{{operands}}}" in asm
        self.row(name, unit, [*[ANY] * operands, *[immediate] * has_immediate], asm)
        self.permute(name, unit, operands, [options], cost, lambda n: str(n) * has_immediate)


def catalog(table: Table, width: int) -> Catalog:
    """Also adds the rows of these instructions to the table."""
    builder = _Builder(table, width)
    for add in (_halves, _duplicates, _resizes, _interleaves, _rotations, _inserts, _shifts):
        add(builder)
    _masks(builder)
    _look_ups(builder)
    return Catalog(width, builder.permutes)


def _named(name: str, unit: int) -> str:
    return f"{name}.{LETTERS[8 * unit]}"


def _halves(b: _Builder) -> None:
    if b.width == 16:
        b.add("HIGH", 8, "mov {d:d}, {0:.d}[1]", {0: (1, ZERO)}, _FUSES)
        b.row("ZIP1.d", 8, (ANY, ANY), "ld1 { {d:E} }[1], {1:/8}", tied=0)
        b.row("LOW", 8, (ANY,), "ldr {d:d}, {0:/8}")
        b.add("LOW", 8, "fmov {d:d}, {0:d}", {0: (0, ZERO)})
    b.row("FIRST", 4, (ANY,), "ldr {d:s}, {0:/4}")
    b.add("FIRST", 4, "fmov {d:s}, {0:s}", {0: (0, *[ZERO] * (b.width // 4 - 1))})


def _duplicates(b: _Builder) -> None:
    for unit in b.units:
        name, lanes = _named("DUPLANE", unit), b.width // unit
        first = (ANY, lambda node: None if immediate(node) else 0)
        b.row(name, unit, first, f"ld1r {{ {{d:V}} }}, {{0:/{unit}}}")
        options = {lane: [lane] * lanes for lane in range(lanes)}
        b.add(name, unit, "dup {d:V}, {0:E}[{1}]", options, _FUSES)


def _resizes(b: _Builder) -> None:
    """These make the nodes that extensions and truncations make, and so share their rows."""

    def add(unit: int, units: Sequence[int], make: Callable[[Node], Node], shift: int = 0) -> None:
        def build(dag: Dag, step: Step, sources: list[Node], _: bool) -> Node:
            return make(*sources) << shift

        b.permutes.append(Permute("RESIZE", 1, 10, build, [{0: of_units(unit, units)}]))

    def add_all(unit: int) -> None:
        wide, lanes = b.type.recut(16 * unit), b.width // unit

        def extend(x: Node) -> Node:
            return x.dag.node(nodes.XTL[False], wide, fitted(x, 8).recut(8 * unit))

        def extend_high(x: Node) -> Node:
            return extend(upper_half(x))

        def truncate(x: Node) -> Node:
            return x.dag.node(nodes.XTN, wide.recut(8 * unit).with_size(D_BITS), x.bitcast(wide))

        for start, make in ((0, extend), (lanes // 2, extend_high))[: b.width // 8]:
            half = range(start, start + lanes // 2)
            add(unit, [entry for lane in half for entry in (lane, ZERO)], make)
            add(unit, [entry for lane in half for entry in (ZERO, lane)], make, 8 * unit)
        if b.width == 16:
            add(unit, [*range(0, lanes, 2), *[UNDEF] * (lanes // 2)], truncate)

    for unit in (1, 2, 4):
        add_all(unit)


def _interleaves(b: _Builder) -> None:
    for unit in b.units:
        lanes = b.width // unit
        for side in (0, 1):
            kinds = {"zip": [(side * lanes + i) // 2 + i % 2 * lanes for i in range(lanes)]}
            if lanes > 2:
                kinds["uzp"] = [2 * i + side for i in range(lanes)]
                kinds["trn"] = [i - i % 2 + side + i % 2 * lanes for i in range(lanes)]
            for kind, units in kinds.items():
                name, cost = f"{kind}{side + 1}", _FUSES if (unit, side) == (8, 0) else 10
                b.add(_named(name.upper(), unit), unit, f"{name} {BINARY}", {0: units}, cost)


def _rotations(b: _Builder) -> None:
    for group in (2, 4, 8):
        for unit in (unit for unit in b.units if unit < group):
            units = [lane ^ (group // unit - 1) for lane in range(b.width // unit)]
            b.add(_named(f"REV{8 * group}", unit), unit, f"rev{8 * group} {UNARY}", {0: units})
    options = {start: range(start, start + b.width) for start in range(1, b.width)}
    b.add("EXT", 1, f"ext {BINARY}, #{{2}}", options)


def _inserts(b: _Builder) -> None:
    """The immediate is 16 times the lane that is written, plus the lane that is read."""

    def to(node: Node) -> int:
        return immediate(node) // 16

    def source(node: Node) -> int:
        return immediate(node) % 16

    for unit in b.units:
        name, lanes = _named("INS", unit), b.width // unit
        zero, into = "xzr" if unit == 8 else "wzr", "mov {d:E}[{2}], "
        first = (to, lambda node: None if source(node) else 0)
        clearing = {
            16 * lane: [ZERO if i == lane else i for i in range(lanes)] for lane in range(lanes)
        }
        b.row(_named("CLEAR", unit), unit, (ANY, to), f"mov {{d:E}}[{{1}}], {zero}", tied=0)
        b.permute(_named("CLEAR", unit), unit, 1, [clearing], 11, lambda n: str(n // 16))
        b.row(
            name,
            unit,
            (ANY, (ops.SCALAR_TO_ZEROED_VECTOR, i64 if unit == 8 else ANY), *first),
            into + "{1:R}",
            tied=0,
        )
        if unit == 8:
            upper = (ANY, ANY, lambda node: 0 if to(node) == source(node) == 1 else None, to)
            b.row(name, unit, upper, "ld1 { {d:E} }[0], {0:/8}", tied=1)
        b.row(name, unit, (ANY, ANY, *first), f"ld1 {{ {{d:E}} }}[{{2}}], {{1:/{unit}}}", tied=0)
        b.row(name, unit, (ANY, ANY, to, source), into + "{1:E}[{3}]", tied=0)
        for lane in range(lanes):
            kept = [ELSEWHERE if i == lane else i for i in range(lanes)]
            # Where there are few choices, the search tries each as one step among several.
            rest = kept if lanes <= 4 else [ELSEWHERE] * lanes
            choice = {
                16 * lane + other: [lanes + other if i == lane else rest[i] for i in range(lanes)]
                for other in range(lanes)
            }
            fields: list[Units] = [choice] if lanes <= 4 else [choice, {0: kept}]
            b.permute(name, unit, 2, fields, 11, lambda n: f"{n // 16},{n % 16}")


def _shifts(b: _Builder) -> None:
    for size in (2, 4, 8):
        for name, direction in (("shl", -1), ("ushr", 1)):
            options = {
                8 * count: [
                    byte + direction * count
                    if 0 <= byte % size + direction * count < size
                    else ZERO
                    for byte in range(b.width)
                ]
                for count in range(1, size)
            }

            def build(
                dag: Dag,
                step: Step,
                sources: list[Node],
                _: bool,
                size: int = size,
                by: int = direction,
            ) -> Node:
                return dag.apply(
                    ops.SRL if by > 0 else ops.SHL, sources[0].recut(8 * size), step.immediate
                )

            fields = [{count: tuple(mask) for count, mask in options.items()}]
            b.permutes.append(Permute(name.upper(), 1, 10, build, fields))


def _masks(b: _Builder) -> None:
    """A mask of bytes takes one instruction to make if its halves are alike."""

    def firsts(mask: Mask) -> list[int]:
        return [entry if entry == UNDEF else int(0 <= entry < b.width) for entry in mask]

    def build(dag: Dag, step: Step, sources: list[Node], _: bool) -> Node:
        keep = dag.constant(b.type, [None if x == UNDEF else -x for x in firsts(step.mask)])
        return dag.apply(nodes.BSL, keep, *sources) if len(sources) > 1 else sources[0] & keep

    def clears(mask: Mask) -> bool:
        return stays_within(mask, 1) and merged(firsts(mask[:8]), firsts(mask[-8:])) is not None

    b.permutes.append(Permute("AND", 1, 16, build, accepts=clears))
    b.permutes.append(Permute("BSL", 2, 20, build, accepts=lambda m: clears(m) and ZERO not in m))


def _look_ups(b: _Builder) -> None:
    def build(dag: Dag, step: Step, sources: list[Node], _: bool) -> Node:
        # In the order in which they were made, they are the likeliest to be neighbours.
        order = sorted(range(len(sources)), key=lambda index: origin(sources[index]).number)
        starts = [16 * order.index(index) for index in range(len(sources))]
        indices = (starts[e // b.width] + e % b.width if e >= 0 else 255 for e in step.mask)
        tables = (fitted(sources[index], 16) for index in order)
        return dag.node(nodes.TBL[len(sources)], b.type, *tables, dag.constant(b.type, indices))

    for count, extra in ((1, 0), (2, 5), (3, 12), (4, 16)):
        for op, name, first in ((nodes.TBL[count], "tbl", 0), (nodes.TBX[count], "tbx", 1)):
            leaves = range(first, first + count)
            tables = ", ".join(f"{{{leaf}:16b}}" for leaf in leaves)
            b.table.add(
                (op, *[ANY] * (first + count + 1)),
                b.type,
                f"{name} {{d:V}}, {{ {tables} }}, {{{first + count}:V}}",
                tied=0 if first else None,
                group=Group(neighbours(count), first) if count > 1 else None,
            )
        cost = 10 + _CONSTANT + extra
        b.permutes.append(Permute("TBL", count, cost, build, accepts=lambda mask: True))
