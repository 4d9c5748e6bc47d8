"""Which constants an instruction can hold."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from dag import floats
from dag.types import integer, ones, signed


def is_arithmetic(value: int) -> bool:
    """Twelve bits, which may be shifted by twelve."""
    return 0 <= value < 1 << 12 or not value & ~0xFFF000


def arithmetic(value: int) -> str:
    return f"#{value}" if value < 1 << 12 else f"#{value >> 12}, lsl #12"


def is_logical(value: int, bits: int) -> bool:
    """A rotated run of ones, repeated at some power of two."""
    while bits > 2 and value >> bits // 2 == value & ones(bits // 2):
        bits //= 2
        value &= ones(bits)
    rotated = value >> 1 | (value & 1) << bits - 1
    return (value ^ rotated).bit_count() == 2


def move_steps(value: int, bits: int) -> list[str]:
    """The operand of a `mov`, and those of the `movk` instructions that finish the value."""
    parts = integer(16).with_size(bits).split(value)
    fill = 0xFFFF if parts.count(0xFFFF) > parts.count(0) else 0
    first, *rest = [index for index, part in enumerate(parts) if part != fill] or [0]
    start = (ones(bits) if fill else 0) ^ (parts[first] ^ fill) << 16 * first
    return [f"#{signed(start, bits)}", *(f"#{parts[i]}, lsl #{16 * i}" for i in rest)]


@cache
def _small_floats(bits: int) -> dict[int, float]:
    sizes = (fraction / 16 * 2.0**power for fraction in range(16, 32) for power in range(-3, 5))
    return {floats.encode(x, bits): x for size in sizes for x in (size, -size)}


def small_float(value: int, bits: int) -> str | None:
    """The operand of an `fmov`."""
    number = _small_floats(bits).get(value)
    return None if number is None else f"#{number:.8f}"


def repeated(value: int, free: int, size: int, bits: int) -> tuple[int, int] | None:
    """The lane of `bits` that a vector repeats, and the bits of it that may be anything."""
    while size > bits:
        size //= 2
        high, high_free = value >> size, free >> size
        if (value ^ high) & ~free & ~high_free & ones(size):
            return None
        value, free = (value | high) & ones(size), free & high_free
    return value, free


def shifted_bytes(value: int, free: int, bits: int) -> Iterator[str]:
    """The ways to write a lane as one byte among zeros."""
    for shift in range(0, bits, 8):
        if not value & ~free & ~(255 << shift):
            yield f"#{value >> shift & 255}" + f", lsl #{shift}" * (shift > 0)


def bytes_above_ones(value: int, free: int) -> Iterator[str]:
    """The ways to write a 32-bit lane as one byte, with ones below it and zeros above."""
    for shift in (8, 16):
        if not (value ^ ones(shift)) & ~free & ~(255 << shift):
            yield f"#{value >> shift & 255}, msl #{shift}"


def byte_mask(value: int, free: int) -> str | None:
    """Eight bytes, each of which is all zeros or all ones."""
    mask = sum(255 << shift for shift in range(0, 64, 8) if value >> shift & 255)
    return None if (mask ^ value) & ~free else f"#{mask:#x}"
