"""Turns all the values that IR allows a lane into one of them, drawn at random.

The interpreter's sets of values may be too large. That is safe in what a result is compared with,
and in the result itself it would be a false alarm. A run that samples gives only what can happen.
"""

from __future__ import annotations

import numpy as np

from bv.arrays import from_bytes, ones, sign_bit, spread
from ir.interpreter.lanes import EITHER, NAN, POISON, UNDEF, Lanes, sparse
from ir.values import Instruction


def sample(rng: np.random.Generator, source: Instruction | None, value: Lanes) -> Lanes:
    """`source` made the value, unless it is an argument or a constant. Poison stays poison."""
    if value.unknown is None:
        return Lanes(value.width, value.bits, None, value.marks)
    width, shape = value.width, value.bits.shape
    noise = rng.integers(0, 256, (shape[0], -(-width * shape[1] // 8)), np.uint8)
    random_bits = from_bytes(noise, width, shape[1])
    is_free = value.marked(UNDEF) | (source is not None and source.opcode == "freeze")
    is_nan, has_twin = value.marked(NAN), value.marked(EITHER)
    may_change_sign = is_nan & ~has_twin
    if source is not None and "nsz" in source.flags:
        may_change_sign |= (value.bits & ones(width - 1)) == 0
    flips = random_bits & (
        spread(is_free, width) | spread(may_change_sign, width) & sign_bit(width)
    )
    flips |= spread(has_twin & ~is_nan & ((random_bits & 1) != 0), width)
    marks = None if value.marks is None else sparse(value.marks & POISON)
    return Lanes(width, value.bits ^ flips & value.unknown, None, marks)
