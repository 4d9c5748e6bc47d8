"""Machine instructions as text, much as LLVM prints them between passes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dag.attributes import Slot
from dag.node import Node
from ir.printer import quote_name
from ir.values import Global
from isel.mir.layout import constants_of
from isel.mir.machine import Block, Function, Instruction, Memory, Operand, Text, Virtual


class Line(NamedTuple):
    text: str
    origin: Node | None = None
    values: tuple[Virtual, ...] = ()
    """Those that a phi or a copy stands for."""
    block: Block | None = None
    """That of a label."""


def listing(function: Function) -> list[Line]:
    return list(_Lister(function).lines())


class _Lister:
    def __init__(self, function: Function) -> None:
        self._blocks = {block: f"bb.{number}" for number, block in enumerate(function.blocks)}
        self._constants = {data: number for number, data in enumerate(constants_of(function))}

    def lines(self) -> Iterator[Line]:
        for data, number in self._constants.items():
            yield Line(f"%const.{number} = 0x{data[::-1].hex()}")
        for block, label in self._blocks.items():
            is_named = block.name and not block.name.isdigit()
            yield Line(
                f"{label}.{quote_name(block.name)}:" if is_named else f"{label}:", block=block
            )
            for phi, incoming in block.phis.items():
                pairs = (f"{value}, {self._operand(source)}" for source, value in incoming.items())
                yield Line(f"  {phi} = PHI {', '.join(pairs)}", values=(phi,))
            for instruction in block.instructions:
                yield from self._lines(instruction)

    def _lines(self, instruction: Instruction) -> Iterator[Line]:
        """The registers that it uses without naming them are shown as copies."""
        yield from (Line(f"  ${name} = COPY {x}", values=(x,)) for x, name in instruction.uses)
        result = "" if instruction.result is None else f"{self._operand(instruction.result)} = "
        if instruction.row.asm or result or instruction.operands:
            name = (
                instruction.row.op if instruction.row.asm else "IMPLICIT_DEF" if result else "KEEP"
            )
            leaves: list[Operand | Block] = [*instruction.operands, *instruction.targets]
            text = f"  {result}{name} {', '.join(map(self._operand, leaves))}".rstrip()
            yield Line(text, instruction.origin, (*instruction.moves, *instruction.writes()))
        yield from (Line(f"  {x} = COPY ${name}", values=(x,)) for x, name in instruction.defines)

    def _operand(self, operand: Operand | Block | Slot | bytes) -> str:
        match operand:
            case Memory(base, index, scale, offset, symbol):
                terms = [self._operand(x) for x in (symbol, base) if x is not None]
                if index is not None:
                    terms.append(f"{scale}*" * (scale > 1) + self._operand(index))
                return f"[{' + '.join(terms + [str(offset)] * bool(offset))}]".replace("+ -", "- ")
            case Slot("local", position):
                return f"%stack.{position}" if position >= 0 else f"%spill.{-position}"
            case Slot(area, position):
                return f"%{area}.{position}"
            case Text(text):
                return text
            case Block():
                return f"%{self._blocks[operand]}"
            case Global(name=name):
                return f"@{quote_name(name)}"
            case bytes():
                return f"%const.{self._constants[operand]}"
        return f"${operand}" if isinstance(operand, str) else str(operand)
