"""Compares what a function made of a batch before a pass with what it makes of it after."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bv.arrays import Array
from difftest.check.compare import JudgedBatch, describe_stop, exact_lanes, freedom_of
from difftest.check.refinement.lanes import refines, show_lane
from difftest.findings import BufferResult, Kind, Lane, Mismatch, RunResult
from difftest.inputs.batch import Inputs
from difftest.inputs.notation import format_arguments
from ir.interpreter import Lanes, Outcome, Status
from ir.interpreter.context import rows_of
from ir.types import I8, FloatType, ScalarType, element_of, leaves
from ir.values import Function

ENDINGS = (Status.FINISHED, Status.TRAPPED)
"""A trap, or a call that does not return, has to be kept as much as a result."""


class _Part(NamedTuple):
    """A leaf of the result, or an object in memory."""

    name: str | None
    type: ScalarType
    was: Lanes
    now: Lanes
    counts: Array
    wrong: Array


class JudgedPair(JudgedBatch):
    def __init__(
        self, function: Function, inputs: Inputs, seed: int, old: Outcome, rows: Array
    ) -> None:
        super().__init__(function, inputs, seed, old, rows, None, [])
        self.new: Outcome | None = None
        self.parts: list[_Part] = []
        self.doubts: dict[int, str] = {}
        """For the inputs on which the two differ in a way that proves nothing, what it rests on."""
        self.first = 0
        """The input from which `describe` counts."""
        self._faults: dict[int, Mismatch] = {}
        self._is_over = np.isin(old.status[rows], ENDINGS)
        self._returned = old.status[rows] == Status.FINISHED

    def compare(self, new: Outcome, objects: Mapping[int, str], freezes: bool) -> None:
        """`objects` has the names of those that the outside can see, by their addresses."""
        self.new, old = new, self.expected
        self.work += new.work
        self.wrong = self._is_over & (new.status != old.status[self.rows])
        types = [element_of(leaf) for _, leaf in leaves(self._function.signature.result)]
        for type_, was, now in zip(types, old.result, new.result):
            self._add(None, type_, self._ran(was), now, np.ones(now.bits.shape, bool), freezes)
        after = {each.address: each.bytes for each in new.memory}
        for before in (each for each in old.memory if each.address in objects):
            was, counts = self._ran(before.bytes), before.written[self.rows]
            self._add(objects[before.address], I8, was, after[before.address], counts, freezes)

    def _add(
        self,
        name: str | None,
        type_: ScalarType,
        was: Lanes,
        now: Lanes,
        counts: Array,
        freezes: bool,
    ) -> None:
        """Even a lane that could be any value is compared, since it must not become poison."""
        wrong = ~refines(was, now, freezes) & self._returned[:, None]
        self.parts.append(_Part(name, type_, was, now, counts, wrong))
        self.wrong |= wrong.any(axis=1)
        self.total += counts.sum(axis=1) * self._returned
        self.compared += (counts & ~was.poison).sum(axis=1) * self._returned

    def count(self, events: Array) -> None:
        """Other things than lanes that were compared, for each input."""
        self.total += events
        self.compared += events

    def fault(self, index: int, mismatch: Mismatch) -> None:
        if self._is_over[index]:
            self._faults.setdefault(index, mismatch)
            self.wrong[index] = True

    def excuse(self, mask: Array, doubt: str | None) -> None:
        """What is wrong on these inputs proves nothing."""
        excused = mask & self.wrong
        self.wrong &= ~excused
        self.compared[excused] = 0
        self.doubts |= dict.fromkeys(excused.nonzero()[0].tolist(), doubt) if doubt else {}

    def differs_only_in(self, lanes: Callable[[Lanes, Lanes], Array]) -> Array:
        """The inputs with no other fault than some of these floating-point lanes of the result."""
        assert self.new is not None
        found = self.new.status == self.expected.status[self.rows]
        found[list(self._faults)] = False
        for part in self.parts:
            is_float = isinstance(part.type, FloatType)
            found &= ~(part.wrong & ~lanes(part.was, part.now) if is_float else part.wrong).any(
                axis=1
            )
        return found

    def is_free(self) -> bool:
        """Poison is all that is not compared."""
        return True

    def describe(self, index: int) -> RunResult:
        assert self.new is not None
        index += self.first
        row, returned = int(self.rows[index]), self.new.stop(index) is None
        stop, doubt = (
            None if self._is_over[index] else self.expected.stop(row),
            self.doubts.get(index),
        )
        return RunResult(
            self._function.name,
            format_arguments(self._function, self.inputs.take(np.array([row]))),
            {each.name: each.data[row].tobytes() for each in self.inputs.buffers},
            self.seed,
            tuple(self._result_lanes(index, returned)),
            tuple(self._memory(index, returned)),
            next(self._differences(self.new, index)) if self.wrong[index] else None,
            describe_stop(stop) if stop else doubt,
            stop.status != Status.UNDEFINED if stop else doubt is not None,
            is_between_irs=True,
        )

    def _result_lanes(self, index: int, returned: bool) -> Iterator[Lane]:
        for part in (each for each in self.parts if each.name is None):
            was, now = (rows_of(x, np.array([index])) for x in (part.was, part.now))
            for lane, (expected, got) in enumerate(zip(exact_lanes(was), exact_lanes(now))):
                old, new = ("" if x.exact[0, lane] else freedom_of(x[[lane]]) for x in (was, now))
                is_wrong = returned and bool(part.wrong[index, lane] & self.wrong[index])
                old = old if self._returned[index] else "anything"
                yield Lane(part.type, expected, old, got, is_wrong, new * returned)

    def _memory(self, index: int, returned: bool) -> Iterator[BufferResult]:
        row = np.array([index])
        for name, _, was, now, counts, wrong in self.parts:
            if name is not None:
                nothing = (None,) * was.count
                yield BufferResult(
                    name,
                    exact_lanes(rows_of(was, row)) if self._returned[index] else nothing,
                    exact_lanes(rows_of(now, row)) if returned else nothing,
                    tuple((wrong[index] & self.wrong[index] & returned).nonzero()[0].tolist()),
                    tuple(counts[index].nonzero()[0].tolist()),
                )

    def _differences(self, new: Outcome, index: int) -> Iterator[Mismatch]:
        """The gravest comes first."""
        stop, old = new.stop(index), self.expected.stop(int(self.rows[index]))
        if index in self._faults:
            yield self._faults[index]
        used_to = f"it used to end in {old.reason}" if old else "it used to return"
        if stop is None and old is not None:
            yield Mismatch("call", f"{used_to}, and now returns")
        if stop is not None and stop.status == Status.STEP_LIMIT:
            yield Mismatch("timeout", f"{used_to}, and now does not end")
        if stop is not None:
            # The line is left out, since it is one of a file that the user may not have.
            what = describe_stop(stop._replace(location=None))
            where = f", at '{stop.location.text.strip()}'" if stop.location else ""
            kind: Kind = "undefined" if stop.status == Status.UNDEFINED else "fault"
            yield Mismatch(kind, f"{used_to}, and now meets {what}{where}")
        first = 0
        for name, type_, was, now, _, wrong in self.parts:
            for lane in wrong[index].nonzero()[0].tolist():
                if name is None:
                    place, found = f"lane {first + lane}", Mismatch("lane", "", first + lane)
                else:
                    place, found = (
                        f"byte {lane} of @{name}",
                        Mismatch("memory", "", None, name, lane),
                    )
                shown = ", and is now ".join(show_lane(x, index, lane, type_) for x in (was, now))
                found = replace(
                    found, reason=f"{place} was {shown}", expected=int(was.bits[index, lane])
                )
                if now.exact[index, lane]:
                    yield replace(found, got=int(now.bits[index, lane]))
                yield replace(found, kind="undefined")
            first += was.count
