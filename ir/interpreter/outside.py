"""Stands in for the functions that have no body.

Each behaves as one function among all that its attributes allow, chosen by the seed and the input.
It looks at a little of the memory that it may read, and overwrites some of what it may write.
"""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bv.arrays import Array, signed
from ir.interpreter import fastmath, floats, library, vectors
from ir.interpreter.attributes import enforce
from ir.interpreter.callee_memory import CalleeMemory, Pointer
from ir.interpreter.calls import Call, MathCall, Window
from ir.interpreter.choices import hashed, invented, mixed, scaled, stream
from ir.interpreter.context import Context, rows_of
from ir.interpreter.effects import READ, WRITE, effects_of
from ir.interpreter.lanes import Datum, Lanes, leaves_of
from ir.interpreter.program import Program
from ir.interpreter.progress import Status
from ir.types import (
    PTR,
    LaneType,
    element_of,
    lane_count,
    leaves,
)
from ir.values import Function, Instruction

_WORK_OF_MATH, _WORK_OF_A_CALL = 8, 64
_BEYOND_MODELLING = {
    *(
        "noreturn",
        "returns_twice",
        "allockind",
        "allocsize",
        "noalias",
        "no_caller_saved_registers",
    ),
    *("dereferenceable", "dereferenceable_or_null"),
}


@dataclass(frozen=True)
class World:
    """What lies outside a module."""

    seed: int
    """With a `calm_seed`, callees write only their outputs, so that valid data stay valid."""
    callees: frozenset[str]
    """Those to model. An input that reaches another is skipped."""
    knows_math: bool = True
    """Otherwise a function of libm may return anything."""

    def outside(self, program: Program, at: Context, arguments: Sequence[Datum]) -> Outside:
        return Outside(program, self, at, arguments)


def calm_seed(seed: int) -> int:
    return 2 * seed + 1


def can_be_modelled(call: Instruction) -> bool:
    callee = call.callee
    assert isinstance(callee, Function)
    stated = {*call.attributes, *callee.attributes, *callee.result_attributes}
    passed = (*call.argument_attributes, *(each.attributes for each in callee.arguments))
    return not (
        library.is_known(callee)
        or stated & _BEYOND_MODELLING
        or callee.convention != "ccc"
        or any(each.keys() & {"byval", "inalloca", "preallocated"} for each in passed)
    )


class Outside:
    def __init__(
        self, program: Program, world: World | None, at: Context, arguments: Sequence[Datum]
    ) -> None:
        self._program, self._world = program, world
        self.calls: list[Call | MathCall] = []
        if world is None or not world.callees:
            return
        self._places = np.zeros(len(at.inputs), np.uint64)
        self._memory = CalleeMemory(program, at, arguments, meddles=world.seed % 2 == 0)
        # Moving a buffer by whole cache lines, to shorten a counterexample, changes nothing.
        self._salt = mixed(self._places, world.seed % 2**64)
        for parameter, argument in zip(program.entry.arguments, arguments):
            for leaf, (_, type_) in zip(leaves_of(argument), leaves(parameter.type)):
                self._salt = hashed(self._salt, _portable(leaf, type_))
        for addresses in self._memory.anchors.T:
            first = self._memory.look(
                at, Pointer(None, addresses, READ, {}), np.zeros(len(addresses), int)
            )
            self._salt = hashed(self._salt, first.data[:1])

    def call(self, at: Context, arguments: list[Datum]) -> Datum | None:
        """None if the inputs have been stopped."""
        callee = at.instruction.callee
        assert isinstance(callee, Function)
        math = library.math_function(callee)
        at.progress.work += _WORK_OF_MATH if math else _WORK_OF_A_CALL
        if math:
            return self._math(at, math, [each for x in arguments for each in leaves_of(x)])
        if self._world is None or callee.name not in self._world.callees:
            at.stop_all(callee.name, Status.CALLED)
            return None
        return self._unknown(at, callee, arguments)

    def _math(self, at: Context, name: str, operands: list[Lanes]) -> Datum:
        if name != "sincos":
            return self._evaluate(at, name, operands)
        x, *pointers = operands
        results = tuple(self._evaluate(at, each, [x]) for each in ("sin", "cos"))
        for pointer, result in zip(pointers, results):
            at.write(pointer, vectors.as_bytes(result), 1)
        return () if pointers else results

    def _evaluate(self, at: Context, name: str, operands: list[Lanes]) -> Lanes:
        width, numbers = operands[0].width, operands[: 1 if name == "powi" else None]
        numbers = [fastmath.restrict(each, at.flags) for each in numbers]
        if width == 16:
            numbers = [floats.convert(each, 32) for each in numbers]
        powers = [vectors.splat(each, numbers[0].count) for each in operands[len(numbers) :]]
        whole = [signed(each.bits, each.width) for each in powers]
        result = floats.compute(lambda *x: library.approximate(name, *x, *whole), *numbers)
        for each in powers:
            result = result.depending_on(each)
        if self._world is not None and not self._world.knows_math:
            result = fastmath.approximate(result)
        elif self._world is not None:
            self.calls.append(MathCall(name, at.inputs, numbers + powers, result))
        return floats.convert(result, 16) if width == 16 else result

    def _unknown(self, at: Context, callee: Function, arguments: list[Datum]) -> Datum:
        instruction = at.instruction
        declared = [each.attributes for each in callee.arguments]
        arguments = [
            enforce(at, value, attributes, "an argument")
            for value, attributes in zip(arguments, declared + [{}] * len(arguments))
        ]
        effects = effects_of(callee.attributes, instruction.attributes)
        stated = {*callee.attributes, *instruction.attributes}
        is_ordered = effects.inaccessible == READ | WRITE
        place = self._places[at.inputs] if effects.inaccessible & READ else None
        self._places[at.inputs] += is_ordered
        choice = mixed(self._salt[at.inputs], zlib.crc32(callee.name.encode()))
        choice = choice if place is None else mixed(choice, place)

        shown = [
            self._memory.shown(value, operand.type)
            for value, operand in zip(arguments, instruction.operands)
        ]
        pointers = list(self._memory.pointers(at, callee, arguments, choice))
        choices = stream(choice, len(pointers)).T
        seen = [
            self._memory.look(at, pointer, scaled(own, 11) * (own >> 63 != 0))
            for pointer, own in zip(pointers, choices)
            if pointer.access & READ
        ]
        state, identity = choice, choice
        is_open = np.zeros(len(at.inputs), bool)
        for parts, operand in zip(shown, instruction.operands):
            for leaf, (_, type_) in zip(parts, leaves(operand.type)):
                state, identity = hashed(state, _portable(leaf, type_)), hashed(identity, leaf)
                is_open |= ~leaf.exact.all(axis=1)
        for window in seen:
            state, identity = hashed(state, window.data), hashed(identity, window.data)
            is_open |= ~window.data.exact.all(axis=1)

        # Only its place tells a call whose arguments are not wholly known from the others.
        is_open &= not is_ordered
        at.stop(is_open & effects.writes, callee.name, Status.CALLED)
        result = self._result(at, callee, arguments, state)
        clobbered = [
            self._memory.clobber(at, pointer, mixed(state, number))
            for number, pointer in enumerate(pointers)
            if pointer.access & WRITE
        ]
        is_required = bool(effects.inaccessible & WRITE) or not {"willreturn", "nounwind"} <= stated
        call = Call(
            instruction,
            at.inputs,
            shown,
            result,
            identity,
            is_required,
            place,
            is_ordered,
            seen,
            clobbered,
        )
        self.calls.append(_only(call, (~is_open).nonzero()[0]) if is_open.any() else call)
        result = [leaf.with_unknown(is_open[:, None]) for leaf in result]
        value = result[0] if isinstance(instruction.type, LaneType) else tuple(result)
        return enforce(at, value, callee.result_attributes, "the result")

    def _result(
        self, at: Context, callee: Function, arguments: list[Datum], state: Array
    ) -> list[Lanes]:
        given = [*zip(at.instruction.argument_attributes, arguments)]
        given += zip((each.attributes for each in callee.arguments), arguments)
        for attributes, value in given:
            if "returned" in attributes:
                for leaf in self._memory.shown(value, at.instruction.type):
                    at.stop(~leaf.exact, callee.name, Status.CALLED)
                return list(leaves_of(value))
        attributes = callee.result_attributes | at.instruction.attributes
        return [
            invented(
                self._program, stream(mixed(state, offset + 99), lane_count(leaf)), leaf, attributes
            )
            for offset, leaf in leaves(at.instruction.type)
        ]


def _portable(leaf: Lanes, type_: LaneType) -> Lanes:
    """Of an address, only the part that stays the same when its buffer is moved."""
    return Lanes(64, leaf.least % 64) if element_of(type_) == PTR else leaf


def _only(call: Call, rows: Array) -> Call:
    def some(windows: list[Window]) -> list[Window]:
        return [
            Window(x.argument, x.offsets[rows], x.sizes[rows], rows_of(x.data, rows))
            for x in windows
        ]

    return Call(
        call.instruction,
        call.inputs[rows],
        [[rows_of(leaf, rows) for leaf in parts] for parts in call.arguments],
        [rows_of(leaf, rows) for leaf in call.result],
        call.identity[rows],
        call.is_required,
        None if call.place is None else call.place[rows],
        call.is_ordered,
        some(call.seen),
        some(call.clobbered),
    )
