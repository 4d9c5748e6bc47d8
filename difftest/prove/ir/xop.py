"""AMD's XOP intrinsics. References disagree on large shifts and on the fraction of infinity."""

from __future__ import annotations

from functools import partial

import bv
from bv import Term
from difftest.prove.behaviour import Lane
from difftest.prove.ir import integers, lanes
from difftest.prove.ir.context import Context, Operation, pure
from difftest.prove.ir.floats import per_lane
from difftest.prove.ir.lanes import Row, apply, each, field, immediate
from difftest.prove.ir.x86_integer import by_halves


def _permute_bytes(a: Row, b: Row, control: Row) -> Row:
    def one(selector: Lane) -> Lane:
        byte, how = lanes.look_up(a + b, field(selector, 0, 5)), selector.bits
        forms = [byte.bits, bv.reverse(byte.bits, 1), bv.constant(0, 8), bv.repeat(byte.bits[7], 8)]
        spoiled = selector.poison | byte.poison & bv.ne(how[6:], 2)
        return Lane(bv.pick(how[6:], forms) ^ bv.repeat(how[5], 8), spoiled)

    return tuple(map(one, control))


def _permute_floats(at: Context, a: Row, b: Row, control: Row, zeroing: Row) -> Row:
    mode, low = immediate(zeroing), int(at.width == 64)

    def one(table: Row, selector: Lane) -> Lane:
        picked = lanes.look_up(table, field(selector, low, 3 - low))
        is_kept = bv.eq(selector.bits[3], mode & 1) if mode & 2 else bv.TRUE
        return lanes.select(Lane(is_kept, selector.poison), picked, lanes.number(0, at.width))

    return by_halves(lambda x, y, selectors: tuple(one(x + y, z) for z in selectors), a, b, control)


def _shift(right: str, at: Context, a: Row, counts: Row) -> Row:
    def formula(x: Term, count: Term) -> Term:
        low = count[:8]
        bits = bv.select(low[-1], integers.shifted(right, x, -low), x << low)
        return at.run.anything_if(bv.ule(x.width, bv.absolute(count)), bits)

    return each(formula, a, counts)


def long_sums(is_signed: bool, at: Context, row: Row) -> Row:
    """Adds up as many neighbours as it takes to get the result's lanes."""
    add = partial(integers.long_sum, is_signed, at.width)
    return tuple(apply(add, *group) for group in lanes.groups(row, len(row) // at.count))


def _horizontal_subtract(at: Context, row: Row) -> Row:
    return each(lambda x, y: bv.sext(x, at.width) - bv.sext(y, at.width), *lanes.deinterleaved(row))


def _accumulate(saturates: bool, *parts: slice) -> Operation:
    """Adds to the last operand the products of each of these parts of the other two."""

    def operation(at: Context, a: Row, b: Row, total: Row) -> Row:
        width = max(2 * lanes.width_of(a), at.width) + 2 if saturates else at.width

        def add(*terms: Term) -> Term:
            whole = integers.long_sum(True, width, *terms)
            return bv.saturate(whole, at.width, True, True) if saturates else whole

        multiply = partial(integers.long_product, "ss", min(2 * lanes.width_of(a), width))
        return each(add, total, *(each(multiply, a[part], b[part]) for part in parts))

    return operation


def _fraction(at: Context, lane: Lane) -> Lane:
    x = lane.bits
    bits = at.run.some_nan(bv.fsub(x, bv.fround(x, "trunc")), [x])

    def allows(found: Term) -> Term:
        return bv.eq(found, bits) | bv.is_infinite(x) | bv.is_zero(bits) & bv.is_zero(found)

    return Lane(at.run.choose(bits, allows=allows), lane.poison)


_ALL, _EVEN, _ODD = slice(None), slice(0, None, 2), slice(1, None, 2)

TABLE: dict[str, Operation] = {
    "vpperm": pure(_permute_bytes),
    "vpermil2{ps,pd}{,.256}": _permute_floats,
    "vpshl{b,w,d,q}": partial(_shift, "lshr"),
    "vpsha{b,w,d,q}": partial(_shift, "ashr"),
    "vphadd{bw,bd,bq,wd,wq,dq}": partial(long_sums, True),
    "vphaddu{bw,bd,bq,wd,wq,dq}": partial(long_sums, False),
    "vphsub{bw,wd,dq}": _horizontal_subtract,
    "vpmacs{ww,dd}": _accumulate(False, _ALL),
    "vpmacss{ww,dd}": _accumulate(True, _ALL),
    "vpmacsdql": _accumulate(False, _EVEN),
    "vpmacssdql": _accumulate(True, _EVEN),
    "vpmacs{wd,dqh}": _accumulate(False, _ODD),
    "vpmacss{wd,dqh}": _accumulate(True, _ODD),
    "vpmadcswd": _accumulate(False, _EVEN, _ODD),
    "vpmadcsswd": _accumulate(True, _EVEN, _ODD),
    "vfrcz.{ps,pd}{,.256}": per_lane(_fraction),
    "vfrcz.{ss,sd}": lambda at, a: lanes.zero_padded((_fraction(at, a[0]),), len(a)),
}
