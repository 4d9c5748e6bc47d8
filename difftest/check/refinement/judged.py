"""Compares what a function made of a batch before a pass with what it makes of it after."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bv.arrays import Array
from difftest.check.compare import JudgedBatch, describe_stop, exact_lanes, freedom_of
from difftest.check.report import format_lane
from difftest.findings import BufferResult, Lane, Mismatch, RunResult
from difftest.inputs.batch import Inputs
from difftest.inputs.notation import format_arguments
from ir.interpreter import Lanes, Outcome, Status
from ir.interpreter.context import rows_of
from ir.interpreter.lanes import NAN
from ir.types import I8, ScalarType, element_of, leaves
from ir.values import Function


class _Part(NamedTuple):
    """A leaf of the result, or a buffer."""

    was: Lanes
    now: Lanes
    wrong: Array


class JudgedPair(JudgedBatch):
    def __init__(
        self,
        function: Function,
        inputs: Inputs,
        seed: int,
        old: Outcome,
        rows: Array,
        new: Outcome | None,
    ) -> None:
        super().__init__(function, inputs, seed, old, rows, None, [])
        self._new = new
        self._types = [element_of(leaf) for _, leaf in leaves(function.signature.result)]
        self._parts: list[_Part] = []
        if new is None:
            return
        self.work += new.work
        self.wrong = new.status != Status.FINISHED
        for was, now in zip(old.result, new.result):
            self._add(self._ran(was), now, np.ones(now.bits.shape, bool))
        for before, after, _ in zip(old.memory, new.memory, inputs.buffers):
            self._add(self._ran(before.bytes), after.bytes, before.written[rows])
        self.wrong &= old.status[rows] == Status.FINISHED

    def _add(self, was: Lanes, now: Lanes, counts: Array) -> None:
        """Even a lane that could be any value is compared, since it must not become poison."""
        self._parts.append(_Part(was, now, wrong := ~refines(was, now)))
        self.wrong |= wrong.any(axis=1)
        self.total += counts.sum(axis=1)
        self.compared += (counts & ~was.poison).sum(axis=1)

    def describe(self, index: int) -> RunResult:
        assert self._new is not None
        row = int(self.rows[index])
        stop, returned = self.expected.stop(row), self._new.stop(index) is None
        return RunResult(
            self._function.name,
            format_arguments(self._function, self.inputs.take(np.array([row]))),
            {each.name: each.data[row].tobytes() for each in self.inputs.buffers},
            self.seed,
            tuple(self._result_lanes(index, returned, stop is None)),
            tuple(self._memory(index, returned, stop is None)),
            next(self._differences(self._new, index)) if self.wrong[index] else None,
            describe_stop(stop) if stop else None,
            stop is not None and stop.status != Status.UNDEFINED,
            is_between_irs=True,
        )

    def _result_lanes(self, index: int, returned: bool, finished: bool) -> Iterator[Lane]:
        for type_, part in zip(self._types, self._parts):
            was, now = (rows_of(x, np.array([index])) for x in (part.was, part.now))
            for lane, (expected, got) in enumerate(zip(exact_lanes(was), exact_lanes(now))):
                old, new = (
                    "" if x.exact[0, lane] else freedom_of(x[lane : lane + 1]) for x in (was, now)
                )
                is_wrong = returned and bool(part.wrong[index, lane])
                yield Lane(
                    type_, expected, old if finished else "anything", got, is_wrong, new * returned
                )

    def _memory(self, index: int, returned: bool, finished: bool) -> Iterator[BufferResult]:
        parts, row = self._parts[len(self._types) :], np.array([index])
        for buffer, contents, part in zip(self.inputs.buffers, self.expected.memory, parts):
            nothing = (None,) * buffer.size
            yield BufferResult(
                buffer.name,
                exact_lanes(rows_of(part.was, row)) if finished else nothing,
                exact_lanes(rows_of(part.now, row)) if returned else nothing,
                tuple((part.wrong[index] & returned & finished).nonzero()[0].tolist()),
                tuple(contents.written[self.rows[index]].nonzero()[0].tolist()),
            )

    def _differences(self, new: Outcome, index: int) -> Iterator[Mismatch]:
        """The gravest comes first."""
        if stop := new.stop(index):
            reason = f"it used to return, and now meets {describe_stop(stop)}"
            yield Mismatch("timeout" if stop.status == Status.STEP_LIMIT else "undefined", reason)
        first = 0
        for number, (was, now, wrong) in enumerate(self._parts):
            for lane in wrong[index].nonzero()[0].tolist():
                if number < len(self._types):
                    place, type_ = f"lane {first + lane}", self._types[number]
                    found = Mismatch("lane", "", first + lane)
                else:
                    name = self.inputs.buffers[number - len(self._types)].name
                    place, type_ = f"byte {lane} of @{name}", I8
                    found = Mismatch("memory", "", None, name, lane)
                old, changed = (show_lane(each, index, lane, type_) for each in (was, now))
                is_defined = bool(now.exact[index, lane])
                yield Mismatch(
                    found.kind if is_defined else "undefined",
                    f"{place} was {old}, and is now {changed}",
                    found.lane,
                    found.buffer,
                    found.offset,
                    int(was.bits[index, lane]),
                    int(now.bits[index, lane]) if is_defined else None,
                )
            first += was.count


def refines(was: Lanes, now: Lanes) -> Array:
    """The lanes in which nothing can happen now that could not before."""
    return was.judge(now.bits).allowed & (was.poison | ~now.poison)


def show_lane(value: Lanes, row: int, lane: int, type_: ScalarType) -> str:
    if value.poison[row, lane]:
        return "poison"
    if value.marked(NAN)[row, lane]:
        return "a NaN"
    text = format_lane(int(value.bits[row, lane]), type_)
    unknown = int(value.unknown_bits[row, lane])
    return f"{text} with anything in the bits {unknown:#x}" if unknown else text
