"""Simplification keeps every value, and gives equal things one form."""

import itertools
import math
import operator
from functools import reduce

import numpy as np
import pytest

import bv
from bv import ieee
from bv.arrays import dtype_of, to_bytes
from tests.bv.expressions import Expressions

A, B, C = (bv.variable(name, 128) for name in "abc")
a, b, c = A[:32], B[:32], C[:32]


@pytest.mark.parametrize("first", range(0, 600, 100))
def test_random_terms_have_the_values_that_python_gives(first):
    for seed in range(first, first + 100):
        made = Expressions(seed)
        for _ in range(30):
            term, numbers = made.step()
            assert made.values.numbers(term).tolist() == numbers, (seed, term)
        if term.width % 8 == 0:
            rows = [int.from_bytes(row, "little") for row in made.values.bytes(term)]
            assert rows == numbers, seed
        constants = {x: bv.constant(each[0], x.width) for x, each in made.assignment.items()}
        assert bv.substitute([term], constants)[0].value == numbers[0], seed


@pytest.mark.parametrize(
    "one, other",
    [
        (bv.concat(bv.lanes(a + b, 8)), b + a),
        (bv.concat(bv.lanes(a * b ^ c, 8)), c ^ b * a),
        (bv.concat(x & ~y for x, y in zip(bv.lanes(A, 8), bv.lanes(B, 8))), A & ~B),
        ((bv.zext(a, 64) * bv.zext(b, 64))[:32], a * b),
        (bv.ashr(a << 24, 24), bv.sext(a[:8], 32)),
        (a & bv.repeat(c[0], 32) | b & ~bv.repeat(c[0], 32), bv.select(c[0], a, b)),
        (bv.slt(a ^ 1 << 31, b ^ 1 << 31), bv.ult(a, b)),
        (bv.slt(bv.sext(a, 64), bv.sext(b, 64)), bv.slt(a, b)),
        (bv.select(bv.slt(b, a), a, b), bv.smax(a, b)),
        (bv.umax(bv.umax(a, b), c), bv.umax(a, bv.umax(c, b))),
        (bv.sdiv(bv.sext(a, 64), bv.sext(b, 64))[:32], bv.sdiv(a, b)),
        (bv.concat([bv.read(A[:64] - 2, 2), bv.read(A[:64], 2)]), bv.read(A[:64] - 2, 4)),
        (bv.fma(bv.fneg(a), b, c), bv.fma(a, bv.fneg(b), c)),
        (bv.fmul(bv.fneg(a), bv.fneg(b)), bv.fmul(a, b)),
        (bv.fmul(bv.fneg(bv.with_nan(a, c)), b), bv.fmul(b, bv.fneg(a))),
    ],
)
def test_equal_values_are_one_term(one, other):
    assert one is other


def test_aligning_a_pointer_whose_low_bits_are_known_adds_a_constant():
    pointer = bv.concat([bv.constant(24, 5), A[:59]])
    assert bv.base_and_offset(pointer - 40 & -32) == (pointer, -56)


def test_long_chains_need_no_recursion():
    term = a
    for step in range(3000):
        term = bv.select(B[step % 128], term ^ b, c) + step if step % 2 else term & (c + step)
    values = bv.Values(1)
    for each in (A, B, C):
        values.assign(each, np.full((1, 16), 0xFF, np.uint8))
    expected = reduce(lambda x, n: ~x + n if n % 2 else x & (n - 1), range(3000), -1)
    assert values.numbers(bv.concat(bv.lanes(term, 8))).tolist() == [expected % 2**32]


def test_a_term_is_no_condition_and_widths_must_agree():
    with pytest.raises(TypeError):
        bool(bv.eq(a, b))
    with pytest.raises(ValueError, match="32 and 128"):
        a + B


def test_memory_is_read_at_the_address():
    values = bv.Values(2, memory=lambda addresses: addresses.astype(np.uint8))
    values.assign(A, to_bytes(np.array([[1, 0], [0x20, 0]], np.uint64), 64))
    assert values.numbers(bv.read(A[:64] - 2, 3)[4:]).tolist() == [0x0100F, 0x201F1]


HALVES = np.arange(1 << 16, dtype=np.uint16)


def on_every_half(build):
    x, values = bv.variable("x", 16), bv.Values(len(HALVES))
    values.assign(x, HALVES)
    return values.numbers(build(x))


@pytest.mark.parametrize("width, is_signed", list(itertools.product((1, 8, 12, 32), (False, True))))
def test_conversions_know_what_fits(width, is_signed):
    low, high = -(is_signed << (width - 1)), (1 << (width - is_signed)) - 1
    numbers = ieee.floats(HALVES).tolist()
    fits = [math.isfinite(x) and low <= int(x) <= high for x in numbers]
    assert on_every_half(lambda x: bv.fits_int(x, width, is_signed)).tolist() == fits
    whole = [0 if math.isnan(x) else int(max(low, min(x, high))) % (1 << width) for x in numbers]
    assert on_every_half(lambda x: bv.to_int(x, width, is_signed)).tolist() == whole


@pytest.mark.parametrize(
    "build, compute", [(bv.fadd, operator.add), (bv.fsub, operator.sub), (bv.fmul, operator.mul)]
)
def test_arithmetic_gives_the_nan_that_is_asked_for(build, compute):
    three, like = bv.constant(0x4200, 16), bv.constant(0x8005, 16)
    got = on_every_half(lambda x: bv.with_nan(build(bv.with_nan(x, x), three), like))
    with np.errstate(all="ignore"):
        expected = compute(ieee.floats(HALVES).astype(np.float64), 3).astype(dtype_of(16, "f"))
    assert (got == np.where(np.isnan(expected), 0xFE05, ieee.bits_of(expected))).all()
