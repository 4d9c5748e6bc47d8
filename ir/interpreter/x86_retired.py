"""The x86 intrinsics that LLVM turns into plain IR as it reads them. Its tests are full of them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from bv import ieee
from ir.interpreter import bit_fields, fastmath, floats, idioms, integers, vectors
from ir.interpreter.context import Context, Operation, immediate, pure
from ir.interpreter.lanes import Lanes
from ir.interpreter.x86_float import low_lane, negate_even
from ir.interpreter.x86_integer import by_halves

_ARITHMETIC: dict[str, Callable[[Lanes, Lanes], Lanes]] = {
    "add": fastmath.add,
    "sub": fastmath.subtract,
    "mul": fastmath.multiply,
    "div": partial(floats.compute, np.divide),
}
_XOP_TESTS = "lt le gt ge eq ne false true".split()


def _all_ones_if(predicate: str, a: Lanes, b: Lanes) -> Lanes:
    if predicate[1:] in ("false", "true"):
        return a.like(-predicate.endswith("true"))
    holds = integers.compare(predicate[1:] if predicate[1:] in ("eq", "ne") else predicate, a, b)
    return integers.resize(holds, a.width, is_signed=True)


def _chosen_test(sign: str, a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    return _all_ones_if(sign + _XOP_TESTS[immediate(control) & 7], a, b)


def _blend(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    return vectors.where(immediate(control) >> np.arange(a.count) % 8 & 1 != 0, b, a)


def _shift_bytes(is_left: bool, unit: int, a: Lanes, count: Lanes) -> Lanes:
    by = min(16, immediate(count) * unit // 8)

    def half(x: Lanes) -> Lanes:
        return vectors.join(x.like(0), x, x.like(0))[
            np.arange(16) + (16 - by if is_left else 16 + by)
        ]

    return vectors.bitcast(by_halves(half, vectors.bitcast(a, 8)), a.width)


def _half(a: Lanes, number: int) -> Lanes:
    return a[number % 2 * a.count // 2 :][: a.count // 2]


def _low_halves(a: Lanes) -> Lanes:
    """Of lanes of 64 bits, so that poison in an upper half counts."""
    return idioms.field(vectors.bitcast(a, 64), 0, 32)


def _permute_halves(a: Lanes, b: Lanes, control: Lanes) -> Lanes:
    choices = (immediate(control), immediate(control) >> 4)
    return vectors.join(*(_half(a.like(0) if x & 8 else b if x & 2 else a, x) for x in choices))


def _permute(a: Lanes, control: Lanes) -> Lanes:
    """Among lanes of 64 bits each has a bit of the control, and among others each has two."""
    lane, bits = np.arange(a.count), immediate(control)
    return a[
        lane & ~1 | bits >> lane & 1 if a.width == 64 else lane & ~3 | bits >> lane % 4 * 2 & 3
    ]


def _permute_words(start: int, a: Lanes, control: Lanes) -> Lanes:
    return vectors.replace_lanes(a, _permute(a[start : start + 4], control), start)


def _load(bits: int | None, is_aligned: bool = False) -> Operation:
    """Repeats so many bits, or one lane."""

    def operation(at: Context, pointer: Lanes) -> Lanes:
        size = (bits or at.width) // 8
        part = vectors.bitcast(at.read(pointer, size, size if is_aligned else 1), at.width)
        return part[np.arange(at.count) % part.count]

    return operation


def _store(lanes: slice, is_aligned: bool = False) -> Operation:
    def operation(at: Context, pointer: Lanes, value: Lanes) -> None:
        data = vectors.as_bytes(value[lanes])
        at.write(pointer, data, data.count if is_aligned else 1)

    return operation


def _fused(name: str, a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    a, c = floats.negate(a) if "nm" in name else a, floats.negate(c) if "sub" in name else c
    return floats.compute(ieee.fma, a, b, c)


def _with_carry(name: str, carry: Lanes, a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    incoming = integers.resize(integers.compare("ne", carry, carry.like(0)), a.width)
    part, first = integers.with_overflow(name, False, a, b)
    total, second = integers.with_overflow(name, False, part, incoming)
    return integers.resize(integers.or_(first, second), 8), total


def _rotate(a: Lanes, count: Lanes) -> Lanes:
    return integers.funnel_shift(
        True, a, a, vectors.splat(integers.resize(count, a.width), a.count)
    )


def _with_sign(s: str) -> dict[str, Operation]:
    is_signed, u = s == "s", "u" * (s == "u")
    return {
        **{
            f"sse2.p{end}{s}.{{b,w}} sse41.p{end}{s}{{b,w,d}} avx2.p{end}{s}.{{b,w,d}}": pure(
                integers.extreme, s + end
            )
            for end in ("min", "max")
        },
        **{
            f"{{sse2,avx2}}.p{name}{u}s.{{b,w}}": pure(integers.saturating, name, is_signed)
            for name in ("add", "sub")
        },
        f"{{sse41,avx2}}.pmov{'s' if is_signed else 'z'}x{{bw,bd,bq,wd,wq,dq}}": (
            lambda at, a: integers.resize(a[: at.count], at.width, is_signed)
        ),
        f"avx2.pmul{u}.dq {'sse41.pmuldq' if is_signed else 'sse2.pmulu.dq'}": (
            lambda at, a, b: idioms.products(_low_halves(a), _low_halves(b), 64, s + s)
        ),
        **{f"xop.vpcom{test}{u}{{b,w,d,q}}": pure(_all_ones_if, s + test) for test in _XOP_TESTS},
        f"xop.vpcom{u}{{b,w,d,q}}": pure(_chosen_test, s),
    }


_FUSED = ("vfmadd", "vfmsub", "vfnmadd", "vfnmsub")
_ROOT = partial(floats.compute, np.sqrt)

TABLE: dict[str, Operation] = {
    **_with_sign("s"),
    **_with_sign("u"),
    "ssse3.pabs.{b,w,d}.128 avx2.pabs.{b,w,d}": pure(integers.absolute),
    "{sse2,avx2}.pcmpeq.{b,w,d,q}": pure(_all_ones_if, "seq"),
    "{sse2,avx2}.pcmpgt.{b,w,d,q}": pure(_all_ones_if, "sgt"),
    "{sse2,avx2}.psll.dq": pure(_shift_bytes, True, 1),
    "{sse2,avx2}.psrl.dq": pure(_shift_bytes, False, 1),
    "{sse2,avx2}.psll.dq.bs": pure(_shift_bytes, True, 8),
    "{sse2,avx2}.psrl.dq.bs": pure(_shift_bytes, False, 8),
    "sse41.{pblendw,blendps,blendpd} avx.blend.{ps,pd}.256 avx2.pblend{w,d.128,d.256}": pure(
        _blend
    ),
    "avx.vextractf128.{ps,pd,si}.256 avx2.vextracti128": lambda at, a, n: _half(a, immediate(n)),
    "avx.vinsertf128.{ps,pd,si}.256 avx2.vinserti128": (
        lambda at, a, part, n: vectors.replace_lanes(a, part, immediate(n) % 2 * part.count)
    ),
    "avx.vperm2f128.{ps,pd,si}.256 avx2.vperm2i128": pure(_permute_halves),
    "avx.vpermil.{ps,pd}{,.256} sse2.pshuf.d": pure(_permute),
    "sse2.pshufl.w": pure(_permute_words, 0),
    "sse2.pshufh.w": pure(_permute_words, 4),
    "avx2.vbroadcast.{ss.ps,ss.ps.256,sd.pd.256} avx2.pbroadcast{b,w,d,q}.{128,256}": (
        lambda at, a: a[[0] * at.count]
    ),
    "avx.vbroadcast.{ss,ss.256,sd.256}": _load(None, is_aligned=True),
    "avx.vbroadcastf128.{ps,pd}.256 avx2.vbroadcasti128": _load(128),
    "sse41.movntdqa": _load(128, is_aligned=True),
    "avx2.movntdqa": _load(256, is_aligned=True),
    "sse.storeu.ps sse2.storeu.{pd,dq} avx.storeu.{ps,pd,dq}.256": _store(slice(None)),
    "avx.movnt.{ps,pd,dq}.256": _store(slice(None), is_aligned=True),
    "sse4a.movnt.{ss,sd}": _store(slice(1)),
    "sse2.storel.dq": lambda at, pointer, a: _store(slice(1))(at, pointer, vectors.bitcast(a, 64)),
    "sse2.cvtdq2{ps,pd} avx.cvtdq2.{ps,pd}.256": (
        lambda at, a: floats.from_integer(a[: at.count], at.width, is_signed=True)
    ),
    "sse2.cvtps2pd avx.cvt.ps2.pd.256 vcvtph2ps.{128,256}": (
        lambda at, a: floats.convert(a[: at.count], at.width)
    ),
    "sse.cvtsi{,64}2ss sse2.cvtsi{,64}2sd": low_lane(
        lambda a, b: floats.from_integer(b, a.width, is_signed=True)
    ),
    "sse2.cvtss2sd": low_lane(lambda a, b: floats.convert(b, 64)),
    **{f"sse.{name}.ss sse2.{name}.sd": low_lane(each) for name, each in _ARITHMETIC.items()},
    "sse.sqrt.ps sse2.sqrt.pd avx.sqrt.{ps,pd}.256": pure(_ROOT),
    "sse.sqrt.ss sse2.sqrt.sd": low_lane(_ROOT),
    **{f"fma.{name}.{{ps,pd}}{{,.256}}": pure(_fused, name) for name in _FUSED},
    **{f"fma.{name}.{{ss,sd}}": low_lane(partial(_fused, name)) for name in _FUSED},
    "fma4.vfmadd.{ss,sd}": lambda at, a, b, c: vectors.zero_padded(
        _fused("", a, b, c)[:1], a.count
    ),
    "fma.vfmsubadd.{ps,pd}{,.256}": lambda at, a, b, c: _fused("sub", a, b, negate_even(c)),
    "xop.vpcmov{,.256}": lambda at, a, b, mask: integers.or_(
        integers.and_(a, mask), integers.and_(b, integers.not_(mask))
    ),
    "xop.vprot{b,w,d,q}{,i}": pure(_rotate),
    "sse42.crc32.64.8": pure(bit_fields.checksum, bit_fields.CASTAGNOLI),
}
"""Some are spelled out for more widths than LLVM ever had."""
CURRENT: dict[str, Operation] = {
    "addcarry.{32,64}": pure(_with_carry, "add"),
    "subborrow.{32,64}": pure(_with_carry, "sub"),
    "tbm.bextri.{u32,u64}": pure(bit_fields.bit_field),
}
"""These are not retired, but dagsim's own compiler lacks them too."""
