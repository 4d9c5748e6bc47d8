"""Refuses code that was built for another target than the one it is to be checked on.

Its calling convention may differ, and then right code would look wrong.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Set

from difftest.check.linker import link
from difftest.elf.reader import Symbol
from difftest.emulator import GLOBALS, Architecture, Instruction, UnsupportedInstruction, decode
from difftest.program import Program
from ir.errors import UnsupportedError

_VEX_INTEGER = r"vp(?!ermil|erm2f128|test)\w+ .*ymm.*|v(mpsadbw|movntdqa) ymm.*"
_X86 = {
    "xop": r"vp(cmov|perm|ermil2p.|com\w+|macs\w+|madcs\w+|rot.|sh[al].|h(add|sub)u?[bwd][wdq]) .*"
    r"|vfrcz.*",
    "fma": r"vfn?m\w+(132|213|231).*",
    "fma4": r"vfn?m(add|sub).*",
    "f16c": r"vcvt(ph2ps|ps2ph) .*",
    "aes": r"v?aes.*",
    "pclmul": r"v?pclmul.*",
    "gfni": r"v?gf2p8.*",
    "avx2": rf"{_VEX_INTEGER}|vp(broadcast|blendd|maskmov|s[lr][la]v).*|vp?gather.*|v\w+i128 .*"
    r"|vbroadcasts. \w+, xmm.*",
    "avx": r"v(?!err|erw).*",
    "sha": r"sha(1|256).*",
    "sse4a": r"(extrq|insertq|movnts[sd]) .*",
    "crc32": r"crc32 .*",
    "sse4.2": r"pcmp(gtq|[ei]str).*",
    "sse4.1": r"(p?blend|dpp|(extract|insert)ps|movntdqa|mpsadbw|packusdw|pcmpeqq|p(ext|ins)r[bdq]"
    r"|pextrw word|phminposuw|pm(ax|in)(s[bd]|u[wd])|pmov[sz]x|pmul(dq|ld)|ptest|round).*",
    "ssse3": r"p(abs|alignr|hadd|hsub|maddubsw|mulhrsw|shufb|sign).*",
    "sse3": r"(addsubp|h(add|sub)p|lddqu|mov(d|s[hl])dup|fisttp).*",
    "popcnt": r"popcnt .*",
    "lzcnt": r"lzcnt .*",
    # tzcnt is missing, because compilers use it everywhere: older processors run it as bsf.
    "bmi": r"(andn|blsi|blsmsk|blsr) .*|bextr .*, [er]\w+",
    "tbm": r"(bextr|blc\w+|blsfill|blsic|t1mskc|tzmsk) .*",
    "bmi2": r"(bzhi|mulx|pdep|pext|rorx|sarx|sh[lr]x) .*",
    "movbe": r"movbe .*",
    "adx": r"ad[co]x .*",
}
_AARCH64 = {
    "crc": r"crc32.*",
    "lse": r"(cas|swp|(ld|st)(add|clr|eor|set|[su]max|[su]min)).*",
    "rcpc": r"ldapr.*",
    "rdm": r"sqrdml[as]h .*",
    "dotprod": r"[su]dot .*",
    "i8mm": r"((us|su)dot|(s|u|us)mmla) .*",
    "bf16": r"bf(cvt|dot|mlal|mmla).*",
    "fp16fml": r"fml[as]l2? .*",
    "complxnum": r"fc(mla|add) .*",
    "jsconv": r"fjcvtzs .*",
    "fptoint": r"frint(32|64).*",
    "fullfp16": r"(f(?!cvt[ln]?2? )\w+|[su]cvtf) .*(\bh\d+\b|\.[248]h).*",
    "aes": r"aes.*|pmull2? \w+\.1q.*",
    "sha3": r"(eor3|bcax|rax1|xar|sha512\w+) .*",
    "sha2": r"sha(1|256).*",
    "sm4": r"sm[34].*",
}
_PATTERNS = {
    architecture: [(feature, re.compile(pattern)) for feature, pattern in table.items()]
    for architecture, table in (("x86-64", _X86), ("aarch64", _AARCH64))
}
"""The first that fits an instruction names its feature."""
_X86_PREFIXES = b"\x26\x2e\x36\x3e\x64\x65\x67"
_EVEX = 0x62


def require_extensions(program: Program, features: Set[str]) -> None:
    assert program.file is not None
    name, code = program.file.name, list(instructions_of(program))
    # LLVM gave crc32 a feature of its own only in version 14.
    allowed = {"", *features, *["crc32"] * ("sse4.2" in features)}
    missing: dict[str, Instruction] = {}
    for each in code:
        for feature in _features(program.architecture, each):
            if feature not in allowed:
                missing.setdefault(feature, each)
    if missing:
        raise UnsupportedError(
            f"{name} uses `{next(iter(missing.values()))}`, which the target lacks; "
            f"add --mattr={','.join(f'+{feature}' for feature in missing)}"
        )
    places = (*program.places.result, *(x for each in program.places.arguments for x in each))
    if any("ymm" in str(piece.where) for place in places for piece in place):
        if {each.mnemonic[0] == "v" for each in code if "mm" in each.operands} == {False}:
            raise UnsupportedError(
                f"{name} was built without AVX, and the target passes this function's vectors in "
                "ymm registers; add --mattr=-avx"
            )


def instructions_of(program: Program) -> Iterator[Instruction]:
    return (each for _, code in functions_of(program) for each in code)


def functions_of(program: Program) -> Iterator[tuple[Symbol, tuple[Instruction, ...]]]:
    """Those of the object's own functions that the entry reaches."""
    file = program.file
    assert file is not None
    anywhere = {each.name: GLOBALS.start for each in file.symbols if not each.is_function}
    functions = [each for each in file.symbols if each.is_function]
    try:
        reached = link(file, [program.entry], anywhere).symbols
        for each in (each for each in functions if each.name in reached):
            starts = (x.offset for x in functions if x.section == each.section)
            following = min((start for start in starts if start > each.offset), default=None)
            stop = each.offset + each.size if each.size else following
            assert each.section is not None
            code = file.sections[each.section].data[each.offset : stop]
            yield each, decode(file.architecture, code, each.offset)
    except UnsupportedInstruction as error:
        raise UnsupportedError(str(error)) from None


def _features(architecture: Architecture, instruction: Instruction) -> list[str]:
    text, encoding = f"{instruction.mnemonic} {instruction.operands}", instruction.encoding
    if architecture == "aarch64" and encoding[3] >> 1 & 0xF == 0b0010:
        return ["sve"]
    if architecture == "x86-64" and (encoding.lstrip(_X86_PREFIXES)[0] == _EVEX or text[0] == "k"):
        return ["avx512f"]
    found = [next((name for name, x in _PATTERNS[architecture] if x.fullmatch(text)), "")]
    return found + ["avx"] * (text[0] == "v" and found[0] in ("aes", "pclmul", "gfni"))
