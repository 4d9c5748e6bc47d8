"""The library functions that compilers call of their own accord.

Each stands alone and can lie at any address. On x86 they use SSE4.1, FMA and F16C whatever the
target is, as a C library does on a processor that has them.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from difftest.emulator.assembler import assemble
from difftest.emulator.image import Architecture

_ROUNDINGS = {"roundeven": 8, "rint": 8, "nearbyint": 8, "floor": 9, "ceil": 10, "trunc": 11}

# Up to LLVM 14 a half is passed in an integer register, and returned in one.
_TO_HALF = "vcvtps2ph xmm0, xmm0, 0; pextrw eax, xmm0, 0"
# Rounding to odd first keeps the second rounding right.
_TO_ODD_FLOAT = """
    movq rdx, xmm0; cvtsd2ss xmm0, xmm0; cvtss2sd xmm1, xmm0; movq rcx, xmm1; movd eax, xmm0
    cmp rcx, rdx; je exact; jb nearer_zero; dec eax; nearer_zero: or eax, 1; exact: movd xmm0, eax
"""
_X86_COPY = "mov rax, rdi; mov rcx, rdx; rep movsb"
_X86_MOVE = f"""
    cmp rdi, rsi; jbe forwards; mov rax, rdi
    more: sub rdx, 1; jb done; mov cl, [rsi + rdx]; mov [rdi + rdx], cl; jmp more
    forwards: {_X86_COPY}; done:
"""
_AARCH64_MOVE = """
    cmp x0, x1; b.ls forwards
    more: cbz x2, done; sub x2, x2, #1; ldrb w3, [x1, x2]; strb w3, [x0, x2]; b more
    forwards: mov x4, #0
    next: cmp x4, x2; b.eq done; ldrb w3, [x1, x4]; strb w3, [x0, x4]; add x4, x4, #1; b next
    done:
"""


def _x86_floats(suffix: str, s: str, bits: int, fraction: int) -> Iterator[tuple[str, str]]:
    """`s` is the letter that the type has in a mnemonic."""
    for name, mode in _ROUNDINGS.items():
        yield name + suffix, f"rounds{s} xmm0, xmm0, {mode}"
    just_below_half = ((1 << bits - fraction - 2) - 2 << fraction) - 1
    half_away = (
        f"movq rax, xmm0; shr rax, {bits - 1}; shl rax, {bits - 1}; mov rcx, {just_below_half};"
        f"or rax, rcx; movq xmm1, rax; adds{s} xmm0, xmm1; rounds{s} xmm0, xmm0, 11"
    )
    yield f"round{suffix}", half_away
    for long in ("l", "ll"):
        yield f"{long}round{suffix}", f"{half_away}; cvtts{s}2si rax, xmm0"
        yield f"{long}rint{suffix}", f"cvts{s}2si rax, xmm0"
    yield f"sqrt{suffix}", f"sqrts{s} xmm0, xmm0"
    yield f"fma{suffix}", f"vfmadd213s{s} xmm0, xmm1, xmm2"
    for name in ("min", "max"):
        yield f"f{name}{suffix}", f"ucomis{s} xmm1, xmm1; jp done; {name}s{s} xmm0, xmm1; done:"


def _x86_division(is_signed: bool, gives_remainder: bool) -> str:
    """Of rsi:rdi by rcx:rdx, a bit at a time. The remainder builds up in r9:r8."""

    def negate(high: str, low: str, sign: str) -> str:
        steps = f"xor {low}, {sign}; xor {high}, {sign}; sub {low}, {sign}; sbb {high}, {sign}"
        return steps * is_signed

    return f"""
        mov r10, rsi; sar r10, 63; {negate("rsi", "rdi", "r10")}
        mov r11, rcx; sar r11, 63; {negate("rcx", "rdx", "r11")}
        xor r8d, r8d; xor r9d, r9d; mov eax, 128
        more: add rdi, rdi; adc rsi, rsi; adc r8, r8; adc r9, r9; sub r8, rdx; sbb r9, rcx
        jae fits; add r8, rdx; adc r9, rcx; dec rdi; fits: inc rdi; dec eax; jne more
        {"mov rdi, r8; mov rsi, r9" if gives_remainder else "xor r10, r11"}
        mov rax, rdi; mov rdx, rsi
        {negate("rdx", "rax", "r10")}
    """


def _aarch64_division(is_signed: bool, gives_remainder: bool) -> str:
    """Of x1:x0 by x3:x2. The remainder builds up in x5:x4."""

    def negate(high: str, low: str, sign: str) -> str:
        flip = f"eor {low}, {low}, {sign}; eor {high}, {high}, {sign}"
        return f"{flip}; subs {low}, {low}, {sign}; sbc {high}, {high}, {sign}" * is_signed

    return f"""
        asr x9, x1, #63; {negate("x1", "x0", "x9")}; asr x10, x3, #63; {negate("x3", "x2", "x10")}
        mov x4, #0; mov x5, #0; mov x11, #128
        more: adds x0, x0, x0; adcs x1, x1, x1; adcs x4, x4, x4; adc x5, x5, x5
        subs x6, x4, x2; sbcs x7, x5, x3; csel x4, x6, x4, hs; csel x5, x7, x5, hs
        cinc x0, x0, hs; sub x11, x11, #1; cbnz x11, more
        {"mov x0, x4; mov x1, x5" if gives_remainder else "eor x9, x9, x10"}
        {negate("x1", "x0", "x9")}
    """


_DIVISIONS = {
    "__udivti3": (False, False),
    "__divti3": (True, False),
    "__umodti3": (False, True),
    "__modti3": (True, True),
}
ROUTINES: dict[Architecture, dict[str, str]] = {
    "x86-64": {
        "memcpy": _X86_COPY,
        "memmove": _X86_MOVE,
        "memset": "mov r8, rdi; mov eax, esi; mov rcx, rdx; rep stosb; mov rax, r8",
        "__extendhfsf2": "vcvtph2ps xmm0, xmm0",
        "__gnu_h2f_ieee": "movd xmm0, edi; vcvtph2ps xmm0, xmm0",
        "__truncsfhf2": _TO_HALF,
        "__gnu_f2h_ieee": _TO_HALF,
        "__truncdfhf2": _TO_ODD_FLOAT + _TO_HALF,
        **dict(_x86_floats("f", "s", 32, 23)),
        **dict(_x86_floats("", "d", 64, 52)),
        **{name: _x86_division(*kind) for name, kind in _DIVISIONS.items()},
    },
    "aarch64": {
        "memcpy": _AARCH64_MOVE,
        "memmove": _AARCH64_MOVE,
        "memset": "more: cbz x2, done; sub x2, x2, #1; strb w1, [x0, x2]; b more; done:",
        **{name: _aarch64_division(*kind) for name, kind in _DIVISIONS.items()},
    },
}


@cache
def routine(architecture: Architecture, name: str) -> bytes | None:
    text = ROUTINES[architecture].get(name)
    return None if text is None else assemble(architecture, text.replace(";", "\n") + "\nret").code
