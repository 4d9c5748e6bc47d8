"""Arrays of integers of any width, and their bytes."""

from __future__ import annotations

from functools import cache
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy array. Its element type depends on a width that is known only at run time."""

_NATIVE_WIDTHS = (8, 16, 32, 64)


@cache
def dtype_of(width: int, kind: str = "u") -> np.dtype[Any]:
    """The smallest type that holds `width` bits: unsigned, or signed for a `kind` of "i"."""
    native = next((size for size in _NATIVE_WIDTHS if width <= size), None)
    return np.dtype(f"<{kind}{native // 8}" if native else object)


def ones(width: int) -> int:
    return (1 << width) - 1


def sign_bit(width: int) -> int:
    return 1 << (width - 1)


def wrap(values: Array, width: int) -> Array:
    """The low bits of any integers or booleans, unsigned."""
    dtype = dtype_of(width)
    if width > 64 or values.dtype.hasobject:
        return (values.astype(object, copy=False) & ones(width)).astype(dtype, copy=False)
    values = values.astype(dtype, copy=False)
    return values if width in _NATIVE_WIDTHS else values & ones(width)


def signed(bits: Array, width: int) -> Array:
    if width not in _NATIVE_WIDTHS:
        bits = (bits ^ sign_bit(width)) - sign_bit(width)
    return bits if width > 64 else bits.view(dtype_of(width, "i"))


def number(bits: Array, width: int, is_signed: bool, room: int) -> Array:
    """The numbers that bits stand for, in a signed type of at least `room` bits."""
    return (signed(bits, width) if is_signed else bits).astype(dtype_of(room, "i"), copy=False)


def limits(width: int, is_signed: bool) -> tuple[int, int]:
    return (-sign_bit(width), sign_bit(width) - 1) if is_signed else (0, ones(width))


def saturate(numbers: Array, width: int, is_signed: bool) -> Array:
    low, high = limits(width, is_signed)
    return wrap(np.minimum(np.maximum(numbers, low), high), width)


def spread(mask: Array, width: int) -> Array:
    """All ones where the mask is set."""
    return wrap(-mask.view(np.int8), width)


def upwards(bits: Array, width: int) -> Array:
    """The lowest set bit, and all above it."""
    return wrap(bits | -bits, width)


def population(bits: Array, width: int) -> Array:
    count = np.frompyfunc(int.bit_count, 1, 1) if width > 64 else np.bitwise_count
    return wrap(count(bits), width)


def leading_zeros(bits: Array, width: int) -> Array:
    for step in range((width - 1).bit_length()):
        bits = bits | bits >> (1 << step)
    return population(bits ^ ones(width), width)


def trailing_zeros(bits: Array, width: int) -> Array:
    return population(upwards(bits, width) ^ ones(width), width)


def to_bytes(bits: Array, width: int) -> Array:
    """Packs each row of lanes from bit 0 up, and fills the last byte with zeros."""
    if width in _NATIVE_WIDTHS:
        return np.ascontiguousarray(bits).view(np.uint8)
    rows, count = bits.shape
    if width > 64:
        bits = np.stack([wrap(bits >> shift, 64) for shift in range(0, width, 64)], axis=2)
    data = np.ascontiguousarray(bits).view(np.uint8).reshape(rows, count, -1)
    if width % 8 == 0:
        return data[:, :, : width // 8].reshape(rows, -1)
    single = np.unpackbits(data, axis=2, count=width, bitorder="little")
    return np.packbits(single.reshape(rows, -1), axis=1, bitorder="little")


def from_bytes(data: Array, width: int, count: int) -> Array:
    """The first `count` lanes packed in each row of bytes."""
    if width in _NATIVE_WIDTHS:
        return np.ascontiguousarray(data[:, : count * width // 8]).view(dtype_of(width))
    rows = len(data)
    if width % 8 == 0:
        lanes = data[:, : count * width // 8].reshape(rows, count, -1)
    else:
        single = np.unpackbits(data, axis=1, count=count * width, bitorder="little")
        lanes = np.packbits(single.reshape(rows, count, width), axis=2, bitorder="little")
    padded = np.zeros((rows, count, -(-width // 64) * 8), np.uint8)
    padded[:, :, : lanes.shape[2]] = lanes
    words = padded.view(np.uint64).astype(dtype_of(width))
    return sum(words[:, :, index] << (64 * index) for index in range(words.shape[2]))
