"""`dagsim lit`, with the real llc and opt."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import dagsim
from dagsim.sources.llc import LlcSource
from difftest.llvm import process
from tests.needs import needs

pytestmark = needs("llc-22", "opt-22")

ADD = """define i32 @add(i32 %a, i32 %b) {
  %r = add i32 %a, %b
  ret i32 %r
}
"""
VECTOR = """define <4 x i32> @vector(<4 x i32> %a) {
  %r = mul <4 x i32> %a, <i32 3, i32 5, i32 7, i32 9>
  ret <4 x i32> %r
}
"""
LLC = "; RUN: llc < %s -mtriple=x86_64--"


@pytest.fixture
def lit(cli, file):
    """The exit status, and the lines of JSON."""

    def run(text, *flags, llvm=22, proves=False):
        flags += ("--no-prove",) * (not proves)
        status, output, _ = cli(
            "lit", file(text), f"--llvm={llvm}", "--json", "--inputs=32", *flags
        )
        return status, [json.loads(line) for line in output.splitlines()]

    return run


@pytest.fixture
def build(tmp_path):
    """A folder in which a program is LLVM 22's, with its input put through some shell first."""

    def make(**filters):
        (folder := tmp_path / "build" / "bin").mkdir(parents=True)
        for name, shell in filters.items():
            (folder / name).write_text(
                f'#!/bin/sh\nir=$(cat)\n{shell}\necho "$ir" | {name}-22 "$@"\n'
            )
            (folder / name).chmod(0o755)
        return folder

    return make


WRONG = """ir=$(echo "$ir" | sed 's/= add/= sub/')"""


def rows(lines, *keys):
    return [tuple(line.get(key) for key in keys) for line in lines]


def test_each_line_has_its_own_flags_and_the_same_code_is_checked_once(lit):
    text = (
        f"; NOTE\n{LLC}\n{LLC} \\\n; RUN: -mattr=+avx2\n; RUN: opt -S -O1 %s\n; RUN: opt -O2 %s\n"
    )
    status, lines = lit(text + ADD + VECTOR)
    assert status == 0 and {line["verdict"] for line in lines} == {"pass"}
    assert rows(lines, "run", "function", "target", "reused") == [
        (2, "add", "sse2", None),
        (2, "vector", "sse2", None),
        (3, "add", "avx2", True),
        (3, "vector", "avx2", None),
        (5, "add", "ir", None),
        (5, "vector", "ir", None),
        (6, "add", "ir", True),
        (6, "vector", "ir", True),
    ]


def test_a_proof_is_tried_unless_it_is_turned_off(lit):
    assert [lit(f"{LLC}\n{ADD}", proves=x)[1][0]["proved"] for x in (True, False)] == [True, False]


def test_code_that_differs_only_in_a_constant_is_checked_again(lit, build):
    folder = build(llc="""case "$*" in *-O3*) ir=$(echo "$ir" | sed 's/i32 7/i32 6/');; esac""")
    _, lines = lit(f"{LLC}\n{LLC} -O3\n{ADD}{VECTOR}", llvm=folder)
    assert [line["verdict"] for line in lines] == ["pass", "pass", "pass", "mismatch"]


@pytest.mark.parametrize(
    "line",
    [
        "llc %s -mtriple=aarch64",
        "opt -passes=instsimplify %s",
        "sed s/%%r/%%q/ %s | llc -mtriple=x86_64",
        "split-file %s %t; llc -mtriple=arm64-apple-ios %t/a.ll",
    ],
)
def test_a_mismatch_can_be_repeated(lit, build, line):
    folder = build(llc=WRONG, opt=WRONG)
    status, [wrong, right] = lit(f"; RUN: {line}\n;--- a.ll\n{ADD}{VECTOR}", llvm=folder.parent)
    assert (status, wrong["verdict"], right["verdict"]) == (1, "mismatch", "pass")
    command = wrong["repeat"].replace("dagsim run", f"{sys.executable} -m dagsim run")
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == 1 and "Mismatch: lane 0" in done.stdout


def test_each_program_of_a_pipe_answers_for_itself(lit, build):
    folder = build(llc="", opt=WRONG)
    _, lines = lit(f"; RUN: opt -passes=dce %s | llc -mtriple=x86_64\n{ADD}", llvm=folder)
    found = [(Path(x["source"].split()[0]).name, x["run"], x["verdict"]) for x in lines]
    assert found == [("opt", 1, "mismatch"), ("llc", 1, "pass")]


@pytest.mark.parametrize(
    ("action", "why"), [("kill -SEGV $$", "crashes"), ("exec sleep 9", "hangs")]
)
def test_a_crash_or_a_hang_stops_one_function(lit, build, monkeypatch, action, why):
    if why == "hangs":
        real = subprocess.run

        def impatient(words, input, timeout, **settings):
            return real(
                words, input=input, timeout=0.2 if b"@add" in input else timeout, **settings
            )

        monkeypatch.setattr(process.subprocess, "run", impatient)
    folder = build(llc=f'case "$ir" in *@add*) {action};; esac')
    status, [bad, good] = lit(f"{LLC}\n{ADD}{VECTOR}", llvm=folder)
    assert (status, bad["verdict"], good["verdict"]) == (2, "error", "pass") and why in bad[
        "reason"
    ]


def test_a_missing_program_or_a_bad_flag_stops_one_line(lit, build):
    text = f"; RUN: opt -O1 %s\n{LLC} -no-such\n; RUN: not llc %s\n{LLC} -march=x86\n{LLC}\n{ADD}"
    status, lines = lit(text, llvm=build(llc=""))
    assert status == 2 and rows(lines, "function", "verdict") == [
        ("add", "error"),
        ("add", "unsupported"),
        (None, "unsupported"),
        ("add", "unsupported"),
        ("add", "pass"),
    ]
    for line, why in zip(lines, ["no such program", "-no-such", "expected to fail", "x86--"]):
        assert why in line["reason"]


def test_a_test_runs_nothing_else_and_writes_nothing(lit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = "opt %s -passes=lowertypetests -lowertypetests-summary-action=export"
    text = f"""; RUN: touch {tmp_path}/a; llc %s -o {tmp_path}/b > c
        ; RUN: llc %s -mtriple=x86_64 -mcpu='$(touch d)' -pass-remarks-output={tmp_path}/e
        ; RUN: {summary} -lowertypetests-write-summary={tmp_path}/f
        ; RUN: {summary} -lowertypetests-write-summary=g
        """
    _, lines = lit(text + ADD)
    assert [line["verdict"] for line in lines] == ["pass", "unsupported", "unsupported", "pass"]
    assert [path.name for path in tmp_path.iterdir()] == ["in.ll"]


def test_the_triple_comes_from_the_flags_or_the_file_or_the_build(lit, build):
    folder = build(
        llc="""case "$*" in *version*) llc-22 --version | sed s/x86_64-/aarch64-/; exit;; esac"""
    )
    text = f"; RUN: llc %s\n{ADD}"
    assert rows(lit(text, llvm=folder)[1], "target") == [("neon",)]
    text += 'target triple = "x86_64-linux"\n'
    assert rows(lit(text, llvm=folder)[1], "target") == [("sse2",)]
    assert rows(lit(text, "--mattr=avx")[1], "target") == [("avx",)]


def test_a_folder_and_its_table(cli, file, tmp_path):
    (tmp_path / "Inputs").mkdir()
    file(f"{LLC}\n{ADD}", "Inputs/skipped.ll")
    file(f"{LLC}\r\n; RUN: FileCheck %s\r\n{ADD}".encode("utf-16"), "a.ll")
    file(f"; RUN: llc -mtriple=i686 %s\n{ADD}{VECTOR}", "b.ll")
    file(b"\0\0\0\0\0\1\2", "c.ll")
    file(ADD, "d.ll")
    file(f"{LLC}\n{ADD}junk", "e.ll")
    status, output, _ = cli("lit", tmp_path, "--llvm", 22, "--inputs=8")
    words = " ".join(output.split())
    assert status == 2 and "skipped.ll" not in output
    assert "a.ll:1: llc -mtriple=x86_64--: 1 pass" in words and "llc 1 0 0 3 0" in words
    assert "2 unsupported: the target 'i686'" in words and "1 the file has no RUN line" in words
    assert "binary file" in words and "e.ll:6:1: expected LLVM IR" in words
    status, output, _ = cli("lit", tmp_path / "a.ll", "--llvm", 22, "--inputs=8")
    assert status == 0 and "llc 1 0 0 0 0 1" in " ".join(output.split())
    assert "would overwrite" in cli("lit", tmp_path, "--inputs=8", "-o", tmp_path / "a.ll")[2]


@pytest.mark.parametrize(
    ("flags", "why"),
    [
        (["--llvm=1"], "neither llc-1 nor opt-1"),
        (["--llvm=no/such"], "'no/such' is neither"),
        (["missing.ll"], "cannot read missing.ll"),
        (["--function=other"], "no RUN line gives a function @other"),
    ],
)
def test_bad_flags(cli, file, flags, why):
    status, _, errors = cli("lit", file(f"{LLC}\n{ADD}"), *flags)
    assert status == 2 and why in errors


def test_results_do_not_depend_on_the_jobs(lit):
    text = f"{LLC}\n{LLC} -O1\n" + "".join(ADD.replace("@add", f"@f{n}") for n in range(34))
    status, lines = lit(text)
    assert rows(lines, "run", "function") == [(x, f"f{n}") for x in (1, 2) for n in range(34)]
    assert lit(text, "--jobs=2") == (status, lines)
    assert rows(lit(text, "--function=f33")[1], "function") == [("f33",)] * 2


@pytest.mark.parametrize("triple", ["x86_64", "aarch64"])
def test_functions_that_are_compiled_together_get_the_code_that_each_gets_alone(
    triple, monkeypatch
):
    variants = (VECTOR.replace("@vector", f"@v{n}").replace("i32 5", f"i32 {n}") for n in range(3))
    module = dagsim.parse_module(ADD.replace("i32", "i128") + "".join(variants))
    functions = list(module.functions.values())
    options = dagsim.Options(dagsim.TargetFlags(triple), llc="llc-22")

    def code(source):
        found = []
        for function in functions:
            file = source.program(function).file
            [symbol] = (each for each in file.symbols if each.name == function.name)
            text = file.sections[symbol.section].data[symbol.offset :][: symbol.size]
            found.append((text, sorted(x.data for x in file.sections.values() if ".cst" in x.name)))
        return found

    alone, together = code(LlcSource(module, options)), LlcSource(module, options)
    together.compile_ahead(functions)
    monkeypatch.setattr(process.subprocess, "run", None)
    assert code(together) == alone and any(pools for _, pools in alone)


def test_globalisel_need_not_manage_the_caller(lit):
    function = """define <7 x i8> @f() {
      ret <7 x i8> <i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7>
    }"""
    assert lit(f"{LLC} -global-isel -global-isel-abort=1\n{function}")[0] == 0


def test_unnamed_and_local_symbols_and_features_of_the_past(lit):
    text = """@0 = internal global i32 0
    @b = internal global i32 0
    define void @1() "target-features"="+sse2,-pcommit" {
      %v = load i32, ptr @0
      store i32 %v, ptr @b
      ret void
    }"""
    status, lines = lit(f"{LLC} -relocation-model=pic\n{text}")
    assert (status, rows(lines, "function", "verdict")) == (0, [("1", "pass")])
