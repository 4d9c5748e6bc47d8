"""A function and its machine code, set up to run on the same inputs at the same addresses."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from bv.arrays import Array
from difftest import emulator
from difftest.check import convention, stack_use
from difftest.check.call_scripts import Script
from difftest.check.callees import Callees
from difftest.check.compare import JudgedBatch
from difftest.emulator import (
    GLOBALS,
    PAGE,
    Batch,
    EmulatorError,
    HostCannotRun,
    Image,
    Machine,
    ModelMachine,
    NativeMachine,
    Region,
    UnsupportedInstruction,
)
from difftest.emulator.layout import SCRIPT, STACK
from difftest.inputs.batch import RESULT_ADDRESS, Inputs
from difftest.inputs.immediates import immediates_of
from difftest.inputs.interesting_values import random_bytes
from difftest.inputs.usage import Usage
from difftest.program import Engine, Program
from ir.errors import UnsupportedError
from ir.interpreter import Interpreter, Outcome, Status, World
from ir.interpreter.progress import Limits
from ir.types import align_up, allocation_size, leaves
from ir.values import Function, Module

if TYPE_CHECKING:
    from bv.solver import Solver
    from difftest.prove.claim import Claim

_INPUTS_TO_CONFIRM = 8
_STEPS_TO_SHOW = 20_000
_STEPS_IN_ROUTINES = 16384
"""Another compiler may divide wide lanes, or convert them, a bit at a time."""


def _with_pointer_checked(actual: emulator.Outcome, pointer: Array) -> emulator.Outcome:
    lost = (actual.registers["rax"] != pointer).any(axis=1)
    rows = (lost & (actual.status == emulator.Status.FINISHED)).nonzero()[0]
    actual.status[rows] = emulator.Status.CLOBBER
    reasons = dict.fromkeys(rows.tolist(), "the address of its result, which belongs in rax")
    return replace(actual, clobbered={**actual.clobbered, **reasons})


def _emulator(image: Image, bare: Sequence[range], engine: Engine) -> Machine | ModelMachine:
    if image.has_avx512 and engine == "unicorn":
        raise UnsupportedError("Unicorn cannot run AVX-512; --engine model would work")
    if engine is None and not image.has_avx512:
        with suppress(UnsupportedInstruction):
            return Machine(image, bare)
    return Machine(image, bare) if engine == "unicorn" else ModelMachine(image, bare)


def _tracer(image: Image) -> Machine | ModelMachine | None:
    """The host does not say which branches it took, so the emulator runs beside it, if it can."""
    with suppress(UnsupportedInstruction):
        return _emulator(image, (), None)
    return None


def _most_steps(expected: Outcome, rows: Array) -> int:
    """An input that the interpreter gave up on is run only to be shown."""
    steps = expected.steps[rows]
    return int(np.where(expected.status[rows], steps.clip(max=_STEPS_TO_SHOW), steps).max())


class Runs(Protocol):
    def call(self, entry: str, batch: Batch, results: Sequence[str]) -> emulator.Outcome: ...


class Harness:
    def __init__(
        self, module: Module, function: Function, program: Program, engine: Engine = None
    ) -> None:
        self.function, self.program = function, program
        self.interpreter = Interpreter(function, semantics=program.semantics)
        self.variables = self.interpreter.initial_regions()
        self.callees = Callees(program, self.interpreter)
        image = self._image(self._externals(module))
        if "zmm" in convention.vector_kinds(program.places):
            image = replace(image, passes_zmm=True)
        if image.has_avx512 and self.callees.numbers:
            # An outside function has more registers to spoil.
            self.callees = Callees(program, self.interpreter, has_avx512=True)
            image = self._image(self._externals(module))
        self.image = image
        self.usage = Usage(function, immediates_of(image))
        self.without_red_zone = bare = stack_use.without_red_zone(module, program, image)
        machine = NativeMachine(image) if engine == "native" else _emulator(image, bare, engine)
        self._machine = machine
        self._tracer = _tracer(image) if isinstance(machine, NativeMachine) else machine
        self.probes = self._tracer.probes if self._tracer and self._tracer.probes.count else None
        in_image = {
            symbol.name: address
            for symbol in self.interpreter.globals
            if isinstance(symbol, Function) and (address := self._address_of(symbol))
        }
        if in_image:
            addresses = self.interpreter.addresses | in_image
            self.interpreter = Interpreter(function, addresses, program.semantics)
            self.variables = self.interpreter.initial_regions()

    def _address_of(self, function: Function) -> int | None:
        if function.is_definition:
            return self.image.symbols.get(self.program.labels.get(function.name, ""))
        return self.callees.addresses.get(function.name)

    def _image(self, externals: dict[str, int]) -> Image:
        program, player = self.program, self.callees.code
        externals |= {program.labels.get(x, x): at for x, at in self.callees.addresses.items()}
        if program.file is None:
            return emulator.assemble(program.architecture, program.text, externals, player)
        from difftest.check.linker import link

        functions = [label for label in program.labels.values() if label not in externals]
        return link(program.file, [program.entry, *functions], externals, player)

    def _externals(self, module: Module) -> dict[str, int]:
        """What the interpreter has no address for is never touched, and goes to a spare page."""
        spare = GLOBALS.stop - PAGE
        if any(each.address + each.bytes.count > spare - PAGE for each in self.variables.values()):
            message = f"the global variables take more than {len(GLOBALS) >> 20} MiB"
            raise UnsupportedError(message, self.function.location)
        return {
            label: self.interpreter.addresses.get(name, spare)
            for name, label in self.program.labels.items()
            if name not in module.functions or not module.functions[name].is_definition
        }

    def claim(self, solver: Solver) -> Claim:
        """That the machine code is right for all inputs."""
        from difftest.prove.code import claim_of
        from difftest.prove.machine.execution import Code

        image = self.image
        symbols = {**self.callees.addresses, **image.symbols}.items()
        outside = {address: name for name, address in symbols if address not in image.tested}
        entry = image.symbols[self.program.entry]
        code = Code(image, entry, outside, self.without_red_zone, self._returned_pointer())
        return claim_of(self.interpreter, self.program, code, solver)

    def world(self, seed: int) -> World:
        return World(seed, self.callees.names)

    def run(
        self,
        inputs: Inputs,
        seed: int,
        limits: Limits,
        *,
        watches: bool = False,
        run_all: bool = False,
    ) -> JudgedBatch:
        """Machine code gets only the inputs that the interpreter finishes, unless `run_all`."""
        world = self.world(seed)
        judged = self._run(inputs, world, limits, watches, run_all)
        if judged.played is None or not self.callees.has_math:
            return judged
        # Where other calls to libm were made, only what does not depend on any is compared.
        strayed = judged.played.strayed
        if (judged.wrong & ~strayed).any():
            judged.wrong &= ~strayed
        elif judged.wrong.any():
            blind = replace(world, knows_math=False)
            again = self._run(inputs.take(judged.rows[strayed]), blind, limits, False, run_all)
            if again.wrong.any() or inputs.count == 1 and not watches:
                return again
            judged.wrong, judged.compared[strayed] = np.zeros_like(strayed), 0
            judged.compared[strayed.nonzero()[0][again.rows]] = again.compared
            judged.rests_on_math = True
        return judged

    def _run(
        self, inputs: Inputs, world: World, limits: Limits, watches: bool, run_all: bool
    ) -> JudgedBatch:
        expected = inputs.interpret(self.interpreter, limits, None, world, watches)
        rows = ((expected.status == Status.FINISHED.value) | run_all).nonzero()[0]
        if len(rows) == 0:
            judged = JudgedBatch(self.function, inputs, world.seed, expected, rows, None, [])
        else:
            judged = self._judged(self._machine, inputs, world.seed, expected, rows)
        judged.probes = self.probes
        return judged

    def repeat(self, judged: JudgedBatch, machine: Runs) -> JudgedBatch:
        """The same inputs, on something else that stands for the function."""
        return self._judged(machine, judged.inputs, judged.seed, judged.expected, judged.rows)

    def confirm(self, judged: JudgedBatch) -> bool:
        """Runs some wrong inputs on the host. False if it cannot; an error if they are right."""
        if judged.faults and self.interpreter.local_bytes > len(STACK) // 2:
            message = f"the local variables may not fit in the stack of {len(STACK) >> 20} MiB"
            raise UnsupportedError(message, self.function.location)
        if isinstance(self._machine, NativeMachine):
            return True
        if stack_use.is_found_in(judged):
            return False
        rows = judged.rows[judged.wrong][:_INPUTS_TO_CONFIRM]
        try:
            host = NativeMachine(self._machine.image)
            again = self._judged(host, judged.inputs, judged.seed, judged.expected, rows)
        except HostCannotRun:
            return False
        if not again.wrong.any():
            example = judged.describe(int(judged.wrong.argmax()))
            assert example.mismatch is not None
            raise EmulatorError(
                f"in the emulator {example.mismatch.reason}, but this processor gives a right "
                f"result, for {example.flags()}"
            )
        return True

    def prepared(
        self, inputs: Inputs, seed: int, expected: Outcome, rows: Array
    ) -> tuple[Batch, Script | None]:
        """What the machine code is called with, for some rows of the inputs."""
        chosen = inputs if len(rows) == inputs.count else inputs.take(rows)
        batch, script = self._batch(chosen, seed, expected, rows), None
        if self.callees.numbers or (expected.calls and self.program.convention):
            script = Script(self.callees, expected.calls, rows, inputs.count, seed)
            steps = batch.step_limit + script.most_steps(_most_steps(expected, rows))
            regions = list(batch.regions)
            regions.insert(len(inputs.buffers), Region(SCRIPT, script.data))
            batch = replace(batch, regions=regions, step_limit=steps)
        return batch, script

    def _judged(
        self,
        machine: Runs,
        inputs: Inputs,
        seed: int,
        expected: Outcome,
        rows: Array,
    ) -> JudgedBatch:
        places = self.program.places
        batch, script = self.prepared(inputs, seed, expected, rows)
        registers, pointer = convention.result_registers(places), self._returned_pointer()
        actual = machine.call(self.program.entry, batch, registers + ["rax"] * bool(pointer))
        if pointer:
            actual = _with_pointer_checked(actual, batch.registers[pointer])
        stored = actual.memory[-1] if places.result_pointer else None
        result_leaves = leaves(self.function.signature.result)
        if stored is not None and not places.result:
            result = [convention.stored_result(stored[:, at:], leaf) for at, leaf in result_leaves]
        else:
            result = [
                convention.read_result(place, leaf, actual.registers, stored, len(rows))
                for place, (_, leaf) in zip(places.result, result_leaves, strict=True)
            ]
        played = None
        if script:
            has_returned = actual.status == emulator.Status.FINISHED
            played = script.played(actual.memory[len(inputs.buffers)], has_returned)
        judged = JudgedBatch(self.function, inputs, seed, expected, rows, actual, result, played)
        if self.probes and self._tracer and machine is self._machine:
            traced = (
                actual if self._tracer is machine else self._tracer.call(self.program.entry, batch)
            )
            assert traced.trace is not None
            judged.recorded = self.probes.read(traced.trace)
        return judged

    def _returned_pointer(self) -> str | None:
        """The register with the result's address, which an x86 function has to return in rax."""
        places = self.program.places
        if self.program.architecture != "x86-64":
            return None
        pairs = zip(self.function.arguments, places.arguments)
        own = (place[0][0].where for argument, place in pairs if "sret" in argument.attributes)
        return places.result_pointer or next((x for x in own if isinstance(x, str)), None)

    def _batch(self, inputs: Inputs, seed: int, expected: Outcome, rows: Array) -> Batch:
        places = self.program.places
        registers, stack = convention.pass_arguments(places, inputs, seed)
        regions = [Region(each.address, each.data, each.writable) for each in inputs.buffers]
        given = {each.address for each in inputs.buffers}
        regions += [
            Region(each.address, each.bytes.bits, each.writable)
            for each in self.variables.values()
            if each.address not in given and each.bytes.count
        ]
        if places.result_pointer is not None:
            size = places.result_bytes or allocation_size(self.function.signature.result)
            address = RESULT_ADDRESS + align_up(size, PAGE) - size
            regions.append(Region(address, random_bytes(np.random.default_rng(seed), 1, size)))
            registers[places.result_pointer] = np.array([[address]], np.uint64).view(np.uint8)
        # Machine code may branch backwards where IR does not: by its layout, or to copy a block.
        steps, per_step = _most_steps(expected, rows) + 1, 256 + len(self.usage.instructions)
        per_step += self.usage.hidden_steps
        end = self.image.address + len(self.image.code)
        if self.callees.has_routines or self.image.tested.stop < end:
            per_step += _STEPS_IN_ROUTINES
        elif self.program.file is not None:
            # An object may have a loop where the IR has long vectors, or is unrolled.
            steps, per_step = steps + 16, 4 * per_step
        limit = 4096 + steps * per_step + 4 * int(expected.copied[rows].max())
        return Batch(inputs.count, registers, stack, regions, seed, limit, stops_at_timeout=True)
