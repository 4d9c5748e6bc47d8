"""Fused multiply-add and half precision, rounded exactly as hardware rounds them."""

from __future__ import annotations

import re

from difftest.emulator.x86.emitter import Emitter, Rules, spell
from difftest.emulator.x86.operands import Operand, absolute
from difftest.emulator.x86.scratch import (
    RESULT,
    TEMPORARIES,
    A,
    B,
    C,
    lane,
    splat,
)
from difftest.emulator.x86.sse import narrow, widen

RULES = Rules()

# Fused multiply-add works in x87's format, which has 64 bits of precision and no risk of overflow.
# A sum that is rounded to odd there can be rounded again without harm.
_NEAREST, _DOWN, _UP = 0x37F, 0x77F, 0xB7F
_CONTROL = absolute(TEMPORARIES, 2)
_PRODUCT, _ERROR, _SUM, _X, _Y, _BELOW, _ABOVE = (
    absolute(TEMPORARIES + 16 * n, 10) for n in range(1, 8)
)
_A_HIGH, _A_LOW, _B_HIGH, _B_LOW = (absolute(TEMPORARIES + 16 * n) for n in range(8, 12))


def _rounding(mode: int) -> str:
    return f"mov {_CONTROL}, {mode}; fldcw {_CONTROL}"


def _compute(result: Operand, left: Operand, operation: str, right: Operand) -> str:
    return f"fld {right}; fld {left}; f{operation} st(0), st(1); fstp {result}; fstp st(0)"


def _add_to_odd(left: Operand, right: Operand) -> str:
    """Pushes the sum if it is exact, and otherwise whichever of its two neighbours is odd."""
    return (
        f"{_rounding(_DOWN)}; {_compute(_BELOW, left, 'add', right)};"
        f"{_rounding(_UP)}; {_compute(_ABOVE, left, 'add', right)}; {_rounding(_NEAREST)};"
        f"mov eax, {_ABOVE.value}; mov ecx, {_BELOW.value}; test {_BELOW.resized(1)}, 1;"
        "cmovne eax, ecx; fld tbyte ptr [rax]"
    )


def _fuse_floats() -> list[str]:
    """The product of two floats is exact."""
    return [_compute(_PRODUCT, lane(A, 4), "mul", lane(B, 4)), _add_to_odd(_PRODUCT, lane(C, 4))]


def _fuse_doubles() -> list[str]:
    """Dekker's exact product, Knuth's exact sum, and then the three terms added to odd."""
    a, b, c = lane(A, 8), lane(B, 8), lane(C, 8)
    steps = []
    for whole, high, low in ((a, _A_HIGH, _A_LOW), (b, _B_HIGH, _B_LOW)):
        steps.append(f"mov rax, {whole}; and rax, {-(1 << 26)}; mov {high}, rax")
        steps.append(_compute(low, whole, "sub", high))
    steps += [_compute(_PRODUCT, a, "mul", b), f"fld {_PRODUCT}; fchs"]
    for left in (_A_HIGH, _A_LOW):
        steps += [f"fld {left}; fmul {right}; faddp st(1)" for right in (_B_HIGH, _B_LOW)]
    return [
        *steps,
        f"fstp {_ERROR}",
        _compute(_SUM, _PRODUCT, "add", c),
        _compute(_X, _SUM, "sub", _PRODUCT),
        _compute(_Y, _SUM, "sub", _X),
        _compute(_X, c, "sub", _X),
        _compute(_Y, _PRODUCT, "sub", _Y),
        _compute(_X, _X, "add", _Y),
        _add_to_odd(_X, _ERROR),
        # What is left over is zero if the sum was exact, and NaN if it was not finite.
        f"fldz; fucomip st(0), st(1); fstp {_X}; jne .inexact; fld {_SUM}; jmp .done; .inexact:",
        _add_to_odd(_SUM, _X),
        ".done:",
    ]


_FUSED = re.compile(r"f(n?)m(addsub|subadd|add|sub)(\d*)([ps])[sd]")
_SUBTRACTS = {"add": (0, 0), "sub": (1, 1), "addsub": (1, 0), "subadd": (0, 1)}
"""Whether even lanes do, and whether odd lanes do."""
_ORDERS = "132 213 231"
_PLAIN, _ALTERNATING = "vfmadd vfmsub vfnmadd vfnmsub", "vfmaddsub vfmsubadd"


@RULES.add(
    spell(f"{_PLAIN} {spell(_PLAIN, _ORDERS)}", "ps pd ss sd"),
    spell(f"{_ALTERNATING} {spell(_ALTERNATING, _ORDERS)}", "ps pd"),
)
def fused_multiply_add(e: Emitter) -> None:
    """FMA numbers its operands in the mnemonic. FMA4 has a fourth, and clears unused lanes."""
    parts = _FUSED.fullmatch(e.name)
    assert parts is not None
    negates, kind, order, shape = parts.groups()
    size = e.lane_bytes
    count = 1 if shape == "s" else e.destination.size // size
    e.spill([e.operands[int(digit) - 1] for digit in order or "234"])
    e.clear_result()
    if order:
        e.load("xmm1", e.destination.half(0))
        e.store(RESULT.half(0), "xmm1")
    even, odd = _SUBTRACTS[kind]
    e.each_lane(
        count,
        f"xor {lane(A, size).part(size - 1, 1)}, 128" if negates else "",
        f"mov eax, {even << 7}; mov ecx, {odd << 7}; test esi, 1; cmovne eax, ecx",
        f"xor {lane(C, size).part(size - 1, 1)}, al; fninit",
        *(_fuse_floats() if size == 4 else _fuse_doubles()),
        f"fstp {lane(RESULT, size)}",
    )
    e.write_result()


def _with(operation: str, register: str, value: int) -> str:
    return f"{splat('xmm0', value, 4)}; {operation} {register}, xmm0"


def _set_where_above(magnitude: str, limit: int, bits: int, register: str) -> str:
    return (
        f"movaps xmm7, {magnitude}; {_with('pcmpgtd', 'xmm7', limit)};"
        f"{_with('pand', 'xmm7', bits)}; por {register}, xmm7"
    )


@RULES.add("vcvtph2ps")
def half_to_float(e: Emitter) -> None:
    """Multiplying by 2**112 corrects the bias, and normalises a subnormal."""
    steps = [
        f"pmovzxwd xmm2, xmm1; movaps xmm3, xmm2; {_with('pand', 'xmm2', 0x7FFF)}",
        "pxor xmm3, xmm2; pslld xmm3, 16; movaps xmm1, xmm2; pslld xmm1, 13",
        _with("mulps", "xmm1", (127 + 112) << 23),
        _set_where_above("xmm2", 0x7BFF, 0x7F80_0000, "xmm1"),
        _set_where_above("xmm2", 0x7C00, 0x0040_0000, "xmm1"),
        "por xmm1, xmm3",
    ]
    widen(e, 2, ";".join(steps))


@RULES.add("vcvtps2ph")
def float_to_half(e: Emitter) -> None:
    """Scales each float until a half's last place is its units, and lets `roundps` round it."""
    mode = 0 if e.immediate & 4 else e.immediate & 3
    largest_positive = 0x7C00 if mode in (0, 2) else 0x7BFF
    largest_negative = 0x7C00 if mode in (0, 1) else 0x7BFF
    steps = [
        # xmm2: the magnitude. xmm3: its exponent, or that of the least normal half.
        f"movaps xmm2, xmm1; {_with('pand', 'xmm2', 0x7FFF_FFFF)}",
        f"movaps xmm3, xmm2; psrld xmm3, 23; {_with('pmaxsd', 'xmm3', 113)}",
        f"{splat('xmm4', 127 + 127 + 10, 4)}; psubd xmm4, xmm3; pslld xmm4, 23; mulps xmm4, xmm1",
        f"roundps xmm4, xmm4, {mode}; cvttps2dq xmm4, xmm4; pabsd xmm4, xmm4",
        f"{_with('psubd', 'xmm3', 113)}; pslld xmm3, 10; paddd xmm4, xmm3",
        # Overflow gives infinity, unless the rounding is towards zero.
        f"{splat('xmm5', largest_positive, 4)}; {splat('xmm6', largest_negative, 4)}",
        "movaps xmm0, xmm1; blendvps xmm5, xmm6; pminsd xmm4, xmm5",
        # Infinity stays so, and a NaN keeps the top of its payload and becomes quiet.
        f"movaps xmm5, xmm2; psrld xmm5, 13; {_with('pand', 'xmm5', 0x7FFF)}",
        _set_where_above("xmm2", 0x7F80_0000, 0x200, "xmm5"),
        f"{_with('pcmpgtd', 'xmm2', 0x7F7F_FFFF)}; movaps xmm0, xmm2; blendvps xmm4, xmm5",
        "psrld xmm1, 31; pslld xmm1, 15; por xmm1, xmm4; pxor xmm0, xmm0; packusdw xmm1, xmm0",
    ]
    narrow(e, ";".join(steps))
