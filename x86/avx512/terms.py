"""The meanings, as terms, of those operations of AVX-512 whose `lane` does not run on terms."""

from __future__ import annotations

import bv
from bv import Term
from dag.node import Op
from dag.terms.lanes import Meaning, Site
from x86.avx512 import float_nodes, nodes

_COUNT_BITS = 7


def _compressed(at: Site, other: Term, *lanes: Term) -> Term:
    mask, values = lanes[: at.node.type.lanes], lanes[at.node.type.lanes :]
    lane, before = len(mask) - len(values), bv.constant(0, _COUNT_BITS)
    for index, each in enumerate(mask):
        if index >= lane:
            other = bv.select(each[-1] & bv.eq(before, lane), values[index - lane], other)
        before += bv.zext(each[-1], _COUNT_BITS)
    return other


def _expanded(at: Site, other: Term, *lanes: Term) -> Term:
    *earlier, own = (each[-1] for each in lanes[::2])
    before = sum((bv.zext(each, _COUNT_BITS) for each in earlier), bv.constant(0, _COUNT_BITS))
    return bv.select(own, bv.pick(before, lanes[1::2]), other)


def _conflicts(at: Site, *lanes: Term) -> Term:
    return bv.zext(bv.concat([*(bv.eq(x, lanes[-1]) for x in lanes[:-1]), bv.FALSE]), at.bits)


def _truncated(at: Site, x: Term) -> Term:
    return bv.select(bv.fits_int(x, at.bits, False), bv.to_int(x, at.bits, False), -1)


def _unknown(at: Site, *lanes: Term) -> Term:
    return at.any_nan(at.unknown(lanes))


MEANINGS: dict[Op, Meaning] = {
    nodes.COMPRESS: _compressed,
    nodes.EXPAND: _expanded,
    nodes.CONFLICT: _conflicts,
    float_nodes.CVTTP2UI: _truncated,
    float_nodes.CVTP2UI: lambda at, x: _truncated(at, bv.fround(x, "roundeven")),
    **dict.fromkeys(float_nodes.ON_EXPONENTS, _unknown),
}
