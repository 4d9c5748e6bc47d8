"""Calls of the AVX-512 and GFNI intrinsics, with the signatures that LLVM gives them.

A row has names, then after a colon the result and the operands. In a name, `*` stands for each of
.128, .256 and .512, and `+` for the last two. Elements are `b w d q f g`, and `t` takes them from
the name's suffix, with `m` for as many integers. A letter alone is a full vector, and a capital has
128 bits. Those with a prime all have as many lanes, and at least 128 bits. `k` is a mask as an
integer, and `K` as a vector. A word with `#` is a constant. Narrow forms lack `#r` and `#s`.
"""

import random
import re

from ir.interpreter.avx512.forms import forms, table_name
from ir.intrinsics import spellings
from tests.ir.interpreter import oracle
from tests.ir.interpreter.test_x86_intrinsics import ELEMENTS

CURRENT = """
pternlog.{d,q}*: t t t t #byte
permvar.{qi,hi}* permvar.{di,df}+ permvar.{si,sf}.512 vpermilvar.{ps,pd}.512: t t m
vpermi2var.{qi,hi,d,q,ps,pd}*: t t m t
pshuf.b.512 pavg.{b,w}.512 pmulh{,u}.w.512 pmul.hr.sw.512: t t t
pack{s,u}swb.512: b w w
pack{s,u}sdw.512: w d d
pmaddw.d.512: d w w
pmaddubs.w.512: w b b
psad.bw.512: q b b
dbpsadbw*: w b b #byte
ps{ll,rl}.{w,d,q}.512 psra.{w,d}.512 psra.q*: t t T
ps{ll,rl}i.{w,d,q}.512 psrai.{w,d}.512 psrai.q*: t t i32
ps{ll,rl}v.{d,q}.512 psrav.d.512 ps{ll,rl,ra}v.w* psrav.q*: t t t
vpmadd52{l,h}.uq*: q q q q
vpdpbusd{,s}*: d d b b
vpdpwssd{,s}*: d d w w
conflict.{d,q}*: t t
pmultishift.qb* vgf2p8mulb*: b b b
vgf2p8affine{,inv}qb*: b b b #i8
pclmulqdq.512: q q q #i8
vpshufbitqmb*: K b b
broadcastmb*: q i8
broadcastmw*: d i16
{add,sub,mul,div}.{ps,pd}.512: t t t #r
{min,max}.{ps,pd}.512: t t t #s
sqrt.{ps,pd}.512: t t #r
vfmadd{,sub}.{ps,pd}.512: t t t t #r
vfmadd.f32: float float float float #r
vfmadd.f64: double double double double #r
mask.{add,sub,mul,div}.{ss,sd}.round mask.{sqrt,scalef}.{ss,sd}: t t t t k #r
mask.{min,max}.{ss,sd}.round mask.getexp.{ss,sd}: t t t t k #s
mask.cmp.{ps,pd}*: K t t #predicate K #s
mask.cmp.{ss,sd}: k t t #predicate k #s
vcomi.{ss,sd}: i32 t t #predicate #s
fpclass.{ps,pd}*: K t #byte
mask.fpclass.{ss,sd}: k t #byte k
mask.{rndscale,reduce}.{ps,pd}*: t t #byte t k #s
mask.{rndscale,reduce}.{ss,sd}: t t t t k #byte #s
mask.range.{ps,pd}*: t t t #nibble t k #s
mask.range.{ss,sd}: t t t t k #nibble #s
mask.scalef.{ps,pd}*: t t t t k #r
mask.getexp.{ps,pd}*: t t t k #s
mask.getmant.{ps,pd}*: t t #nibble t k #s
mask.getmant.{ss,sd}: t t t #nibble t k #s
mask{,z}.fixupimm.{ps,pd}* mask{,z}.fixupimm.{ss,sd}: t t t m #byte k #s
mask.cvtpd2ps.512: f' g' f' k #r
mask.cvtpd2ps: f' g' f' k
mask.cvtps2pd.512: g' f' g' k #s
mask.cvt{,u}qq2ps.128: f' q' f' k
mask.cvtsd2ss.round: f f g f k #r
mask.cvtss2sd.round: g g f g k #s
mask.vcvtph2ps.512: f' w' f' k #s
mask.vcvtps2ph*: w' f' #direction w' k
{s,u}itofp.round.v16f32.v16i32: f d #r
{s,u}itofp.round.v8f64.v8i64: g q #r
{s,u}itofp.round.v8f32.v8i64: f' q' #r
cvt{si2ss32,usi2ss}: f f i32 #r
cvt{si2ss64,usi642ss}: f f i64 #r
cvt{si2sd64,usi642sd}: g g i64 #r
mask.cvtpd2dq.{128,512} mask.cvtpd2udq*: d' g' d' k #r
mask.cvttpd2dq.{128,512} mask.cvttpd2udq*: d' g' d' k #s
mask.cvtps2{,u}dq*: d f d k #r
mask.cvttps2dq.512 mask.cvttps2udq*: d f d k #s
mask.cvtpd2{,u}qq*: q g q k #r
mask.cvttpd2{,u}qq*: q g q k #s
mask.cvtps2{,u}qq*: q' f' q' k #r
mask.cvttps2{,u}qq*: q' f' q' k #s
"""
RETIRED = """
mask{,z}.pternlog.{d,q}*: t t t t #byte k
mask.permvar.{qi,hi}* mask.permvar.{di,df,si,sf}+ mask.vpermilvar.{ps,pd}*: t t m t k
mask.vpermi2var.{qi,hi,d,q,ps,pd}*: t t m t k
mask{,z}.vpermt2var.{qi,hi,d,q,ps,pd}*: t m t t k
mask.{pshuf.b,pavg.b,pavg.w,pmulh.w,pmulhu.w,pmul.hr.sw}* mask.pmultishift.qb*: t t t t k
mask.pack{s,u}swb*: b w w b k
mask.pack{s,u}sdw*: w d d w k
mask.pmaddw.d*: d w w d k
mask.pmaddubs.w*: w b b w k
mask.dbpsadbw*: w b b #byte w k
mask.ps{ll,rl,ra}.{w,d,q}.{128,256} mask.ps{ll,rl,ra}.{d,q} mask.ps{ll,rl,ra}.w.512: t t T t k
mask.ps{ll,rl,ra}.{wi,di,qi}* mask.ps{ll,rl,ra}i.{d,q}: t t #count t k
mask.ps{ll,rl,ra}v.{d,q} mask.psrav.q.{128,256} mask.ps{ll,rl}v{2,4}.di: t t t t k
mask.ps{ll,rl,ra}v{4.si,8.si,8.hi,16.hi} mask.ps{ll,rl}v32hi mask.psrav32.hi: t t t t k
mask{,z}.vpmadd52{l,h}.uq* mask{,z}.vpsh{l,r}dv.{w,d,q}*: t t t t k
mask{,z}.vpdp{bus,wss}d{,s}*: d d d d k
vpdp{bus,wss}d{,s}*: d d d d
mask.{conflict,lzcnt}.{d,q}* mask.pabs.{b,w,d,q}* mask.{compress,expand}.{b,w,d,q,ps,pd}*: t t t k
mask.vpshufbitqmb*: k b b k
mask.{add,sub,mul,div}.{ps,pd}*: t t t t k #r
mask.{min,max}.{ps,pd}*: t t t t k #s
mask.sqrt.{ps,pd}*: t t t k #r
mask{,z,3}.vfmadd{,sub}.{ps,pd}* mask{,z,3}.vfmadd.{ss,sd} mask.vfnm{add,sub}.{ps,pd}*: t t t t k #r
mask3.vf{m,nm}sub.{ps,pd}* mask3.vf{m,nm}sub.{ss,sd} mask3.vfmsubadd.{ps,pd}*: t t t t k #r
cmp.{ps,pd}*: K t t #predicate #s
mask.cmp.{ps,pd}*: k t t #predicate k #s
mask.fpclass.{ps,pd}*: k t #byte k
mask.cvt{,u}dq2ps*: f d f k #r
mask.cvt{,u}qq2pd*: g q g k #r
mask.cvt{,u}qq2ps+: f' q' f' k #r
mask.cvt{,u}dq2pd*: g' d' g' k
mask.cvt{,t}pd2dq.256: d' g' d' k
mask.cvttps2dq.{128,256}: d f d k
mask.cvtpd2ps.256: f' g' f' k
mask.cvtps2pd.{128,256}: g' f' g' k
mask.vcvtph2ps.{128,256}: f' w' f' k
cvtusi2sd: g g i32
mask.pshuf.d* mask.pshuf{l,h}.w* mask.perm.{df,di}+ mask.vpermil.{ps,pd}*: t t #byte t k
mask.shuf.{ps,pd}* mask.valign.{d,q}* mask.vpsh{l,r}d.{w,d,q}*: t t t #byte t k
mask.shuf.{f32x4,i32x4,f64x2,i64x2}{,.256}: t t t #byte t k
mask.unpck{l,h}.{ps,pd}* mask.punpck{l,h}{b.w,w.d,d.q,qd.q}* mask.move.{ss,sd}: t t t t k
mask.movddup*: g g g k
mask.movs{l,h}dup*: f f f k
mask.palignr*: b b b #bytes b k
ps{l,r}l.dq.512: q q #count
mask.vextract{f32x4,i32x4,f64x2,i64x2}+: T t #nibble T k
mask.insert{f32x4,i32x4,f64x2,i64x2}+: t t T #nibble t k
mask.broadcast{f32x4,i32x4,f64x2,i64x2}+ pbroadcast{b,w,d,q}*: t T t k
mask.broadcast.ss.ps.512 mask.broadcast.sd.pd.512: t T t k
mask.pbroadcast.b.gpr*: b i8 b k
mask.pbroadcast.w.gpr*: w i16 w k
mask.pbroadcast.d.gpr*: d i32 d k
mask.pbroadcast.q.gpr*: q i64 q k
mask.load.{d,q,ps,pd}* mask.{loadu,expand.load}.{b,w,d,q,ps,pd}*: t ptr t k
mask.store.{d,q,ps,pd}* mask.{storeu,compress.store}.{b,w,d,q,ps,pd}* mask.store.ss: void ptr t k
storent.{q,ps,pd}.512: void ptr t
movntdqa: q ptr
vbroadcast.{ss,sd}.512: t ptr
mask.p{add,sub,mins,minu,maxs,maxu}.{b,w,d,q}* mask.pmull.{w,d,q}*: t t t t k
mask.p{add,sub}{s,us}.{b,w}* mask.pro{l,r}v.{d,q}*: t t t t k
mask.p{and,andn,or,xor}.{d,q}* mask.{and,andn,or,xor}.{ps,pd}*: t t t t k
p{add,sub}s.{b,w}.512 pro{l,r}v.{d,q}*: t t t
pro{l,r}.{d,q}*: t t #count
mask.pro{l,r}.{d,q}*: t t #count t k
vpsh{l,r}d.{w,d,q}*: t t t #byte
pmul{,u}.dq.512: q d d
mask.pmul{,u}.dq*: q d d q k
mask.pcmp{eq,gt}.{b,w,d,q}* ptest{,n}m.{b,w,d,q}*: k t t k
mask.{,u}cmp.{b,w,d,q}*: k t t #test k
k{and,andn,or,xor,xnor}.w kunpck.bw: i16 i16 i16
kunpck.wd: i32 i32 i32
kunpck.dq: i64 i64 i64
knot.w: i16 i16
kortest{z,c}.w: i32 i16 i16
"""

for x, count in zip("bwdq", (8, 16, 32, 64)):
    lanes = f"<{count}xi1>"
    CURRENT += f"kadd.{x}: {lanes} {lanes} {lanes}\nktest{{z,c}}.{x}: i32 {lanes} {lanes}\n"
    RETIRED += f"cvt{x}2mask*: k {x}\ncvtmask2{x}*: {x} k\n"
for x, y in "wb db dw qb qw qd".split():
    merging, is_plain = f"{y}' {x}' {y}' k", x + y in ("wb", "qd")
    CURRENT += (
        f"mask.pmov{{s,us}}.{x}{y}* mask.pmov.{x}{y}{'.128' if is_plain else '*'}: {merging}\n"
    )
    CURRENT += f"mask.pmov{{,s,us}}.{x}{y}.mem*: void ptr {x} k\n"
    RETIRED += f"mask.pmov{{s,z}}x{y}.{x}*: {x}' {y}' {x}' k\n"
    RETIRED += f"mask.pmov.{x}{y}+: {merging}\n" * is_plain
for bits, suffix in ((32, ""), (64, "64")):
    for x, source in (("ss", "f"), ("sd", "g")):
        CURRENT += f"vcvt{x}2{{,u}}si{bits}: i{bits} {source} #r\n"
        CURRENT += f"cvtt{x}2{{,u}}si{suffix}: i{bits} {source} #s\n"
for x, size in zip("bwdqfg", (8, 16, 32, 64, 32, 64)):
    for bits in (128, 256, 512):
        name = f"v{bits // size}{'f' if x in 'fg' else 'i'}{size}"
        CURRENT += f"mask.{{compress,expand}}.{name}: {x} {x} {x} K\n"
for x, wide, narrow, size in zip("fdgq", "sidq", ("sf", "si", "df", "di"), (32, 32, 64, 64)):
    for index, kind in (("d", "siv"), ("q", "div")):
        counts = f"{{{128 // size},{256 // size}}}"
        for prefix, mask in (("mask.", "K"), ("", "k")):
            CURRENT += (
                f"{prefix}gather.{index}p{wide}.512 {prefix}gather3{kind}{counts}.{narrow}: "
                f"{x}' {x}' ptr {index}' {mask} #scale\n"
                f"{prefix}scatter.{index}p{wide}.512 {prefix}scatter{kind}{counts}.{narrow}: "
                f"void ptr {mask} {index}' {x}' #scale\n"
            )

CONSTANTS = {
    "#byte": [f"i32 {x}" for x in (0x1B, 0xCA, 0x40, 0x96, 0x21, 0xF2, 0x09, 0x7C)],
    "#i8": [f"i8 {x}" for x in (0x63, 0x10, 0x01, -1)],
    "#nibble": [f"i32 {x}" for x in range(16)],
    "#test": [f"i32 {x}" for x in range(8)],
    "#count": [f"i32 {x}" for x in (3, 0, 15, 17, 33, 70)],
    "#bytes": [f"i32 {x}" for x in (3, 0, 16, 21)],
    "#predicate": [f"i32 {x}" for x in (1, 0, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 26, 30)],
    "#direction": [f"i32 {x}" for x in (1, 0, 2, 3, 4)],
    "#scale": [f"i32 {x}" for x in (4, 1, 2, 8)],
    "#r": [f"i32 {x}" for x in (4, 8, 9, 10, 11)],
    "#s": ["i32 4", "i32 8"],
    "ptr": ["ptr %scratch"],
}
SUFFIXES = {
    r"\.(ps|ss|sf)\b|f32x": "f",
    r"\.(pd|sd|df)\b|f64x": "g",
    r"ps(ll|rl|ra)\.qi|\.(uq|qd\.q)|qd\.q|i64x|(?<!ps(ll|rl|ra))\.di|castq": "q",
    r"\.q[ib]|\.b\b|b\.w|castb": "b",
    r"\.(w|wi|sw)\b|hi\b|w\.d|castw": "w",
    r"\.(d|di|si)\b|d\.q|i32x|castd": "d",
    r"\.q\b": "q",
}


def _width(letter):
    return oracle.shape(ELEMENTS[letter])[2]


def _own_letter(name):
    return next((x for pattern, x in SUFFIXES.items() if re.search(pattern, name)), None)


def _vector_bits(name, own):
    if found := re.search(r"\.(128|256|512)$", name):
        return int(found[1])
    if found := re.search(r"v(\d+)\.?(?:hi|[sd][if])$", name):
        return int(found[1]) * (16 if "hi" in name else 32 if name[-2] == "s" else 64)
    if found := re.search(r"v(\d+)[fi](\d+)$", name):
        return int(found[1]) * int(found[2])
    return 128 if re.search(r"[.t2]s[sd]|cvtpd2ps", name) else 512


def _cases(name, words):
    own = _own_letter(name)
    bits, letters = _vector_bits(name, own), {"t": own, "m": {"f": "d", "g": "q"}.get(own, own)}
    shapes = {}
    for word in words:
        if (letter := letters.get(word[0].lower(), word[0].lower())) in ELEMENTS and len(word) < 3:
            shapes[word] = letter, (128 if word.isupper() else bits) // _width(letter)
    alike = [shapes[x][1] for x in shapes if "'" in x] or [x for _, x in shapes.values()][:1]
    lanes = min(alike, default=1)

    def choices(word):
        if word in shapes:
            letter, count = shapes[word]
            count = max(lanes, 128 // _width(letter)) if "'" in word else count
            return [f"<{count} x {ELEMENTS[letter]}>"]
        masks = {"k": [f"i{max(lanes, 8)}"], "K": [f"<{lanes} x i1>"]}
        return (masks | CONSTANTS).get(word, [word.replace("x", " x ")])

    if re.search(r"\.(128|256)$", name):
        words = [each for each in words if each not in ("#r", "#s")]
    prefix = "llvm.x86." if name.startswith(("vgf", "pclmul")) else "llvm.x86.avx512."
    options, small = list(map(choices, words)), 2 * ("#scale" in words)
    return [
        oracle.call(result, prefix + name, *operands, small=small)
        for turn in range(max(map(len, options)))
        for result, *operands in [[each[turn % len(each)] for each in options]]
    ]


def _read(table):
    found = {}
    for row in table.strip().splitlines():
        names, _, words = row.partition(": ")
        names = names.replace("*", ".{128,256,512}").replace("+", ".{256,512}")
        found |= {name: _cases(name, words.split()) for name in spellings(names)}
    return found


def current():
    """For each name, a call with each of several immediates."""
    return _read(CURRENT)


def retired():
    return _read(RETIRED)


def form_of(case):
    layout, definition = forms()[table_name(re.search(r"@([\w.]+)", case.text)[1])]
    return *layout, definition


def sample(named):
    """One call for each row of the interpreter's table."""
    every = [case for cases in named.values() for case in cases]
    random.Random(0).shuffle(every)
    return list({form_of(case): case for case in every}.values())


def narrowest():
    """One call for each definition, with as few lanes as it can have."""
    every = [cases[-1] for cases in (retired() | current()).values()]
    every.sort(key=lambda case: -max(oracle.shape(x)[0] for x in ("i1", *case.operands)))
    return list({form_of(case)[-1]: case for case in every}.values())


def definition(case, name):
    """A function that takes the operands as arguments, and the declaration that it needs."""
    parameters = [f"{type_} %a{n}" for n, type_ in enumerate(case.operands)]
    parameters += ["ptr %scratch"] * ("%scratch" in case.text)
    text = re.sub(r"%(\d)", r"%a\1", case.text)
    end = f"{text}\nret void" if case.result == "void" else f"%r = {text}\nret {case.result} %r"
    callee, _, arguments = text.removeprefix("call").partition("(")
    types = ", ".join(re.findall(r"(<\d[^>]*>|\w+) (?:<[^>]*>|[^,]+)", arguments))
    return (
        f"define {case.result} @{name}({', '.join(parameters)}) {{\n{end}\n}}\n",
        f"declare {callee}({types})\n",
    )


def module(cases):
    functions, declarations = zip(*(definition(case, f"f{n}") for n, case in enumerate(cases)))
    return "".join([*functions, *dict.fromkeys(declarations)])
