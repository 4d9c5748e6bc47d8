"""The flags. There is one for each pair of opposite conditions, in place of N, Z, C and V, so that
every condition after a comparison is that comparison, as plainly as IR would spell it."""

from __future__ import annotations

from typing import NamedTuple

import bv
from bv import Term


class Flags(NamedTuple):
    mi: Term
    eq: Term
    hs: Term
    vs: Term
    hi: Term
    lt: Term
    gt: Term


FLAGS = Flags._fields
_OPPOSITES = dict(zip(("pl", "ne", "lo", "vc", "ls", "ge", "le"), FLAGS))
CONDITIONS = {
    **{name: (name, False) for name in FLAGS},
    **{name: (flag, True) for name, flag in _OPPOSITES.items()},
    "al": ("", False),
    "nv": ("", False),
}
"""The flag that each reads, if any, and whether it is inverted."""


def from_nzcv(n: Term, z: Term, c: Term, v: Term) -> Flags:
    return Flags(n, z, c, v, c & ~z, n ^ v, ~(n ^ v) & ~z)


def from_number(nzcv: int) -> Flags:
    return from_nzcv(*(bv.constant(nzcv >> bit, 1) for bit in (3, 2, 1, 0)))


def of_logic(result: Term) -> Flags:
    sign = result[-1]
    return Flags(sign, bv.eq(result, 0), bv.FALSE, bv.FALSE, bv.FALSE, sign, bv.slt(0, result))


def of_difference(a: Term, b: Term) -> Flags:
    overflows = bv.sub_overflows(a, b, True)
    order = bv.ult(b, a), bv.slt(a, b), bv.slt(b, a)
    return Flags((a - b)[-1], bv.eq(a, b), bv.ule(b, a), overflows, *order)


def of_sum(a: Term, b: Term) -> Flags:
    if b.value not in (None, 0, 1 << (b.width - 1)):
        return of_difference(a, -b)
    overflows = (bv.add_overflows(a, b, is_signed) for is_signed in (False, True))
    return from_nzcv((a + b)[-1], bv.eq(a + b, 0), *overflows)


def of_sum_with_carry(a: Term, b: Term, carry: Term) -> Flags:
    result = a + b + bv.zext(carry, a.width)
    sign, is_zero, other = result[-1], bv.eq(result, 0), ~b
    carries = bv.select(carry, bv.ule(other, a), bv.ult(other, a))
    is_less = bv.select(carry, bv.slt(a, other), bv.sle(a, other))
    greater = carries & ~is_zero, is_less, ~is_less & ~is_zero
    return Flags(sign, is_zero, carries, sign ^ is_less, *greater)


def of_floats(a: Term, b: Term) -> Flags:
    is_less, is_unordered = bv.flt(a, b), bv.is_nan(a) | bv.is_nan(b)
    order = ~bv.fle(a, b), ~bv.fle(b, a), bv.flt(b, a)
    return Flags(is_less, bv.feq(a, b), ~is_less, is_unordered, *order)
