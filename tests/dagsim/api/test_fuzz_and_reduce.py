"""`dagsim fuzz` and `dagsim reduce`."""

import json
import re
import shlex
from pathlib import Path

import pytest

import dagsim
from dagsim.cli import main
from dagsim.targets import ALL_TARGETS, flags_of

UNSOUND = ["--mattr=avx", "--unsound=blend-zero-known-bits"]
PADDED = """
define <8 x i16> @right(<8 x i16> %a) {
  ret <8 x i16> %a
}
define <8 x i16> @wrong(<4 x float> %a, <4 x float> %b, <8 x i16> %c) {
  %sum = fadd nsz <4 x float> %a, %b
  %narrow = fptoui <4 x float> %sum to <4 x i16>
  %wide = zext <4 x i16> %narrow to <4 x i32>
  %halves = bitcast <4 x i32> %wide to <8 x i16>
  %blend = shufflevector <8 x i16> %halves, <8 x i16> zeroinitializer,
      <8 x i32> <i32 0, i32 9, i32 2, i32 11, i32 4, i32 13, i32 6, i32 15>
  %r = xor <8 x i16> %blend, %c
  ret <8 x i16> %r
}
"""


def assert_is_small_and_repeats(file):
    text = Path(file).read_text()
    assert len(re.findall(r"^  \S", text, re.MULTILINE)) <= 6
    assert "<-- wrong" in text and "retq" in text
    commands = re.findall(r"^;   dagsim (.*)", text, re.MULTILINE)
    assert [main(shlex.split(command)) for command in commands] == [1, 1]


def test_reduce_prints_a_report_that_repeats(tmp_path):
    (tmp_path / "in.ll").write_text(PADDED)
    out = tmp_path / "out file.ll"
    assert main(["reduce", str(tmp_path / "in.ll"), *UNSOUND, "-o", str(out)]) == 1
    assert_is_small_and_repeats(out)
    assert not re.search("fadd|@right", out.read_text())


def test_reduce_needs_a_mismatch(tmp_path, capsys):
    (tmp_path / "in.ll").write_text(PADDED)
    assert main(["reduce", str(tmp_path / "in.ll"), "--mattr=avx"]) == 2
    assert "no mismatch" in capsys.readouterr().err


@pytest.mark.parametrize("target", ALL_TARGETS)
def test_a_short_campaign_finds_nothing(target, tmp_path, capsys):
    flags = [
        "--mattr=" + ",".join(flags_of(target).features),
        f"--seed={ALL_TARGETS.index(target)}",
        f"--out={tmp_path}",
    ]
    assert main(["fuzz", "--count=12", "--json", *flags]) == 0
    totals = json.loads(capsys.readouterr().out)
    assert (totals["functions"], totals["mismatches"], totals["errors"]) == (12, 0, 0)
    assert totals["unsupported"] + totals["inconclusive"] < 5


def test_an_unsound_rule_is_found_and_saved_at_once(tmp_path):
    options = dagsim.Options(
        dagsim.TargetFlags(features=("avx",)), unsound_rules=("blend-zero-known-bits",)
    )
    found = next(
        each for each in dagsim.fuzz(options, count=2000, seed=3, out=tmp_path) if each.file
    )
    assert found.verdict.verdict == "mismatch"
    assert_is_small_and_repeats(found.file)


def test_jobs_do_not_change_the_results(tmp_path):
    alone, together = (list(dagsim.fuzz(count=8, jobs=jobs, out=tmp_path)) for jobs in (1, 2))
    assert alone == together


def test_a_time_limit_ends_an_endless_campaign(tmp_path):
    assert len(list(dagsim.fuzz(seconds=0, out=tmp_path))) == 1
