"""What an outside function sees of memory, and what it overwrites."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, ones, spread
from ir import alias
from ir.interpreter import accesses
from ir.interpreter.aliasing import read_only_parameters
from ir.interpreter.calls import WINDOW, Window
from ir.interpreter.choices import scaled, stream
from ir.interpreter.context import Context
from ir.interpreter.effects import READ, WRITE, allowed_access, effects_of
from ir.interpreter.lanes import Datum, Lanes, leaves_of
from ir.interpreter.memory import Contents, is_local
from ir.interpreter.program import Program
from ir.types import (
    PTR,
    Type,
    allocation_size,
)
from ir.values import Attributes, Function

_LONGEST_CLOBBER = 1024
_POINTERS_IN_REGISTERS = 6
_PRIVATE = {"noalias", "byval", "sret"}


class Pointer(NamedTuple):
    """Through which a callee can reach memory."""

    argument: int | None
    addresses: Array
    access: int
    attributes: Attributes


class CalleeMemory:
    def __init__(
        self, program: Program, at: Context, arguments: Sequence[Datum], meddles: bool
    ) -> None:
        """Unless it `meddles`, a callee writes only its outputs."""
        self._program, self._meddles = program, meddles
        self.anchors = self._visible(at, arguments)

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

    def _is_hidden(self, addresses: Array) -> Array:
        """Whether machine code may have the object elsewhere."""
        hidden = is_local(addresses)
        for variable, data in self._program.variables.items():
            if variable.constant and variable.linkage in ("private", "internal"):
                hidden |= addresses - self._program.symbols.addresses[variable.name] <= data.count
        return hidden

    def shown(self, value: Datum, type_: Type) -> list[Lanes]:
        return [
            leaf.with_unknown(self._is_hidden(leaf.bits)) if leaf.width == 64 else leaf
            for leaf in accesses.observable(value, type_)
        ]

    def pointers(
        self, at: Context, callee: Function, arguments: list[Datum], choice: Array
    ) -> Iterator[Pointer]:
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
            yield Pointer(number if is_trusted else None, addresses, access, attributes)
        if self.anchors.size:
            addresses = self.anchors[at.inputs, (choice >> 32) % self.anchors.shape[1]]
            yield Pointer(None, addresses, effects.other & limit, {})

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

    def look(self, at: Context, pointer: Pointer, offsets: Array) -> Window:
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

    def clobber(self, at: Context, pointer: Pointer, state: Array) -> Window:
        choices = stream(state, 5)
        offsets = scaled(choices[:, 0], 11) * (choices[:, 0] >> 63 != 0)
        sizes = (scaled(choices[:, 1], 10) + 1) * (choices[:, 1] >> 62 == 0) * self._meddles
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
        done = self.overwrite(at, pointer.addresses, offsets, sizes, data)
        return _window(pointer, offsets, done, Lanes(8, data))

    def overwrite(
        self, at: Context, addresses: Array, offsets: Array, sizes: Array, data: Array
    ) -> Array:
        """With a window of bytes, repeated. Gives how many fitted."""
        done = np.zeros(len(sizes), np.int64)
        for contents, rows, starts, fitting in self._stretches(at, addresses, offsets, sizes):
            if contents.writable and fitting.any():
                which, steps = (np.arange(fitting.max()) < fitting[:, None]).nonzero()
                written = Lanes(8, data[rows[which], steps % WINDOW][:, None])
                contents.overwrite(at.inputs[rows[which]], starts[which] + steps, written)
                done[rows] = fitting
        return done


def _picked(places: tuple[Array, Array], plane: Array) -> Array:
    return plane[places]


def _window(pointer: Pointer, offsets: Array, sizes: Array, data: Lanes) -> Window:
    start = pointer.addresses.astype(np.int64) if pointer.argument is None else 0
    return Window(pointer.argument, start + offsets, sizes, data)
