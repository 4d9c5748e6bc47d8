"""The operations that only an intrinsic asks for. An immediate operand is the attribute."""

from __future__ import annotations

import math
from collections.abc import Callable

from dag import carryless, conditions, floats, known_bits, ops
from dag.known_bits import KnownBits
from dag.node import Node, Op
from dag.ops import saturate, source_bits
from dag.state import lanes_on, store_lanes
from dag.types import ones, signed
from x86 import nodes
from x86.controls import PREDICATES, rounding
from x86.nodes import Reads, declare, in_low_lane
from x86.registers import XMM


def _like(op: Op, n: Node, *lanes: int) -> int:
    assert op.lane is not None
    return op.lane(n, *lanes) or 0


# Scalar forms, which keep the upper lanes of their first operand.
def _compare(n: Node, *lanes: int) -> int:
    x, y = (floats.decode(lane, n.type.bits) for lane in lanes)
    return -conditions.holds_for_floats(PREDICATES[n.immediate], x, y)


FMINS, FMAXS = in_low_lane("FMINS", nodes.FMIN.lane), in_low_lane("FMAXS", nodes.FMAX.lane)
FSETCC = in_low_lane("FSETCC", _compare)
ROUNDS = in_low_lane("VRNDSCALES", lambda n, b, _: _like(rounding(n.immediate), n, b), first=1)
VFPROUNDS = in_low_lane("VFPROUNDS", lambda n, b, _: floats.encode(floats.decode(b, 64), 32), 1)


# Results with lanes that are always zero. Such a lane reads one value more than the others.
def _with_zeros(
    name: str, lane: Callable[..., int | None] | None, reads: Callable[[Node, int], Reads | None]
) -> Op:
    assert lane is not None
    return declare(
        name,
        lambda n, *lanes: 0 if len(lanes) == CLEARED else lane(n, *lanes),
        lambda n, *lanes: KnownBits(n.type.bits, n.type.lane_mask * (len(lanes) == CLEARED)),
        reads=lambda n, index: reads(n, index) or [(0, 0)] * CLEARED,
    )


CLEARED = 3


def _converted(n: Node, lane: int) -> Reads | None:
    return [(0, lane)] if lane < n.operands[0].type.lanes else None


def _to_half(n: Node, a: int) -> int:
    number, mode = floats.decode(a, 32), rounding(n.immediate)
    half = floats.encode(number, 16)
    nearest = floats.decode(half, 16)
    if mode is ops.FROUNDEVEN or not abs(nearest - number) > 0:
        return half
    wants_larger = mode is (ops.FCEIL if number > 0 else ops.FFLOOR)
    return half + wants_larger - (abs(nearest) > abs(number))


def _dot_terms(n: Node, lane: int) -> Reads | None:
    each = XMM // n.type.bits
    terms = [(i, lane - lane % each + k) for k in range(each) for i in (0, 1)]
    return terms if n.immediate >> lane % each & 1 else None


def _dot_product(n: Node, *lanes: int) -> int:
    pairs = enumerate(zip(lanes[::2], lanes[1::2]), 4)
    terms = [_like(ops.FMUL, n, *pair) if n.immediate >> bit & 1 else 0 for bit, pair in pairs]
    while len(terms) > 1:
        terms = [_like(ops.FADD, n, *pair) for pair in zip(terms[::2], terms[1::2])]
    return terms[0]


def _fraction(x: float) -> float:
    return math.modf(x)[0] if math.isfinite(x) else math.nan


CVTPD2DQ = _with_zeros("CVTPD2DQ", nodes.CVTP2SI.lane, _converted)
CVTTPD2DQ = _with_zeros("CVTTPD2DQ", nodes.CVTTP2SI.lane, _converted)
VFPROUND = _with_zeros("VFPROUND", ops.FP_ROUND.lane, _converted)
CVTPS2PH = _with_zeros("CVTPS2PH", _to_half, _converted)
DPP = _with_zeros("DPP", _dot_product, _dot_terms)
VFRCZ = declare("VFRCZ", ops.on_floats(_fraction))


# Integers.
def _windows(n: Node, lane: int) -> Reads:
    start, choice = lane // 8 * 16, n.immediate >> lane // 8 * 3
    firsts = start + (choice & 4) + lane % 8, start + (choice & 3) * 4
    return [(i, first + k) for i, first in enumerate(firsts) for k in range(4)]


def _checksum(n: Node, start: int, data: int) -> int:
    return carryless.checksum(carryless.CASTAGNOLI, start, data, n.immediate)


def _places(mask: int) -> list[int]:
    return [place for place in range(mask.bit_length()) if mask >> place & 1]


def field_mask(length: int) -> int:
    return ones(length & 63 or 64)


def _insert_field(n: Node, a: int, b: int, control: int) -> int:
    return a ^ (a ^ b << (control >> 8 & 63)) & field_mask(control) << (control >> 8 & 63)


def _accumulation(name: str, places: tuple[int, ...], saturates: bool) -> Op:
    """Adds to the last operand the products at these places within each of its lanes."""

    def reads(n: Node, lane: int) -> Reads:
        first = lane * n.type.bits // source_bits(n)
        return [(2, lane), *((i, first + place) for place in places for i in (0, 1))]

    def lane(n: Node, total: int, *lanes: int) -> int:
        factors = [signed(factor, source_bits(n)) for factor in lanes]
        total = signed(total, n.type.bits) + sum(a * b for a, b in zip(factors[::2], factors[1::2]))
        return saturate(total, n.type.bits, True) if saturates else total

    return declare(name, lane, reads=reads)


MPSADBW = declare(
    "MPSADBW",
    lambda n, *lanes: sum(abs(a - b) for a, b in zip(lanes[:4], lanes[4:])),
    lambda n, *lanes: known_bits.between(16, 0, 4 * 255),
    reads=_windows,
)
CRC32 = declare(
    "CRC32",
    _checksum,
    lambda n, *lanes: known_bits.between(n.type.bits, 0, ones(32)),
    lambda n, index, _: ones(n.immediate if index else 32),
)
PDEP = declare(
    "PDEP",
    lambda n, a, mask: sum((a >> i & 1) << place for i, place in enumerate(_places(mask))),
    lambda n, a, mask: KnownBits(a.bits, mask.zero),
)
PEXT = declare(
    "PEXT",
    lambda n, a, mask: sum((a >> place & 1) << i for i, place in enumerate(_places(mask))),
    lambda n, a, mask: known_bits.between(a.bits, 0, ones(mask.umax.bit_count())),
)
BZHI = declare(
    "BZHI",
    lambda n, a, count: a & ones(count & 255),
    lambda n, a, count: KnownBits(a.bits, a.zero),
    lambda n, index, demanded: 255 if index else demanded,
)
BEXTR = declare(
    "BEXTR",
    lambda n, a, control: a >> (control & 255) & ones(control >> 8 & 255),
    demands=lambda n, index, _: 0xFFFF if index else -1,
)
BIT_FIELDS = {"pdep": PDEP, "pext": PEXT, "bzhi": BZHI, "bextr": BEXTR}
PCLMULQDQ = carryless.long_product(
    "X86ISD::PCLMULQDQ", lambda n: (n.immediate & 1, n.immediate >> 4 & 1)
)
EXTRQ = declare(
    "EXTRQ",
    lambda n, a, length, start: a >> (start & 63) & field_mask(length),
    reads=lambda n, lane: [] if lane else [(0, 0), (1, 0), (1, 1)],
)
INSERTQ = declare(
    "INSERTQ", _insert_field, reads=lambda n, lane: [] if lane else [(0, 0), (1, 0), (1, 1)]
)
VPMACS_ODD = _accumulation("VPMACS_ODD", (1,), False)
VPMACSS = _accumulation("VPMACSS", (0,), True)
VPMACSS_ODD = _accumulation("VPMACSS_ODD", (1,), True)
VPMADCSS = _accumulation("VPMADCSS", (0, 1), True)

# On the chain.
FENCE = declare("FENCE")
"""An instruction with no operands, named by the attribute."""
CLFLUSH = declare("CLFLUSH")
MASKMOVDQU = Op(
    "X86ISD::MASKMOVDQU",
    effect=lambda node, state, value, mask, address: store_lanes(
        state, value, 1, address, range(16), lanes_on(node.operands[2], mask)
    ),
)
"""Unlike `masked_store`, it may fault on a byte that is switched off."""
