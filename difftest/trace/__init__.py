"""Follows one input through the IR and through the machine code, and finds where the two part.

Both runs become values that know which bits they were made from, so a wrong lane can be followed
back to the arguments. Other inputs that take the same path show which registers hold which lanes.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bv.arrays import ones
from difftest.check.compare import JudgedBatch
from difftest.check.harness import Harness
from difftest.check.one_input import run_in
from difftest.emulator import Batch, UnsupportedInstruction
from difftest.emulator.model.stepping import Stepper
from difftest.findings import RunResult
from difftest.inputs.batch import Inputs
from difftest.trace.addresses import Addresses
from difftest.trace.code_run import Event, events_of
from difftest.trace.code_side import CodeSide
from difftest.trace.ending import Ending
from difftest.trace.excerpt import LAST, Excerpt
from difftest.trace.ir_side import MOST_EVENTS, Follower, IrSide, TooLong
from difftest.trace.lane_widths import settle_lanes
from difftest.trace.links import link
from difftest.trace.neighbours import neighbours
from difftest.trace.remarks import Explainer, Remark
from difftest.trace.samples import Samples
from difftest.trace.values import Marks, Side, Step
from ir.errors import UnsupportedError
from ir.interpreter import Outcome, Region, Status

__all__ = ["Remark", "Trace", "first_lanes", "trace_input"]

_INPUTS = 128
_MOST_STEPS, _STEPS_IF_ENDLESS, _STEPS_OF_NEIGHBOURS = 2_000_000, 20_000, 300_000
_LONGEST_WITH_NEIGHBOURS = 20_000
_MOST_BYTES_OF_NEIGHBOURS = 16 << 20
_LONG = (
    f"The run is long, so only its start is kept, and {LAST} steps before its end and before a "
    "wrong store."
)


@dataclass(frozen=True)
class Trace:
    result: RunResult
    ir: Side
    code: Side
    ir_start: Marks
    code_start: Marks
    """The wrong lane on each side, or what else went wrong."""
    remarks: Sequence[Remark]
    suspects: Sequence[Step]
    """The steps of the machine code in which to look for the fault."""


def trace_input(
    harness: Harness, args: Sequence[str], buffers: Mapping[str, bytes], seed: int
) -> Trace:
    """The instruction model runs the code, whichever engine judges it."""
    try:
        return _Tracing(harness, run_in(harness, args, buffers, seed)).trace()
    except UnsupportedInstruction as error:
        raise UnsupportedError(f"the code cannot be traced: {error}") from None


def first_lanes(harness: Harness, example: RunResult) -> dict[int, list[str]]:
    """What each line of the function's IR gives on its first visit."""
    judged = run_in(harness, example.args, example.buffers, example.seed)
    ir, _ = _Tracing(harness, judged).interpret(judged.inputs)
    own = ir.side.lines[0].function
    return {
        step.line: [
            x.text(lane) for x in step.values if x.samples is not None for lane in range(x.count)
        ]
        for step in ir.side.steps
        if not step.visit and ir.side.lines[step.line].function == own
    }


class _Tracing:
    def __init__(self, harness: Harness, judged: JudgedBatch) -> None:
        self._harness, self._judged, self._result = harness, judged, judged.describe(0)
        self._addresses, self._mismatch = Addresses(harness, judged.inputs), self._result.mismatch
        self._notes: list[str] = []
        self._watched = judged.faults[0].address if 0 in judged.faults else None
        for each in judged.inputs.buffers:
            if self._mismatch and self._mismatch.buffer == each.name:
                self._watched = each.address + (self._mismatch.offset or 0)

    def trace(self) -> Trace:
        harness, judged = self._harness, self._judged
        inputs = neighbours(harness, judged.inputs, self._count(), judged.seed)
        ir, expected = self.interpret(inputs)
        rows = ((expected.status == Status.FINISHED) | (np.arange(inputs.count) == 0)).nonzero()[0]
        batch, _ = harness.prepared(inputs, judged.seed, expected, rows)
        code = self._execute(batch, rows.tolist(), inputs.count)
        link(ir.side, code.side)
        if any(step.follows_gap for step in (*ir.side.steps, *code.side.steps)):
            self._notes.append(_LONG)
        ending = Ending(judged, self._result, ir, code)
        ending.add_result(harness.function.signature.result, harness.program.places, batch)
        ending.add_memory()
        ir_start, start = ending.ir_start, ending.code_start or self._culprit(code)
        settle_lanes(code.side)
        explainer = Explainer(ir.side, code.side, ir_start, start)
        remarks = [*explainer.remarks(self._mismatch)] if self._mismatch else []
        remarks += map(Remark, self._notes)
        return Trace(self._result, ir.side, code.side, ir_start, start, remarks, explainer.suspects)

    def _count(self) -> int:
        length = self._harness.interpreter.instructions_run(self._judged.expected)
        size = sum(each.size for each in self._judged.inputs.buffers)
        if length > _LONGEST_WITH_NEIGHBOURS or size * _INPUTS > _MOST_BYTES_OF_NEIGHBOURS:
            self._notes.append("The input is too large for registers to be linked to IR values.")
            return 1
        return _INPUTS

    def interpret(self, inputs: Inputs) -> tuple[IrSide, Outcome]:
        """No other input may go on for longer than the first."""
        harness, expected = self._harness, self._judged.expected
        follower = Follower(self._watched)
        ir = IrSide(harness.function, self._addresses, inputs.count)
        regions = [Region(each.address, each.data, each.writable) for each in inputs.buffers]
        try:
            expected = harness.interpreter.run(
                inputs.count,
                inputs.arguments,
                regions,
                step_limit=int(expected.steps[0]),
                work_limit=1 << 60,
                world=harness.world(self._judged.seed),
                observer=follower,
            )
        except TooLong:
            self._notes.append(f"The IR is followed for only {MOST_EVENTS} steps.")
            ir.side.is_cut = True
        stop = expected.stop(0)
        ir.add(follower.events, stop.location if stop else None)
        return ir, expected

    def _execute(self, batch: Batch, rows: list[int], count: int) -> CodeSide:
        """The batch has these rows of `count` inputs."""
        harness, image = self._harness, self._harness.image
        stepper = Stepper(image, harness.without_red_zone, batch)
        code = CodeSide(harness, stepper.start(0), self._addresses, self._watched)
        may_not_end = self._result.skipped or self._mismatch and self._mismatch.kind == "timeout"
        most = _STEPS_IF_ENDLESS if may_not_end else _MOST_STEPS
        run = partial(events_of, stepper, image.tested, image.symbols[harness.program.entry], most)
        events, path, length = Excerpt[Event](), list[int](), 0
        for event in run(stepper.start(0)):
            events.add(event.address, event, event.concerns(self._watched))
            path.append(event.address)
            length += event.length
        code.add(events)
        if length >= most:
            code.cut()
            self._notes.append(f"The machine code is followed for only {most} steps.")
        samples = Samples(code, count)
        for position, row in enumerate(rows[: max(1, _STEPS_OF_NEIGHBOURS // length)]):
            state = stepper.start(position)
            samples.take(row, state, zip(path if count > 1 else (), run(state)))
        samples.attach()
        return code

    def _culprit(self, code: CodeSide) -> Marks:
        """For a mismatch that is in no lane or byte."""
        if self._mismatch is None or self._mismatch.kind in ("lane", "memory"):
            return {}
        value = code.branch if self._mismatch.kind == "timeout" else code.culprit
        if self._mismatch.kind == "clobber":
            value = code.state.registers.get(self._mismatch.reason.rpartition(" ")[2])
        elif value is None and self._mismatch.kind == "fault":
            # A write beside a buffer is found afterwards, and a wild jump at its target.
            value = code.state.shadow.stored_at(self._watched or 0)
            value = value or next(reversed(code.side.steps[-2].values), None)
        if value is None:
            return {}
        value.is_shown, value.wrong = True, ones(value.width)
        return {value: value.wrong}
