"""Integer arithmetic and logic."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from functools import reduce

from bv.arrays import limits, ones
from ir.interpreter.aes import INVERSES
from ir.interpreter.avx512.expansion import Vector, pick
from ir.interpreter.avx512.shuffles import within_fours

_TESTS = ("eq", "lt", "le", "false", "ne", "ge", "gt", "true")


def _total(terms: Iterable[Vector]) -> Vector:
    return reduce(operator.add, terms)


def ternary_logic(a: Vector, b: Vector, c: Vector, table: Vector) -> Vector:
    """An operand that the table ignores brings no poison."""
    return _logic(table.immediate & 255, a, b, c)


def _logic(table: int, first: Vector, *rest: Vector) -> Vector:
    size = 1 << len(rest)
    every, if_set, if_clear = ones(size), table >> size, table & ones(size)
    if if_set == if_clear:
        return _logic(if_set, *rest) if rest else first.like(-if_set)
    if {if_set, if_clear} == {0, every}:
        return first if if_set else ~first
    if if_set ^ if_clear == every:
        return first ^ _logic(if_clear, *rest)
    if not if_set or not if_clear:
        return (first if if_set else ~first) & _logic(if_set | if_clear, *rest)
    if every in (if_set, if_clear):
        return (first if if_set == every else ~first) | _logic(if_set & if_clear, *rest)
    return first & _logic(if_set, *rest) | ~first & _logic(if_clear, *rest)


def compare(sign: str, a: Vector, b: Vector, control: Vector) -> Vector:
    test = _TESTS[control.immediate & 7]
    if test in ("false", "true"):
        return a.expansion.constant(1, [test == "true"] * a.count)
    return a.icmp(test if test in ("eq", "ne") else sign + test, b)


def narrow(clamp: str, width: int, a: Vector) -> Vector:
    """`clamp` is `s`, `us` or nothing. Unlike a pack, `us` takes its operand as unsigned too."""
    return (_clamped(a, width, clamp == "s") if clamp else a).resized(width)


def _clamped(a: Vector, width: int, is_signed: bool) -> Vector:
    least, greatest = limits(width, is_signed)
    if is_signed:
        return a.apply("llvm.smax", least).apply("llvm.smin", greatest)
    return a.apply("llvm.umin", greatest)


def extend(is_signed: bool, a: Vector) -> Vector:
    return a[: a.expansion.count].resized(a.expansion.width, is_signed)


def even_products(is_signed: bool, a: Vector, b: Vector) -> Vector:
    x, y = (each.recut(64).resized(32).resized(64, is_signed) for each in (a, b))
    return x * y


def dot_product(width: int, saturates: bool, total: Vector, a: Vector, b: Vector) -> Vector:
    """Of unsigned by signed bytes, or of signed words. Before LLVM 22 they came as `i32`."""
    room, ways = 64 if saturates else 32, 32 // width
    products = a.recut(width).resized(32, width == 16) * b.recut(width).resized(32, True)
    terms = (total, *(products[start::ways] for start in range(ways)))
    whole = _total(each.resized(room, True) for each in terms)
    return _clamped(whole, 32, True).resized(32) if saturates else whole


def product_of_52_bits(is_high: bool, total: Vector, a: Vector, b: Vector) -> Vector:
    x, y = (each.resized(52).resized(104 if is_high else 52) for each in (a, b))
    return total + (x * y >> 52 if is_high else x * y).resized(64)


def block_distances(a: Vector, b: Vector, control: Vector) -> Vector:
    shuffled = within_fours(b.recut(32), control).recut(8)
    words = [divmod(word, 4) for word in range(a.count // 2)]

    def distance(byte: int) -> Vector:
        x = a[(8 * quad + word // 2 * 4 + byte for quad, word in words)]
        y = shuffled[(8 * quad + word + byte for quad, word in words)]
        return (x.apply("llvm.umax", y) - x.apply("llvm.umin", y)).resized(16)

    return _total(map(distance, range(4)))


def funnel_shift(is_left: bool, a: Vector, b: Vector, amount: Vector) -> Vector:
    """`a` is shifted, and bits of `b` come in."""
    amount = amount.resized(a.width).repeated(a.count)
    return a.apply("llvm.fshl", b, amount) if is_left else b.apply("llvm.fshr", a, amount)


def rotate(is_left: bool, a: Vector, amount: Vector) -> Vector:
    return funnel_shift(is_left, a, a, amount)


def bit_fields(width: int, data: Vector, starts: Vector) -> Vector:
    """Each byte of `starts` says where a field begins in its 64 bits of the data."""
    quads = data.recut(64)[(byte // 8 for byte in range(starts.count))]
    return rotate(False, quads, starts).resized(width)


def conflicts(a: Vector) -> Vector:
    lanes, found = range(a.count), a.like(0)
    for earlier in lanes[:-1]:
        bit = a.icmp("eq", a[[earlier] * a.count]).resized(a.width) << earlier
        found = pick((n + a.count * (n > earlier) for n in lanes), found, found | bit)
    return found


def field_product(a: Vector, b: Vector) -> Vector:
    """In the field of AES, where x^8 is x^4 + x^3 + x + 1."""
    product = a.resized(16).apply("llvm.clmul", b.resized(16))
    for _ in range(2):
        product = product & 255 ^ (product >> 8).apply("llvm.clmul", 0x1B)
    return product.resized(8)


def affine(inverts: bool, a: Vector, matrices: Vector, constant: Vector) -> Vector:
    if inverts:
        a = a.expansion.constant(8, INVERSES.tolist()).look_up(a)
    result = constant.repeated(a.count)
    for bit in range(8):
        row = matrices[(byte // 8 * 8 + 7 - bit for byte in range(a.count))]
        result ^= ((row & a).apply("llvm.ctpop") & 1) << bit
    return result


def whole(mask: Vector) -> Vector:
    """Its lanes as one number."""
    return mask.recut(mask.width * mask.count)
