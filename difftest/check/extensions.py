"""Refuses code that was built for another target than the one it is to be checked on.

Its calling convention may differ, and then right code would look wrong.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from functools import lru_cache

from difftest.check.convention import vector_kinds
from difftest.check.linker import reached_functions
from difftest.elf.reader import Symbol
from difftest.emulator import GLOBALS, Architecture, Instruction, UnsupportedInstruction, decode
from difftest.emulator.image import is_avx512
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
    "vpclmulqdq": r"vpclmul\w+ ymm.*",
    "avxvnni": r"vpdp.*",
    "avxifma": r"vpmadd52.*",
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
_AVX512 = {
    "avx512vbmi": r"vperm([it]2)?b .*|vpmultishiftqb .*",
    "avx512vbmi2": r"vp(sh[lr]dv?[wdq]|(compress|expand)[bw]) .*",
    "avx512vnni": r"vpdp.*",
    "avx512ifma": r"vpmadd52.*",
    "avx512bitalg": r"vp(opcnt[bw]|shufbitqmb) .*",
    "avx512vpopcntdq": r"vpopcnt.*",
    "avx512cd": r"vp(conflict|lzcnt|broadcastm).*",
    "gfni": r"vgf2p8.*",
    "vpclmulqdq": r"vpclmul.*",
    "avx512dq": r"(k(?!unpck)\w+b|k(add|test)w|v(andn?|x?or)p.|vcvt\w*qq\w*|v\w+(32x[28]|64x2)"
    r"(?<!shuf.64x2)|vp(mullq|mov(m2[dq]|[dq]2m)|(ext|ins)r[dq])|v(range|reduce|fpclass)..) .*",
    "avx512bw": r"(k\w+[dq]|vmovdqu(8|16)|vp(ack\w+|alignr|maddwd|s[lr]ldq|unpck.wd|mov[bw]2m)"
    r"|vp(?!mov(s|us)?[dq][bw])\w+[bw]|vdbpsadbw) .*",
}
"""The same for its extensions."""
_HAS_ONE_LENGTH = re.compile(
    r"k\w+|v(?!p|broadcast)\w+s[sd]|vcvtt?s[sd]2u?si|vmov([dq]|[hl]+p.)|vp(ext|ins)r.|v(extract|insert)ps"
)
"""These do not need AVX512VL."""


def require_extensions(program: Program, features: Set[str]) -> None:
    assert program.file is not None
    name, code = program.file.name, list(instructions_of(program))
    # LLVM gave crc32 a feature of its own only in version 14.
    allowed = {"", *features, *["crc32"] * ("sse4.2" in features)}
    missing: dict[str, Instruction] = {}
    for each in code:
        for feature in features_of(program.architecture, each):
            if feature not in allowed:
                missing.setdefault(feature, each)
    if missing:
        raise UnsupportedError(
            f"{name} uses `{next(iter(missing.values()))}`, which the target lacks; "
            f"add --mattr={','.join(f'+{feature}' for feature in missing)}"
        )
    if vector_kinds(program.places) & {"ymm", "zmm"}:
        if {each.mnemonic[0] == "v" for each in code if "mm" in each.operands} == {False}:
            raise UnsupportedError(
                f"{name} was built without AVX, and the target passes this function's vectors in "
                "ymm registers; add --mattr=-avx"
            )


def require_zmm(program: Program) -> None:
    """Without AVX-512, a compiler passes the upper half of 512 bits in the next ymm register."""
    assert program.file is not None
    if "zmm" in vector_kinds(program.places):
        code = list(instructions_of(program))
        if not any(map(is_avx512, code)) and any(re.search(r"ymm1\b", x.operands) for x in code):
            raise UnsupportedError(
                f"{program.file.name} seems to be built without AVX-512, and the target passes "
                "this function's vectors in zmm registers; add --mattr=-avx512f"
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
        reached = reached_functions(file, program.entry, anywhere)
        for each in (each for each in functions if each.name in reached):
            starts = (x.offset for x in functions if x.section == each.section)
            following = min((start for start in starts if start > each.offset), default=None)
            stop = each.offset + each.size if each.size else following
            assert each.section is not None
            code = file.sections[each.section].data[each.offset : stop]
            yield each, decode(file.architecture, code, each.offset)
    except UnsupportedInstruction as error:
        raise UnsupportedError(str(error)) from None


def features_of(architecture: Architecture, instruction: Instruction) -> list[str]:
    text, encoding = f"{instruction.mnemonic} {instruction.operands}", instruction.encoding
    if architecture == "aarch64" and encoding[3] >> 1 & 0xF == 0b0010:
        return ["sve"]
    if architecture == "x86-64" and is_avx512(instruction):
        extension = next((name for name, x in _AVX512.items() if re.fullmatch(x, text)), "")
        is_long = "sae" in text or encoding[encoding.find(0x62) + 3] & 0x40
        needs_vl = not (_HAS_ONE_LENGTH.fullmatch(instruction.mnemonic) or is_long)
        return ["avx512f", extension, "avx512vl" * needs_vl]
    found = _feature(architecture, text)
    return [found] + ["avx"] * (text[0] == "v" and found in ("aes", "pclmul", "gfni"))


@lru_cache(maxsize=1 << 14)
def _feature(architecture: Architecture, text: str) -> str:
    return next((name for name, x in _PATTERNS[architecture] if x.fullmatch(text)), "")
