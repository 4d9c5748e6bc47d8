"""The `llvm.aarch64.neon` intrinsics, and the checksums of `llvm.aarch64`."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

import bv
from bv import Rounding, Term
from difftest.prove.behaviour import Datum, Lane
from difftest.prove.ir import accesses, float_bits, floats, integers, lanes
from difftest.prove.ir.context import Context, Operation, lanewise, sized
from difftest.prove.ir.floats import per_lane
from difftest.prove.ir.lanes import Row, apply, deinterleaved, each, flat, groups, immediate
from difftest.prove.ir.vectors import replaced
from difftest.prove.ir.xop import long_sums

_ROUNDINGS: dict[str, Rounding] = {
    "a": "round",
    "m": "floor",
    "n": "roundeven",
    "p": "ceil",
    "z": "trunc",
}


def _shift_right(is_signed: bool, rounds: bool, a: Term, count: Term) -> Term:
    """Rounding adds the last bit that was shifted out, which cannot overflow."""
    name = "ashr" if is_signed else "lshr"
    moved = integers.shifted(name, a, count)
    if not rounds:
        return moved
    last = integers.shifted(name, bv.concat([bv.FALSE, a]), count)[0]
    return moved + bv.zext(last, a.width)


def _shift(is_signed: bool, rounds: bool, limits: str, a: Term, count: Term) -> Term:
    """Left by the count's low byte, or right if that is negative. It saturates to `limits`."""
    count = count[:8]
    left, right = a << count, _shift_right(is_signed, rounds, a, -count)
    if limits:
        fits = bv.eq(integers.shifted("ashr" if limits == "s" else "lshr", left, count), a)
        fits &= bv.ult(count, a.width) | bv.eq(a, 0)
        limit = bv.repeat(~a[-1], a.width) ^ 1 << (a.width - 1) if limits == "s" else -1
        left = bv.select(fits, left, limit)
    found = bv.select(count[-1], right, left)
    return bv.select(a[-1], 0, found) if is_signed and limits == "u" else found


def _narrow(signs: str, rounds: bool, width: int, a: Term, count: Term | None = None) -> Term:
    """`signs` says how the operand is read, and to what range it saturates, if any."""
    a = a if count is None else _shift_right(signs[0] == "s", rounds, a, count)
    return bv.saturate(a, width, signs[0] == "s", signs[1] == "s") if signs[1:] else a[:width]


def _mixed_sum(is_signed: bool, a: Term, b: Term) -> Term:
    whole = bv.extend(a, a.width + 2, is_signed) + bv.extend(b, a.width + 2, not is_signed)
    return bv.saturate(whole, a.width, True, is_signed)


def _doubled_high(
    rounds: bool, a: Term, b: Term, addend: Term | None = None, sign: int = 1
) -> Term:
    width = a.width
    product = integers.long_product("ss", 2 * width, a, b) * sign
    high = bv.sext((product + (rounds << (width - 2)))[width - 1 :], width + 2)
    return bv.saturate(
        high if addend is None else high + bv.sext(addend, width + 2), width, True, True
    )


def _doubled_product(width: int, a: Term, b: Term) -> Term:
    product = integers.long_product("ss", width, a, b)
    return bv.add_saturated(product, product, True)


def _shift_and_insert(name: str, a: Term, b: Term, count: Term) -> Term:
    inserted = integers.shifted(name, bv.constant(-1, a.width), count)
    return a & ~inserted | integers.shifted(name, b, count)


def _leading_sign_bits(a: Term) -> Term:
    return bv.zext(bv.leading_zeros(a[1:] ^ a[:-1]), a.width)


def _by_lane(operation: Operation) -> Operation:
    return lambda at, a, b, lane: operation(at, a, (b[immediate(lane)],))


def _pairwise(operation: Operation) -> Operation:
    """Combines neighbours: those of `a`, then those of `b`."""
    return lambda at, a, b: operation(at, *deinterleaved(a + b))


def _dot_product(signs: str, at: Context, total: Row, a: Row, b: Row) -> Row:
    products = each(partial(integers.long_product, signs, 32), a, b)
    return each(lambda *terms: bv.total(terms), total, *deinterleaved(products, 4))


def _across(combine: integers.Binary, widening: str, at: Context, row: Row) -> Row:
    """LLVM returns a narrow result as an i32, and does not extend it in any one way."""

    def formula(*terms: Term) -> Term:
        width = min(terms[0].width * (2 if widening else 1), at.width)
        found = reduce(combine, [bv.extend(x, width, widening == "s") for x in terms])
        if not (spare := at.width - width):
            return found
        return bv.concat([found, at.run.choose(bv.constant(0, spare), bv.repeat(found[-1], spare))])

    return (apply(formula, *row),)


def _look_up(at: Context, others: Row, *rows: Row) -> Row:
    table = flat(rows[:-1])
    return tuple(lanes.look_up(table, index, other) for index, other in zip(rows[-1], others))


def _compare_sizes(predicate: str, width: int, a: Term, b: Term) -> Term:
    return bv.repeat(float_bits.compare(predicate, bv.fabs(a), bv.fabs(b)), width)


def _is_zero_times_infinity(a: Term, b: Term) -> Term:
    return bv.is_zero(a) & bv.is_infinite(b) | bv.is_infinite(a) & bv.is_zero(b)


def _extended_product(a: Term, b: Term) -> Term:
    two = bv.concat([float_bits.small(2, a.width)[:-1], a[-1] ^ b[-1]])
    return bv.select(_is_zero_times_infinity(a, b), two, bv.fmul(a, b))


def _reciprocal_step(a: Term, b: Term) -> Term:
    two = float_bits.small(2, a.width)
    return bv.select(_is_zero_times_infinity(a, b), two, bv.fma(bv.fneg(a), b, two))


def _root_step(a: Term, b: Term) -> Term:
    """Halving the larger factor is exact, unless both are too small to matter."""
    one, two, three = (float_bits.small(n, a.width) for n in (1, 2, 3))
    is_larger = bv.flt(bv.fabs(b), bv.fabs(a))
    halved = bv.fmul(bv.select(is_larger, a, b), bv.fdiv(one, two))
    found = bv.fma(bv.fneg(halved), bv.select(is_larger, b, a), bv.fdiv(three, two))
    return bv.select(_is_zero_times_infinity(a, b), bv.fdiv(three, two), found)


def _to_integer(is_signed: bool, rounding: Rounding, width: int, a: Term) -> Term:
    return bv.to_int(float_bits.rounded(rounding, a), width, is_signed)


def _to_fixed(is_signed: bool, width: int, a: Term, fraction: Term) -> Term:
    scaled = bv.fmul(float_bits.resized(a, 64), float_bits.power_of_two(fraction))
    return bv.to_int(scaled, width, is_signed)


def _from_fixed(is_signed: bool, width: int, a: Term, fraction: Term) -> Term:
    """Only a half could overflow before it is scaled, or round again after."""
    whole = bv.from_int(a, 64 if width == 16 else width, is_signed)
    scale = float_bits.resized(float_bits.power_of_two(-fraction), whole.width)
    return float_bits.resized(bv.fmul(whole, scale), width)


def _structures(ways: int) -> dict[str, Operation]:
    """Loads and stores of several vectors at once. The pointer is the last operand."""

    def load_lane(at: Context, *operands: Row) -> Datum:
        *old, lane, pointer = operands
        new = accesses.read_lanes(at, pointer[0], ways)
        return tuple(replaced(row, (x,), immediate(lane)) for row, x in zip(old, new))

    def load(arrange: Callable[[Context, Row], Datum]) -> Operation:
        return lambda at, pointer: arrange(at, accesses.read_lanes(at, pointer[0], ways * at.count))

    def store(arrange: Callable[..., Row]) -> Operation:
        return lambda at, *rows: at.objects.write(
            *rows[-1], accesses.encoded(at, arrange(*rows[:-1]), at.operand_element(0))
        )

    return {
        f"ld{ways}": load(lambda at, row: deinterleaved(row, ways)),
        f"ld1x{ways}": load(lambda at, row: tuple(groups(row, at.count))),
        f"ld{ways}r": lambda at, pointer: tuple(
            (lane,) * at.count for lane in accesses.read_lanes(at, pointer[0], ways)
        ),
        f"ld{ways}lane": load_lane,
        f"st{ways}": store(lanes.interleaved),
        f"st{ways}lane": store(lambda *rows: tuple(x[immediate(rows[-1])] for x in rows[:-1])),
        f"st1x{ways}": store(lambda *rows: flat(rows)),
    }


def _with_sign(s: str) -> dict[str, Operation]:
    """The intrinsics that have a signed and an unsigned form."""
    is_signed = s == "s"
    ends = {s + end: integers.EXTREMES[s + end] for end in ("min", "max")}
    return {
        f"{s}abd": lanewise(bv.difference, is_signed=is_signed),
        f"{s}hadd": lanewise(integers.halved, is_signed, operator.add),
        f"{s}rhadd": lanewise(integers.average, is_signed),
        f"{s}hsub": lanewise(integers.halved, is_signed, operator.sub),
        f"{s}qadd": lanewise(bv.add_saturated, is_signed=is_signed),
        f"{s}qsub": lanewise(bv.sub_saturated, is_signed=is_signed),
        f"{s}mull": sized(integers.long_product, s + s),
        f"{s}dot": partial(_dot_product, s + s),
        f"{s}shl": lanewise(_shift, is_signed, False, ""),
        f"{s}rshl": lanewise(_shift, is_signed, True, ""),
        f"{s}qshl": lanewise(_shift, is_signed, False, s),
        f"{s}qrshl": lanewise(_shift, is_signed, True, s),
        f"{s}qshrn {{,scalar.}}{s}qxtn": sized(_narrow, s + s, False),
        f"{s}qrshrn": sized(_narrow, s + s, True),
        f"{s}addlp": partial(long_sums, is_signed),
        f"{s}addlv": partial(_across, operator.add, s),
        f"{s}addv": partial(_across, operator.add, ""),
        **{name: lanewise(combine) for name, combine in ends.items()},
        **{f"{name}p": _pairwise(lanewise(combine)) for name, combine in ends.items()},
        **{f"{name}v": partial(_across, combine, "") for name, combine in ends.items()},
        **{f"fcvt{key}{s}": sized(_to_integer, is_signed, way) for key, way in _ROUNDINGS.items()},
        f"vcvtfp2fx{s}": sized(_to_fixed, is_signed),
        f"vcvtfx{s}2fp": sized(_from_fixed, is_signed),
    }


def _float_extremes(name: str, generic: str) -> dict[str, Operation]:
    return {
        name: per_lane(floats.extreme, generic),
        f"{name}p": _pairwise(per_lane(floats.extreme, generic)),
        f"{name}v": partial(floats.extreme_of_row, generic),
    }


def _distance(at: Context, a: Lane, b: Lane) -> Lane:
    return apply(bv.fabs, floats.subtract(at, a, b))


TABLE: dict[str, Operation] = {
    **_with_sign("s"),
    **_with_sign("u"),
    "abs": lanewise(bv.absolute),
    "sqabs": lanewise(lambda a: bv.umin(bv.absolute(a), (1 << (a.width - 1)) - 1)),
    "sqneg": lanewise(lambda a: bv.sub_saturated(a & 0, a, True)),
    "suqadd": lanewise(_mixed_sum, True),
    "usqadd": lanewise(_mixed_sum, False),
    "addp": _pairwise(lanewise(operator.add)),
    "cls": lanewise(_leading_sign_bits),
    "raddhn": sized(lambda width, a, b: (a + b + (1 << (width - 1)))[width:]),
    "rsubhn": sized(lambda width, a, b: (a - b + (1 << (width - 1)))[width:]),
    "pmul pmull": sized(integers.carryless_product),
    "pmull64": lambda at, a, b: lanes.recut(each(bv.carryless_product, a, b), 8),
    "usdot": partial(_dot_product, "us"),
    "sqdmull sqdmulls.scalar": sized(_doubled_product),
    "sqdmulh": lanewise(_doubled_high, False),
    "sqrdmulh": lanewise(_doubled_high, True),
    "sqdmulh.lane{,q}": _by_lane(lanewise(_doubled_high, False)),
    "sqrdmulh.lane{,q}": _by_lane(lanewise(_doubled_high, True)),
    "sqrdmlah": lanewise(lambda c, a, b: _doubled_high(True, a, b, c)),
    "sqrdmlsh": lanewise(lambda c, a, b: _doubled_high(True, a, b, c, -1)),
    "sqshlu": lanewise(_shift, True, False, "u"),
    "rshrn": sized(_narrow, "u", True),
    "sqshrun {,scalar.}sqxtun": sized(_narrow, "su", False),
    "sqrshrun": sized(_narrow, "su", True),
    "vsli": lanewise(_shift_and_insert, "shl"),
    "vsri": lanewise(_shift_and_insert, "lshr"),
    "tbl{1,2,3,4}": lambda at, *rows: _look_up(at, (lanes.number(0, 8),) * at.count, *rows),
    "tbx{1,2,3,4}": _look_up,
    **_float_extremes("fmin", "minimum"),
    **_float_extremes("fmax", "maximum"),
    **_float_extremes("fminnm", "minnum"),
    **_float_extremes("fmaxnm", "maxnum"),
    "faddp": _pairwise(per_lane(floats.add)),
    "faddv": lambda at, row: (lanes.fold(partial(floats.add, at), row),),
    "fabd": per_lane(_distance),
    "facge": sized(_compare_sizes, "oge"),
    "facgt": sized(_compare_sizes, "ogt"),
    "fmulx": per_lane(floats.compute, _extended_product),
    "frecps": per_lane(floats.compute, _reciprocal_step),
    "frsqrts": per_lane(floats.compute, _root_step),
    "fcvtxn": per_lane(floats.compute, lambda x: bv.fconvert(x, 32, "odd")),
    "vcvtfp2hf vcvthf2fp": per_lane(floats.convert),
    **_structures(2),
    **_structures(3),
    **_structures(4),
}
CHECKSUMS: dict[str, Operation] = {
    f"crc32{kind}{size}": lanewise(
        lambda polynomial, width, start, data: integers.checksum(polynomial, start, data[:width]),
        polynomial,
        width,
    )
    for kind, polynomial in (("", integers.ETHERNET), ("c", integers.CASTAGNOLI))
    for size, width in zip("bhwx", (8, 16, 32, 64))
}
