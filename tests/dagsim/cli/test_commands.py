"""The flags, messages and results of the commands."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import dagsim
from dagsim.driver.compiler import Compiler
from difftest.emulator import assemble, decode
from tests.needs import needs

EXAMPLES = Path(__file__).parents[3] / "examples"
KNOWN_ZERO, PIXELS = str(EXAMPLES / "known-zero.ll"), str(EXAMPLES / "pixels.ll")
ADD = """define <8 x i32> @add(<8 x i32> %a, <8 x i32> %b) #0 {
  %r = add <8 x i32> %a, %b
  ret <8 x i32> %r
}
"""
ILL_TYPED = "define i32 @bad(i64 %a) {\n  %r = add i32 %a, 1\n  ret i32 %r\n}\n"


@pytest.mark.parametrize(
    "flags",
    [
        "--mattr=avx2",
        "--mattr avx2",
        "-mattr=+avx2,-fma -o - -O2 -verify-machineinstrs -disable-peephole",
        "-mcpu=haswell -mtriple=x86_64-unknown-unknown",
        "-mattr -fma -mattr=+avx2,+bmi2,+fast-hops",
    ],
)
def test_flags_may_be_spelled_as_for_llc(cli, file, flags):
    before, after = (
        cli("compile", *flags.split(), file(ADD)),
        cli("compile", file(ADD), *flags.split()),
    )
    assert before == after
    assert before[0] == 0 and "vpaddd\t%ymm1, %ymm0, %ymm0" in before[1] and not before[2]


def test_flags_change_the_features_of_the_function(cli, file):
    path = file(ADD + 'attributes #0 = { "target-features"="+avx2" }')
    assert "ymm" in cli("compile", path)[1] and "ymm" in cli("compile", path, "--mattr=sse2")[1]
    assert "ymm" not in cli("compile", path, "--mattr=-avx")[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "no command given"),
        (["chek"], "did you mean 'check'"),
        (["compile", PIXELS, "--matr=avx"], "did you mean '--mattr'"),
        (["compile", PIXELS, "--mattr=avx22"], "did you mean 'avx2'"),
        (["compile", PIXELS, "--mcpu=haswel"], "did you mean 'haswell'"),
        (["compile", PIXELS, "--mtriple=riscv64"], "there are x86_64"),
        (["compile", PIXELS, "--mattr"], "expected one argument"),
        (["compile", PIXELS, "--function=blent"], "did you mean 'blend'"),
        (["compile", PIXELS, "--unsound=absorb"], "no unsound rule"),
        (["compile", PIXELS, PIXELS], "takes one file"),
        (["compile", PIXELS, "-o", "/nowhere/out.s"], "cannot write"),
        (["compile", "absent.ll"], "cannot read absent.ll: No such file"),
        (["compile", EXAMPLES], "Is a directory"),
        (["check", PIXELS, "--inputs=0"], "at least 1"),
        (["dump", PIXELS, "--phase=last"], "there are initial"),
        (["run", PIXELS], "choose one function"),
        (["run", PIXELS, "--function=blend", "--arg", "i32 1"], "argument"),
        (["run", PIXELS, "--function=brighten", "--buffer", "a=123"], "two hexadecimal digits"),
    ],
)
def test_a_wrong_command_names_its_cause(cli, words, cause):
    status, output, errors = cli(*words)
    assert (status, output) == (2, "") and cause in errors and "Traceback" not in errors


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (ADD[:70], r"in\.ll:2:\d+: error"),
        (b"BC\xc0\xde\x35\x14", "llvm-dis"),
        (b"\x7fELF\x02\0\0", "error"),
    ],
)
def test_a_wrong_file_names_its_cause(cli, file, contents, cause):
    status, _, errors = cli("compile", file(contents))
    assert status == 2 and re.search(cause, errors)


def test_an_error_shows_its_line_and_a_caret(cli, file):
    first, line, caret = cli("compile", file(ILL_TYPED))[2].splitlines()
    assert re.search(r"in\.ll:2:\d+: error: in @bad:", first)
    assert line == "  %r = add i32 %a, 1" and caret.strip() == "^"


def test_a_failure_leaves_the_output_file_unless_told_to_keep_going(cli, file):
    path, output = file(ILL_TYPED + ADD), file("old", "out.s")
    assert cli("compile", path, "-o", output)[0] == 2 and output.read_text() == "old"
    status, _, errors = cli("compile", path, "-o", output, "--keep-going")
    assert status == 2 and "@bad" in errors and "add:" in output.read_text()


def test_a_fault_in_dagsim_is_told_apart(cli):
    status, _, errors = cli("compile", KNOWN_ZERO, "--disable-rule=lower-shuffle")
    assert status == 3 and "cannot select" in errors and "Traceback" not in errors
    assert "Traceback" in cli("compile", KNOWN_ZERO, "--disable-rule=lower-shuffle", "--debug")[2]


def test_the_way_a_file_was_saved_changes_nothing(cli, file):
    text = (
        b"\xef\xbb\xbf; caf\xe9 \xe2\x82\xac\r\n"
        + ADD.replace("  ", "\t").replace("\n", "\r\n").encode()
    )
    assert cli("compile", file(text.rstrip())) == cli("compile", file(ADD))


def test_a_mismatch_comes_with_a_command_that_repeats_it(cli):
    status, output, _ = cli(
        "check", KNOWN_ZERO, "--mattr=avx", "--unsound", "blend-zero-known-bits"
    )
    assert status == 1 and "<-- wrong" in output and "@from_integers on avx: pass" in output
    status, repeated, _ = cli(*shlex.split(re.search(r"dagsim (run .*)", output)[1]))
    assert status == 1
    assert all(line.strip() in output for line in repeated.splitlines())


def test_check_goes_on_and_reports_in_json(cli, file):
    status, output, _ = cli("check", file(ILL_TYPED + ADD), PIXELS, "--json", "--inputs=64")
    verdicts = [json.loads(line) for line in output.splitlines()]
    assert status == 2
    assert [found["verdict"] for found in verdicts] == ["unsupported", "pass", "pass", "pass"]
    assert (verdicts[1]["target"], verdicts[1]["inputs"], verdicts[1]["compared"]) == (
        "sse2",
        64,
        1,
    )


def test_jobs_do_not_change_the_verdicts(cli):
    words = ("check", KNOWN_ZERO, "--all-targets", "--inputs=64", "--unsound=blend-zero-known-bits")
    alone = cli(*words)
    assert alone == cli(*words, "--jobs=2") and re.search(r"^avx2 +1 +1 +0", alone[1], re.MULTILINE)


def test_run_shows_poison_as_null(cli):
    levels = "<4 x float> <float 1.5, float 7.0, float -9.0, float 65535.0>"
    status, output, _ = cli("run", KNOWN_ZERO, "--function=from_floats", "--arg", levels, "--json")
    assert status == 0 and json.loads(output)["expected"] == [1, 0, 7, 0, None, 0, 65535, 0]


def test_dump_has_llvms_titles_in_order(cli):
    output = cli("dump", KNOWN_ZERO, "--function=from_floats")[1]
    assert re.findall(r"^(.*) selection DAG: %bb.0 'from_floats:'$", output, re.MULTILINE) == [
        "Initial",
        "Optimized lowered",
        "Type-legalized",
        "Optimized type-legalized",
        "Legalized",
        "Optimized legalized",
        "Selected",
    ]
    assert re.search(r"t\d+: v4i32 = AssertZext t\d+, ValueType:ch:i16", output)


def test_every_rule_has_a_description(cli):
    assert all(len(line.split()) > 2 for line in cli("rules")[1].splitlines())


def test_encodings_are_shown(cli, file):
    assert (
        "# encoding: [0xc5,0xfd,0xfe,0xc1]"
        in cli("compile", file(ADD), "-mattr=avx2", "-show-mc-encoding")[1]
    )


def run_python(script, *words, **more):
    return subprocess.run(
        [sys.executable, *script, *words], capture_output=True, check=True, **more
    ).stdout


def test_output_does_not_depend_on_hash_order():
    text = Path(PIXELS).read_bytes()
    outputs = {
        run_python(["-m", "dagsim"], "dump", input=text, env={"PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(outputs) == 1


@needs("llvm-mc-22")
@pytest.mark.parametrize("features", ["sse2", "sse4.1", "avx2", "xop"])
def test_the_printed_assembly_is_the_code_that_is_checked(tmp_path, features):
    from tests.codegen import generated

    def comparable(instructions):
        """Addresses aside. An assembler may commute operands, to get a shorter prefix."""
        return [
            (step.mnemonic, sorted(re.sub(r"rip [+-] \w+", "rip", step.operands).split(", ")))
            for step in instructions
        ]

    options = dagsim.Options(dagsim.TargetFlags(features=(features,)))
    parts = (generated.integer_operations(), generated.conversions(), generated.lanes_and_memory())
    module = dagsim.parse_module("".join([text for part in parts for text in part][::7]))
    compiler, checked = Compiler(module, options), []
    for function in compiler.functions():
        checked += comparable(assemble("x86-64", compiler.program(function).text, {}).instructions)
    for intel in (False, True):
        text = dagsim.compile_module(module, options, intel_syntax=intel).text.replace(
            "\t.p2align\t4\n", ""
        )
        subprocess.run(
            ["llvm-mc-22", "-triple=x86_64", "-filetype=obj", "-o", tmp_path / "out.o"],
            input=text.encode(),
            check=True,
        )
        subprocess.run(["llvm-objcopy-22", "-Obinary", "-j.text", tmp_path / "out.o"], check=True)
        assert comparable(decode("x86-64", (tmp_path / "out.o").read_bytes())) == checked
