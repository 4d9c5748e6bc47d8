"""Integer arithmetic on lanes. A result that is wider than its lane is cut down to it."""

from __future__ import annotations

import operator
from functools import partial

import bv
from bv import Term
from difftest.isa.aarch64.integer import inserted, leading_signs
from difftest.isa.aarch64.step import SIGNS, Rules, Step, spell

RULES = Rules()


def _both_halves(mnemonics: str) -> str:
    return spell(mnemonics, "_ 2")


RULES.comparison("cmeq", bv.eq)
RULES.comparison("cmlt", bv.slt)
RULES.comparison("cmle", bv.sle)
RULES.comparison("cmgt", lambda a, b: bv.slt(b, a))
RULES.comparison("cmge", lambda a, b: bv.sle(b, a))
RULES.comparison("cmhi", lambda a, b: bv.ult(b, a))
RULES.comparison("cmhs", lambda a, b: bv.ule(b, a))
RULES.comparison("cmtst", lambda a, b: bv.ne(a & b, 0))

RULES.lanewise("add", operator.add)
RULES.lanewise("sub", operator.sub)
RULES.lanewise("mul", operator.mul)
RULES.lanewise("neg", operator.neg)
RULES.lanewise("abs", bv.absolute)
RULES.lanewise("cnt", bv.popcount)
RULES.lanewise("clz", bv.leading_zeros)
RULES.lanewise("cls", leading_signs)
RULES.lanewise("rbit", lambda a: bv.reverse(a, 1))
RULES.lanewise("pmul pmull pmull2", bv.carryless_product)
RULES.accumulating("mla", lambda total, a, b: total + a * b)
RULES.accumulating("mls", lambda total, a, b: total - a * b)
RULES.pairwise("addp", operator.add)
RULES.across("addv", operator.add)


def _high_half(value: Term, rounds: bool) -> Term:
    half = value.width // 2
    return (value + (rounds << (half - 1)))[half:]


RULES.lanewise(_both_halves("xtn"), lambda a: a)
RULES.lanewise(_both_halves("addhn"), lambda a, b: _high_half(a + b, False))
RULES.lanewise(_both_halves("subhn"), lambda a, b: _high_half(a - b, False))
RULES.lanewise(_both_halves("raddhn"), lambda a, b: _high_half(a + b, True))
RULES.lanewise(_both_halves("rsubhn"), lambda a, b: _high_half(a - b, True))


def _define_arithmetic(s: str, is_signed: bool) -> None:
    def long(a: Term) -> Term:
        return bv.extend(a, 2 * a.width, is_signed)

    def distance(a: Term, b: Term) -> Term:
        return bv.difference(a, b, is_signed)

    def long_distance(a: Term, b: Term) -> Term:
        return bv.zext(distance(a, b), 2 * a.width)

    for name, extreme in zip(
        ("max", "min"), (bv.smax, bv.smin) if is_signed else (bv.umax, bv.umin)
    ):
        RULES.lanewise(f"{s}{name}", extreme)
        RULES.pairwise(f"{s}{name}p", extreme)
        RULES.across(f"{s}{name}v", extreme)
    RULES.lanewise(f"{s}qadd", partial(bv.add_saturated, is_signed=is_signed))
    RULES.lanewise(f"{s}qsub", partial(bv.sub_saturated, is_signed=is_signed))
    RULES.lanewise(f"{s}hadd", lambda a, b: (long(a) + long(b))[1:])
    RULES.lanewise(f"{s}rhadd", lambda a, b: (long(a) + long(b) + 1)[1:])
    RULES.lanewise(f"{s}hsub", lambda a, b: (long(a) - long(b))[1:])
    RULES.lanewise(f"{s}abd", distance)
    RULES.accumulating(f"{s}aba", lambda total, a, b: total + distance(a, b))
    RULES.lanewise(_both_halves(f"{s}abdl"), long_distance)
    RULES.accumulating(_both_halves(f"{s}abal"), lambda total, a, b: total + long_distance(a, b))
    RULES.lanewise(_both_halves(f"{s}addl"), lambda a, b: long(a) + long(b))
    RULES.lanewise(_both_halves(f"{s}subl"), lambda a, b: long(a) - long(b))
    RULES.lanewise(_both_halves(f"{s}addw"), lambda a, b: a + long(b))
    RULES.lanewise(_both_halves(f"{s}subw"), lambda a, b: a - long(b))
    RULES.lanewise(_both_halves(f"{s}mull"), lambda a, b: long(a) * long(b))
    RULES.accumulating(_both_halves(f"{s}mlal"), lambda total, a, b: total + long(a) * long(b))
    RULES.accumulating(_both_halves(f"{s}mlsl"), lambda total, a, b: total - long(a) * long(b))
    RULES.lanewise(_both_halves(f"{s}shll"), lambda a, amount: long(a) << amount)
    RULES.pairwise(f"{s}addlp", lambda a, b: long(a) + long(b))
    RULES.add(f"{s}addlv")(lambda step: step.give(bv.total(map(long, step.lanes(1)))))

    @RULES.add(f"{s}adalp")
    def accumulate_pairs(step: Step) -> None:
        lanes = list(map(long, step.lanes(1)))
        step.give(map(bv.total, zip(step.lanes(0), lanes[::2], lanes[1::2])))

    @RULES.add(f"{s}dot")
    def dot_product(step: Step) -> None:
        a, b = ([bv.extend(x, 32, is_signed) for x in step.lanes(index)] for index in (1, 2))
        products = [x * b[n % len(b)] for n, x in enumerate(a)]
        step.give(bv.total([x, *products[4 * n : 4 * n + 4]]) for n, x in enumerate(step.lanes(0)))


def _right(a: Term, amount: Term | int, is_signed: bool, rounds: bool = False) -> Term:
    """By at least 1, if it rounds."""
    moved = bv.ashr(a, amount) if is_signed else a >> amount
    return moved + bv.zext(_right(a, amount - 1, is_signed)[0], a.width) if rounds else moved


def _left_saturated(a: Term, amount: Term | int, is_signed: bool) -> Term:
    most = bv.constant(-1, a.width) >> is_signed
    bound = bv.select(a[-1], ~most, most) if is_signed else most
    return bv.select(bv.eq(_right(a << amount, amount, is_signed), a), a << amount, bound)


def _shift(a: Term, by: Term | int, is_signed: bool, rounds: bool, saturates: bool) -> Term:
    """To the left, or for a negative amount to the right. Only its low byte counts."""
    amount = bv.constant(by, 8) if isinstance(by, int) else by[:8]
    left = _left_saturated(a, amount, is_signed) if saturates else a << amount
    return bv.select(amount[7], _right(a, -amount, is_signed, rounds), left)


def _define_shifts(s: str, is_signed: bool, r: str) -> None:
    right = partial(_right, is_signed=is_signed, rounds=bool(r))
    shift = partial(_shift, is_signed=is_signed, rounds=bool(r))
    RULES.lanewise(f"{s}{r}shl", partial(shift, saturates=False))
    RULES.lanewise(f"{s}q{r}shl", partial(shift, saturates=True))
    RULES.lanewise(f"{s}{r}shr", right)
    RULES.accumulating(f"{s}{r}sra", lambda total, a, amount: total + right(a, amount))
    RULES.lanewise(_both_halves(f"{s}q{r}shrn"), lambda a, n: _narrow(right(a, n), is_signed))
    if is_signed:
        RULES.lanewise(_both_halves(f"sq{r}shrun"), lambda a, n: _narrow_to_unsigned(right(a, n)))
    else:
        RULES.lanewise(_both_halves(f"{r}shrn"), lambda a, n: (a + (bool(r) << (n - 1))) >> n)


def _narrow(a: Term, is_signed: bool) -> Term:
    return bv.saturate(a, a.width // 2, is_signed, is_signed)


def _narrow_to_unsigned(a: Term) -> Term:
    return bv.saturate(a, a.width // 2, True, False)


for _s, _signed in SIGNS:
    _define_arithmetic(_s, _signed)
    _define_shifts(_s, _signed, "")
    _define_shifts(_s, _signed, "r")
    RULES.lanewise(_both_halves(f"{_s}qxtn"), partial(_narrow, is_signed=_signed))

RULES.lanewise(_both_halves("sqxtun"), _narrow_to_unsigned)
RULES.lanewise("shl", operator.lshift)
RULES.lanewise(_both_halves("shll"), lambda a, amount: bv.zext(a, 2 * a.width) << amount)
RULES.lanewise("sqshlu", lambda a, amount: bv.select(a[-1], 0, _left_saturated(a, amount, False)))
RULES.accumulating("sli", lambda old, a, amount: inserted(old, a[: a.width - amount], amount))
RULES.accumulating("sri", lambda old, a, n: inserted(old, a[n:], 0) if n < a.width else old)


def _negated(a: Term) -> Term:
    return bv.sub_saturated(bv.constant(0, a.width), a, True)


def _add_unsigned(total: Term, a: Term) -> Term:
    most = (1 << (a.width - 1)) - 1
    return bv.select(bv.ult(most - total, a), most, total + a)


def _add_signed(total: Term, a: Term) -> Term:
    return bv.select(a[-1], bv.sub_saturated(total, -a, False), bv.add_saturated(total, a, False))


RULES.lanewise("sqneg", _negated)
RULES.lanewise("sqabs", lambda a: bv.select(a[-1], _negated(a), a))
RULES.accumulating("suqadd", _add_unsigned)
RULES.accumulating("usqadd", _add_signed)


def _product(a: Term, b: Term) -> Term:
    return bv.sext(a, 2 * a.width) * bv.sext(b, 2 * a.width)


def _doubled(a: Term, b: Term) -> Term:
    return bv.add_saturated(_product(a, b), _product(a, b), True)


def _high_of_double(product: Term, rounds: bool) -> Term:
    """Not yet saturated, so as wide as the product."""
    half = product.width // 2
    return bv.ashr(product + (rounds << (half - 2)), half - 1)


def _add_high(total: Term, product: Term) -> Term:
    return _narrow(bv.sext(total, product.width) + _high_of_double(product, True), True)


RULES.lanewise("sqdmulh", lambda a, b: _narrow(_high_of_double(_product(a, b), False), True))
RULES.lanewise("sqrdmulh", lambda a, b: _narrow(_high_of_double(_product(a, b), True), True))
RULES.accumulating("sqrdmlah", lambda total, a, b: _add_high(total, _product(a, b)))
RULES.accumulating("sqrdmlsh", lambda total, a, b: _add_high(total, -_product(a, b)))
RULES.lanewise(_both_halves("sqdmull"), _doubled)
RULES.accumulating(
    _both_halves("sqdmlal"), lambda x, a, b: bv.add_saturated(x, _doubled(a, b), True)
)
RULES.accumulating(
    _both_halves("sqdmlsl"), lambda x, a, b: bv.sub_saturated(x, _doubled(a, b), True)
)
