"""Reads a `target datalayout`, and says how it lays types out."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from ir.errors import InputError
from ir.types import (
    ArrayType,
    IntType,
    LaneType,
    PointerType,
    StructType,
    Type,
    VectorType,
    align_up,
    element_of,
    lane_count,
)

_DEFAULTS = "i8:8-i16:16-i32:32-i64:32-f16:16-f32:32-f64:64-f128:128-v64:64-v128:128-p:64:64"
_NUMBER = r"[0-9]{1,8}"
_TYPE = re.compile(rf"([ifv])({_NUMBER}):({_NUMBER})(?::{_NUMBER})?")
_AGGREGATE = re.compile(rf"a0?:({_NUMBER})(?::{_NUMBER})?")
_POINTER = re.compile(
    rf"p[ue]*({_NUMBER})?(?:\(\w+\))?:({_NUMBER}):({_NUMBER})(?::{_NUMBER}(?::({_NUMBER}))?)?"
)
_WITHOUT_EFFECT = re.compile(
    rf"m:[a-z]|(?:[SPGA]|F[in]){_NUMBER}|(?:ni:|[ns]){_NUMBER}(?::{_NUMBER})*"
)


class Pointer(NamedTuple):
    bits: int
    align: int
    index_bits: int


class Shape(NamedTuple):
    size: int
    """The distance between neighbours in an array."""
    align: int
    offsets: tuple[int, ...] = ()
    """Of a struct's fields."""


class DataLayout:
    """Alignments are in bytes, and are those that the ABI requires."""

    def __init__(self, text: str) -> None:
        self.is_big_endian = False
        self.alignments: dict[str, dict[int, int]] = {"i": {}, "f": {}, "v": {}}
        self.pointers: dict[int, Pointer] = {}
        self.struct_alignment = 1
        self._shapes: dict[Type, Shape] = {}
        for part in f"{_DEFAULTS}-{text}".split("-"):
            try:
                self._read(part)
            except ValueError as error:
                raise InputError(f"the data layout is malformed at '{part}': {error}") from None

    def _read(self, part: str) -> None:
        if part in ("e", "E"):
            self.is_big_endian = part == "E"
        elif found := _TYPE.fullmatch(part):
            self.alignments[found[1]][_size(found[2])] = _bytes(found[3])
        elif found := _AGGREGATE.fullmatch(part):
            self.struct_alignment = _bytes(found[1]) if int(found[1]) else 1
        elif found := _POINTER.fullmatch(part):
            pointer = Pointer(_size(found[2]), _bytes(found[3]), _size(found[4] or found[2]))
            self.pointers[int(found[1] or 0)] = pointer
        elif not _WITHOUT_EFFECT.fullmatch(part):
            raise ValueError("expected a part such as 'e', 'p:64:64' or 'i64:64'")

    def pointer(self, type_: PointerType) -> Pointer:
        return self.pointers.get(type_.address_space, self.pointers[0])

    def shape(self, type_: Type) -> Shape:
        if type_ not in self._shapes:
            self._shapes[type_] = self._shape(type_)
        return self._shapes[type_]

    def _shape(self, type_: Type) -> Shape:
        if isinstance(type_, ArrayType):
            element = self.shape(type_.element)
            return Shape(element.size * type_.count, element.align)
        if isinstance(type_, StructType):
            offsets, end, widest = [], 0, 1
            for field in map(self.shape, type_.fields):
                boundary = 1 if type_.packed else field.align
                offsets.append(align_up(end, boundary))
                end, widest = offsets[-1] + field.size, max(widest, boundary)
            align = 1 if type_.packed else max(widest, self.struct_alignment)
            return Shape(align_up(end, align), align, tuple(offsets))
        if not isinstance(type_, LaneType):
            return Shape(0, 1)
        lane = element_of(type_)
        width = self.pointer(lane).bits if isinstance(lane, PointerType) else lane.bits
        bits = width * lane_count(type_)
        size = (bits + 7) // 8
        if isinstance(type_, PointerType):
            align = self.pointer(type_).align
        elif isinstance(type_, IntType):
            listed = self.alignments["i"]
            align = listed[min((each for each in listed if each >= bits), default=max(listed))]
        else:
            listed = self.alignments["v" if isinstance(type_, VectorType) else "f"]
            align = listed.get(bits, 1 << (size - 1).bit_length())
        return Shape(align_up(size, align), align)


@cache
def read_layout(text: str) -> DataLayout:
    return DataLayout(text)


def _size(digits: str) -> int:
    if not int(digits):
        raise ValueError("a size cannot be zero")
    return int(digits)


def _bytes(digits: str) -> int:
    if int(digits) < 8 or int(digits).bit_count() != 1:
        raise ValueError("an alignment must be a power of two, and at least 8 bits")
    return int(digits) // 8
