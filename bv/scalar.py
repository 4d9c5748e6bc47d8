"""Terms as Python source on plain integers, for a loop that only a few inputs go round."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache
from struct import Struct
from typing import Any

from bv import ops
from bv.arrays import limits, ones, sign_bit
from bv.evaluation import Values
from bv.ieee import FORMATS
from bv.ops import ROUNDINGS, Op
from bv.term import Term, constant, make, walk

_MOST_CHAINED = 64
"""Python's compiler recurses once for each operator of a chain."""


class Source:
    """The body of a function. Each term is worked out once, into a local variable."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[Term, str] = {}

    def assign(self, term: Term, expression: str) -> None:
        self._names[term] = name = f"t{len(self._names)}"
        self.lines.append(f"{name} = {expression}")

    def __getitem__(self, root: Term) -> str:
        """A name or number for the unsigned value. Its variables must have been assigned."""
        for term in walk([root], self._names):
            if term.op is ops.CONSTANT:
                self._names[term] = hex(term.detail[0])
            else:
                self.assign(term, _RULES[term.op](term, *[self._names[x] for x in term.operands]))
        return self._names[root]

    def function(self, parameters: str) -> Callable[..., Any]:
        scope = dict(_helpers())
        exec("\n ".join([f"def run({parameters}):", *self.lines]), scope)
        function: Callable[..., Any] = scope["run"]
        return function


def _chain(operator: str, operands: Iterable[str]) -> str:
    rest = list(operands)
    while len(rest) > _MOST_CHAINED:
        starts = range(0, len(rest), _MOST_CHAINED)
        rest = [f"({operator.join(rest[at : at + _MOST_CHAINED])})" for at in starts]
    return operator.join(rest)


def _slice(term: Term, whole: str) -> str:
    low = term.detail[0]
    moved = f"{whole} >> {low}" if low else whole
    is_top = low + term.width == term.operands[0].width
    return moved if is_top else f"{moved} & {ones(term.width)}"


def _concat(term: Term, *parts: str) -> str:
    placed = zip(parts, term.detail)
    return _chain("|", (f"{x} << {start}" if start else x for x, start in placed if x != "0x0"))


def _sum(term: Term, *operands: str) -> str:
    offset, *weights = term.detail
    signs = {1: "", ones(term.width): "-"}
    scaled = [signs.get(weight, f"{weight} * ") + x for x, weight in zip(operands, weights)]
    return f"{_chain('+', scaled + [str(offset)] * bool(offset))} & {ones(term.width)}"


def _signed(name: str, width: int) -> str:
    return f"(({name} ^ {sign_bit(width)}) - {sign_bit(width)})"


def _arithmetic(template: str) -> Callable[..., str]:
    """A double has enough digits that rounding once more, to a narrower type, does no harm."""

    def rule(term: Term, *operands: str) -> str:
        values = [f"float{x.width}({name})" for x, name in zip(term.operands, operands)]
        expression = template.format(*values, term=term)
        gives_float = term.op not in (ops.FLESS, ops.FEQUAL, ops.TO_INT)
        return f"bits{term.width}({expression})" if gives_float else expression

    return rule


def _convert(term: Term, x: str) -> str:
    if ROUNDINGS[term.detail[0]] == "roundeven":
        return _arithmetic("{}")(term, x)
    return f"convert({x}, {term.operands[0].width}, {term.width}, {term.detail})"


def _from_int(term: Term, x: str) -> str:
    number = _signed(x, term.operands[0].width) if term.detail[0] else x
    return f"bits{term.width}(shortened({number}, {FORMATS[term.width].precision + 2}))"


def _is_nan(x: str, width: int) -> str:
    return f"{x} & {ones(width - 1)} > {FORMATS[width].infinity}"


def _with_nan(term: Term, x: str, like: str) -> str:
    _, infinity, quiet = FORMATS[term.width]
    return f"{like} | {infinity | quiet} if {_is_nan(x, term.width)} else {x}"


_RULES: dict[Op, Callable[..., str]] = {
    ops.SLICE: _slice,
    ops.CONCAT: _concat,
    ops.REPEAT: lambda term, bit: f"{ones(term.width)} if {bit} else 0",
    ops.AND: lambda term, *xs: _chain("&", xs),
    ops.OR: lambda term, *xs: _chain("|", xs),
    ops.XOR: lambda term, *xs: _chain("^", xs),
    ops.SELECT: lambda term, condition, yes, no: f"{yes} if {condition} else {no}",
    ops.EQUAL: lambda term, a, b: f"1 if {a} == {b} else 0",
    ops.BELOW: lambda term, a, b: f"1 if {a} < {b} else 0",
    ops.MINIMUM: lambda term, *xs: f"min({', '.join(xs)})",
    ops.SUM: _sum,
    ops.PRODUCT: lambda term, *xs: f"{_chain('*', xs)} & {ones(term.width)}",
    ops.QUOTIENT: lambda term, a, b: f"{b} and {a} // {b}",
    ops.SHL: lambda term, x, n: f"{x} << {n} & {ones(term.width)} if {n} < {term.width} else 0",
    ops.LSHR: lambda term, x, n: f"{x} >> {n}",
    ops.ASHR: lambda term, x, n: f"{_signed(x, term.width)} >> {n} & {ones(term.width)}",
    ops.FADD: _arithmetic("{} + {}"),
    ops.FMUL: _arithmetic("{} * {}"),
    ops.FDIV: _arithmetic("divide({}, {})"),
    ops.FMA: _arithmetic("fma({}, {}, {}, {term.width})"),
    ops.FSQRT: _arithmetic("root({})"),
    ops.FROUND: _arithmetic("whole({}, {term.detail[0]})"),
    ops.FCONVERT: _convert,
    ops.FROM_INT: _from_int,
    ops.TO_INT: _arithmetic("to_int({}, {term.width}, {term.detail[0]})"),
    ops.FLESS: _arithmetic("1 if {} < {} else 0"),
    ops.FEQUAL: _arithmetic("1 if {} == {} else 0"),
    ops.IS_NAN: lambda term, x: f"1 if {_is_nan(x, term.operands[0].width)} else 0",
    ops.WITH_NAN: _with_nan,
    ops.SEALED: lambda term, x: x,
}


def _conversions(width: int, integer: Struct, real: Struct) -> dict[str, Callable[..., Any]]:
    _, infinity, quiet = FORMATS[width]

    def bits(value: float) -> Any:
        try:
            return integer.unpack(real.pack(value))[0] if value == value else infinity | quiet
        except OverflowError:
            return infinity | (value < 0) << (width - 1)

    return {f"float{width}": lambda x: real.unpack(integer.pack(x))[0], f"bits{width}": bits}


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _fma(a: float, b: float, c: float, width: int) -> float:
    if not math.isfinite(a) or not math.isfinite(b):
        return a * b + c
    if not math.isfinite(c):
        return c
    (p, q), (r, s), (t, u) = a.as_integer_ratio(), b.as_integer_ratio(), c.as_integer_ratio()
    numerator, denominator = p * r * u + t * q * s, q * s * u
    if numerator == 0:
        return a * b + c
    if width < 64:
        return _shortened(numerator, 50) / denominator
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


def _shortened(number: int, kept: int) -> float:
    """Rounds to odd at so many bits, so that one more rounding gives the right answer."""
    dropped = max(number.bit_length() - kept, 0)
    return float((number >> dropped | bool(number & ones(dropped))) << dropped)


_WHOLE: dict[str, Callable[[float], int]] = {
    "roundeven": round,
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": lambda x: int(abs(x)) + (abs(x) % 1 >= 0.5),
}


def _whole(x: float, rounding: int) -> float:
    return math.copysign(_WHOLE[ROUNDINGS[rounding]](x), x) if math.isfinite(x) else x


def _to_int(x: float, width: int, is_signed: bool) -> int:
    low, high = limits(width, is_signed)
    return int(min(max(x, low), high)) & ones(width) if x == x else 0


def _converted(bits: int, source_width: int, width: int, detail: ops.Detail) -> int:
    term = make(ops.FCONVERT, width, (constant(bits, source_width),), detail)
    return int(Values(1).numbers(term)[0])


@cache
def _helpers() -> dict[str, Callable[..., Any]]:
    return {
        **_conversions(16, Struct("<H"), Struct("<e")),
        **_conversions(32, Struct("<I"), Struct("<f")),
        **_conversions(64, Struct("<Q"), Struct("<d")),
        "convert": _converted,
        "divide": _divide,
        "fma": _fma,
        "root": lambda x: math.sqrt(x) if x >= 0 else math.nan,
        "shortened": _shortened,
        "to_int": _to_int,
        "whole": _whole,
    }
