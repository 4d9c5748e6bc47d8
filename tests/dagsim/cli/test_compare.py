"""`compare`, against real llc and llvm-mca."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from dagsim.cli import main
from difftest.compare.listings import Listing
from tests.needs import needs

ROOT = Path(__file__).parents[3]
SOURCE = """
define <4 x i32> @same(<4 x i32> %a, <4 x i32> %b) {
  %r = add <4 x i32> %a, %b
  ret <4 x i32> %r
}
define internal <4 x i32> @"short <b>"(<4 x i32> %a, <4 x i32> %b) {
  %r = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 1, i32 4, i32 2, i32 6>
  ret <4 x i32> %r
}
declare void @elsewhere()
define void @calls() {
  call void @elsewhere()
  ret void
}
"""


def compare(tmp_path, capsys, *flags, source=SOURCE):
    (tmp_path / "in.ll").write_text(source)
    status = main(["compare", str(tmp_path / "in.ll"), *flags])
    return status, *capsys.readouterr()


@needs("llc-22")
def test_only_cheaper_code_that_passed_is_listed(tmp_path, capsys):
    status, out, _ = compare(tmp_path, capsys, "--llc=llc-22", "--mattr=avx")
    columns, missed = out.split("Missed by llc")
    assert status == 0
    assert columns.count("vpaddd %xmm1, %xmm0, %xmm0") == 2
    assert '@"short <b>": 3 instructions' in missed
    assert "@same" not in missed and "@calls" not in missed


@needs("llc-22")
@pytest.mark.parametrize("target", ["sse2", "xop", "neon"])
def test_json_has_both_costs(tmp_path, capsys, target):
    _, out, _ = compare(tmp_path, capsys, f"--mattr={target}", "--json")
    same, _, calls = map(json.loads, out.splitlines())
    assert (same["outcome"], calls["outcome"]) == ("equal", "unranked")
    assert same["dagsim"]["instructions"] == same["llc"]["instructions"] == 2
    assert same["dagsim"]["cycles"] == same["llc"]["cycles"] > 0


@needs("llc-22")
def test_wrong_code_is_not_a_missed_optimisation(capsys):
    flags = ["--llc=llc-22", "--mattr=avx", "--unsound=blend-zero-known-bits"]
    status = main(["compare", str(ROOT / "examples/known-zero.ll"), *flags])
    columns, _, missed = capsys.readouterr().out.partition("Missed by llc")
    [wrong] = [line for line in columns.splitlines() if "but check says mismatch" in line]
    assert status == 1
    assert wrong.split()[0] not in missed


@needs("llc-22")
def test_a_function_that_fails_does_not_stop_the_others(tmp_path, capsys):
    source = SOURCE + "define fp128 @wide(fp128 %x) {\n  %r = fadd fp128 %x, %x\n  ret fp128 %r\n}"
    status, out, err = compare(tmp_path, capsys, source=source)
    assert status == 2
    assert "@wide" in err and "@same on sse2" in out


def test_a_missing_llc_is_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    status, _, err = compare(tmp_path, capsys)
    assert (status, "there is no llc on PATH" in err) == (2, True)


@pytest.mark.parametrize(
    ("text", "runs_once"),
    [
        ("\tje .LBB0_2\n\tincl %eax\n.LBB0_2:\n\tretq", True),
        (".LBB0_1:\n\tdecl %eax\n\tjne .LBB0_1\n\tretq", False),
        ("\tjmp floorf@PLT # TAILCALL", False),
        ("\tbl floorf", False),
        ("\tbsl v0.16b, v1.16b, v2.16b\n\tret", True),
    ],
)
def test_loops_and_calls_are_told_from_plain_code(text, runs_once):
    assert Listing.of(text).runs_once is runs_once


@needs("llc-22")
def test_the_benchmark_runs_on_any_folder(tmp_path):
    (tmp_path / "in.ll").write_text(SOURCE)
    script = "import performance as p; p.MANY_INPUTS = 5000; p.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, tmp_path, "--targets", "neon", "--repeats", "1"],
        cwd=ROOT / "benchmarks",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1].split()[:3] == ["neon", "3", "0"]
    assert "2 functions" in done.stdout and "5,000 inputs" in done.stdout
