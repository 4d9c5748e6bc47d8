"""Every `llvm.x86` intrinsic gives what the processor does, or for XOP what SIMDe does."""

import re
from itertools import product, starmap

from ir.interpreter import supported_intrinsics
from tests.ir.interpreter import oracle
from tests.needs import SIMDE, require

NAMES = [name[9:] for name in supported_intrinsics() if name.startswith("llvm.x86.")]
ELEMENTS = {"b": "i8", "w": "i16", "d": "i32", "q": "i64", "f": "float", "g": "double"}
SUFFIXES = {"ps": "f", "ss": "f", "pd": "g", "sd": "g", "sw": "w"}
CONTROLS = (0x00, 0x1B, 0x31, 0x7E, 0xA5, 0xFF)

# A result, then operands. A letter of `ELEMENTS` is a full vector, and in capitals a 128-bit one.
# `t` takes its elements from the name, and `m` is as many integers. `#` is a constant.
SIGNATURES = {
    r"pmadd\.wd": "d w w",
    r"pmadd\.ub": "w b b",
    r"psad\.bw": "q b b",
    r"mpsadbw": "w b b #control",
    r"phminposuw": "w w",
    r"pack.swb": "b w w",
    r"pack.sdw": "w d d",
    r"ps(ll|rl|ra)i": "t t i32",
    r"ps(ll|rl|ra)\.": "t t T",
    r"vpermilvar|perm(d|ps)": "t t m",
    r"insertps|\.dp": "t t t #control",
    r"blendv": "t t t t",
    r"movmsk": "i32 t",
    r"ptest": "i32 q q",
    r"vtest|comi": "i32 t t",
    r"extrqi": "q q #length #start",
    r"extrq": "q q b",
    r"insertqi": "q q q #length #start",
    r"insertq": "q q q",
    r"crc32\.64": "i64 i64 i64",
    **{rf"crc32\.32\.{bits}": f"i32 i32 i{bits}" for bits in (8, 16, 32)},
    **{rf"bmi.*{bits}": f"i{bits} i{bits} i{bits}" for bits in (32, 64)},
    r"pclmul": "q q q #control",
    r"ldu": "b ptr",
    r"maskload": "t ptr m",
    r"maskstore": "void ptr m t",
    r"maskmov": "void b b ptr",
    r"fence|pause|vzero": "void",
    r"clflush": "void ptr",
    r"cmp": "t t t #predicate",
    r"round\.p": "t t #rounding",
    r"round\.s": "t t t #rounding",
    r"ss2si64": "i64 f",
    r"sd2si64": "i64 g",
    r"ss2si": "i32 f",
    r"sd2si": "i32 g",
    r"ps2dq": "d f",
    r"pd2dq": "D g",
    r"pd2\.?ps": "F g",
    r"sd2ss": "f f g",
    r"ps2ph": "W f #rounding",
    r"fmaddsub": "t t t t",
    r"vpperm": "b b b b",
    r"vpermil2": "t t t m #zeroing",
    r"vfrcz": "t t",
    **{rf"vph(addu?|sub){a}{b}": f"{b} {a}" for a in "bwd" for b in "wdq"},
    **{rf"vpmad?css?{a}{b}": f"{b} {a} {a} {b}" for a in "wd" for b in "wdq"},
    r"": "t t t",
}
CONSTANTS = {
    "#control": [f"i8 {bits}" for bits in CONTROLS],
    "#length": ["i8 1", "i8 27", "i8 101"],
    "#start": ["i8 0", "i8 5", "i8 27"],
    "#predicate": [f"i8 {bits}" for bits in range(32)],
    "#rounding": [f"i32 {bits}" for bits in (0, 1, 2, 3, 4, 7)],
    "#zeroing": [f"i8 {bits}" for bits in range(4)],
    "ptr": ["ptr %scratch"],
}


def vector(letter, bits):
    return f"<{bits // oracle.shape(ELEMENTS[letter])[2]} x {ELEMENTS[letter]}>"


def cases_for(name):
    narrow_twin = f"{name}.256" in NAMES
    bits = 256 if name.endswith(".256") or name.startswith("avx2") and not narrow_twin else 128
    suffix = re.search(r"(ps|ss|pd|sd|sw|[a-z])[.\d]*$", name)[1]
    own = SUFFIXES.get(suffix, suffix)
    mask = {"f": "d", "g": "q"}.get(own, own)
    if "gather" in name:
        index = name.split(".")[2]
        lanes = min(oracle.shape(vector(letter, bits))[0] for letter in (own, index))
        data, indices = (
            vector(x, max(128, lanes * (32 if x in "df" else 64))) for x in (own, index)
        )
        operands = data, "ptr %scratch", indices, data, "i8 4"
        return [oracle.call(data, f"llvm.x86.{name}", *operands, small=2)]

    def spellings(word):
        letter = {"t": own, "m": mask}.get(word.lower(), word.lower())
        if letter in ELEMENTS:
            return [vector(letter, 128 if word.isupper() else bits)]
        return CONSTANTS.get(word, [word])

    words = next(row for pattern, row in SIGNATURES.items() if re.search(pattern, name)).split()
    return [
        oracle.call(result, f"llvm.x86.{name}", *operands)
        for result, *operands in product(*map(spellings, words))
    ]


def cases_of(chosen):
    return [case for name in NAMES if chosen(name) for case in cases_for(name)]


def test_sse_to_avx2_on_the_host(tmp_path):
    oracle.require_host("avx2", "fma", "f16c", "bmi1", "bmi2")
    cases = cases_of(lambda name: not name.startswith(("xop", "sse4a", "pclmul")))
    flags = ["-mtriple=x86_64-linux", "-mattr=avx2,fma,f16c,crc32,bmi,bmi2"]
    assert oracle.disagreements(cases, tmp_path, flags) == []


def test_carryless_products_on_the_host(tmp_path):
    oracle.require_host("avx2", "vpclmulqdq")
    flags = ["-mtriple=x86_64-linux", "-mattr=avx2,vpclmulqdq"]
    assert oracle.disagreements(cases_of(lambda name: "pclmul" in name), tmp_path, flags) == []


def test_sse4a_under_qemu(tmp_path):
    cases = cases_of(lambda name: name.startswith("sse4a"))
    flags = ["-mtriple=x86_64-linux", "-mattr=sse4a"]
    oracle.require_host()
    assert oracle.disagreements(cases, tmp_path, flags, runner=["qemu-x86_64", "-cpu", "max"]) == []


def simde_name(name):
    sizes = {"b": 8, "w": 16, "d": 32, "q": 64}
    if found := re.fullmatch(r"vph(add|sub)(u?)(.)(.)", name):
        return f"mm_h{found[1]}{found[4]}_ep{found[2] or 'i'}{sizes[found[3]]}"
    if found := re.fullmatch(r"vp(sh[al])(.)", name):
        return f"mm_{found[1]}_epi{sizes[found[2]]}"
    if found := re.fullmatch(r"vpma(d?)cs(s?)(.)(.+)", name):
        part = {"ql": "lo", "qh": "hi", found[3]: ""}.get(found[4], "d")
        return f"mm_{'madd' if found[1] else 'macc'}{found[2]}{part}_epi{sizes[found[3]]}"
    if found := re.fullmatch(r"(vpermil2|vfrcz\.)(..)(?:\.(256))?", name):
        return f"mm{found[3] or ''}_{'frcz' if 'frcz' in name else 'permute2'}_{found[2]}"
    return {"vpperm": "mm_perm_epi8"}[name]


def simde_function(number, case):
    def c_type(type_):
        count, element, width = oracle.shape(type_)
        return f"simde__m{count * width}{ {'float': '', 'double': 'd'}.get(element, 'i') }"

    name = re.search(r"xop\.([\w.]+)", case.text)[1]
    operands = [f"*({c_type(t)} *)(p + {n * oracle.SLOT})" for n, t in enumerate(case.operands)]
    if name in ("vfrcz.ss", "vfrcz.sd"):
        # The C function takes the upper lanes from one more operand. The instruction zeroes them.
        operands.insert(0, f"({c_type(case.result)}){{0}}")
    if name in ("vpmacswd", "vpmacsswd"):
        # SIMDe multiplies the even words, where dagsim takes the odd ones.
        operands[:2] = [f"simde_mm_srli_epi32({operand}, 16)" for operand in operands[:2]]
    operands += re.findall(r"i8 (\d)\)", case.text)
    value = f"simde_{simde_name(name)}({', '.join(operands)})"
    return (
        f"void f{number}(char *p) {{ *({c_type(case.result)} *)(p + {oracle.RESULT}) = {value}; }}"
    )


def test_xop_against_simde(tmp_path):
    oracle.require_host()
    require(SIMDE)
    cases = cases_of(lambda name: name.startswith("xop"))
    source = "\n".join(["#include <simde/x86/xop.h>", *starmap(simde_function, enumerate(cases))])
    assert oracle.disagreements(cases, tmp_path, ["-mtriple=x86_64-linux"], source) == []
