"""Seeded operands: random bits, boundary integers, shift counts and awkward floats."""

from functools import cache

import numpy as np

_FLOATS = [
    0.0,
    0.5,
    1.0,
    1.5,
    2.5,
    3.0,
    255.5,
    65504.0,
    65520.0,
    2.0**-14,
    2.0**-25,
    np.inf,
    np.nan,
]
_FLOATS += [2.0**n + step for n in (23, 31, 32, 52, 63, 64) for step in (-1, -0.5, 0)]
_POOL_ROWS = 512


def _integers(rng, size, count):
    bits = 8 * size
    edges = [(1 << n) + step for n in (0, 7, 8, 15, 16, 31, 32, 63) if n < bits for step in (-1, 0)]
    edges += [-edge % (1 << bits) for edge in edges]
    return rng.choice(np.array(edges, f"u{size}"), count)


def _counts(rng, size, count):
    return rng.integers(-3, min(8 * size + 3, 127), count).astype(f"u{size}")


def _floats(rng, size, count):
    info = np.finfo(f"f{size}")
    edges = [*_FLOATS, info.max, info.tiny, info.smallest_subnormal]
    ordinary = rng.standard_normal(count) * 2.0 ** rng.integers(-4, 12, count)
    chosen = np.where(rng.random(count) < 0.5, rng.choice(edges, count), ordinary)
    with np.errstate(over="ignore"):
        bits = (chosen * rng.choice([-1, 1], count)).astype(f"f{size}").view(f"u{size}")
    return bits + rng.choice([0, 0, 0, 1], count).astype(bits.dtype)


@cache
def _pools():
    rng = np.random.default_rng(0)
    kinds = [(make, size) for make in (_integers, _counts) for size in (1, 2, 4, 8)]
    kinds += [(_floats, size) for size in (2, 4, 4, 8, 8)]
    pools = [rng.integers(0, 256, (_POOL_ROWS, 32), np.uint8)]
    for make, size in kinds:
        lanes = make(rng, size, _POOL_ROWS * 32 // size)
        noise = np.frombuffer(rng.bytes(lanes.nbytes), lanes.dtype)
        mixed = np.where(rng.random(len(lanes)) < 0.15, noise, lanes)
        pools.append(mixed.view(np.uint8).reshape(_POOL_ROWS, 32))
    return np.array(pools)


def operands(rng, rows, count):
    """An array of rows x count x 32 bytes. Most of a row is of one kind, and some of it equal."""
    pools = _pools()
    kinds = np.where(
        rng.random((rows, count)) < 0.75,
        rng.integers(len(pools), size=(rows, 1)),
        rng.integers(len(pools), size=(rows, count)),
    )
    picks = rng.integers(_POOL_ROWS, size=(rows, count))
    picks = np.where(rng.random((rows, 1)) < 0.1, picks[:, :1], picks)
    return pools[kinds, picks]


def as_bytes(values, dtype=np.uint64):
    """A row of bytes for each value, or for each row of values."""
    array = np.ascontiguousarray(values, dtype)
    return array.view(np.uint8).reshape(len(array), -1)


def with_one_nan(data, size):
    """The same bytes, with every NaN of that size made the same NaN."""
    floats = np.ascontiguousarray(data).view(f"f{size}")
    return np.where(np.isnan(floats), np.nan, floats).astype(floats.dtype).view(np.uint8)
