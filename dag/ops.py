"""The operations that every target shares, under LLVM's names."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

from dag import conditions, floats, known_bits
from dag.known_bits import KnownBits
from dag.node import UNDEF, ZERO, Node, Op, Picks
from dag.state import branch_if, scatter, store, store_masked, store_packed
from dag.types import ones, signed


def on_known(function: Callable[..., KnownBits]) -> Callable[..., KnownBits]:
    """Adapts a function on lanes that has no use for the node."""
    return lambda _, *lanes: function(*lanes)


def on_unsigned(function: Callable[..., int | None]) -> Callable[..., int | None]:
    return lambda _, *lanes: function(*lanes)


def on_signed(function: Callable[..., int | None]) -> Callable[..., int | None]:
    return lambda n, *lanes: function(*(signed(lane, source_bits(n)) for lane in lanes))


def on_floats(function: Callable[..., float]) -> Callable[..., int | None]:
    def lane(n: Node, *lanes: int) -> int:
        numbers = (floats.decode(lane, source_bits(n)) for lane in lanes)
        return floats.encode(function(*numbers), n.type.bits)

    return lane


def source_bits(node: Node) -> int:
    return node.operands[0].type.bits


def saturate(value: int, bits: int, is_signed: bool) -> int:
    low, high = (-1 << (bits - 1), ones(bits - 1)) if is_signed else (0, ones(bits))
    return max(low, min(value, high))


def same_bits(node: Node, index: int, demanded: int) -> int:
    return demanded


def bits_up_to(node: Node, index: int, demanded: int) -> int:
    return ones(demanded.bit_length())


def _sign_of_mask(position: int) -> Callable[[Node, int, int], int]:
    return lambda n, index, _: n.operands[index].type.sign_bit if index == position else -1


def never_safe(*_: object) -> bool:
    return False


# Leaves, memory and control. A chain is a state of memory: a store makes one, and a load reads one.
ENTRY = Op("EntryToken")
CONSTANT = Op("Constant", is_leaf=True)
FRAME_INDEX = Op("FrameIndex", is_leaf=True)
GLOBAL_ADDRESS = Op("GlobalAddress", is_leaf=True)
COPY_FROM_REG = Op("CopyFromReg")
COPY_TO_REG = Op("CopyToReg")
LOAD = Op("load")
STORE = Op("store", effect=store)
MLOAD = Op("masked_load", demands=_sign_of_mask(2))
"""Of an address and a mask. A lane is on if its sign bit is set. If not, it is zero, or comes
from a further operand."""
MSTORE = Op("masked_store", demands=_sign_of_mask(3), effect=store_masked)
MGATHER = Op("masked_gather", demands=_sign_of_mask(2))
"""Of LANE_ADDRESSES, a mask, and the values for the lanes that are off."""
MSCATTER = Op("masked_scatter", demands=_sign_of_mask(3), effect=scatter)
"""Of a value, LANE_ADDRESSES and a mask. Later lanes overwrite earlier ones."""
EXPAND_LOAD = Op("expanding_load", demands=_sign_of_mask(2))
COMPRESS_STORE = Op("compressing_store", demands=_sign_of_mask(3), effect=store_packed)
"""As MLOAD and MSTORE, but the lanes that are on lie side by side in memory."""
LANE_ADDRESSES = Op("lane_addresses")
"""A base, plus each lane of a signed index times the attribute."""
KEEP = Op("keep")
"""Ties a volatile load into the chain, so that it happens even if its value is not used."""
CALL = Op("call")
RET = Op("ret")
BR = Op("br")
BRCOND = Op("brcond", effect=branch_if(lambda _, condition: condition != 0))
TRAP = Op("trap")


# Moving bits.
def _first_lane(rest: int) -> Callable[[Node], Picks]:
    return lambda n: Picks(n.type.bits, (0, *[rest] * (n.type.lanes - 1)))


def _all_lanes_and_index(node: Node, lane: int) -> list[tuple[int, int]]:
    return [(1, 0), *((0, source) for source in range(node.operands[0].type.lanes))]


def _resized(node: Node, a: KnownBits) -> KnownBits:
    return known_bits.resize(a, node.type.bits)


def _copy(name: str, reads: Callable[[Node, int], list[tuple[int, int]]] | None = None) -> Op:
    """Copies a lane, cut or zero-extended to fit."""
    return Op(name, lambda n, a: a, _resized, same_bits, reads)


BITCAST = Op("bitcast", picks=lambda n: Picks(n.type.size, (0,)))
SHUFFLE = Op("vector_shuffle", picks=lambda n: Picks(n.type.bits, n.mask))
"""Takes any number of vectors of any lengths, so it also joins and splits them."""
SCALAR_TO_VECTOR = Op("scalar_to_vector", picks=_first_lane(UNDEF))
SCALAR_TO_ZEROED_VECTOR = Op("scalar_to_zeroed_vector", picks=_first_lane(ZERO))
BUILD_VECTOR = _copy("BUILD_VECTOR", lambda n, lane: [(lane, 0)])
EXTRACT = _copy("extract_vector_elt", lambda n, lane: [(0, n.immediate)])
INSERT = _copy("insert_vector_elt", lambda n, lane: [(1, 0) if lane == n.immediate else (0, lane)])
EXTRACT_AT = Op(
    "extract_vector_elt",
    lambda n, index, *lanes: lanes[index] if index < len(lanes) else None,
    reads=_all_lanes_and_index,
    is_safe=never_safe,
)
FREEZE = Op("freeze", lambda n, a: a, demands=same_bits, bitwise=True)


# Integer arithmetic.
def _wrapping(
    name: str, function: Callable[[int, int], int], carry: Callable[..., KnownBits], identity: int
) -> Op:
    lane = on_unsigned(function)
    return Op(name, lane, on_known(carry), bits_up_to, commutes=name != "sub", identity=identity)


def _bitwise(
    name: str, function: Callable[[int, int], int], carry: Callable[..., KnownBits], identity: int
) -> Op:
    lane = on_unsigned(function)
    return Op(
        name, lane, on_known(carry), same_bits, bitwise=True, commutes=True, identity=identity
    )


def _quotient(a: int, b: int) -> int | None:
    return (abs(a) // abs(b) if (a < 0) == (b < 0) else -(abs(a) // abs(b))) if b else None


def _remainder(a: int, b: int) -> int | None:
    return (abs(a) % abs(b) if a >= 0 else -(abs(a) % abs(b))) if b else None


def _divides(node: Node, a: KnownBits, b: KnownBits) -> bool:
    return b.one != 0


ADD = _wrapping("add", operator.add, known_bits.add, 0)
SUB = _wrapping("sub", operator.sub, known_bits.sub, 0)
MUL = _wrapping("mul", operator.mul, known_bits.mul, 1)
AND = _bitwise("and", operator.and_, known_bits.and_, -1)
OR = _bitwise("or", operator.or_, known_bits.or_, 0)
XOR = _bitwise("xor", operator.xor, known_bits.xor, 0)
MULHU = Op("mulhu", lambda n, a, b: a * b >> n.type.bits, on_known(known_bits.mulhu), commutes=True)
MULHS = Op(
    "mulhs",
    lambda n, a, b: signed(a, n.type.bits) * signed(b, n.type.bits) >> n.type.bits,
    on_known(known_bits.mulhs),
    commutes=True,
)
UDIV = Op("udiv", on_unsigned(_quotient), on_known(known_bits.udiv), identity=1, is_safe=_divides)
SDIV = Op("sdiv", on_signed(_quotient), identity=1, is_safe=_divides)
UREM = Op("urem", on_unsigned(_remainder), on_known(known_bits.urem), is_safe=_divides)
SREM = Op("srem", on_signed(_remainder), on_known(known_bits.srem), is_safe=_divides)
UMIN = Op("umin", on_unsigned(min), on_known(known_bits.umin), commutes=True, identity=-1)
UMAX = Op("umax", on_unsigned(max), on_known(known_bits.umax), commutes=True, identity=0)
SMIN = Op("smin", on_signed(min), on_known(known_bits.smin), commutes=True)
SMAX = Op("smax", on_signed(max), on_known(known_bits.smax), commutes=True)
ABS = Op("abs", on_signed(abs), on_known(known_bits.abs_))


def _monotonic(name: str, is_signed: bool, function: Callable[[int, int], int]) -> Op:
    """Saturates a function that rises with its first operand, and is monotonic in its second."""

    def lane(n: Node, a: int, b: int) -> int:
        if is_signed:
            a, b = signed(a, n.type.bits), signed(b, n.type.bits)
        return saturate(function(a, b), n.type.bits, is_signed)

    def carry(n: Node, a: KnownBits, b: KnownBits) -> KnownBits:
        xs, ys = ((k.smin, k.smax) if is_signed else (k.umin, k.umax) for k in (a, b))
        corners = [function(x, y) for x in xs for y in ys]
        return known_bits.clamped(a.bits, min(corners), max(corners), is_signed)

    commutes, identity = function(1, 3) == function(3, 1), 0 if function(4, 0) == 4 else None
    return Op(name, lane, carry, commutes=commutes, identity=identity)


UADDSAT = _monotonic("uaddsat", False, operator.add)
SADDSAT = _monotonic("saddsat", True, operator.add)
USUBSAT = _monotonic("usubsat", False, operator.sub)
SSUBSAT = _monotonic("ssubsat", True, operator.sub)
AVGFLOORU = _monotonic("avgflooru", False, lambda a, b: (a + b) >> 1)
AVGFLOORS = _monotonic("avgfloors", True, lambda a, b: (a + b) >> 1)
AVGCEILU = _monotonic("avgceilu", False, lambda a, b: (a + b + 1) >> 1)
AVGCEILS = _monotonic("avgceils", True, lambda a, b: (a + b + 1) >> 1)
ABDU = Op(
    "abdu",
    on_unsigned(lambda a, b: abs(a - b)),
    lambda n, a, b: known_bits.between(a.bits, 0, max(a.umax - b.umin, b.umax - a.umin)),
    commutes=True,
)
ABDS = Op(
    "abds",
    on_signed(lambda a, b: abs(a - b)),
    lambda n, a, b: known_bits.between(a.bits, 0, max(a.smax - b.smin, b.smax - a.smin)),
    commutes=True,
)


# Shifts and bit counts.
def _shift(name: str, shift: Callable[[int, int, int], int], carry: Callable[..., KnownBits]) -> Op:
    return Op(
        name,
        lambda n, a, amount: shift(a, amount, n.type.bits) if amount < n.type.bits else None,
        on_known(carry),
        identity=0,
        is_safe=lambda n, a, amount: amount.umax < a.bits,
    )


def _funnel_left(n: Node, high: int, low: int, amount: int) -> int:
    return (high << n.type.bits | low) << amount % n.type.bits >> n.type.bits


def _funnel_right(n: Node, high: int, low: int, amount: int) -> int:
    return (high << n.type.bits | low) >> amount % n.type.bits


def _reverse(value: int, bits: int, unit: int) -> int:
    return sum((value >> low & ones(unit)) << (bits - unit - low) for low in range(0, bits, unit))


def _reversal(name: str, unit: int) -> Op:
    return Op(
        name,
        lambda n, a: _reverse(a, n.type.bits, unit),
        lambda n, a: KnownBits(
            a.bits, _reverse(a.zero, a.bits, unit), _reverse(a.one, a.bits, unit)
        ),
        lambda n, index, demanded: _reverse(demanded, n.type.bits, unit),
    )


def _count(name: str, count: Callable[[int, int], int]) -> Op:
    """Setting more bits moves such a count one way only."""
    return Op(
        name,
        lambda n, a: count(a, n.type.bits),
        lambda n, a: known_bits.between(
            a.bits, *sorted((count(a.umin, a.bits), count(a.umax, a.bits)))
        ),
    )


SHL = _shift("shl", lambda a, amount, bits: a << amount, known_bits.shl)
SRL = _shift("srl", lambda a, amount, bits: a >> amount, known_bits.srl)
SRA = _shift("sra", lambda a, amount, bits: signed(a, bits) >> amount, known_bits.sra)
FSHL = Op("fshl", _funnel_left)
FSHR = Op("fshr", _funnel_right)
ROTL = Op("rotl", lambda n, a, amount: _funnel_left(n, a, a, amount), identity=0)
BSWAP = _reversal("bswap", 8)
BITREVERSE = _reversal("bitreverse", 1)
CTPOP = _count("ctpop", lambda a, bits: a.bit_count())
CTLZ = _count("ctlz", lambda a, bits: bits - a.bit_length())
CTTZ = _count("cttz", lambda a, bits: (a & -a).bit_length() - 1 if a else bits)


# Changing width.
def _low_bits_and_sign(bits: int, demanded: int) -> int:
    return demanded & ones(bits) | bool(demanded >> bits) << (bits - 1)


def _saturating_truncation(name: str, from_signed: bool, to_signed: bool) -> Op:
    def lane(n: Node, a: int) -> int:
        return saturate(signed(a, source_bits(n)) if from_signed else a, n.type.bits, to_signed)

    def carry(n: Node, a: KnownBits) -> KnownBits:
        low, high = (a.smin, a.smax) if from_signed else (a.umin, a.umax)
        return known_bits.clamped(n.type.bits, low, high, to_signed)

    return Op(name, lane, carry)


TRUNCATE = _copy("truncate")
ZERO_EXTEND = _copy("zero_extend")
ANY_EXTEND = Op(
    "any_extend", lambda n, a: a, lambda n, a: known_bits.any_extend(a, n.type.bits), same_bits
)
SIGN_EXTEND = Op(
    "sign_extend",
    on_signed(lambda a: a),
    lambda n, a: known_bits.sign_extend(a, n.type.bits),
    lambda n, index, demanded: _low_bits_and_sign(source_bits(n), demanded),
)
SIGN_EXTEND_INREG = Op(
    "sign_extend_inreg",
    lambda n, a: signed(a & ones(n.immediate), n.immediate),
    lambda n, a: known_bits.sign_extend(known_bits.truncate(a, n.immediate), a.bits),
    lambda n, index, demanded: _low_bits_and_sign(n.immediate, demanded),
)
TRUNCATE_SSAT_S = _saturating_truncation("truncate_ssat_s", True, True)
TRUNCATE_SSAT_U = _saturating_truncation("truncate_ssat_u", True, False)
TRUNCATE_USAT_U = _saturating_truncation("truncate_usat_u", False, False)
ASSERT_ZEXT = Op(
    "AssertZext",
    lambda n, a: None if a >> n.immediate else a,
    lambda n, a: known_bits.zero_extend(known_bits.truncate(a, n.immediate), a.bits),
    is_safe=lambda n, a: a.fits_unsigned(n.immediate),
)
ASSERT_SEXT = Op(
    "AssertSext",
    lambda n, a: (
        a if signed(a & ones(n.immediate), n.immediate) == signed(a, n.type.bits) else None
    ),
    SIGN_EXTEND_INREG.known,
    is_safe=lambda n, a: a.fits_signed(n.immediate),
)


# Comparing and choosing. True is 1 in a scalar, and all ones in a vector's lane.
def _compare(n: Node, a: int, b: int) -> int:
    bits = source_bits(n)
    if n.operands[0].type.is_float:
        holds = conditions.holds_for_floats(
            n.condition, floats.decode(a, bits), floats.decode(b, bits)
        )
    else:
        holds = conditions.holds_for_integers(n.condition, a, b, bits)
    return -holds if n.type.is_vector else int(holds)


def _known_compare(n: Node, a: KnownBits, b: KnownBits) -> KnownBits:
    true = -1 if n.type.is_vector else 1
    outcome = None if n.operands[0].type.is_float else known_bits.decide(n.condition, a, b)
    if outcome is None:
        return known_bits.between(n.type.bits, min(0, true), max(0, true))
    return known_bits.constant(n.type.bits, true * outcome)


def _compared_bits(n: Node, index: int, demanded: int) -> int:
    x, y = n.operands
    if index or x.type.is_float or y.op is not CONSTANT:
        return -1
    threshold = {"slt": 0, "sgt": y.type.mask}.get(n.condition)
    return x.type.sign_bit if y.constant == (threshold, 0, 0) else -1


def _known_choice(n: Node, condition: KnownBits, a: KnownBits, b: KnownBits) -> KnownBits:
    return a if condition.one else known_bits.either(a, b) if condition.umax else b


def _chosen_bits(node: Node, index: int, demanded: int) -> int:
    return demanded if index else -1


def every_lane(node: Node, lane: int) -> list[tuple[int, int]]:
    return [(0, source) for source in range(node.operands[0].type.lanes)]


def _reduce(n: Node, *lanes: int) -> int | None:
    total, combine = lanes[0], n.reduction.lane
    assert combine is not None
    for lane in lanes[1:]:
        combined = combine(n, total, lane)
        assert combined is not None, "no reduction makes poison"
        total = combined & n.type.lane_mask
    return total


SETCC = Op("setcc", _compare, _known_compare, _compared_bits)
SELECT = Op("select", lambda n, c, a, b: a if c else b, _known_choice, _chosen_bits, selects=True)
VSELECT = Op("vselect", SELECT.lane, _known_choice, _chosen_bits, selects=True)
"""Each lane of the condition must be all zeros or all ones."""
SIGN_MASK = Op(
    "sign_mask",
    lambda n, *lanes: sum(lane >> (source_bits(n) - 1) << i for i, lane in enumerate(lanes)),
    lambda n, *lanes: known_bits.between(n.type.bits, 0, ones(len(lanes))),
    lambda n, index, demanded: n.operands[0].type.sign_bit,
    every_lane,
)
"""The sign bits of a vector's lanes, side by side in a scalar."""
BIT_LANES = Op(
    "bit_lanes",
    picks=lambda n: Picks(1, [bit // n.type.bits for bit in range(n.type.size)]),
)
"""The way back: each lane is filled with one bit of a scalar."""
VECREDUCE = Op("vecreduce", _reduce, reads=every_lane)
"""Combines the lanes, in any order, with the operation in its attribute."""


# Floating point. A half is carried as its 16 bits, and converted to be worked on.
def _to_integer(is_signed: bool, saturates: bool) -> Callable[[Node, int], int | None]:
    """A saturating conversion has the width that it saturates to as its attribute."""

    def lane(n: Node, a: int) -> int | None:
        number = floats.decode(a, source_bits(n))
        if math.isnan(number):
            return 0 if saturates else None
        whole = int(number) if math.isfinite(number) else int(math.copysign(1, number)) << 2048
        limited = saturate(whole, n.immediate if saturates else n.type.bits, is_signed)
        return limited if saturates or limited == whole else None

    return lane


FADD = Op("fadd", on_floats(operator.add), commutes=True)
FSUB = Op("fsub", on_floats(operator.sub))
FMUL = Op("fmul", on_floats(operator.mul), commutes=True)
FDIV = Op("fdiv", on_floats(floats.divide))
FREM = Op("frem", on_floats(floats.remainder))
FMA = Op("fma", lambda n, a, b, c: floats.fused_multiply_add(a, b, c, n.type.bits))
FSQRT = Op("fsqrt", on_floats(floats.square_root))
FNEG = Op("fneg", lambda n, a: a ^ n.type.sign_bit)
FABS = Op("fabs", lambda n, a: a & ~n.type.sign_bit)
FCOPYSIGN = Op("fcopysign", lambda n, a, b: a & ~n.type.sign_bit | b & n.type.sign_bit)
# Their attribute is true where neither operand can be NaN.
FMINNUM = Op("fminnum", on_floats(floats.minimum_number), commutes=True)
FMAXNUM = Op("fmaxnum", on_floats(lambda x, y: -floats.minimum_number(-x, -y)), commutes=True)
FMINIMUM = Op("fminimum", on_floats(floats.minimum), commutes=True)
FMAXIMUM = Op("fmaximum", on_floats(lambda x, y: -floats.minimum(-x, -y)), commutes=True)
FFLOOR = Op("ffloor", on_floats(floats.rounding(math.floor)))
FCEIL = Op("fceil", on_floats(floats.rounding(math.ceil)))
FTRUNC = Op("ftrunc", on_floats(floats.rounding(math.trunc)))
FROUND = Op("fround", on_floats(floats.rounding(floats.half_away_from_zero)))
FROUNDEVEN = Op("froundeven", on_floats(floats.rounding(round)))
FP_EXTEND = Op("fp_extend", on_floats(float))
FP_ROUND = Op("fp_round", on_floats(float))
FP16_TO_FP = Op("fp16_to_fp", lambda n, a: floats.encode(floats.decode(a & 0xFFFF, 16), 32))
FP_TO_FP16 = Op("fp_to_fp16", lambda n, a: floats.encode(floats.decode(a, source_bits(n)), 16))
SINT_TO_FP = Op(
    "sint_to_fp", lambda n, a: floats.from_ratio(signed(a, source_bits(n)), 1, n.type.bits)
)
UINT_TO_FP = Op("uint_to_fp", lambda n, a: floats.from_ratio(a, 1, n.type.bits))
FP_TO_SINT = Op("fp_to_sint", _to_integer(True, False), is_safe=never_safe)
FP_TO_UINT = Op("fp_to_uint", _to_integer(False, False), is_safe=never_safe)
FP_TO_SINT_SAT = Op("fp_to_sint_sat", _to_integer(True, True))
FP_TO_UINT_SAT = Op("fp_to_uint_sat", _to_integer(False, True))

INFIX = {
    "+": ADD,
    "-": SUB,
    "*": MUL,
    "&": AND,
    "|": OR,
    "^": XOR,
    "<<": SHL,
    ">>": SRL,
    "sra": SRA,
}
MASKED_LOADS = (MLOAD, MGATHER, EXPAND_LOAD)
MASKED_STORES = (MSTORE, MSCATTER, COMPRESS_STORE)
SHIFTS = (SHL, SRL, SRA)
LOGIC = (AND, OR, XOR)
DIVISIONS = (UDIV, SDIV, UREM, SREM)
EXTENSIONS = (ZERO_EXTEND, SIGN_EXTEND, ANY_EXTEND)
