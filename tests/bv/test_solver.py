"""Each way of deciding a formula agrees with evaluation, and hard identities are within reach."""

import random
import signal

import pytest

import bv
from bv.solver import Budget, Facts, GaveUp, Model, Solver, integers, linear
from bv.solver.blasting import Circuit
from bv.solver.sweeping import swept
from bv.solver.trials import try_all
from tests.bv.expressions import Expressions

x, y = bv.variable("x", 32), bv.variable("y", 32)
X, Y = bv.variable("x", 64), bv.variable("y", 64)


def solve(*conditions, work=30_000, assumed=()):
    return Solver(Budget(work)).solve(conditions, Facts(assumed))


def small_formulas(seeds):
    """With few enough bits to try them all. Many are true for one input, or for none."""
    for seed in seeds:
        made = Expressions(seed, widths=(2, 3, 4, 5, 5))
        terms = [made.step().term for _ in range(12)][-3:]
        if seed % 3 == 0:
            a = made.pool[0].term
            terms[0] = (bv.sdiv if seed % 2 else bv.udiv)(a, made.random.choice((3, 5, 7)))
        numbers = [made.values.numbers(each)[made.random.randrange(2)] for each in terms]
        formula = bv.all_of(map(bv.eq, terms, map(int, numbers)))
        yield formula, try_all(formula, Budget()) != "never"


def test_circuits_agree_with_trying_everything():
    answers = set()
    for formula, is_possible in small_formulas(range(250)):
        answer = Circuit(list(bv.walk([formula])), Budget()).solve(1e6)
        assert (answer != "never") == is_possible, formula
        assert answer == "never" or Model(answer).numbers([formula]) == [1]
        answers.add(is_possible)
    assert answers == {False, True}


def test_whole_numbers_never_rule_out_what_is_possible():
    ruled_out = 0
    for formula, is_possible in small_formulas(range(250)):
        cases = [x for x in integers.readings(list(bv.walk([formula])), Budget()) if x.formula]
        if all(linear.solve(each, 1e4, Budget()) == "never" for each in cases):
            assert not is_possible, formula
            ruled_out += 1
    assert ruled_out > 20


def test_whole_numbers_order_floats_as_numpy_does():
    for test in (bv.flt, bv.feq, lambda a, b: bv.is_nan(a)):
        for a, b in [*zip(NUMBERS, NUMBERS[1:]), *zip(NUMBERS[::3], NUMBERS[::3])]:
            [value] = Model({x: a, y: b}).numbers([test(x, y)])
            formula = bv.eq(x, a) & bv.eq(y, b) & bv.eq(test(x, y), value)
            [reading] = integers.readings(list(bv.walk([formula])), Budget())
            assert linear.solve(reading, 1e4, Budget()) == {x: a, y: b}


def test_sweeping_keeps_the_function():
    for formula, _ in small_formulas(range(100)):
        simpler = swept(formula, lambda each: try_all(each, Budget()) == "never", Budget())
        assert try_all(formula ^ simpler, Budget()) == "never"


def value_of(ring, polynomial, unknowns):
    def atom(number):
        kind, operands, divisor = ring.atoms[number]
        if kind == "unknown":
            return unknowns[number]
        return value_of(ring, operands[0], unknowns) // divisor

    total = 0
    for monomial, coefficient in polynomial:
        for number in monomial:
            coefficient *= atom(number)
        total += coefficient
    return total


@pytest.mark.parametrize("seed", range(4))
def test_polynomials_keep_their_values_and_their_bounds(seed):
    rng = random.Random(seed)
    for _ in range(150):
        ring, limits = integers.Ring(), [rng.choice((1, 3, 15, 255)) for _ in range(3)]
        unknowns = [rng.choice((0, most, rng.randint(0, most))) for most in limits]
        pool = [(ring.unknown(0, most), value) for most, value in zip(limits, unknowns)]
        for _ in range(7):
            (p, a), (q, b) = rng.choices(pool[-4:], k=2)
            k, m = rng.choice((1, -1, 4, 16, 7, -20)), rng.choice((2, 4, 16, 64, 7, 12))
            polynomial, value = rng.choice(
                (
                    lambda: (ring.sum((p, k), (q, 1), offset=m - 7), a * k + b + m - 7),  # noqa: B023
                    lambda: (ring.product(p, pool[0][0]), a * pool[0][1]),  # noqa: B023
                    lambda: (ring.floor(p, m), a // m),  # noqa: B023
                    lambda: (ring.modulo(p, m), a % m),  # noqa: B023
                )
            )()
            low, high = ring.bounds(polynomial)
            assert low <= value_of(ring, polynomial, unknowns) == value <= high
            pool.append((polynomial, value))


FLOATS = [
    bv.fadd,
    bv.fsub,
    bv.fmul,
    bv.fdiv,
    bv.flt,
    bv.feq,
    bv.with_nan,
    lambda a, b: bv.fma(a, b, a),
    lambda a, b: bv.fsqrt(a),
    lambda a, b: bv.is_nan(a),
    *(lambda a, b, r=r: bv.fround(a, r) for r in ("roundeven", "floor", "ceil", "trunc", "round")),
    *(lambda a, b, r=r: bv.fconvert(a, 16, r) for r in ("roundeven", "floor", "ceil", "trunc")),
    lambda a, b: bv.fconvert(bv.concat([b, a]), 32, "odd"),
    lambda a, b: bv.fconvert(a, 64),
    *(lambda a, b, w=w, s=s: bv.to_int(a, w, s) for w in (1, 8, 32, 130) for s in (False, True)),
    *(lambda a, b, w=w, s=s: bv.from_int(a[-w:], 16, s) for w in (1, 32) for s in (False, True)),
]
NUMBERS = [0, 1 << 31, 1, 0x3F00_0000, 0xBF40_0000, 0x4020_0000, 0xC300_8000, 0x4F00_0000]
NUMBERS += [0xCF00_0001, 0x4780_0001, 0x7F7F_FFFF, 0xFF80_0000, 0x7F80_0001, 0xFFC0_1234]


@pytest.mark.parametrize("number", range(len(FLOATS)))
def test_circuits_and_numpy_agree_on_floating_point(number):
    term = FLOATS[number](x, y)
    for a, b in zip(NUMBERS, random.Random(number).sample(NUMBERS, len(NUMBERS))):
        [value] = Model({x: a, y: b}).numbers([term])
        for test, is_possible in ((bv.ne, False), (bv.eq, True)):
            formula = bv.eq(x, a) & bv.eq(y, b) & test(term, value)
            answer = Circuit(list(bv.walk([formula])), Budget()).solve(1e6)
            assert (answer != "never") == is_possible, (hex(a), hex(b))


def by_seven(n, magic=0x2492_4925):
    high = bv.multiply_high(n, bv.constant(magic, 32), False)
    return ((n - high >> 1) + high) >> 2


def signed_by_seven(n):
    return bv.ashr(bv.multiply_high(n, bv.constant(0x9249_2493, 32), True) + n, 2) + (n >> 31)


def count_in_parallel(n):
    n = n - (n >> 1 & 0x5555_5555_5555_5555)
    n = (n & 0x3333_3333_3333_3333) + (n >> 2 & 0x3333_3333_3333_3333)
    return (n + (n >> 4) & 0x0F0F_0F0F_0F0F_0F0F) * 0x0101_0101_0101_0101 >> 56


def by_halves(a, b):
    (low, high), (other, upper) = ([bv.zext(h, 64) for h in bv.lanes(n, 32)] for n in (a, b))
    return low * other + (low * upper + high * other << 32)


@pytest.mark.parametrize(
    "one, other",
    [
        (bv.udiv(x, 7), by_seven(x)),
        (bv.sdiv(x, 7), signed_by_seven(x)),
        (bv.eq(bv.urem(x, 25), 0), bv.ule(x * 0xC28F_5C29, 0x0A3D_70A3)),
        (bv.popcount(X), count_in_parallel(X)),
        (X * Y, by_halves(X, Y)),
        (bv.fdiv((X | Y) + (X & Y), Y), bv.fdiv(X + Y, Y)),
    ],
)
def test_hard_identities_take_little_work(one, other):
    assert solve(bv.ne(one, other)) is None


def test_a_fault_at_few_inputs_is_found():
    wrong = bv.ne(bv.udiv(x, 7), by_seven(x)) | bv.eq(x * 5 ^ y, 1_900_000_001)
    assert solve(wrong).numbers([x * 5 ^ y]) == [1_900_000_001]
    assert solve(wrong, assumed=[bv.eq(x, 3)]).numbers([x, y]) == [3, 1_900_000_001 ^ 15]
    assert solve(wrong, assumed=[bv.eq(x, 3), bv.ult(y, 9)]) is None


def test_memory_has_one_value_at_each_address():
    differ = bv.ne(bv.read(X + 1, 2), bv.read(Y, 4)[16:])
    assert solve(differ, bv.eq(X - Y, 1)) is None
    conditions = [differ, bv.ult(X - Y, 3), bv.eq(bv.read(bv.read(X, 8), 1), 7)]
    assert solve(*conditions).numbers(conditions) == [1, 1, 1]


FACTORS = bv.eq(bv.zext(X, 128) * bv.zext(Y, 128), (2**61 - 1) * (2**64 - 59))


@pytest.mark.parametrize("budget", [Budget(work=3000), Budget(seconds=0.2)])
def test_a_question_that_is_too_hard_ends(budget):
    with pytest.raises(GaveUp):
        Solver(budget).solve([FACTORS])


def test_ctrl_c_stops_a_circuit():
    class Interrupting(Budget):
        @property
        def seconds(self):
            signal.raise_signal(signal.SIGINT)
            return 1

        def spend(self, work):
            pass

    old = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Circuit(list(bv.walk([FACTORS])), Interrupting()).solve(5000)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, old)


def test_sorting_through_many_facts_counts_as_work():
    chain = [x]
    for number in range(1, 400):
        chain.append(bv.udiv(y, chain[-1] ^ number))
    with pytest.raises(GaveUp):
        solve(bv.ult(x, y), bv.ult(y, x), work=5000, assumed=[bv.ne(each, 0) for each in chain])
