"""Runs one function on batches of inputs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from bv.arrays import Array
from ir.errors import InputError
from ir.interpreter.accesses import observable
from ir.interpreter.aliasing import Tracker
from ir.interpreter.calls import Call, MathCall
from ir.interpreter.context import Context
from ir.interpreter.execution import Execution, repeated
from ir.interpreter.lanes import Datum, Lanes, leaves_of
from ir.interpreter.memory import Contents, Memory, Region
from ir.interpreter.outside import Outside, World
from ir.interpreter.program import Program
from ir.interpreter.progress import LONGEST, Limits, Progress, Stop
from ir.interpreter.solo import Solo
from ir.interpreter.trace import Observer, Trace
from ir.interpreter.transcription import Script
from ir.semantics import REFERENCE, Semantics
from ir.types import LaneType, element_of, lane_count, leaves
from ir.values import Argument, Function, Instruction

# Bits, unknown bits, marks, and the masks of what was read and written.
_PLANES_PER_BYTE = 5


class Outcome:
    """What became of a batch. Each array has an element or a row for each input."""

    def __init__(
        self,
        result: tuple[Lanes, ...],
        progress: Progress,
        memory: Memory,
        trace: Trace,
        calls: list[Call | MathCall],
    ) -> None:
        self.trace, self.calls, self.work, self.copied = (
            trace,
            calls,
            progress.work,
            progress.copied,
        )
        self._progress = progress
        self.status = progress.status
        self.result = tuple(leaf.poisoned((self.status != 0)[:, None]) for leaf in result)
        self.memory: list[Contents] = memory.regions
        self.steps = progress.steps
        self.bad_address = progress.bad_address
        self.bad_size = progress.bad_size
        self.bad_alignment = progress.bad_alignment

    @property
    def has_looped(self) -> Array:
        return (self.steps > 0) | (self.copied > 0)

    def stops(self) -> list[Stop]:
        """Each one that some input met."""
        numbers = np.unique(self._progress.stop_numbers[self.status != 0])
        return [self._progress.stops[number] for number in numbers]

    def stop(self, index: int) -> Stop | None:
        """Why an input did not finish, if it did not."""
        if not self.status[index]:
            return None
        return self._progress.stops[int(self._progress.stop_numbers[index])]


class Interpreter:
    def __init__(
        self,
        function: Function,
        addresses: Mapping[str, int] | None = None,
        semantics: Semantics = REFERENCE,
    ) -> None:
        self.function = function
        self._program = Program(function, addresses or {}, semantics)
        self.globals = self._program.symbols.globals
        self.addresses = self._program.symbols.addresses
        variable_bytes = sum(data.count for data in self._program.variables.values())
        self.local_bytes = self._program.local_bytes
        self.bytes_per_input = _PLANES_PER_BYTE * (self.local_bytes + variable_bytes)
        self.bytes_per_input += 4 * len(self._program.destinations)
        self.destinations = self._program.destinations
        self.comparisons = self._program.comparisons
        self.outside_calls = self._program.outside_calls
        self.library_calls = self._program.library_calls
        self._scripts: dict[Function, Script] = {}

    def initial_regions(self) -> dict[str, Region]:
        """Each global variable, with one row of plain bytes. Padding and undef are zeros."""
        return {
            variable.name: Region(self.addresses[variable.name], data.bits, not variable.constant)
            for variable, data in self._program.variables.items()
        }

    def run(
        self,
        count: int,
        arguments: Sequence[Datum],
        regions: Sequence[Region] = (),
        step_limit: int = 1000,
        rng: np.random.Generator | None = None,
        *,
        work_limit: int = LONGEST.work,
        world: World | None = None,
        watches: bool = False,
        observer: Observer | None = None,
    ) -> Outcome:
        """With `rng`, each choice that IR leaves open is made at random, and not kept open.
        If it `watches`, the trace has the comparisons too."""
        function = self.function
        if count < 1:
            raise InputError("a batch needs at least one input")
        if len(arguments) != len(function.arguments):
            raise InputError(f"@{function.name} takes {len(function.arguments)} arguments")
        values = [_fitted(*pair, count) for pair in zip(function.arguments, arguments)]
        progress, memory = Progress(count), Memory(self._with_variables(regions), count)
        entry = Instruction(function.signature.result, "call", [], location=function.location)
        program, limits = self._program, Limits(step_limit, work_limit)
        tracker = Tracker(program.promises, count) if program.promises.exist else None
        trace = Trace(count, len(program.destinations), program.comparisons if watches else ())
        trace.observer = observer
        at = Context(
            progress, memory, np.arange(count), entry, 0, program.semantics, tracker, trace
        )
        with np.errstate(all="ignore"):
            outside = (
                world.outside(program, at, values) if world else Outside(program, None, at, values)
            )
            if count == 1 and program.has_cycles and not watches and observer is None:
                execution: Execution = Solo(program, limits, rng, outside, trace, self._scripts)
            else:
                execution = Execution(program, limits, rng, outside, trace)
            result = _with_stack_room(lambda: execution.call(at, function, values))
        return Outcome(observable(result, entry.type), progress, memory, trace, outside.calls)

    def instructions_run(self, outcome: Outcome) -> int:
        """By its first input."""
        sizes = [len(block.instructions) for _, block in self.destinations]
        return int(outcome.trace.edges[0] @ sizes)

    def _with_variables(self, given: Sequence[Region]) -> list[Region]:
        regions = list(given)
        for variable, data in self._program.variables.items():
            address = self.addresses[variable.name]
            cover = next((n for n, region in enumerate(given) if region.covers(address)), None)
            # Constants with the same bytes may be given one address.
            if cover is None and all(each.address != address for each in regions):
                regions.append(Region(address, data, not variable.constant))
            elif cover is not None and given[cover].data is data.bits:
                # These are the initial bytes, of which more is known: which ones are undef.
                regions[cover] = Region(address, data, given[cover].writable)
        return regions


def _with_stack_room(run: Callable[[], Datum]) -> Datum:
    """CPython keeps frames in small chunks, and maps and unmaps one for each call that crosses an
    end. In a hot loop that triples the time. A huge frame gets a chunk with as much again spare."""
    return run()


_with_stack_room.__code__ = _with_stack_room.__code__.replace(co_stacksize=1 << 14)


def _fitted(parameter: Argument, value: Datum, count: int) -> Datum:
    parts = leaves_of(value)
    expected = [(element_of(leaf).bits, lane_count(leaf)) for _, leaf in leaves(parameter.type)]
    if [(part.width, part.count) for part in parts] != expected:
        raise InputError(f"the argument for %{parameter.name} is not of type {parameter.type}")
    if any(len(part.bits) not in (1, count) for part in parts):
        raise InputError(f"the argument for %{parameter.name} does not have {count} rows")
    parts = tuple(
        part if len(part.bits) == count else leaves_of(repeated(part, count))[0] for part in parts
    )
    return parts[0] if isinstance(parameter.type, LaneType) else parts
