"""The operations that only AArch64 has."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce

from dag import carryless, floats, known_bits, ops
from dag.analysis.pattern_match import constant_lanes
from dag.known_bits import KnownBits
from dag.node import ZERO, Bits, Node, Op, in_namespace
from dag.ops import on_floats, on_signed, on_unsigned, saturate, source_bits
from dag.state import State, branch_if
from dag.types import ones, signed

Reads = list[tuple[int, int]]


_op = in_namespace("AArch64ISD", Op)


def mnemonic(op: Op) -> str:
    return op.name.rpartition(":")[2].lower()


def _by_sign(name: str, declare: Callable[[str, bool], Op]) -> tuple[Op, Op]:
    """The unsigned operation and the signed one, so that `is_signed` is an index."""
    return declare(f"U{name}", False), declare(f"S{name}", True)


def _on(is_signed: bool, function: Callable[..., int]) -> Callable[..., int | None]:
    return on_signed(function) if is_signed else on_unsigned(function)


def _extended(lanes: Sequence[KnownBits], bits: int, is_signed: bool) -> list[KnownBits]:
    return [
        (known_bits.sign_extend if is_signed else known_bits.zero_extend)(k, bits) for k in lanes
    ]


# Lanes of twice or half the width.
def _like(name: str, model: Op, reads: Callable[[Node, int], Reads] | None = None) -> Op:
    return _op(name, model.lane, model.known, model.demands, reads)


XTL = _like("UXTL", ops.ZERO_EXTEND), ops.SIGN_EXTEND
"""A plain zero extension would become a shuffle, and no instruction could take it over."""
XTN = _like("XTN", ops.TRUNCATE)
MULL = _by_sign(
    "MULL",
    lambda name, is_signed: _op(
        name,
        _on(is_signed, operator.mul),
        lambda n, *lanes: known_bits.mul(*_extended(lanes, n.type.bits, is_signed)),
        commutes=True,
    ),
)
ABDL = _by_sign(
    "ABDL",
    lambda name, is_signed: _op(
        name,
        _on(is_signed, lambda a, b: abs(a - b)),
        lambda n, a, b: known_bits.between(n.type.bits, 0, ones(a.bits)),
        commutes=True,
    ),
)


# Across lanes. A reduction leaves its result in lane 0.
def _long_sum(reads: Callable[[Node, int], Reads]) -> Callable[[str, bool], Op]:
    return lambda name, is_signed: _op(
        name,
        _on(is_signed, lambda *lanes: sum(lanes)),
        lambda n, *lanes: reduce(known_bits.add, _extended(lanes, n.type.bits, is_signed)),
        reads=reads,
    )


def _all_into_first(node: Node, lane: int) -> Reads:
    return [] if lane else ops.every_lane(node, 0)


def _pair(node: Node, lane: int) -> Reads:
    operand, first = divmod(2 * lane, node.operands[0].type.lanes)
    return [(operand, first), (operand, first + 1)]


def _folding(like: Op) -> Callable[..., int | None]:
    def lane(n: Node, *lanes: int) -> int | None:
        assert like.lane is not None
        if len(lanes) == 1:
            return lanes[0]
        halves = lanes[: len(lanes) // 2], lanes[len(lanes) // 2 :]
        return like.lane(n, *((lane(n, *half) or 0) & n.type.lane_mask for half in halves))

    return lane


def _known_folding(like: Op) -> Callable[..., KnownBits] | None:
    carry = like.known
    return carry and (lambda n, *lanes: reduce(lambda a, b: carry(n, a, b), lanes))


FOLDS = {op: op.name for op in (ops.ADD, ops.SMIN, ops.SMAX, ops.UMIN, ops.UMAX, ops.FADD)}
FOLDS |= {ops.FMINNUM: "fminnm", ops.FMAXNUM: "fmaxnm", ops.FMINIMUM: "fmin", ops.FMAXIMUM: "fmax"}
"""The operations that also work on neighbouring lanes, with their mnemonics."""
ACROSS, PAIRWISE = (
    {
        like: _op(name.upper() + suffix, _folding(like), _known_folding(like), reads=reads)
        for like, name in FOLDS.items()
    }
    for suffix, reads in (("V", _all_into_first), ("P", _pair))
)
ADDLV, ADDLP = _by_sign("ADDLV", _long_sum(_all_into_first)), _by_sign("ADDLP", _long_sum(_pair))


# Shifts: left for a positive count in the low byte, and right for a negative one.
def _shift(name: str, is_signed: bool, to_signed: bool | None = None) -> Op:
    """It rounds if its name has an R, and saturates unless `to_signed` is None."""

    def lane(n: Node, a: int, count: int) -> int:
        count, a = signed(count & 255, 8), signed(a, n.type.bits) if is_signed else a
        result = a << count if count >= 0 else a + (("R" in name) << ~count) >> -count
        return result if to_signed is None else saturate(result, n.type.bits, to_signed)

    def carry(n: Node, a: KnownBits, count: KnownBits) -> KnownBits:
        """A shift to the right moves a lane towards zero."""
        if not count.one & 128 or "R" in name:
            return KnownBits(a.bits)
        low, high = (a.smin, a.smax) if is_signed else (0, a.umax)
        return known_bits.between(a.bits, min(0, low), max(0, high))

    return _op(name, lane, carry, lambda n, index, _: 255 if index else -1)


SHL, RSHL = _by_sign("SHL", _shift), _by_sign("RSHL", _shift)
QSHL, QRSHL = (_by_sign(kind, lambda name, s: _shift(name, s, s)) for kind in ("QSHL", "QRSHL"))
SQSHLU = _shift("SQSHLU", True, False)


# Other integer arithmetic.
def _saturating(name: str, function: Callable[..., int], signs: str, commutes: bool = False) -> Op:
    """The result has the sign of the first operand. `function` takes the lanes' width first."""

    def lane(n: Node, *lanes: int) -> int:
        bits = source_bits(n)
        numbers = (signed(x, bits) if sign == "s" else x for x, sign in zip(lanes, signs))
        return saturate(function(bits, *numbers), n.type.bits, signs[0] == "s")

    return _op(name, lane, commutes=commutes)


def _checksum(name: str, polynomial: int) -> Op:
    """The attribute says how many bits of the data it takes in."""
    return _op(
        name,
        lambda n, start, data: carryless.checksum(polynomial, start, data, n.immediate),
        demands=lambda n, index, _: ones(n.immediate if index else 32),
    )


def _dot_product(name: str, is_signed: bool) -> Op:
    def lane(n: Node, total: int, *lanes: int) -> int:
        factors = [signed(x, 8) if is_signed else x for x in lanes]
        return total + sum(a * b for a, b in zip(factors[::2], factors[1::2]))

    def reads(n: Node, lane: int) -> Reads:
        return [(0, lane), *((i, 4 * lane + k) for k in range(4) for i in (1, 2))]

    return _op(name, lane, reads=reads)


HSUB = _by_sign("HSUB", lambda name, is_signed: _op(name, _on(is_signed, lambda a, b: a - b >> 1)))
SQABS = _saturating("SQABS", lambda bits, a: abs(a), "s")
SUQADD = _saturating("SUQADD", lambda bits, a, b: a + b, "su")
USQADD = _saturating("USQADD", lambda bits, a, b: a + b, "us")
SQDMULL = _saturating("SQDMULL", lambda bits, a, b: 2 * a * b, "ss", commutes=True)
SQDMULH = _saturating("SQDMULH", lambda bits, a, b: 2 * a * b >> bits, "ss", commutes=True)
SQRDMULH = _saturating(
    "SQRDMULH", lambda bits, a, b: 2 * a * b + (1 << bits - 1) >> bits, "ss", commutes=True
)
PMUL, PMULL = (_op(x, on_unsigned(carryless.product), commutes=True) for x in ("PMUL", "PMULL"))
PMULL64 = carryless.long_product("AArch64ISD::PMULL64", lambda n: (n.immediate, n.immediate))
CRC32, CRC32C = _checksum("CRC32", carryless.ETHERNET), _checksum("CRC32C", carryless.CASTAGNOLI)
DOT = _by_sign("DOT", _dot_product)
CLS = _op("CLS", lambda n, a: known_bits.constant(n.type.bits, a).sign_bits - 1)
BSL = _op(
    "BSP",
    lambda n, mask, a, b: mask & a | ~mask & b,
    lambda n, mask, a, b: known_bits.or_(
        known_bits.and_(mask, a), known_bits.and_(known_bits.invert(mask), b)
    ),
    ops.same_bits,
    bitwise=True,
)
DUP = _like("DUP", ops.TRUNCATE, reads=lambda n, lane: [(0, 0)])
"""Of a scalar in a general register."""


# Table look-ups. The indices are the last operand. A TBX has the bytes that it keeps first.
def _look_up(name: str, keeps: bool) -> Op:
    def reads(n: Node, lane: int) -> Reads:
        last = len(n.operands) - 1
        table = [(operand, byte) for operand in range(keeps, last) for byte in range(16)]
        return [(last, lane), *table, *[(0, lane)] * keeps]

    def lane(n: Node, index: int, *lanes: int) -> int:
        return lanes[index] if index < len(lanes) else lanes[-1] * keeps

    def moves(n: Node) -> Sequence[int] | None:
        start, size = n.type.bytes * keeps, 16 * (len(n.operands) - 1 - keeps)
        indices = constant_lanes(n.operands[-1])
        if indices is None:
            return None
        return [
            start + (index or 0) if (index or 0) < size else position if keeps else ZERO
            for position, index in enumerate(indices)
        ]

    return _op(name, lane, reads=reads, moves=moves)


TBL = {tables: _look_up(f"TBL{tables}", False) for tables in range(1, 5)}
TBX = {tables: _look_up(f"TBX{tables}", True) for tables in range(1, 5)}


# Memory in which the lanes of two, three or four vectors take turns.
def _load_way(ways: int, way: int) -> Op:
    def offsets(n: Node) -> list[int]:
        width = n.type.bits // 8
        return [(i // width * ways + way) * width + i % width for i in range(n.type.bytes)]

    return _op(f"LD{ways}.{way}", offsets=offsets)


def _store_ways(node: Node, state: State, *operands: Bits) -> None:
    *vectors, address = operands
    for value, load in zip(vectors, LOAD_WAY[len(vectors)]):
        assert load.offsets is not None
        state.store(value, (address.value + offset for offset in load.offsets(node.operands[1])))


LOAD_WAY = {ways: [_load_way(ways, way) for way in range(ways)] for ways in (2, 3, 4)}
"""One of the vectors. Those that read the same memory are selected as one instruction."""
STORE_WAYS = {ways: _op(f"ST{ways}", effect=_store_ways) for ways in (4, 3, 2)}


# Floating point.
def _is_zero_times_infinity(x: float, y: float) -> bool:
    return sorted((abs(x), abs(y))) == [0, math.inf]


def _extended_product(x: float, y: float) -> float:
    return math.copysign(2, x) * math.copysign(1, y) if _is_zero_times_infinity(x, y) else x * y


def _newton_step(name: str, start: int, divisor: int) -> Op:
    """(start - x * y) / divisor, rounded once."""

    def lane(n: Node, a: int, b: int) -> int:
        x, y = (floats.decode(lane, n.type.bits) for lane in (a, b))
        if not (math.isfinite(x) and math.isfinite(y)):
            result = start / divisor if _is_zero_times_infinity(x, y) else -x * y
            return floats.encode(result, n.type.bits)
        exact = (start - Fraction(x) * Fraction(y)) / divisor
        return floats.from_ratio(exact.numerator, exact.denominator, n.type.bits)

    return _op(name, lane)


def _narrow_to_odd(n: Node, a: int) -> int:
    number = floats.decode(a, 64)
    nearest = floats.encode(number, 32)
    rounded = floats.decode(nearest, 32)
    if rounded == number or math.isnan(number):
        return nearest
    return nearest - (abs(rounded) > abs(number)) | 1


FMULX = _op("FMULX", on_floats(_extended_product), commutes=True)
FRECPS, FRSQRTS = _newton_step("FRECPS", 2, 1), _newton_step("FRSQRTS", 3, 2)
FCVTXN = _op("FCVTXN", _narrow_to_odd)

# Flags, and what reads them.
V, C, Z, N = 1, 2, 4, 8
_CONDITIONS: dict[str, Callable[[int], object]] = {
    "eq": lambda flags: flags & Z,
    "hs": lambda flags: flags & C,
    "mi": lambda flags: flags & N,
    "vs": lambda flags: flags & V,
    "hi": lambda flags: flags & (C | Z) == C,
    "ge": lambda flags: flags & (N | V) in (0, N | V),
    "gt": lambda flags: flags & (N | V | Z) in (0, N | V),
}
_OPPOSITES = {"eq": "ne", "hs": "lo", "mi": "pl", "vs": "vc", "hi": "ls", "ge": "lt", "gt": "le"}
_OPPOSITES["z"] = "nz"
OPPOSITES = _OPPOSITES | {opposite: name for name, opposite in _OPPOSITES.items()}


def holds(condition: str, flags: int) -> bool:
    if condition in _CONDITIONS:
        return bool(_CONDITIONS[condition](flags))
    return not _CONDITIONS[OPPOSITES[condition]](flags)


def _compare(n: Node, a: int, b: int) -> int:
    bits = source_bits(n)
    if n.operands[0].type.is_float:
        x, y = floats.decode(a, bits), floats.decode(b, bits)
        return N if x < y else Z | C if x == y else C if x > y else C | V
    wrapped = signed(a - b & ones(bits), bits)
    overflows = wrapped != signed(a, bits) - signed(b, bits)
    return N * (wrapped < 0) | Z * (a == b) | C * (a >= b) | V * overflows


CMP = _op("CMP", _compare)
TST = _op("TST", lambda n, a, b: N * ((a & b) >> source_bits(n) - 1) | Z * (not a & b))
CSEL = _op(
    "CSEL",
    lambda n, flags, a, b: a if holds(n.condition, flags) else b,
    lambda n, flags, a, b: known_bits.either(a, b),
    ops.SELECT.demands,
    selects=True,
)
BRCOND = _op("BRCOND", effect=branch_if(holds))
