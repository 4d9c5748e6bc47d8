"""Compares what the interpreter and the machine code made of a batch."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from bv import ieee
from bv.arrays import Array, ones
from difftest import emulator
from difftest.check.call_scripts import Played
from difftest.check.convention import Returned
from difftest.emulator.probes import Probes, Recorded
from difftest.findings import BufferResult, Lane, Mismatch, RunResult
from difftest.inputs.batch import Inputs
from difftest.inputs.generator import Interpreted
from difftest.inputs.notation import format_arguments
from ir.interpreter import Lanes, Outcome, Status, Stop
from ir.interpreter.context import rows_of
from ir.interpreter.lanes import EITHER, NAN, SUMMED, UNDEF
from ir.interpreter.progress import Limits
from ir.keywords import FAST_MATH
from ir.types import element_of, leaves
from ir.values import Function

_STOPS = {
    Status.UNDEFINED: "undefined behaviour: {}",
    Status.CALLED: "a call to @{}, which has no body and cannot be modelled",
    Status.UNDECIDED: "a choice that IR leaves open: {}",
    Status.STEP_LIMIT: "no end: {}",
}


def describe_stop(stop: Stop) -> str:
    line = f" (line {stop.location.line})" if stop.location else ""
    return _STOPS.get(stop.status, "{}").format(stop.reason) + line


class Runner(Interpreted, Protocol):
    """Compares a function with something that should do the same."""

    function: Function

    def run(
        self, inputs: Inputs, seed: int, limits: Limits, *, watches: bool = False
    ) -> JudgedBatch:
        """If it `watches`, the trace has the comparisons."""


class JudgedBatch:
    """Machine code ran on `rows` of the inputs. Arrays here have an element for each of those."""

    def __init__(
        self,
        function: Function,
        inputs: Inputs,
        seed: int,
        expected: Outcome,
        rows: Array,
        actual: emulator.Outcome | None,
        result: list[Returned],
        played: Played | None = None,
    ) -> None:
        self.played, self.work = played, expected.work
        self.rests_on_math = False
        """Whether some results were left uncompared, for resting on values of libm."""
        self.probes: Probes | None = None
        self.recorded: Recorded | None = None
        self.inputs, self.seed, self.expected, self.rows = inputs, seed, expected, rows
        self.faults = actual.faults if actual else {}
        self._function, self._actual, self._result = function, actual, result
        self.wrong = np.zeros(len(rows), bool)
        self.total = np.zeros(len(rows), np.int64)
        """How many lanes the result has, and how many bytes were written."""
        self.compared = np.zeros(len(rows), np.int64)
        self._wrong_lanes: list[Array] = []
        self._wrong_bytes: list[Array] = []
        if actual is not None:
            self._compare(actual)

    def _ran(self, value: Lanes) -> Lanes:
        return value if len(self.rows) == self.inputs.count else rows_of(value, self.rows)

    def _compare(self, actual: emulator.Outcome) -> None:
        for leaf, returned in zip(map(self._ran, self.expected.result), self._result):
            allowed, compared = leaf.judge(returned.bits)
            if returned.quietened:
                allowed = allowed | _right_if_signalling(leaf, returned)
            self._wrong_lanes.append(~allowed | returned.badly_extended & leaf.exact)
            self.total += leaf.count
            self.compared += leaf.count if compared.all() else compared.sum(axis=1)
        for contents, data in zip(self.expected.memory[: len(self.inputs.buffers)], actual.memory):
            allowed, compared = self._ran(contents.bytes).judge(data)
            self._wrong_bytes.append(~allowed)
            if contents.written.any():
                written = contents.written[self.rows]
                self.total += _count(written)
                self.compared += _count(written & compared)
        self.wrong = actual.status != emulator.Status.FINISHED
        for mask in (*self._wrong_lanes, *self._wrong_bytes):
            if mask.any():
                self.wrong |= mask.any(axis=1)
        if self.played is not None:
            self.wrong |= self.played.wrong
            self.total += self.played.calls
            self.compared += self.played.calls
        self.wrong &= self.expected.status[self.rows] == Status.FINISHED

    def touched(self, rows: Array) -> list[Array]:
        """For each buffer, the bytes that these of all the inputs read or wrote."""
        used = self.expected.memory[: len(self.inputs.buffers)]
        return [each.needed(rows) for each in used]

    def is_free(self) -> bool:
        """Whether IR itself allows any result, for each input that finished."""
        expected, rows = self.expected, self.rows
        is_frozen = _returns_frozen(self._function)
        parts: list[tuple[Lanes, Array, bool]] = [(x, True, is_frozen) for x in expected.result]
        parts += [
            (x.bytes, x.written[rows], False) for x in expected.memory[: len(self.inputs.buffers)]
        ]
        for whole, counts, is_open in parts if len(rows) else ():
            value = rows_of(whole, rows)
            is_any = (value.unknown_bits == ones(value.width)) & (is_open | value.marked(UNDEF))
            if (counts & ~value.poison & ~is_any).any():
                return False
        return True

    def describe(self, index: int) -> RunResult:
        """All about the input at `rows[index]`."""
        assert self._actual is not None
        row = int(self.rows[index])
        returned = self._actual.status[index] in (emulator.Status.FINISHED, emulator.Status.CLOBBER)
        stop = self.expected.stop(row)
        return RunResult(
            self._function.name,
            format_arguments(self._function, self.inputs.take(np.array([row]))),
            {each.name: each.data[row].tobytes() for each in self.inputs.buffers},
            self.seed,
            tuple(self._lanes(index, returned, stop is None)),
            tuple(self._buffers(self._actual, index, returned, stop is None)),
            next(self._mismatches(self._actual, index)) if self.wrong[index] else None,
            describe_stop(stop) if stop else None,
            stop.status != Status.UNDEFINED
            if stop
            else not self.compared[index] and not self.is_free(),
        )

    def _lanes(self, index: int, returned: bool, finished: bool) -> Iterator[Lane]:
        types = [element_of(leaf) for _, leaf in leaves(self._function.signature.result)]
        parts = zip(types, self.expected.result, self._result, self._wrong_lanes)
        for type_, leaf, result, wrong in parts:
            value = rows_of(leaf, self.rows[index : index + 1])
            for lane, expected in enumerate(exact_lanes(value)):
                freedom = "" if expected is not None else freedom_of(value[lane : lane + 1])
                got = int(result.bits[index, lane]) if returned else None
                is_wrong = returned and bool(wrong[index, lane])
                yield Lane(type_, expected, freedom if finished else "anything", got, is_wrong)

    def _buffers(
        self, actual: emulator.Outcome, index: int, returned: bool, finished: bool
    ) -> Iterator[BufferResult]:
        row = self.rows[index : index + 1]
        for number, buffer in enumerate(self.inputs.buffers):
            contents, nothing = self.expected.memory[number], (None,) * buffer.size
            wrong = self._wrong_bytes[number][index] & returned & finished
            yield BufferResult(
                buffer.name,
                exact_lanes(rows_of(contents.bytes, row)) if finished else nothing,
                tuple(actual.memory[number][index].tolist()) if returned else nothing,
                tuple(wrong.nonzero()[0].tolist()),
                tuple(contents.written[row[0]].nonzero()[0].tolist()),
            )

    def _mismatches(self, actual: emulator.Outcome, index: int) -> Iterator[Mismatch]:
        """The gravest comes first."""
        row, status = self.rows[index], actual.status[index]
        if status == emulator.Status.FAULT:
            yield Mismatch("fault", f"the machine code faults: {self._fault(actual.faults[index])}")
        if status == emulator.Status.TIMEOUT:
            yield Mismatch("timeout", "the machine code does not finish, and the interpreter does")
        if self.played is not None and self.played.wrong[index]:
            yield self.played.explain(index)
        first = 0
        for leaf, result, wrong in zip(self.expected.result, self._result, self._wrong_lanes):
            for lane in wrong[index].nonzero()[0].tolist():
                expected, got = int(leaf.bits[row, lane]), int(result.bits[index, lane])
                problem = "is wrong" if expected != got else "lacks its zeroext or signext"
                reason = f"lane {first + lane} {problem}"
                if leaf.marked(SUMMED)[row, lane]:
                    reason = "the sum of the lanes is wrong"
                yield Mismatch("lane", reason, first + lane, expected=expected, got=got)
            first += leaf.count
        for number, buffer in enumerate(self.inputs.buffers):
            for offset in self._wrong_bytes[number][index].nonzero()[0].tolist():
                expected = int(self.expected.memory[number].bytes.bits[row, offset])
                got = int(actual.memory[number][index, offset])
                reason = f"byte {offset} of @{buffer.name} is wrong"
                yield Mismatch("memory", reason, None, buffer.name, offset, expected, got)
        yield Mismatch("clobber", f"the machine code does not preserve {actual.clobbered[index]}")

    def _fault(self, fault: emulator.Fault) -> str:
        for buffer in self.inputs.buffers:
            if buffer.is_near(fault.address):
                return f"{fault} (@{buffer.name}{fault.address - buffer.address:+})"
        return str(fault)


def _returns_frozen(function: Function) -> bool:
    """Whether what is unknown of its result can only be a frozen poison or undef."""
    code = [each for block in function.blocks for each in block.instructions]
    freezes = [each for each in code if each.opcode == "freeze"]
    returned = [x for each in code if each.opcode == "ret" for x in each.operands]
    is_plain = not any(each.callee or each.flags & FAST_MATH for each in code)
    return is_plain and len(freezes) == 1 and returned == freezes


def _right_if_signalling(leaf: Lanes, returned: Returned) -> Array:
    before = returned.bits & ~returned.bits.dtype.type(1 << (22 if leaf.width == 32 else 51))
    was_quietened = np.isin(np.arange(leaf.count), returned.quietened)
    return was_quietened & ieee.is_nan(before, leaf.width) & leaf.judge(before)[0]


def _count(mask: Array) -> Array:
    return np.bitwise_count(np.packbits(mask, axis=1)).sum(axis=1, dtype=np.int64)


def exact_lanes(row: Lanes) -> tuple[int | None, ...]:
    pairs = zip(row.bits[0].tolist(), row.exact[0].tolist())
    return tuple(bits if exact else None for bits, exact in pairs)


def freedom_of(lane: Lanes) -> str:
    unknown = int(lane.unknown_bits[0, 0])
    if lane.poison.all():
        return "poison"
    if lane.marked(NAN).all():
        return "any NaN" if not lane.marked(EITHER).all() else "a number or NaN"
    if lane.marked(SUMMED).all():
        return f"{int(lane.bits[0, 0]):#x}, or any with that sum"
    word = "undef" if lane.undef.any() else "any"
    if unknown.bit_count() == lane.width and not lane.marked(EITHER).all():
        return word
    bits = int(lane.bits[0, 0])
    if lane.marked(EITHER).all():
        return f"{bits:#x} or {bits ^ unknown:#x}"
    return f"{bits & ~unknown:#x}, {word} in {unknown:#x}"
