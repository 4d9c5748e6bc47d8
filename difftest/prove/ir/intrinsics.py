"""The intrinsics that belong to no target, by their names without `llvm.` and type suffixes."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

import bv
from bv import Rounding, Term
from difftest.prove.behaviour import Datum, Lane
from difftest.prove.ir import accesses, attributes, float_bits, floats, integers, lanes, vectors
from difftest.prove.ir.context import Context, Operation, lanewise, nothing, pure, sized
from difftest.prove.ir.floats import per_lane
from difftest.prove.ir.lanes import Row, each, immediate
from difftest.prove.ir.pointers import tag_of, tagged

_ROUNDINGS: dict[str, Rounding] = {
    "roundeven rint nearbyint": "roundeven",
    "floor": "floor",
    "ceil": "ceil",
    "trunc": "trunc",
    "round": "round",
}
_REDUCTIONS: dict[str, integers.Binary] = {
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    **integers.EXTREMES,
}


def reduction(combine: integers.Binary, row: Row) -> Row:
    return (lanes.apply(lambda *terms: reduce(combine, terms), *row),)


def sum_of(row: Row) -> Lane:
    return lanes.apply(lambda *terms: bv.total(terms), *row)


def _absolute(a: Term, least_is_poison: Term) -> Lane:
    return Lane(bv.absolute(a), least_is_poison & bv.eq(a, 1 << (a.width - 1)))


def _count_zeros(count: Callable[[Term], Term], a: Term, zero_is_poison: Term) -> Lane:
    return Lane(count(a), zero_is_poison & bv.eq(a, 0))


def _with_overflow(name: str, is_signed: bool, a: Row, b: Row) -> Datum:
    overflows = partial(integers.overflows, name, is_signed)
    return each(getattr(operator, name), a, b), each(overflows, a, b)


def _fixed_product(is_signed: bool, saturates: bool, at: Context, *rows: Row) -> Row:
    """IR lets it round either way."""
    width, scale = at.width, immediate(rows[2])

    def formula(a: Term, b: Term) -> Lane:
        whole = integers.long_product("ss" if is_signed else "uu", 2 * width, a, b)
        down = bv.ashr(whole, scale) if is_signed else whole >> scale
        both = down, down + bv.zext(bv.ne(whole & (1 << scale) - 1, 0), 2 * width)
        if saturates:
            return Lane(at.run.one_of(*(bv.saturate(x, width, is_signed, is_signed) for x in both)))
        changes = bv.any_of(bv.ne(bv.extend(x[:width], x.width, is_signed), x) for x in both)
        return Lane(at.run.one_of(*(x[:width] for x in both), unless=changes), changes)

    return each(formula, *rows[:2])


def _round_to_integer(rounding: Rounding, at: Context, row: Row) -> Row:
    def formula(x: Term) -> Term:
        bits, is_unfit = float_bits.to_integer(True, at.width, bv.fround(x, rounding))
        return at.run.anything_if(is_unfit, bits, bv.constant(1 << (at.width - 1), at.width))

    return each(formula, row)


def _split_exponent(at: Context, row: Row) -> Datum:
    fractions, exponents = [], []
    for lane in row:
        fraction, exponent = float_bits.split(lane.bits, at.width)
        is_open = bv.is_nan(lane.bits) | bv.is_infinite(lane.bits)
        fractions.append(Lane(at.run.some_nan(fraction, [lane.bits]), lane.poison))
        exponents.append(Lane(at.run.anything_if(is_open, exponent), lane.poison))
    return tuple(fractions), tuple(exponents)


def _partial_sum(at: Context, total: Row, terms: Row) -> Row:
    """The last lane makes up for whatever the others are."""
    count, whole = len(total), sum_of(total + terms)
    ways = lanes.deinterleaved(terms, count), lanes.groups(terms, len(terms) // count)
    strided, grouped = ([sum_of((x, *y)) for x, y in zip(total, way)] for way in ways)
    bits = [at.run.choose(x.bits, y.bits) for x, y in zip(strided[:-1], grouped)]
    bits.append(bv.total([whole.bits, *map(operator.neg, bits)]))
    return tuple(Lane(x, (whole if at.run.is_target else y).poison) for x, y in zip(bits, strided))


def _active_lanes(at: Context, base: Row, limit: Row) -> Row:
    def is_active(index: int, start: Term, end: Term) -> Term:
        width = max(start.width, index.bit_length()) + 1
        return bv.ult(bv.zext(start, width) + index, bv.zext(end, width))

    return tuple(lanes.apply(partial(is_active, n), base[0], limit[0]) for n in range(at.count))


def _first_set_lane(at: Context, row: Row, zero_is_poison: Row) -> Row:
    are_set = lanes.joined(each(lambda x: bv.ne(x, 0), row))
    found = lanes.apply(partial(_count_zeros, bv.trailing_zeros), are_set, zero_is_poison[0])
    return (Lane(bv.zext(found.bits, at.width), found.poison),)


def _mask_pointer(at: Context, pointer: Lane, mask: Lane) -> Lane:
    shown = at.objects.exposed(pointer)
    return tagged(lanes.apply(operator.and_, shown, mask), tag_of(pointer))


def _signed_and_unsigned(s: str, is_signed: bool) -> dict[str, Operation]:
    return {
        f"{s}add.sat": lanewise(bv.add_saturated, is_signed=is_signed),
        f"{s}sub.sat": lanewise(bv.sub_saturated, is_signed=is_signed),
        f"{s}shl.sat": lanewise(integers.saturating_shift, is_signed),
        f"{s}add.with.overflow": pure(_with_overflow, "add", is_signed),
        f"{s}sub.with.overflow": pure(_with_overflow, "sub", is_signed),
        f"{s}mul.with.overflow": pure(_with_overflow, "mul", is_signed),
        f"{s}mul.fix": partial(_fixed_product, is_signed, False),
        f"{s}mul.fix.sat": partial(_fixed_product, is_signed, True),
        f"{s}cmp": sized(integers.three_way, is_signed),
        f"fpto{s}i.sat": sized(lambda width, x: bv.to_int(x, width, is_signed)),
    }


def _minimum_and_maximum(end: str) -> dict[str, Operation]:
    return {
        **{end + kind: per_lane(floats.extreme, end + kind) for kind in ("num", "imum", "imumnum")},
        f"vector.reduce.f{end}": partial(floats.extreme_of_row, f"{end}num"),
        f"vector.reduce.f{end}imum": partial(floats.extreme_of_row, f"{end}imum"),
    }


TABLE: dict[str, Operation] = {
    **_signed_and_unsigned("s", True),
    **_signed_and_unsigned("u", False),
    **{name: lanewise(formula) for name, formula in integers.EXTREMES.items()},
    "abs": lanewise(_absolute),
    "ctpop": lanewise(bv.popcount),
    "ctlz": lanewise(_count_zeros, bv.leading_zeros),
    "cttz": lanewise(_count_zeros, bv.trailing_zeros),
    "bswap": lanewise(bv.reverse, width=8),
    "bitreverse": lanewise(bv.reverse, width=1),
    "clmul": sized(integers.carryless_product),
    "fshl": lanewise(integers.funnel_shift, True),
    "fshr": lanewise(integers.funnel_shift, False),
    **_minimum_and_maximum("min"),
    **_minimum_and_maximum("max"),
    "sqrt": per_lane(floats.compute, bv.fsqrt),
    "fabs": per_lane(lambda at, a: floats.finished(at, lanes.apply(bv.fabs, a))),
    "copysign": per_lane(floats.copy_sign),
    "canonicalize": per_lane(floats.compute, lambda x: x),
    "fma": per_lane(floats.multiply_add, True),
    "fmuladd": per_lane(floats.multiply_add, False),
    **{
        names: per_lane(floats.compute, partial(bv.fround, rounding=rounding))
        for names, rounding in _ROUNDINGS.items()
    },
    "lrint llrint": partial(_round_to_integer, "roundeven"),
    "lround llround": partial(_round_to_integer, "round"),
    "ldexp": per_lane(
        lambda at, a, n: floats.result(
            at, [lanes.poisoned(a, n.poison)], float_bits.scaled(a.bits, n.bits)
        )
    ),
    "frexp": _split_exponent,
    "is.fpclass": lambda at, a, mask: each(partial(float_bits.in_classes, immediate(mask)), a),
    **{f"vector.reduce.{name}": pure(reduction, how) for name, how in _REDUCTIONS.items()},
    "vector.reduce.add": lambda at, row: (sum_of(row),),
    "vector.reduce.fadd": partial(floats.accumulate, True),
    "vector.reduce.fmul": partial(floats.accumulate, False),
    "vector.insert": lambda at, a, part, start: vectors.replaced(a, part, immediate(start)),
    "vector.extract": lambda at, a, start: a[immediate(start) :][: at.count],
    "vector.reverse": lambda at, a: a[::-1],
    "vector.splice": pure(vectors.splice),
    "vector.splice.left": partial(vectors.slide, True),
    "vector.splice.right": partial(vectors.slide, False),
    "vector.compress": vectors.compress,
    "vector.partial.reduce.add": _partial_sum,
    "vector.interleave{2,3,4,5,6,7,8}": pure(lanes.interleaved),
    **{f"vector.deinterleave{n}": pure(lanes.deinterleaved, ways=n) for n in range(2, 9)},
    "cttz.elts": _first_set_lane,
    "stepvector": lambda at: tuple(lanes.number(n, at.width) for n in range(at.count)),
    "get.active.lane.mask": _active_lanes,
    "ptrmask": per_lane(_mask_pointer),
    "assume": attributes.assume,
    "trap ubsantrap": lambda at, *_: at.run.trap(),
    "debugtrap": lambda at: at.run.give_up("a debugger may go on after @llvm.debugtrap"),
    "expect{,.with.probability}": lambda at, value, *_: value,
    "dbg.{declare,value,assign,label} donothing sideeffect prefetch": nothing,
    **accesses.INTRINSICS,
}
