"""Floating-point arithmetic, with the freedom that IR and its fast-math flags leave."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any, TypeAlias

import bv
from bv import FALSE, TRUE, Term
from bv.floats import number
from difftest.prove.behaviour import Lane
from difftest.prove.ir import lanes
from difftest.prove.ir.chains import Polynomial, is_order_of, one, product_of, sum_of
from difftest.prove.ir.context import Context, Operation
from difftest.prove.ir.lanes import Row, any_poison

OnLanes: TypeAlias = Callable[..., Lane]


def per_lane(function: OnLanes, *arguments: Any) -> Operation:
    """Its function takes the arguments, the context, and a lane of each operand."""
    return lambda at, *rows: tuple([function(*arguments, at, *x) for x in lanes.across(*rows)])


def unwanted(flags: frozenset[str], bits: Term) -> Term:
    """What `nnan` and `ninf` make poison."""
    found = bv.is_nan(bits) if "nnan" in flags else FALSE
    return found | bv.is_infinite(bits) if "ninf" in flags else found


def restricted(flags: frozenset[str], lane: Lane) -> Lane:
    return lanes.poisoned(lane, unwanted(flags, lane.bits))


def either_zero(at: Context, lane: Lane) -> Lane:
    bits = lane.bits
    if "nsz" not in at.flags or (is_zero := bv.is_zero(bits)) is FALSE:
        return lane

    def allows(x: Term) -> Term:
        return bv.any_of([lane.poison, bv.eq(x, bits), is_zero & bv.is_zero(x)])

    return Lane(at.run.choose(bits, allows=allows), lane.poison)


def finished(at: Context, lane: Lane) -> Lane:
    """The flags' effect on a result that no arithmetic has made."""
    return either_zero(at, restricted(at.flags, lane))


def result(at: Context, operands: Sequence[Lane], *allowed: Term) -> Lane:
    """Of arithmetic that may give any of these numbers."""
    spoiled = any_poison(operands)
    if (bits := at.run.rewritten(at.flags, allowed[0], operands)) is None:
        bits = at.run.one_of(*allowed, unless=spoiled)
    value = finished(at, Lane(bits, spoiled))
    return Lane(at.run.some_nan(value.bits, [x.bits for x in operands]), value.poison)


def compute(formula: Callable[..., Term], at: Context, *operands: Lane) -> Lane:
    return result(at, operands, formula(*[each.bits for each in operands]))


def unchanged(at: Context, lane: Lane) -> Lane:
    """Of arithmetic that need not be done, and so need not make a NaN quiet."""
    is_skipped = at.run.choose(TRUE, FALSE)
    bits = bv.select(is_skipped, lane.bits, at.run.some_nan(lane.bits, [lane.bits]))
    return finished(at, Lane(bits, lane.poison))


def _chained(
    at: Context, operands: Sequence[Lane], polynomial: Polynomial | None, *allowed: Term
) -> Lane:
    """One operation alone has no other order."""
    if polynomial is None or not at.chains.continues([each.bits for each in operands]):
        found = result(at, operands, *allowed)
    else:
        found = _any_order(at, operands, polynomial, *allowed)
    at.chains.note(found.bits, polynomial)
    return found


def _any_order(
    at: Context, operands: Sequence[Lane], polynomial: Polynomial, *guesses: Term
) -> Lane:
    if (bits := at.run.rewritten(at.flags, guesses[0], operands)) is None:
        bits = at.run.choose(*guesses, has_form=partial(is_order_of, polynomial))
    spoiled = any_poison(operands) | unwanted(at.flags, bits)
    return Lane(at.run.some_nan(bits, [each.bits for each in operands]), spoiled)


def add(at: Context, a: Lane, b: Lane) -> Lane:
    allowed = [bv.fadd(a.bits, b.bits)]
    for x, y in ((a, b), (b, a)):
        if y.bits.value == 1 << (y.bits.width - 1) or (y.bits.value == 0 and "nsz" in at.flags):
            return unchanged(at, lanes.poisoned(x, y.poison))
        if "contract" in at.flags and (factors := at.chains.factors(x.bits)):
            allowed.append(bv.fma(*factors, y.bits))
    if "reassoc" not in at.flags:
        return result(at, (a, b), *allowed)
    return _chained(at, (a, b), sum_of(*_polynomials(at, a, b)), *allowed)


def negated(lane: Lane) -> Lane:
    return Lane(bv.fneg(lane.bits), lane.poison)


def subtract(at: Context, a: Lane, b: Lane) -> Lane:
    return add(at, a, negated(b))


def _by_one(at: Context, a: Lane, b: Lane) -> Lane | None:
    if b.bits.value is None or bv.fabs(b.bits) is not one(b.bits.width):
        return None
    return unchanged(at, lanes.poisoned(negated(a) if b.bits[-1] is TRUE else a, b.poison))


def multiply(at: Context, a: Lane, b: Lane) -> Lane:
    if (same := _by_one(at, a, b) or _by_one(at, b, a)) is not None:
        return same
    plain = bv.fmul(a.bits, b.bits)
    if "reassoc" in at.flags:
        found = _chained(at, (a, b), product_of(*_polynomials(at, a, b)), plain)
    else:
        found = result(at, (a, b), plain)
    if "contract" in at.flags:
        at.chains.note_product(found.bits, a.bits, b.bits)
    return found


def divide(at: Context, a: Lane, b: Lane) -> Lane:
    if (same := _by_one(at, a, b)) is not None:
        return same
    b = either_zero(at, b)
    allowed = [bv.fdiv(a.bits, b.bits)]
    if "arcp" in at.flags:
        allowed.append(bv.fmul(a.bits, bv.fdiv(one(b.bits.width), b.bits)))
    return result(at, (a, b), *allowed)


def multiply_add(must_fuse: bool, at: Context, *operands: Lane) -> Lane:
    a, b, c = (each.bits for each in operands)
    allowed = [bv.fma(a, b, c)]
    if not must_fuse or "reassoc" in at.flags:
        allowed.append(bv.fadd(bv.fmul(a, b), c))
        if a.width == 16:
            # Without half arithmetic, the product is kept as a float.
            x, y, z = (bv.fconvert(each, 32) for each in (a, b, c))
            allowed.append(bv.fconvert(bv.fadd(bv.fmul(x, y), z), 16))
    if "reassoc" not in at.flags:
        return result(at, operands, *allowed)
    first, second, addend = _polynomials(at, *operands)
    return _chained(at, operands, sum_of(product_of(first, second), addend), *allowed)


def _polynomials(at: Context, *operands: Lane) -> list[Polynomial]:
    return [at.chains.polynomial(each.bits) for each in operands]


def accumulate(is_sum: bool, at: Context, start: Row, row: Row) -> Row:
    """An `fadd` or `fmul` reduction: in order, unless the flags say `reassoc`."""
    operands = start + row
    parts: list[Polynomial | None] = [*_polynomials(at, *operands)]
    polynomial = sum_of(*parts) if is_sum else reduce(product_of, parts)
    if "reassoc" not in at.flags or polynomial is None or len(row) == 1:
        return (reduce(partial(add if is_sum else multiply, at), operands),)
    in_order = reduce(bv.fadd if is_sum else bv.fmul, [each.bits for each in operands])
    found = _any_order(at, operands, polynomial, in_order)
    at.chains.note(found.bits, polynomial)
    return (found,)


def _precedes(is_least: bool, a: Term, b: Term) -> Term:
    return bv.flt(a, b) if is_least else bv.flt(b, a)


def _better(name: str, a: Term, b: Term) -> Term:
    is_least = name.startswith("min")
    takes_a = _precedes(is_least, a, b)
    if "imum" in name:
        takes_a |= bv.feq(a, b) & (a[-1] if is_least else ~a[-1])
    return bv.select(takes_a | bv.is_nan(a if name.endswith("imum") else b), a, b)


def extreme(name: str, at: Context, *operands: Lane) -> Lane:
    """`minnum`, `minimum`, `minimumnum`, or their `max` twins, of any number of lanes."""
    values, is_least = [each.bits for each in operands], name.startswith("min")
    spoiled = any_poison(operands)
    nans, signals = list(map(bv.is_nan, values)), bv.any_of(map(at.run.is_signalling, values))
    must_be_nan = bv.any_of(nans) if name.endswith("imum") else bv.all_of(nans)
    # A signalling NaN may swallow whichever lanes it meets first.
    swallows = FALSE if "imum" in name else signals

    def allows(x: Term) -> Term:
        beaten = [_precedes(is_least, each, x) for each in values]
        if "imum" in name and "nsz" not in at.flags:
            zero = is_least << (x.width - 1)
            beaten += [bv.eq(x, zero ^ 1 << (x.width - 1)) & bv.eq(y, zero) for y in values]
        is_one = bv.any_of(bv.eq(x, number(each)) for each in values)
        if "nsz" in at.flags:
            is_one |= bv.is_zero(x) & bv.any_of(map(bv.is_zero, values))
        is_best = ~bv.any_of(beaten) | (swallows if len(values) > 2 else FALSE)
        as_nan = (must_be_nan | swallows) & (signals | ~bv.is_signalling(x))
        return spoiled | bv.select(bv.is_nan(x), as_nan, ~must_be_nan & is_one & is_best)

    guesses = (reduce(partial(_better, name), order) for order in (values, values[::-1]))
    bits = at.run.choose(*guesses, allows=allows)
    return Lane(bits, spoiled | unwanted(at.flags, bits))


def extreme_of_row(name: str, at: Context, row: Row) -> Row:
    return (extreme(name, at, *row) if len(row) > 1 else finished(at, row[0]),)


def copy_sign(at: Context, a: Lane, b: Lane) -> Lane:
    sign = either_zero(at, b).bits[-1]
    return finished(at, Lane(bv.concat([a.bits[:-1], sign]), any_poison((a, b))))


def convert(at: Context, a: Lane, width: int | None = None) -> Lane:
    return result(at, [a], bv.fconvert(a.bits, width or at.width))
