"""One lane of a result, as a term.

An operation's own `lane` function is run on terms, so most need nothing more. A table has the rest:
those that work on Python's floats, that branch on every bit, or that solvers know in a better form.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import NamedTuple, TypeAlias

import bv
from bv import FALSE, TRUE, Rounding, Term
from dag import floats, ops
from dag.node import Node, Op
from dag.terms.integers import Integer, Unmodelled, explore


class Site(NamedTuple):
    node: Node
    fresh: Callable[[int], Term]
    """Gives so many bits that may be anything."""
    unknown: Callable[[tuple[Term, ...]], Term]
    """Gives bits of which it is only known that they are the same for the same terms."""

    @property
    def bits(self) -> int:
        return self.node.type.bits

    def any_nan(self, number: Term) -> Term:
        """Arithmetic may give any NaN."""
        return bv.with_nan(number, self.fresh(number.width))


Meaning: TypeAlias = Callable[..., Term | tuple[Term, Term]]
"""From a site and the lanes that are read to the result, and perhaps to when that is poison."""
Meanings: TypeAlias = Mapping[Op, Meaning]


def lane_of(op: Op, at: Site, meanings: Meanings, *lanes: Term) -> tuple[Term, Term]:
    """The result of an operation at a site, and when it makes poison."""
    if (meaning := meanings.get(op)) is None:
        return as_declared(op, at, *lanes)
    found = meaning(at, *lanes)
    return found if isinstance(found, tuple) else (found, FALSE)


def as_declared(op: Op, at: Site, *lanes: Term) -> tuple[Term, Term]:
    def run() -> tuple[Term, Term]:
        assert op.lane is not None
        result = op.lane(at.node, *map(Integer.of, lanes))
        if result is None:
            return bv.constant(0, at.bits), TRUE
        return Integer.of(result).bits(at.bits), FALSE

    try:
        value, poison = explore(run)
    except Unmodelled as error:
        raise Unmodelled(f"{op} needs a meaning as a term, since {error}") from error
    if poison.value is None:
        # What poison holds is never seen, so the path that makes it can go.
        [value] = bv.substitute([value], {poison: FALSE, ~poison: TRUE})
    return value, poison


def like(op: Op, at: Site, *lanes: Term) -> Term:
    """As a generic operation that makes no poison."""
    return lane_of(op, at, GENERIC, *lanes)[0]


def real(number: float, bits: int) -> Term:
    return bv.constant(floats.encode(number, bits), bits)


def arithmetic(function: Callable[..., Term]) -> Callable[..., Term]:
    return lambda at, *lanes: at.any_nan(function(*lanes))


def holds_for_floats(condition: str, a: Term, b: Term) -> Term:
    unordered = bv.is_nan(a) | bv.is_nan(b)
    less, equal, more = bv.flt(a, b), bv.feq(a, b), bv.flt(b, a)
    ordered = {"oeq": equal, "olt": less, "ogt": more, "ole": less | equal, "oge": more | equal}
    ordered |= {"one": less | more, "ord": ~unordered, "false": FALSE}
    opposites = {"une": "oeq", "uge": "olt", "ule": "ogt", "ugt": "ole", "ult": "oge"}
    opposites |= {"ueq": "one", "uno": "ord", "true": "false"}
    return ordered[condition] if condition in ordered else ~ordered[opposites[condition]]


def long_product(at: Site, a: Term, b: Term, *again: Term) -> Term:
    """For what `carryless.long_product` declares."""
    return bv.lanes(bv.carryless_product(a, b), 64)[bool(again)]


def _compare(at: Site, a: Term, b: Term) -> Term | tuple[Term, Term]:
    node = at.node
    if not node.operands[0].type.is_float:
        return as_declared(ops.SETCC, at, a, b)
    return bv.extend(holds_for_floats(node.condition, a, b), at.bits, node.type.is_vector)


def _extreme(is_least: bool, drops_nan: bool) -> Meaning:
    def meaning(at: Site, a: Term, b: Term) -> Term:
        less, more = (bv.flt(a, b), bv.flt(b, a))[:: 1 if is_least else -1]
        if drops_nan:
            tie = bv.select(at.fresh(1), a, b)
            rest = bv.select(bv.is_nan(a), b, bv.select(bv.is_nan(b), a, tie))
        else:
            tie = a | b if is_least else a & b
            rest = bv.select(bv.is_nan(a), a, bv.select(bv.is_nan(b), b, tie))
        result = at.any_nan(bv.select(less, a, bv.select(more, b, rest)))
        if at.node.attr is True:
            return bv.select(bv.is_nan(a) | bv.is_nan(b), at.fresh(a.width), result)
        return result

    return meaning


def _to_integer(is_signed: bool) -> Meaning:
    return lambda at, x: (bv.to_int(x, at.bits, is_signed), ~bv.fits_int(x, at.bits, is_signed))


def _saturated(is_signed: bool) -> Meaning:
    return lambda at, x: bv.extend(bv.to_int(x, at.node.immediate, is_signed), at.bits, is_signed)


def _rounded(rounding: Rounding) -> Meaning:
    return arithmetic(lambda x: bv.fround(x, rounding))


def _converted(at: Site, x: Term) -> Term:
    return at.any_nan(x if x.width == at.bits else bv.fconvert(x, at.bits))


def _reduced(at: Site, *lanes: Term) -> Term:
    """Floats are taken from left to right, which is only one of the orders that are allowed."""
    return reduce(lambda a, b: like(at.node.reduction, at, a, b), lanes)


def _funnel(function: Callable[[Term, Term, Term], Term]) -> Callable[..., Term]:
    return lambda at, high, low, amount: function(high, low, bv.urem(amount, at.bits))


def _division(function: Callable[[Term, Term], Term]) -> Meaning:
    return lambda at, a, b: (function(a, b), bv.eq(b, 0))


ROUNDINGS: dict[Op, Rounding] = {
    ops.FFLOOR: "floor",
    ops.FCEIL: "ceil",
    ops.FTRUNC: "trunc",
    ops.FROUND: "round",
    ops.FROUNDEVEN: "roundeven",
}
GENERIC: dict[Op, Meaning] = {
    ops.SDIV: _division(bv.sdiv),
    ops.SREM: _division(bv.srem),
    ops.FSHL: _funnel(bv.funnel_left),
    ops.FSHR: _funnel(bv.funnel_right),
    ops.ROTL: lambda at, a, amount: _funnel(bv.funnel_left)(at, a, a, amount),
    ops.BSWAP: lambda at, a: bv.reverse(a, 8),
    ops.BITREVERSE: lambda at, a: bv.reverse(a, 1),
    ops.CTLZ: lambda at, a: bv.leading_zeros(a),
    ops.CTTZ: lambda at, a: bv.trailing_zeros(a),
    ops.SETCC: _compare,
    ops.VECREDUCE: _reduced,
    ops.FADD: arithmetic(bv.fadd),
    ops.FSUB: arithmetic(bv.fsub),
    ops.FMUL: arithmetic(bv.fmul),
    ops.FDIV: arithmetic(bv.fdiv),
    ops.FMA: arithmetic(bv.fma),
    ops.FSQRT: arithmetic(bv.fsqrt),
    ops.FREM: lambda at, a, b: at.any_nan(at.unknown((a, b))),
    ops.FMINNUM: _extreme(is_least=True, drops_nan=True),
    ops.FMAXNUM: _extreme(is_least=False, drops_nan=True),
    ops.FMINIMUM: _extreme(is_least=True, drops_nan=False),
    ops.FMAXIMUM: _extreme(is_least=False, drops_nan=False),
    **{op: _rounded(rounding) for op, rounding in ROUNDINGS.items()},
    ops.FP_EXTEND: _converted,
    ops.FP_ROUND: _converted,
    ops.FP16_TO_FP: lambda at, a: _converted(at, a[:16]),
    ops.FP_TO_FP16: lambda at, x: bv.zext(at.any_nan(bv.fconvert(x, 16)), at.bits),
    ops.SINT_TO_FP: lambda at, a: bv.from_int(a, at.bits, True),
    ops.UINT_TO_FP: lambda at, a: bv.from_int(a, at.bits, False),
    ops.FP_TO_SINT: _to_integer(True),
    ops.FP_TO_UINT: _to_integer(False),
    ops.FP_TO_SINT_SAT: _saturated(True),
    ops.FP_TO_UINT_SAT: _saturated(False),
}
