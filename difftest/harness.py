"""A function and its machine code, set up to run on the same inputs at the same addresses."""

from __future__ import annotations

import numpy as np

from difftest import convention, emulator
from difftest.emulator import GLOBALS, PAGE, Batch, Machine, Region
from difftest.inputs import RESULT_ADDRESS, Inputs
from difftest.pools import random_bytes
from difftest.program import Program
from difftest.survey import Survey
from difftest.trial import Trial
from ir.errors import UnsupportedError
from ir.interpreter import Interpreter, Status
from ir.types import align_up, allocation_size, leaves
from ir.values import Function, Module


class Harness:
    def __init__(self, module: Module, function: Function, program: Program) -> None:
        self.function, self._program = function, program
        self.interpreter = Interpreter(function)
        self.survey = Survey(function)
        self.variables = self.interpreter.initial_regions()
        image = emulator.assemble(program.architecture, program.text, self._externals(module))
        self._machine = Machine(image)
        in_image = {
            symbol.name: image.symbols[program.labels[symbol.name]]
            for symbol in self.interpreter.globals
            if isinstance(symbol, Function)
            and symbol.is_definition
            and symbol.name in program.labels
        }
        if in_image:
            self.interpreter = Interpreter(function, self.interpreter.addresses | in_image)
            self.variables = self.interpreter.initial_regions()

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
        chosen = inputs if len(rows) == inputs.count else inputs.take(rows)
        places = self._program.places
        batch = self._batch(chosen, seed, int(expected.steps[rows].max()))
        actual = self._machine.call(self._program.entry, batch, convention.result_registers(places))
        result_leaves = leaves(self.function.signature.result)
        if places.result_pointer is not None:
            stored = actual.memory[-1]
            result = [convention.stored_result(stored[:, at:], leaf) for at, leaf in result_leaves]
        else:
            result = [
                convention.read_result(place, leaf, actual.registers, len(rows))
                for place, (_, leaf) in zip(places.result, result_leaves, strict=True)
            ]
        return Trial(self.function, inputs, seed, expected, rows, actual, result)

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
            size = allocation_size(self.function.signature.result)
            address = RESULT_ADDRESS + align_up(size, PAGE) - size
            regions.append(Region(address, random_bytes(np.random.default_rng(seed), 1, size)))
            registers[places.result_pointer] = np.array([[address]], np.uint64).view(np.uint8)
        # Machine code may branch backwards where IR does not: by its layout, or to copy a block.
        per_step = 256 + len(self.survey.instructions)
        if self.survey.copies_blocks:
            per_step += 4 * sum(each.data.shape[1] for each in regions)
            per_step += self.interpreter.bytes_per_input
        return Batch(inputs.count, registers, stack, regions, seed, 4096 + (steps + 1) * per_step)
