"""The target intrinsics that are generated, with their types.

A row has a signature, with the result first, and then names. Its words are

    b w d q h f g  a vector of i8, i16, i32, i64, half, float or double that fills the register
    t m            likewise, of the row's own lanes, and of as many integers
    B W T M ...    the same in 128 bits; /b, /t and so on in half a register, and at least so much
    k K            an `i1` for each lane of the row's own; and those as an integer of 8 bits or more
    i32            an integer; #8:256 a constant i8 below 256; #32=4,8 one of these; n a shift count

On x86 the names of a row are for 128, 256 and 512 bits, and their endings give the row's own lanes.
`FEATURE:` before a name is needed besides what the name says. A `*` stands for all three sizes.
On AArch64 a row lists its own lanes. `2t` has lanes of twice the width, and `2t/2` half as many of
those; `s` and `r` are constant shifts to the left and right.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ir.intrinsics import spellings
from ir.types import (
    DOUBLE,
    FLOAT,
    HALF,
    I1,
    I8,
    I16,
    I32,
    I64,
    IntType,
    LaneType,
    ScalarType,
    VectorType,
)

_X86 = """
t t t   | sse2.pavg.{b,w} | avx2.pavg.{b,w} | avx512.pavg.{b,w}.512
t t t   | sse2.pmulh{,u}.w | avx2.pmulh{,u}.w | avx512.pmulh{,u}.w.512
w w w   | ssse3.pmul.hr.sw.128 | avx2.pmul.hr.sw | avx512.pmul.hr.sw.512
d w w   | sse2.pmadd.wd | avx2.pmadd.wd | avx512.pmaddw.d.512
w b b   | ssse3.pmadd.ub.sw.128 | avx2.pmadd.ub.sw | avx512.pmaddubs.w.512
q b b   | sse2.psad.bw | avx2.psad.bw | avx512.psad.bw.512
b w w   | sse2.pack{ss,us}wb.128 | avx2.pack{ss,us}wb | avx512.pack{ss,us}wb.512
w d d   | sse2.packssdw.128 sse41.packusdw | avx2.pack{ss,us}dw | avx512.pack{ss,us}dw.512
t t t   | ssse3.ph{add,sub}.{w,d,sw}.128 | avx2.ph{add,sub}.{w,d,sw}
t t t   | ssse3.psign.{b,w,d}.128 | avx2.psign.{b,w,d}
b b b   | ssse3.pshuf.b.128 | avx2.pshuf.b | avx512.pshuf.b.512
t t T   | sse2.ps{ll,rl}.{w,d,q} | avx2.ps{ll,rl}.{w,d,q} | avx512.ps{ll,rl,ra}.{w,d,q}.512
t t T   | sse2.psra.{w,d} avx512.psra.q.128 | avx2.psra.{w,d} avx512.psra.q.256
t t n   | sse2.ps{ll,rl}i.{w,d,q} | avx2.ps{ll,rl}i.{w,d,q} | avx512.ps{ll,rl,ra}i.{w,d,q}.512
t t n   | sse2.psrai.{w,d} avx512.psrai.q.128 | avx2.psrai.{w,d} avx512.psrai.q.256
t t t   | avx2.ps{ll,rl}v.{d,q} | avx2.ps{ll,rl}v.{d,q}.256 | avx512.ps{ll,rl,ra}v.{w,d,q}.512
t t t   | avx2.psrav.d avx512.ps{ll,rl,ra}v.w.128 | avx2.psrav.d.256 avx512.psrav.{w,q}.256
t t m   | avx.vpermilvar.p{s,d} | avx.vpermilvar.p{s,d}.256 | avx512.vpermilvar.p{s,d}.512
t t m   | avx512.permvar.hi.128 | avx2.perm{d,ps} | avx512.permvar.{hi,si,di,sf,df}.512
t t m   | | avx512.permvar.{hi,di,df}.256 | avx512vbmi:avx512.permvar.qi.512
t t m t | avx512.vpermi2var.{hi,d,q,ps,pd}.* avx512vbmi:avx512.vpermi2var.qi.*
b b b b | sse41.pblendvb xop.vpperm | avx2.pblendvb
t t t t | sse41.blendvp{s,d} | avx.blendv.p{s,d}.256
f f f #8:256 | sse41.insertps
w b b #8:256 | sse41.mpsadbw | avx2.mpsadbw
w w     | sse41.phminposuw
i32 t   | sse.movmsk.ps sse2.movmsk.pd sse2.pmovmskb.128 | avx.movmsk.p{s,d}.256 avx2.pmovmskb
i32 q q | sse41.ptest{z,c,nzc} | avx.ptest{z,c,nzc}.256
i32 t t | avx.vtest{z,c,nzc}.p{s,d} | avx.vtest{z,c,nzc}.p{s,d}.256
i32 t t | sse.{,u}comi{eq,lt,le,gt,ge,neq}.ss sse2.{,u}comi{eq,lt,ge,neq}.sd
t t t   | sse.{min,max}.{ps,ss} sse2.{min,max}.{pd,sd} | avx.{min,max}.p{s,d}.256
t t t   | sse3.{hadd,hsub,addsub}.p{s,d} | avx.{hadd,hsub,addsub}.p{s,d}.256
t t t #8:8  | sse.cmp.{ps,ss} sse2.cmp.{pd,sd}
t t t #8:32 | | avx.cmp.p{s,d}.256
t t #32:16  | sse41.round.p{s,d} | avx.round.p{s,d}.256
t t t #32:16 | sse41.round.s{s,d}
t t t t | fma.vfmaddsub.p{s,d} | fma.vfmaddsub.p{s,d}.256
d f     | sse2.cvt{,t}ps2dq | avx.cvt{,t}.ps2dq.256
D g     | sse2.cvt{,t}pd2dq | avx.cvt{,t}.pd2dq.256
F g     | sse2.cvtpd2ps | avx.cvt.pd2.ps.256
i32 f   | sse.cvt{,t}ss2si
i64 g   | sse2.cvt{,t}sd2si64
f f g   | sse2.cvtsd2ss
W f #32:4 | f16c:vcvtps2ph.128 | f16c:vcvtps2ph.256
q q q #8=0,1,16,17 | pclmul:pclmulqdq
i32 i32 i32 | bmi:bmi.bextr.32 bmi2:bmi.{bzhi,pdep,pext}.32 crc32:sse42.crc32.32.32
i64 i64 i64 | bmi:bmi.bextr.64 bmi2:bmi.{bzhi,pdep,pext}.64 crc32:sse42.crc32.64.64
q q #8:32 #8:32   | sse4a.extrqi
q q q #8:32 #8:32 | sse4a.insertqi
t t t   | xop.vpsh{l,a}{b,w,d,q}
t t t m #8:4 | xop.vpermil2p{s,d} | xop.vpermil2p{s,d}.256
t t t t | xop.vpmacs{,s}{ww,dd}
t t t t #32:256 | avx512.pternlog.{d,q}.*
t t     | avx512.conflict.{d,q}.*
t t t k | avx512.mask.{compress,expand}.{b,w,d,q,ps,pd}
w b b #32:256 | avx512.dbpsadbw.*
q q q q | avx512ifma:avx512.vpmadd52{l,h}.uq.*
b b b   | avx512vbmi:avx512.pmultishift.qb.*
b b b   | gfni:vgf2p8mulb.*
b b b #8:256 | gfni:vgf2p8affineqb.*
B t B K | avx512.mask.pmov{,s,us}.{d,q}b.*
/w t /w K | avx512.mask.pmov{,s,us}.dw.*
/d t /d K | avx512.mask.pmov{s,us}.qd.*
/b t /b K | avx512.mask.pmov{s,us}.wb.*
k t #32:256 | avx512.fpclass.p{s,d}.*
t t #32:256 t K | avx512.mask.{rndscale,reduce}.p{s,d}.128
t t #32:256 t K | | avx512.mask.{rndscale,reduce}.p{s,d}.256
t t t #32:16 t K | avx512.mask.range.p{s,d}.128 | avx512.mask.range.p{s,d}.256
t t t t K | avx512.mask.scalef.p{s,d}.128 | avx512.mask.scalef.p{s,d}.256
t t t K | avx512.mask.getexp.p{s,d}.128 | avx512.mask.getexp.p{s,d}.256
k t t #32:32 k | avx512.mask.cmp.p{s,d}.128 | avx512.mask.cmp.p{s,d}.256
t t t #32=4,8,9,10,11 | | | avx512.{add,sub,mul,div}.p{s,d}.512
t t t #32=4,8 | | | avx512.{min,max}.p{s,d}.512
t t t t #32=4,8,9,10,11 | | | avx512.vfmadd{,sub}.p{s,d}.512
t t t t i8 #32=4,8,9,11 | avx512.mask.{add,sub,mul,div}.s{s,d}.round
t t t t i8 #32=4,8 | avx512.mask.{min,max}.s{s,d}.round
i8 t t #32:32 i8 #32=4,8 | avx512.mask.cmp.s{s,d}
d f d i8 | avx512.mask.cvt{,t}ps2udq.128 | avx512.mask.cvt{,t}ps2udq.256
q g q i8 | avx512.mask.cvt{,t}pd2{,u}qq.128 | avx512.mask.cvt{,t}pd2{,u}qq.256
D g D i8 | avx512.mask.cvt{,t}pd2udq.128 | avx512.mask.cvt{,t}pd2udq.256
"""
_NEON = """
t t t   | bwd  | {s,u}{hadd,rhadd,hsub,abd,max,min} {s,u}{max,min}p
t t t   | bwdq | {s,u}q{add,sub} {s,u}{,r,q,qr}shl suqadd usqadd addp
t t t   | wd   | sq{,r}dmulh
t t t   | b    | pmul
t t     | bwdq | abs sqabs sqneg
t t     | bwd  | cls
t t t s | bwdq | vsli
t t t r | bwdq | vsri
2t/2 t  | bwd  | {s,u}addlp
t 2t    | bwd  | sqxtn sqxtun uqxtn
t 2t r  | bwd  | rshrn sq{,r}shr{,u}n uq{,r}shrn
t 2t 2t | bwd  | r{add,sub}hn
2t t t  | bwd  | {s,u}mull
2t t t  | wd   | sqdmull
i32 t   | bw   | {s,u}{add,addl,max,min}v
t B t   | b    | tbl1
t B B t | b    | tbl2
t t B t | b    | tbx1
t t B B t | b  | tbx2
t t b b | d    | dotprod:{s,u}dot
t t t   | fg   | f{max,min}{,nm}{,p} fabd faddp fmulx frecps
m t t   | fg   | facg{e,t}
m t     | fg   | fcvt{a,m,n,p,z}{s,u}
m t r   | fg   | vcvtfp2fx{s,u}
t m r   | fg   | vcvtfx{s,u}2fp
"""
_LANES: dict[str, ScalarType] = dict(zip("bwdqhfg", (I8, I16, I32, I64, HALF, FLOAT, DOUBLE)))
_ENDINGS = {"ps": "f", "ss": "f", "sf": "f", "pd": "g", "sd": "g", "df": "g"}
_ENDINGS |= {"qi": "b", "hi": "w", "si": "d", "di": "q"}
_FEATURES = {"sse": "sse2", "sse41": "sse4.1"}
_AVX512 = frozenset(f"avx512{name}" for name in ("f", "vl", "bw", "dq", "cd"))


class Immediate(NamedTuple):
    type: IntType
    choices: tuple[int, ...]
    may_vary: bool = False


class Signature(NamedTuple):
    name: str
    """After `llvm.`."""
    features: frozenset[str]
    result: LaneType
    operands: tuple[LaneType | Immediate, ...]

    @property
    def is_for_llvm_only(self) -> bool:
        """Whether dagsim's own compiler refuses it."""
        return bool(self.features & {"avx512f", "gfni"})


def _word(word: str, own: VectorType) -> LaneType | Immediate:
    bits, lane = own.bits, own.element.bits
    if found := re.fullmatch(r"#(\d+)([:=])(.*)", word):
        numbers = [int(each) for each in found[3].split(",")]
        return Immediate(
            IntType(int(found[1])), tuple(range(*numbers) if found[2] == ":" else numbers)
        )
    special: dict[str, LaneType | Immediate] = {
        "n": Immediate(I32, (*range(lane + 2), 255, 256), may_vary=True),
        "s": Immediate(I32, tuple(range(lane))),
        "r": Immediate(I32, tuple(range(1, lane + 1))),
        "k": VectorType(I1, own.count),
        "K": IntType(max(8, own.count)),
        "2t": VectorType(IntType(2 * lane), own.count),
        "2t/2": VectorType(IntType(2 * lane), own.count // 2),
    }
    if word in special or word[0] == "i":
        return special.get(word) or IntType(int(word[1:]))
    element = (_LANES | {"t": own.element, "m": IntType(lane)})[word[-1].lower()]
    size = 128 if word.isupper() else max(128, bits // 2) if word[0] == "/" else bits
    return VectorType(element, size // element.bits)


def _signature(name: str, features: set[str], words: str, letter: str, bits: int) -> Signature:
    own = VectorType(_LANES[letter], bits // _LANES[letter].bits)
    result, *operands = (_word(word, own) for word in words.split())
    assert not isinstance(result, Immediate)
    return Signature(name, frozenset(features - {""}), result, tuple(operands))


def _x86() -> Iterator[Signature]:
    for words, *columns in (row.split("|") for row in _X86.strip().splitlines()):
        for column, names in enumerate(columns):
            for entry in spellings(names):
                feature, _, name = entry.rpartition(":")
                family = name.partition(".")[0]
                needs = {feature or _FEATURES.get(family, family)}
                is_overloaded = bool(re.search("compress|expand", name))
                for bits in (128, 256, 512) if "*" in name or is_overloaded else (128 << column,):
                    is_wide = family == "avx512" or (feature == "gfni" and bits > 128)
                    all_needs = needs - {"avx512"} | (_AVX512 if is_wide else set())
                    spelled = name.replace("*", str(bits))
                    made = _signature(f"x86.{spelled}", all_needs, words, _ending(spelled), bits)
                    yield _overloaded(made) if is_overloaded else made


def _ending(name: str) -> str:
    """The letter for the lanes that a name speaks of. A narrowing names its source first."""
    last = re.sub(r"\.(\d+|round)$", "", name)[-2:]
    if ".pmov" in name and "msk" not in name:
        return last[0]
    return _ENDINGS.get(last) or (last[-1] if last[-1] in _LANES else "d")


def _overloaded(signature: Signature) -> Signature:
    """Its name ends in its type."""
    type_ = signature.result
    assert isinstance(type_, VectorType)
    is_integer, stem = isinstance(type_.element, IntType), signature.name.rpartition(".")[0]
    name = f"{stem}.v{type_.count}{'i' if is_integer else 'f'}{type_.element.bits}"
    features = signature.features | ({"avx512vbmi2"} if type_.element.bits < 32 else set())
    return signature._replace(name=name, features=features)


def _neon() -> Iterator[Signature]:
    for words, letters, names in (row.split("|") for row in _NEON.strip().splitlines()):
        for entry in spellings(names):
            feature, _, name = entry.rpartition(":")
            for letter in letters.strip():
                sizes = (64,) if "2t" in words.split() else (64, 128)
                for bits in (n for n in sizes if n > _LANES[letter].bits):
                    yield _signature(f"aarch64.neon.{name}", {"neon", feature}, words, letter, bits)


@cache
def signatures() -> list[Signature]:
    return [*_x86(), *_neon()]
