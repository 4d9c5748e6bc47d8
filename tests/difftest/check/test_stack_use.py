"""Code that keeps a value where a signal handler may overwrite it is wrong, whatever it returns."""

import pytest

import dagsim
from dagsim.driver.compiler import Compiler
from difftest.check.function import check_function
from difftest.program import Program
from tests.needs import needs


def through(address):
    return f"mov {address}, rdi; mov rax, {address}"


X86 = {
    through("[rsp - 128]"): True,
    through("[rsp - 136]"): False,
    f"lea rcx, [rsp - 200]; {through('[rcx + 64]')}": False,
    f"lea rcx, [rsp - 200]; {through('[rcx + 72]')}": True,
    f"push rbp; mov rbp, rsp; sub rsp, 16; {through('[rbp - 144]')}; leave": True,
    f"push rbp; mov rbp, rsp; sub rsp, 16; {through('[rbp - 152]')}; leave": False,
    f"mov rcx, rsp; sub rcx, 256; mov rdx, rcx; {through('[rdx]')}": False,
    "sub rsp, 256; mov [rsp], rdi; add rsp, 256; mov rax, [rsp - 256]": False,
    f"mov ecx, 1; {through('[rsp + 8*rcx - 136]')}": True,
    f"mov ecx, edi; and ecx, 1; {through('[rsp + 8*rcx - 136]')}": False,
}
AARCH64 = {
    "str x0, [sp, #-16]!; ldr x0, [sp], #16": True,
    "stur x0, [sp, #-8]; ldur x0, [sp, #-8]": False,
    "sub x16, sp, #32; str x0, [x16, #24]; ldr x0, [x16, #24]": False,
    "mov x17, sp; sub sp, sp, #16; stur x0, [x17, #-16]; ldur x0, [x17, #-16]; mov sp, x17": True,
    "mov x9, sp; sub sp, sp, #16; stur x0, [x9, #-24]; ldur x0, [x9, #-24]; mov sp, x9": False,
    "sub x9, sp, #16; mov w8, #1; str x0, [x9, w8, uxtw #3]": False,
}


def verdict_on(code, feature="sse2", attributes=""):
    module = dagsim.parse_module(f"define i64 @f(i64 %x) {attributes} {{ ret i64 %x }}")
    function = module.functions["f"]
    options = dagsim.Options(dagsim.TargetFlags(features=(feature,)))
    own = Compiler(module, options).program(function)
    text = "\n".join(["f:", *code.split("; "), "ret"])
    program = Program(own.architecture, text, "f", own.places, {"f": "f"})
    return check_function(module, function, program, inputs=64)


@pytest.mark.parametrize(("code", "is_right"), (X86 | AARCH64).items())
def test_the_limit(code, is_right):
    verdict = verdict_on(code, "sse2" if code in X86 else "neon")
    assert verdict.verdict == ("pass" if is_right else "mismatch")
    assert is_right or "below the red zone" in verdict.to_json()["counterexample"]["reason"]


def test_noredzone_leaves_none():
    assert verdict_on(through("[rsp - 8]"), attributes="noredzone").verdict == "mismatch"
    assert verdict_on("push rdi; pop rax", attributes="noredzone").verdict == "pass"


@needs("llc-22")
@pytest.mark.parametrize("feature", ["sse2", "neon"])
@pytest.mark.parametrize("attributes", ["", '"frame-pointer"="all"', "noredzone", "sspreq"])
def test_llc_keeps_within_it(feature, attributes):
    module = dagsim.parse_module(f"""
    define i8 @f(<128 x i8> %all, i7 %at) {attributes} {{
      %r = extractelement <128 x i8> %all, i7 %at
      ret i8 %r
    }}""")
    options = dagsim.Options(dagsim.TargetFlags(features=(feature,)), llc="llc-22")
    [checked] = dagsim.check_module(module, options, inputs=64)
    assert checked.verdict.verdict == "pass", checked.verdict.reason
