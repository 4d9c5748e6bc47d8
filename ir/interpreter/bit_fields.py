"""Operations on the single bits of a lane: fields, polynomials over two elements, and checksums."""

from __future__ import annotations

import numpy as np

from bv.arrays import Array, ones, spread, wrap
from ir.interpreter import integers
from ir.interpreter.idioms import field
from ir.interpreter.lanes import Lanes, opaque

ETHERNET, CASTAGNOLI = 0xEDB88320, 0x82F63B78
"""The polynomials of CRC-32 and CRC-32C, with their bits reversed."""


def carryless_product(a: Lanes, b: Lanes, width: int) -> Lanes:
    x, y, product = (wrap(bits, width) for bits in (a.bits, b.bits, a.bits & 0))
    for bit in range(b.width):
        product = product ^ x * (y & 1 << bit)
    return opaque(width, product, a, b)


def checksum(polynomial: int, start: Lanes, data: Lanes) -> Lanes:
    state = (start.bits.astype(np.uint64) & ones(32)) ^ data.bits
    for _ in range(data.width):
        state = state >> 1 ^ (state & 1) * polynomial
    return opaque(start.width, state, start, data)


def move_by_mask(deposits: bool, a: Lanes, mask: Lanes) -> Lanes:
    """Spreads the low bits over the places that the mask names, or gathers them from there."""

    def move(bits: Array) -> Array:
        result, packed = np.zeros_like(bits), np.zeros_like(bits)
        for place in range(a.width):
            is_named = mask.bits >> place & 1
            source, target = (packed, place) if deposits else (place, packed)
            result |= (bits >> source & is_named) << target
            packed += is_named
        return result

    return integers.move_bits(a.width, move, a).depending_on(mask)


def low_bits(a: Lanes, count: Lanes) -> Lanes:
    """Only the count's low byte is read, and it may exceed the width."""
    count = field(count, 0, 8)
    kept = (np.ones_like(a.bits) << count.bits % a.width) - 1
    mask = kept | spread(count.bits >= a.width, a.width)
    return integers.and_(a, opaque(a.width, mask, count))


def bit_field(a: Lanes, control: Lanes) -> Lanes:
    """The control has a byte for where the field starts, and one for its length."""
    start = field(control, 0, 8)
    within = spread(start.bits < a.width, a.width)
    moved = integers.move_bits(a.width, lambda bits: bits >> start.bits % a.width & within, a)
    return low_bits(moved.depending_on(start), field(control, 8, 8))
