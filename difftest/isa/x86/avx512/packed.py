"""Arithmetic, logic and shifts on vectors of integers."""

from __future__ import annotations

import bv
from bv import Term
from difftest.isa.x86 import packed
from difftest.isa.x86.step import Definitions, Step
from difftest.isa.x86.vectors import by_blocks, by_lanes, chosen, whole

define = Definitions()

for _pattern, _like in {
    "vpand{d,q}": "vpand",
    "vpandn{d,q}": "vpandn",
    "vpor{d,q}": "vpor",
    "vpxor{d,q}": "vpxor",
    "vpabsq": "vpabsd",
    "vpminsq": "vpminsd",
    "vpmaxsq": "vpmaxsd",
    "vpminuq": "vpminud",
    "vpmaxuq": "vpmaxud",
    "vpmullq": "vpmulld",
    "vpsraq": "vpsrad",
    "vpsllvw": "vpsllvd",
    "vpsrlvw": "vpsrlvd",
    "vpsrav{w,q}": "vpsravd",
}.items():
    define(_pattern)(packed.define[_like])

define("vplzcnt{d,q}")(by_lanes(1)(lambda step, x: bv.leading_zeros(x)))
define("vpopcnt{b,w,d,q}")(by_lanes(1)(lambda step, x: bv.popcount(x)))


@define("vpternlog{d,q}")
@whole(3)
def ternary_logic(step: Step, a: Term, b: Term, c: Term) -> Term:
    return _tabulated(step.immediate, [a, b, c], a.width)


def _tabulated(table: int, operands: list[Term], width: int) -> Term:
    """The first operand gives the top bit of an index into the table."""
    if not operands:
        return bv.constant(-table, width)
    first, *rest = operands
    size = 1 << len(rest)
    ones = (1 << size) - 1
    low, high = table & ones, table >> size
    off, on = _tabulated(low, rest, width), _tabulated(high, rest, width)
    if low == high:
        return off
    if low ^ high == ones:
        return first ^ off
    if high == ones or low == ones:
        return first | off if high == ones else ~first | on
    return first & on | ~first & off


def _amount(step: Step, count: Term | None = None) -> Term:
    """Modulo the width of a lane. Without a count, it is the immediate."""
    count = bv.constant(step.immediate, 8) if count is None else count
    return bv.zext(count[: step.lane.bit_length() - 1], step.lane)


define("vprol{d,q}")(by_lanes(1)(lambda step, x: bv.funnel_left(x, x, _amount(step))))
define("vpror{d,q}")(by_lanes(1)(lambda step, x: bv.funnel_right(x, x, _amount(step))))
define("vprolv{d,q}")(by_lanes(2)(lambda step, x, n: bv.funnel_left(x, x, _amount(step, n))))
define("vprorv{d,q}")(by_lanes(2)(lambda step, x, n: bv.funnel_right(x, x, _amount(step, n))))


@define("vpsh{l,r}d{w,d,q} vpsh{l,r}dv{w,d,q}")
def shift_pair(step: Step) -> None:
    """The first source is shifted, and filled from the second."""

    def shifted(step: Step, x: Term, filler: Term, count: Term | None = None) -> Term:
        if step.name[3] == "l":
            return bv.funnel_left(x, filler, _amount(step, count))
        return bv.funnel_right(filler, x, _amount(step, count))

    by_lanes(2 if step.form.immediates else 3)(shifted)(step)


@define("vpconflict{d,q}")
@whole(1)
def find_conflicts(step: Step, vector: Term) -> Term:
    lanes = bv.lanes(vector, step.lane)
    return bv.concat(
        bv.concat([*(bv.eq(x, earlier) for earlier in lanes[:n]), bv.constant(0, step.lane - n)])
        for n, x in enumerate(lanes)
    )


@define("vdbpsadbw")
@by_blocks(2)
def sum_differences(step: Step, a: Term, b: Term, block: int) -> Term:
    shuffled = bv.concat(chosen(bv.lanes(b, 32), step.immediate, 2, 4))
    return bv.concat(
        packed.distance(bv.lanes(fixed, 8)[n // 2 * 4 :][:4], bv.lanes(window, 8)[n:])
        for fixed, window in zip(bv.lanes(a, 64), bv.lanes(shuffled, 64))
        for n in range(4)
    )
