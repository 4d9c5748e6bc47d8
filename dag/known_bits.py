"""What is known about one lane, and how each operation carries that forward.

Every claim holds unless the lane is poison.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from dag.types import ones, signed


class KnownBits(NamedTuple):
    bits: int
    zero: int = 0
    one: int = 0
    copies: int = 1
    """How many top bits are alike, even if their value is unknown. Ask `sign_bits`."""

    @property
    def is_constant(self) -> bool:
        return self.zero | self.one == ones(self.bits)

    @property
    def leading_zeros(self) -> int:
        return self.bits - self.umax.bit_length()

    @property
    def trailing_zeros(self) -> int:
        return (~self.zero & (self.zero + 1)).bit_length() - 1

    @property
    def sign_bits(self) -> int:
        return max(self.copies, self.leading_zeros, invert(self).leading_zeros)

    @property
    def is_non_negative(self) -> bool:
        return bool(self.zero >> (self.bits - 1))

    @property
    def umin(self) -> int:
        return self.one

    @property
    def umax(self) -> int:
        return ~self.zero & ones(self.bits)

    @property
    def smin(self) -> int:
        lowest = signed(self.one | self.umax & 1 << (self.bits - 1), self.bits)
        return max(lowest, -1 << (self.bits - self.copies))

    @property
    def smax(self) -> int:
        return ~invert(self).smin

    def fits_unsigned(self, bits: int) -> bool:
        return self.umax >> bits == 0

    def fits_signed(self, bits: int) -> bool:
        return self.bits - self.sign_bits < bits

    def __str__(self) -> str:
        digits = ("?01!"[(self.zero >> i & 1) + 2 * (self.one >> i & 1)] for i in range(self.bits))
        return "".join(digits)[::-1]


def constant(bits: int, value: int) -> KnownBits:
    return KnownBits(bits, ~value & ones(bits), value & ones(bits))


def between(bits: int, low: int, high: int) -> KnownBits:
    """For a lane that holds a number from `low` to `high`, wrapped to its width."""
    shared = 0 if low < 0 <= high else ones(bits) & -1 << (low ^ high).bit_length()
    needed = max(low, ~low, high, ~high).bit_length()
    return KnownBits(bits, ~low & shared, low & shared, max(1, bits - needed))


def both(a: KnownBits, b: KnownBits) -> KnownBits:
    """Two claims about one lane."""
    return KnownBits(a.bits, a.zero | b.zero, a.one | b.one, max(a.copies, b.copies))


def either(a: KnownBits, b: KnownBits) -> KnownBits:
    return KnownBits(a.bits, a.zero & b.zero, a.one & b.one, min(a.sign_bits, b.sign_bits))


def invert(a: KnownBits) -> KnownBits:
    return KnownBits(a.bits, a.one, a.zero, a.copies)


def and_(a: KnownBits, b: KnownBits) -> KnownBits:
    return KnownBits(a.bits, a.zero | b.zero, a.one & b.one, min(a.sign_bits, b.sign_bits))


def or_(a: KnownBits, b: KnownBits) -> KnownBits:
    return invert(and_(invert(a), invert(b)))


def xor(a: KnownBits, b: KnownBits) -> KnownBits:
    zero, one = a.zero & b.zero | a.one & b.one, a.zero & b.one | a.one & b.zero
    return KnownBits(a.bits, zero, one, min(a.sign_bits, b.sign_bits))


def add(a: KnownBits, b: KnownBits) -> KnownBits:
    least, most = a.umin + b.umin, a.umax + b.umax
    # Carries grow with the operands, so one that is the same at both extremes is certain.
    certain_carries = ~(least ^ a.umin ^ b.umin ^ most ^ a.umax ^ b.umax)
    certain = certain_carries & (a.zero | a.one) & (b.zero | b.one)
    bitwise = KnownBits(a.bits, ~least & certain, least & certain)
    return both(bitwise, between(a.bits, a.smin + b.smin, a.smax + b.smax))


def sub(a: KnownBits, b: KnownBits) -> KnownBits:
    return invert(add(invert(a), b))


def _signed_products(a: KnownBits, b: KnownBits) -> tuple[int, int]:
    products = [x * y for x in (a.smin, a.smax) for y in (b.smin, b.smax)]
    return min(products), max(products)


def mul(a: KnownBits, b: KnownBits) -> KnownBits:
    a_low, b_low = (KnownBits(k.bits, k.zero | k.one).trailing_zeros for k in (a, b))
    certain = ones(min(a.bits, a_low + b.trailing_zeros, b_low + a.trailing_zeros))
    product = a.one * b.one
    low = KnownBits(a.bits, ~product & certain, product & certain)
    high = between(a.bits, product, a.umax * b.umax)
    return both(both(low, high), between(a.bits, *_signed_products(a, b)))


def mulhu(a: KnownBits, b: KnownBits) -> KnownBits:
    return between(a.bits, a.umin * b.umin >> a.bits, a.umax * b.umax >> a.bits)


def mulhs(a: KnownBits, b: KnownBits) -> KnownBits:
    low, high = _signed_products(a, b)
    return between(a.bits, low >> a.bits, high >> a.bits)


def udiv(a: KnownBits, b: KnownBits) -> KnownBits:
    return between(a.bits, a.umin // max(b.umax, 1), a.umax // max(b.umin, 1))


def urem(a: KnownBits, b: KnownBits) -> KnownBits:
    return between(a.bits, 0, max(0, min(a.umax, b.umax - 1)))


def srem(a: KnownBits, b: KnownBits) -> KnownBits:
    limit = max(-b.smin, b.smax, 1) - 1
    return between(a.bits, max(-limit, min(a.smin, 0)), min(limit, max(a.smax, 0)))


def _shift(
    by: Callable[[KnownBits, int], KnownBits],
) -> Callable[[KnownBits, KnownBits], KnownBits]:
    def shift(a: KnownBits, amount: KnownBits) -> KnownBits:
        amounts = range(amount.umin, min(amount.umax + 1, a.bits))
        cases = [by(a, n) for n in amounts if not n & amount.zero and not ~n & amount.one]
        return reduce(either, cases) if cases else KnownBits(a.bits)

    return shift


def shl_by(a: KnownBits, n: int) -> KnownBits:
    mask = ones(a.bits)
    return KnownBits(
        a.bits, (a.zero << n | ones(n)) & mask, a.one << n & mask, max(1, a.copies - n)
    )


def srl_by(a: KnownBits, n: int) -> KnownBits:
    return KnownBits(a.bits, ones(a.bits) & ~(a.umax >> n), a.one >> n, 1 if n else a.copies)


def sra_by(a: KnownBits, n: int) -> KnownBits:
    zero, one = (signed(known, a.bits) >> n & ones(a.bits) for known in (a.zero, a.one))
    return KnownBits(a.bits, zero, one, min(a.bits, a.sign_bits + n))


shl, srl, sra = _shift(shl_by), _shift(srl_by), _shift(sra_by)


def zero_extend(a: KnownBits, bits: int) -> KnownBits:
    return KnownBits(bits, ones(bits) & ~a.umax, a.one)


def sign_extend(a: KnownBits, bits: int) -> KnownBits:
    zero, one = (signed(known, a.bits) & ones(bits) for known in (a.zero, a.one))
    return KnownBits(bits, zero, one, a.sign_bits + bits - a.bits)


def any_extend(a: KnownBits, bits: int) -> KnownBits:
    return KnownBits(bits, a.zero, a.one)


def truncate(a: KnownBits, bits: int) -> KnownBits:
    return KnownBits(
        bits, a.zero & ones(bits), a.one & ones(bits), max(1, a.copies + bits - a.bits)
    )


def resize(a: KnownBits, bits: int) -> KnownBits:
    return zero_extend(a, bits) if bits > a.bits else truncate(a, bits)


def umin(a: KnownBits, b: KnownBits) -> KnownBits:
    return both(either(a, b), between(a.bits, min(a.umin, b.umin), min(a.umax, b.umax)))


def umax(a: KnownBits, b: KnownBits) -> KnownBits:
    return invert(umin(invert(a), invert(b)))


def smin(a: KnownBits, b: KnownBits) -> KnownBits:
    return both(either(a, b), between(a.bits, min(a.smin, b.smin), min(a.smax, b.smax)))


def smax(a: KnownBits, b: KnownBits) -> KnownBits:
    return invert(smin(invert(a), invert(b)))


def abs_(a: KnownBits) -> KnownBits:
    return between(a.bits, 0, max(-a.smin, a.smax))


def clamped(bits: int, low: int, high: int, is_signed: bool) -> KnownBits:
    """For a number from `low` to `high`, saturated to the lane."""
    least, most = (-1 << (bits - 1), ones(bits - 1)) if is_signed else (0, ones(bits))
    return between(bits, max(least, min(low, most)), max(least, min(high, most)))


def decide(condition: str, a: KnownBits, b: KnownBits) -> bool | None:
    """The outcome of an integer comparison, if it is certain."""
    if condition in ("eq", "ne"):
        if a.zero & b.one or a.one & b.zero or a.smax < b.smin or b.smax < a.smin:
            return condition == "ne"
        return condition == "eq" if a.is_constant and b.is_constant else None
    if condition[1] == "g":
        a, b = b, a
    if condition[0] == "s":
        least, most = b.smin - a.smax, b.smax - a.smin
    else:
        least, most = b.umin - a.umax, b.umax - a.umin
    gap = condition[2] == "t"
    return True if least >= gap else False if most < gap else None


class KnownMasks(NamedTuple):
    """What is known about all the lanes of a value, as masks over the whole of it.

    The first three hold for each bit unless it is poison.
    """

    zero: int = 0
    one: int = 0
    alike: int = 0
    """The bits that equal the next higher one."""
    poison: int = 0
    """The bits that may be poison."""
    undef: int = 0
    """The bits that may be undef."""
