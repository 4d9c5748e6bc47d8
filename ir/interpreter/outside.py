"""Stands in for the functions that have no body.

Each behaves as one function among all that its attributes allow, chosen by the seed and the input.
It looks at a little of the memory that it may read, and overwrites some of what it may write.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from ir import alias
from ir.interpreter import accesses, fastmath, floats, library, vectors
from ir.interpreter.aliasing import read_only_parameters
from ir.interpreter.attributes import enforce
from ir.interpreter.bits import Array, dtype_of, ones, signed, spread, wrap
from ir.interpreter.calls import WINDOW, Call, MathCall, Window
from ir.interpreter.context import Context, rows_of
from ir.interpreter.effects import READ, WRITE, allowed_access, effects_of
from ir.interpreter.lanes import Datum, Lanes, leaves_of
from ir.interpreter.memory import Contents, is_local
from ir.interpreter.program import Program
from ir.interpreter.progress import Status
from ir.types import (
    PTR,
    FloatType,
    LaneType,
    Type,
    allocation_size,
    element_of,
    lane_count,
    leaves,
)
from ir.values import Attributes, Function, Instruction, Scalar

_LONGEST_CLOBBER = 1024
_POINTERS_IN_REGISTERS = 6
_WORK_OF_MATH, _WORK_OF_A_CALL = 8, 64
_PRIVATE = {"noalias", "byval", "sret"}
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
    """With an odd one, callees write only their outputs, so that valid data stay valid."""
    callees: frozenset[str]
    """Those to model. An input that reaches another is skipped."""
    knows_math: bool = True
    """Otherwise a function of libm may return anything."""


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


def _mixed(state: Array, word: Array) -> Array:
    state = (state ^ word) * 0x9E37_79B9_7F4A_7C15
    state = (state ^ state >> 32) * 0xD6E8_FEB8_6659_FD93
    return state ^ state >> 32


def _hashed(state: Array, value: Lanes) -> Array:
    """Of its known bits."""
    bits = np.where(value.poison, 0, value.least)
    words = _mixed(np.arange(1, value.count + 1, dtype=np.uint64), wrap(bits, 64))
    return _mixed(state, words.sum(axis=1))


def _stream(state: Array, count: int) -> Array:
    return _mixed(state[:, None], np.arange(1, count + 1, dtype=np.uint64))


def _scaled(choice: Array, most_bits: int) -> Array:
    """A number of any magnitude."""
    return ((choice >> 8) % (2 << choice % most_bits)).astype(np.int64)


class _Pointer(NamedTuple):
    """Through which a callee can reach memory."""

    argument: int | None
    addresses: Array
    access: int
    attributes: Attributes


class Outside:
    def __init__(
        self, program: Program, world: World | None, at: Context, arguments: Sequence[Datum]
    ) -> None:
        self._program, self._world = program, world
        self.calls: list[Call | MathCall] = []
        if world is None or not world.callees:
            return
        self._meddles = world.seed % 2 == 0
        self._places = np.zeros(len(at.inputs), np.uint64)
        self._anchors = self._visible(at, arguments)
        # Moving a buffer by whole cache lines, to shorten a counterexample, changes nothing.
        self._salt = _mixed(self._places, world.seed % 2**64)
        for parameter, argument in zip(program.entry.arguments, arguments):
            for leaf, (_, type_) in zip(leaves_of(argument), leaves(parameter.type)):
                self._salt = _hashed(self._salt, _portable(leaf, type_))
        for addresses in self._anchors.T:
            first = self._look(
                at, _Pointer(None, addresses, READ, {}), np.zeros(len(addresses), int)
            )
            self._salt = _hashed(self._salt, first.data[:1])

    def _visible(self, at: Context, arguments: Sequence[Datum]) -> Array:
        """For each input, addresses in the objects that any function may reach, or else null."""
        program, count = self._program, len(at.inputs)
        anchors, private = list[Array](), list[Array]()
        for parameter, argument in zip(program.entry.arguments, arguments):
            if parameter.type == PTR and isinstance(argument, Lanes):
                (private if parameter.attributes.keys() & _PRIVATE else anchors).append(
                    argument.bits[:, 0]
                )
        for variable in program.variables:
            if variable.linkage not in ("private", "internal") and not variable.constant:
                anchors.append(np.full(count, program.symbols.addresses[variable.name], np.uint64))
        found = np.array(anchors, np.uint64).reshape(-1, count).T
        for addresses in private:
            found = found * (at.memory.find(found)[0] != at.memory.find(addresses)[0][:, None])
        return found[:, :0] if program.promises.has_inner_noalias else found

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
            result = result.tainted(each)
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
        choice = _mixed(self._salt[at.inputs], zlib.crc32(callee.name.encode()))
        choice = choice if place is None else _mixed(choice, place)

        shown = [
            self._shown(value, operand.type)
            for value, operand in zip(arguments, instruction.operands)
        ]
        pointers = list(self._pointers(at, callee, arguments, choice))
        choices = _stream(choice, len(pointers)).T
        seen = [
            self._look(at, pointer, _scaled(own, 11) * (own >> 63 != 0))
            for pointer, own in zip(pointers, choices)
            if pointer.access & READ
        ]
        state, identity = choice, choice
        is_open = np.zeros(len(at.inputs), bool)
        for parts, operand in zip(shown, instruction.operands):
            for leaf, (_, type_) in zip(parts, leaves(operand.type)):
                state, identity = _hashed(state, _portable(leaf, type_)), _hashed(identity, leaf)
                is_open |= ~leaf.exact.all(axis=1)
        for window in seen:
            state, identity = _hashed(state, window.data), _hashed(identity, window.data)
            is_open |= ~window.data.exact.all(axis=1)

        # Only its place tells a call whose arguments are not wholly known from the others.
        is_open &= not is_ordered
        at.stop(is_open & effects.writes, callee.name, Status.CALLED)
        result = self._result(at, callee, arguments, state)
        clobbered = [
            self._clobber(at, pointer, _mixed(state, number))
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
        result = [leaf.blurred(is_open[:, None]) for leaf in result]
        value = result[0] if isinstance(instruction.type, LaneType) else tuple(result)
        return enforce(at, value, callee.result_attributes, "the result")

    def _is_hidden(self, addresses: Array) -> Array:
        """Whether machine code may have the object elsewhere."""
        hidden = is_local(addresses)
        for variable, data in self._program.variables.items():
            if variable.constant and variable.linkage in ("private", "internal"):
                hidden |= addresses - self._program.symbols.addresses[variable.name] <= data.count
        return hidden

    def _shown(self, value: Datum, type_: Type) -> list[Lanes]:
        return [
            leaf.blurred(self._is_hidden(leaf.bits)) if leaf.width == 64 else leaf
            for leaf in accesses.observable(value, type_)
        ]

    def _pointers(
        self, at: Context, callee: Function, arguments: list[Datum], choice: Array
    ) -> Iterator[_Pointer]:
        instruction, promises = at.instruction, self._program.promises
        if (
            alias.type_tag(instruction)
            or alias.scopes(instruction, "noalias")
            or alias.scopes(instruction, "alias.scope")
        ):
            return
        effects = effects_of(callee.attributes, instruction.attributes)
        limit = READ if promises.has_constant_memory else READ | WRITE
        declared = [each.attributes for each in callee.arguments] + [{}] * len(arguments)
        given = [*instruction.argument_attributes, *[{}] * len(arguments)]
        registers = 0
        for number, (value, operand) in enumerate(zip(arguments, instruction.operands)):
            registers += len(leaves_of(value))
            if operand.type != PTR or registers > _POINTERS_IN_REGISTERS:
                continue
            assert isinstance(value, Lanes)
            attributes = declared[number] | given[number]
            access = effects.arguments & allowed_access(attributes) & limit
            if attributes.keys() & {"initializes", "sret", "dead_on_unwind"}:
                access &= WRITE
            if read_only_parameters(promises.provenance.basis([operand])):
                access &= READ
            addresses = value.bits[:, 0] * value.exact[:, 0]
            # A call that is looked up among others cannot trust its pointers until it is found.
            is_trusted = effects.inaccessible == READ | WRITE
            if not is_trusted:
                addresses = addresses * ~self._is_hidden(addresses)
            yield _Pointer(number if is_trusted else None, addresses, access, attributes)
        if self._anchors.size:
            addresses = self._anchors[at.inputs, (choice >> 32) % self._anchors.shape[1]]
            yield _Pointer(None, addresses, effects.other & limit, {})

    def _stretches(
        self, at: Context, addresses: Array, offsets: Array, sizes: Array
    ) -> Iterator[tuple[Contents, Array, Array, Array]]:
        """Each object with its rows, and the start and size of what lies inside it."""
        numbers, bases, extents = at.memory.find(addresses)
        is_inside = (bases < extents) & at.progress.running(at.inputs)
        for contents, rows in at.memory.objects(numbers, is_inside):
            starts = bases[rows].astype(np.int64) + offsets[rows]
            fitting = np.clip(contents.size - starts, 0, sizes[rows])
            yield contents, rows, starts, fitting * contents.alive[at.inputs[rows]]

    def _look(self, at: Context, pointer: _Pointer, offsets: Array) -> Window:
        count = len(at.inputs)
        sizes = np.zeros(count, np.int64)
        bits, unknown = np.zeros((2, count, WINDOW), np.uint8)
        # An address that is not to be compared may begin before the window, or end after it.
        around = np.arange(-7, WINDOW + 7)
        for contents, rows, starts, fitting in self._stretches(
            at, pointer.addresses, offsets, sizes + WINDOW
        ):
            places = at.inputs[rows, None], np.clip(starts[:, None] + around, 0, contents.size - 1)
            data = contents.bytes.moved(partial(_picked, places))
            words = np.lib.stride_tricks.sliding_window_view(data.bits, 8, axis=1)
            hidden = self._is_hidden(np.ascontiguousarray(words).view(np.uint64)[:, :, 0])
            covered = np.lib.stride_tricks.sliding_window_view(hidden, 8, axis=1).any(axis=2)
            data, is_inside = data[7:-7], np.arange(WINDOW) < fitting[:, None]
            bits[rows], sizes[rows] = data.bits * is_inside, fitting
            unknown[rows] = (data.unknown_bits | spread(covered | data.poison, 8)) * is_inside
        return _window(pointer, offsets, sizes, Lanes(8, bits, unknown))

    def _clobber(self, at: Context, pointer: _Pointer, state: Array) -> Window:
        choices = _stream(state, 5)
        offsets = _scaled(choices[:, 0], 11) * (choices[:, 0] >> 63 != 0)
        sizes = (_scaled(choices[:, 1], 10) + 1) * (choices[:, 1] >> 62 == 0) * self._meddles
        is_output = bool(pointer.attributes.keys() & {"initializes", "sret"})
        # What a local is passed for is most often to be filled.
        fills = is_output | is_local(pointer.addresses) & (choices[:, 1] >> 63 != 0)
        type_ = pointer.attributes.get("sret")
        whole = (
            allocation_size(type_) if isinstance(type_, Type) else _LONGEST_CLOBBER << 6 * is_output
        )
        offsets, sizes = np.where(fills, 0, offsets), np.where(fills, whole, sizes)
        small = np.where(choices[:, 2:3] % 2, np.uint64(0x3_0000_0003), np.uint64(ones(64)))
        data = np.ascontiguousarray(choices[:, 3:] & small).view(np.uint8)
        done = np.zeros(len(state), np.int64)
        for contents, rows, starts, fitting in self._stretches(
            at, pointer.addresses, offsets, sizes
        ):
            if contents.writable and fitting.any():
                which, steps = (np.arange(fitting.max()) < fitting[:, None]).nonzero()
                written = Lanes(8, data[rows[which], steps % WINDOW][:, None])
                contents.overwrite(at.inputs[rows[which]], starts[which] + steps, written)
                done[rows] = fitting
        return _window(pointer, offsets, done, Lanes(8, data))

    def _result(
        self, at: Context, callee: Function, arguments: list[Datum], state: Array
    ) -> list[Lanes]:
        given = [*zip(at.instruction.argument_attributes, arguments)]
        given += zip((each.attributes for each in callee.arguments), arguments)
        for attributes, value in given:
            if "returned" in attributes:
                for leaf in self._shown(value, at.instruction.type):
                    at.stop(~leaf.exact, callee.name, Status.CALLED)
                return list(leaves_of(value))
        attributes = callee.result_attributes | at.instruction.attributes
        return [
            self._invented(_stream(_mixed(state, offset + 99), lane_count(leaf)), leaf, attributes)
            for offset, leaf in leaves(at.instruction.type)
        ]

    def _invented(self, words: Array, type_: LaneType, attributes: Attributes) -> Lanes:
        """Any bits, small numbers, or the function's own constants."""
        element, styles = element_of(type_), words >> 61
        width, words = element.bits, _mixed(words, 0)
        small: Array = (words % 7).astype(np.int64) - 2
        if isinstance(element, FloatType):
            small = small.astype(dtype_of(width, "f")).view(dtype_of(width))
        elif element == PTR:
            words, small = words << 32, np.zeros_like(small) + (1 << 44) * ("nonnull" in attributes)
        bits: Array = np.where(styles < 3, wrap(words, width), wrap(small, width))
        known = [
            x.bits for x in self._program.constants if isinstance(x, Scalar) and x.type == element
        ]
        if known:
            bits = np.where(styles == 0, Lanes.of(width, known).bits[words % len(known)], bits)
        if isinstance(bounds := attributes.get("range"), tuple):
            span = max((bounds[1] - bounds[0]) & ones(width), 1)
            bits = wrap(wrap(bits - bounds[0], width) % span + bounds[0], width)
        return Lanes(width, bits)


def _picked(places: tuple[Array, Array], plane: Array) -> Array:
    return plane[places]


def _portable(leaf: Lanes, type_: LaneType) -> Lanes:
    """Of an address, only the part that stays the same when its buffer is moved."""
    return Lanes(64, leaf.least % 64) if element_of(type_) == PTR else leaf


def _window(pointer: _Pointer, offsets: Array, sizes: Array, data: Lanes) -> Window:
    start = pointer.addresses.astype(np.int64) if pointer.argument is None else 0
    return Window(pointer.argument, start + offsets, sizes, data)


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
