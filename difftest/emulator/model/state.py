"""The registers and memory of some inputs, and how each has ended."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

import bv
from bv.arrays import Array, dtype_of
from difftest.architecture import Architecture
from difftest.emulator import layout
from difftest.emulator.backend import garbage_address
from difftest.emulator.batch import Batch, Bytes, Cause, Fault, Region, Status
from difftest.emulator.machine import BACKENDS
from difftest.emulator.memory import Memory as Mappings
from difftest.emulator.memory import garbage_for, pages_of, stack_region
from difftest.emulator.model.block import Recorder
from difftest.emulator.model.code import Code
from difftest.emulator.model.memory import Memory, Window
from difftest.isa import instruction_set

_DOUBLINGS = {
    "x86-64": (bytes.fromhex("01c9"), "rcx"),  # add ecx, ecx
    "aarch64": (bytes.fromhex("0000002b"), "x0"),  # adds w0, w0, w0
}
"""How the drivers put garbage in the flags."""


@lru_cache(maxsize=4)
def garbage_registers(architecture: Architecture, has_avx512: bool, seed: int) -> dict[str, Bytes]:
    """What the driver gives those that Unicorn has, and noise for the others."""
    isa, known = instruction_set(architecture, has_avx512), BACKENDS[architecture].registers
    rng, state = np.random.default_rng([seed % 2**64, 1]), garbage_for(seed).state
    found = {
        name: rng.integers(0, 256, (1, width // 8), np.uint8)
        if width % 8 == 0
        else np.zeros((1, dtype_of(width).itemsize), np.uint8)
        for name, width in isa.registers.items()
    }
    for name, (whole, size) in known.items():
        if name == whole:
            start = garbage_address(known, name) - layout.STATE
            found[isa.views.get(name, (name,))[0]][0, :size] = state[start : start + size]
    found["stack_guard"] = state[None, layout.STACK_GUARD - layout.STATE :][:, :8]
    (encoding, doubled), cpu = _DOUBLINGS[architecture], Recorder(isa.registers, b"", 0)
    cpu.registers[doubled] = bv.constant(found[isa.stack_pointer].view(np.uint64)[0, 0], 64)
    isa.meaning(encoding, 0)(cpu)
    flags = {name: flag.value for name, flag in cpu.registers.items() if name != doubled}
    return found | {name: np.array([[value]], np.uint8) for name, value in flags.items()}


def word(value: int) -> Bytes:
    return np.array([[value]], np.uint64).view(np.uint8)


class State:
    """A register is numbers if it has up to 64 bits, and otherwise rows of bytes. One row serves
    all inputs until some of them write it. Arrays are shared until then, and never changed."""

    def __init__(self, code: Code, batch: Batch) -> None:
        self.code, self.count, isa = code, batch.count, code.isa
        self.status = np.zeros(batch.count, np.uint8)
        self.faults: dict[int, Fault] = {}
        self.failures = 0
        """Grows whenever an input ends badly."""
        self.steps_left = np.full(batch.count, batch.step_limit, np.int64)
        self._garbage = garbage_for(batch.seed)
        self.stack = stack_region(batch.stack, self._garbage)
        self.mappings = Mappings(batch.regions, self.stack, self._garbage)
        self.initial = dict(
            garbage_registers(code.image.architecture, code.image.has_avx512, batch.seed)
        )
        """As rows of bytes."""
        self.initial |= {name: code.trace.blank[:, x] for name, x in code.trace.columns.items()}
        for name, values in batch.registers.items():
            whole = self.view(name)[0]
            self.initial[whole] = np.tile(self.initial[whole][:1], (len(values), 1))
            self.initial[whole][:, : values.shape[1]] = values
        regions = [*batch.regions, self.stack]
        if isa.link_register is None:
            regions.append(Region(self.stack.address - 8, word(layout.RETURN_ADDRESS)))
        else:
            self.initial[isa.link_register] = word(layout.RETURN_ADDRESS)
        self.initial[isa.stack_pointer] = word(regions[-1].address)
        self._registers: dict[str, Array] = {}
        self._owned = set[str]()
        self.memory = Memory(self._windows(regions), self.fail)

    def _windows(self, regions: list[Region]) -> list[Window]:
        start, contents = self.code.image.address, self.code.contents
        pages = pages_of(range(start, start + len(contents)))
        padded = (bytes(start - pages.start) + contents).ljust(len(pages), b"\0")
        regions = [*regions, Region(pages.start, np.frombuffer(padded, np.uint8)[None])]
        return [
            Window(x, writable, [r for r in regions if r.address in x], self._garbage, self.count)
            for x, writable in [*self.mappings.mappings, (pages, False)]
        ]

    def view(self, name: str) -> tuple[str, int]:
        """The whole register, and how many of its bytes are meant."""
        whole, width = self.code.isa.views.get(name) or (name, self.code.widths[name])
        return whole, -(-width // 8)

    def _register(self, name: str) -> Array:
        if name not in self._registers:
            values, width = self.initial[name], self.code.widths[name]
            self._registers[name] = values if width > 64 else values.view(dtype_of(width))[:, 0]
        return self._registers[name]

    def read(self, name: str, rows: Array) -> Array:
        """The rows are in order."""
        values = self._register(name)
        if len(values) == 1 or len(rows) == self.count:
            self._owned.discard(name)
            return values
        return values.take(rows, axis=0)

    def write(self, name: str, rows: Array, values: Array) -> None:
        if len(rows) == self.count:
            self._owned.discard(name)
            self._registers[name] = values
        else:
            self._own(name)[rows] = values

    def _own(self, name: str) -> Array:
        if name not in self._owned:
            shared = self._register(name)
            self._registers[name] = np.empty((self.count, *shared.shape[1:]), shared.dtype)
            self._registers[name][:] = shared
            self._owned.add(name)
        return self._registers[name]

    def number(self, name: str, row: int) -> int:
        values = self._register(name)
        return int.from_bytes(values[row % len(values)].tobytes(), "little")

    def set_number(self, name: str, row: int, number: int) -> None:
        values = self._own(name)
        if values.ndim == 1:
            values[row] = number
        else:
            values[row] = np.frombuffer(number.to_bytes(values.shape[1], "little"), np.uint8)

    def bytes(self, name: str) -> Bytes:
        """Of a register or a view, with one row or all."""
        whole, size = self.view(name)
        values = self._register(whole)
        found: Bytes = (values if values.ndim == 2 else values[:, None].view(np.uint8))[:, :size]
        return found

    def fail(self, rows: Array, cause: Cause, addresses: Array) -> None:
        """Only an input's first fault counts."""
        is_new = self.status[rows] == Status.FINISHED
        rows, addresses = rows[is_new], np.broadcast_to(addresses, len(is_new))[is_new]
        self.faults |= {row: Fault(cause, at) for row, at in zip(rows.tolist(), addresses.tolist())}
        self.end(rows, Status.FAULT)

    def end(self, rows: Array, status: Status) -> None:
        self.status[rows] = status
        self.failures += 1
