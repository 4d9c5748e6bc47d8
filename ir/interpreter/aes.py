"""The steps of an AES round, on sixteen bytes."""

from __future__ import annotations

from functools import reduce

import numpy as np

from bv.arrays import Array
from ir.interpreter import integers
from ir.interpreter.lanes import Lanes, opaque

_BYTES = np.arange(256, dtype=np.uint8)
_ROWS, _COLUMNS = np.arange(16) % 4, np.arange(16) // 4


def _times(a: Array, b: Array) -> Array:
    """In the field of 256 elements."""
    product = a & b & 0
    for bit in range(8):
        product, a = product ^ a * (b >> bit & 1), a << 1 ^ (a >> 7) * 0x1B
    return product


INVERSES = (_times(_BYTES[:, None], _BYTES) == 1).argmax(axis=1).astype(np.uint8)
_BOX = reduce(np.bitwise_xor, (INVERSES << n | INVERSES >> 8 - n for n in range(5))) ^ 0x63


def _looked_up(table: Array, state: Lanes) -> Lanes:
    return opaque(8, table[state.bits], state)


def substituted(is_inverse: bool, state: Lanes) -> Lanes:
    """With the rows shifted, too."""
    shifted = state[(_COLUMNS + (-_ROWS if is_inverse else _ROWS)) % 4 * 4 + _ROWS]
    return _looked_up(_BOX.argsort() if is_inverse else _BOX, shifted)


def mixed(is_inverse: bool, state: Lanes) -> Lanes:
    terms = (
        _looked_up(_times(_BYTES, np.uint8(factor)), state[4 * _COLUMNS + (_ROWS + step) % 4])
        for step, factor in enumerate((14, 11, 13, 9) if is_inverse else (2, 3, 1, 1))
    )
    return reduce(integers.xor, terms)
