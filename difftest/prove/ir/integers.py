"""Integer formulas, on the bits of one lane of each operand."""

from __future__ import annotations

import operator
from collections.abc import Callable

import bv
from bv import FALSE, Term
from bv.comparisons import significant_bits
from difftest.prove.behaviour import Lane

Flags = frozenset[str]
Binary = Callable[[Term, Term], Term]

ETHERNET, CASTAGNOLI = 0xEDB88320, 0x82F63B78
"""The polynomials of CRC-32 and CRC-32C, with their bits reversed."""
EXTREMES: dict[str, Binary] = {"smin": bv.smin, "smax": bv.smax, "umin": bv.umin, "umax": bv.umax}
_SHIFTS: dict[str, Binary] = {"shl": operator.lshift, "lshr": operator.rshift, "ashr": bv.ashr}
_ORDERS: dict[str, Binary] = {"ult": bv.ult, "ule": bv.ule, "slt": bv.slt, "sle": bv.sle}


def overflows(name: str, is_signed: bool, a: Term, b: Term) -> Term:
    if name != "mul":
        return (bv.add_overflows if name == "add" else bv.sub_overflows)(a, b, is_signed)
    if is_signed and significant_bits(a) + significant_bits(b) <= a.width:
        return FALSE
    return bv.mul_overflows(a, b, is_signed)


def arithmetic(name: str, flags: Flags, a: Term, b: Term) -> Term | Lane:
    """`add`, `sub` or `mul`."""
    bits: Term = getattr(operator, name)(a, b)
    wraps = [overflows(name, flag == "nsw", a, b) for flag in ("nsw", "nuw") if flag in flags]
    return Lane(bits, bv.any_of(wraps)) if wraps else bits


def or_(flags: Flags, a: Term, b: Term) -> Term | Lane:
    return Lane(a | b, bv.ne(a & b, 0)) if "disjoint" in flags else a | b


def divide(name: str, flags: Flags, a: Term, b: Term) -> Lane:
    """`udiv`, `sdiv`, `urem` or `srem`. The caller has dealt with undefined behaviour."""
    remainder = bv.srem if name[0] == "s" else bv.urem
    bits = remainder(a, b) if "rem" in name else (bv.sdiv if name[0] == "s" else bv.udiv)(a, b)
    return Lane(bits, bv.ne(remainder(a, b), 0) if "exact" in flags else FALSE)


def shifted(name: str, a: Term, amount: Term) -> Term:
    """An amount of the width or more shifts every bit out."""
    return _SHIFTS[name](a, amount)


def shift(name: str, flags: Flags, a: Term, amount: Term) -> Lane:
    bits, spoiled = shifted(name, a, amount), bv.ule(a.width, amount)
    for flag, inverse in (("nuw", "lshr"), ("nsw", "ashr"), ("exact", "shl")):
        if flag in flags:
            spoiled |= bv.ne(shifted(inverse, bits, amount), a)
    return Lane(bits, spoiled)


def saturating_shift(is_signed: bool, a: Term, amount: Term) -> Lane:
    bits, spoiled = shift("shl", Flags(), a, amount)
    fits = bv.eq(shifted("ashr" if is_signed else "lshr", bits, amount), a)
    limit = bv.repeat(~a[-1], a.width) ^ 1 << (a.width - 1) if is_signed else -1
    return Lane(bv.select(fits, bits, limit), spoiled)


def funnel_shift(is_left: bool, high: Term, low: Term, amount: Term) -> Term:
    return (bv.funnel_left if is_left else bv.funnel_right)(high, low, bv.urem(amount, high.width))


def compare(predicate: str, flags: Flags, a: Term, b: Term) -> Lane:
    if predicate in ("eq", "ne"):
        holds = bv.eq(a, b) if predicate == "eq" else bv.ne(a, b)
    elif predicate in _ORDERS:
        holds = _ORDERS[predicate](a, b)
    else:
        holds = _ORDERS[predicate.replace("g", "l")](b, a)
    return Lane(holds, a[-1] ^ b[-1] if "samesign" in flags else FALSE)


def three_way(is_signed: bool, width: int, a: Term, b: Term) -> Term:
    less = bv.slt if is_signed else bv.ult
    return bv.zext(less(b, a), width) - bv.zext(less(a, b), width)


def truncate(flags: Flags, width: int, a: Term) -> Lane:
    bits = a[:width]
    changes = (bv.ne(bv.extend(bits, a.width, x == "nsw"), a) for x in ("nsw", "nuw") if x in flags)
    return Lane(bits, bv.any_of(changes) if flags else FALSE)


def extend(is_signed: bool, width: int, a: Term) -> Term:
    return bv.extend(a, width, is_signed)


def long_product(signs: str, width: int, a: Term, b: Term) -> Term:
    """`signs` has an `s` or `u` for each factor."""
    return bv.extend(a, width, signs[0] == "s") * bv.extend(b, width, signs[1] == "s")


def long_sum(is_signed: bool, width: int, *terms: Term) -> Term:
    return bv.total(bv.extend(each, width, is_signed) for each in terms)


def halved(is_signed: bool, combine: Binary, a: Term, b: Term) -> Term:
    return combine(*(bv.extend(x, a.width + 1, is_signed) for x in (a, b)))[1:]


def average(is_signed: bool, a: Term, b: Term) -> Term:
    """Rounded up."""
    return halved(is_signed, lambda x, y: x + y + 1, a, b)


def carryless_product(width: int, a: Term, b: Term) -> Term:
    return bv.carryless_product(a, b)[:width]


def checksum(polynomial: int, start: Term, data: Term) -> Term:
    """Each bit that goes in adds a constant to the remainder."""
    width = max(data.width, 32)
    state = bv.zext(start[:32], width) ^ bv.zext(data, width)
    remainder, column = bv.zext(state >> data.width, 32), polynomial
    for bit in reversed(range(data.width)):
        remainder ^= bv.repeat(state[bit], 32) & column
        column = column >> 1 ^ polynomial * (column & 1)
    return bv.zext(remainder, start.width)
