"""The nodes of a selected DAG. An instruction has its chain, if any, and then its leaves."""

from __future__ import annotations

from typing import NamedTuple

from dag.attributes import Call, Slot
from dag.node import Op
from dag.types import ValueType
from ir.printer import quote_name
from ir.values import Global
from isel.patterns import Row

IMMEDIATE = Op("TargetConstant", is_leaf=True)
CONSTANT_POOL = Op("ConstantPool", is_leaf=True)
IMPLICIT_DEF = Op("IMPLICIT_DEF")
MEMORY = Op("address")
"""A memory operand: its base and index if it has them, and then the chain that it reads."""


def bytes_moved(type_: ValueType) -> int:
    """To load or spill a register. Not every machine with masks can move a single byte of one."""
    return max(2, type_.bytes)


class Selected(NamedTuple):
    row: Row
    targets: tuple[int, ...]
    mask: tuple[int, ...] | None
    call: Call | None = None

    def __str__(self) -> str:
        return ", ".join(f"%bb.{number}" for number in self.targets)


class Form(NamedTuple):
    """The attribute of a memory operand."""

    has_base: bool
    has_index: bool
    scale: int
    offset: int
    symbol: Slot | Global | bytes | None
    bytes: int
    volatile: bool

    def __str__(self) -> str:
        match self.symbol:
            case Slot(area, position):
                symbol = f"{area}.{position}"
            case Global(name=name):
                symbol = f"@{quote_name(name)}"
            case data:
                symbol = "" if data is None else f"constant 0x{data[::-1].hex()}"
        parts = [symbol, "base" * self.has_base, f"{self.scale}*index" * self.has_index]
        return " + ".join(filter(None, [*parts, str(self.offset) * bool(self.offset)]))
