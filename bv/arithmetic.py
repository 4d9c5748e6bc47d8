"""Sums, products, quotients and shifts. They wrap."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial

from bv import ops
from bv.comparisons import ne, select, significant_bits
from bv.logic import MOST_OPERANDS, all_of, flattened
from bv.ops import Detail, Op
from bv.slices import concat, flipped, parts, repeat
from bv.term import Term, alike, build, builds, constant, in_order, make, shifted


def zext(term: Term, width: int) -> Term:
    """Or its low bits, for a smaller width."""
    return term[:width] if width <= term.width else concat([term, constant(0, width - term.width)])


def sext(term: Term, width: int) -> Term:
    """Or its low bits, for a smaller width."""
    if width <= term.width:
        return term[:width]
    return concat([term, repeat(term[-1], width - term.width)])


def used_bits(term: Term) -> int:
    """How many low bits may be set, as far as its form shows."""
    top = parts(term)[-1]
    return term.width if top.value is None else term.width - top.width + top.value.bit_length()


def total(terms: Iterable[Term]) -> Term:
    first, *rest = terms
    every = [first, *(alike(first, each)[1] for each in rest)]
    return _sum(first.width, every, (0, *[1] * len(every)))


@builds(ops.SUM)
def _sum(width: int, operands: Sequence[Term], detail: Detail) -> Term:
    ones, offset = (1 << width) - 1, detail[0]
    weights: dict[Term, int] = {}
    for term, weight in zip(operands, detail[1:]):
        if term.op is ops.XOR and term.operands[-1].value == ones:
            term, weight, offset = flipped(term)[0], -weight, offset - weight
        if term.op is ops.CONSTANT:
            offset += weight * term.detail[0]
        elif term.op is ops.SUM and len(term.operands) < MOST_OPERANDS:
            offset += weight * term.detail[0]
            for inner, factor in zip(term.operands, term.detail[1:]):
                weights[inner] = weights.get(inner, 0) + weight * factor
        else:
            weights[term] = weights.get(term, 0) + weight
    terms, offset = in_order([x for x, weight in weights.items() if weight & ones]), offset & ones
    factors = [weights[each] & ones for each in terms]
    if not terms:
        return constant(offset, width)
    if width == 1:
        return build(ops.XOR, 1, [*terms, constant(offset, 1)])
    if len(terms) == 1:
        [term], [factor] = terms, factors
        if offset == 0 and factor.bit_count() == 1:
            return term << (factor.bit_length() - 1)
        if factor == ones and offset == ones:
            return ~term
        if factor == ones and offset == 0 and used_bits(term) == 1:
            return repeat(term[0], width)
    return make(ops.SUM, width, terms, (offset, *factors))


@builds(ops.PRODUCT)
def _product(width: int, operands: Sequence[Term], _: Detail) -> Term:
    factor, terms = 1, list[Term]()
    for term in operands:
        if term.op is ops.SUM and len(term.operands) == 1 and term.detail[0] == 0:
            term, factor = term.operands[0], factor * term.detail[1]
        if term.value is None:
            terms.append(term)
        else:
            factor *= term.value
    if not terms:
        return constant(factor, width)
    if width == 1 or len(terms) == 1:
        whole = all_of(terms) if width == 1 else terms[0]
    else:
        whole = make(ops.PRODUCT, width, in_order(flattened(ops.PRODUCT, terms)))
    return whole if factor == 1 else _sum(width, [whole], (0, factor))


def udiv(a: Term | int, b: Term | int) -> Term:
    """Zero if the divisor is."""
    a, b = alike(a, b)
    if a.value == 0 or b.value == 0:
        return constant(0, a.width)
    if b.value is not None and a.value is not None:
        return constant(a.value // b.value, a.width)
    if b.value is not None and b.value.bit_count() == 1:
        return a >> (b.value.bit_length() - 1)
    if (width := max(used_bits(a), used_bits(b))) < a.width:
        return zext(udiv(a[:width], b[:width]), a.width)
    return make(ops.QUOTIENT, a.width, (a, b))


def urem(a: Term | int, b: Term | int) -> Term:
    """The dividend if the divisor is zero."""
    a, b = alike(a, b)
    if b.value is not None and b.value.bit_count() == 1:
        return a & (b.value - 1)
    return a - udiv(a, b) * b


def absolute(term: Term) -> Term:
    """The least number stays as it is, which is right when it is read as unsigned."""
    narrow = term[: significant_bits(term)]
    return zext(select(narrow[-1], -narrow, narrow), term.width)


def sdiv(a: Term | int, b: Term | int) -> Term:
    """Zero if the divisor is. The least number over -1 wraps."""
    a, b = alike(a, b)
    size = udiv(absolute(a), absolute(b))
    return select(a[-1] ^ b[-1], -size, size)


def srem(a: Term | int, b: Term | int) -> Term:
    a, b = alike(a, b)
    return a - sdiv(a, b) * b


def ashr(term: Term, amount: Term | int) -> Term:
    return shifted(ops.ASHR, term, amount)


def _shift(op: Op, width: int, operands: Sequence[Term], _: Detail) -> Term:
    """The amount is unsigned, and may have any width."""
    term, amount = operands
    if amount.value is not None:
        if (count := min(amount.value, width)) == 0:
            return term
        fill = repeat(term[-1], count) if op is ops.ASHR else constant(0, count)
        if count == width:
            return fill
        return concat([fill, term[:-count]] if op is ops.SHL else [term[count:], fill])
    if term.value == 0:
        return term
    if amount.width > width:
        amount = select(ne(amount[width:], 0), -1, amount[:width])
    if op is ops.ASHR and used_bits(term) < width:
        op = ops.LSHR
    return make(op, width, (term, zext(amount, width)))


builds(ops.QUOTIENT)(lambda width, operands, detail: udiv(*operands))
for _op in (ops.SHL, ops.LSHR, ops.ASHR):
    builds(_op)(partial(_shift, _op))
