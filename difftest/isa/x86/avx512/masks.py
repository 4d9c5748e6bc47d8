"""The instructions on mask registers, and those that make masks from vectors or the reverse."""

from __future__ import annotations

from collections.abc import Callable

import bv
from bv import FALSE, Term
from difftest.isa.x86.flags import set_only
from difftest.isa.x86.step import LANE_BITS, Definitions, Step
from difftest.isa.x86.vectors import by_lanes

define = Definitions()


def _on_masks(name: str, count: int, operation: Callable[..., Term]) -> None:
    @define(f"k{name}{{b,w,d,q}}")
    def definition(step: Step) -> None:
        step.result(operation(*step.sources(count, step.lane)))


_on_masks("mov", 1, lambda x: x)
_on_masks("not", 1, lambda x: ~x)
_on_masks("and", 2, lambda a, b: a & b)
_on_masks("andn", 2, lambda a, b: ~a & b)
_on_masks("or", 2, lambda a, b: a | b)
_on_masks("xor", 2, lambda a, b: a ^ b)
_on_masks("xnor", 2, lambda a, b: ~(a ^ b))
_on_masks("add", 2, lambda a, b: a + b)


@define("kshift{l,r}{b,w,d,q}")
def shift(step: Step) -> None:
    mask, count = step.read(step.operands[1], step.lane), bv.constant(step.immediate, 8)
    step.result(mask << count if step.name[-2] == "l" else mask >> count)


@define("kunpck{bw,wd,dq}")
def join(step: Step) -> None:
    step.result(bv.concat(reversed(step.sources(2, step.lane // 2))))


@define("kortest{b,w,d,q}")
def test_union(step: Step) -> None:
    a, b = step.sources(2, step.lane)
    set_only(step, e=bv.eq(a | b, 0), b=bv.eq(a | b, -1))


@define("ktest{b,w,d,q}")
def test_bits(step: Step) -> None:
    a, b = step.sources(2, step.lane)
    set_only(step, e=bv.eq(a & b, 0), b=bv.eq(~a & b, 0))


@define("vpmovm2{b,w,d,q}")
def spread(step: Step) -> None:
    mask = step.read(step.operands[1], step.width // step.lane)
    step.result(bv.concat(bv.repeat(bit, step.lane) for bit in bv.lanes(mask, 1)))


@define("vpbroadcast{mb2q,mw2d}")
def broadcast(step: Step) -> None:
    lane = bv.zext(step.read(step.operands[1], LANE_BITS[step.name[-3]]), step.lane)
    step.result(bv.concat([lane] * (step.width // step.lane)))


# What is written to a mask register is the top bit of each lane.
define("vpmov{b,w,d,q}2m")(lambda step: step.result(step.source()))


@define("vpcmp{,u}{b,w,d,q}")
@by_lanes(2)
def compare(step: Step, a: Term, b: Term) -> Term:
    less, at_most = (bv.ult, bv.ule) if "u" in step.name else (bv.slt, bv.sle)
    holds = (bv.eq, less, at_most, lambda a, b: FALSE)[step.immediate & 3](a, b)
    return bv.repeat(~holds if step.immediate & 4 else holds, a.width)


@define("vptest{m,nm}{b,w,d,q}")
@by_lanes(2)
def test_lanes(step: Step, a: Term, b: Term) -> Term:
    return bv.repeat((bv.eq if "nm" in step.name else bv.ne)(a & b, 0), a.width)


@define("vpshufbitqmb")
@by_lanes(2, lane=64)
def pick_bits(step: Step, word: Term, selectors: Term) -> Term:
    return bv.concat(bv.repeat((word >> x[:6])[0], 8) for x in bv.lanes(selectors, 8))
