"""Integer operations on lanes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Set
from typing import TypeAlias

import numpy as np

from bv import arrays as raw
from bv.arrays import Array, number, ones, sign_bit, signed, spread, upwards, wrap
from ir.interpreter.lanes import EITHER, Lanes, any_unknown, derive, opaque, union

Flags: TypeAlias = Set[str]
NO_FLAGS: Flags = frozenset()


def and_(a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    unknown = union(a.unknown, b.unknown)
    if unknown is not None:
        unknown = unknown & a.greatest & b.greatest
    return derive(a.width, a.bits & b.bits, (a, b), unknown)


def or_(a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    unknown = union(a.unknown, b.unknown)
    if unknown is not None:
        unknown = unknown & ~(a.least | b.least)
    result = derive(a.width, a.bits | b.bits, (a, b), unknown)
    return result.poisoned((a.greatest & b.greatest) != 0) if "disjoint" in flags else result


def xor(a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    return derive(a.width, a.bits ^ b.bits, (a, b), union(a.unknown, b.unknown))


def not_(a: Lanes) -> Lanes:
    return xor(a, a.like(-1))


def overflows(name: str, a: Lanes, b: Lanes, is_signed: bool) -> Array:
    """Where `add`, `sub` or `mul` of the plain bits does not fit."""
    x, y, width = a.bits, b.bits, a.width
    if name == "mul":
        return _product_overflows(x, y, width, is_signed)
    result = wrap(x + y if name == "add" else x - y, width)
    if not is_signed:
        return result < x if name == "add" else x < y
    return ((x ^ result) & (y ^ result if name == "add" else x ^ y)) >= sign_bit(width)


def _product_overflows(x: Array, y: Array, width: int, is_signed: bool) -> Array:
    if width <= 32:
        low, high = raw.limits(width, is_signed)
        a, b = (signed(each, width) if is_signed else each for each in (x, y))
        product = np.multiply(a, b, dtype=np.int64 if is_signed else np.uint64)
        return (product < low) | (product > high)
    if is_signed:
        negative = (x ^ y) >= sign_bit(width)
        x, y = wrap(abs(signed(x, width)), width), wrap(abs(signed(y, width)), width)
        limit = wrap(negative, width) + ones(width - 1)
    else:
        limit = ones(width)
    return x > limit // np.maximum(y, 1)


def arithmetic(name: str, a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    """`add`, `sub` or `mul`. An unknown bit reaches only the bits above it."""
    unknown = union(a.unknown, b.unknown)
    if unknown is not None:
        unknown = upwards(unknown, a.width)
        if name == "mul":
            unknown &= upwards(a.greatest, a.width) & upwards(b.greatest, a.width)
    bits = wrap(getattr(operator, name)(a.bits, b.bits), a.width)
    result = derive(a.width, bits, (a, b), unknown)
    for flag in ("nsw", "nuw"):
        if flag in flags:
            result = result.poisoned(
                union(overflows(name, a, b, flag == "nsw"), any_unknown((a, b)))
            )
    return result


def add(a: Lanes, b: Lanes) -> Lanes:
    return arithmetic("add", a, b)


def with_overflow(name: str, is_signed: bool, a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    return arithmetic(name, a, b), opaque(1, overflows(name, a, b, is_signed), a, b)


def saturating(name: str, is_signed: bool, a: Lanes, b: Lanes) -> Lanes:
    """`add` or `sub`."""
    wrapped = wrap(getattr(operator, name)(a.bits, b.bits), a.width)
    edge = _signed_edge(a) if is_signed else a.like(-(name == "add")).bits
    return opaque(a.width, np.where(overflows(name, a, b, is_signed), edge, wrapped), a, b)


def _signed_edge(a: Lanes) -> Array:
    """The limit on the same side of zero."""
    return (a.bits >> (a.width - 1)) + ones(a.width - 1)


def fixed_product(is_signed: bool, saturates: bool, a: Lanes, b: Lanes, scale: int) -> Lanes:
    """IR lets it round either way."""
    width = a.width
    x, y = (number(v.bits, width, is_signed, 2 * width + 2) for v in (a, b))
    down, up = x * y >> scale, -(-x * y >> scale)
    low, high = (raw.saturate(each, width, is_signed) for each in (down, up))
    least, greatest = raw.limits(width, is_signed)
    result = opaque(
        width, low, a, b, poison=None if saturates else (down < least) | (up > greatest)
    )
    has_twin = (low != high) & ~result.has_unknown
    if not has_twin.any():
        return result
    unknown, marks = union(result.unknown, low ^ high), union(result.marks, has_twin * EITHER)
    return Lanes(width, low, unknown, marks)


def divide(name: str, a: Lanes, b: Lanes, flags: Flags) -> Lanes:
    """`udiv`, `sdiv`, `urem` or `srem`. The caller has dealt with undefined behaviour."""
    x, y, width = a.bits, b.bits, a.width
    if name[0] == "s":
        x, y = wrap(abs(signed(x, width)), width), wrap(abs(signed(y, width)), width)
    y = np.maximum(y, 1)
    is_quotient = name.endswith("div")
    result = x // y if is_quotient else x % y
    if name[0] == "s":
        negative = (a.bits ^ b.bits if is_quotient else a.bits) >= sign_bit(width)
        result = np.where(negative, -result, result)
    return opaque(width, result, a, b, poison=x % y != 0 if "exact" in flags else None)


def shifted(name: str, bits: Array, amount: Array, width: int) -> Array:
    """`shl`, `lshr` or `ashr` of plain bits, by less than their width."""
    if name == "ashr":
        numbers = signed(bits, width)
        return wrap(numbers >> amount.astype(numbers.dtype), width)
    return wrap(bits << amount, width) if name == "shl" else bits >> amount


def shift(name: str, a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    width = a.width
    amount = np.minimum(b.bits, width - 1)
    bits = shifted(name, a.bits, amount, width)
    unknown = None if a.unknown is None else shifted(name, a.unknown, amount, width)
    if b.unknown is not None:
        unknown = union(unknown, spread(b.has_unknown, width))
    poison = b.greatest >= width
    for flag, inverse in (("nuw", "lshr"), ("nsw", "ashr"), ("exact", "shl")):
        if flag in flags:
            poison |= union(shifted(inverse, bits, amount, width) != a.bits, any_unknown((a, b)))
    return derive(width, bits, (a, b), unknown).poisoned(poison)


def saturating_shift(is_signed: bool, a: Lanes, b: Lanes) -> Lanes:
    amount = np.minimum(b.bits, a.width - 1)
    bits = shifted("shl", a.bits, amount, a.width)
    fits = shifted("ashr" if is_signed else "lshr", bits, amount, a.width) == a.bits
    edge = _signed_edge(a) if is_signed else a.like(-1).bits
    return opaque(a.width, np.where(fits, bits, edge), a, b).poisoned(b.greatest >= a.width)


def funnel_shift(left: bool, high: Lanes, low: Lanes, by: Lanes) -> Lanes:
    width = high.width
    amount = by.bits % width
    rest = width - 1 - amount

    def funnel(x: Array, y: Array) -> Array:
        return wrap(x << amount | y >> 1 >> rest if left else x << 1 << rest | y >> amount, width)

    unknown = None
    if any_unknown((high, low, by)) is not None:
        unknown = funnel(high.unknown_bits, low.unknown_bits) | spread(by.has_unknown, width)
    return derive(width, funnel(high.bits, low.bits), (high, low, by), unknown)


def compare(predicate: str, a: Lanes, b: Lanes, flags: Flags = NO_FLAGS) -> Lanes:
    top, either_unknown = sign_bit(a.width), union(a.unknown, b.unknown)
    unknown = None
    if predicate in ("eq", "ne"):
        holds = getattr(operator, predicate)(a.bits, b.bits)
        if either_unknown is not None:
            unknown = (either_unknown != 0) & (((a.bits ^ b.bits) & ~either_unknown) == 0)
    else:
        test = getattr(operator, predicate[1:])
        x, y = a, b
        if predicate[0] == "s":
            x, y = (Lanes(v.width, v.bits ^ top, v.unknown) for v in (a, b))
        holds = test(x.bits, y.bits)
        if either_unknown is not None:
            unknown = test(x.least, y.greatest) != test(x.greatest, y.least)
    result = derive(1, wrap(holds, 1), (a, b), None if unknown is None else wrap(unknown, 1))
    if "samesign" in flags:
        return result.poisoned(union(a.bits ^ b.bits, either_unknown) >= top)
    return result


def extreme(name: str, a: Lanes, b: Lanes) -> Lanes:
    """`smin`, `smax`, `umin` or `umax`."""
    x, y = (signed(v.bits, v.width) if name[0] == "s" else v.bits for v in (a, b))
    return opaque(a.width, (np.minimum if name.endswith("min") else np.maximum)(x, y), a, b)


def three_way(is_signed: bool, width: int, a: Lanes, b: Lanes) -> Lanes:
    x, y = (signed(v.bits, v.width) if is_signed else v.bits for v in (a, b))
    return opaque(width, (x > y).astype(np.int8) - (x < y), a, b)


def absolute(a: Lanes) -> Lanes:
    return opaque(a.width, abs(signed(a.bits, a.width)), a)


def count_bits(count: Callable[[Array, int], Array], a: Lanes) -> Lanes:
    unknown = None
    if a.unknown is not None:
        varies = count(a.least, a.width) != count(a.greatest, a.width)
        unknown = spread(varies, a.width) & ones(a.width.bit_length())
    return derive(a.width, count(a.bits, a.width), (a,), unknown)


def move_bits(width: int, move: Callable[[Array], Array], a: Lanes) -> Lanes:
    """An operation that only copies, moves or drops the bits of each lane."""
    unknown = None if a.unknown is None else wrap(move(a.unknown), width)
    return derive(width, wrap(move(a.bits), width), (a,), unknown)


def reverse_units(unit: int, a: Lanes) -> Lanes:
    """Reverses the bits of each lane, or for a `unit` of 8 its bytes."""

    def reverse(bits: Array) -> Array:
        units = raw.from_bytes(raw.to_bytes(bits, a.width), unit, a.count * a.width // unit)
        flipped = units.reshape(len(bits), a.count, -1)[:, :, ::-1].reshape(len(bits), -1)
        return raw.from_bytes(raw.to_bytes(flipped, unit), a.width, a.count)

    return move_bits(a.width, reverse, a)


def resize(a: Lanes, width: int, is_signed: bool = False) -> Lanes:
    """Extends or truncates."""
    return move_bits(width, lambda bits: signed(bits, a.width) if is_signed else bits, a)


def truncate(a: Lanes, width: int, flags: Flags) -> Lanes:
    result = resize(a, width)
    for flag in ("nsw", "nuw"):
        if flag in flags:
            back = resize(result, a.width, flag == "nsw")
            unsure = (a.unknown_bits >> (width - (flag == "nsw"))) != 0
            result = result.poisoned((back.bits != a.bits) | unsure)
    return result


def non_negative(a: Lanes, flags: Flags) -> Lanes:
    return a.poisoned(a.greatest >= sign_bit(a.width)) if "nneg" in flags else a


def formula(
    function: Callable[..., Array],
    *operands: Lanes,
    signs: str,
    width: int | None = None,
    clamp: str = "",
) -> Lanes:
    """Computes on numbers with room for a doubled product, then wraps or saturates to `width`.

    `signs` has an `s` or `u` for each operand, or one for all. `clamp` is `s`, `u` or nothing.
    """
    width = width or operands[0].width
    room = max(width + 2, 2 * operands[0].width + 2, *(value.width + 2 for value in operands))
    numbers = [
        number(value.bits, value.width, sign == "s", room)
        for value, sign in zip(operands, signs * len(operands))
    ]
    result = function(*numbers)
    return opaque(width, raw.saturate(result, width, clamp == "s") if clamp else result, *operands)
