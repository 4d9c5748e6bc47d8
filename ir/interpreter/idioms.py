"""Pieces that the intrinsics of both targets are built from."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from bv.arrays import Array
from ir.interpreter import integers, vectors
from ir.interpreter.context import Context, Operation
from ir.interpreter.lanes import Lanes
from ir.intrinsics import spellings


def expand_names(prefix: str, table: Mapping[str, Operation]) -> dict[str, Operation]:
    """A key lists names, as `spellings` reads them."""
    return {prefix + name: value for names, value in table.items() for name in spellings(names)}


def formula(function: Callable[..., Array], signs: str, clamp: str = "") -> Callable[..., Lanes]:
    """An operation on each lane's number: see `integers.formula`. Scalars serve every lane."""

    def operation(at: Context, *operands: Lanes) -> Lanes:
        spread = (vectors.splat(operand, at.count) for operand in operands)
        return integers.formula(function, *spread, signs=signs, width=at.width, clamp=clamp)

    return operation


def masked(value: Lanes, bits: int) -> Lanes:
    return integers.and_(value, value.like(bits))


def field(value: Lanes, start: int, width: int) -> Lanes:
    """Some bits of each lane, as a narrower lane."""
    return integers.move_bits(width, lambda bits: bits >> start, value)


def sign_of(value: Lanes) -> Lanes:
    return field(value, value.width - 1, 1)


def widened_sums(value: Lanes, group: int, width: int, is_signed: bool) -> Lanes:
    """Extends the lanes, and adds up each run of `group` of them."""
    value = integers.resize(value, width, is_signed)
    for _ in range(group.bit_length() - 1):
        value = integers.add(*vectors.deinterleave(value))
    return value


def long_sums(is_signed: bool) -> Operation:
    """Adds up as many neighbours as it takes to get the result's lanes."""
    return lambda at, a: widened_sums(a, a.count // at.count, at.width, is_signed)


def products(a: Lanes, b: Lanes, width: int, signs: str) -> Lanes:
    x, y = (integers.resize(value, width, sign == "s") for value, sign in zip((a, b), signs))
    return integers.arithmetic("mul", x, y)


def pairwise(combine: Callable[[Lanes, Lanes], Lanes], a: Lanes, b: Lanes) -> Lanes:
    """Combines neighbours: those of `a`, then those of `b`."""
    return combine(*vectors.deinterleave(vectors.join(a, b)))


def shifted_either_way(numbers: Array, count: Array, width: int, rounds: bool = False) -> Array:
    """Shifts left by the count's low byte, or right if that is negative."""
    count = ((count & 255) ^ 128) - 128
    left, right = count.clip(0, width), (-count).clip(0, width + 1)
    return ((numbers << left) + ((1 << right) >> 1 if rounds else 0)) >> right
