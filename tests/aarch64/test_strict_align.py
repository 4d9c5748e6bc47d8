"""With strict-align the results stay right, and no access is larger than its alignment."""

import re

import pytest

import dagsim

TYPES = "i16 i24 i64 i128 half float double <3*i8> <4*i16> <16*i8> <3*double> <8*float> <20*i1>"
BODIES = {
    **{
        name: f"%v = load volatile {type_}, ptr %p, align N\nstore {type_} %v, ptr %q, align N"
        for name in TYPES.split()
        if (type_ := name.replace("*", " x "))
    },
    "memcpy": "call void @llvm.memcpy(ptr align N %q, ptr align N %p, i64 43, i1 false)",
    "loop": "call void @llvm.memset(ptr align N %q, i8 7, i64 200, i1 false)",
    "strided": """%v = load <8 x i64>, ptr %p, align N
        %w = shufflevector <8 x i64> %v, <8 x i64> poison, <4 x i32> <i32 0, i32 2, i32 4, i32 6>
        store <4 x i64> %w, ptr %q, align N""",
    "splat": """%x = load i64, ptr %p, align N
        %v = insertelement <2 x i64> poison, i64 %x, i32 1
        store <2 x i64> %v, ptr %q, align N""",
}
BYTES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16}
ACCESS = re.compile(r"\t(?:ld|st)(?:u?rs?([bhw])\t|(?:u?r|p)\t(\w)|\dr?\t\{ v\d+\.\d*(\w))")


@pytest.mark.parametrize("align", [1, 4])
@pytest.mark.parametrize("name", BODIES)
def test_accesses(name, align):
    body = BODIES[name].replace("align N", f"align {align}")
    module = dagsim.parse_module(f"define void @f(ptr %p, ptr %q) {{\n{body}\nret void }}")
    options = dagsim.Options(dagsim.TargetFlags(features=("neon", "strict-align")))
    lines = dagsim.compile_module(module, options).text.split("\n")
    found = [ACCESS.match(x) for x in lines if x[1:3] in ("ld", "st") and "[sp" not in x]
    assert found and max(BYTES[each[each.lastindex]] for each in found) <= align
    [checked] = dagsim.check_module(module, options, inputs=64)
    assert checked.verdict.verdict == "pass"
