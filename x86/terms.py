"""The meanings, as terms, of those operations whose `lane` does not run on terms."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

import bv
from bv import Term
from dag import ops
from dag.node import Op
from dag.terms.lanes import ROUNDINGS, Meaning, Site, holds_for_floats, like, long_product, real
from x86 import nodes
from x86.controls import PREDICATES, rounding
from x86.intrinsics import nodes as extra


def _least(at: Site, a: Term, b: Term) -> Term:
    return bv.select(bv.flt(a, b), a, b)


def _greatest(at: Site, a: Term, b: Term) -> Term:
    return bv.select(bv.flt(b, a), a, b)


def _truncated(at: Site, x: Term) -> Term:
    return bv.select(bv.fits_int(x, at.bits, True), bv.to_int(x, at.bits, True), 1 << at.bits - 1)


def _nearest(at: Site, x: Term) -> Term:
    return _truncated(at, bv.fround(x, "roundeven"))


def _fused(negates: bool, subtracts: bool) -> Meaning:
    def meaning(at: Site, a: Term, b: Term, c: Term, *odd: Term) -> Term:
        a, c = bv.fneg(a) if negates else a, bv.fneg(c) if subtracts != bool(odd) else c
        return like(ops.FMA, at, a, b, c)

    return meaning


def _in_low_lane(meaning: Callable[..., Term]) -> Meaning:
    return lambda at, a, *b: meaning(at, a, *b) if b else a


def _with_zeros(meaning: Callable[..., Term]) -> Meaning:
    return lambda at, *x: bv.constant(0, at.bits) if len(x) == extra.CLEARED else meaning(at, *x)


def _compare(at: Site, a: Term, b: Term) -> Term | tuple[Term, Term]:
    if not at.node.operands[0].type.is_float:
        flags = [bv.ult(a, b), bv.eq(a, b), bv.slt(a, b), bv.FALSE]
    else:
        flags = [holds_for_floats(each, a, b) for each in ("ult", "ueq", "false", "uno")]
    return bv.zext(bv.concat(flags), at.bits)


def _test(signs_only: bool) -> Meaning:
    def meaning(at: Site, *lanes: Term) -> Term:
        a, b = (bv.concat(x[-1] if signs_only else x for x in lanes[i::2]) for i in (0, 1))
        return bv.zext(bv.concat([bv.eq(~a & b, 0), bv.eq(a & b, 0)]), at.bits)

    return meaning


def _least_and_place(at: Site, *lanes: Term) -> Term:
    if len(lanes) == 1:
        return bv.constant(0, at.bits)
    least, place = reduce(bv.umin, lanes), bv.constant(0, 16)
    for index in reversed(range(len(lanes))):
        place = bv.select(bv.eq(lanes[index], least), index, place)
    return bv.zext(bv.concat([least, place]), at.bits)


def _transformed(at: Site, selector: Term, *lanes: Term) -> Term:
    byte = bv.pick(selector[:5], lanes)
    forms = byte, bv.reverse(byte, 1), bv.constant(0, 8), bv.repeat(byte[-1], 8)
    return bv.pick(selector[6:], forms) ^ bv.repeat(selector[5], 8)


def _dot_product(at: Site, *lanes: Term) -> Term:
    pairs, zero = enumerate(zip(lanes[::2], lanes[1::2]), 4), real(0, at.bits)
    terms = [bv.fmul(*pair) if at.node.immediate >> bit & 1 else zero for bit, pair in pairs]
    while len(terms) > 1:
        terms = [bv.fadd(*pair) for pair in zip(terms[::2], terms[1::2])]
    return at.any_nan(terms[0])


def _to_half(at: Site, x: Term) -> Term:
    return at.any_nan(bv.fconvert(x, 16, ROUNDINGS[rounding(at.node.immediate)]))


def _fraction(at: Site, x: Term) -> Term:
    return at.any_nan(bv.concat([bv.fsub(x, bv.fround(x, "trunc"))[:-1], x[-1]]))


def _deposited(at: Site, a: Term, mask: Term) -> Term:
    bits = []
    for is_set in bv.lanes(mask, 1):
        bits.append(is_set & a[0])
        a = bv.select(is_set, a >> 1, a)
    return bv.concat(bits)


def _extracted(at: Site, a: Term, mask: Term) -> Term:
    result = bv.constant(0, a.width)
    for place in reversed(range(a.width)):
        result = bv.select(mask[place], bv.concat([a[place], result[:-1]]), result)
    return result


MEANINGS: dict[Op, Meaning] = {
    nodes.FHADD: partial(like, ops.FADD),
    nodes.FHSUB: partial(like, ops.FSUB),
    nodes.ADDSUB: lambda at, a, b, *odd: like(ops.FADD if odd else ops.FSUB, at, a, b),
    **{own: _in_low_lane(partial(like, op)) for op, own in nodes.ON_FIRST_LANE.items()},
    nodes.FMIN: _least,
    nodes.FMAX: _greatest,
    nodes.CVTTP2SI: _truncated,
    nodes.CVTP2SI: _nearest,
    nodes.FMSUB: _fused(False, True),
    nodes.FNMADD: _fused(True, False),
    nodes.FNMSUB: _fused(True, True),
    nodes.FMADDSUB: _fused(False, True),
    nodes.FMSUBADD: _fused(False, False),
    nodes.CMP: _compare,
    nodes.PTEST: _test(signs_only=False),
    nodes.TESTP: _test(signs_only=True),
    nodes.PHMINPOS: _least_and_place,
    nodes.VPPERM: _transformed,
    extra.FMINS: _in_low_lane(_least),
    extra.FMAXS: _in_low_lane(_greatest),
    extra.FSETCC: _in_low_lane(
        lambda at, a, b: bv.repeat(holds_for_floats(PREDICATES[at.node.immediate], a, b), at.bits)
    ),
    extra.ROUNDS: _in_low_lane(lambda at, b, _: like(rounding(at.node.immediate), at, b)),
    extra.VFPROUNDS: _in_low_lane(lambda at, b, _: like(ops.FP_ROUND, at, b)),
    extra.CVTPD2DQ: _with_zeros(_nearest),
    extra.CVTTPD2DQ: _with_zeros(_truncated),
    extra.VFPROUND: _with_zeros(partial(like, ops.FP_ROUND)),
    extra.CVTPS2PH: _with_zeros(_to_half),
    extra.DPP: _with_zeros(_dot_product),
    extra.VFRCZ: _fraction,
    extra.PDEP: _deposited,
    extra.PEXT: _extracted,
    extra.PCLMULQDQ: long_product,
}
