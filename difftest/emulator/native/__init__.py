"""Calls a function of an image on the host processor, in a child process."""

from __future__ import annotations

import os
import platform
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from difftest.emulator import layout, x86
from difftest.emulator.backend import garbage_address
from difftest.emulator.batch import Batch, Bytes, Cause, Fault, Outcome, Region, Status
from difftest.emulator.errors import HostCannotRun
from difftest.emulator.image import Image
from difftest.emulator.layout import PAGE
from difftest.emulator.memory import garbage_for, pages_of, span_of, stack_region
from difftest.emulator.model.state import garbage_registers
from difftest.emulator.native.driver import OFFSETS, STACK_SHIFT, STATE_BYTES, executable, host_has
from difftest.emulator.registers import AVX512, MASKS
from difftest.isa import instruction_set

_HOST = ("x86-64", "x86_64", "Linux")
_CHUNK_BYTES = 16 << 20
_LEAST_MICROSECONDS = 250_000
_WALL_SECONDS = 120
_WRITING, _FETCHING = 2, 16
"""In the error code of a page fault."""
_REGISTERS = x86.BACKEND.registers
_WIDE = [*AVX512.names(), *MASKS]
_SIZES = dict.fromkeys(OFFSETS, 8) | {x: n for n in AVX512.prefixes for x in AVX512.names(n)}


class NativeMachine:
    """Is called like a `Machine`. After a timeout, later inputs get one without being run."""

    def __init__(self, image: Image) -> None:
        if (image.architecture, platform.machine(), platform.system()) != _HOST:
            raise HostCannotRun("native execution needs x86-64 code and an x86-64 Linux host")
        if image.has_avx512 and not (host_has("avx512bw") and _passes_wide_registers()):
            raise HostCannotRun("this processor cannot run AVX-512")
        self.image = image

    def call(self, entry: str, batch: Batch, results: Sequence[str] = ()) -> Outcome:
        return _Call(self.image, self.image.symbols[entry], batch, results).run()


@cache
def _passes_wide_registers() -> bool:
    """The driver is tried on a function that does nothing, before any verdict rests on it."""
    rng, image = np.random.default_rng(0), Image("x86-64", b"\xc3", passes_zmm=True)
    given = {name: rng.integers(0, 256, (2, _SIZES[name]), np.uint8) for name in _WIDE}
    outcome = _Call(image, image.address, Batch(2, given), _WIDE).run()
    return not outcome.status.any() and all((outcome.registers[x] == given[x]).all() for x in _WIDE)


class _Call:
    def __init__(self, image: Image, entry: int, batch: Batch, results: Sequence[str]) -> None:
        self.image, self.batch, self.garbage = image, batch, garbage_for(batch.seed)
        stack = stack_region(batch.stack, self.garbage)
        self.stack = Region(stack.address - STACK_SHIFT, stack.data)
        self.spans = [pages_of(range(self.stack.address - PAGE, layout.STACK.stop - STACK_SHIFT))]
        for region in sorted(batch.regions, key=lambda each: each.address):
            if (pages := pages_of(span_of(region))).start in self.spans[-1]:
                pages = range(self.spans.pop().start, pages.stop)
            self.spans += [pages] if pages else []
        self.addresses = np.concatenate([np.arange(each.start, each.stop) for each in self.spans])
        microseconds = _LEAST_MICROSECONDS + batch.step_limit // 10
        self.program = executable(image, entry, self.stack.address, self.spans, microseconds)
        self.status = np.full(batch.count, Status.TIMEOUT, np.uint8)
        self.results = {name: self._rows(_SIZES[name]) for name in results}
        self.memory = [self._rows(region.data.shape[1]) for region in batch.regions]
        self.faults: dict[int, Fault] = {}
        self.clobbered: dict[int, str] = {}

    def _rows(self, size: int) -> Bytes:
        return np.zeros((self.batch.count, size), np.uint8)

    def _columns(self, region: Region) -> slice:
        start = STATE_BYTES + int(np.argmax(self.addresses == region.address))
        return slice(start, start + region.data.shape[1])

    def run(self) -> Outcome:
        size = max(1, _CHUNK_BYTES // len(self.addresses))
        for first in range(0, self.batch.count, size):
            before = self._records(slice(first, min(first + size, self.batch.count)))
            after = self._execute(before)
            self._collect(before[: len(after)], after, first)
            if (self.status[first : first + size] == Status.TIMEOUT).any():
                break
        return Outcome(self.status, self.results, self.memory, self.faults, self.clobbered)

    def _records(self, rows: slice) -> Bytes:
        """With the same garbage as in the emulator."""
        state = np.zeros(STATE_BYTES, np.uint8)
        if self.image.has_avx512:
            noise = garbage_registers("x86-64", True, self.batch.seed)
            for name in _WIDE:
                whole = instruction_set("x86-64", True).views[name][0]
                state[OFFSETS[name] :][: _SIZES[name]] = noise[whole][0]
        for name, (whole, size) in _REGISTERS.items():
            if name == whole:
                start = garbage_address(_REGISTERS, name) - layout.STATE
                state[OFFSETS[name] :][:size] = self.garbage.state[start : start + size]
        blank = np.concatenate([state, *map(self.garbage.at, self.spans)])
        records = np.tile(blank, (rows.stop - rows.start, 1))
        given = [(OFFSETS[name], x) for name, x in self.batch.registers.items()]
        given += [(self._columns(x).start, x.data) for x in (self.stack, *self.batch.regions)]
        for start, data in given:
            records[:, start : start + data.shape[1]] = data if len(data) == 1 else data[rows]
        return records

    def _execute(self, records: Bytes) -> Bytes:
        try:
            with (
                open(os.memfd_create("dagsim"), "wb") as program,
                tempfile.TemporaryFile() as source,
                tempfile.TemporaryFile() as sink,
            ):
                program.write(self.program)
                program.flush()
                records.tofile(source)
                source.seek(0)
                with suppress(subprocess.TimeoutExpired):
                    subprocess.run(
                        [f"/proc/self/fd/{program.fileno()}"],
                        stdin=source,
                        stdout=sink,
                        stderr=subprocess.DEVNULL,
                        pass_fds=[program.fileno()],
                        env={},
                        timeout=_WALL_SECONDS,
                    )
                sink.seek(0)
                written = np.frombuffer(sink.read(records.size), np.uint8)
        except OSError as error:
            raise HostCannotRun(f"cannot start a process for the code: {error.strerror}") from None
        after = written[: len(written) - len(written) % records.shape[1]]
        after = after.reshape(-1, records.shape[1])
        if len(after) < len(records) and signal.SIGVTALRM not in after[:, 0]:
            raise HostCannotRun("the process that runs the code ended without a result")
        return after

    def _collect(self, before: Bytes, after: Bytes, first: int) -> None:
        rows = slice(first, first + len(after))
        for name, values in self.results.items():
            start = OFFSETS[name]
            values[rows] = after[:, start : start + values.shape[1]]
        strayed = before != after
        strayed[:, : self._columns(self.stack).stop] = False
        for region, values in zip(self.batch.regions, self.memory):
            values[rows] = after[:, self._columns(region)]
            strayed[:, self._columns(region)] &= not region.writable
        old, new = (each[:, :STATE_BYTES].copy().view(np.uint64) for each in (before, after))
        old[:, OFFSETS["rsp"] // 8] = self.stack.address
        status = self.status[rows]
        status[:] = Status.FINISHED
        for name in (*reversed(x86.BACKEND.callee_saved), "rsp"):
            for row in np.flatnonzero((old != new)[:, OFFSETS[name] // 8]).tolist():
                status[row], self.clobbered[first + row] = Status.CLOBBER, name
        for row in np.flatnonzero(strayed.any(axis=1) | (new[:, 0] != 0)).tolist():
            self.clobbered.pop(first + row, None)
            number, address, code, trap = new[row, :4].tolist()
            if number == signal.SIGVTALRM:
                status[row] = Status.TIMEOUT
                continue
            stray = Fault("write", int(self.addresses[max(0, strayed[row].argmax() - STATE_BYTES)]))
            fault = Fault(self._cause(number, address, code, trap), address) if number else stray
            status[row], self.faults[first + row] = Status.FAULT, fault

    def _cause(self, number: int, address: int, code: int, trap: int) -> Cause:
        if number == signal.SIGILL:
            for each in self.image.instructions:
                if each.address == address and not each.mnemonic.startswith("ud"):
                    raise HostCannotRun(f"this processor cannot run `{each}`")
        if number not in (signal.SIGSEGV, signal.SIGBUS):
            return "divide" if number == signal.SIGFPE else "trap"
        if trap in (12, 13):
            return "protection"
        return "fetch" if code & _FETCHING else "write" if code & _WRITING else "read"
