"""Comparisons, selections and extremes."""

from __future__ import annotations

from collections.abc import Sequence

from bv import ops
from bv.logic import all_of, edges, flattened
from bv.ops import Detail
from bv.slices import aligned_pieces, base_and_offset, concat, flipped, parts, repeat, repeated_bit
from bv.term import FALSE, TRUE, Term, alike, builds, constant, in_order, make, substitute


def eq(a: Term | int, b: Term | int) -> Term:
    a, b = in_order(alike(a, b))
    if a is b:
        return TRUE
    if a.op is ops.CONSTANT:
        return FALSE
    if a.width == 1:
        return ~(a ^ b)
    for least, one in ((a, b), (b, a)):
        if least.op is ops.MINIMUM and len(least.operands) == 2 and one in least.operands:
            return ule(one, least.operands[least.operands[0] is one])
    if a.op is ops.WITH_NAN and b.op is ops.WITH_NAN and a.operands[1] is b.operands[1]:
        if all(each.operands[0].op in ops.ARITHMETIC for each in (a, b)):
            return eq(a.operands[0], b.operands[0])
    if ops.CONCAT in (a.op, b.op):
        return all_of([eq(*pair) for pair in aligned_pieces((a, b))])
    (plain, mask), (other, other_mask) = flipped(a), flipped(b)
    if mask and (b.value is not None or mask == other_mask):
        return eq(plain, b ^ mask)
    if plain is other:
        return FALSE
    if a.op is ops.REPEAT and b.op is ops.REPEAT:
        return eq(a.operands[0], b.operands[0])
    if b.value is not None and (known := _equal_to_constant(a, b.value)) is not None:
        return known
    if ops.SUM in (a.op, b.op) and (difference := (a - b).value) is not None:
        return constant(difference == 0, 1)
    return make(ops.EQUAL, 1, (a, b))


def _equal_to_constant(term: Term, value: int) -> Term | None:
    operands, ones = term.operands, (1 << term.width) - 1
    if term.op is ops.REPEAT:
        return eq(operands[0], value & 1) if value in (0, ones) else FALSE
    if not term.height:
        return None
    if term.op is ops.XOR and value == 0 and len(operands) == 2:
        return eq(*operands)
    if term.op is ops.OR and value == 0 or term.op is ops.AND and value == ones:
        if not any(each.op is ops.SELECT or each.height > 4 for each in operands):
            return all_of([eq(each, value) for each in operands])
    if term.op is ops.SELECT and any(each.op is ops.CONSTANT for each in operands[1:]):
        return select(operands[0], eq(operands[1], value), eq(operands[2], value))
    return None


def ne(a: Term | int, b: Term | int) -> Term:
    return ~eq(a, b)


def ult(a: Term | int, b: Term | int) -> Term:
    a, b = alike(a, b)
    while True:
        width, ones = a.width, (1 << a.width) - 1
        if a.value is not None and b.value is not None:
            return constant(a.value < b.value, 1)
        if a is b or b.value == 0 or a.value == ones:
            return FALSE
        if a.value is not None:
            return ~ult(b, a.value + 1)
        if width == 1:
            return ~a & b
        if b.value is not None and b.value.bit_count() == 1:
            return eq(a[b.value.bit_length() - 1 :], 0)
        if b.value == ones:
            return ne(a, b)
        top = min(parts(x)[-1].width for x in (a, b))
        if top < width and (a[-top:] is b[-top:] or None not in (a[-top:].value, b[-top:].value)):
            if a[-top:] is not b[-top:]:
                return ult(a[-top:], b[-top:])
            a, b = a[:-top], b[:-top]
        elif _is_inverted(a) and (b.value is not None or _is_inverted(b)):
            a, b = ~b, ~a
        elif (narrow := _without_sign_copies(a, b)) is not None:
            a, b = narrow
        else:
            return make(ops.BELOW, 1, (a, b))


def _is_inverted(term: Term) -> bool:
    """Inverting it again leaves at most its sign flipped."""
    mask = flipped(term)[1] | 1 << (term.width - 1)
    return term.op is ops.XOR and mask == (1 << term.width) - 1


def significant_bits(term: Term) -> int:
    """How many low bits give the term when their sign is extended, as far as its form shows."""
    if term.value is not None:
        magnitude = term.value ^ -(term.value >> (term.width - 1)) & ((1 << term.width) - 1)
        return magnitude.bit_length() + 1
    top = parts(term)[-1]
    if top.value is not None:
        return term.width - top.width + significant_bits(top)
    if (bit := repeated_bit(top)) is None:
        return term.width
    below = term.width - top.width
    return below if below and term[below - 1] is bit else below + 1


def _without_sign_copies(a: Term, b: Term) -> tuple[Term, Term] | None:
    if ops.CONCAT not in (a.op, b.op):
        return None
    for sign in (0, 1):
        x, y = (each ^ sign << (a.width - 1) for each in (a, b))
        if (width := max(significant_bits(x), significant_bits(y))) < a.width:
            return x[:width] ^ sign << (width - 1), y[:width] ^ sign << (width - 1)
    return None


def ule(a: Term | int, b: Term | int) -> Term:
    return ~ult(b, a)


def slt(a: Term | int, b: Term | int) -> Term:
    a, b = alike(a, b)
    sign = 1 << (a.width - 1)
    return ult(a ^ sign, b ^ sign)


def sle(a: Term | int, b: Term | int) -> Term:
    return ~slt(b, a)


def select(condition: Term, yes: Term | int, no: Term | int) -> Term:
    """One of the arms may be an integer."""
    if condition.width != 1:
        raise ValueError(f"a condition has one bit, not {condition.width}")
    yes, no = alike(yes, no)
    if condition.value is not None:
        return yes if condition.value else no
    condition, is_inverted = flipped(condition)
    if is_inverted:
        yes, no = no, yes
    yes, no = _given(yes, condition, 1), _given(no, condition, 0)
    if yes is no:
        return yes
    width = yes.width
    if yes.value is not None and no.value is not None:
        if (cuts := edges(width, yes.value, no.value)) is not None:
            pieces = aligned_pieces((yes, no), cuts)
            return concat([a if a is b else repeat(condition ^ b[0], a.width) for a, b in pieces])
    elif width == 1 and ops.CONSTANT in (yes.op, no.op):
        if yes.value is not None:
            return condition | no if yes.value else ~condition & no
        return ~condition | yes if no.value else condition & yes
    elif all(repeated_bit(x) is not None or x.value in (0, (1 << width) - 1) for x in (yes, no)):
        if width > 1:
            return repeat(select(condition, yes[0], no[0]), width)
    elif width == 64 and ops.SUM in (yes.op, no.op):
        # A pointer that may have been advanced stays a sum.
        (base, near), (other, far) = base_and_offset(no), base_and_offset(yes)
        if base is other:
            return no + select(condition, constant(far - near, width), 0)
    if (extreme := _as_extreme(condition, yes, no)) is not None:
        return extreme
    return make(ops.SELECT, width, (condition, yes, no))


def _given(arm: Term, condition: Term, holds: int) -> Term:
    if arm.op is ops.SELECT and arm.operands[0] is condition:
        return arm.operands[2 - holds]
    if (bit := repeated_bit(arm)) is not None and flipped(bit)[0] is condition:
        return constant(-(holds ^ flipped(bit)[1]), arm.width)
    return arm


def _as_extreme(condition: Term, yes: Term, no: Term) -> Term | None:
    if condition.op is not ops.BELOW or condition.operands[0].width != yes.width:
        return None
    for sign in (0, 1 << (yes.width - 1)):
        for mask, (low, high) in ((sign, (yes, no)), (~sign, (no, yes))):
            low, high = low ^ sign, high ^ sign
            if condition is ult(low, high) or condition is ule(low, high):
                return _extreme((yes, no), mask)
    return None


def _extreme(terms: Sequence[Term], mask: int) -> Term:
    """The least, when the bits of the mask count as inverted."""
    return _minimum(terms[0].width, [each ^ mask for each in alike(*terms)], ()) ^ mask


@builds(ops.MINIMUM)
def _minimum(width: int, operands: Sequence[Term], _: Detail) -> Term:
    flat, ones = flattened(ops.MINIMUM, operands), (1 << width) - 1
    bound = min([ones, *(each.value for each in flat if each.value is not None)])
    terms = list(dict.fromkeys(each for each in flat if each.value is None))
    if not terms or bound == 0:
        return constant(bound, width)
    terms += [constant(bound, width)] * (bound != ones)
    if len(terms) == 1:
        return terms[0]
    if width == 1:
        return all_of(terms)
    if len(terms) == 2 and bound != ones and (bit := _only_bit(terms[0])) is not None:
        on, off = (substitute(terms[:1], {bit: each})[0] for each in (TRUE, FALSE))
        return select(bit, umin(on, bound), umin(off, bound))
    top = min(parts(each)[-1].width for each in terms)
    if top < width and all(each[-top:] is terms[0][-top:] for each in terms):
        return concat([_minimum(width - top, [x[:-top] for x in terms], ()), terms[0][-top:]])
    return make(ops.MINIMUM, width, in_order(terms))


def _only_bit(term: Term) -> Term | None:
    """If it is made of constants, and of copies of one bit and of its opposite."""
    bits = [repeated_bit(each) for each in parts(term) if each.value is None]
    plain = {None if each is None else flipped(each)[0] for each in bits}
    bit = plain.pop() if len(plain) == 1 else None
    return None if bit is None or bit.op is ops.XOR else bit


def umin(a: Term | int, b: Term | int) -> Term:
    return _extreme(alike(a, b), 0)


def umax(a: Term | int, b: Term | int) -> Term:
    return _extreme(alike(a, b), -1)


def smin(a: Term | int, b: Term | int) -> Term:
    a, b = alike(a, b)
    return _extreme((a, b), 1 << (a.width - 1))


def smax(a: Term | int, b: Term | int) -> Term:
    a, b = alike(a, b)
    return _extreme((a, b), ~(1 << (a.width - 1)))


builds(ops.EQUAL)(lambda width, operands, detail: eq(*operands))
builds(ops.BELOW)(lambda width, operands, detail: ult(*operands))
builds(ops.SELECT)(lambda width, operands, detail: select(*operands))
