"""`compare` with two sources of code."""

import json
from pathlib import Path

import pytest

import dagsim
from tests.needs import needs

pytestmark = needs("llvm-mc-22", "llvm-mca-22")
ROOT = Path(__file__).parents[3]

IR = """
define <4 x i32> @first(<4 x i32> %a) {
  %r = and <4 x i32> %a, splat (i32 7)
  ret <4 x i32> %r
}
define <4 x i32> @second(<4 x i32> %a) {
  %r = xor <4 x i32> %a, splat (i32 9)
  ret <4 x i32> %r
}
define <4 x i32> @caller(<4 x i32> %a) {
  %r = call <4 x i32> @second(<4 x i32> %a)
  ret <4 x i32> %r
}
"""
OLD = """
.section .rodata.cst16,"aM",@progbits,16
.p2align 4
.L7: .fill 4, 4, 7
.L9: .fill 4, 4, 9
.text
first: pand .L7(%rip), %xmm0
  ret
second: pxor .L9(%rip), %xmm0
  ret
caller: jmp second
"""


@pytest.fixture
def compare(cli, file):
    def run(new, *flags):
        sides = ["--asm", file(OLD, "old.s"), "--asm", file(new, "new.s")]
        return cli("compare", file(IR), *sides, "--inputs=64", "--no-prove", *flags)[:2]

    return run


def test_code_and_constants_that_only_moved_have_not_changed(compare):
    new = OLD.replace(".L9:", ".fill 16\n.L9:").replace("  ret", "  movaps %xmm0, %xmm0\n  ret", 1)
    status, output = compare(new, "--json")
    [found] = map(json.loads, output.splitlines())
    assert (status, found["function"], found["outcome"]) == (0, "first", "dearer")
    assert [found[side]["verdict"] for side in ("old", "new")] == ["pass", "pass"]
    assert [found[side]["instructions"] for side in ("old", "new")] == [2, 3]
    assert compare(OLD) == (0, "0 of 3 functions changed.\n")


def test_a_wrong_constant_changes_its_user_and_the_callers(compare):
    status, output = compare(OLD.replace("4, 9", "4, 8"))
    assert status == 1 and "@first" not in output
    assert "New code is wrong in @second, @caller." in output and "Old code" not in output
    assert "dagsim run" in output and "They differ in a constant" in output


def test_a_function_that_one_side_lacks_is_not_passed_over(compare):
    status, output = compare(OLD.replace("first:", "other:"))
    assert status == 2 and "has no function `first`" in output


def test_one_file_stands_beside_dagsim(cli, file):
    _, output, _ = cli("compare", file(IR), "--asm", file(OLD, "f.s"), "--json", "--inputs=8")
    assert json.loads(output.splitlines()[0])["old"]["source"] == "dagsim"


@needs("llc-22")
def test_the_order_of_the_flags_tells_old_from_new(cli, file):
    text = file(OLD.replace("4, 7", "4, 6"), "f.s")
    for flags, wrong in (
        (["--asm", text, "--llc=llc-22"], "Old"),
        (["--llc=llc-22", "--asm", text], "New"),
    ):
        status, output, _ = cli("compare", file(IR), *flags, "--inputs=16", "--function=first")
        assert status == 1 and f"{wrong} code is wrong in @first" in output
    assert cli("compare", file(IR), *["--llc=llc-22"] * 3)[0] == 2
    assert "unknown flag" in cli("compare", file(IR), "--asm", text, "--asm", text, "-oops")[2]


@needs("llc-16", "llc-22")
def test_two_llcs_from_python():
    module = dagsim.read_module(ROOT / "examples/llc-22/unaligned-rint.ll")
    old, new = (
        dagsim.Options(dagsim.TargetFlags(features="sse4.1"), llc=f"llc-{n}") for n in (16, 22)
    )
    verdicts = {
        (each.old.verdict.verdict, each.new.verdict.verdict)
        for each in dagsim.compare_sources(module, old, new, inputs=256)
    }
    assert ("pass", "mismatch") in verdicts
    assert not list(dagsim.compare_sources(module, new, new))
