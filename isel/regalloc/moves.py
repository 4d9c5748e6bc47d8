"""Spill slots, and moves that must all seem to happen at once."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from dag import ops
from dag.attributes import Slot
from isel.mir.machine import Instruction, Memory, Virtual
from isel.target import Target

_ASIDE, _BORROWED, _FIRST_SPILL = -1, -2, -3
"""The numbers of slots. Those from 0 up belong to the DAGs."""


class Move(NamedTuple):
    value: Virtual
    to: str | Memory
    register: str | None
    """Where the value is, unless it has been evicted."""
    phi: Virtual | None = None


class Mover:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.spilled: dict[Virtual, Memory] = {}
        self.constants: dict[Virtual, Instruction] = {}

    def slot(self, value: Virtual) -> Memory:
        """Asking for it is what makes the value be stored where it is made."""
        if value not in self.spilled:
            self.spilled[value] = _slot(value, _FIRST_SPILL - value.number)
        return self.spilled[value]

    def in_memory(self, value: Virtual, size: int) -> Memory | None:
        """Where an instruction can read so many of its bytes."""
        if value not in self.constants:
            return self.slot(value)
        match self.constants[value]:
            case Instruction(operands=[Memory(symbol=bytes() as data) as place], op=ops.LOAD):
                return place if len(data) >= size else None
        return None

    def reload(self, value: Virtual, to: str) -> Instruction:
        if value in self.constants:
            return replace(self.constants[value], result=to)
        return self.copy(value, to, self.slot(value))

    def copy(self, value: Virtual, to: str | Memory, source: str | Memory) -> Instruction:
        instruction = self.target.move(value, to, source)
        instruction.moves = (value,)
        return instruction

    def at_once(self, moves: Iterable[Move], busy: Collection[str]) -> list[Instruction]:
        """`busy` holds every other register that must keep its contents."""
        pending: dict[str | Memory, tuple[Virtual, str | Memory | None]] = {}
        taken = set(busy)
        phis: dict[str | Memory, tuple[Virtual, ...]] = {}
        for value, to, register, phi in moves:
            source = register or (None if value in self.constants else self.slot(value))
            taken |= {place for place in (to, source) if isinstance(place, str)}
            is_undefined = value in self.constants and not self.constants[value].row.asm
            if source != to and not is_undefined:
                pending[to], phis[to] = (value, source), (phi,) if phi else ()
        code: list[Instruction] = []
        while pending:
            sources = {source for _, source in pending.values()}
            ready = [to for to in pending if to not in sources]
            for to in ready:
                code += self._move(*pending.pop(to), to, taken)
                code[-1].moves += phis[to]
            if not ready:
                # Only cycles are left, and setting one value aside undoes the whole of one.
                to, (value, source) = next(iter(pending.items()))
                aside = self._spare(value, taken) or _slot(value, _ASIDE)
                code += self._move(value, source, aside, taken)
                pending[to] = value, aside
        return code

    def _spare(self, value: Virtual, taken: set[str]) -> str | None:
        spare = (name for name in value.file.names if name not in value.file.callee_saved)
        return next((name for name in spare if name not in taken), None)

    def _move(
        self, value: Virtual, source: str | Memory | None, to: str | Memory, taken: set[str]
    ) -> list[Instruction]:
        move = self.copy
        if isinstance(to, str):
            return [self.reload(value, to) if source is None else move(value, to, source)]
        # A phi may be narrower than a value that it takes, as a truncation costs nothing.
        assert isinstance(to.symbol, Slot)
        stored = replace(value, bytes=min(value.bytes, to.symbol.bytes))
        if isinstance(source, str):
            return [replace(move(stored, to, source), moves=(value,))]
        # From memory to memory, through a register that is saved and put back.
        register, widest = value.file.names[0], replace(value, bytes=value.file.bytes)
        saved = _slot(widest, _BORROWED)
        return [
            move(widest, saved, register),
            *self._move(value, source, register, taken),
            move(stored, to, register),
            move(widest, register, saved),
        ]


def _slot(value: Virtual, number: int) -> Memory:
    return Memory(symbol=Slot("local", number, value.bytes, min(value.bytes, 16)))
