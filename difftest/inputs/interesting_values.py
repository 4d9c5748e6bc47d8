"""Pools of lane values, one for each style of input that tends to expose a miscompile."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from bv.arrays import Array, dtype_of, from_bytes, ones, sign_bit, wrap

POOL = 2048
_PRECISION = {16: 11, 32: 24, 64: 53}
_CUSTOMARY_WIDTHS = (7, 8, 15, 16, 23, 24, 31, 32, 52, 53, 63, 64)


class Style(IntEnum):
    """What each means for integers; and for floats."""

    RANDOM = 0
    """Any bits."""
    EXTREME = 1
    """0, ±1 and the ends of both ranges; zeros, infinities, NaNs of both kinds and denormals."""
    BOUNDARY = 2
    """Beside a power of two, which for floats is where a conversion goes out of range."""
    MAGNITUDE = 3
    """Any number of significant bits; any size that an integer can have."""
    TIE = 4
    """At or beside halfway between two values of a floating-point type of less precision."""
    SPARSE = 5
    """A few bits set, or a few clear; at or beside halfway between two whole numbers."""
    MASK = 6
    """All zeros or all ones; zeros and ones of either sign."""
    PARTS = 7
    """The bits of floats or of narrower extremes, for a bitcast to find; ordinary fractions."""
    TINY = 8
    """Below 4; small powers of two, whose products are exact in any order."""
    INDEX = 9
    """Below 16; within the range of every integer type but i1."""
    SHIFT = 10
    """Below the width; positive, of any size that an integer can have."""
    SMALL = 11
    """Small whole numbers of either sign, whose sums are exact in any order."""
    MIXED = 12
    """Each lane in a style of its own."""
    CONSTANT = 13
    """At or beside one of the function's constants, or a multiple of one."""
    COUNT = 14
    """A trip count."""


def random_bytes(rng: Generator, rows: int, size: int) -> Array:
    words = rng.bit_generator.random_raw((rows, -(-size // 8)))
    return np.asarray(words).view(np.uint8)[:, :size]


def random_bits(rng: Generator, width: int, count: int) -> Array:
    if width <= 64 or count == 0:
        return wrap(np.asarray(rng.bit_generator.random_raw(count)), width)
    return from_bytes(random_bytes(rng, count, -(-width // 8)), width, 1)[:, 0]


def pools(
    width: int, is_float: bool, seed: int, constants: Sequence[int | float], most_trips: int
) -> Array:
    """A row of `POOL` values for each `Style`."""
    return _pools(width, is_float, seed, most_trips, *constants).copy()


@lru_cache(maxsize=64, typed=True)
def _pools(width: int, is_float: bool, seed: int, most_trips: int, *constants: float) -> Array:
    rng = np.random.default_rng([seed, width, 1])
    with np.errstate(all="ignore"):
        counts = rng.integers(0, most_trips + 1, POOL)
        counts[::3] %= 20
        if is_float:
            own = [_near_float_constants(rng, width, constants), _float_bits(counts, width)]
        else:
            own = [_near_constants(rng, width, constants), wrap(counts, width)]
        table = np.vstack([_general_pools(width, is_float, seed), *own])
    table[Style.MIXED, : POOL // 6] = table[Style.CONSTANT, : POOL // 6]
    return table


@lru_cache(maxsize=64)
def _general_pools(width: int, is_float: bool, seed: int) -> Array:
    rng = np.random.default_rng([seed, width, 0])
    by_style = _floats(rng, width) if is_float else _integers(rng, width, seed)
    table = np.stack([wrap(by_style[Style(style)], width) for style in range(Style.MIXED)])
    styles = _pick(rng, [*range(Style.MIXED), Style.EXTREME, Style.EXTREME, Style.BOUNDARY])
    return np.vstack([table, table[styles, np.arange(POOL)]])


def _pick(rng: Generator, choices: Sequence[float] | Array) -> Array:
    return np.asarray(choices)[rng.integers(0, len(choices), POOL)]


def _either(rng: Generator, first: Array, second: Array, chance: float = 0.5) -> Array:
    return np.where(rng.random(POOL) < chance, first, second)


def _nudged(rng: Generator, bits: Array, width: int) -> Array:
    return wrap(bits + wrap(_pick(rng, [-1, 0, 0, 1]), width), width)


def _extremes(rng: Generator, width: int) -> Array:
    top = sign_bit(width)
    return _pick(
        rng, wrap(np.array([0, 0, 1, 2, -1, -1, -2, top, top, top - 1, top + 1], object), width)
    )


def _integers(rng: Generator, width: int, seed: int) -> dict[Style, Array]:
    dtype = dtype_of(max(width, 64))

    def bit(positions: Array) -> Array:
        return np.ones(POOL, dtype) << positions.astype(dtype)

    def anywhere() -> Array:
        return rng.integers(0, width, POOL)

    def any_sign(values: Array) -> Array:
        return _either(rng, values, -values, 0.6)

    def random() -> Array:
        return random_bits(rng, width, POOL).astype(dtype)

    edges = _either(rng, np.minimum(_pick(rng, _CUSTOMARY_WIDTHS), width - 1), anywhere())
    sparse = bit(anywhere()) | _either(rng, bit(anywhere()) | bit(anywhere()), 0)
    # A second rounding shows only where the number is long, and its last set bit lies far down.
    precision = _pick(rng, [p for p in (11, 24, 24, 24, 53, 53) if p < width] or [1])
    room = np.maximum(np.where(precision == 11, min(width, 17), width) - precision, 1)
    half = _either(rng, rng.integers(0, room), np.maximum(room - rng.integers(1, 5, POOL), 0), 0.4)
    tie = ((random() & bit(precision) - 1 | bit(precision - 1)) * 2 + 1) * bit(half)
    stray = _either(rng, bit(rng.integers(0, half + 1)) >> 1, bit(half * 0), 0.4)
    tie = _either(rng, tie, _either(rng, tie + stray, tie - stray), 0.25)
    parts = np.zeros(POOL, dtype)
    for part in (size for size in (8, 16, 32, 64) if size < width):
        joined = sum(_extremes(rng, part).astype(dtype) << at for at in range(0, width, part))
        parts = _either(rng, joined, parts, 1 if part == 8 else 0.4)
    if width in _PRECISION:
        parts = _either(rng, _general_pools(width, True, seed)[Style.MIXED].astype(dtype), parts)
    return {
        Style.RANDOM: random(),
        Style.EXTREME: _extremes(rng, width),
        Style.BOUNDARY: _nudged(rng, wrap(any_sign(bit(edges)), width), width),
        Style.MAGNITUDE: any_sign(random() >> anywhere().astype(dtype)),
        Style.TIE: any_sign(wrap(tie, width)),
        Style.SPARSE: _either(rng, sparse, ~sparse, 0.6),
        Style.MASK: _pick(rng, [0, -1]),
        Style.PARTS: parts if width > 8 else random(),
        Style.TINY: rng.integers(0, 4, POOL),
        Style.INDEX: _either(rng, rng.integers(0, 8, POOL), rng.integers(0, 16, POOL)),
        Style.SHIFT: _either(rng, anywhere(), _pick(rng, [0, 1, width // 2, width - 1]), 0.8),
        Style.SMALL: rng.integers(-9, 10, POOL),
    }


def _near_constants(rng: Generator, width: int, constants: Sequence[int | float]) -> Array:
    numbers = [int(c) for c in constants if isinstance(c, int) or abs(c) < 2**64] or [0]
    # A shift amount stands for a power of two, and a divisor goes wrong at its last multiples.
    related = [1 << n for n in numbers if 0 < n < width] + [-n for n in numbers]
    for limit in (ones(width), sign_bit(width)):
        related += [sign * (limit - limit % abs(n)) for n in numbers if n for sign in (1, -1)]
    own, others = (_pick(rng, wrap(np.array(each, object), width)) for each in (numbers, related))
    multiples = own * wrap(rng.integers(-40, 41, POOL), width)
    return _nudged(rng, _either(rng, own, _either(rng, others, multiples, 0.7), 0.6), width)


def _near_float_constants(rng: Generator, width: int, constants: Sequence[int | float]) -> Array:
    numbers = np.array([min(max(c, -1e308), 1e308) for c in constants] or [0], float)
    picked = _pick(rng, numbers) * _pick(rng, [1, 1, 1, -1]) + _pick(rng, [0, 0, 0, 1, -1])
    if len(floats := [c for c in constants if isinstance(c, float)]) > 1:
        # Where x * b, x + b or x / b crosses a.
        a, b = _pick(rng, floats), _pick(rng, floats)
        crossings = _either(rng, a / b, _either(rng, a - b, a * b))
        picked = _either(rng, picked, np.where(a == b, a, crossings))
    return _nudged(rng, _float_bits(picked, width), width)


def _float_bits(numbers: Array, width: int) -> Array:
    return numbers.astype(f"f{width // 8}").view(dtype_of(width))


def _floats(rng: Generator, width: int) -> dict[Style, Array]:
    fraction = _PRECISION[width] - 1
    infinity, quiet = ones(width - 1) >> fraction << fraction, 1 << (fraction - 1)
    largest = 17 if width == 16 else 66

    def any_sign(bits: Array) -> Array:
        return _either(rng, bits, bits ^ sign_bit(width), 0.6)

    def bits(numbers: Array) -> Array:
        return _float_bits(numbers, width)

    def sized(low: int, high: int) -> Array:
        return (1 + rng.random(POOL)) * 2.0 ** rng.integers(low, high, POOL)

    one = int(bits(np.ones(1))[0])
    finite = [0, 0, 0, one, one, 1, 2 * quiet - 1, 2 * quiet, infinity - 1]
    others = [0, 0, quiet, quiet, quiet + 5, 2 * quiet - 1, 1, quiet // 2]
    extremes = np.array(finite + [infinity + payload for payload in others], dtype_of(width))
    exponents = _either(rng, _pick(rng, _CUSTOMARY_WIDTHS), rng.integers(0, largest, POOL), 0.7)
    edges = 2.0 ** (exponents % largest) + _pick(rng, [0, 0, 0, -1, 1, -0.5, 0.5])
    whole = np.floor(_either(rng, rng.random(POOL) * 4, sized(0, fraction)))
    ties = np.zeros(POOL)
    for narrow in (16, 32) if width == 64 else (16,):
        # Zero, the smallest numbers and the largest are where rounding is hardest to get right.
        top = int(_float_bits(np.array([np.inf]), narrow)[0])
        below = _either(rng, rng.integers(0, top, POOL), _pick(rng, [0, 1, 2, top - 1]), 0.85)
        low, high = (
            wrap(each, narrow).view(f"f{narrow // 8}").astype(float) for each in (below, below ^ 1)
        )
        ties = _either(rng, low + abs(high - low) / 2, ties, 1 if narrow == 16 else 0.6)
    return {
        Style.RANDOM: random_bits(rng, width, POOL),
        Style.EXTREME: any_sign(_pick(rng, extremes)),
        Style.BOUNDARY: any_sign(_nudged(rng, bits(edges), width)),
        Style.MAGNITUDE: any_sign(bits(sized(-3, largest))),
        Style.TIE: any_sign(_nudged(rng, bits(ties), width)),
        Style.SPARSE: any_sign(_nudged(rng, bits(whole + 0.5), width)),
        Style.MASK: any_sign(bits(_pick(rng, [0, 1]))),
        Style.PARTS: any_sign(bits(sized(-3, 4))),
        Style.TINY: any_sign(bits(_pick(rng, [1, 1, 1, 1, 2, 0.5]))),
        Style.INDEX: bits(rng.random(POOL) * 127),
        Style.SHIFT: bits(_either(rng, sized(0, min(32, largest)), sized(0, largest - 2))),
        Style.SMALL: bits(rng.integers(-9, 10, POOL)),
    }
