"""Each intrinsic's definition, and what its operands are for.

A name has no `llvm.x86.avx512.`, no width and no type suffix. A layout has a word for each operand:

    x  goes to the definition                m  likewise, as lanes of `i1`
    k  the mask of the result                o  gives the lanes that are masked off, if not zeros
    r  the rounding, on the widest form      s  only suppresses exceptions, on the widest form
    u  gives the upper lanes of a form that works on the lowest lane alone
"""

from __future__ import annotations

import operator
from functools import partial
from typing import TypeAlias

from ir.interpreter.avx512 import floats, integers, rounding, shuffles
from ir.interpreter.avx512.expansion import Definition, Vector, join, plain, widened
from ir.interpreter.avx512.integers import whole

Rows: TypeAlias = list[tuple[str, str, Definition]]

_P, _S, _ALL = "{ps,pd}", "{ss,sd}", "{b,w,d,q,ps,pd}"
_SIZES = {"b": 8, "w": 16, "d": 32}
_SIGNS = (("", True), ("u", False))
_ARITHMETIC: dict[str, tuple[str, Definition]] = {
    "add": ("r", rounding.add),
    "sub": ("r", rounding.subtract),
    "mul": ("r", rounding.multiply),
    "div": ("r", rounding.divide),
    "min": ("s", plain("llvm.x86.sse.min.ps")),
    "max": ("s", plain("llvm.x86.sse.max.ps")),
}
_LOGIC: dict[str, Definition] = {
    "and": operator.and_,
    "andn": lambda a, b: ~a & b,
    "or": operator.or_,
    "xor": operator.xor,
}


def _merging(names: str, layout: str, definition: Definition) -> Rows:
    """With the retired twin, which takes two more operands."""
    masked = " ".join(f"mask.{name}" for name in names.split())
    return [(names, layout, definition), (masked, f"{layout} o k", definition)]


def _accumulating(name: str, layout: str, definition: Definition) -> Rows:
    """With the retired twins, which keep lanes of the first operand, or zero them."""
    return [
        (name, layout, definition),
        (f"mask.{name}", f"o{layout} k", definition),
        (f"maskz.{name}", f"{layout} k", definition),
    ]


def _shifts(name: str) -> Rows:
    by_lane, by_scalar = widened(f"avx2.{name}v.d"), widened(f"sse2.{name}i.d")
    odd_names = f"mask.{name}v{{2.di,4.di,4.si,8.si,8.hi,16.hi,32.hi,32hi}}"
    return [
        *_merging(f"{name}.{{w,d,q}}", "x x", widened(f"sse2.{name}.d")),
        *_merging(f"{name}i.{{w,d,q}}", "x x", by_scalar),
        *_merging(f"{name}v.{{w,d,q}}", "x x", by_lane),
        (f"mask.{name}.{{w,d,q}}i", "x x o k", by_scalar),
        (odd_names, "x x o k", by_lane),
    ]


def _narrowing(clamp: str, sizes: str) -> Rows:
    narrow = partial(integers.narrow, clamp, _SIZES[sizes[1]])
    return [
        (f"mask.pmov{clamp}.{sizes}", "x o k", narrow),
        (
            f"mask.pmov{clamp}.{sizes}.mem",
            "x x m",
            lambda pointer, a, mask: shuffles.store(False, pointer, narrow(a), mask),
        ),
    ]


def _integer_rows() -> Rows:
    rows: Rows = [
        *_accumulating("pternlog.{d,q}", "x x x x", integers.ternary_logic),
        *_merging("permvar.{qi,hi,si,di,sf,df}", "x x", Vector.look_up),
        ("vpermi2var.{qi,hi,d,q,ps,pd}", "x x x", shuffles.permute_two),
        *_merging(f"vpermilvar.{_P}", "x x", widened("avx.vpermilvar.ps")),
        *_merging("pshuf.b", "x x", widened("avx2.pshuf.b")),
        *_merging("packss{wb,dw}", "x x", widened("avx2.packsswb")),
        *_merging("packus{wb,dw}", "x x", widened("avx2.packuswb")),
        *_merging("pavg.{b,w}", "x x", widened("avx2.pavg.b")),
        *_merging("pmulh.w", "x x", widened("avx2.pmulh.w")),
        *_merging("pmulhu.w", "x x", widened("avx2.pmulhu.w")),
        *_merging("pmul.hr.sw", "x x", widened("avx2.pmul.hr.sw")),
        *_merging("pmaddw.d", "x x", widened("avx2.pmadd.wd")),
        *_merging("pmaddubs.w", "x x", widened("avx2.pmadd.ub.sw")),
        ("psad.bw", "x x", widened("avx2.psad.bw")),
        *_merging("dbpsadbw", "x x x", integers.block_distances),
        *_accumulating("vpmadd52l.uq", "x x x", partial(integers.product_of_52_bits, False)),
        *_accumulating("vpmadd52h.uq", "x x x", partial(integers.product_of_52_bits, True)),
        *_merging("conflict.{d,q}", "x", integers.conflicts),
        *_merging("pmultishift.qb", "x x", lambda starts, a: integers.bit_fields(8, a, starts)),
        ("vpshufbitqmb", "x x", partial(integers.bit_fields, 1)),
        ("mask.vpshufbitqmb", "x x k", partial(integers.bit_fields, 1)),
        ("broadcastm{b,w}", "x", shuffles.broadcast),
        ("kadd.{b,w,d,q}", "x x", lambda a, b: whole(a) + whole(b)),
        ("ktestz.{b,w,d,q}", "x x", lambda a, b: whole(a & b).icmp("eq", 0)),
        ("ktestc.{b,w,d,q}", "x x", lambda a, b: whole(~a & b).icmp("eq", 0)),
        (f"mask.compress mask.compress.{_ALL}", "x x m", shuffles.compress),
        (f"mask.expand mask.expand.{_ALL}", "x x m", shuffles.expand),
        ("{,mask.}gather.{d,q}p{s,d,i,q}", "x x x m x", shuffles.gather),
        ("{,mask.}gather3{div,siv}{2,4,8}.{sf,df,si,di}", "x x x m x", shuffles.gather),
        ("{,mask.}scatter.{d,q}p{s,d,i,q}", "x m x x x", shuffles.scatter),
        ("{,mask.}scatter{div,siv}{2,4,8}.{sf,df,si,di}", "x m x x x", shuffles.scatter),
        ("vgf2p8mulb", "x x", integers.field_product),
        ("vgf2p8affineqb", "x x x", partial(integers.affine, False)),
        ("vgf2p8affineinvqb", "x x x", partial(integers.affine, True)),
        ("pclmulqdq", "x x x", widened("pclmulqdq")),
    ]
    for name in ("psll", "psrl", "psra"):
        rows += _shifts(name)
    for clamp in ("", "s", "us"):
        rows += [row for x in "wb db dw qb qw qd".split() for row in _narrowing(clamp, x)]
    for name, width in (("vpdpbusd", 8), ("vpdpwssd", 16)):
        rows += _accumulating(name, "x x x", partial(integers.dot_product, width, False))
        rows += _accumulating(f"{name}s", "x x x", partial(integers.dot_product, width, True))
    return rows


def _float_rows() -> Rows:
    rows: Rows = [
        (f"sqrt.{_P}", "x r", rounding.square_root),
        (f"mask.sqrt.{_P}", "x o k r", rounding.square_root),
        (f"mask.sqrt.{_S}", "u x o k r", rounding.square_root),
        (f"vfmadd vfmadd.{_P}", "x x x r", rounding.fused),
        (f"vfmaddsub.{_P}", "x x x r", partial(floats.multiply_add, "vfmaddsub")),
        (f"cmp.{_P}", "x x x s", floats.compare),
        (f"mask.cmp.{_P}", "x x x k s", floats.compare),
        (f"mask.cmp.{_S}", "x x x k s", lambda a, b, how: floats.compare(a[:1], b[:1], how)),
        (f"vcomi.{_S}", "x x x s", lambda a, b, how: floats.compare(a[:1], b[:1], how)),
        (f"fpclass.{_P}", "x x", floats.classify),
        (f"mask.fpclass.{_P}", "x x k", floats.classify),
        (f"mask.fpclass.{_S}", "x x k", lambda a, classes: floats.classify(a[:1], classes)),
        ("mask.cvtpd2ps", "x o k r", rounding.convert),
        ("mask.cvtps2pd mask.vcvtph2ps", "x o k s", rounding.convert),
        ("mask.cvtsd2ss.round", "u x o k r", rounding.convert),
        ("mask.cvtss2sd.round", "u x o k s", rounding.convert),
        ("mask.vcvtps2ph", "x x o k", floats.to_half),
        ("sitofp.round", "x r", partial(rounding.from_integer, True)),
        ("uitofp.round", "x r", partial(rounding.from_integer, False)),
        ("cvtsi2{ss32,ss64,sd64}", "u x r", partial(rounding.from_integer, True)),
        ("cvtusi{,64}2{ss,sd}", "u x r", partial(rounding.from_integer, False)),
        (f"mask.rndscale.{_P}", "x x o k s", floats.round_scaled),
        (f"mask.rndscale.{_S}", "u x o k x s", floats.round_scaled),
        (f"mask.reduce.{_P}", "x x o k s", floats.remainder),
        (f"mask.reduce.{_S}", "u x o k x s", floats.remainder),
        (f"mask.range.{_P}", "x x x o k s", floats.restrict_range),
        (f"mask.range.{_S}", "xu x o k x s", floats.restrict_range),
        (f"mask.scalef.{_P}", "x x o k r", floats.scale),
        (f"mask.scalef.{_S}", "xu x o k r", floats.scale),
        (f"mask.getexp.{_P}", "x o k s", floats.exponent),
        (f"mask.getexp.{_S}", "u x o k s", floats.exponent),
        (f"mask.getmant.{_P}", "x x o k s", floats.significand),
        (f"mask.getmant.{_S}", "u x x o k s", floats.significand),
        (f"mask.fixupimm.{_P}", "xo x x x k s", floats.fix_up),
        (f"mask.fixupimm.{_S}", "xo xu x x k s", floats.fix_up),
        (f"maskz.fixupimm.{_P}", "x x x x k s", floats.fix_up),
        (f"maskz.fixupimm.{_S}", "x xu x x k s", floats.fix_up),
    ]
    for name, (last, definition) in _ARITHMETIC.items():
        rows += [
            (f"{name}.{_P}", f"x x {last}", definition),
            (f"mask.{name}.{_P}", f"x x o k {last}", definition),
            (f"mask.{name}.{_S}.round", f"xu x o k {last}", definition),
        ]
    for u, is_signed in _SIGNS:
        rounded, truncated = (partial(floats.to_integer, x, is_signed) for x in (False, True))
        rows += [
            (f"mask.cvt{_P}2{u}{{dq,qq}}", "x o k r", rounded),
            (f"mask.cvtt{_P}2{u}{{dq,qq}}", "x o k s", truncated),
            (f"vcvt{_S}2{u}si{{32,64}}", "x r", rounded),
            (f"cvtt{_S}2{u}si{{,64}}", "x s", truncated),
            (f"mask.cvt{u}{{dq,qq}}2{_P}", "x o k r", partial(rounding.from_integer, is_signed)),
        ]
    return rows


def _retired_shuffles() -> Rows:
    blocks = "{f,i}{32x4,32x8,64x2,64x4}"
    return [
        ("mask.vpermi2var.{qi,hi,d,q,ps,pd}", "x xo x k", shuffles.permute_two),
        *(
            (f"{mask}.vpermt2var.{{qi,hi,d,q,ps,pd}}", layout, _permute_table)
            for mask, layout in (("mask", "x xo x k"), ("maskz", "x x x k"))
        ),
        ("mask.pshuf.d mask.perm.{df,di}", "x x o k", shuffles.within_fours),
        ("mask.pshufl.w", "x x o k", partial(shuffles.shuffle_words, 0)),
        ("mask.pshufh.w", "x x o k", partial(shuffles.shuffle_words, 4)),
        (f"mask.vpermil.{_P}", "x x o k", lambda a, how: shuffles.shuffle_floats(a, a, how)),
        (f"mask.shuf.{_P}", "x x x o k", shuffles.shuffle_floats),
        ("mask.shuf", "x x x o k", shuffles.shuffle_blocks),
        *(
            (f"mask.unpck{x}.{_P} mask.punpck{x}{{b.w,w.d,d.q,qd.q}}", "x x o k", unpack)
            for x in "lh"
            for unpack in [partial(shuffles.unpack, x == "h")]
        ),
        ("mask.mov{d,sl}dup", "x o k", partial(shuffles.duplicate, 0)),
        ("mask.movshdup", "x o k", partial(shuffles.duplicate, 1)),
        (f"mask.move.{_S}", "u x o k", lambda a: a),
        ("mask.valign.{d,q}", "x x x o k", shuffles.align_lanes),
        ("mask.palignr", "x x x o k", shuffles.align_bytes),
        ("psll.dq", "x x", partial(shuffles.shift_bytes, True)),
        ("psrl.dq", "x x", partial(shuffles.shift_bytes, False)),
        (f"mask.vextract{blocks}", "x x o k", shuffles.extract),
        (f"mask.insert{blocks}", "x x x o k", shuffles.insert),
        (f"mask.broadcast{blocks}", "x o k", lambda a: a.repeated(a.expansion.count)),
        ("pbroadcast{b,w,d,q} mask.broadcast.{ss.ps,sd.pd}", "x o k", shuffles.broadcast),
        ("mask.pbroadcast.{b.gpr,w.gpr,d.gpr,q.gpr,q.mem}", "x o k", shuffles.broadcast),
        (f"mask.load.{_ALL}", "x x m", partial(shuffles.load, True)),
        (f"mask.loadu.{_ALL}", "x x m", partial(shuffles.load, False)),
        (f"mask.store.{_ALL}", "x x m", partial(shuffles.store, True)),
        (f"mask.storeu.{_ALL}", "x x m", partial(shuffles.store, False)),
        ("mask.store.ss", "x x m", lambda to, a, mask: shuffles.store(False, to, a[:1], mask)),
        (
            "storent.{q,ps,pd}",
            "x x",
            lambda to, a: shuffles.store(True, to, a, shuffles.all_lanes(a)),
        ),
        ("movntdqa", "x", partial(shuffles.load_repeated, None)),
        (f"vbroadcast.{_S}", "x", partial(shuffles.load_repeated, 1)),
        (f"mask.expand.load.{_ALL}", "x x m", shuffles.expanding_load),
        (f"mask.compress.store.{_ALL}", "x x m", shuffles.compressing_store),
    ]


def _permute_table(index: Vector, a: Vector, b: Vector) -> Vector:
    return shuffles.permute_two(a, index, b)


def _unpack_masks(high: Vector, low: Vector) -> Vector:
    return join(*(each.resized(each.width // 2) for each in (low, high)))


def _retired_integers() -> Rows:
    sizes, funnel = "{b,w,d,q}", integers.funnel_shift
    rows: Rows = [
        (f"mask.padd.{sizes}", "x x o k", operator.add),
        (f"mask.psub.{sizes}", "x x o k", operator.sub),
        ("mask.pmull.{w,d,q}", "x x o k", operator.mul),
        (f"mask.pabs.{sizes}", "x o k", lambda a: a.apply("llvm.abs", _false(a))),
        ("mask.lzcnt.{d,q}", "x o k", lambda a: a.apply("llvm.ctlz", _false(a))),
        (f"mask.pcmpeq.{sizes}", "x x k", lambda a, b: a.icmp("eq", b)),
        (f"mask.pcmpgt.{sizes}", "x x k", lambda a, b: a.icmp("sgt", b)),
        (f"ptestm.{sizes}", "x x k", lambda a, b: (a & b).icmp("ne", 0)),
        (f"ptestnm.{sizes}", "x x k", lambda a, b: (a & b).icmp("eq", 0)),
        (f"cvt{sizes}2mask", "x", lambda a: a.sign),
        (f"cvtmask2{sizes}", "m", partial(integers.extend, True)),
        ("knot.w", "x", operator.invert),
        ("kxnor.w", "x x", lambda a, b: ~a ^ b),
        ("kortestz.w", "x x", lambda a, b: (a | b).icmp("eq", 0)),
        ("kortestc.w", "x x", lambda a, b: (a | b).icmp("eq", -1)),
        ("kunpck.{bw,wd,dq}", "x x", _unpack_masks),
    ]
    for name, logic in _LOGIC.items():
        rows += [(f"k{name}.w", "x x", logic)]
        rows += [(f"mask.p{name}.{{d,q}} mask.{name}.{_P}", "x x o k", logic)]
    for u, is_signed in _SIGNS:
        s, extend = u or "s", partial(integers.extend, is_signed)
        rows += [
            (f"mask.{u}cmp.{sizes}", "x x x k", partial(integers.compare, s)),
            (f"mask.pmov{'z' if u else 's'}x{{b.w,b.d,b.q,w.d,w.q,d.q}}", "x o k", extend),
            *_merging(f"pmul{u}.dq", "x x", partial(integers.even_products, is_signed)),
            *_merging(f"padd{u}s.{{b,w}}", "x x", plain(f"llvm.{s}add.sat")),
            *_merging(f"psub{u}s.{{b,w}}", "x x", plain(f"llvm.{s}sub.sat")),
            (f"mask.pmin{s}.{sizes}", "x x o k", plain(f"llvm.{s}min")),
            (f"mask.pmax{s}.{sizes}", "x x o k", plain(f"llvm.{s}max")),
        ]
    for way in "lr":
        rows += _merging(f"pro{way}{{,v}}.{{d,q}}", "x x", partial(integers.rotate, way == "l"))
        rows += _merging(f"vpsh{way}d.{{w,d,q}}", "x x x", partial(funnel, way == "l"))
        rows += _accumulating(f"vpsh{way}dv.{{w,d,q}}", "x x x", partial(funnel, way == "l"))
    return rows


def _false(like: Vector) -> Vector:
    return like.expansion.constant(1, [0])


def _retired_fused(name: str) -> Rows:
    definition = partial(floats.multiply_add, name)
    return [
        (f"mask.{name}.{_P}", "xo x x k r", definition),
        (f"maskz.{name}.{_P}", "x x x k r", definition),
        (f"mask3.{name}.{_P}", "x x xo k r", definition),
        (f"mask.{name}.{_S}", "xou x x k r", definition),
        (f"maskz.{name}.{_S}", "xu x x k r", definition),
        (f"mask3.{name}.{_S}", "x x xou k r", definition),
    ]


def rows() -> Rows:
    """Some names are spelled out for more types than LLVM ever had."""
    fused = "vfmadd vfmsub vfnmadd vfnmsub vfmaddsub vfmsubadd".split()
    return [
        *_integer_rows(),
        *_float_rows(),
        *_retired_shuffles(),
        *_retired_integers(),
        *(row for name in fused for row in _retired_fused(name)),
    ]
