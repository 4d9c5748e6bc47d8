"""What the interpreter knows and dagsim does not compile, held to llc's code."""

import re

import pytest

import dagsim
from ir.intrinsics import spellings
from tests.needs import needs

pytestmark = needs("llc-22", "opt-22")

# A row has names, the result, and the operands. `4f32` is a vector, and `i8=3` a constant.
X86 = """
sse2.p{maxu,minu,adds,addus,subs,subus,cmpeq,cmpgt}.b sse41.p{max,min}sb: 16i8 16i8 16i8
avx2.p{maxs,minu,adds,subus,cmpgt}.w: 16i16 16i16 16i16
avx2.pcmp{eq,gt}.q: 4i64 4i64 4i64
ssse3.pabs.d.128: 4i32 4i32
sse41.pmov{s,z}xbd: 4i32 16i8
avx2.pmov{s,z}xwq: 4i64 8i16
sse41.pmuldq sse2.pmulu.dq: 2i64 4i32 4i32
avx2.pmul{,u}.dq: 4i64 8i32 8i32
sse2.ps{l,r}l.dq: 2i64 2i64 i32=24
avx2.ps{l,r}l.dq.bs: 4i64 4i64 i32=5
sse2.ps{l,r}l.dq.bs: 2i64 2i64 i32=17
avx2.pblendw: 16i16 16i16 16i16 i8=-107
sse41.blendpd: 2f64 2f64 2f64 i8=6
avx.vextractf128.ps.256: 4f32 8f32 i8=3
avx2.vinserti128: 4i64 4i64 2i64 i8=1
avx.vperm2f128.si.256: 8i32 8i32 8i32 i8=19
avx2.vperm2i128: 4i64 4i64 4i64 i8=-126
avx.vpermil.pd.256: 4f64 4f64 i8=6
avx.vpermil.ps.256: 8f32 8f32 i8=99
sse2.pshuf{l,h}.w: 8i16 8i16 i8=99
avx2.pbroadcastw.256: 16i16 8i16
avx.vbroadcast.ss.256 avx.vbroadcastf128.ps.256: 8f32 ptr
avx.vbroadcast.sd.256 avx.vbroadcastf128.pd.256: 4f64 ptr
sse41.movntdqa: 2i64 ptr
avx.storeu.ps.256 avx.movnt.ps.256: void ptr 8f32
sse2.storel.dq: void ptr 4i32
sse4a.movnt.sd: void ptr 2f64
sse2.cvtdq2pd: 2f64 4i32
avx.cvt.ps2.pd.256: 4f64 4f32
vcvtph2ps.128: 4f32 8i16
sse.cvtsi642ss: 4f32 4f32 i64
sse2.cvtss2sd: 2f64 2f64 4f32
sse.{add,sub,mul,div}.ss: 4f32 4f32 4f32
sse2.sqrt.{pd,sd}: 2f64 2f64
fma.vf{m,nm}{add,sub}.{ps,ss} fma4.vfmadd.ss fma.vfmsubadd.ps: 4f32 4f32 4f32 4f32
xop.vpcom{lt,ge,ne,true,false}{,u}w xop.vprotw: 8i16 8i16 8i16
xop.vpcom{,u}d: 4i32 4i32 4i32 i8=1
xop.vprotqi: 2i64 2i64 i8=-3
xop.vpcmov: 2i64 2i64 2i64 2i64
sse42.crc32.64.8: i64 i64 i8
addcarry.32 subborrow.32: {i8,i32} i8 i32 i32
"""
AARCH64 = """
sisd.fabd.f64: f64 f64 f64
sisd.fcvtxn: f32 f64
neon.fr{ecp,sqrt}e.v4f32 neon.frint{32,64}{x,z}.v4f32: 4f32 4f32
neon.fr{ecp,sqrt}e.v8f16: 8f16 8f16
neon.fr{ecpe,sqrte,ecpx}.f64 frint32z.f64: f64 f64
neon.ur{ecp,sqrt}e.v4i32: 4i32 4i32
neon.fml{a,s}l{,2}.v4f32.v8f16: 4f32 4f32 8f16 8f16
neon.vcadd.rot{90,270}.v4f32: 4f32 4f32 4f32
neon.vcmla.rot{0,90,180,270}.v4f32: 4f32 4f32 4f32 4f32
fjcvtzs: i32 f64
crypto.aes{e,d}: 16i8 16i8 16i8
crypto.aes{,i}mc: 16i8 16i8
crypto.{eor3u,bcaxs}.v4i32: 4i32 4i32 4i32 4i32
crypto.rax1: 2i64 2i64 2i64
crypto.xar: 2i64 2i64 2i64 i64=13
"""
GENERIC = """
arithmetic.fence.v4f32: 4f32 4f32
convert.to.fp16.f64: i16 f64
convert.from.fp16.f32: f32 i16
"""
STRICT = """
{fadd,fdiv,frem}.v2f64: 2f64 2f64 2f64 round.dynamic fpexcept.strict
fma.v4f32: 4f32 4f32 4f32 4f32 round.tonearest fpexcept.ignore
sqrt.f32 rint.f32: f32 f32 round.dynamic fpexcept.strict
fcmp{,s}.v4f32: 4i1 4f32 4f32 ule fpexcept.strict
fpto{s,u}i.v2i32.v2f64: 2i32 2f64 fpexcept.strict
{s,u}itofp.v4f32.v4i32: 4f32 4i32 round.dynamic fpexcept.strict
fpext.v2f64.v2f32: 2f64 2f32 fpexcept.strict
"""


def spelled(word):
    word = re.sub(r"^(\d+)(\w+)", r"<\1 x \2>", word)
    return word.replace("f16", "half").replace("f32", "float").replace("f64", "double")


def calling(prefix, table):
    for row in table.strip().splitlines():
        names, _, words = row.partition(": ")
        result, *operands = map(spelled, words.split())
        parameters, arguments = [], []
        for number, word in enumerate(operands):
            if word == "ule" or "." in word:
                arguments.append(f'metadata !"{word}"')
            else:
                arguments.append(word.replace("=", " ") if "=" in word else f"{word} %x{number}")
                parameters += [arguments[-1]] * ("=" not in word)
        types = ", ".join(each.rpartition(" ")[0] for each in arguments)
        named, returned = ("", "") if result == "void" else ("%r = ", "%r")
        for name in spellings(names):
            yield f"""declare {result} @{prefix}{name}({types})
                define {result} @{name}({", ".join(parameters)}) strictfp {{
                  {named}call {result} @{prefix}{name}({", ".join(arguments)})
                  ret {result} {returned}
                }}
                """


def verdicts(tmp_path, flags, functions, program="llc"):
    (test := tmp_path / "test.ll").write_text(f"; RUN: {program} %s {flags}\n{''.join(functions)}")
    [line] = dagsim.check_tests(test, llvm=22, inputs=256, prove=False)
    return [each.verdict for each in line.functions]


@pytest.mark.parametrize(
    ("prefix", "table", "flags"),
    [
        ("llvm.x86.", X86, "-mtriple=x86_64 -mcpu=bdver4"),
        ("llvm.aarch64.", AARCH64, "-mtriple=aarch64 -mattr=+v8.5a,+fp16fml,+aes,+sha3"),
        ("llvm.experimental.constrained.", STRICT, "-mtriple=x86_64"),
        ("llvm.", GENERIC, "-mtriple=aarch64"),
    ],
    ids=["x86", "aarch64", "strict", "generic"],
)
def test_intrinsics_agree_with_llc(tmp_path, prefix, table, flags):
    functions = list(calling(prefix, table))
    found = verdicts(tmp_path, flags, functions)
    assert len(found) == len(functions)
    assert [(x.function, x.reason) for x in found if x.verdict != "pass" or x.compared < 0.1] == []


def test_a_retired_intrinsic_has_all_the_poison_of_the_ir_that_replaces_it(tmp_path):
    found = verdicts(tmp_path, "-passes=verify", calling("llvm.x86.", X86), "opt")
    assert found and [x.function for x in found if x.verdict != "pass"] == []


def test_another_rounding_mode_is_refused(tmp_path):
    table = "fadd.f32: f32 f32 f32 round.upward fpexcept.strict"
    [verdict] = verdicts(
        tmp_path, "-mtriple=x86_64", calling("llvm.experimental.constrained.", table)
    )
    assert verdict.verdict == "unsupported" and "round.upward" in verdict.reason


@pytest.mark.parametrize(
    ("assembly", "verdict"),
    [
        ('"", "=r,0"', "pass"),
        ('sideeffect "nop", "=r,0,~{rdi},~{rsi},~{flags}"', "pass"),
        ('"# nothing", "=r,r"', "inconclusive"),
        ('"incl $0", "=r,0"', "unsupported"),
        ('"# one\\0Aincl $0", "=r,0"', "unsupported"),
    ],
)
def test_idle_assembly(tmp_path, assembly, verdict):
    function = f"""define i32 @f(i32 %x, ptr noalias %p) {{
          call void asm sideeffect "", "r,~{{memory}}"(ptr %p)
          %y = call i32 asm {assembly}(i32 %x)
          %z = add i32 %x, %y
          ret i32 %z
        }}"""
    assert [x.verdict for x in verdicts(tmp_path, "-mtriple=x86_64", [function])] == [verdict]
