"""Other compilers' AVX-512 code, from the command line to the verdict."""

import re
import subprocess

import pytest

from dagsim.options import TargetFlags
from dagsim.targets import choose
from ir.parser import parse_module
from tests.ir.interpreter import avx512_cases
from tests.needs import needs
from x86.features import FEATURES

pytestmark = needs("llc-22", "llvm-mc-22")
V4, LLC = "--mcpu=x86-64-v4", "--llc=llc-22"
MIN_LEGAL = '"min-legal-vector-width"'


def difference(type_, attributes="", name="f"):
    """The last arguments are on the stack."""
    parameters = ", ".join(f"{type_} %a{n}" for n in range(10))
    return f"""define {type_} @{name}({parameters}) {attributes} {{
      %x = sub {type_} %a1, %a9
      ret {type_} %x
    }}
    """


def compiled(text, *flags):
    command = ["llc-22", "-mtriple=x86_64", *flags, "-o", "-"]
    return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout


@pytest.mark.parametrize(
    ("target", "attributes"),
    [(V4, ""), (V4, f'{MIN_LEGAL}="256"'), ("--mattr=+avx512f", f'{MIN_LEGAL}="0"')],
)
def test_an_object_is_called_as_llc_calls_it(check, file, target, attributes):
    types = [f"<{count} x i1>" for count in (1, 2, 8, 16, 17, 32, 64)]
    types += ["<16 x i32>", "<32 x i16>", "<16 x i64>", "<12 x i32>", "<5 x i32>", "<8 x i33>"]
    text = "".join(difference(each, attributes, f"f{n}") for n, each in enumerate(types))
    code = file(compiled(text, target, "-filetype=obj"), "f.o")
    status, *verdicts = check(text, target, "--object", code, "--no-prove", "--inputs=16")
    assert {x: found["verdict"] for x, found in zip(types, verdicts)} == dict.fromkeys(
        types, "pass"
    )


def test_zmm_registers_carry_arguments_just_when_they_do_in_llc():
    narrow = f'{MIN_LEGAL}="256" "target-features"="+avx512vl'
    cases = [
        f'{narrow}" "target-cpu"="{x}"' for x in FEATURES.cpus if "64bit" in FEATURES.resolve(x, ())
    ]
    cases += [
        f'{narrow}" "tune-cpu"="skx"',
        f'{narrow},+prefer-256-bit"',
        f'{narrow},+prefer-128-bit"',
    ]
    cases += [
        f'{narrow},-prefer-256-bit" "target-cpu"="skx"',
        f'{narrow},-avx512vl" "target-cpu"="skx"',
    ]
    cases += [
        f'"target-cpu"="{cpu}" "prefer-vector-width"="{preferred}" {required}'
        for cpu in ("skx", "znver4")
        for preferred in ("none", "0", "128", "256", "512")
        for required in ("", f'{MIN_LEGAL}="0"', f'{MIN_LEGAL}="512"')
    ]
    text = "".join(difference("<16 x i32>", each, f"f{n}") for n, each in enumerate(cases))
    bodies, module = re.split(r"(?m)^f\d+:", compiled(text).decode())[1:], parse_module(text)
    ours = (choose(TargetFlags(), module, x).avx512 for x in module.functions.values())
    assert dict(zip(cases, (each.vector == 512 for each in ours))) == {
        each: "zmm" in body for each, body in zip(cases, bodies, strict=True)
    }


def test_the_caller_of_a_function_with_masks_shares_its_width(check):
    text = f"""define <16 x i32> @f(<16 x i1> %k, <16 x i32> %a, <16 x i32> %b) {MIN_LEGAL}="0" {{
      %r = select <16 x i1> %k, <16 x i32> %a, <16 x i32> %b
      ret <16 x i32> %r
    }}"""
    status, found = check(text, V4, LLC)
    assert (status, found["target"], found["proved"]) == (0, "avx512", True)


TAIL = """define <16 x i32> @f(ptr %p, i16 %bits, <16 x i32> %a) {
  %k = bitcast i16 %bits to <16 x i1>
  %x = call <16 x i32> @llvm.masked.load.v16i32.p0(ptr align 4 %p, <16 x i1> %k, <16 x i32> %a)
  ret <16 x i32> %x
}"""


@pytest.mark.parametrize(
    ("code", "is_right"),
    [
        ("vmovdqu32 (%rdi), %zmm0 {%k1}", True),
        ("vpxor %xmm1, %xmm1, %xmm1; vpaddd (%rdi), %zmm1, %zmm0 {%k1}", True),
        ("vmovdqu32 (%rdi), %zmm0 {%k1} {z}", False),
        ("vmovdqa32 (%rdi), %zmm0 {%k1}", False),
        ("vmovdqu32 (%rdi), %zmm1; vmovdqa32 %zmm1, %zmm0 {%k1}", False),
        ("vpshufd $0xe4, (%rdi), %zmm0 {%k1}", False),
    ],
)
def test_only_some_instructions_keep_off_the_lanes_that_are_masked(check, file, code, is_right):
    assembly = file(f"f: kmovw %esi, %k1; {code}; ret\n".replace("; ", "\n"), "f.s")
    _, found = check(TAIL, V4, "--asm", assembly)
    assert (found["verdict"], found.get("proved")) == (
        ("pass", True) if is_right else ("mismatch", None)
    )


CALLS = """declare <16 x i32> @g(<16 x i32>)
define <16 x i32> @f(<16 x i32> %a) {
  %x = call <16 x i32> @g(<16 x i32> %a)
  %r = add <16 x i32> %x, %a
  ret <16 x i32> %r
}"""


def test_an_outside_function_takes_zmm_registers_and_spoils_them(check, file):
    assert check(CALLS, V4, LLC)[0] == 0
    code = (
        "f: push %rax; vmovaps %zmm0, %zmm20; call g; vpaddd %zmm20, %zmm0, %zmm0; pop %rax; ret\n"
    )
    assert (
        check(CALLS, V4, "--asm", file(code.replace("; ", "\n"), "f.s"))[1]["verdict"] == "mismatch"
    )


@pytest.mark.parametrize(
    ("code", "flags", "reason"),
    [
        ("vpabsq %ymm0, %ymm0", "--mattr=avx512f", "add --mattr=+avx512vl"),
        ("vpaddw %zmm0, %zmm0, %zmm0", "--mattr=avx512f", "add --mattr=+avx512bw"),
        ("vpermb %zmm0, %zmm0, %zmm0", V4, "add --mattr=+avx512vbmi"),
        ("{vex} vpdpwssd %ymm0, %ymm0, %ymm0", "--mcpu=znver4", "add --mattr=+avxvnni"),
        ("vpaddd %ymm1, %ymm3, %ymm1", V4, "add --mattr=-avx512f"),
        ("vrcp14ps %zmm0, %zmm0", V4, "cannot run `vrcp14ps"),
        ("vmulpd {rd-sae}, %zmm0, %zmm0, %zmm0", V4, "cannot run `vmulpd"),
        ("vaddph %zmm0, %zmm0, %zmm0", "--mcpu=sapphirerapids", "FP16"),
        ("nop", f"{V4} --engine=unicorn", "--engine model would work"),
    ],
)
def test_what_is_not_run_is_named(check, file, code, flags, reason):
    command = ["llvm-mc-22", "--triple=x86_64", "--filetype=obj"]
    text = f".globl f\n.type f, @function\nf: {code}\nret\n".encode()
    built = subprocess.run(command, input=text, capture_output=True, check=True).stdout
    status, found = check(difference("<16 x i32>"), *flags.split(), "--object", file(built, "f.o"))
    assert status == 2 and reason in found["reason"]


@needs("llc-19")
def test_llvm_19_needs_evex512_on_a_processor_without_avx512(check):
    flags = "--llc=llc-19", "--mcpu=haswell", "--mattr=+avx512vl"
    assert "+evex512 would work" in check(difference("<16 x i32>"), *flags)[1]["reason"]
    assert check(difference("<16 x i32>"), *flags, "--mattr=+evex512")[0] == 0


def test_llcs_code_for_each_intrinsic_agrees_with_the_interpreter(check):
    """The definitions of instructions and of intrinsics share no code."""
    cases = avx512_cases.narrowest()
    flags = "--mcpu=icelake-server", "--no-prove", "--inputs=64"
    _, *verdicts = check(avx512_cases.module(cases), LLC, *flags)
    assert [
        x.text for x, y in zip(cases, verdicts, strict=True) if y["verdict"] == "mismatch"
    ] == []
    assert sum(each["verdict"] == "pass" for each in verdicts) > 0.9 * len(cases)
