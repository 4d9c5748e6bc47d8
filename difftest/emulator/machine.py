"""Calls a function of an image on a batch of inputs."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from difftest.emulator import aarch64, layout, x86
from difftest.emulator.backend import HEADER_BYTES, Copy, Driver, Ending, Plan, garbage_address
from difftest.emulator.batch import Batch, Bytes, Cause, Fault, Outcome, Region, Status
from difftest.emulator.engine import EXECUTE, READ, READ_WRITE, Stop, engine_for
from difftest.emulator.errors import EmulatorError, UnsupportedInstruction
from difftest.emulator.image import Image, Instruction
from difftest.emulator.memory import Memory, garbage_for, stack_region
from difftest.emulator.probes import Probes
from difftest.emulator.red_zone import RedZone

BACKENDS = {"x86-64": x86.BACKEND, "aarch64": aarch64.BACKEND}
_CAUSES: dict[int, Cause] = {
    Ending.READ: "read",
    Ending.WRITE: "write",
    Ending.FETCH: "fetch",
    Ending.ALIGNMENT: "alignment",
    Ending.DIVIDE: "divide",
    Ending.TRAP: "trap",
    Ending.STACK: "stack",
}

_CHUNK_BYTES = 256 << 10
"""Records are run this many bytes at a time, in pages that stay in Unicorn's TLB."""
_FIRST_CHUNK = 15
"""A few inputs go first, so that little is run twice to learn how much stack is used."""


class Machine:
    """An image, translated and ready to be called."""

    def __init__(self, image: Image, without_red_zone: Sequence[range] = ()) -> None:
        self.image = image
        self.backend = BACKENDS[image.architecture]
        self.probes = Probes(image)
        red_zone = RedZone(image, without_red_zone)
        self.translation = self.backend.translate(image, self.probes, red_zone)
        self.stack_depth, self.has_run = 16, False
        self._driver: tuple[Plan, Driver] | None = None

    def call(self, entry: str, batch: Batch, results: Sequence[str] = ()) -> Outcome:
        """Calls the symbol `entry` on each input, and reads the registers named in `results`."""
        address = self.translation.addresses.get(self.image.symbols.get(entry, -1))
        if address is None:
            raise EmulatorError(f"the image has no code labelled `{entry}`")
        return _Call(self, address, batch, results).run()

    def driver(self, plan: Plan) -> Driver:
        """One batch after another most often has the same plan."""
        if self._driver is None or self._driver[0] != plan:
            self._driver = plan, self.backend.drive(plan, self.translation)
        return self._driver[1]

    def instruction_at(self, translated: int) -> Instruction:
        """The instruction of the image from which the code at this address was made."""
        starts = [self.translation.addresses[each.address] for each in self.image.instructions]
        return self.image.instructions[bisect_right(starts, translated) - 1]


class _Call:
    def __init__(self, machine: Machine, entry: int, batch: Batch, results: Sequence[str]) -> None:
        self.machine, self.entry, self.batch = machine, entry, batch
        self.backend = machine.backend
        sizes = {name: each.size for name, each in self.backend.registers.items()}
        del sizes[self.backend.stack_pointer]
        batch.require_fit(sizes, results)
        self.engine = engine_for(machine.image.architecture)
        self.garbage = garbage_for(batch.seed)
        self.stack = stack_region(batch.stack, self.garbage)
        self.memory = Memory(batch.regions, self.stack, self.garbage)
        self.watched: list[Region] = []
        """What lies beside the regions, and has been written to by some input."""
        self.status = np.zeros(batch.count, np.uint8)
        self.results = {name: self._rows(self.backend.registers[name].size) for name in results}
        self.regions = [self._rows(region.data.shape[1]) for region in batch.regions]
        self.trace = self._rows(machine.probes.blank.size)
        self.faults: dict[int, Fault] = {}
        self.clobbered: dict[int, str] = {}
        used = machine.translation.registers
        saved = (name for name in self.backend.callee_saved if name in used)
        self.to_keep = [self.backend.stack_pointer, *saved]

    def _rows(self, size: int) -> Bytes:
        return np.empty((self.batch.count, size), np.uint8)

    def run(self) -> Outcome:
        self._prepare()
        done = 0
        while done < self.batch.count:
            count = min(self.batch.count - done, len(self.records))
            count = count if self.machine.has_run else min(count, _FIRST_CHUNK)
            records = self.records[:count]
            rows = slice(done, done + len(records))
            for offset, array in self.inputs:
                values = array if len(array) == 1 else array[rows]
                records[:, offset : offset + array.shape[1]] = values
            self._execute(records)
            if self._found_stray_writes():
                self._prepare()
            else:
                self._collect(records, rows)
                done, self.machine.has_run = rows.stop, True
                if self.batch.stops_at_timeout and Status.TIMEOUT.value in self.status[rows]:
                    self.status[done:] = Status.TIMEOUT
                    break
        return Outcome(
            self.status, self.results, self.regions, self.faults, self.clobbered, self.trace
        )

    def _prepare(self) -> None:
        """Lays out the records, and builds the whole address space afresh."""
        machine, engine = self.machine, self.engine
        self.plan = plan = Plan(
            self.entry, self.stack.address, machine.stack_depth, self.batch.step_limit
        )
        self.inputs: list[tuple[int, Bytes]] = [(0, np.zeros((1, HEADER_BYTES), np.uint8))]
        self._plan_registers()
        self.kept = [
            (name, plan.results[name] // 8, self._value_to_keep(name)) for name in self.to_keep
        ]
        engine.clear()
        self.memory.map(engine)
        self._plan_region(self.stack)
        self.region_offsets = [self._plan_output(region) for region in self.batch.regions]
        self.watched_offsets = [self._plan_output(region) for region in self.watched]
        engine.map(layout.TRACE, machine.probes.blank.size, READ_WRITE)
        self.trace_offsets = self._plan_output(Region(layout.TRACE, machine.probes.blank))
        self.driver = machine.driver(plan)
        engine.load(layout.DRIVER, self.driver.code, EXECUTE)
        engine.load(layout.TRANSLATION, machine.translation.code, EXECUTE)
        engine.load(layout.JUMP_TABLE, machine.translation.jump_table, READ)
        engine.load(machine.image.address, machine.image.code + machine.image.data, READ)
        frames = range(plan.stack_arguments - plan.stack_depth, plan.stack_arguments)
        engine.load(layout.FRESH_STACK, self.garbage.at(frames).tobytes(), READ)
        state = engine.map(layout.STATE, layout.PAGE, READ_WRITE)
        state[:] = self.garbage.state
        self.cursor_and_end = state[:16].view(np.uint64)
        capacity = max(_CHUNK_BYTES // plan.record_bytes, 1)
        size = capacity * plan.record_bytes
        self.records = engine.map(layout.RECORDS, size, READ_WRITE)[:size].reshape(capacity, -1)

    def _garbage_in(self, register: str) -> Bytes:
        start = garbage_address(self.backend.registers, register) - layout.STATE
        return self.garbage.state[None, start : start + self.backend.registers[register].size]

    def _plan_registers(self) -> None:
        plan, registers = self.plan, self.backend.registers
        for name, values in self.batch.registers.items():
            whole = registers[name].whole
            plan.arguments[whole] = offset = plan.reserve(registers[whole].size)
            self.inputs.append((offset, values))
            if (given := values.shape[1]) < registers[whole].size:
                self.inputs.append((offset + given, self._garbage_in(whole)[:, given:]))
        for whole in dict.fromkeys(registers[x].whole for x in (*self.to_keep, *self.results)):
            plan.results[whole] = plan.reserve(registers[whole].size)

    def _plan_region(self, region: Region) -> Copy:
        size = region.data.shape[1]
        address = region.address + (0 if region.writable else layout.WRITABLE_ALIAS)
        copy = Copy(address, self.plan.reserve(size), size)
        self.plan.copies_in.append(copy)
        self.inputs.append((copy.offset, region.data))
        return copy

    def _plan_output(self, region: Region) -> slice:
        copy = self._plan_region(region)
        if region.writable:
            self.plan.copies_out.append(copy)
        return slice(copy.offset, copy.offset + copy.size)

    def _execute(self, records: Bytes) -> None:
        self.cursor_and_end[:] = layout.RECORDS, layout.RECORDS + records.size
        start = self.driver.start
        while stop := self.engine.run(start, self.driver.stop):
            row = (int(self.cursor_and_end[0]) - layout.RECORDS) // self.plan.record_bytes
            records[row, :HEADER_BYTES].view(np.uint64)[:] = self._explain(stop)
            start = layout.DRIVER

    def _explain(self, stop: Stop) -> tuple[int, int]:
        if stop.ending is None:
            raise UnsupportedInstruction(str(self.machine.instruction_at(stop.address)))
        if stop.ending == Ending.DIVIDE:
            return stop.ending.value, self.machine.instruction_at(stop.address).address
        return stop.ending.value, stop.address

    def _found_stray_writes(self) -> bool:
        depth = self.memory.stack_depth_used(self.engine, self.plan.stack_depth)
        gaps = self.memory.take_changed_gaps()
        self.watched += gaps
        if depth > self.plan.stack_depth:
            # Room to spare, lest each deeper input cause another run.
            room = self.stack.address - layout.STACK.start
            self.machine.stack_depth = min(-(-depth * 5 // 64) * 16, room)
            return True
        return bool(gaps)

    def _collect(self, records: Bytes, rows: slice) -> None:
        for name, values in self.results.items():
            offset = self.plan.results[self.backend.registers[name].whole]
            values[rows] = records[:, offset : offset + values.shape[1]]
        for values, columns in zip(self.regions, self.region_offsets):
            values[rows] = records[:, columns]
        self.trace[rows] = records[:, self.trace_offsets]
        words = records.view(np.uint64)
        endings, addresses = words[:, 0], words[:, 1]
        for region, columns in zip(self.watched, self.watched_offsets):
            if not (changed := records[:, columns] != region.data).any():
                continue
            strayed = changed.any(axis=1) & (endings == Ending.RETURNED)
            endings[strayed] = Ending.WRITE
            addresses[strayed] = region.address + changed[strayed].argmax(axis=1)
        status = self.status[rows]
        for row in endings.nonzero()[0].tolist():
            cause = _CAUSES.get(int(endings[row]))
            status[row] = Status.FAULT if cause else Status.TIMEOUT
            if cause:
                self.faults[rows.start + row] = Fault(cause, int(addresses[row]))
        for name, column, value in self.kept:
            differs = words[:, column] != (words[:, value] if isinstance(value, int) else value)
            if np.count_nonzero(differs):
                for row in np.flatnonzero(differs & (status == Status.FINISHED)).tolist():
                    status[row] = Status.CLOBBER
                    self.clobbered[rows.start + row] = name

    def _value_to_keep(self, name: str) -> NDArray[np.uint64] | int:
        """Or the word of each record that holds it."""
        if name == self.backend.stack_pointer:
            return np.array([self.stack.address], np.uint64)
        if name in self.plan.arguments:
            return self.plan.arguments[name] // 8
        return self._garbage_in(name).view(np.uint64)[:, 0]
