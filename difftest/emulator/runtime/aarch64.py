"""The routines for AArch64. Each ends by falling through, so that it can be a step of another."""

from __future__ import annotations

from collections.abc import Iterator

_MOVE = """
    cmp x0, x1; b.ls forwards
    more: cbz x2, done; sub x2, x2, #1; ldrb w3, [x1, x2]; strb w3, [x0, x2]; b more
    forwards: mov x4, #0
    next: cmp x4, x2; b.eq done; ldrb w3, [x1, x4]; strb w3, [x0, x4]; add x4, x4, #1; b next
    done:
"""


def _negate(high: str, low: str, sign: str) -> str:
    """If `sign`, which is 0 or -1, is set."""
    flip = f"eor {low}, {low}, {sign}; eor {high}, {high}, {sign}"
    return f"{flip}; subs {low}, {low}, {sign}; sbc {high}, {high}, {sign}"


def _magnitude(high: str, low: str, sign: str) -> str:
    return f"asr {sign}, {high}, #63; {_negate(high, low, sign)}"


_MAGNITUDES = f"{_magnitude('x1', 'x0', 'x9')}; {_magnitude('x3', 'x2', 'x10')}"


def _shift(mnemonic: str) -> str:
    """Of x1:x0 by x2, modulo 128. Bits cross in two steps, since one cannot shift by 64."""
    source, target, on, back = ("x1", "x0", "lsr", "lsl")
    if mnemonic == "lsl":
        source, target, on, back = target, source, back, on
    fill = "asr x5, x1, #63" if mnemonic == "asr" else "mov x5, #0"
    return f"""
        {fill}; mvn x3, x2; {back} x4, {source}, #1; {back} x4, x4, x3
        {on} {target}, {target}, x2; orr {target}, {target}, x4; {mnemonic} {source}, {source}, x2
        tst x2, #64; csel {target}, {source}, {target}, ne; csel {source}, x5, {source}, ne
    """


# x5 gathers what the product of the magnitudes has beyond 128 bits. One that has nothing there
# still overflows if it ends with the wrong sign.
_CHECKED_PRODUCT = f"""
    {_MAGNITUDES}; eor x9, x9, x10
    cmp x1, #0; csel x5, x3, xzr, ne
    umulh x6, x1, x2; orr x5, x5, x6; umulh x6, x0, x3; orr x5, x5, x6
    mul x1, x1, x2; madd x1, x0, x3, x1; umulh x6, x0, x2; mul x0, x0, x2
    adds x1, x1, x6; csinc x5, x5, xzr, lo
    {_negate("x1", "x0", "x9")}
    orr x6, x0, x1; cbz x6, zero; eor x9, x9, x1; orr x5, x5, x9, lsr #63
    zero: cmp x5, #0; cset w5, ne; str w5, [x4]
"""


def _division(is_signed: bool, gives_remainder: bool) -> str:
    """Of x1:x0 by x3:x2. The remainder builds up in x5:x4."""
    return f"""
        {_MAGNITUDES * is_signed}
        mov x4, #0; mov x5, #0; mov x11, #128
        more: adds x0, x0, x0; adcs x1, x1, x1; adcs x4, x4, x4; adc x5, x5, x5
        subs x6, x4, x2; sbcs x7, x5, x3; csel x4, x6, x4, hs; csel x5, x7, x5, hs
        cinc x0, x0, hs; sub x11, x11, #1; cbnz x11, more
        {"mov x0, x4; mov x1, x5" if gives_remainder else "eor x9, x9, x10"}
        {_negate("x1", "x0", "x9") * is_signed}
    """


_INSTRUCTIONS = {
    "roundeven": "frintn",
    "rint": "frintx",
    "nearbyint": "frinti",
    "floor": "frintm",
    "ceil": "frintp",
    "trunc": "frintz",
    "round": "frinta",
    "sqrt": "fsqrt",
    "fabs": "fabs",
}
_WIDEN, _NARROW = "fcvt d0, s0", "fcvt s0, d0"

# The significand starts at the top of x1:x0. What is out of range gives zero.
_DOUBLE_TO_I128 = f"""
    fmov x1, d0; asr x9, x1, #63; ubfx x3, x1, #52, #11; mov x2, #{1023 + 127}; sub x2, x2, x3
    lsl x1, x1, #11; orr x1, x1, #{1 << 63:#x}; mov x0, #0; cmp x2, #128; csel x1, x1, xzr, lo
    {_shift("lsr")}; {_negate("x1", "x0", "x9")}
"""


def _times_power_of_two(exponent: str, v: str = "d") -> str:
    """The power must be a normal number."""
    bias, fraction = (1023, 52) if v == "d" else (127, 23)
    power = f"add x15, {exponent}, #{bias}; lsl x15, x15, #{fraction}; fmov d1, x15"
    return f"{power}; fmul {v}0, {v}0, {v}1"


def _from_i128(is_signed: bool, v: str) -> str:
    """Converts the leading 64 bits, with the last one set if any that were dropped are."""
    return f"""
        {_magnitude("x1", "x0", "x9") if is_signed else "mov x9, #0"}
        clz x2, x1; cbnz x1, wide; clz x2, x0; add x2, x2, #64; wide: {_shift("lsl")}
        cmp x0, #0; cset x0, ne; orr x1, x1, x0; ucvtf {v}0, x1
        mov x3, #64; sub x2, x3, x2; {_times_power_of_two("x2", v)}
        cbz x9, positive; fneg {v}0, {v}0; positive:
    """


def _unpack(bits: str, exponent: str) -> str:
    """A finite magnitude becomes the integer that is multiplied by 2 ** (`exponent` - 1074)."""
    return f"""
        lsr {exponent}, {bits}, #52; subs {exponent}, {exponent}, #1
        csel {exponent}, {exponent}, xzr, hs; sub {bits}, {bits}, {exponent}, lsl #52
    """


# The significands are divided as integers, and the gap between the exponents is closed by the 11
# bits that a register has to spare. The remainder is a whole number of the divisor's last place.
_FMOD = f"""
    fmov x0, d0; and x9, x0, #{1 << 63:#x}; eor x0, x0, x9
    fmov x1, d1; and x1, x1, #{(1 << 63) - 1:#x}
    movz x2, #0x7ff0, lsl #48; cmp x0, x2; b.hs invalid; cmp x1, x2; b.hi invalid
    cbz x1, invalid; cmp x0, x1; b.lo done
    {_unpack("x0", "x2")}; {_unpack("x1", "x3")}; sub x2, x2, x3; mov x6, #11
    more: cmp x2, x6; csel x4, x2, x6, lo
    lsl x0, x0, x4; udiv x5, x0, x1; msub x0, x5, x1, x0; subs x2, x2, x4; b.ne more
    ucvtf d0, x0, #52; sub x3, x3, #1022; {_times_power_of_two("x3")}
    cbz x9, done; fneg d0, d0; b done
    invalid: fmul d0, d0, d1; fdiv d0, d0, d0; done:
"""
# Leaves a fraction in d0 and its exponent in x1, which is 0 for a zero, an infinity or a NaN.
_SPLIT = f"""
    mov x1, #0; fmov x2, d0; lsl x2, x2, #1; cbz x2, split; lsr x2, x2, #53
    cmp x2, #2047; b.eq split; cbnz x2, normal
    mov x2, #64; sub x1, x1, x2; {_times_power_of_two("x2")}
    normal: fmov x2, d0; ubfx x3, x2, #52, #11; sub x3, x3, #1022; add x1, x1, x3
    sub x2, x2, x3, lsl #52; fmov d0, x2; split:
"""
_FREXP = f"{_SPLIT}; str w1, [x0]"
# The first half of the exponent leaves a fraction normal, so that only the second rounds.
_LDEXP = f"""
    {_SPLIT}; add x1, x1, w0, sxtw
    mov x2, #1100; cmp x1, x2; csel x1, x1, x2, lt; neg x2, x2; cmp x1, x2; csel x1, x1, x2, gt
    asr x2, x1, #1; sub x1, x1, x2; {_times_power_of_two("x2")}; {_times_power_of_two("x1")}
"""


def _floats(suffix: str, v: str, bits: int) -> Iterator[tuple[str, str]]:
    """`v` is the letter that the type has in a register's name."""
    for name, mnemonic in _INSTRUCTIONS.items():
        yield name + suffix, f"{mnemonic} {v}0, {v}0"
    for long in ("l", "ll"):
        yield f"{long}round{suffix}", f"fcvtas x0, {v}0"
        yield f"{long}rint{suffix}", f"fcvtns x0, {v}0"
    yield f"fma{suffix}", f"fmadd {v}0, {v}0, {v}1, {v}2"
    modf = f"""
        frintz {v}1, {v}0; str {v}1, [x0]; fcmp {v}0, {v}1; b.eq whole; fsub {v}0, {v}0, {v}1
        b done; whole: fmov x1, d0; and x1, x1, #{1 << bits - 1:#x}; fmov d0, x1; done:
    """
    yield f"modf{suffix}", modf
    for end in ("min", "max"):
        yield f"f{end}{suffix}", f"f{end}nm {v}0, {v}0, {v}1"
        # The instruction prefers a number only to a quiet NaN.
        quieten = f"f{end}nm {v}0, {v}0, {v}0; f{end}nm {v}1, {v}1, {v}1"
        yield f"f{end}imum_num{suffix}", f"{quieten}; f{end}nm {v}0, {v}0, {v}1"


def _conversions() -> Iterator[tuple[str, str]]:
    for un in ("", "un"):
        yield f"__float{un}tidf", _from_i128(not un, "d")
        yield f"__float{un}tisf", _from_i128(not un, "s")
        # A float holds every integer that is in the range of a half.
        yield f"__float{un}tihf", f"{_from_i128(not un, 's')}; fcvt h0, s0"
    for uns in ("", "uns"):
        yield f"__fix{uns}dfti", _DOUBLE_TO_I128
        yield f"__fix{uns}sfti", f"{_WIDEN}; {_DOUBLE_TO_I128}"
        yield f"__fix{uns}hfti", f"fcvt d0, h0; {_DOUBLE_TO_I128}"


_COMPARE = """
    mov w3, #0; more: cbz x2, done; sub x2, x2, #1; ldrb w3, [x0], #1; ldrb w4, [x1], #1
    subs w3, w3, w4; b.eq more; done: mov w0, w3
"""
ROUTINES = {
    "memcpy": _MOVE,
    "memmove": _MOVE,
    **dict.fromkeys(("memcmp", "bcmp"), _COMPARE),
    "strlen": "add x1, x0, #1; more: ldrb w2, [x0], #1; cbnz w2, more; sub x0, x0, x1",
    "memchr": """more: cbz x2, none; ldrb w3, [x0]; cmp w3, w1, uxtb; b.eq done
        add x0, x0, #1; sub x2, x2, #1; b more; none: mov x0, #0; done:""",
    "copysignf": "movi v2.4s, #128, lsl #24; bit v0.16b, v1.16b, v2.16b",
    "copysign": "movi v2.2d, #0; fneg v2.2d, v2.2d; bit v0.16b, v1.16b, v2.16b",
    "memset": "more: cbz x2, done; sub x2, x2, #1; strb w1, [x0, x2]; b more; done:",
    "__ashlti3": _shift("lsl"),
    "__lshrti3": _shift("lsr"),
    "__ashrti3": _shift("asr"),
    "__muloti4": _CHECKED_PRODUCT,
    "__udivti3": _division(is_signed=False, gives_remainder=False),
    "__divti3": _division(is_signed=True, gives_remainder=False),
    "__umodti3": _division(is_signed=False, gives_remainder=True),
    "__modti3": _division(is_signed=True, gives_remainder=True),
    "fmod": _FMOD,
    "frexp": _FREXP,
    "ldexp": _LDEXP,
    # A double holds each of these results exactly, or is as far out of range as the float.
    "fmodf": f"{_WIDEN}; fcvt d1, s1; {_FMOD}; {_NARROW}",
    "frexpf": f"{_WIDEN}; {_FREXP}; {_NARROW}",
    "ldexpf": f"{_WIDEN}; {_LDEXP}; {_NARROW}",
    **dict(_floats("f", "s", 32)),
    **dict(_floats("", "d", 64)),
    **dict(_conversions()),
}
