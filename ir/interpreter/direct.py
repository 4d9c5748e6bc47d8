"""Loads and stores for a single input, where nothing unusual happens. Otherwise, `TypeError`."""

from __future__ import annotations

import struct
from dataclasses import replace
from typing import Any

import numpy as np

from bv.arrays import dtype_of
from ir.interpreter.aliasing import Watch
from ir.interpreter.context import Context
from ir.interpreter.lanes import Lanes
from ir.interpreter.memory import LOCALS, Contents
from ir.interpreter.provenance import has_pointers
from ir.types import PTR, FloatType, LaneType, VectorType, element_of, store_size
from ir.values import Instruction

_INTEGERS, _FLOATS = {8: "B", 16: "H", 32: "I", 64: "Q"}, {32: "f", 64: "d"}


def _unusual(*_: object) -> None:
    raise TypeError


def direct_access(at: Context, access: Instruction) -> Any:
    """A function of the instruction's operands."""
    is_write = access.opcode == "store"
    type_ = access.operands[0].type if is_write else access.type
    if not isinstance(type_, LaneType) or (type_ != PTR and has_pointers(type_)):
        return _unusual
    is_float = isinstance(type_, FloatType)
    if element_of(type_).bits not in (_FLOATS if is_float else _INTEGERS):
        return _unusual
    site = _Site(at, access, type_, is_write)
    return site.store if is_write else site.load


class _Site:
    """One instruction, and views of the object that it last reached."""

    def __init__(self, at: Context, access: Instruction, type_: LaneType, is_write: bool) -> None:
        self._at, self._is_write, self._is_pointer = at, is_write, type_ == PTR
        self._claims = at.tracker and at.tracker.promises.claims(access, is_write)
        self._size, self._align = store_size(type_), access.align or 1
        self._width = element_of(type_).bits
        self._is_vector = isinstance(type_, VectorType)
        self._format = struct.Struct(
            "<" + (_FLOATS if isinstance(type_, FloatType) else _INTEGERS)[self._width]
        )
        self._zeros, self._ones = bytes(self._size), b"\1" * self._size
        self._start, self._last = 0, -1
        self._watch: Watch | None = None

    def _bind(self, address: int) -> int:
        at, self._last = self._at, -1
        contents = at.memory.object_around(address)
        if contents is None or address + self._size > contents.address + contents.size:
            raise TypeError
        if self._is_write and not contents.writable:
            raise TypeError
        if at.tracker and self._claims:
            if at.tracker.may_forbid(self._claims, contents):
                raise TypeError
            self._watch = at.tracker.watch(self._claims, contents)
            self._stamps, self._clock = self._watch.plane[0], at.tracker.clock
            self._stamp_view = None if at.tracker.promises.has_clock else self._stamps.data
        self._contents, self._start, self._last = (
            contents,
            contents.address,
            contents.size - self._size,
        )
        self._data, self._unknown, self._marks = _views(contents)
        self._used = (contents.written if self._is_write else contents.read)[0].view(np.uint8).data
        self._alive = contents.alive.data
        contents.alignment = max(contents.alignment, self._align)
        return address - contents.address

    def _reach(self, address: int) -> slice:
        offset = address - self._start
        if not 0 <= offset <= self._last:
            offset = self._bind(address)
        held, span = self._contents.bytes, slice(offset, offset + self._size)
        if address % self._align or not self._alive[0]:
            raise TypeError
        if held.terms is not None or held.factors is not None:
            raise TypeError
        if self._watch is not None:
            for plane, _ in self._watch.rivals:
                if any(plane[0, span].data):
                    raise TypeError
            if self._stamp_view is None:
                self._stamps[span] = self._clock
            else:
                self._stamp_view[span] = self._ones
        self._used[span] = self._ones
        return span

    def load(self, address: int) -> int | float | Lanes:
        span = self._reach(address)
        if self._unknown[span] != self._zeros or self._marks[span] != self._zeros:
            raise TypeError
        if self._is_vector:
            lanes = np.frombuffer(self._data[span].tobytes(), dtype_of(self._width))
            return Lanes(self._width, lanes[None])
        number: int | float = self._format.unpack(self._data[span])[0]
        if number != number:
            raise TypeError
        return number

    def store(self, value: Any, address: int) -> None:
        if not self._is_vector:
            if self._is_pointer and +value >= LOCALS.start:
                raise TypeError
            data = self._format.pack(+value)
        elif value.unknown is value.marks is value.terms is value.factors is None:
            data = value.bits.tobytes()
        else:
            raise TypeError
        span = self._reach(address)
        self._data[span], self._unknown[span], self._marks[span] = data, self._zeros, self._zeros


def _views(contents: Contents) -> list[memoryview]:
    """Of planes that exist from now on, and are changed in place."""
    held = contents.bytes
    planes = [
        np.zeros(held.bits.shape, np.uint8) if x is None else x if x.flags.writeable else x.copy()
        for x in (held.bits, held.unknown, held.marks)
    ]
    contents.bytes = replace(held, bits=planes[0], unknown=planes[1], marks=planes[2])
    return [plane[0].data for plane in planes]
