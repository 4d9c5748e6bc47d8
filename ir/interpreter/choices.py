"""Numbers that look random, and follow from what they are made of."""

from __future__ import annotations

import numpy as np

from bv.arrays import Array, dtype_of, ones, wrap
from ir.interpreter.lanes import Lanes
from ir.interpreter.program import Program
from ir.types import (
    PTR,
    FloatType,
    LaneType,
    element_of,
)
from ir.values import Attributes, Scalar


def mixed(state: Array, word: Array) -> Array:
    state = (state ^ word) * 0x9E37_79B9_7F4A_7C15
    state = (state ^ state >> 32) * 0xD6E8_FEB8_6659_FD93
    return state ^ state >> 32


def hashed(state: Array, value: Lanes) -> Array:
    """Of its known bits."""
    bits = np.where(value.poison, 0, value.least)
    words = mixed(np.arange(1, value.count + 1, dtype=np.uint64), wrap(bits, 64))
    return mixed(state, words.sum(axis=1))


def stream(state: Array, count: int) -> Array:
    return mixed(state[:, None], np.arange(1, count + 1, dtype=np.uint64))


def scaled(choice: Array, most_bits: int) -> Array:
    """A number of any magnitude."""
    return ((choice >> 8) % (2 << choice % most_bits)).astype(np.int64)


def invented(program: Program, words: Array, type_: LaneType, attributes: Attributes) -> Lanes:
    """Any bits, small numbers, or the function's own constants."""
    element, styles = element_of(type_), words >> 61
    width, words = element.bits, mixed(words, 0)
    small: Array = (words % 7).astype(np.int64) - 2
    if isinstance(element, FloatType):
        small = small.astype(dtype_of(width, "f")).view(dtype_of(width))
    elif element == PTR:
        words, small = words << 32, np.zeros_like(small) + (1 << 44) * ("nonnull" in attributes)
    bits: Array = np.where(styles < 3, wrap(words, width), wrap(small, width))
    known = [x.bits for x in program.constants if isinstance(x, Scalar) and x.type == element]
    if known:
        bits = np.where(styles == 0, Lanes.of(width, known).bits[words % len(known)], bits)
    if isinstance(bounds := attributes.get("range"), tuple):
        span = max((bounds[1] - bounds[0]) & ones(width), 1)
        bits = wrap(wrap(bits - bounds[0], width) % span + bounds[0], width)
    return Lanes(width, bits)
