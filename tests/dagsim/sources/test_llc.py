"""`--llc`, with every version that is installed, and with stand-ins that misbehave."""

import json
import shlex
import sys
from pathlib import Path

import pytest

import dagsim
from dagsim.cli import main
from dagsim.driver.compiler import Compiler
from difftest.check.function import check_function
from difftest.llvm import process
from tests.needs import require

EXAMPLES = Path(__file__).parents[3] / "examples"
VERSIONS = [13, 14, 15, 16, 19, 22]
VARIED = """
define <4 x i32> @flags(<4 x i16> range(i16 0, 9) %a, <4 x i32> %b) "target-features"="+ssse3" {
  %wide = zext nneg <4 x i16> %a to <4 x i32>
  %high = shl <4 x i32> %b, splat (i32 4)
  %r = or disjoint <4 x i32> %wide, %high
  ret <4 x i32> %r
}
define { half, i128 } @passing(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i128 %x, <3 x half> %h) {
  %lane = extractelement <3 x half> %h, i32 2
  %sum = fadd half %lane, 0xH3C00
  %third = udiv i128 %x, 1000000007
  %one = insertvalue { half, i128 } poison, half %sum, 0
  %two = insertvalue { half, i128 } %one, i128 %third, 1
  ret { half, i128 } %two
}
define <2 x double> @memory(ptr captures(none) %p, <2 x i1> %m) memory(argmem: read) {
  %q = getelementptr inbounds nuw i8, ptr %p, i64 8
  %v = call <2 x double> @llvm.masked.load.v2f64.p0(ptr align 8 %q, <2 x i1> %m,
      <2 x double> zeroinitializer)
  %r = call <2 x double> @llvm.floor.v2f64(<2 x double> %v)
  ret <2 x double> %r
}
"""


def installed(version):
    require(f"llc-{version}")
    return f"llc-{version}"


def verdicts(text, command, target="sse2"):
    options = dagsim.Options(dagsim.TargetFlags(features=(target,)), llc=command)
    checks = dagsim.check_module(dagsim.parse_module(text), options, inputs=256)
    return [checked.verdict for checked in checks]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("target", ["sse2", "neon"])
def test_each_version_reads_the_ir_and_raises_no_false_alarm(version, target):
    found = verdicts(VARIED, installed(version), target)
    assert [(each.verdict, each.reason) for each in found] == [("pass", None)] * 3


def test_a_missing_symbol_is_named():
    text = """declare void @llvm.trap()
    define void @f() {
      call void @llvm.trap()
      ret void
    }"""
    [verdict] = verdicts(text, f"{installed(22)} -trap-func=give_up")
    assert verdict.verdict == "unsupported" and "`give_up`" in verdict.reason


def test_an_intrinsic_that_llc_does_not_know_is_no_mismatch():
    text = """define i8 @f(i8 %a) {
      %r = call i8 @llvm.scmp.i8.i8(i8 %a, i8 5)
      ret i8 %r
    }"""
    [verdict] = verdicts(text, installed(16))
    assert verdict.verdict == "unsupported" and "llvm.scmp" in verdict.reason


@pytest.mark.parametrize("target", ["sse2", "neon"])
def test_a_function_with_no_code_is_only_inconclusive(target, tmp_path, capsys):
    (tmp_path / "f.ll").write_text("define i32 @f(i32 %a) { unreachable }")
    main(["check", str(tmp_path / "f.ll"), "--llc", installed(22), f"--mattr={target}"])
    assert "inconclusive: every input is skipped" in capsys.readouterr().out


def test_the_caller_may_write_all_of_its_result():
    text = "define void @f(ptr %p, <3 x i32> %a) {\n store <3 x i32> %a, ptr %p\n ret void\n}"
    assert verdicts(text, f"{installed(22)} -O0", "neon")[0].verdict == "pass"


def test_double_rounding_is_found_on_every_seed():
    text = """define <2 x float> @f(<2 x i64> %a) {
      %double = sitofp <2 x i64> %a to <2 x double>
      %r = fptrunc <2 x double> %double to <2 x float>
      ret <2 x float> %r
    }"""
    twice = dagsim.parse_module(text)
    program = Compiler(twice, dagsim.Options()).program(twice.functions["f"])
    once = dagsim.parse_module(text.replace("fptrunc <2 x double> %double", "sitofp <2 x i64> %a"))
    found = (
        check_function(once, once.functions["f"], program, inputs=256, seed=seed)
        for seed in range(10)
    )
    assert {each.verdict for each in found} == {"mismatch"}


@pytest.fixture
def unreliable(tmp_path):
    """An llc that dies on a subtraction, and hangs on a multiplication."""
    script = tmp_path / "an llc.py"
    script.write_text(
        "import os, subprocess, sys, time\n"
        "text = sys.stdin.read()\n"
        "if ' sub ' in text: os.kill(os.getpid(), 9)\n"
        "if ' mul ' in text: time.sleep(60)\n"
        f"subprocess.run([{installed(22)!r}, *sys.argv[2:]], input=text.encode())\n"
    )
    launcher = tmp_path / "llc"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(script)])} - "$@"\n')
    launcher.chmod(0o755)
    return str(launcher)


def functions(*opcodes):
    template = "define i8 @f{0}(i8 %a) {{\n %b = xor i8 %a, 5\n %r = {0} i8 %b, 3\n ret i8 %r\n}}\n"
    return "".join(map(template.format, opcodes))


def test_a_crash_or_hang_is_reported_and_the_rest_go_on(unreliable, tmp_path, capsys, monkeypatch):
    (tmp_path / "f.ll").write_text(functions("sub", "add"))
    assert main(["check", str(tmp_path / "f.ll"), "--llc", unreliable, "--json"]) == 2
    crash, fine = map(json.loads, capsys.readouterr().out.splitlines())
    assert (crash["verdict"], fine["verdict"]) == ("error", "pass")
    assert "crashes" in crash["reason"]
    monkeypatch.setattr(process, "TIMEOUT_SECONDS", 0.2)
    assert "hangs" in verdicts(functions("mul"), unreliable)[0].reason


def test_a_crash_is_reduced(unreliable):
    module = dagsim.parse_module(functions("sub"))
    verdict, text = dagsim.reduce_function(module, dagsim.Options(llc=unreliable), inputs=16)
    assert verdict.verdict == "error" and " sub " in text and " xor " not in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--llc", "no-such-llc; true"], "cannot run no-such-llc;"),
        (["--llc", "'"], "cannot read the command"),
        (["--llc", "true"], "names no version"),
        (["--object", __file__], "is not an ELF object"),
        (["--disable-rule", "absorb", "--llc", "llc"], "rules cannot change"),
        (["--engine", "native", "--mattr=neon"], "native execution needs"),
    ],
)
def test_bad_flags(flags, message, capsys):
    assert main(["check", str(EXAMPLES / "known-zero.ll"), *flags]) == 2
    assert message in "".join(capsys.readouterr())


def test_a_nan_that_the_x87_stack_quietens_is_no_mismatch():
    text = "define <3 x double> @third(<3 x double> %a) {\n  ret <3 x double> %a\n}"
    assert [each.verdict for each in verdicts(text, installed(22))] == ["pass"]


@pytest.mark.parametrize("path", sorted((EXAMPLES / "llc-22").glob("*.ll")), ids=lambda x: x.stem)
def test_the_kept_findings_repeat_with_llc_and_not_with_dagsim(path, monkeypatch, capsys):
    monkeypatch.chdir(EXAMPLES.parent)
    _, _, *words = shlex.split(path.read_text().splitlines()[1])
    assert main([word for word in words if not word.startswith("--llc")]) == 0
    installed(22)
    capsys.readouterr()
    main([*words, "--json"])
    verdict = json.loads(capsys.readouterr().out)["verdict"]
    assert verdict == ("error" if path.stem.startswith("crash") else "mismatch")
