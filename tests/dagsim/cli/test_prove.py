"""Proofs, as the commands and the package report them."""

import json
import shlex

import pytest

import dagsim
from tests.needs import needs

SUM = """
define <4 x i32> @f(<4 x i32> %a, <4 x i32> %b) {
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}
"""
LOOP = """
define i32 @g(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %n, %entry ], [ %half, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %half = lshr i32 %i, 1
  %more = add i32 %count, 1
  %done = icmp eq i32 %half, 0
  br i1 %done, label %end, label %loop
end:
  ret i32 %more
}
"""
ROUNDED_TWICE = """
define <2 x float> @f(<2 x i64> %a, <2 x float> %b) {
  %c = sitofp <2 x i64> %a to <2 x float>
  %r = fneg <2 x float> %c
  ret <2 x float> %r
}
"""
PROTECTED = """
define float @f(float %a) sspreq {
  %r = call float @llvm.floor.f32(float %a)
  ret float %r
}
"""


def verdicts(cli, *words):
    status, output, _ = cli(*words, "--json", "--inputs=8")
    return status, [
        (x["verdict"], x["proved"], x.get("reason")) for x in map(json.loads, output.splitlines())
    ]


def test_check_says_what_is_proved_and_prove_insists(cli, file):
    both = file(SUM + LOOP)
    expected = [("pass", True, None), ("pass", False, "a loop may run for longer than is unrolled")]
    assert verdicts(cli, "check", both) == (0, expected)
    assert verdicts(cli, "prove", both) == (2, expected)
    assert verdicts(cli, "prove", both, "--function=f", "--timeout=30.5") == (0, expected[:1])
    untried = [("pass", False, "no proof was asked for")] * 2
    assert verdicts(cli, "check", both, "--no-prove") == (0, untried)
    lines = cli("check", both, "--inputs=8")[1].splitlines()
    assert lines[0].endswith(", proved") and lines[2] == f"  no proof: {expected[1][2]}"
    assert lines[-1].split() == ["sse2", "2", "0", "0", "0", "0", "1"]


@pytest.mark.parametrize("seconds", ["0", "-1", "soon", "nan", "inf"])
def test_a_timeout_is_a_number_of_seconds(seconds, cli, file):
    status, _, errors = cli("prove", file(SUM), f"--timeout={seconds}")
    assert status == 2 and "is not a number of seconds" in errors


def test_from_python():
    module = dagsim.parse_module(SUM)
    assert [each.verdict.proved for each in dagsim.prove_module(module, inputs=1)] == [True]
    with pytest.raises(dagsim.InputError, match="timeout"):
        dagsim.prove_module(module, timeout=0)


@needs("llc-19")
def test_what_the_solver_finds_is_repeated_and_reduced(cli, file):
    flags = [file(ROUNDED_TWICE), "--mattr=neon", "--llc=llc-19", "--inputs=1"]
    assert cli("check", *flags, "--no-prove")[0] == 0
    status, output, _ = cli("check", *flags)
    assert status == 1 and cli(*shlex.split(output.splitlines()[-1])[1:])[0] == 1
    reduced = cli("reduce", *flags)[1]
    assert "sitofp" in reduced and "= fneg" not in reduced


@needs("llc-22")
def test_a_stack_protector_outlasts_a_routine(cli, file):
    assert verdicts(cli, "prove", file(PROTECTED), "--llc=llc-22") == (0, [("pass", True, None)])
