"""The operations that only x86 has."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence

from dag import floats, known_bits, ops
from dag.analysis.pattern_match import constant_lanes
from dag.analysis.value_tracking import known_lanes
from dag.known_bits import KnownBits
from dag.node import COMPUTED, UNDEF, ZERO, Bits, Node, Op, in_namespace
from dag.ops import on_signed, saturate, source_bits
from dag.state import State, branch_if
from dag.types import ones, signed
from x86.registers import XMM, ZMM

Reads = list[tuple[int, int]]


declare = in_namespace("X86ISD", Op)


def _groups(node: Node, lane: int) -> Reads:
    """The narrower lanes of each operand that lie where this lane does."""
    ratio = node.operands[0].type.lanes // node.type.lanes
    return [(i, lane * ratio + k) for i in range(len(node.operands)) for k in range(ratio)]


def _in_half(node: Node, lane: int) -> tuple[int, int, int]:
    """For a horizontal operation: the operand, the 128-bit half, and the place within it."""
    each = 64 // node.type.bits
    return lane // each % 2, lane // (2 * each), lane % each


def _packed(node: Node, lane: int) -> Reads:
    operand, half, place = _in_half(node, lane)
    return [(operand, half * 64 // node.type.bits + place)]


def _pair(node: Node, lane: int) -> Reads:
    operand, half, place = _in_half(node, lane)
    first = half * XMM // node.type.bits + 2 * place
    return [(operand, first), (operand, first + 1)]


# Multiplying.
def _low_half(node: Node, index: int, demanded: int) -> int:
    return ones(32)


def _known_product(extend: Callable[[KnownBits, int], KnownBits]) -> Callable[..., KnownBits]:
    return lambda n, *lanes: known_bits.mul(
        *(extend(known_bits.truncate(k, 32), 64) for k in lanes)
    )


def _known_dot(n: Node, *lanes: KnownBits) -> KnownBits:
    a0, a1, b0, b1 = (known_bits.sign_extend(lane, 32) for lane in lanes)
    return known_bits.add(known_bits.mul(a0, b0), known_bits.mul(a1, b1))


PMULUDQ = declare(
    "PMULUDQ",
    lambda n, a, b: (a & ones(32)) * (b & ones(32)),
    _known_product(known_bits.zero_extend),
    _low_half,
    commutes=True,
)
PMULDQ = declare(
    "PMULDQ",
    lambda n, a, b: signed(a & ones(32), 32) * signed(b & ones(32), 32),
    _known_product(known_bits.sign_extend),
    _low_half,
    commutes=True,
)
VPMADDWD = declare(
    "VPMADDWD",
    on_signed(lambda a0, a1, b0, b1: a0 * b0 + a1 * b1),
    _known_dot,
    reads=_groups,
    commutes=True,
)
VPMADDUBSW = declare(
    "VPMADDUBSW",
    lambda n, a0, a1, b0, b1: saturate(a0 * signed(b0, 8) + a1 * signed(b1, 8), 16, True),
    reads=_groups,
)
MULHRS = declare("MULHRS", on_signed(lambda a, b: a * b + 0x4000 >> 15), commutes=True)
PSADBW = declare(
    "PSADBW",
    lambda n, *lanes: sum(abs(a - b) for a, b in zip(lanes[:8], lanes[8:])),
    lambda n, *lanes: known_bits.between(
        64, 0, sum(max(a.umax, b.umax) for a, b in zip(lanes[:8], lanes[8:]))
    ),
    reads=_groups,
    commutes=True,
)
PSIGN = declare("PSIGN", on_signed(lambda a, b: a * ((b > 0) - (b < 0))))


# Packing, and horizontal operations.
def _pack(name: str, like: Op) -> Op:
    def moves(node: Node) -> Sequence[int] | None:
        """Where nothing saturates, it only picks. A lane that lies about that is poison."""
        fits = KnownBits.fits_signed if like is ops.TRUNCATE_SSAT_S else KnownBits.fits_unsigned
        lanes, width, mask = list(map(known_lanes, node.operands)), node.type.bits // 8, []
        for lane in range(node.type.lanes):
            [(operand, source)] = _packed(node, lane)
            start = operand * node.type.bytes + 2 * width * source
            only_picks = fits(lanes[operand][source], node.type.bits)
            mask += [start + byte if only_picks else COMPUTED for byte in range(width)]
        return mask if max(mask) >= 0 else None

    return declare(name, like.lane, like.known, reads=_packed, moves=moves)


def _horizontal(name: str, like: Op) -> Op:
    return declare(name, like.lane, like.known, reads=_pair)


PACKSS, PACKUS = _pack("PACKSS", ops.TRUNCATE_SSAT_S), _pack("PACKUS", ops.TRUNCATE_SSAT_U)
HADD, HSUB = _horizontal("HADD", ops.ADD), _horizontal("HSUB", ops.SUB)
HADDS, HSUBS = _horizontal("HADDS", ops.SADDSAT), _horizontal("HSUBS", ops.SSUBSAT)
FHADD, FHSUB = _horizontal("FHADD", ops.FADD), _horizontal("FHSUB", ops.FSUB)
HORIZONTAL = (PACKSS, PACKUS, HADD, HSUB, HADDS, HSUBS, FHADD, FHSUB)
VPHADD = declare("VPHADD", on_signed(lambda *lanes: sum(lanes)), reads=_groups)
VPHADDU = declare(
    "VPHADDU",
    lambda n, *lanes: sum(lanes),
    lambda n, *lanes: known_bits.between(n.type.bits, 0, sum(lane.umax for lane in lanes)),
    reads=_groups,
)
VPHSUB = declare("VPHSUB", on_signed(operator.sub), reads=_groups)
PHMINPOS = declare(
    "PHMINPOS",
    lambda n, *lanes: min(lanes) | lanes.index(min(lanes)) << 16 if len(lanes) > 1 else 0,
    reads=lambda n, lane: [(0, 0)] if lane else ops.every_lane(n, 0),
)


# Shifts. Counts past the width are defined.
def _shifts(like: Op) -> tuple[Op, Op]:
    def lane(n: Node, a: int, count: int) -> int | None:
        assert like.lane is not None
        if count >= n.type.bits and like is not ops.SRA:
            return 0
        return like.lane(n, a, min(count, n.type.bits - 1))

    def carry(n: Node, a: KnownBits, count: KnownBits) -> KnownBits:
        assert like.known is not None
        any_count = like.known(n, a, KnownBits(a.bits))
        return (
            any_count
            if like is ops.SRA
            else known_bits.either(any_count, known_bits.constant(a.bits, 0))
        )

    name = f"V{like.name.upper()}"
    return declare(name, lane, carry, reads=lambda n, i: [(0, i), (1, 0)]), declare(
        name + "V", lane, carry
    )


def _two_way_shift(name: str, is_signed: bool) -> Op:
    """Left for a positive count in the low byte, and right for a negative one.

    All of the count is demanded, since the references differ on whether the rest of it matters.
    """

    def lane(n: Node, a: int, count: int) -> int:
        count, a = signed(count & 255, 8), signed(a, n.type.bits) if is_signed else a
        return a << count % n.type.bits if count >= 0 else a >> -count % n.type.bits

    return declare(name, lane)


SHIFT_ALL_BY, SHIFT_EACH_BY = (
    dict(zip(ops.SHIFTS, kind)) for kind in zip(*map(_shifts, ops.SHIFTS))
)
"""By the low 64 bits of the second operand, and lane by lane."""
VPSHL, VPSHA = _two_way_shift("VPSHL", False), _two_way_shift("VPSHA", True)


# Shuffles that a vector steers. The last operand does.
def steered(name: str, span: int, choose: Callable[[Node, int], int]) -> Op:
    """`choose` goes from the node and a selector to an index into `span` bits of each other
    operand, or to ZERO."""

    def reads(n: Node, lane: int) -> Reads:
        each, last = min(span, n.type.size) // n.type.bits, len(n.operands) - 1
        first = lane - lane % each
        return [(last, lane), *((i, first + k) for i in range(last) for k in range(each))]

    def lane(n: Node, selector: int, *lanes: int) -> int:
        index = choose(n, selector)
        return 0 if index == ZERO else lanes[index % len(lanes)]

    def moves(n: Node) -> Sequence[int] | None:
        selectors, width = constant_lanes(n.operands[-1]), n.type.bits // 8
        if selectors is None:
            return None
        mask = []
        for position, selector in enumerate(selectors):
            index = UNDEF if selector is None else choose(n, selector)
            sources = reads(n, position)[1:]
            operand, source = sources[index % len(sources)]
            start = operand * n.type.bytes + source * width
            mask += [index if index < 0 else start + byte for byte in range(width)]
        return mask

    return declare(name, lane, reads=reads, moves=moves)


def _within_half(node: Node, selector: int) -> int:
    """Where the attribute has bit 1, a lane is cleared unless its bit 3 equals that one's bit 0."""
    mode = 0 if node.attr is None else node.immediate
    return ZERO if mode & 2 and (selector >> 3 ^ mode) & 1 else selector >> (node.type.bits == 64)


PSHUFB = steered("PSHUFB", XMM, lambda n, selector: ZERO if selector & 128 else selector)
VPERMILPV = steered("VPERMILPV", XMM, _within_half)
VPERMV = steered("VPERMV", ZMM, lambda n, selector: selector)
VPERMIL2 = steered("VPERMIL2", XMM, _within_half)


def transform_byte(byte: int, selector: int) -> int:
    """What the top three bits of a `vpperm` selector do to the byte that it picks."""
    results = (byte, int(f"{byte:08b}"[::-1], 2), 0, -(byte >> 7))
    return (results[selector >> 6] ^ -(selector >> 5 & 1)) & 255


def _plain_bytes(node: Node) -> Sequence[int] | None:
    selectors = constant_lanes(node.operands[2])
    if selectors is None or any((x or 0) & 0x60 for x in selectors):
        return None
    return [UNDEF if x is None else ZERO if x & 128 else x for x in selectors]


VPPERM = declare(
    "VPPERM",
    lambda n, selector, *lanes: transform_byte(lanes[selector & 31], selector),
    reads=VPERMIL2.reads,
    moves=_plain_bytes,
)
STEERED = (PSHUFB, VPERMILPV, VPERMV, VPERMIL2, VPPERM)
VPCMOV = declare(
    "VPCMOV",
    lambda n, mask, a, b: a & mask | b & ~mask,
    lambda n, mask, a, b: known_bits.either(a, b)._replace(copies=1),
    ops.same_bits,
    bitwise=True,
)
BLENDV = declare(
    "BLENDV",
    lambda n, mask, a, b: a if mask & n.type.sign_bit else b,
    lambda n, mask, a, b: known_bits.either(a, b),
    lambda n, index, demanded: demanded if index else n.type.sign_bit,
    selects=True,
)
BROADCAST = declare("VBROADCAST", lambda n, a: a, reads=lambda n, lane: [(0, 0)])
"""Of a scalar, for the sake of the forms that load it."""


# Floating point.
def _extreme(name: str, relation: Callable[[float, float], bool]) -> Op:
    """The second operand wins unless the relation holds."""
    return declare(
        name, lambda n, a, b: a if relation(*(floats.decode(x, n.type.bits) for x in (a, b))) else b
    )


def _to_integer(name: str, rounding: Callable[[float], int]) -> Op:
    """Out of range, it gives the least integer."""

    def lane(n: Node, a: int) -> int:
        number = floats.decode(a, source_bits(n))
        whole = rounding(number) if math.isfinite(number) else n.type.sign_bit
        return whole if abs(whole) < n.type.sign_bit else n.type.sign_bit

    return declare(name, lane)


def _add_or_subtract(n: Node, a: int, b: int, *odd: int) -> int | None:
    function = (ops.FADD if odd else ops.FSUB).lane
    assert function is not None
    return function(n, a, b)


def _fused(name: str, negates: bool, subtracts: bool, alternates: bool = False) -> Op:
    """If it alternates, the odd lanes do the opposite with the addend."""

    def lane(n: Node, a: int, b: int, c: int, *odd: int) -> int:
        sign = n.type.sign_bit
        a, c = a ^ sign * negates, c ^ sign * (subtracts != bool(odd))
        return floats.fused_multiply_add(a, b, c, n.type.bits)

    return declare(name, lane, reads=_marking_odd_lanes if alternates else None)


def _marking_odd_lanes(node: Node, lane: int) -> Reads:
    """An odd lane reads one value more, by which the operation knows it."""
    return [(index, lane) for index in range(len(node.operands))] + [(0, lane)] * (lane % 2)


def in_low_lane(name: str, function: Callable[..., int | None] | None, first: int = 0) -> Op:
    """Keeps the upper lanes of operand 0. The low lane reads operands `first` and 1."""
    assert function is not None
    return declare(
        name,
        lambda n, a, *b: function(n, a, *b) if b else a,
        reads=lambda n, lane: [(0, lane)] if lane else [(first, 0), (1, 0)],
    )


ON_FIRST_LANE = {
    op: in_low_lane(f"{op.name.upper()}S", op.lane)
    for op in (ops.FADD, ops.FSUB, ops.FMUL, ops.FDIV)
}
FMIN, FMAX = _extreme("FMIN", operator.lt), _extreme("FMAX", operator.gt)
CVTTP2SI, CVTP2SI = _to_integer("CVTTP2SI", math.trunc), _to_integer("CVTP2SI", round)
ADDSUB = declare("ADDSUB", _add_or_subtract, reads=_marking_odd_lanes)
FMSUB, FNMADD = _fused("FMSUB", False, True), _fused("FNMADD", True, False)
FNMSUB = _fused("FNMSUB", True, True)
FMADDSUB, FMSUBADD = _fused("FMADDSUB", False, True, True), _fused("FMSUBADD", False, False, True)
FUSED = (ops.FMA, FMSUB, FNMADD, FNMSUB, FMADDSUB, FMSUBADD)
"""Bit 0 of the place of each negates the addend, and in the first four, bit 1 the product."""

# Flags, and what reads them.
CARRY, IS_ZERO, LESS, PARITY = 1, 2, 4, 8
_CONDITIONS = {"b": CARRY, "e": IS_ZERO, "l": LESS, "p": PARITY, "be": 3, "le": 6}
_OPPOSITES = {"b": "ae", "e": "ne", "l": "ge", "p": "np", "be": "a", "le": "g"}
OPPOSITES = _OPPOSITES | {opposite: name for name, opposite in _OPPOSITES.items()}


def holds(condition: str, flags: int) -> bool:
    if condition in _CONDITIONS:
        return bool(flags & _CONDITIONS[condition])
    return not flags & _CONDITIONS[OPPOSITES[condition]]


def _compare(n: Node, a: int, b: int) -> int:
    bits = source_bits(n)
    if not n.operands[0].type.is_float:
        return CARRY * (a < b) | IS_ZERO * (a == b) | LESS * (signed(a, bits) < signed(b, bits))
    x, y = floats.decode(a, bits), floats.decode(b, bits)
    return (
        CARRY | IS_ZERO | PARITY
        if math.isnan(x) or math.isnan(y)
        else CARRY * (x < y) | IS_ZERO * (x == y)
    )


def _test(name: str, bits_of: Callable[[Node], int]) -> Op:
    def lane(n: Node, *lanes: int) -> int:
        pairs, bits = list(zip(lanes[::2], lanes[1::2])), bits_of(n)
        shared, missing = (any((a ^ flip) & b & bits for a, b in pairs) for flip in (0, -1))
        return IS_ZERO * (not shared) | CARRY * (not missing)

    return declare(
        name,
        lane,
        demands=lambda n, index, _: bits_of(n),
        reads=lambda n, _: [(i, k) for k in range(n.operands[0].type.lanes) for i in (0, 1)],
    )


CMP = declare("CMP", _compare)
PTEST, TESTP = _test("PTEST", lambda n: -1), _test("TESTP", lambda n: n.operands[0].type.sign_bit)
SETCC = declare(
    "SETCC",
    lambda n, flags: holds(n.condition, flags),
    lambda n, _: known_bits.between(n.type.bits, 0, 1),
)
SETCC_BYTE = declare(
    "SETCC_BYTE", SETCC.lane, lambda n, _: KnownBits(n.type.bits, 0xFE), garbage=~255
)
"""Leaves garbage above the low byte."""
SETCC_CARRY = declare(
    "SETCC_CARRY",
    lambda n, flags: -(flags & CARRY),
    lambda n, _: known_bits.between(n.type.bits, -1, 0),
)
PARITY_OF = declare(
    "PARITY",
    lambda n, a: PARITY * ((a & ones(n.immediate)).bit_count() % 2 == 0),
    demands=lambda n, index, _: ones(n.immediate),
)
"""Of the low 8 or 16 bits."""
CMOV = declare(
    "CMOV",
    lambda n, flags, a, b: a if holds(n.condition, flags) else b,
    lambda n, flags, a, b: known_bits.either(a, b),
    lambda n, index, demanded: demanded if index else -1,
    selects=True,
)
BRCOND = declare("BRCOND", effect=branch_if(holds))
BSR = declare("BSR", lambda n, default, a: a.bit_length() - 1 if a else default)
BSF = declare("BSF", lambda n, default, a: (a & -a).bit_length() - 1 if a else default)


def _push(node: Node, state: State, address: Bits) -> None:
    state.write("st1", state.registers.get("st0", Bits(0)))
    state.write("st0", state.load(range(address.value, address.value + node.access.bytes)))


FLD = declare("FLD", effect=_push)
"""Pushes a result onto the x87 stack, from memory."""
