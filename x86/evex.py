"""Which instructions have an EVEX form, and the masked and broadcast rows that derive from it."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from dag import ops
from dag.types import ValueType
from ir.intrinsics import spellings
from isel.patterns import ANY, PLACEHOLDER, RESULT, Row, Subpattern
from x86.registers import WIDTHS, ZMM


class Form(NamedTuple):
    feature: str
    lane: int
    """The bits of the result that one bit of a mask decides, if it can be masked."""
    repeated: int
    """The bytes of memory that it can broadcast, if any."""


_NARROW = "{,s,us}"
_FUSED = "f{madd,msub,nmadd,nmsub,maddsub,msubadd}{132,213,231}"
_ARITHMETIC = "{add,sub,mul,div,min,max,sqrt,rndscale}"
_PACKED = "{cmp,scalef,getexp,getmant,blendm,unpckl,unpckh,shuf,permil}"
_FORMS = {
    Form("f", 0, 0): f"""
        mov{{aps,ups,upd,dqu32,dqa64,dqu64,ss,sd,d,q}} {_ARITHMETIC}s{{s,d}} ucomis{{s,d}}
        f{{,n}}m{{add,sub}}{{132,213,231}}s{{s,d}}
        cvt{{si,usi}}2s{{s,d}} cvts{{s,d}}2si cvtts{{s,d}}2{{si,usi}} cvtss2sd cvtsd2ss
        p{{gather,scatter}}{{d,q}}{{d,q}} {{gather,scatter}}{{d,q}}p{{s,d}}
        p{{compress,expand}}{{d,q}} {{compress,expand}}p{{s,d}}""",
    Form("f", 16, 0): f"pmov{_NARROW}{{d,q}}w cvtps2ph",
    Form("f", 8, 0): f"pmov{_NARROW}{{d,q}}b",
    Form("f", 32, 0): f"""
        pmov{_NARROW}qd pmov{{s,z}}x{{b,w}}d pbroadcastd broadcastss cvtph2ps
        {{insert,extract}}{{i,f}}32x4 broadcastf32x4""",
    Form("f", 64, 0): """
        pmov{s,z}x{b,w,d}q pbroadcastq broadcastsd movddup
        {insert,extract}{i,f}64x4 broadcastf64x4""",
    Form("f", 32, 4): f"""
        p{{add,sub,abs,mull,mins,maxs,minu,maxu,and,andn,or,xor,ternlog,blendm}}d
        p{{sll,srl,sra,rol}}{{,v}}d prorvd pcmp{{eq,gt,,u}}d ptest{{,n}}md punpck{{l,h}}dq
        pshufd alignd perm{{,i2,t2}}{{d,ps}} {_ARITHMETIC}ps {_PACKED}ps {_FUSED}ps
        cvt{{dq,udq}}2ps cvt{{,t}}ps2{{dq,udq}}""",
    Form("f", 64, 8): f"""
        p{{add,sub,abs,mins,maxs,minu,maxu,and,andn,or,xor,ternlog,blendm}}q pmul{{,u}}dq
        p{{sll,srl,sra,rol}}{{,v}}q prorvq pcmp{{eq,gt,,u}}q ptest{{,n}}mq punpck{{l,h}}qdq alignq
        perm{{,i2,t2}}{{q,pd}} {_ARITHMETIC}pd {_PACKED}pd {_FUSED}pd
        shuf{{i,f}}64x2""",
    Form("f", 32, 8): "cvtpd2ps cvt{,t}pd2{dq,udq}",
    Form("f", 64, 4): "cvtps2pd cvt{dq,udq}2pd",
    Form("bw", 0, 0): "movdqu{8,16} psadbw ps{l,r}ldq pmovm2{b,w} pmov{b,w}2m",
    Form("bw", 8, 0): f"""
        p{{add,sub}}{_NARROW}b p{{avg,abs,mins,maxs,minu,maxu,shuf,broadcast,blendm}}b palignr
        pack{{ss,us}}wb punpck{{l,h}}bw pcmp{{eq,gt,,u}}b ptest{{,n}}mb pmov{_NARROW}wb""",
    Form("bw", 16, 0): f"""
        p{{add,sub}}{_NARROW}w p{{avg,abs,mins,maxs,minu,maxu,broadcast,blendm}}w pshuf{{l,h}}w
        pmul{{l,h,hu,hrs}}w pmaddubsw p{{sll,srl,sra}}{{,v}}w punpck{{l,h}}wd pmov{{s,z}}xbw
        pcmp{{eq,gt,,u}}w ptest{{,n}}mw perm{{,i2,t2}}w""",
    Form("bw", 16, 4): "pack{ss,us}dw",
    Form("bw", 32, 0): "pmaddwd",
    Form("dq", 0, 0): "pmovm2{d,q} pmov{d,q}2m",
    Form("dq", 32, 4): "{and,andn,or,xor}ps",
    Form("dq", 64, 8): "{and,andn,or,xor}pd pmullq cvt{qq,uqq}2pd cvt{,t}pd2{qq,uqq}",
    Form("dq", 32, 8): "cvt{qq,uqq}2ps",
    Form("dq", 64, 4): "cvt{,t}ps2{qq,uqq}",
    Form("cd", 32, 4): "p{lzcnt,conflict}d",
    Form("cd", 64, 8): "p{lzcnt,conflict}q",
    Form("vbmi", 8, 0): "perm{,i2,t2}b",
    Form("vbmi", 8, 8): "pmultishiftqb",
    Form("vbmi2", 0, 0): "p{compress,expand}{b,w}",
    Form("vbmi2", 16, 0): "psh{l,r}d{,v}w",
    Form("vbmi2", 32, 4): "psh{l,r}d{,v}d",
    Form("vbmi2", 64, 8): "psh{l,r}d{,v}q",
    Form("vnni", 32, 4): "pdp{bu,ws}sd{,s}",
    Form("ifma", 64, 8): "pmadd52{l,h}uq",
    Form("bitalg", 8, 0): "popcntb",
    Form("bitalg", 16, 0): "popcntw",
    Form("vpopcntdq", 32, 4): "popcntd",
    Form("vpopcntdq", 64, 8): "popcntq",
}
"""Without the `v` of a mnemonic, or the `avx512` of a feature."""
_BY_LANE = {
    **{f"vp{name}": (f"vp{name}d", f"vp{name}q") for name in ("and", "andn", "or", "xor")},
    **{f"v{name}ps": (f"v{name}ps", f"v{name}pd") for name in ("and", "andn", "or", "xor")},
    "vpternlogd": ("vpternlogd", "vpternlogq"),
}
"""These do the same to lanes of any width, but a mask or a broadcast takes one of two."""
_RENAMED = {
    **{name: each[0] for name, each in _BY_LANE.items()},
    **{f"vmovdq{x}": f"vmovdq{x}64" for x in "au"},
    **{f"vround{x}": f"vrndscale{x}" for x in ("ps", "pd", "ss", "sd")},
    **{f"v{x}128": f"v{x}32x4" for x in spellings("{insert,extract,broadcast}{i,f}")},
}
_NARROWING = re.compile(r"vpmov(s|us)?[wdq][bwd]|vcvt\w+")
_SIZES = {width.view: size for size, width in WIDTHS.items()}


@cache
def forms() -> dict[str, Form]:
    return {
        f"v{name}": form._replace(feature=f"avx512{form.feature}")
        for form, names in _FORMS.items()
        for name in spellings(names)
    }


def _form(line: str) -> Form | None:
    """For the VEX text of an instruction. With EVEX, a compare or a gather must have a mask."""
    mnemonic = line.split()[0]
    if ("cmp" in mnemonic or "gather" in mnemonic) and not re.search(r":[km]\}", line):
        return None
    return forms().get(_RENAMED.get(mnemonic, mnemonic))


def has_form(asm: str, features: Set[str]) -> bool:
    return all((form := _form(line)) and form.feature in features for line in asm.split(";"))


def has_mask_for(type_: ValueType, features: Set[str]) -> bool:
    """Whether a mask register can stand for the lanes of such a vector, of any length."""
    if not type_.is_vector or not type_.has_regular_lanes or type_.bits > 64:
        return False
    lanes = "avx512f" if type_.bits >= 32 else "avx512bw"
    return lanes in features and (type_.size >= ZMM or "avx512vl" in features)


def respelled(asm: str) -> str:
    """With the names that EVEX has for the same instructions."""
    return re.sub(r"(?:^|(?<=; ))\w+", lambda found: _RENAMED.get(found[0], found[0]), asm)


def _for_lanes(asm: str, bits: int) -> tuple[str, Form] | None:
    mnemonic, _, operands = asm.partition(" ")
    if mnemonic in _BY_LANE and ":m}" not in operands:
        mnemonic = _BY_LANE[mnemonic][bits == 64]
    text = f"{_RENAMED.get(mnemonic, mnemonic)} {operands}"
    form = None if ";" in asm or not asm else _form(text)
    return form and (text, form)


def _leaf_count(row: Row) -> int:
    return len(row.leaves) + (row.immediate is not None)


def _fills(row: Row, type_: ValueType) -> bool:
    """Whether it has a result for each lane of such a vector, and for no more."""
    views = {leaf: view for leaf, view, _ in PLACEHOLDER.findall(row.asm)}
    if _SIZES.get(views.get(RESULT, "")) != type_.size:
        return False
    # What narrows less than two registers of 128 bits clears the rest, whatever the mask says.
    narrowed = _NARROWING.fullmatch(row.asm.split()[0]) and re.search(r"(pd|qq)2|pmov|2ph", row.asm)
    return not narrowed or _SIZES[views["0"]] > type_.size and _has_full_result(row.asm, views["0"])


def _has_full_result(asm: str, source: str) -> bool:
    found = re.match(r"vpmov\w*([wdq])([bwd]) ", asm)
    ratio = 1 << "bwdq".index(found[1]) - "bwdq".index(found[2]) if found else 2
    return _SIZES[source] // ratio >= min(WIDTHS)


@cache
def masked(row: Row, type_: ValueType, zeroes: bool) -> Row | None:
    """For a select between the row's result and zero, or another value.

    The mask is one more leaf, and so is that value, unless the row overwrites an operand anyway.
    """
    found = None if row.out_of_reach else _for_lanes(row.asm, type_.bits)
    if found is None or found[1].lane != type_.bits or ":m}" in row.asm or not _fills(row, type_):
        return None
    mask, is_free = _leaf_count(row), row.tied is None
    asm = re.sub(r"\{d:.\}", rf"\g<0>{{{mask}:m}}" + "{z}" * zeroes, found[0], count=1)
    added = [ANY] * (mask - len(row.leaves) + 1 + (is_free and not zeroes))
    assert row.pattern is not None
    parts: list[Subpattern] = [row.pattern, *added]
    return replace(
        row,
        pattern=(ops.VSELECT, *parts),
        asm=asm,
        tied=mask + 1 if is_free and not zeroes else row.tied,
        commutes=row.commutes and (zeroes or row.tied not in (0, 1)),
    )


@cache
def within_mask(row: Row) -> Row | None:
    """For the `and` of a comparison and a mask, which is one more leaf."""
    if "{d:k}," not in row.asm or not _form(row.asm) or "2m " in row.asm:
        return None
    mask = _leaf_count(row)
    asm = row.asm.replace("{d:k}", f"{{d:k}}{{{mask}:m}}")
    return replace(row, pattern=(ops.AND, *[ANY] * (mask + 1)), asm=asm)


@cache
def broadcasting(row: Row, leaf: int, size: int) -> Row | None:
    """With a leaf that is so many bytes of memory, over and over."""
    found = None if row.out_of_reach else _for_lanes(row.asm, 8 * size)
    if found is None or found[1].repeated != size or _is_shift_count(row, leaf):
        return None
    operand = f"{{{leaf}:/{size}}}{{1to{row.memory_bytes[leaf] // size}}}"
    return replace(row, commutes=False, asm=re.sub(rf"\{{{leaf}:\w?/\d+\}}", operand, found[0]))


def _is_shift_count(row: Row, leaf: int) -> bool:
    return leaf == 1 and bool(re.match(r"vps(ll|rl|ra)[wdq] ", row.asm))
