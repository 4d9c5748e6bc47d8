"""Hands a formula to Bitwuzla, which turns bit vectors and floating point into a circuit."""

from __future__ import annotations

import resource
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from typing import Any

import bitwuzla
from bitwuzla import Kind, RoundingMode

from bv import ops
from bv.comparisons import eq, select, ult
from bv.floats import quiet_nan
from bv.ieee import FORMATS
from bv.ops import ROUNDINGS
from bv.solver.answers import Answer
from bv.solver.budget import MOST_MEGABYTES, Budget
from bv.term import Term, walk

_MOST_GATES = 1_500_000
"""Building the circuit cannot be interrupted."""
_GATES_IN_A_UNIT = 4
_PLAIN = {
    ops.AND: Kind.BV_AND,
    ops.OR: Kind.BV_OR,
    ops.XOR: Kind.BV_XOR,
    ops.PRODUCT: Kind.BV_MUL,
    ops.SHL: Kind.BV_SHL,
    ops.LSHR: Kind.BV_SHR,
    ops.ASHR: Kind.BV_ASHR,
}
_ARITHMETIC = {
    ops.FADD: Kind.FP_ADD,
    ops.FMUL: Kind.FP_MUL,
    ops.FDIV: Kind.FP_DIV,
    ops.FMA: Kind.FP_FMA,
    ops.FSQRT: Kind.FP_SQRT,
}
_MODES = {
    "roundeven": RoundingMode.RNE,
    "floor": RoundingMode.RTN,
    "ceil": RoundingMode.RTP,
    "trunc": RoundingMode.RTZ,
    "round": RoundingMode.RNA,
    "odd": RoundingMode.RTZ,
}


def cost_of_circuit(terms: Sequence[Term]) -> float:
    gates = sum(map(_gates, terms))
    return 250 + gates / _GATES_IN_A_UNIT if gates <= _MOST_GATES else float("inf")


def _gates(term: Term) -> int:
    """Roughly."""
    op, width = term.op, max(each.width for each in (term, *term.operands))
    if op in (ops.SLICE, ops.CONCAT, ops.REPEAT) or not term.operands:
        return 3
    if op is ops.SUM:
        return 7 * width * sum(min(x, -x % 2**width).bit_count() for x in term.detail)
    if op in (ops.PRODUCT, ops.QUOTIENT, ops.FMUL, ops.FDIV, ops.FMA, ops.FSQRT):
        return 4 * width * width * len(term.operands)
    if op in (ops.FADD, ops.FROUND, ops.FCONVERT, ops.FROM_INT, ops.TO_INT):
        return 80 * width
    return width * (18 if op in (ops.SHL, ops.LSHR, ops.ASHR) else 2 * len(term.operands))


def _in_bits(term: Term) -> Term:
    """The theory of floats would first unpack each number, which takes far more gates."""
    if term.op not in (ops.IS_NAN, ops.WITH_NAN, ops.FLESS, ops.FEQUAL):
        return term
    a, b = term.operands[0], term.operands[-1]
    nan_a, nan_b = (ult(FORMATS[x.width].infinity, x[:-1]) for x in (a, b))
    if term.op in (ops.IS_NAN, ops.WITH_NAN):
        return nan_a if term.op is ops.IS_NAN else select(nan_a, quiet_nan(b), a)
    zeros = eq(a[:-1], 0) & eq(b[:-1], 0)
    if term.op is ops.FEQUAL:
        return zeros | ~nan_a & eq(a, b)
    if_negative, if_positive = ~b[-1] | ult(b[:-1], a[:-1]), ~b[-1] & ult(a[:-1], b[:-1])
    return ~nan_a & ~nan_b & ~zeros & select(a[-1], if_negative, if_positive)


class Circuit:
    """One question, which can be taken up again where it was left."""

    def __init__(self, terms: Sequence[Term], budget: Budget) -> None:
        """The terms are in order, with the formula last."""
        budget.spend(cost_of_circuit(terms))
        self._budget, self._manager = budget, bitwuzla.TermManager()
        options = bitwuzla.Options()
        options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        options.set(bitwuzla.Option.ABSTRACTION, False)
        held = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        options.set(bitwuzla.Option.MEMORY_LIMIT, held + MOST_MEGABYTES)
        self._solver = bitwuzla.Bitwuzla(self._manager, options)
        self._poll = 1.3 + min(sum(map(_gates, terms)) / 10_000, 6)
        """The work between two polls, which grows with the circuit."""
        self._bits: dict[Term, Any] = {}
        self._floats: dict[Term, Any] = {}
        self._yes = self._number(1, 1)
        for term in terms:
            spelled = _in_bits(term)
            for each in walk([spelled], self._bits):
                self._bits[each] = self._translated(each, [self._bits[x] for x in each.operands])
            self._bits[term] = self._bits[spelled]
        self._solver.assert_formula(self._holds(self._bits[terms[-1]]))

    def solve(self, effort: float) -> Answer:
        stop = _Stop(self._budget, min(effort, self._budget.work + 1) / self._poll)
        self._solver.configure_terminator(stop)
        with stop.on_interrupt():
            result = self._solver.check_sat()
        self._budget.work -= stop.polls * self._poll
        if result == bitwuzla.Result.UNSAT:
            return "never"
        if result != bitwuzla.Result.SAT:
            self._budget.spend(max(effort - stop.polls * self._poll, 0))
            return "unknown"
        variables = (each for each in self._bits if each.op is ops.VARIABLE)
        return {x: int(self._solver.get_value(self._bits[x]).value(16), 16) for x in variables}

    def _make(self, kind: Any, *operands: Any, indices: Sequence[int] = ()) -> Any:
        return self._manager.mk_term(kind, list(operands), list(indices))

    def _number(self, value: int, width: int) -> Any:
        return self._manager.mk_bv_value(self._manager.mk_bv_sort(width), f"{value:x}", 16)

    def _unknown(self, width: int) -> Any:
        return self._manager.mk_const(self._manager.mk_bv_sort(width))

    def _holds(self, bit: Any) -> Any:
        return self._make(Kind.EQUAL, bit, self._yes)

    def _bit(self, truth: Any) -> Any:
        return self._make(Kind.ITE, truth, self._yes, self._number(0, 1))

    def _translated(self, term: Term, operands: list[Any]) -> Any:
        op, width, make = term.op, term.width, self._make
        if op in _PLAIN:
            return reduce(lambda a, b: make(_PLAIN[op], a, b), operands)
        match op:
            case ops.CONSTANT:
                return self._number(term.detail[0], width)
            case ops.VARIABLE:
                return self._unknown(width)
            case ops.SLICE:
                low = term.detail[0]
                return make(Kind.BV_EXTRACT, *operands, indices=(low + width - 1, low))
            case ops.CONCAT:
                return make(Kind.BV_CONCAT, *reversed(operands))
            case ops.REPEAT:
                return make(Kind.BV_SIGN_EXTEND, *operands, indices=[width - 1])
            case ops.SELECT:
                return make(Kind.ITE, self._holds(operands[0]), *operands[1:])
            case ops.EQUAL | ops.BELOW:
                return self._bit(make(Kind.EQUAL if op is ops.EQUAL else Kind.BV_ULT, *operands))
            case ops.MINIMUM:
                return reduce(lambda a, b: make(Kind.ITE, make(Kind.BV_ULT, a, b), a, b), operands)
            case ops.SUM:
                return self._sum(term, operands)
            case ops.QUOTIENT:
                zero = self._number(0, width)
                is_zero = make(Kind.EQUAL, operands[1], zero)
                return make(Kind.ITE, is_zero, zero, make(Kind.BV_UDIV, *operands))
        return self._floating(term, operands)

    def _sum(self, term: Term, operands: list[Any]) -> Any:
        total = self._number(term.detail[0], term.width)
        for operand, weight in zip(operands, term.detail[1:]):
            negated = -weight % 2**term.width
            subtracts = negated.bit_count() < weight.bit_count()
            factor = self._number(negated if subtracts else weight, term.width)
            scaled = self._make(Kind.BV_MUL, operand, factor)
            total = self._make(Kind.BV_SUB if subtracts else Kind.BV_ADD, total, scaled)
        return total

    def _as_float(self, bits: Any, width: int) -> Any:
        return self._make(Kind.FP_TO_FP_FROM_BV, bits, indices=_format(width))

    def _float(self, term: Term) -> Any:
        if term not in self._floats:
            self._floats[term] = self._as_float(self._bits[term], term.width)
        return self._floats[term]

    def _mode(self, rounding: str) -> Any:
        return self._manager.mk_rm_value(_MODES[rounding])

    def _floating(self, term: Term, operands: list[Any]) -> Any:
        op, width, make, nearest = term.op, term.width, self._make, self._mode("roundeven")
        if op is ops.FROM_INT:
            kind = Kind.FP_TO_FP_FROM_SBV if term.detail[0] else Kind.FP_TO_FP_FROM_UBV
            # Bitwuzla cannot convert one signed bit.
            fill = Kind.BV_SIGN_EXTEND if term.detail[0] else Kind.BV_ZERO_EXTEND
            wider = make(fill, *operands, indices=[1])
            return self._bits_of(term, make(kind, nearest, wider, indices=_format(width)))
        floats = [self._float(each) for each in term.operands]
        if op in _ARITHMETIC:
            return self._bits_of(term, make(_ARITHMETIC[op], nearest, *floats))
        if op is ops.TO_INT:
            return self._to_int(floats[0], term.operands[0].width, width, bool(term.detail[0]))
        rounding = ROUNDINGS[term.detail[0]]
        if op is ops.FROUND:
            return self._bits_of(term, make(Kind.FP_RTI, self._mode(rounding), *floats))
        assert op is ops.FCONVERT
        near = make(Kind.FP_TO_FP_FROM_FP, self._mode(rounding), *floats, indices=_format(width))
        bits = self._bits_of(term, near)
        if rounding != "odd":
            return bits
        del self._floats[term]
        back = make(Kind.FP_TO_FP_FROM_FP, nearest, near, indices=_format(term.operands[0].width))
        odd = make(Kind.BV_OR, bits, self._number(1, width))
        return make(Kind.ITE, make(Kind.EQUAL, back, floats[0]), bits, odd)

    def _nan(self, width: int) -> Any:
        return self._number(FORMATS[width].infinity | FORMATS[width].quiet, width)

    def _bits_of(self, term: Term, number: Any) -> Any:
        """The theory has one NaN, and so no way from a number to its bits."""
        bits, make = self._unknown(term.width), self._make
        self._floats[term] = number
        self._solver.assert_formula(make(Kind.EQUAL, self._as_float(bits, term.width), number))
        return make(Kind.ITE, make(Kind.FP_IS_NAN, number), self._nan(term.width), bits)

    def _to_int(self, number: Any, source: int, width: int, is_signed: bool) -> Any:
        make, (precision, infinity, _) = self._make, FORMATS[source]
        end = min(((infinity >> precision) + width - is_signed) << (precision - 1), infinity)
        limit = self._as_float(self._number(end, source), source)
        floor = (
            make(Kind.FP_NEG, limit)
            if is_signed
            else self._as_float(self._number(0, source), source)
        )
        kind = Kind.FP_TO_SBV if is_signed else Kind.FP_TO_UBV
        result = make(
            Kind.BV_EXTRACT,
            make(kind, self._mode("trunc"), number, indices=[width + 1]),
            indices=(width - 1, 0),
        )
        for is_so, value in (
            (make(Kind.FP_GEQ, number, limit), (1 << (width - is_signed)) - 1),
            (make(Kind.FP_LEQ, number, floor), is_signed << (width - 1)),
            (make(Kind.FP_IS_NAN, number), 0),
        ):
            result = make(Kind.ITE, is_so, self._number(value, width), result)
        return result


def _format(width: int) -> tuple[int, int]:
    return width - FORMATS[width].precision, FORMATS[width].precision


class _Stop:
    """Bitwuzla asks this at fixed points of its search, so the calls measure its work."""

    def __init__(self, budget: Budget, most: float) -> None:
        self.polls, self._most, self._budget = 0, most, budget
        self._is_interrupted = False

    def __call__(self) -> bool:
        self.polls += 1
        is_over = self._is_interrupted or self.polls > self._most
        return is_over or not self.polls & 63 and self._budget.seconds < 0

    @contextmanager
    def on_interrupt(self) -> Iterator[None]:
        """Bitwuzla would swallow the exception of Ctrl-C, so that waits until it has stopped."""
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler) or threading.current_thread() is not threading.main_thread():
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "_is_interrupted", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, handler)
        if self._is_interrupted:
            signal.raise_signal(signal.SIGINT)
