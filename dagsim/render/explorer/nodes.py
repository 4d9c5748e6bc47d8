"""The nodes of a function, as the page's script reads them."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from typing import Any

from dag import ops
from dag.dump import format_lanes, format_node, format_operand, known_of_lanes
from dag.history import PARTS
from dag.node import COMPUTED, POISON, UNDEF, ZERO, Bits, Node, Picks
from dag.types import ValueType
from difftest.blame import Values
from isel.selected import MEMORY

Json = dict[str, Any]
_ENTRIES = {UNDEF: "undef", POISON: "poison", ZERO: "zero", COMPUTED: "computed"}
_MOST_ARROWS = 128


class Pool:
    """What many things have in common is written once, and named by its number."""

    def __init__(self) -> None:
        self.items: list[Any] = []
        self._numbers: dict[str, int] = {}

    def add(self, value: object) -> int:
        number = self._numbers.setdefault(json.dumps(value), len(self.items))
        if number == len(self.items):
            self.items.append(value)
        return number


class Nodes:
    """A function has many versions of each node, so what they share is written once."""

    def __init__(self) -> None:
        self.rows: list[list[Any]] = []
        self.ids: dict[Node, int] = {}
        self.pool = Pool()

    def add(self, node: Node, meaning: Node | None, values: Values | None) -> None:
        """After its operands. `meaning` is the legal node that it computes, if it has one."""
        text = format_node(node, lambda _: "\0")
        shape = {"type": node.type.name, "op": node.op.name, "leaf": node.op.is_leaf}
        shape["text"] = (text if node.op.is_leaf else text.partition(" = ")[2]).split("\0")
        known = lanes = picks = None
        if meaning is not None and meaning.op is not MEMORY:
            known = [[str(x), x.sign_bits, poison] for x, poison in known_of_lanes(meaning)]
            bits = values and values.of(meaning)
            lanes = bits and format_lanes(meaning.type, bits)
            picks = _diagram(meaning, values)
        self.ids[node] = len(self.rows)
        shared = map(self.pool.add, (shape, known, lanes, picks))
        self.rows.append([node.number, self.of(node.operands), *shared])

    def of(self, nodes: Sequence[Node]) -> list[int]:
        return [self.ids[node] for node in nodes]


def _picks(node: Node) -> Picks | None:
    if node.op.moves is not None:
        return Picks(8, mask) if (mask := node.op.moves(node)) else None
    return node.op.picks(node) if node.op.picks and node.op not in (ops.BITCAST, PARTS) else None


def _widened(picks: Picks) -> Picks | None:
    """In units twice as large, if each pair of entries moves as one."""
    mask = []
    for low, high in zip(picks.mask[::2], picks.mask[1::2]):
        if (low, high) != ((low, low) if low < 0 else (low - low % 2, low + 1)):
            return None
        mask.append(low if low < 0 else low // 2)
    return Picks(2 * picks.unit, mask)


def _diagram(node: Node, values: Values | None) -> Json | None:
    """For a shuffle: its operands and itself in cells, and the cell that each of its own takes."""
    if (picks := _picks(node)) is None:
        return None
    largest = math.gcd(*(x.type.size for x in (node, *node.operands)), max(64, picks.unit))
    while largest % (2 * picks.unit) == 0 and picks.unit < node.type.bits or len(picks.mask) > 32:
        if largest % (2 * picks.unit) or (wider := _widened(picks)) is None:
            break
        picks = wider
    if len(picks.mask) > _MOST_ARROWS:
        return None

    def row(each: Node) -> Json:
        bits = values.of(each) if values else None
        return {"name": format_operand(each)[:24], "cells": _cells(each.type, bits, picks.unit)}

    mask = [_ENTRIES.get(entry, entry) for entry in picks.mask]
    return {
        "unit": picks.unit,
        "mask": mask,
        "operands": [*map(row, node.operands)],
        "result": row(node),
    }


def _cells(type_: ValueType, bits: Bits | None, unit: int) -> list[str]:
    type_ = type_ if type_.bits == unit else type_.recut(unit)
    return [""] * type_.lanes if bits is None else format_lanes(type_, bits)
