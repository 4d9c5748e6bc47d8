"""Operations that both IR and processors have, spelled once, so that both sides look alike."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import xor

from bv.arithmetic import sext, used_bits, zext
from bv.comparisons import eq, select, slt, smax, smin, ult, umax, umin
from bv.slices import concat
from bv.term import Term, constant


def lanes(term: Term, width: int) -> list[Term]:
    """From the lowest."""
    return [term[start : start + width] for start in range(0, term.width, width)]


def extend(term: Term, width: int, is_signed: bool) -> Term:
    return sext(term, width) if is_signed else zext(term, width)


def reverse(term: Term, width: int) -> Term:
    """Its lanes of this width, in the opposite order."""
    return concat(reversed(lanes(term, width)))


def pick(index: Term, table: Sequence[Term], otherwise: Term | int = 0) -> Term:
    """The entry at an unsigned index, or `otherwise` past the end."""
    rest = otherwise if isinstance(otherwise, Term) else constant(otherwise, table[0].width)
    if index.value is not None:
        return table[index.value] if index.value < len(table) else rest
    bits = min((len(table) - 1).bit_length(), index.width)
    level = [*table, *[rest] * ((1 << bits) - len(table))][: 1 << bits]
    for bit in range(bits):
        level = [select(index[bit], odd, even) for even, odd in zip(level[::2], level[1::2])]
    return level[0] if bits == index.width else select(eq(index[bits:], 0), level[0], rest)


def popcount(term: Term) -> Term:
    return zext(_count(term), term.width)


def _count(term: Term) -> Term:
    """By halves, as code does it, and no wider than need be."""
    if term.width == 1:
        return term
    half, width = term.width // 2, term.width.bit_length()
    return zext(_count(term[:half]), width) + zext(_count(term[half:]), width)


def trailing_zeros(term: Term) -> Term:
    """The width, for zero."""
    return zext(_zeros(term, from_top=False), term.width)


def leading_zeros(term: Term) -> Term:
    """The width, for zero."""
    return zext(_zeros(term, from_top=True), term.width)


def _zeros(term: Term, from_top: bool) -> Term:
    if term.width == 1:
        return ~term
    halves, width = (term[: term.width // 2], term[term.width // 2 :]), term.width.bit_length()
    first, second = halves[::-1] if from_top else halves
    near, far = (zext(_zeros(each, from_top), width) for each in (first, second))
    return select(eq(first, 0), far + first.width, near)


def funnel_left(high: Term, low: Term, amount: Term) -> Term:
    """The upper half of the pair, shifted by an amount from 0 to the width."""
    return high << amount | low >> (high.width - _roomy(amount, high.width))


def funnel_right(high: Term, low: Term, amount: Term) -> Term:
    """The lower half of the pair, shifted by an amount from 0 to the width."""
    return low >> amount | high << (high.width - _roomy(amount, high.width))


def _roomy(amount: Term, width: int) -> Term:
    return zext(amount, width.bit_length())


def multiply_high(a: Term, b: Term, is_signed: bool) -> Term:
    return (extend(a, 2 * a.width, is_signed) * extend(b, 2 * a.width, is_signed))[a.width :]


def carryless_product(a: Term, b: Term) -> Term:
    """Of their two widths together."""
    wide = zext(a, a.width + b.width)
    return reduce(xor, (select(b[bit], wide << bit, 0) for bit in range(b.width)))


def add_overflows(a: Term, b: Term, is_signed: bool) -> Term:
    return ~(a ^ b)[-1] & (a ^ (a + b))[-1] if is_signed else ult(a + b, a)


def sub_overflows(a: Term, b: Term, is_signed: bool) -> Term:
    return (a ^ b)[-1] & (a ^ (a - b))[-1] if is_signed else ult(a, b)


def mul_overflows(a: Term, b: Term, is_signed: bool) -> Term:
    fill = sext((a * b)[-1], a.width) if is_signed else 0
    return ~eq(multiply_high(a, b, is_signed), fill)


def add_saturated(a: Term, b: Term, is_signed: bool) -> Term:
    return select(add_overflows(a, b, is_signed), _bound(a) if is_signed else -1, a + b)


def sub_saturated(a: Term, b: Term, is_signed: bool) -> Term:
    return select(sub_overflows(a, b, True), _bound(a), a - b) if is_signed else umax(a, b) - b


def _bound(like: Term) -> Term:
    """The least number if it is negative, and else the greatest."""
    return sext(~like[-1], like.width) ^ 1 << (like.width - 1)


def saturate(term: Term, width: int, from_signed: bool, to_signed: bool) -> Term:
    """The nearest number of a smaller width."""
    most = (1 << (width - to_signed)) - 1
    if not from_signed or used_bits(term) < term.width:
        return umin(term, most)[:width]
    least = -most - 1 if to_signed else 0
    narrow = term[:width]
    if term is extend(narrow, term.width, to_signed):
        return narrow
    return smax(smin(term, most), least)[:width]


def difference(a: Term, b: Term, is_signed: bool) -> Term:
    """How far apart they are, unsigned."""
    return select((slt if is_signed else ult)(a, b), b - a, a - b)
