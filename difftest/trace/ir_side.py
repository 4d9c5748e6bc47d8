"""Follows the interpreter, and makes a value of each result."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, ones, to_bytes
from difftest.check.compare import freedom_of
from difftest.trace.addresses import Addresses
from difftest.trace.excerpt import Excerpt
from difftest.trace.ir_flows import flows_of
from difftest.trace.ir_memory import Access, IrMemory
from difftest.trace.values import Flow, Line, Shadow, Side, Step, Value
from ir import values as ir
from ir.errors import Location
from ir.interpreter.context import rows_of
from ir.interpreter.lanes import Datum, Lanes, each_leaf, leaves_of
from ir.listing import IrListing
from ir.printer import format_value
from ir.types import FloatType, LaneType, Type, element_of, leaves
from ir.walk import reachable

MOST_EVENTS = 100_000
_NAME = re.compile(r' *(?:(%(?:"[^"]*"|\S+)) = |.* (%(?:"[^"]*"|[^\s,]+)),?$)')


class TooLong(Exception):
    pass


class _Event(NamedTuple):
    value: ir.Argument | ir.Instruction
    depth: int
    operands: Sequence[tuple[int, ir.Value]]
    """Each with the depth of its call."""
    inputs: Array
    data: Sequence[Datum]
    result: Datum
    accesses: Sequence[Access] = ()


class Follower:
    """An observer of the interpreter, which keeps what the first input does."""

    def __init__(self, watched: int | None) -> None:
        """The last write to the byte at `watched` is kept, however long the run."""
        self.events, self._watched = Excerpt[_Event](), watched
        self._depth, self._accesses = 0, list[Access]()
        self._returned: ir.Instruction | None = None

    def _add(self, event: _Event) -> None:
        if self.events.count >= MOST_EVENTS:
            raise TooLong
        written = (range(x.address, x.address + x.size) for x in event.accesses if x.is_write)
        pins = self._watched is not None and any(self._watched in each for each in written)
        self.events.add(event.value, event, pins)

    def entered(
        self, inputs: Array, call: ir.Instruction, arguments: Mapping[ir.Value, Datum]
    ) -> None:
        if 0 in inputs:
            self._depth, self._accesses = self._depth + 1, []
            for number, (argument, datum) in enumerate(arguments.items()):
                assert isinstance(argument, ir.Argument)
                given = [(self._depth - 1, x) for x in call.operands[number : number + 1]]
                self._add(_Event(argument, self._depth, given, inputs, [], datum))

    def accessed(self, inputs: Array, pointer: Lanes, size: int, is_write: bool) -> None:
        for address in pointer.bits[inputs == 0, 0].tolist():
            self._accesses.append(Access(address, size, is_write))

    def ran(
        self, inputs: Array, instruction: ir.Instruction, operands: Sequence[Datum], result: Datum
    ) -> None:
        if 0 not in inputs:
            return
        sources = [(self._depth, each) for each in instruction.operands]
        if self._returned is not None:
            sources, operands = [(self._depth + 1, self._returned)], []
        event = _Event(instruction, self._depth, sources, inputs, operands, result, self._accesses)
        self._add(event)
        self._accesses, self._returned = [], instruction if instruction.opcode == "ret" else None
        self._depth -= instruction.opcode == "ret"

    def crossed(
        self, inputs: Array, branch: ir.Instruction, phis: Mapping[ir.Value, tuple[ir.Value, Datum]]
    ) -> None:
        if 0 in inputs:
            condition = [(self._depth, each) for each in branch.operands[:1]]
            self._add(_Event(branch, self._depth, condition, inputs, [], ()))
            for phi, (source, datum) in phis.items():
                assert isinstance(phi, ir.Instruction)
                self._add(_Event(phi, self._depth, [(self._depth, source)], inputs, [], datum))


def value_of(name: str, lanes: Lanes, type_: LaneType) -> Value:
    """Of the first row."""
    row = rows_of(lanes, np.zeros(1, np.intp))
    bits = int.from_bytes(to_bytes(row.bits, row.width).tobytes(), "little")
    is_float = isinstance(element_of(type_), FloatType)
    value = Value(name, bits, row.width * row.count, row.width, is_float)
    for lane in (~row.exact[0]).nonzero()[0].tolist():
        value.words[lane] = _word(row[lane : lane + 1])
    return value


def _word(lane: Lanes) -> str:
    freedom, bits, unknown = freedom_of(lane), int(lane.bits[0, 0]), int(lane.unknown_bits[0, 0])
    if not freedom.startswith("0x"):
        return freedom
    shifts = reversed(range(0, lane.width, 4))
    return "".join("?" if unknown >> at & 15 else f"{bits >> at & 15:x}" for at in shifts)


def _type_of(value: ir.Value) -> Type:
    """A `ret` stands for what it returns."""
    if isinstance(value, ir.Instruction) and value.opcode == "ret" and value.operands:
        return value.operands[0].type
    return value.type


class IrSide:
    def __init__(self, function: ir.Function, addresses: Addresses, count: int) -> None:
        """There are `count` inputs."""
        self._count = count
        self.side = Side([])
        self._lines: dict[ir.Value, int] = {}
        for each in reachable(function):
            if isinstance(each, ir.Function) and each.blocks:
                self._list(each)
        self.memory = IrMemory(addresses)
        self.result: list[Value] = []
        self._forget()

    def _list(self, function: ir.Function) -> None:
        listing, lines = IrListing(function), self.side.lines
        for value in (*function.arguments, *(x for y in function.blocks for x in y.instructions)):
            self._lines[value] = len(lines) + (listing.row_of(value) or 0)
        name = format_value(function)
        lines += [Line(x, name, x.endswith(":") or x.startswith("define")) for x in listing.lines]

    def _forget(self) -> None:
        self._held: dict[tuple[int, ir.Value], list[Value]] = {}
        self._deciders: list[Value] = []
        self.memory.shadow.forget()

    def add(self, events: Excerpt[_Event], stop: Location | None) -> None:
        """An input that stops, as for undefined behaviour, runs on to the end of its block."""
        kept = events.kept()
        places = [getattr(each.event.value, "location", None) for each in kept]
        if stop is not None and stop in places:
            *kept, last = kept[: len(kept) - places[::-1].index(stop)]
            kept.append(last._replace(event=last.event._replace(result=(), accesses=(), data=[])))
        self.side.visits = {self._lines[x]: events.visits[x] for x in self._lines}
        following, phis = 0, dict[tuple[int, ir.Value], list[Value]]()
        for number, visit, event in kept:
            opcode = getattr(event.value, "opcode", None)
            # The phis of a block all read before any of them is written.
            if opcode != "phi":
                self._held |= phis
                phis = {}
            if number > following:
                self._forget()
            step = Step(self._lines[event.value], visit, [], number > following)
            results = self._step(step, event)
            (phis if opcode == "phi" else self._held)[event.depth, event.value] = results
            self.side.steps.append(step)
            following = number + 1
            if opcode == "ret" and event.depth == 1:
                self.result = results
        if self.side.is_cut:
            self.memory.shadow = Shadow()

    def _step(self, step: Step, event: _Event) -> list[Value]:
        """Gives the leaves of the result."""
        instruction = event.value
        sources: list[Value | None] = []
        for key in event.operands:
            sources += self._held.get(key) or [None] * len(leaves(_type_of(key[1])))
        if isinstance(instruction, ir.Instruction) and instruction.opcode in ("br", "switch"):
            self._deciders = [*filter(None, sources)] if event.operands else self._deciders
            return []
        results = list(self._results(step, event))
        row = (event.inputs == 0).nonzero()[0]
        data = [each_leaf(lambda leaf: rows_of(leaf, row), each) for each in event.data]
        if not data or isinstance(instruction, ir.Argument):
            for number, value in enumerate(results[: len(sources)]):
                value.draw_on(sources, [Flow.copy(number, 0, 0, value.width)])
        elif event.accesses:
            step.values += self.memory.access(instruction, event.accesses, data, sources, results)
        else:
            for value, flows in zip(results, flows_of(instruction, data, leaves_of(event.result))):
                value.draw_on(sources, flows)
        step.values += results
        for value in step.values:
            value.steers += [(each, ones(each.width)) for each in self._deciders]
        return results

    def _results(self, step: Step, event: _Event) -> Iterator[Value]:
        named, parts = _NAME.match(self.side.lines[step.line].text), leaves_of(event.result)
        is_returned = getattr(event.value, "opcode", None) == "ret"
        name = "ret" if is_returned or not named else named[1] or named[2]
        order = event.inputs.argsort()
        for number, (leaf, (_, type_)) in enumerate(zip(parts, leaves(_type_of(event.value)))):
            value = value_of(name + f".{number}" * (len(parts) > 1), rows_of(leaf, order), type_)
            if not is_returned:
                value.samples = np.zeros((self._count, leaf.count), leaf.bits.dtype)
                value.is_sampled = np.zeros(value.samples.shape, bool)
                value.samples[event.inputs], value.is_sampled[event.inputs] = leaf.bits, leaf.exact
            yield value
