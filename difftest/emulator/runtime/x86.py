"""The routines for x86-64.

They use SSE4.1, FMA and F16C whatever the target is, as a C library does on a processor that has
them. Every routine ends by falling through, so that one can be a step of another.
"""

from __future__ import annotations

from collections.abc import Iterator

_COPY = "mov rax, rdi; mov rcx, rdx; rep movsb"
_MOVE = f"""
    cmp rdi, rsi; jbe forwards; mov rax, rdi
    more: sub rdx, 1; jb done; mov cl, [rsi + rdx]; mov [rdi + rdx], cl; jmp more
    forwards: {_COPY}; done:
"""


def _negate(high: str, low: str, sign: str) -> str:
    """If `sign`, which is 0 or -1, is set."""
    return f"xor {low}, {sign}; xor {high}, {sign}; sub {low}, {sign}; sbb {high}, {sign}"


def _magnitude(high: str, low: str, sign: str) -> str:
    return f"mov {sign}, {high}; sar {sign}, 63; {_negate(high, low, sign)}"


_MAGNITUDES = f"{_magnitude('rsi', 'rdi', 'r10')}; {_magnitude('rcx', 'rdx', 'r11')}"

# These shift rdx:rax by cl, modulo 128.
_SHIFT_LEFT = """
    shld rdx, rax, cl; shl rax, cl; test cl, 64; je shifted; mov rdx, rax; xor eax, eax; shifted:
"""
_SHIFT_RIGHT = """
    shrd rax, rdx, cl; shr rdx, cl; test cl, 64; je shifted; mov rax, rdx; xor edx, edx; shifted:
"""
_SHIFT_RIGHT_SIGNED = """
    shrd rax, rdx, cl; sar rdx, cl; test cl, 64; je shifted; mov rax, rdx; sar rdx, 63; shifted:
"""
_SHIFT_OPERANDS = "mov ecx, edx; mov rax, rdi; mov rdx, rsi"

# r11 counts the ways in which the product of the magnitudes exceeds 128 bits. One that does not
# still overflows if it ends with the wrong sign.
_CHECKED_PRODUCT = f"""
    {_MAGNITUDES}; xor r10, r11; mov r9, rdx
    xor r11d, r11d; test rsi, rsi; cmovne r11, rcx; neg r11; sbb r11, r11; neg r11
    mov rax, rsi; mul r9; adc r11, 0; mov rsi, rax
    mov rax, rcx; mul rdi; adc r11, 0; add rsi, rax
    mov rax, rdi; mul r9; add rdx, rsi; adc r11, 0
    {_negate("rdx", "rax", "r10")}
    mov rcx, rax; or rcx, rdx; je zero; xor r10, rdx; shr r10, 63; or r11, r10
    zero: xor ecx, ecx; test r11, r11; setne cl; mov [r8], ecx
"""


def _division(is_signed: bool, gives_remainder: bool) -> str:
    """Of rsi:rdi by rcx:rdx, a bit at a time. The remainder builds up in r9:r8."""
    return f"""
        {_MAGNITUDES * is_signed}
        xor r8d, r8d; xor r9d, r9d; mov eax, 128
        more: add rdi, rdi; adc rsi, rsi; adc r8, r8; adc r9, r9; sub r8, rdx; sbb r9, rcx
        jae fits; add r8, rdx; adc r9, rcx; dec rdi; fits: inc rdi; dec eax; jne more
        {"mov rdi, r8; mov rsi, r9" if gives_remainder else "xor r10, r11"}
        mov rax, rdi; mov rdx, rsi
        {_negate("rdx", "rax", "r10") * is_signed}
    """


_ROUNDINGS = {"roundeven": 8, "rint": 8, "nearbyint": 8, "floor": 9, "ceil": 10, "trunc": 11}
_WIDEN, _NARROW = "cvtss2sd xmm0, xmm0", "cvtsd2ss xmm0, xmm0"
_FROM_HALF = "vcvtph2ps xmm0, xmm0"
# Up to LLVM 14 a half is passed in an integer register, and returned in one. Only
# `__gnu_h2f_ieee` is passed one by those versions.
_TO_HALF = "vcvtps2ph xmm0, xmm0, 0; pextrw eax, xmm0, 0"
# Rounding to odd first keeps the second rounding right.
_TO_ODD_FLOAT = """
    movq rdx, xmm0; cvtsd2ss xmm0, xmm0; cvtss2sd xmm1, xmm0; movq rcx, xmm1; movd eax, xmm0
    cmp rcx, rdx; je exact; jb nearer_zero; dec eax; nearer_zero: or eax, 1; exact: movd xmm0, eax
"""

# The significand starts at the top of rdx:rax. What is out of range gives zero.
_DOUBLE_TO_I128 = f"""
    movq rdx, xmm0; mov r10, rdx; sar r10, 63; lea rax, [rdx + rdx]; shr rax, 53
    mov ecx, {1023 + 127}; sub ecx, eax; shl rdx, 11; bts rdx, 63
    xor eax, eax; cmp ecx, 128; cmovae rdx, rax
    {_SHIFT_RIGHT}; {_negate("rdx", "rax", "r10")}
"""


def _times_power_of_two(exponent: str, s: str = "d") -> str:
    """The power must be a normal number. `exponent` is destroyed."""
    bias, fraction = (1023, 52) if s == "d" else (127, 23)
    power = f"add {exponent}, {bias}; shl {exponent}, {fraction}; movq xmm1, {exponent}"
    return f"{power}; muls{s} xmm0, xmm1"


def _from_i128(is_signed: bool, s: str) -> str:
    """Converts the leading 63 bits, with the last one set if any that were dropped are."""
    return f"""
        {_magnitude("rsi", "rdi", "r10") if is_signed else "xor r10d, r10d"}
        mov r8, rdi; or r8, 1; bsr r8, r8
        test rsi, rsi; je narrow; bsr r8, rsi; add r8, 64
        narrow: mov ecx, 127; sub ecx, r8d; mov rax, rdi; mov rdx, rsi; {_SHIFT_LEFT}
        mov ecx, edx; and ecx, 1; shr rdx, 1; or rax, rcx; je exact; or rdx, 1
        exact: xor rdx, r10; sub rdx, r10; cvtsi2s{s} xmm0, rdx
        sub r8, 62; {_times_power_of_two("r8", s)}
    """


def _unpack(bits: str, exponent: str) -> str:
    """A finite magnitude becomes the integer that is multiplied by 2 ** (`exponent` - 1074)."""
    return f"""
        mov {exponent}, {bits}; shr {exponent}, 52; sub {exponent}, 1; adc {exponent}, 0
        mov rdx, {exponent}; shl rdx, 52; sub {bits}, rdx
    """


# The significands are divided as integers, and the gap between the exponents is closed by up to
# 63 bits a step. The remainder is a whole number of the divisor's last place, and so exact.
_FMOD = f"""
    movq rax, xmm0; mov r10, rax; btr rax, 63; xor r10, rax; movq rsi, xmm1; btr rsi, 63
    mov rdx, {0x7FF << 52}; cmp rax, rdx; jae invalid; cmp rsi, rdx; ja invalid
    test rsi, rsi; je invalid; cmp rax, rsi; jb done
    {_unpack("rax", "r8")}; {_unpack("rsi", "r9")}; sub r8, r9
    xor edx, edx; div rsi
    more: mov ecx, 63; cmp r8, rcx; cmovb rcx, r8
    mov rax, rdx; xor edx, edx; shld rdx, rax, cl; shl rax, cl; div rsi; sub r8, rcx; jne more
    cvtsi2sd xmm0, rdx; mov rax, -52; {_times_power_of_two("rax")}
    sub r9, 1022; {_times_power_of_two("r9")}; movq xmm1, r10; orps xmm0, xmm1; jmp done
    invalid: mulsd xmm0, xmm1; divsd xmm0, xmm0; done:
"""
# Leaves a fraction in xmm0 and its exponent in rsi, which is 0 for a zero, an infinity or a NaN.
_SPLIT = f"""
    xor esi, esi; movq rax, xmm0; add rax, rax; je split; shr rax, 53; cmp eax, 2047; je split
    test eax, eax; jne normal; mov eax, 64; sub rsi, rax; {_times_power_of_two("rax")}
    normal: movq rax, xmm0; lea rcx, [rax + rax]; shr rcx, 53; sub rcx, 1022; add rsi, rcx
    shl rcx, 52; sub rax, rcx; movq xmm0, rax; split:
"""
_FREXP = f"{_SPLIT}; mov [rdi], esi"
# The first half of the exponent leaves a fraction normal, so that only the second rounds.
_LDEXP = f"""
    {_SPLIT}; movsxd rdi, edi; add rsi, rdi
    mov eax, 1100; cmp rsi, rax; cmovg rsi, rax; neg rax; cmp rsi, rax; cmovl rsi, rax
    mov rax, rsi; sar rax, 1; sub rsi, rax
    {_times_power_of_two("rax")}; {_times_power_of_two("rsi")}
"""


def _floats(suffix: str, s: str, bits: int, fraction: int) -> Iterator[tuple[str, str]]:
    """`s` is the letter that the type has in a mnemonic."""
    for name, mode in _ROUNDINGS.items():
        yield name + suffix, f"rounds{s} xmm0, xmm0, {mode}"
    sign = f"movq rax, xmm0; shr rax, {bits - 1}; shl rax, {bits - 1}"
    just_below_half = ((1 << bits - fraction - 2) - 2 << fraction) - 1
    half_away = (
        f"{sign}; mov rcx, {just_below_half};"
        f"or rax, rcx; movq xmm1, rax; adds{s} xmm0, xmm1; rounds{s} xmm0, xmm0, 11"
    )
    yield f"round{suffix}", half_away
    for long in ("l", "ll"):
        yield f"{long}round{suffix}", f"{half_away}; cvtts{s}2si rax, xmm0"
        yield f"{long}rint{suffix}", f"cvts{s}2si rax, xmm0"
    top = f"pcmpeqd xmm2, xmm2; psll{'d' if s == 's' else 'q'} xmm2, {31 if s == 's' else 63}"
    yield f"fabs{suffix}", f"{top}; andnps xmm2, xmm0; movaps xmm0, xmm2"
    yield f"copysign{suffix}", f"{top}; xorps xmm1, xmm0; andps xmm1, xmm2; xorps xmm0, xmm1"
    yield f"sqrt{suffix}", f"sqrts{s} xmm0, xmm0"
    yield f"fma{suffix}", f"vfmadd213s{s} xmm0, xmm1, xmm2"
    modf = f"""
        {sign}; rounds{s} xmm1, xmm0, 11; movs{s} [rdi], xmm1
        movaps xmm2, xmm0; cmpneqs{s} xmm2, xmm1; subs{s} xmm0, xmm1; andps xmm0, xmm2
        movq xmm1, rax; orps xmm0, xmm1
    """
    yield f"modf{suffix}", modf
    for end, of_zeros in (("min", "orps"), ("max", "andps")):
        number = f"ucomis{s} xmm1, xmm1; jp chosen; {end}s{s} xmm0, xmm1; chosen:"
        yield f"f{end}{suffix}", number
        with_ordered_zeros = f"""
            ucomis{s} xmm0, xmm1; jp differ; jne differ; {of_zeros} xmm0, xmm1; jmp done
            differ: {number}; ucomis{s} xmm0, xmm0; jnp done; adds{s} xmm0, xmm0; done:
        """
        yield f"f{end}imum_num{suffix}", with_ordered_zeros


def _conversions() -> Iterator[tuple[str, str]]:
    for un in ("", "un"):
        yield f"__float{un}tidf", _from_i128(not un, "d")
        yield f"__float{un}tisf", _from_i128(not un, "s")
        # A float holds every integer that is in the range of a half.
        yield f"__float{un}tihf", _from_i128(not un, "s") + _TO_HALF
    for uns in ("", "uns"):
        yield f"__fix{uns}dfti", _DOUBLE_TO_I128
        yield f"__fix{uns}sfti", _WIDEN + _DOUBLE_TO_I128
        yield f"__fix{uns}hfti", f"{_FROM_HALF}; {_WIDEN}; {_DOUBLE_TO_I128}"


_COMPARE = """
    xor eax, eax; more: sub rdx, 1; jb done; movzx eax, byte ptr [rdi]; movzx ecx, byte ptr [rsi]
    inc rdi; inc rsi; sub eax, ecx; je more; done:
"""
ROUTINES = {
    "memcpy": _COPY,
    "memmove": _MOVE,
    **dict.fromkeys(("memcmp", "bcmp"), _COMPARE),
    "strlen": "or rax, -1; more: inc rax; cmp byte ptr [rdi + rax], 0; jne more",
    "memchr": """lea rax, [rdi - 1]; more: inc rax; sub rdx, 1; jb none; cmp [rax], sil; jne more
        ret; none: xor eax, eax""",
    "memset": "mov r8, rdi; mov eax, esi; mov rcx, rdx; rep stosb; mov rax, r8",
    "__ashlti3": _SHIFT_OPERANDS + _SHIFT_LEFT,
    "__lshrti3": _SHIFT_OPERANDS + _SHIFT_RIGHT,
    "__ashrti3": _SHIFT_OPERANDS + _SHIFT_RIGHT_SIGNED,
    "__muloti4": _CHECKED_PRODUCT,
    "__udivti3": _division(is_signed=False, gives_remainder=False),
    "__divti3": _division(is_signed=True, gives_remainder=False),
    "__umodti3": _division(is_signed=False, gives_remainder=True),
    "__modti3": _division(is_signed=True, gives_remainder=True),
    "__extendhfsf2": _FROM_HALF,
    "__gnu_h2f_ieee": f"movd xmm0, edi; {_FROM_HALF}",
    "__truncsfhf2": _TO_HALF,
    "__gnu_f2h_ieee": _TO_HALF,
    "__truncdfhf2": _TO_ODD_FLOAT + _TO_HALF,
    "fmod": _FMOD,
    "frexp": _FREXP,
    "ldexp": _LDEXP,
    # A double holds each of these results exactly, or is as far out of range as the float.
    "fmodf": f"{_WIDEN}; cvtss2sd xmm1, xmm1; {_FMOD}; {_NARROW}",
    "frexpf": f"{_WIDEN}; {_FREXP}; {_NARROW}",
    "ldexpf": f"{_WIDEN}; {_LDEXP}; {_NARROW}",
    **dict(_floats("f", "s", 32, 23)),
    **dict(_floats("", "d", 64, 52)),
    **dict(_conversions()),
}
