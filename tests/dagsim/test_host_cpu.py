"""`--mcpu=native`, on this host and on hosts that are described to the detector."""

import json
import platform
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import archspec.cpu
import pytest

from dagsim import TargetFlags, host_cpu
from tests.needs import needs

KNOWN_ZERO = Path(__file__).parents[2] / "examples/known-zero.ll"
ADD = """define <8 x i32> @add(<8 x i32> %a, <8 x i32> %b) #0 {
  %r = add <8 x i32> %a, %b
  ret <8 x i32> %r
}
"""


@pytest.fixture
def pretend(monkeypatch):
    def to_be(name, *features):
        monkeypatch.setattr(archspec.cpu, "host", lambda: archspec.cpu.TARGETS[name])
        found = SimpleNamespace(features=set(features))
        monkeypatch.setattr(archspec.cpu.detect, "detected_info", lambda: found)
        host_cpu._detected.cache_clear()

    yield to_be
    host_cpu._detected.cache_clear()


@pytest.mark.parametrize(
    ("model", "cpu"),
    [("haswell", "haswell"), ("zen3", "znver3"), ("nehalem", "nehalem"), ("m1", "apple-m1")],
)
def test_it_is_the_processor_of_the_host(pretend, check, model, cpu):
    pretend(model)
    assert host_cpu.without_native(TargetFlags(cpu="native")).cpu == cpu
    status, verdict = check(ADD, "--mcpu=native")
    assert status == 0 and verdict["target"] == check(ADD, f"--mcpu={cpu}")[1]["target"]


@pytest.mark.parametrize("described", [["sapphirerapids"], ["skylake", "avx512f"]])
def test_avx512_is_used_unless_it_is_turned_off(pretend, check, described):
    pretend(*described)
    status, verdict = check(ADD, "--mcpu=native")
    assert (status, verdict["verdict"], verdict["target"]) == (0, "pass", "avx512")
    status, verdict = check(ADD, "--mcpu=native", "--mattr=-avx512f")
    assert status == 0 and verdict["target"].startswith("avx2")


def test_its_features_reach_a_function_with_a_processor_of_its_own(pretend, cli, file):
    pretend("haswell")
    path = file(ADD + 'attributes #0 = { "target-cpu"="x86-64" }')
    assert "ymm" in cli("compile", path, "--mcpu=native")[1]
    assert "ymm" not in cli("compile", path, "--mcpu=native", "--mattr=-avx")[1]


def test_another_architecture_is_refused(pretend, cli, file):
    pretend("haswell")
    status, _, errors = cli("compile", file(ADD), "--mcpu=native", "--mtriple=aarch64")
    assert status == 2 and "x86_64 processor here" in errors


def test_a_printed_command_works_on_another_host(pretend, cli):
    pretend("sandybridge")
    flags = [KNOWN_ZERO, "--mcpu=native", "--unsound=blend-zero-known-bits"]
    command = re.search(r"dagsim (run .*)", cli("check", *flags)[1])[1]
    report = cli("reduce", *flags, "--inputs=256")[1]
    assert "--mcpu=sandybridge" in command and "--mcpu=sandybridge" in report
    pretend("m1")
    assert cli(*shlex.split(command))[0] == 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs an x86-64 host")
@pytest.mark.parametrize("llc", [pytest.param(x, marks=needs(x)) for x in ("llc-13", "llc-22")])
@pytest.mark.parametrize("form", ["--llc={} --mcpu=native", "--llc='{} -mcpu=native'"])
def test_llc_and_dagsim_see_the_same_host(cli, file, llc, form):
    words = ["check", file(ADD), "--json", "--inputs=64", "--mattr=-avx512f"]
    ours = json.loads(cli(*words, "--mcpu=native")[1])
    its = json.loads(cli(*words, *shlex.split(form.format(llc)))[1])
    assert (its["verdict"], its["target"]) == ("pass", ours["target"])
