"""Arithmetic, logic and shifts on vectors of integers."""

from __future__ import annotations

from collections.abc import Callable

import bv
from bv import Term
from difftest.isa.x86.flags import set_only
from difftest.isa.x86.step import LANE_BITS, Definitions, Step
from difftest.isa.x86.vectors import by_blocks, by_lanes, pairs, whole

define = Definitions()


def _product(a: Term, b: Term, width: int, is_signed: bool = True) -> Term:
    return bv.extend(a, width, is_signed) * bv.extend(b, width, is_signed)


def _binary(pattern: str, operation: Callable[[Term, Term], Term], lane: int | None = None) -> None:
    define(pattern)(by_lanes(2, lane)(lambda step, a, b: operation(a, b)))


_binary("v?padd{b,w,d,q}", lambda a, b: a + b)
_binary("v?psub{b,w,d,q}", lambda a, b: a - b)
_binary("v?padds{b,w}", lambda a, b: bv.add_saturated(a, b, True))
_binary("v?psubs{b,w}", lambda a, b: bv.sub_saturated(a, b, True))
_binary("v?paddus{b,w}", lambda a, b: bv.add_saturated(a, b, False))
_binary("v?psubus{b,w}", lambda a, b: bv.sub_saturated(a, b, False))
_binary("v?pmins{b,w,d}", bv.smin)
_binary("v?pmaxs{b,w,d}", bv.smax)
_binary("v?pminu{b,w,d}", bv.umin)
_binary("v?pmaxu{b,w,d}", bv.umax)
_binary("v?pcmpeq{b,w,d,q}", lambda a, b: bv.repeat(bv.eq(a, b), a.width))
_binary("v?pcmpgt{b,w,d,q}", lambda a, b: bv.repeat(bv.slt(b, a), a.width))
_binary("v?psign{b,w,d}", lambda a, b: bv.select(b[-1], -a, bv.select(bv.eq(b, 0), 0, a)))
_binary("v?pmull{w,d}", lambda a, b: a * b)
_binary("v?pmulhw", lambda a, b: bv.multiply_high(a, b, True))
_binary("v?pmulhuw", lambda a, b: bv.multiply_high(a, b, False))
_binary("v?pmulhrsw", lambda a, b: (_product(a, b, 32) + 0x4000)[15:31])
_binary("v?pmuldq", lambda a, b: _product(a[:32], b[:32], 64))
_binary("v?pmuludq", lambda a, b: _product(a[:32], b[:32], 64, is_signed=False))
_binary("v?pmaddwd", lambda a, b: _product(a[:16], b[:16], 32) + _product(a[16:], b[16:], 32))
_binary("vpsllv{d,q}", lambda a, b: a << b)
_binary("vpsrlv{d,q}", lambda a, b: a >> b)
_binary("vpsravd", bv.ashr)

define("v?pand v?and{ps,pd}")(whole(2)(lambda step, a, b: a & b))
define("v?pandn v?andn{ps,pd}")(whole(2)(lambda step, a, b: ~a & b))
define("v?por v?or{ps,pd}")(whole(2)(lambda step, a, b: a | b))
define("v?pxor v?xor{ps,pd}")(whole(2)(lambda step, a, b: a ^ b))
define("v?pabs{b,w,d}")(by_lanes(1)(lambda step, x: bv.absolute(x)))


@define("v?pavg{b,w}")
@by_lanes(2)
def average(step: Step, a: Term, b: Term) -> Term:
    return (bv.zext(a, 2 * a.width) + bv.zext(b, 2 * a.width) + 1)[1 : a.width + 1]


@define("v?pmaddubsw")
@by_lanes(2)
def multiply_and_add_bytes(step: Step, a: Term, b: Term) -> Term:
    low, high = (bv.zext(x, 16) * bv.sext(y, 16) for x, y in zip(bv.lanes(a, 8), bv.lanes(b, 8)))
    return bv.add_saturated(low, high, True)


def distance(a: list[Term], b: list[Term]) -> Term:
    return bv.total(bv.zext(bv.difference(x, y, False), 16) for x, y in zip(a, b))


@define("v?psadbw")
@by_lanes(2, lane=64)
def sum_differences(step: Step, a: Term, b: Term) -> Term:
    return bv.zext(distance(bv.lanes(a, 8), bv.lanes(b, 8)), 64)


@define("v?mpsadbw")
@by_blocks(2)
def sum_sliding_differences(step: Step, a: Term, b: Term, block: int) -> Term:
    control = step.immediate >> 3 * block
    window, fixed = bv.lanes(a, 8)[control & 4 :], bv.lanes(bv.lanes(b, 32)[control & 3], 8)
    return bv.concat(distance(window[start:], fixed) for start in range(8))


@define("v?ph{add,sub}{w,d,sw}")
@by_blocks(2)
def combine_neighbours(step: Step, a: Term, b: Term, block: int) -> Term:
    def combine(x: Term, y: Term) -> Term:
        if step.name.endswith("sw"):
            return (bv.add_saturated if "add" in step.name else bv.sub_saturated)(x, y, True)
        return x + y if "add" in step.name else x - y

    lanes = bv.lanes(a, step.lane) + bv.lanes(b, step.lane)
    return bv.concat(combine(x, y) for x, y in pairs(lanes))


@define("v?pack{ss,us}{wb,dw}")
@by_blocks(2)
def pack(step: Step, a: Term, b: Term, block: int) -> Term:
    wide, to_signed = LANE_BITS[step.name[-2]], step.name[4] == "s"
    lanes = bv.lanes(a, wide) + bv.lanes(b, wide)
    return bv.concat(bv.saturate(x, wide // 2, True, to_signed) for x in lanes)


@define("v?phminposuw")
@whole(1)
def find_least(step: Step, vector: Term) -> Term:
    lanes = bv.lanes(vector, 16)
    least, position = lanes[0], bv.constant(0, 3)
    for n, lane in enumerate(lanes[1:], 1):
        least, position = bv.umin(least, lane), bv.select(bv.ult(lane, least), n, position)
    return bv.concat([least, position])


@define("v?pclmulqdq")
@by_blocks(2)
def multiply_without_carries(step: Step, a: Term, b: Term, block: int) -> Term:
    control = step.immediate
    return bv.carryless_product(bv.lanes(a, 64)[control & 1], bv.lanes(b, 64)[control >> 4 & 1])


@define("v?ps{ll,rl}{w,d,q} v?psra{w,d}")
def shift(step: Step) -> None:
    """One count serves every lane. All 128 bits of it are read, and the low 64 used."""
    if step.form.immediates:
        vector, count = step.read(step.operands[-1]), bv.constant(step.immediate, 8)
    else:
        vector, count = step.read(step.operands[-2]), step.source()[:64]
    operation = {"ll": Term.__lshift__, "rl": Term.__rshift__, "ra": bv.ashr}[step.name[2:4]]
    step.result(bv.concat(operation(x, count) for x in bv.lanes(vector, step.lane)))


@define("v?ptest vtest{ps,pd}")
def test_bits(step: Step) -> None:
    a, b = step.sources(2)
    if step.name != "ptest":
        a, b = (bv.concat(x[-1] for x in bv.lanes(each, step.lane)) for each in (a, b))
    set_only(step, e=_is_zero(a & b), b=_is_zero(~a & b))


def _is_zero(vector: Term) -> Term:
    """By words, as NumPy has no wider numbers."""
    return bv.all_of(bv.eq(x, 0) for x in bv.lanes(vector, min(vector.width, 64)))
