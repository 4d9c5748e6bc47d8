"""The operations that only AVX-512 has. A vector of i1 lies in a mask register."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from operator import and_, or_
from typing import TypeVar

from dag import known_bits, ops
from dag.known_bits import KnownBits
from dag.node import ZERO, Node, Op, Picks
from dag.types import ones, signed
from x86.nodes import CARRY, IS_ZERO, Reads, declare, steered
from x86.registers import ZMM

Value = TypeVar("Value")


# Masks. Above its lanes, a mask register holds garbage.
def _moving(name: str, source: Callable[[Node, int], int]) -> Op:
    def picks(n: Node) -> Picks:
        lanes, every = range(n.type.lanes), sum(x.type.lanes for x in n.operands)
        return Picks(1, [x if 0 <= (x := source(n, lane)) < every else ZERO for lane in lanes])

    return declare(name, picks=picks)


KEXTEND = _moving("KEXTEND", lambda n, lane: lane)
"""Adds lanes that are off."""
KUNPCK = _moving("KUNPCK", lambda n, lane: lane)
KSHIFTL = _moving("KSHIFTL", lambda n, lane: lane - n.immediate)
KSHIFTR = _moving("KSHIFTR", lambda n, lane: lane + n.immediate)
KORTEST = declare(
    "KORTEST",
    lambda n, *lanes: IS_ZERO * (reduce(or_, lanes) ^ 1) | CARRY * reduce(and_, lanes),
    reads=ops.every_lane,
)


# Logic.
def truth(table: int, a: int, b: int, c: int) -> int:
    """Bit 7 of the table is the result where all three are set, and bit 1 where only `c` is."""
    result = a & 0
    for row in (row for row in range(8) if table >> row & 1):
        result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def _known_truth(n: Node, *operands: KnownBits) -> KnownBits:
    possible = [0, 0]
    for row in range(8):
        allowed = (~(x.zero if row & 4 >> i else x.one) for i, x in enumerate(operands))
        possible[n.immediate >> row & 1] |= reduce(and_, allowed)
    bits = operands[0].bits
    return KnownBits(bits, ones(bits) & ~possible[1], ones(bits) & ~possible[0])


VPTERNLOG = declare(
    "VPTERNLOG",
    lambda n, a, b, c: truth(n.immediate, a, b, c),
    _known_truth,
    ops.same_bits,
    bitwise=True,
)


# Moving lanes.
VPERMV3 = steered("VPERMV3", ZMM, lambda n, selector: selector)


def _kept_lanes(n: Node, lane: int) -> Reads:
    every = range(n.type.lanes)
    return [(2, lane), *((1, i) for i in every), *((0, i) for i in every[lane:])]


def _compressed(n: Node, other: int, *lanes: int) -> int:
    """A lane knows its own number by how many values it reads."""
    mask, values = lanes[: n.type.lanes], lanes[n.type.lanes :]
    lane, on = len(mask) - len(values), [i for i, x in enumerate(mask) if x >> _mask_bits(n) - 1]
    return values[on[lane] - lane] if lane < len(on) else other


def _expanded(n: Node, other: int, *lanes: int) -> int:
    *before, own = (x >> _mask_bits(n) - 1 for x in lanes[::2])
    return lanes[1::2][sum(before)] if own else other


def _mask_bits(n: Node) -> int:
    return n.operands[1].type.bits


def _sign_of_mask(n: Node, index: int, demanded: int) -> int:
    return 1 << _mask_bits(n) - 1 if index == 1 else demanded


COMPRESS = declare("COMPRESS", _compressed, demands=_sign_of_mask, reads=_kept_lanes)
EXPAND = declare(
    "EXPAND",
    _expanded,
    demands=_sign_of_mask,
    reads=lambda n, lane: [(2, lane), *((k, i) for i in range(lane + 1) for k in (1, 0))],
)
"""Each takes a value, a mask, and the values of the lanes that it leaves."""


# Arithmetic.
def _dot_product(name: str, ratio: int, saturates: bool) -> Op:
    """Adds to its first operand the products of its narrower lanes. Of bytes, the first are
    unsigned."""
    bits = 32 // ratio

    def lane(n: Node, total: int, *lanes: int) -> int:
        firsts = (x if ratio == 4 else signed(x, bits) for x in lanes[:ratio])
        total = signed(total, 32) + sum(a * signed(b, bits) for a, b in zip(firsts, lanes[ratio:]))
        return ops.saturate(total, 32, True) if saturates else total

    return declare(
        name,
        lane,
        reads=lambda n, i: [(0, i), *((x, i * ratio + k) for x in (1, 2) for k in range(ratio))],
    )


DOT_PRODUCTS = {
    name + "s" * saturates: _dot_product(f"V{name.upper()}{'S' * saturates}", ratio, saturates)
    for name, ratio in (("pdpbusd", 4), ("pdpwssd", 2))
    for saturates in (False, True)
}
PRODUCTS_OF_52_BITS = {
    f"pmadd52{half}uq": declare(
        f"VPMADD52{half.upper()}",
        lambda n, total, a, b, shift=shift: (
            total + ((a & ones(52)) * (b & ones(52)) >> shift & ones(52))
        ),
    )
    for half, shift in (("l", 0), ("h", 52))
}
CONFLICT = declare(
    "CONFLICT",
    lambda n, *lanes: sum((x == lanes[-1]) << i for i, x in enumerate(lanes[:-1])),
    lambda n, *lanes: known_bits.between(n.type.bits, 0, ones(len(lanes) - 1)),
    reads=lambda n, lane: [(0, i) for i in range(lane + 1)],
)


def _bit_field(n: Node, start: int, *bytes_: int) -> int:
    word = sum(byte << 8 * i for i, byte in enumerate(bytes_))
    return (word << 64 | word) >> (start & 63)


MULTISHIFT = declare(
    "MULTISHIFT",
    _bit_field,
    reads=lambda n, lane: [(0, lane), *((1, lane // 8 * 8 + i) for i in range(8))],
)
