"""The meanings, as terms, of those operations whose `lane` does not run on terms."""

from __future__ import annotations

import bv
from aarch64 import nodes
from bv import Term
from dag import ops
from dag.node import Op
from dag.terms.lanes import Meaning, Site, holds_for_floats, like, long_product, real


def _folding(op: Op) -> Meaning:
    def meaning(at: Site, *lanes: Term) -> Term:
        if len(lanes) == 1:
            return lanes[0]
        halves = lanes[: len(lanes) // 2], lanes[len(lanes) // 2 :]
        return like(op, at, *(meaning(at, *half) for half in halves))

    return meaning


def _product(at: Site, a: Term, b: Term) -> Term:
    return bv.zext(bv.carryless_product(a, b), at.bits)


def _is_zero_times_infinity(x: Term, y: Term) -> Term:
    return bv.is_zero(x) & bv.is_infinite(y) | bv.is_infinite(x) & bv.is_zero(y)


def _extended_product(at: Site, x: Term, y: Term) -> Term:
    two = bv.concat([real(2, at.bits)[:-1], x[-1] ^ y[-1]])
    return bv.select(_is_zero_times_infinity(x, y), two, like(ops.FMUL, at, x, y))


def _newton_step(start: float, factor: float) -> Meaning:
    def meaning(at: Site, x: Term, y: Term) -> Term:
        # Halving the larger is exact, unless the product is too small to count.
        is_less = bv.ult(x[:-1], y[:-1])
        small, large = bv.select(is_less, x, y), bv.select(is_less, y, x)
        scaled, first = bv.fmul(large, real(-factor, at.bits)), real(start, at.bits)
        step = like(ops.FMA, at, scaled, small, first)
        return bv.select(_is_zero_times_infinity(x, y), first, step)

    return meaning


def _compare(at: Site, a: Term, b: Term) -> Term:
    if at.node.operands[0].type.is_float:
        flags = [holds_for_floats(each, a, b) for each in ("uno", "uge", "oeq", "olt")]
    else:
        sign = (a - b)[-1]
        flags = [bv.slt(a, b) ^ sign, bv.ule(b, a), bv.eq(a, b), sign]
    return bv.zext(bv.concat(flags), at.bits)


MEANINGS: dict[Op, Meaning] = {
    **{own: _folding(op) for each in (nodes.ACROSS, nodes.PAIRWISE) for op, own in each.items()},
    nodes.PMUL: _product,
    nodes.PMULL: _product,
    nodes.PMULL64: long_product,
    nodes.FMULX: _extended_product,
    nodes.FRECPS: _newton_step(2, 1),
    nodes.FRSQRTS: _newton_step(1.5, 0.5),
    nodes.FCVTXN: lambda at, x: at.any_nan(bv.fconvert(x, 32, "odd")),
    nodes.CMP: _compare,
}
