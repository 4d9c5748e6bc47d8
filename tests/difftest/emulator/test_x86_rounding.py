"""Fused multiply-add and half precision against the host, where rounding is hardest."""

import numpy as np
import pytest

from difftest.emulator import assemble
from tests.difftest.emulator import host
from tests.difftest.emulator.values import with_one_nan
from tests.difftest.emulator.x86_cases import build

pytestmark = host.each_engine


def both_ways(engine, text, *sources):
    """ymm0 on the host and in the emulator, given lanes for ymm0 and up."""
    rows = sources[0].nbytes // 32
    image, states = build([assemble("x86-64", text).code], np.random.default_rng(0), rows)
    for n, lanes in enumerate(sources):
        states["vector"][:, n] = lanes.view(np.uint8).reshape(rows, 32)
    after = host.on_host(image, states), host.in_emulator(image, states, engine)
    return [each["vector"][:, 0] for each in after]


def sparse_floats(rng, dtype, exponents):
    """Few bits are set, so that products and sums land on ties or just beside them."""
    precision = np.finfo(dtype).nmant
    bits = rng.integers(1, precision + 1, (3, len(exponents)))
    significands = 1 + (2.0**-bits * rng.integers(-1, 2, bits.shape)).sum(axis=0)
    return np.ldexp(significands * rng.choice([-1, 1], len(exponents)), exponents).astype(dtype)


@pytest.mark.parametrize(("suffix", "dtype"), [("ps", np.float32), ("pd", np.float64)])
def test_fused_multiply_add_rounds_once(engine, suffix, dtype):
    host.require("fma")
    rng, info, count = np.random.default_rng(1), np.finfo(dtype), 32768
    product = rng.choice([0, 0, info.minexp, info.minexp - info.nmant, info.maxexp], count)
    left = product // 2 + rng.integers(-3, 3, count)
    distance = rng.choice([0, 1, 2], count) * info.nmant * rng.choice([-1, 1], count)
    with np.errstate(all="ignore"):
        a, b = sparse_floats(rng, dtype, left), sparse_floats(rng, dtype, product - left)
        c = sparse_floats(rng, dtype, product + distance + rng.integers(-3, 4, count))
        a[::4] *= rng.random(count // 4).astype(dtype)
        b[::4] *= rng.random(count // 4).astype(dtype)
        c[::8] = -(a * b)[::8]
    hard = ("-0x1.000004p+0", "0x1.fffff8p-25", "0x1.111b86p+0")
    a[1], b[1], c[1] = map(float.fromhex, hard)
    expected, got = both_ways(engine, f"vfmadd213{suffix} ymm0, ymm1, ymm2", a, b, c)
    assert (with_one_nan(expected, info.bits // 8) == with_one_nan(got, info.bits // 8)).all()


def test_every_half_widens(engine):
    host.require("f16c")
    halves = np.tile(np.arange(1 << 16, dtype=np.uint16).reshape(-1, 8), 2)
    expected, got = both_ways(engine, "vcvtph2ps ymm0, xmm0", halves)
    assert (expected == got).all()


@pytest.mark.parametrize("mode", range(5))
def test_floats_on_and_between_halves_narrow(engine, mode):
    host.require("f16c")
    rng = np.random.default_rng(mode)
    exact = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32).view(np.uint32)
    offsets = rng.choice([0, 1, 0xFFF, 0x1000, 0x1001, 0x1FFF, 0x2000, 0x8000], len(exact))
    expected, got = both_ways(
        engine, f"vcvtps2ph xmm0, ymm0, {mode}", exact + offsets.astype(np.uint32)
    )
    assert (expected == got).all()
