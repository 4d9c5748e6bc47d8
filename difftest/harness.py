"""A function and its machine code, set up to run on the same inputs at the same addresses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from difftest import convention, emulator
from difftest.emulator import (
    GLOBALS,
    PAGE,
    Batch,
    EmulatorError,
    HostCannotRun,
    Image,
    Machine,
    NativeMachine,
    Region,
)
from difftest.inputs import RESULT_ADDRESS, Inputs
from difftest.pools import random_bytes
from difftest.program import Engine, Program
from difftest.survey import Survey
from difftest.trial import Trial
from ir.errors import UnsupportedError
from ir.interpreter import Interpreter, Outcome, Status
from ir.interpreter.bits import Array
from ir.types import align_up, allocation_size, leaves
from ir.values import Function, Module

_INPUTS_TO_CONFIRM = 8
_STEPS_IN_ROUTINES = 16384
"""Another compiler may divide wide lanes, or convert them, a bit at a time."""


def _with_pointer_checked(actual: emulator.Outcome, pointer: Array) -> emulator.Outcome:
    lost = (actual.registers["rax"] != pointer).any(axis=1)
    rows = (lost & (actual.status == emulator.Status.FINISHED)).nonzero()[0]
    actual.status[rows] = emulator.Status.CLOBBER
    reasons = dict.fromkeys(rows.tolist(), "the address of its result, which belongs in rax")
    return replace(actual, clobbered={**actual.clobbered, **reasons})


class Runs(Protocol):
    def call(self, entry: str, batch: Batch, results: Sequence[str]) -> emulator.Outcome: ...


class Harness:
    def __init__(
        self, module: Module, function: Function, program: Program, engine: Engine = "unicorn"
    ) -> None:
        self.function, self._program = function, program
        self.interpreter = Interpreter(function, semantics=program.semantics)
        self.survey = Survey(function)
        self.variables = self.interpreter.initial_regions()
        image = self._image(self._externals(module))
        self._machine = NativeMachine(image) if engine == "native" else Machine(image)
        in_image = {
            symbol.name: image.symbols[program.labels[symbol.name]]
            for symbol in self.interpreter.globals
            if isinstance(symbol, Function)
            and symbol.is_definition
            and program.labels.get(symbol.name) in image.symbols
        }
        if in_image:
            addresses = self.interpreter.addresses | in_image
            self.interpreter = Interpreter(function, addresses, program.semantics)
            self.variables = self.interpreter.initial_regions()

    def _image(self, externals: dict[str, int]) -> Image:
        program = self._program
        if program.file is None:
            return emulator.assemble(program.architecture, program.text, externals)
        from difftest.elf import link

        functions = [label for label in program.labels.values() if label not in externals]
        return link(program.file, [program.entry, *functions], externals)

    def _externals(self, module: Module) -> dict[str, int]:
        """What the interpreter has no address for is never touched, and goes to a spare page."""
        spare = GLOBALS.stop - PAGE
        if any(each.address + each.bytes.count > spare - PAGE for each in self.variables.values()):
            message = f"the global variables take more than {len(GLOBALS) >> 20} MiB"
            raise UnsupportedError(message, self.function.location)
        return {
            label: self.interpreter.addresses.get(name, spare)
            for name, label in self._program.labels.items()
            if name not in module.functions or not module.functions[name].is_definition
        }

    def run(self, inputs: Inputs, seed: int, step_limit: int, *, run_all: bool = False) -> Trial:
        """Machine code gets only the inputs that the interpreter finishes, unless `run_all`."""
        expected = inputs.interpret(self.interpreter, step_limit)
        rows = ((expected.status == Status.FINISHED) | run_all).nonzero()[0]
        if len(rows) == 0:
            return Trial(self.function, inputs, seed, expected, rows, None, [])
        return self._trial(self._machine, inputs, seed, expected, rows)

    def repeat(self, trial: Trial, machine: Runs) -> Trial:
        """The same inputs, on something else that stands for the function."""
        return self._trial(machine, trial.inputs, trial.seed, trial.expected, trial.rows)

    def confirm(self, trial: Trial) -> bool:
        """Runs some wrong inputs on the host. False if it cannot; an error if they are right."""
        if isinstance(self._machine, NativeMachine):
            return True
        rows = trial.rows[trial.wrong][:_INPUTS_TO_CONFIRM]
        try:
            host = NativeMachine(self._machine.image)
            again = self._trial(host, trial.inputs, trial.seed, trial.expected, rows)
        except HostCannotRun:
            return False
        if not again.wrong.any():
            example = trial.describe(int(trial.wrong.argmax()))
            assert example.mismatch is not None
            raise EmulatorError(
                f"in the emulator {example.mismatch.reason}, but this processor gives a right "
                f"result, for {example.flags()}"
            )
        return True

    def _trial(
        self,
        machine: Runs,
        inputs: Inputs,
        seed: int,
        expected: Outcome,
        rows: Array,
    ) -> Trial:
        chosen = inputs if len(rows) == inputs.count else inputs.take(rows)
        places = self._program.places
        batch = self._batch(chosen, seed, int(expected.steps[rows].max()))
        registers, pointer = convention.result_registers(places), self._returned_pointer()
        actual = machine.call(self._program.entry, batch, registers + ["rax"] * bool(pointer))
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
        return Trial(self.function, inputs, seed, expected, rows, actual, result)

    def _returned_pointer(self) -> str | None:
        """The register with the result's address, which an x86 function has to return in rax."""
        places = self._program.places
        if self._program.architecture != "x86-64":
            return None
        pairs = zip(self.function.arguments, places.arguments)
        own = (place[0][0].where for argument, place in pairs if "sret" in argument.attributes)
        return places.result_pointer or next((x for x in own if isinstance(x, str)), None)

    def _batch(self, inputs: Inputs, seed: int, steps: int) -> Batch:
        places = self._program.places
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
        per_step = 256 + len(self.survey.instructions)
        if self._program.file is not None:
            per_step += _STEPS_IN_ROUTINES
        if self.survey.copies_blocks:
            per_step += 4 * sum(each.data.shape[1] for each in regions)
            per_step += self.interpreter.bytes_per_input
        return Batch(inputs.count, registers, stack, regions, seed, 4096 + (steps + 1) * per_step)
