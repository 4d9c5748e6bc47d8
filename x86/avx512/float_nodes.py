"""The floating-point operations that only an AVX-512 intrinsic asks for."""

from __future__ import annotations

import math
from collections.abc import Callable

from dag import floats, ops
from dag.node import Node, Op
from dag.ops import source_bits
from x86.controls import rounding
from x86.nodes import declare

_FAR = 4096
"""Scaling by more takes any number out of range."""


def _to_unsigned(name: str, whole: Callable[[float], int]) -> Op:
    """Out of range, it gives the greatest integer."""

    def lane(n: Node, a: int) -> int:
        number = floats.decode(a, source_bits(n))
        result = whole(number) if math.isfinite(number) else -1
        return result if 0 <= result <= n.type.lane_mask else -1

    return declare(name, lane)


def _is_quiet(value: int, bits: int) -> bool:
    return floats.is_nan(value, bits) and bool(value >> floats.FRACTION_BITS[bits] - 1 & 1)


def _times_power(number: float, power: int, bits: int) -> int:
    if not math.isfinite(number) or not number:
        return floats.encode(number, bits)
    top, bottom = number.as_integer_ratio()
    return floats.from_ratio(top << max(0, power), bottom << max(0, -power), bits)


def _scaled(n: Node, a: int, b: int) -> int:
    """An infinite power overrules even a quiet NaN."""
    bits = n.type.bits
    x, power = floats.decode(a, bits), floats.decode(b, bits)
    if math.isfinite(power):
        return _times_power(x, max(-_FAR, min(math.floor(power), _FAR)), bits)
    factor = 0.0 if power < 0 else power
    return floats.encode(factor if _is_quiet(a, bits) else x * factor, bits)


def _exponent(x: float) -> float:
    return abs(x) if not math.isfinite(x) else math.frexp(x)[1] - 1 if x else -math.inf


def _significand(n: Node, a: int) -> int:
    """Two bits of the control choose the interval, one drops the sign, and one refuses it."""
    x, control = floats.decode(a, n.type.bits), n.immediate
    if math.isnan(x) or control & 8 and x < 0:
        return floats.encode(math.nan, n.type.bits)
    half, power = math.frexp(abs(x))
    is_halved = (False, power % 2 == 0, True, half >= 0.75)[control & 3]
    size = half * (2 - is_halved) if math.isfinite(x) and x else 1.0
    return floats.encode(size if control & 4 else math.copysign(size, x), n.type.bits)


def _rounded(n: Node, a: int) -> int | None:
    """The upper four bits of the control say how many of the fraction's are kept."""
    kept, bits, whole = n.immediate >> 4, n.type.bits, rounding(n.immediate).lane
    assert whole is not None
    scaled = _times_power(floats.decode(a, bits), kept, bits)
    if math.isinf(floats.decode(scaled, bits)):
        return a
    return _times_power(floats.decode(whole(n, scaled) or 0, bits), -kept, bits)


CVTTP2UI, CVTP2UI = _to_unsigned("CVTTP2UI", math.trunc), _to_unsigned("CVTP2UI", round)
SCALEF = declare("SCALEF", _scaled)
FGETEXP = declare("FGETEXP", ops.on_floats(_exponent))
VGETMANT = declare("VGETMANT", _significand)
VRNDSCALE = declare("VRNDSCALE", _rounded)
ON_EXPONENTS = (SCALEF, FGETEXP, VGETMANT, VRNDSCALE)
