"""Floating point of 16, 32 and 64 bits, rounded to nearest.

Arithmetic gives one fixed NaN, and `with_nan` then says which NaN it really is. No arithmetic looks
at a NaN's payload, so it drops `with_nan` from its operands. The same calculation is therefore the
same term, whatever each side says about NaNs.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from bv import ops
from bv.arithmetic import used_bits, zext
from bv.comparisons import eq, select, significant_bits, ult
from bv.evaluation import Values
from bv.ieee import FORMATS
from bv.ops import ROUNDINGS, Detail, Op, Rounding
from bv.slices import concat, flipped, parts
from bv.term import FALSE, Term, alike, build, builds, constant, in_order, make

_NUMBER = "number"


def fneg(x: Term) -> Term:
    return x ^ 1 << (x.width - 1)


def fabs(x: Term) -> Term:
    return zext(x[:-1], x.width)


def fadd(a: Term, b: Term) -> Term:
    return build(ops.FADD, a.width, alike(a, b))


def fsub(a: Term, b: Term) -> Term:
    return fadd(a, fneg(b))


def fmul(a: Term, b: Term) -> Term:
    return build(ops.FMUL, a.width, alike(a, b))


def fdiv(a: Term, b: Term) -> Term:
    return build(ops.FDIV, a.width, alike(a, b))


def fma(a: Term, b: Term, addend: Term) -> Term:
    return build(ops.FMA, a.width, (*alike(a, b), alike(a, addend)[1]))


def fsqrt(x: Term) -> Term:
    return build(ops.FSQRT, x.width, (x,))


def fround(x: Term, rounding: Rounding) -> Term:
    """To a whole number. `round` takes ties away from zero."""
    if rounding == "odd":
        raise ValueError("only a conversion rounds to odd")
    return build(ops.FROUND, x.width, (x,), (ROUNDINGS.index(rounding),))


def fconvert(x: Term, width: int, rounding: Rounding = "roundeven") -> Term:
    """A float may go to half by `floor`, `ceil` or `trunc`, and a double to float by `odd`."""
    others = {(32, 16): ("floor", "ceil", "trunc"), (64, 32): ("odd",)}.get((x.width, width), ())
    if width == x.width or rounding not in ("roundeven", *others):
        raise ValueError(f"{x.width} bits cannot be converted to {width} by {rounding}")
    return build(ops.FCONVERT, width, (x,), (ROUNDINGS.index(rounding),))


def from_int(number: Term, width: int, is_signed: bool) -> Term:
    if is_signed and used_bits(number) == number.width:
        number = number[: significant_bits(number)]
    else:
        number, is_signed = number[: max(used_bits(number), 1)], False
    return _folded(make(ops.FROM_INT, width, (number,), (int(is_signed),)))


def to_int(x: Term, width: int, is_signed: bool) -> Term:
    """Rounds towards zero and saturates. A NaN gives zero."""
    return build(ops.TO_INT, width, (x,), (int(is_signed),))


def fits_int(x: Term, width: int, is_signed: bool) -> Term:
    """Whether it is a number that `to_int` need not saturate."""
    x = number(x)
    precision, infinity, _ = FORMATS[x.width]
    one = (infinity >> precision) << (precision - 1)
    end = min(one + ((width - is_signed) << (precision - 1)), infinity)
    # Truncation brings in what lies less than 1 below the least integer.
    step = 1 << max(precision - width, 0)
    negative_end = min(end + step, infinity) if is_signed else one
    return select(x[-1], ult(x[:-1], negative_end), ult(x[:-1], end))


def flt(a: Term, b: Term) -> Term:
    """False if either is a NaN, as are `fle` and `feq`."""
    return build(ops.FLESS, 1, alike(a, b))


def feq(a: Term, b: Term) -> Term:
    return build(ops.FEQUAL, 1, alike(a, b))


def fle(a: Term, b: Term) -> Term:
    return flt(a, b) | feq(a, b)


def is_nan(x: Term) -> Term:
    return build(ops.IS_NAN, 1, (x,))


def is_signalling(x: Term) -> Term:
    return FALSE if x.op is ops.WITH_NAN else is_nan(x) & ~x[FORMATS[x.width].precision - 2]


def is_infinite(x: Term) -> Term:
    return eq(number(x)[:-1], FORMATS[x.width].infinity)


def is_zero(x: Term) -> Term:
    return eq(number(x)[:-1], 0)


def quiet_nan(like: Term) -> Term:
    """With the sign and payload of any bits."""
    _, infinity, quiet = FORMATS[like.width]
    return like | infinity | quiet


def with_nan(x: Term, like: Term) -> Term:
    """`x`, but `quiet_nan(like)` in place of a NaN."""
    x, like = alike(number(x), like)
    if (known := is_nan(x).value) is not None:
        return quiet_nan(like) if known else x
    return make(ops.WITH_NAN, x.width, (x, like))


def number(x: Term) -> Term:
    """The same value, or for a NaN, any NaN."""
    if x.op is ops.WITH_NAN:
        return x.operands[0]
    if not x.height:
        return x
    found: Term | None = x.memo.get(_NUMBER)
    if found is None:
        found = x.memo[_NUMBER] = _number(x)
    return found


def _number(x: Term) -> Term:
    if x.op is ops.SELECT:
        return select(x.operands[0], *map(number, x.operands[1:]))
    if flipped(x)[1] == 1 << (x.width - 1):
        return fneg(number(flipped(x)[0]))
    size = parts(x)[0]
    if size.op is ops.SLICE and size.detail == (0,):
        if size.width + 1 == size.operands[0].width == x.width:
            return concat([number(size.operands[0])[:-1], x[-1]])
    return x


def _operation(op: Op, width: int, operands: Sequence[Term], detail: Detail) -> Term:
    numbers = [number(each) for each in operands]
    if op in (ops.FMUL, ops.FMA):
        numbers[:2] = _factors(*numbers[:2])
    elif op.commutes:
        numbers[:2] = in_order(numbers[:2])
    first = numbers[0]
    if op in (ops.FLESS, ops.FEQUAL) and first is numbers[1]:
        return FALSE if op is ops.FLESS else ~is_nan(first)
    if op is ops.IS_NAN and first.op is ops.FROM_INT:
        return FALSE
    if op is ops.FCONVERT and first.op is op and first.width > first.operands[0].width:
        # Widening is exact.
        if first.operands[0].width != width and ROUNDINGS[detail[0]] == "roundeven":
            return build(op, width, first.operands, detail)
    return _folded(make(op, width, tuple(numbers), detail))


def _factors(a: Term, b: Term) -> tuple[Term, Term]:
    """In order, with a negation of either moved to the second."""
    negated = [flipped(each)[1] == 1 << (each.width - 1) for each in (a, b)]
    a, b = in_order(fneg(each) if is_negated else each for each, is_negated in zip((a, b), negated))
    return a, fneg(b) if negated[0] != negated[1] else b


def _folded(term: Term) -> Term:
    if any(each.value is None for each in term.operands):
        return term
    return constant(Values(1).numbers(term)[0], term.width)


for _op in (*ops.ARITHMETIC, ops.TO_INT, ops.FLESS, ops.FEQUAL, ops.IS_NAN):
    builds(_op)(partial(_operation, _op))
builds(ops.FROM_INT)(lambda width, operands, detail: from_int(operands[0], width, bool(detail[0])))
builds(ops.WITH_NAN)(lambda width, operands, detail: with_nan(*operands))
