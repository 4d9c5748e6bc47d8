"""Floating point, on scalars and on lanes alike."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import bv
from bv import Rounding, Term
from bv.ieee import FORMATS
from difftest.isa.aarch64 import flags
from difftest.isa.aarch64.operands import float_bits
from difftest.isa.aarch64.step import Rules, Step, spell

RULES = Rules()
_ROUNDINGS: dict[str, Rounding] = {
    "n": "roundeven",
    "a": "round",
    "m": "floor",
    "p": "ceil",
    "z": "trunc",
}


def _real(value: float, width: int) -> Term:
    return bv.constant(float_bits(value, width), width)


def _nan_among(*operands: Term) -> Term:
    """The first signalling NaN, or else the first quiet one, or else zero for the default NaN."""
    chosen, later_signals = bv.constant(0, operands[0].width), bv.FALSE
    for each in reversed(operands):
        signals = bv.is_signalling(each)
        chosen = bv.select(bv.is_nan(each) & (signals | ~later_signals), each, chosen)
        later_signals |= signals
    return chosen


def _propagating(function: Callable[..., Term]) -> Callable[..., Term]:
    return lambda *operands: bv.with_nan(function(*operands), _nan_among(*operands))


def _is_invalid_product(a: Term, b: Term) -> Term:
    return bv.is_infinite(a) & bv.is_zero(b) | bv.is_zero(a) & bv.is_infinite(b)


_add, _subtract, _multiply = map(_propagating, (bv.fadd, bv.fsub, bv.fmul))


def _fused(addend: Term, a: Term, b: Term) -> Term:
    """Infinity times zero gives the default NaN, even if the addend is a quiet one."""
    is_default = _is_invalid_product(a, b) & ~bv.is_signalling(addend)
    return bv.with_nan(bv.fma(a, b, addend), bv.select(is_default, 0, _nan_among(addend, a, b)))


@_propagating
def _multiply_extended(a: Term, b: Term) -> Term:
    two = bv.concat([_real(2, a.width)[:-1], a[-1] ^ b[-1]])
    return bv.select(_is_invalid_product(a, b), two, bv.fmul(a, b))


@_propagating
def _reciprocal_step(a: Term, b: Term) -> Term:
    two = _real(2, a.width)
    return bv.select(_is_invalid_product(a, b), two, bv.fma(a, b, two))


@_propagating
def _root_step(a: Term, b: Term) -> Term:
    """(3 + ab) / 2, rounded once. Halving the larger is exact, unless the product is negligible."""
    is_less, start = bv.ult(a[:-1], b[:-1]), _real(1.5, a.width)
    halved = bv.fmul(bv.select(is_less, b, a), _real(0.5, a.width))
    result = bv.fma(halved, bv.select(is_less, a, b), start)
    return bv.select(_is_invalid_product(a, b), start, result)


def _inverted_exponent(a: Term) -> Term:
    fraction = FORMATS[a.width].precision - 1
    exponent = a[fraction:-1]
    inverted = bv.concat([bv.constant(0, fraction), bv.umin(~exponent, -2), a[-1]])
    return bv.select(bv.is_nan(a), bv.quiet_nan(a), inverted)


RULES.lanewise("fneg", bv.fneg)
RULES.lanewise("fabs", bv.fabs)
RULES.lanewise("fadd", _add)
RULES.lanewise("fsub", _subtract)
RULES.lanewise("fmul", _multiply)
RULES.lanewise("fdiv", _propagating(bv.fdiv))
RULES.lanewise("fsqrt", _propagating(bv.fsqrt))
RULES.lanewise("fnmul", lambda a, b: bv.fneg(_multiply(a, b)))
RULES.lanewise("fabd", lambda a, b: bv.fabs(_subtract(a, b)))
RULES.lanewise("fmulx", _multiply_extended)
RULES.lanewise("frecps", lambda a, b: _reciprocal_step(bv.fneg(a), b))
RULES.lanewise("frsqrts", lambda a, b: _root_step(bv.fneg(a), b))
RULES.lanewise("frecpx", _inverted_exponent)
RULES.pairwise("faddp", _add)
RULES.accumulating("fmla", _fused)
RULES.accumulating("fmls", lambda addend, a, b: _fused(addend, bv.fneg(a), b))
RULES.lanewise("fmadd", lambda a, b, addend: _fused(addend, a, b))
RULES.lanewise("fmsub", lambda a, b, addend: _fused(addend, bv.fneg(a), b))
RULES.lanewise("fnmadd", lambda a, b, addend: _fused(bv.fneg(addend), bv.fneg(a), b))
RULES.lanewise("fnmsub", lambda a, b, addend: _fused(bv.fneg(addend), a, b))


@RULES.add(spell("fmlal fmlsl", "_ 2"))
def multiply_halves(step: Step) -> None:
    def widened(x: Term) -> Term:
        """A signalling NaN stays one."""
        return bv.select(bv.is_nan(x), _payload(x, 32) | FORMATS[32].infinity, bv.fconvert(x, 32))

    def factors(index: int) -> list[Term]:
        operand, count = step.operands[index], step.operands[0].lanes
        if operand.element is not None:
            return [step[index]] * count
        return bv.lanes(step.read(operand._replace(element=int(step.mnemonic[-1] == "2"))), 16)

    first = map(bv.fneg, factors(1)) if step.mnemonic[3] == "s" else factors(1)
    step.give(map(_fused, step.lanes(0), map(widened, first), map(widened, factors(2))))


def _turned(step: Step) -> list[Term]:
    """The complex numbers of the second source, turned by the angle of the last operand."""
    operand, count = step.operands[2], step.operands[0].lanes
    if operand.element is None:
        lanes = step.lanes(2)
    else:
        lanes = bv.lanes(step.read(operand._replace(lanes=2)), step.width) * (count // 2)
    for _ in range(step.number(3) // 90):
        lanes = [lanes[n - 1] if n % 2 else bv.fneg(lanes[n + 1]) for n in range(count)]
    return lanes


@RULES.add("fcadd")
def add_complex(step: Step) -> None:
    step.give(map(_add, step.lanes(1), _turned(step)))


@RULES.add("fcmla")
def multiply_complex(step: Step) -> None:
    parts = step.lanes(1)[step.number(3) // 90 % 2 :: 2]
    step.give(map(_fused, step.lanes(0), [x for x in parts for _ in range(2)], _turned(step)))


def _extreme(a: Term, b: Term, is_maximum: bool, prefers_numbers: bool) -> Term:
    """Of two equal numbers only zeros differ, and -0 is the less."""
    is_better = bv.flt(b, a) if is_maximum else bv.flt(a, b)
    is_better |= bv.feq(a, b) & (a[-1] ^ is_maximum)
    result = bv.select(is_better | bv.is_nan(b if prefers_numbers else a), a, b)
    if prefers_numbers:
        result = bv.select(bv.is_signalling(a) | bv.is_signalling(b), -1, result)
    return bv.with_nan(result, _nan_among(a, b))


for _name in ("fmax", "fmin", "fmaxnm", "fminnm"):
    _function = partial(_extreme, is_maximum="max" in _name, prefers_numbers=len(_name) > 4)
    RULES.lanewise(_name, _function)
    RULES.pairwise(f"{_name}p", _function)
    RULES.across(f"{_name}v", _function)


RULES.comparison("fcmeq", bv.feq)
RULES.comparison("fcmlt", bv.flt)
RULES.comparison("fcmle", bv.fle)
RULES.comparison("fcmgt", lambda a, b: bv.flt(b, a))
RULES.comparison("fcmge", lambda a, b: bv.fle(b, a))
RULES.comparison("facgt", lambda a, b: bv.flt(bv.fabs(b), bv.fabs(a)))
RULES.comparison("facge", lambda a, b: bv.fle(bv.fabs(b), bv.fabs(a)))
RULES.add("fcmp fcmpe")(lambda step: step.set_flags(flags.of_floats(step[0], step[1])))
RULES.add("fccmp fccmpe")(lambda step: step.set_flags_if(flags.of_floats(step[0], step[1])))
RULES.add("fcsel")(lambda step: step.give(bv.select(step.holds(), step[1], step[2])))


def _round(a: Term, rounding: Rounding) -> Term:
    return bv.with_nan(bv.fround(a, rounding), a)


def _round_to_fit(a: Term, rounding: Rounding, bits: int) -> Term:
    whole = bv.fround(a, rounding)
    return bv.select(bv.fits_int(whole, bits, True), whole, _real(-(2 ** (bits - 1)), a.width))


RULES.lanewise("frintx frinti", partial(_round, rounding="roundeven"))
for _letter, _rounding in _ROUNDINGS.items():
    RULES.lanewise(f"frint{_letter}", partial(_round, rounding=_rounding))
for _bits in (32, 64):
    RULES.lanewise(f"frint{_bits}x", partial(_round_to_fit, rounding="roundeven", bits=_bits))
    RULES.lanewise(f"frint{_bits}z", partial(_round_to_fit, rounding="trunc", bits=_bits))


def _payload(a: Term, width: int) -> Term:
    """Its sign and the top of its fraction, in another format."""
    old, new = (FORMATS[each].precision - 1 for each in (a.width, width))
    kept = min(old, new)
    fraction = bv.zext(a[old - kept : old], width - 1) << (new - kept)
    return bv.concat([fraction, a[-1]])


@RULES.add("fcvt", spell("fcvtl fcvtn fcvtxn", "_ 2"))
def convert(step: Step) -> None:
    rounding: Rounding = "odd" if "x" in step.mnemonic else "roundeven"
    width = step.width
    step.map_lanes(lambda a: bv.with_nan(bv.fconvert(a, width, rounding), _payload(a, width)))


def _convert_lanes(step: Step, function: Callable[[Term, int], Term]) -> None:
    """Either side may be a general register. The function also gets the bits of the fraction."""
    fraction = step.number(2) if len(step.operands) > 2 else 0
    step.give(function(each, fraction) for each in step.lanes(1))


@RULES.add(spell("fcvt", " ".join(_ROUNDINGS), "s u"))
def to_integer(step: Step) -> None:
    rounding, is_signed = _ROUNDINGS[step.mnemonic[4]], step.mnemonic[5] == "s"

    def converted(a: Term, fraction: int) -> Term:
        if fraction:
            a = bv.fconvert(a, 32) if a.width == 16 else a
            a = bv.fmul(a, _real(2.0**fraction, a.width))
        return bv.to_int(
            a if rounding == "trunc" else bv.fround(a, rounding), step.width, is_signed
        )

    _convert_lanes(step, converted)


@RULES.add("scvtf ucvtf")
def from_integer(step: Step) -> None:
    is_signed, width = step.mnemonic[0] == "s", step.width

    def converted(a: Term, fraction: int) -> Term:
        if not fraction:
            return bv.from_int(a, width, is_signed)
        if width > 16:
            return bv.fmul(bv.from_int(a, width, is_signed), _real(2.0**-fraction, width))
        # A half may overflow before it is scaled, or be rounded again after. A double does neither
        # if the bits that it has no room for are first gathered into one.
        if a.width == 64:
            gathered = bv.concat([bv.constant(0, 11), bv.ne(a[:12], 0), a[12:]])
            a = bv.select(bv.eq(bv.extend(a[:53], 64, is_signed), a), a, gathered)
        return bv.fconvert(bv.fmul(bv.from_int(a, 64, is_signed), _real(2.0**-fraction, 64)), 16)

    _convert_lanes(step, converted)


@RULES.add("fjcvtzs")
def to_wrapped_integer(step: Step) -> None:
    a = step[1]
    digits, exponent = bv.zext(a[:52], 64) | 1 << 52, a[52:63]
    size = bv.select(bv.ult(exponent, 1075), digits >> (1075 - exponent), digits << exponent - 1075)
    result = bv.select(a[63], -size[:32], size[:32])
    step.give(result)
    is_exact = bv.eq(bv.from_int(result, 64, True), a)
    step.set_flags(flags.from_nzcv(bv.FALSE, is_exact, bv.FALSE, bv.FALSE))
