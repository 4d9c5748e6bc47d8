"""`triage`, on faults of released versions. Each test and driver that it writes is run."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import dagsim
from difftest.triage import invocation, passes
from difftest.triage.invocation import Invocation
from tests.needs import needs

EXAMPLES = Path(__file__).parents[3] / "examples/llc-22"
pytestmark = needs("llc-16", "llc-19", "llc-22", "FileCheck-22")

SWAPPED = """define i1 @f(<4 x i32> %v) {
  %slot = alloca <4 x i32>
  store <4 x i32> %v, ptr %slot
  %w = load <4 x i32>, ptr %slot
  %a = extractelement <4 x i32> %w, i32 3
  %b = extractelement <4 x i32> %w, i32 0
  %c = icmp sgt i32 %a, 11
  %d = icmp sgt i32 %b, 5
  %r = ashr i1 %c, %d
  ret i1 %r
}"""


@pytest.fixture(autouse=True)
def three_versions(monkeypatch):
    monkeypatch.setattr(invocation, "installed", lambda x: [f"{x}-{n}" for n in (22, 19, 16)])


@pytest.fixture
def triage(cli, tmp_path):
    def run(*words):
        status, output, errors = cli(
            "triage", *words, "--json", "--inputs=64", "--out", tmp_path / "out"
        )
        assert output, errors
        return status, json.loads(output)

    return run


@pytest.fixture
def shell(tmp_path):
    """Runs a line among the saved files, with one version's programs under their plain names."""

    def run(line, version):
        folder = Path(os.path.realpath(shutil.which(f"llc-{version}"))).parent
        line = re.sub(r"\b(FileCheck|clang) ", r"\1-22 ", line.replace("%s", "test.ll"))
        return subprocess.run(
            ["bash", "-o", "pipefail", "-ec", line],
            cwd=tmp_path / "out",
            env=os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )

    return run


def run_line(found):
    return re.match("; RUN: (.*)", found["test"])[1]


def rejects(done):
    return done.returncode == 1 and "error: CHECK" in done.stderr


@needs("clang-22")
def test_a_regression_that_faults(triage, shell):
    status, found = triage(EXAMPLES / "unaligned-rint.ll", "--mattr=sse4.1", "--llc=llc-22")
    assert (status, found["pass"]) == (1, "x86-isel")
    assert (found["versions"]["16"], found["versions"]["22"]) == ("pass", "mismatch")
    assert re.search(r"LLVM version 22\.\d+\.\d+", found["report"])
    assert "dagsim" not in found["report"]
    assert re.search(r"## Where it goes wrong[^#]*It goes wrong at `cvtps2dq \(", found["report"])
    assert rejects(shell(run_line(found), 22)) and shell(run_line(found), 16).returncode == 0
    script = "\n".join(found["driver"]["commands"])
    assert found["driver"]["confirmed"] and shell(script, 22).returncode in (139, -11)
    assert shell(script, 16).stdout == "it returned, as it should\n"


@needs("clang-22", "ld.lld-22", "qemu-aarch64", "/usr/aarch64-linux-gnu/lib/libc.a")
def test_a_fault_of_every_version_on_aarch64(triage, shell):
    _, found = triage(EXAMPLES / "constant-bitcast.ll", "--mattr=neon")
    assert (found["pass"], set(found["versions"].values())) == ("aarch64-isel", {"mismatch"})
    done = shell("\n".join(found["driver"]["commands"]), 22)
    assert done.returncode == 1 and done.stdout in found["report"]
    assert "CHECK-NOT" in found["test"] and rejects(shell(run_line(found), 22))
    # Any other code for the function satisfies the test, and no code does not.
    assert (
        shell(
            run_line(found).replace("< %s", "< <(sed 's/<i24 0/<i24 5/;s/i24 1>/i24 0>/' %s)"), 22
        ).returncode
        == 0
    )
    assert rejects(shell("echo nothing | FileCheck %s", 22))


@needs("opt-16", "opt-19", "opt-22")
def test_the_test_for_a_pipeline_runs_the_guilty_pass_alone(triage, shell, file):
    pipeline = "opt-19 -passes=sroa,vector-combine,early-cse"
    status, found = triage(file(SWAPPED), "--opt", pipeline, "--mattr=avx2")
    assert (status, found["pass"], found["driver"]) == (1, "vector-combine", None)
    assert found["versions"] == {"16": "mismatch", "19": "mismatch", "22": "pass"}
    assert "alloca" not in found["test"] and " -passes=vector-combine " in run_line(found)
    assert rejects(shell(run_line(found), 19)) and shell(run_line(found), 22).returncode == 0
    assert shell(found["command"], 19).returncode == 0


def test_a_crash_from_python():
    module = dagsim.read_module(EXAMPLES / "crash-one-wide-lane.ll")
    options = dagsim.Options(dagsim.TargetFlags(features="sse4.1"), llc="llc-22")
    found = dagsim.triage_function(module, options, inputs=8)
    assert (found.guilty_pass, found.versions[22]) == ("x86-isel", "error")
    assert found.report.startswith("# [x86-isel] Crash")


@pytest.mark.parametrize("version", [16, 22])
@pytest.mark.parametrize("guilty", ["expand-reductions", "machine-sink", "greedy"])
def test_passes_before_and_after_instruction_selection(guilty, version):
    """No release has a known fault in these, so llc's own log says when the fault shows."""
    text = """define i32 @f(<2 x i32> %a) {
      %r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %a)
      ret i32 %r
    }
    declare i32 @llvm.vector.reduce.add.v2i32(<2 x i32>)"""
    run = Invocation("llc", (f"llc-{version}",), ("-mtriple=x86_64",), text)

    def fails(*flags):
        if guilty == "greedy":
            return "(greedy)" in run.log(*flags, "-print-after-all")
        return bool(re.search(r"BISECT: running .*(?i:machine.*sink)", run.log(*flags)))

    def is_wrong(dump):
        return guilty == "expand-reductions" and "= call" not in dump

    assert passes.guilty_in_llc(run, is_wrong, fails).name == guilty


def test_with_nothing_wrong_it_names_the_versions_that_are(cli, tmp_path):
    words = ["triage", EXAMPLES / "unaligned-rint.ll", "--mattr=sse4.1", "--inputs=64"]
    status, _, errors = cli(*words, "--llc=llc-16")
    assert status == 2 and "nothing to triage" in errors and "llc-22" in errors
    (tmp_path / "notes").touch()
    assert "is in use" in cli(*words, "--out", tmp_path)[2]
