"""A command that checked nothing does not succeed, and none loses the user's work."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import dagsim
from dagsim.cli.common.status import status_of
from difftest.findings import Verdict

SAME = "define i8 @f(i8 %a) {\n  ret i8 %a\n}\n"
ENDLESS = """define i8 @f() {
  br label %again
again:
  br label %again
}
"""
LAST_BYTE = """define i8 @f(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 200002
  %r = load i8, ptr %q
  ret i8 %r
}
"""
KNOWN_ZERO = Path(__file__).parents[3] / "examples" / "known-zero.ll"
UNSOUND = ["--mattr=avx", "--unsound=blend-zero-known-bits"]


def test_inconclusive_succeeds_only_if_any_result_is_right(check):
    status, found = check(ENDLESS)
    assert (status, found["verdict"]) == (2, "inconclusive")
    assert status_of(Verdict("f", "sse2", "inconclusive", allows_anything=True)) == 0


def test_a_run_that_does_not_end_compares_nothing(cli, file):
    status, _, errors = cli("run", file(ENDLESS))
    assert status == 2 and "nothing was compared" in errors


def test_any_result_is_right_for_a_run_with_undefined_behaviour(cli, file):
    text = SAME.replace("  ret i8 %a", "  %r = udiv i8 1, %a\n  ret i8 %r")
    status, output, _ = cli("run", file(text), "--arg=i8 0")
    assert status == 0 and "Nothing is compared" in output


@pytest.mark.parametrize("command", ["check", "compile", "opt", "cost", "dump", "run"])
def test_an_empty_pipe_is_an_error(cli, monkeypatch, command):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    status, _, errors = cli(command)
    assert status == 2 and "<stdin> is empty" in errors


def test_check_needs_a_function_and_no_empty_file(cli, file):
    declares, defines = file("declare void @g()", "declares.ll"), file(SAME)
    assert "no function is defined" in cli("check", declares)[2]
    runs = ([declares], [declares, defines], [file("", "empty.ll"), defines])
    assert [cli("check", *files)[0] for files in runs] == [2, 0, 2]


@pytest.mark.parametrize(
    ("text", "passes", "cause"),
    [
        (SAME, "", "without a pass"),
        (SAME, "verify", "without a pass"),
        ("declare void @g()", "dce", "defines no function"),
        (ENDLESS, "dce", "verified 0 of 1"),
    ],
)
def test_verifying_nothing_is_an_error(cli, file, text, passes, cause):
    output = file("old", "out.ll")
    status, _, errors = cli("opt", file(text), f"--passes={passes}", "--verify", "-o", output)
    assert status == 2 and cause in errors and output.read_text() == "old"


def test_a_campaign_that_checks_nothing_is_an_error(cli, monkeypatch):
    monkeypatch.setattr("dagsim.api.hunting.batches.random_function", lambda *_: ENDLESS)
    status, _, errors = cli("fuzz", "--count=1")
    assert status == 2 and "no function was checked" in errors


@pytest.mark.parametrize("command", ["check", "compile", "run", "reduce", "dump", "explore"])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_results_do_not_replace_the_input(cli, file, tmp_path, command, link):
    source = output = file(SAME)
    if link:
        link(source, output := tmp_path / "other")
    status, _, errors = cli(command, source, "-o", output)
    assert status == 2 and "would overwrite" in errors and source.read_text() == SAME


def test_nor_do_they_replace_an_object_or_a_buffer(cli, file):
    other = file("00", "other")
    for flag in (f"--object={other}", f"--buffer=p=@{other}"):
        assert "would overwrite" in cli("run", file(SAME), flag, "-o", other)[2]


def test_opt_works_in_place(cli, file):
    path = file(SAME.replace("  ret", "  %dead = add i8 %a, 1\n  ret"))
    assert cli("opt", path, "--passes=dce", "-o", path)[0] == 0
    assert path.read_text().split() == SAME.split()


@pytest.fixture
def fuzz_once(cli, monkeypatch):
    text = KNOWN_ZERO.read_text().replace("@from_floats", "@f")
    monkeypatch.setattr("dagsim.api.hunting.batches.random_function", lambda *_: text)
    return lambda out: cli("fuzz", "--count=1", "--out", out, *UNSOUND)


def test_a_later_campaign_keeps_earlier_findings(fuzz_once, tmp_path):
    assert fuzz_once(tmp_path)[0] == fuzz_once(tmp_path)[0] == 1
    [first] = tmp_path.glob("*.ll")
    first.write_text("; My notes.\n")
    status, output, _ = fuzz_once(tmp_path)
    [second] = set(tmp_path.glob("*.ll")) - {first}
    assert status == 1 and first.read_text() == "; My notes.\n"
    assert str(second) in output and str(second) in second.read_text()


def test_a_finding_that_cannot_be_saved_is_shown(fuzz_once, file):
    status, _, errors = fuzz_once(file("", "not a folder"))
    assert status == 1 and "cannot write" in errors and "<-- wrong" in errors


def in_process(*words, **streams):
    return subprocess.run([sys.executable, "-m", "dagsim", *words], text=True, **streams)


def test_results_do_not_replace_redirected_input(file):
    with open(path := file(SAME)) as source:
        assert in_process("compile", "-o", path, stdin=source).returncode == 2
    assert path.read_text() == SAME


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_no_fault_in_dagsim(cli, file):
    assert cli("compile", file(SAME), "-o", "/dev/full")[0] == 2
    with open("/dev/full", "w") as full:
        done = in_process("check", file(SAME), stdout=full, stderr=subprocess.PIPE)
        assert done.returncode == 2
        assert (
            done.stderr == "dagsim: error: cannot write standard output: No space left on device\n"
        )
        assert in_process("compile", file(SAME), stdout=full, stderr=full).returncode == 2


def test_a_long_buffer_can_be_given(cli, file):
    notation = "00+abcd*100000+07+2a"
    for buffer in (notation, f"@{file(notation + os.linesep, 'bytes')}"):
        output = cli("run", file(LAST_BYTE), "--arg=ptr @p", f"--buffer=p={buffer}", "--json")[1]
        assert json.loads(output)["got"] == [42]
    assert "64 MiB" in cli("run", file(LAST_BYTE), "--buffer=p=00*99999999999")[2]


def test_python_refuses_to_verify_without_passes():
    with pytest.raises(dagsim.InputError, match="nothing to verify"):
        dagsim.optimize_module(dagsim.parse_module(SAME), verify=True)
