"""Runs one input on Python's integers, since NumPy takes a microsecond to do anything."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bv.arrays import Array
from bv.scalar import Source
from difftest.emulator.batch import Cause, Status
from difftest.emulator.layout import RETURN_ADDRESS
from difftest.emulator.model.block import Block, Fail, Load
from difftest.emulator.model.state import State

HOT = 6
"""After so many runs on arrays, a block is worth compiling."""


class Faulted(Exception):
    pass


def _compiled(block: Block) -> Callable[..., int]:
    """A function that gives the target of the jump, or -1 if there is none."""
    source = Source()
    for name, variable in block.reads.items():
        source.assign(variable, f"registers[{name!r}]")
    for effect in block.effects:
        when, address = source[effect.when], source[effect.address]
        if isinstance(effect, Load):
            load = f"load({address}, {effect.value.width // 8})"
            source.assign(effect.value, f"{load} if {when} else 0")
        elif isinstance(effect, Fail):
            source.lines.append(f"if {when}: fail({effect.cause!r}, {address})")
        else:
            value, size = source[effect.value], effect.value.width // 8
            source.lines.append(f"if {when}: store({address}, {size}, {value})")
    jumps, target = source[block.jumps], source[block.target]
    for name, term in block.writes.items():
        source.lines.append(f"registers[{name!r}] = {source[term]}")
    for flags, ending in zip(block.live[::-1], (f"if {jumps}: return {target}", "return -1")):
        for name, term in flags.items():
            source.lines.append(f"registers[{name!r}] = {source[term]}")
        source.lines.append(ending)
    return source.function("registers, load, store, fail")


class OwnRegisters(dict[str, int]):
    def __init__(self, state: State, row: int) -> None:
        self._state, self._row = state, row
        self.initial: dict[str, int] = {}

    def __missing__(self, name: str) -> int:
        self[name] = self.initial[name] = self._state.number(name, self._row)
        return self[name]


class OwnMemory:
    """What lies outside the windows goes the general way, which may widen them."""

    def __init__(self, state: State, row: int) -> None:
        self._state, self._row = state, row
        self._find_windows()

    def _find_windows(self) -> None:
        windows = self._state.memory.windows
        self._readable = [(x.start, x.stop, x.data[self._row % len(x.data)].data) for x in windows]
        self._writable = [x for x, window in zip(self._readable, windows) if window.is_written]

    def load(self, address: int, size: int) -> int:
        for start, stop, data in self._readable:
            if start <= address <= stop - size:
                return int.from_bytes(data[address - start : address - start + size], "little")
        loaded = self._state.memory.load(*self._arrays(address), size)
        self._go_on()
        return int.from_bytes(loaded.tobytes(), "little")

    def store(self, address: int, size: int, value: int) -> None:
        stored = value.to_bytes(size, "little")
        for start, stop, data in self._writable:
            if start <= address <= stop - size:
                data[address - start : address - start + size] = stored
                return
        self._state.memory.store(*self._arrays(address), np.frombuffer(stored, np.uint8)[None])
        self._go_on()

    def fail(self, cause: Cause, address: int) -> None:
        rows, addresses = self._arrays(address)
        self._state.fail(rows, cause, addresses)
        raise Faulted

    def _arrays(self, address: int) -> tuple[Array, Array]:
        return np.array([self._row]), np.array([address], np.uint64)

    def _go_on(self) -> None:
        if self._state.status[self._row]:
            raise Faulted
        self._find_windows()


def run_alone(state: State, address: int, row: int, limit: int) -> int | None:
    """Goes on through hot blocks below the limit. Gives the address at which it stopped, if the
    input has neither faulted nor timed out."""
    registers, memory, steps = (
        OwnRegisters(state, row),
        OwnMemory(state, row),
        state.steps_left[row],
    )
    load, store, fail, steps = memory.load, memory.store, memory.fail, int(steps)
    blocks = state.code.blocks
    try:
        while address < limit and (block := blocks.get(address)) and block.runs >= HOT:
            if block.on_integers is None:
                block.on_integers = _compiled(block)
            address = block.on_integers(registers, load, store, fail)
            if address < 0:
                address = block.end
            elif block.takes_step and address != RETURN_ADDRESS and (steps := steps - 1) < 0:
                state.end(np.array([row]), Status.TIMEOUT)
                return None
    except Faulted:
        return None
    state.steps_left[row] = steps
    for name, number in registers.items():
        if number != registers.initial.get(name):
            state.set_number(name, row, number)
    return address
