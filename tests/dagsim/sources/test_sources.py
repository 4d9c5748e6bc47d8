"""Each source of code gets what the user asked for, and a verdict of its own."""

import re
import shlex
import subprocess

import pytest

import dagsim
from tests.needs import needs, require

pytestmark = needs("llc-22")
XOR = """define <4 x i64> @f(<4 x i64> %a, <4 x i64> %b) {
  %r = xor <4 x i64> %a, %b
  ret <4 x i64> %r
}
"""


@pytest.fixture
def script(file):
    def write(body):
        path = file(f"#!/bin/sh\n{body}\n", "wrapper")
        path.chmod(0o755)
        return path

    return write


@pytest.fixture
def build(file, tmp_path):
    def run(text, *flags, name="f.o"):
        words = ["llc-22", "-filetype=obj", "-o", tmp_path / name, *flags]
        subprocess.run(words, input=text.encode(), check=True)
        return tmp_path / name

    return run


def test_each_source_gets_a_verdict(cli, file, check, build):
    right, wrong = build(XOR), build(XOR.replace("xor", "or"), name="wrong.o")
    flags = ["--llc", "llc-22", "--llc", "llc-22 -O0", "--object", right, "--object", wrong]
    status, *found = check(XOR, *flags)
    assert status == 1 and [(each["source"], each["verdict"]) for each in found] == [
        ("llc-22", "pass"),
        ("llc-22 -O0", "pass"),
        (str(right), "pass"),
        (str(wrong), "mismatch"),
    ]
    text = cli("check", file(XOR), *flags)[1]
    assert "llc-22 -O0: @f on sse2: pass" in text and f"{wrong}: @f on sse2: mismatch" in text
    assert cli(*shlex.split(re.search(r"dagsim (run .*)", text)[1]))[0] == 1


@pytest.mark.parametrize("command", ["run", "reduce"])
def test_a_second_source_is_not_dropped(cli, file, command):
    status, _, errors = cli(command, file(XOR), "--llc=llc-22", "--llc=llc-22 -O0")
    assert status == 2 and "takes one source" in errors


def test_compare_drops_no_third_source(cli, file):
    status, _, errors = cli("compare", file(XOR), *(f"--llc=llc-22 -O{n}" for n in range(3)))
    assert status == 2 and "two sources" in errors


def test_python_takes_one_source_or_several():
    for llc, count in (("llc-22", 1), (("llc-22", "llc-22 -O1"), 2)):
        checks = dagsim.check_module(dagsim.parse_module(XOR), dagsim.Options(llc=llc), inputs=8)
        assert [each.verdict.verdict for each in checks] == ["pass"] * count


def test_other_flags_reach_llc_and_the_command_that_repeats(cli, file, script, tmp_path):
    log = tmp_path / "log"
    llc = script(f'echo "$@" >> {log}; sed s/xor/or/ | llc-22 "$@"')
    flags = ["-O0", "-global-isel-abort", "2", "--code-model", "medium", "-global-isel"]
    status, output, _ = cli("check", *flags, file(XOR), "--llc", llc, "-filetype=asm")
    assert status == 1 and " ".join(flags) in log.read_text().splitlines()[-1]
    log.unlink()
    assert cli(*shlex.split(re.search(r"dagsim (run .*)", output)[1]))[0] == 1
    assert " ".join(flags) in log.read_text().splitlines()[-1]


def test_compare_gives_flags_to_llc(cli, file):
    path = file(XOR)
    assert "vxorps" in cli("compare", path, "--llc=llc-22 -mattr=avx")[1]
    assert "pushq %rbp" in cli("compare", path, "-frame-pointer=all")[1]


@pytest.mark.parametrize(
    ("command", "flags", "label"),
    [
        ("llc-22 -mtriple=aarch64", [], "neon"),
        ("llc-22 -march aarch64 -mcpu=cortex-a76", [], "neon"),
        ("llc-22 --mattr +avx -mattr=+popcnt", ["--mattr=avx2"], "avx2+popcnt"),
        ("env LC_ALL=C llc-22 -mcpu=sandybridge", [], "avx+popcnt"),
    ],
)
def test_the_command_may_name_the_target(check, command, flags, label):
    status, found = check(XOR, "--llc", command, *flags)
    assert (status, found["target"]) == (0, label)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("-stop-after finalize-isel", "only a part of llc"),
        ("-filetype=null", "no code to check"),
        ("-denormal-fp-math=preserve-sign", "does not model"),
        ("-target-abi=darwinpcs", "calling convention"),
        ("-globl-isel", "Unknown command line argument '-globl-isel'"),
        ("-mattr=+soft-float", "changes the calling convention"),
        ("other.ll", "cannot be in an llc command"),
        ("-o out.s", "takes the code away"),
    ],
)
@pytest.mark.parametrize("command", ["check", "fuzz"])
def test_a_flag_that_spoils_the_check_is_refused(cli, file, command, flag, cause):
    files = [file(XOR)] * (command == "check")
    status, _, errors = cli(command, *files, "--llc", f"llc-22 {flag}")
    assert status == 2 and cause in errors


@needs("llc-15")
def test_a_name_that_llc_lacks_is_reported(cli, file, check):
    for flag, name in (("--mattr=avxifma", "+avxifma"), ("--mcpu=meteorlake", "meteorlake")):
        status, found = check(XOR, "--llc=llc-15", flag)
        assert (status, found["verdict"]) == (2, "unsupported")
        assert f"'{name}' is not a recognized" in found["reason"]
    status, _, errors = cli("check", file(XOR), "--llc=llc-15", "--mattr=-avxifma")
    assert status == 0 and "'-avxifma' is not a recognized" in errors


@pytest.mark.parametrize(
    ("version", "flag", "body"),
    [
        (22, "-fp-contract=fast", "%p = fmul float %a, %b\n%r = fsub float %p, %c"),
        (19, "-enable-no-signed-zeros-fp-math", "%r = fadd float %a, 0.0"),
        (19, "-enable-no-nans-fp-math", "%r = fsub float %a, %a"),
        (16, "-enable-unsafe-fp-math", "%r = fdiv float %a, 7.0"),
    ],
)
def test_liberties_with_floats_are_no_mismatch(check, script, version, flag, body):
    require(f"llc-{version}")
    text = f"define float @f(float %a, float %b, float %c) {{\n{body}\nret float %r\n}}"
    flags = ["--mattr=fma", "--inputs=2048"]
    assert check(text, *flags, "--llc", script(f'llc-{version} {flag} "$@"'))[0] == 1
    assert check(text, *flags, f"--llc=llc-{version}", flag)[1]["verdict"] != "mismatch"


@pytest.mark.parametrize(
    "version", [pytest.param(x, marks=needs(f"llc-{x}")) for x in (14, 15, 16, 19, 22)]
)
def test_each_llc_steps_through_odd_lanes_in_its_own_way(check, version):
    text = """define ptr @last(ptr %p) {
      %r = getelementptr <4 x i24>, ptr %p, i64 0, i64 3
      ret ptr %r
    }"""
    assert check(text, f"--llc=llc-{version}")[1]["verdict"] == "pass"


@pytest.mark.parametrize(
    "failure",
    [
        "sh -c 'kill -SEGV $$'; exit $?",
        "exit 134",
        "exit 245",
        "sh -c 'kill -ABRT $$' || exit 1",
        "echo 'Stack dump:' >&2",
    ],
)
def test_a_crash_behind_a_wrapper_is_a_crash(check, script, failure):
    status, found = check(
        XOR, "--llc", script(f'[ "$1" = --version ] && exec llc-22 $1; {failure}')
    )
    assert (status, found["verdict"]) == (2, "error") and "crashes" in found["reason"]


def test_a_target_that_a_wrapper_hides_is_no_mismatch(check, script):
    status, found = check(XOR, "--llc", script('llc-22 -mattr=avx "$@"'))
    assert status == 2 and "--mattr=+avx" in found["reason"]


def call(result, name, *parameters):
    listed = ", ".join(f"{type_} %a{number}" for number, type_ in enumerate(parameters))
    operation = f"call {result} @llvm.{name}({listed})"
    return f"define {result} @f({listed}) {{\n%r = {operation}\nret {result} %r\n}}"


@pytest.mark.parametrize(
    ("text", "triple", "feature"),
    [
        (XOR, "x86_64", "avx"),
        (XOR.replace("xor", "sub"), "x86_64", "avx2"),
        (
            call("<8 x i16>", "abs.v8i16", "<8 x i16>").replace("%a0)\n", "%a0, i1 0)\n"),
            "x86_64",
            "ssse3",
        ),
        (call("<4 x i32>", "umin.v4i32", *["<4 x i32>"] * 2), "x86_64", "sse4.1"),
        (call("<2 x i64>", "smax.v2i64", *["<2 x i64>"] * 2), "x86_64", "sse4.2"),
        (call("<4 x i32>", "fshl.v4i32", *["<4 x i32>"] * 3), "x86_64", "xop"),
        (call("float", "fma.f32", *["float"] * 3), "x86_64", "fma"),
        (call("float", "fma.f32", *["float"] * 3), "x86_64", "fma4"),
        (call("i64", "ctpop.i64", "i64"), "x86_64", "popcnt"),
        (XOR.replace("<4 x i64>", "i64").replace("xor", "shl"), "x86_64", "bmi2"),
        (call("half", "sqrt.f16", "half"), "aarch64", "fullfp16"),
    ],
    ids=lambda value: str(value)[:8],
)
def test_an_object_beyond_the_target_names_the_flag(check, build, text, triple, feature):
    built = build(text, f"-mtriple={triple}", f"-mattr={feature}")
    flags = [f"--mtriple={triple}", "--object", built]
    status, found = check(text, *flags)
    assert (status, found["verdict"]) == (2, "unsupported") and f"+{feature}" in found["reason"]
    flags.append(re.search(r"--mattr=\S+", found["reason"])[0])
    assert check(text, *flags)[0] == 0


def test_an_object_without_avx_is_not_called_as_if_it_had_it(check, build):
    status, found = check(XOR, "--object", build(XOR), "--mattr=avx2")
    assert status == 2 and "--mattr=-avx" in found["reason"]


def test_only_the_functions_own_code_counts(check, build):
    """Neither the next function does, nor the routine that dagsim supplies for floor."""
    text = call("float", "floor.f32", "float") + XOR.replace("@f", "@g").replace(
        ") {", ') "target-features"="+avx2" {'
    )
    status, *found = check(text, "--object", build(text))
    assert status == 0 and [each["target"] for each in found] == ["sse2", "avx2"]
