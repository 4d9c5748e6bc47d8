"""Random terms, each beside its values as plain Python works them out."""

import random
from typing import NamedTuple

import numpy as np

import bv
from bv.arrays import dtype_of

ROWS = 24
WIDTHS = (1, 2, 3, 4, 8, 8, 8, 16, 16, 24, 32, 32, 64, 72)


class Pair(NamedTuple):
    term: bv.Term
    numbers: list


def signed(x, w):
    return x - (x >> (w - 1) << w)


def quotient(a, b):
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def clamp(x, w, is_signed):
    return max(-(is_signed << (w - 1)), min(x, (1 << (w - is_signed)) - 1))


def carryless(a, b):
    return a and carryless(a >> 1, b << 1) ^ b * (a & 1)


def by_sign(build, compute):
    """Both forms of an operation, from one that computes on numbers."""
    return [
        (lambda a, b: build(a, b, False), lambda w, a, b: compute(w, a, b, False)),
        (
            lambda a, b: build(a, b, True),
            lambda w, a, b: compute(w, signed(a, w), signed(b, w), True),
        ),
    ]


LOGIC = [
    (lambda a, b: a & b, lambda w, a, b: a & b),
    (lambda a, b: a | b, lambda w, a, b: a | b),
    (lambda a, b: a ^ b, lambda w, a, b: a ^ b),
    (lambda a, b: ~a, lambda w, a, b: ~a),
    (lambda a, b: a + b, lambda w, a, b: a + b),
    (lambda a, b: a - b, lambda w, a, b: a - b),
]
TESTS = [
    (bv.eq, lambda w, a, b: a == b),
    (bv.ult, lambda w, a, b: a < b),
    (bv.ule, lambda w, a, b: a <= b),
    (bv.slt, lambda w, a, b: signed(a, w) < signed(b, w)),
    (bv.sle, lambda w, a, b: signed(a, w) <= signed(b, w)),
]
OTHERS = [
    (lambda a, b: -a, lambda w, a, b: -a),
    (lambda a, b: a * b, lambda w, a, b: a * b),
    (lambda a, b: a << b, lambda w, a, b: a << min(b, w)),
    (lambda a, b: a >> b, lambda w, a, b: a >> min(b, w)),
    (bv.ashr, lambda w, a, b: signed(a, w) >> min(b, w)),
    (bv.udiv, lambda w, a, b: quotient(a, b)),
    (bv.urem, lambda w, a, b: a - b * quotient(a, b)),
    (bv.sdiv, lambda w, a, b: quotient(signed(a, w), signed(b, w))),
    (bv.srem, lambda w, a, b: a - b * quotient(signed(a, w), signed(b, w))),
    (bv.umin, lambda w, a, b: min(a, b)),
    (bv.umax, lambda w, a, b: max(a, b)),
    (bv.smin, lambda w, a, b: min(signed(a, w), signed(b, w))),
    (bv.smax, lambda w, a, b: max(signed(a, w), signed(b, w))),
    (lambda a, b: bv.absolute(a), lambda w, a, b: abs(signed(a, w))),
    (lambda a, b: bv.popcount(a), lambda w, a, b: a.bit_count()),
    (lambda a, b: bv.leading_zeros(a), lambda w, a, b: w - a.bit_length()),
    (lambda a, b: bv.trailing_zeros(a), lambda w, a, b: (a & -a).bit_length() - 1 if a else w),
    (lambda a, b: bv.carryless_product(a, b)[: a.width], lambda w, a, b: carryless(a, b)),
    (lambda a, b: bv.pick(a, [b, ~b, a], 5), lambda w, a, b: [b, ~b, a, 5][min(a, 3)]),
    (
        lambda a, b: bv.funnel_left(a, b, bv.umin(b, a.width)),
        lambda w, a, b: (a << w | b) << min(b, w) >> w,
    ),
    (
        lambda a, b: bv.funnel_right(a, b, bv.umin(b, a.width)),
        lambda w, a, b: (a << w | b) >> min(b, w),
    ),
    *by_sign(bv.multiply_high, lambda w, a, b, s: a * b >> w),
    *by_sign(bv.add_saturated, lambda w, a, b, s: clamp(a + b, w, s)),
    *by_sign(bv.sub_saturated, lambda w, a, b, s: clamp(a - b, w, s)),
    *by_sign(bv.mul_overflows, lambda w, a, b, s: clamp(a * b, w, s) != a * b),
    *by_sign(bv.difference, lambda w, a, b, s: abs(a - b)),
]


class Expressions:
    def __init__(self, seed, widths=WIDTHS):
        self.random = random.Random(seed)
        self.values, self.pool, self.assignment = bv.Values(ROWS), [], {}
        self.widths = self.random.sample(widths, 2)
        for name in "abc":
            width = self.random.choice(self.widths)
            term, numbers = bv.variable(name, width), [self.number(width) for _ in range(ROWS)]
            self.values.assign(term, np.array(numbers, dtype_of(width)))
            self.assignment[term] = numbers
            self.pool.append(Pair(term, numbers))

    def number(self, width):
        power, near = 1 << self.random.randrange(width + 1), self.random.choice((-1, 0, 0, 1))
        kinds = (near, power + near, near - power, 1 << width - 1, self.random.getrandbits(width))
        return self.random.choice(kinds) % (1 << width)

    def some(self, width):
        if self.random.random() < 0.2:
            number = self.number(width)
            return Pair(bv.constant(number, width), [number] * ROWS)
        term, numbers = self.random.choice(self.pool[-self.random.choice((2, 5, 99)) :])
        if (spare := term.width - width) >= 0:
            low = self.random.choice((0, spare, self.random.randint(0, spare)))
            return self.pair(term[low : low + width], [x >> low for x in numbers])
        if self.random.random() < 0.5:
            return self.pair(bv.zext(term, width), numbers)
        return self.pair(bv.sext(term, width), [signed(x, term.width) for x in numbers])

    def pair(self, term, numbers):
        return Pair(term, [int(x) % (1 << term.width) for x in numbers])

    def apply(self, table, a, b):
        build, compute = self.random.choice(table)
        numbers = [compute(a.term.width, x, y) for x, y in zip(a.numbers, b.numbers)]
        return self.pair(build(a.term, b.term), numbers)

    def step(self):
        width, kind = self.random.choice(self.widths), self.random.randrange(11)
        a, b = self.some(width), self.some(width)
        if kind < 6:
            made = self.apply((LOGIC, LOGIC, LOGIC, TESTS, OTHERS, OTHERS)[kind], a, b)
        elif kind < 8:
            c = self.some(1) if kind == 6 else self.apply(TESTS, *self.random.sample([a, b], 2))
            chosen = [x if holds else y for holds, x, y in zip(c.numbers, a.numbers, b.numbers)]
            made = Pair(bv.select(c.term, a.term, b.term), chosen)
        elif kind == 8 and width > 1:
            narrow, signs = self.random.randrange(1, width), self.random.choices((False, True), k=2)
            numbers = [signed(x, width) if signs[0] else x for x in a.numbers]
            numbers = [clamp(x, narrow, signs[1]) for x in numbers]
            made = self.pair(bv.saturate(a.term, narrow, *signs), numbers)
        else:
            cut, b = self.random.randrange(width), self.random.choice((a, b))
            pieces = [a.term[:cut], b.term[cut:]] if cut else [b.term]
            numbers = [x % (1 << cut) | y >> cut << cut for x, y in zip(a.numbers, b.numbers)]
            made = Pair(bv.concat(pieces), numbers)
        self.pool.append(made)
        return made
