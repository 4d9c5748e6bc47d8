"""Puts lanes where a calling convention wants them, among garbage, and takes results back."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, ones, signed, spread, wrap
from dag.abi import Piece, Place, Places
from difftest.emulator import Bytes
from difftest.inputs.batch import Inputs
from difftest.inputs.interesting_values import random_bytes
from ir.interpreter import Lanes, dtype_of, from_bytes, to_bytes
from ir.types import LaneType, element_of, lane_count

_GARBAGE_ROWS, _GARBAGE_BYTES = 251, 256


class Returned(NamedTuple):
    """One scalar or vector of a result."""

    bits: Array
    badly_extended: Array
    """The lanes above which `zeroext` or `signext` was promised, and is not there."""
    quietened: tuple[int, ...] = ()
    """The lanes that came through the x87 stack, which makes a signalling NaN quiet."""


@lru_cache(maxsize=16)
def _garbage_table(seed: int) -> Bytes:
    table: Bytes = random_bytes(np.random.default_rng([seed, 2]), _GARBAGE_ROWS, _GARBAGE_BYTES)
    table[::16], table[1::16] = 0xFF, 0
    return table


class _Garbage:
    """Differs from input to input, but follows from its arguments, so that it can be repeated."""

    def __init__(self, inputs: Inputs, seed: int) -> None:
        self._table, self._used = _garbage_table(seed), 0
        key = np.full(inputs.count, 2, np.uint64)
        for leaf in (leaf for leaves in inputs.arguments for leaf in leaves):
            # Moving a buffer by whole cache lines, to shorten a counterexample, changes nothing.
            key = key * 67 + wrap(leaf.bits[:, 0], 6)
        self._rows = key % _GARBAGE_ROWS

    def take(self, size: int) -> Bytes:
        columns = np.arange(self._used, self._used + size) % _GARBAGE_BYTES
        self._used += size
        return self._table[:, columns].take(self._rows, axis=0)


def _extended(bits: Array, width: int, piece: Piece) -> Array:
    """What the piece's lanes hold, for lanes of `width` bits."""
    if piece.extension == "sign":
        bits = signed(bits, width)
    return wrap(bits >> piece.shift if piece.shift else bits, piece.stride)


def defined_bits(width: int, piece: Piece) -> int:
    return piece.stride if piece.extension else min(piece.stride, width - piece.shift)


def _lanes_of(piece: Piece) -> slice:
    return slice(piece.first_lane, piece.first_lane + piece.lanes)


def _fill(piece: Piece, leaf: Lanes, garbage: _Garbage) -> Bytes:
    lanes = _extended(leaf.bits[:, _lanes_of(piece)], leaf.width, piece)
    data, defined = to_bytes(lanes, piece.stride), defined_bits(leaf.width, piece)
    if defined * piece.lanes == piece.bits:
        return np.asarray(data)
    mask = to_bytes(np.full((1, piece.lanes), ones(defined), dtype_of(piece.stride)), piece.stride)
    whole, size = garbage.take(-(-piece.bits // 8)), data.shape[1]
    whole[:, :size] = whole[:, :size] & ~mask | data
    return whole


def known_bytes(piece: Piece, leaf: Lanes) -> tuple[Bytes, Bytes]:
    """What a piece holds, and the mask of the bits that it must hold."""
    part = leaf[_lanes_of(piece)]
    bits, unknown = (_extended(each, leaf.width, piece) for each in (part.bits, part.unknown_bits))
    mask = ~unknown & spread(~part.poison, piece.stride) & ones(defined_bits(leaf.width, piece))
    return to_bytes(bits, piece.stride), to_bytes(mask, piece.stride)


def pass_arguments(
    places: Places, inputs: Inputs, seed: int
) -> tuple[dict[str, Bytes], Bytes | None]:
    """The registers, and the stack arguments if there are any."""
    garbage = _Garbage(inputs, seed)
    registers: dict[str, Bytes] = {}
    stack = garbage.take(places.stack_bytes)
    for argument, leaves in zip(places.arguments, inputs.arguments, strict=True):
        for place, leaf in zip(argument, leaves, strict=True):
            for piece in place:
                data = _fill(piece, leaf, garbage)
                if isinstance(piece.where, str):
                    registers[piece.where] = data
                else:
                    stack[:, piece.where : piece.where + data.shape[1]] = data
    for index, offset, size, _ in places.copies:
        addresses = inputs.arguments[index][0].bits[:, 0]
        for buffer in inputs.buffers:
            starts = addresses.astype(np.int64) - buffer.address
            rows = ((starts >= 0) & (starts <= buffer.size - size)).nonzero()[0]
            columns = starts[rows, None] + np.arange(size)
            stack[rows, offset : offset + size] = buffer.data[rows[:, None], columns]
    return registers, stack if places.stack_bytes else None


def vector_kinds(places: Places) -> set[str]:
    """Which of `xmm`, `ymm` and `zmm` hold an argument or the result."""
    every = (*places.result, *(place for argument in places.arguments for place in argument))
    return {str(piece.where)[:3] for place in every for piece in place} & {"xmm", "ymm", "zmm"}


def result_registers(places: Places) -> list[str]:
    wheres = (piece.where for place in places.result for piece in place)
    return list(dict.fromkeys(where for where in wheres if isinstance(where, str)))


def _contents(registers: Mapping[str, Bytes], stored: Bytes | None, piece: Piece) -> Bytes:
    """The emulator gives an x87 register as a double, even if a float was put there."""
    if isinstance(piece.where, int):
        assert stored is not None
        return stored[:, piece.where :]
    data = registers[piece.where]
    if piece.is_x87 and piece.bits == 32:
        with np.errstate(all="ignore"):
            return np.ascontiguousarray(data).view(np.float64).astype(np.float32).view(np.uint8)
    return data


def read_result(
    place: Place, type_: LaneType, registers: Mapping[str, Bytes], stored: Bytes | None, rows: int
) -> Returned:
    width = element_of(type_).bits
    bits = np.zeros((rows, lane_count(type_)), dtype_of(width))
    held = [
        from_bytes(_contents(registers, stored, each), each.stride, each.lanes) for each in place
    ]
    for piece, lanes in zip(place, held):
        part = wrap(lanes, width)
        bits[:, _lanes_of(piece)] |= wrap(part << piece.shift, width) if piece.shift else part
    badly_extended = np.zeros(bits.shape, bool)
    for piece, lanes in zip(place, held):
        if piece.extension:
            promised = _extended(bits[:, _lanes_of(piece)], width, piece)
            badly_extended[:, _lanes_of(piece)] |= lanes != promised
    quietened = tuple(piece.first_lane for piece in place if piece.is_x87 or piece.via_x87)
    return Returned(bits, badly_extended, quietened)


def stored_result(data: Bytes, type_: LaneType) -> Returned:
    bits = from_bytes(data, element_of(type_).bits, lane_count(type_))
    return Returned(bits, np.zeros(bits.shape, bool))
