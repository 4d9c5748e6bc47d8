"""Seeds, aims, resuming and the folder of findings."""

import json
import re
import shlex
import shutil
from pathlib import Path
from random import Random

import pytest

import dagsim
from dag import ops
from dag.rules import Rules
from dagsim.api.hunting import diagnosis, keeper
from dagsim.api.hunting.setups import Setups
from isel import pipeline
from tests.needs import needs

EXAMPLES = Path(dagsim.__file__).parents[1] / "examples"
UNSOUND = ["--mattr=avx", "--unsound=blend-zero-known-bits"]
XOR = """define <4 x i32> @flip(<4 x i32> %a, <4 x i32> %b) {
  %r = xor <4 x i32> %a, %b
  ret <4 x i32> %r
}
"""


def generate(monkeypatch, text):
    monkeypatch.setattr("dagsim.api.hunting.batches.random_function", lambda *_: text)


def totals(output):
    return json.loads(output.splitlines()[-1])


def repeated(cli, path):
    commands = re.findall(r"(?m)^;   dagsim (.*)", path.read_text())
    return [cli(*shlex.split(command))[0] for command in commands]


@pytest.fixture
def logged_llc(file, tmp_path):
    """An llc that notes its flags on each run that compiles, and crashes on `sdiv`."""
    log = tmp_path / "log"
    script = f"""#!/bin/sh
case "$*" in *-filetype=obj*) echo "$@" >> {log};; *) exec llc-22 "$@";; esac
text=$(cat)
case "$text" in *sdiv*) kill -SEGV $$;; esac
printf '%s' "$text" | llc-22 "$@"
"""
    (wrapper := file(script, "wrapper")).chmod(0o755)
    return wrapper, lambda: log.read_text().splitlines()


@needs("llc-22")
def test_llc_gets_many_functions_at_once_and_a_crash_is_bisected(check, logged_llc):
    wrapper, runs = logged_llc
    texts = [XOR.replace("flip", f"f{number}") for number in range(16)]
    assert check("".join(texts), f"--llc={wrapper}", "--no-prove")[0] == 0
    assert len(runs()) == 1
    texts[5] = texts[5].replace("xor", "sdiv")
    _, *found = check("".join(texts), f"--llc={wrapper}", "--no-prove")
    assert [each["verdict"] for each in found] == ["pass"] * 5 + ["error"] + ["pass"] * 10
    assert len(runs()) == 1 + 9


@needs("llc-22")
def test_the_function_that_a_crash_names_is_left_out_without_bisecting(check, logged_llc):
    wrapper, runs = logged_llc
    texts = [XOR.replace("flip", f"f{number}") for number in range(16)]
    texts[5] = (EXAMPLES / "llc-22/crash-one-wide-lane.ll").read_text()
    _, *found = check("".join(texts), f"--llc={wrapper}", "--mattr=sse4.1", "--no-prove")
    assert [each["verdict"] for each in found] == ["pass"] * 5 + ["error"] + ["pass"] * 10
    assert len(runs()) == 3


@needs("llc-22")
def test_a_seed_is_mutated_under_the_flags_of_its_run_line(cli, file, tmp_path, logged_llc):
    wrapper, runs = logged_llc
    seed = file("; RUN: llc < %s -mtriple=aarch64 -O1 | FileCheck %s\n" + XOR, "seed.ll")
    file("not IR", "broken.ll")
    flags = [f"--llc={wrapper}", "--count=6", "--json", "--out", tmp_path / "out"]
    status, output, errors = cli("fuzz", "--from", seed.parent, *flags)
    assert (status, totals(output)["functions"]) == (0, 6) and "broken.ll gives no seed" in errors
    assert "-O1" in runs()[-1] and "-mtriple=aarch64" in runs()[-1]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--from=nowhere.ll"], "cannot read nowhere.ll"),
        (["--from", __file__], "no function to start from"),
        (["--vary=cpu"], "cpus"),
        (["--vary=levels"], "needs --llc"),
        (["--vary=targets", "--mattr=avx"], "cannot be combined"),
        (["--rule=redundant-ab"], "redundant-abs"),
        (["--rule=redundant-abs", "--disable-rule=redundant-abs"], "disabled"),
    ],
)
def test_a_campaign_that_cannot_work_is_refused(cli, flags, cause):
    status, _, errors = cli("fuzz", *flags)
    assert status == 2 and cause in errors


@needs("llc-22")
def test_a_campaign_ranges_over_compilers_and_flags():
    options = dagsim.Options(dagsim.TargetFlags(features="neon"), llc=["llc-22", "llc-22 -O1"])
    setups = Setups(options, ["selectors"])
    drawn = {setups.draw(Random(number)).llc for number in range(40)}
    assert {"llc-22", "llc-22 -O1", "llc-22 -global-isel -global-isel-abort=0"} <= drawn
    setups = Setups(dagsim.Options(), ["targets"])
    assert len({setups.draw(Random(number)).target for number in range(6)}) > 2


def test_a_resumed_campaign_is_the_rest_of_a_whole_one(tmp_path, monkeypatch):
    monkeypatch.setattr("dagsim.api.hunting.planning._BATCH", 3)
    whole = list(dagsim.fuzz(count=26, out=tmp_path / "whole"))
    parts = [
        x for n in (12, 14, 26) for x in dagsim.fuzz(count=n, out=tmp_path / "parts", resume=True)
    ]
    assert parts == whole and not (tmp_path / "whole").exists()
    monkeypatch.setattr("dagsim.api.hunting.planning._STEERED_SHARE", 0)
    unsteered = list(dagsim.fuzz(count=26, out=tmp_path / "whole"))
    assert unsteered[:12] == whole[:12] and unsteered != whole
    [state] = (tmp_path / "parts").iterdir()
    state.write_text('{"done": ')
    with pytest.raises(dagsim.InputError, match="damaged"):
        next(dagsim.fuzz(out=tmp_path / "parts", resume=True))


def test_a_known_fault_is_counted_and_not_studied_again(cli, monkeypatch, tmp_path):
    generate(monkeypatch, (EXAMPLES / "known-zero.ll").read_text().replace("@from_floats", "@f"))
    studied = []
    monkeypatch.setattr(keeper, "cause_of", lambda *x: studied.append(x) or diagnosis.cause_of(*x))
    for seed in (0, 1):
        status, output, _ = cli(
            "fuzz", "--count=2", "--json", f"--seed={seed}", "--out", tmp_path, *UNSOUND
        )
        assert (status, totals(output)["mismatches"], len(studied)) == (1, 2, 1)
    [finding] = tmp_path.glob("*.ll")
    row = f"[{finding.name}]({finding.name}) | 4 | dagsim x86-64 | blend-zero-known-bits |"
    assert row in (tmp_path / "index.md").read_text()
    (tmp_path / "index.md").write_text("Mine.")
    cli("fuzz", "--count=1", "--out", tmp_path, *UNSOUND)
    assert (tmp_path / "index.md").read_text() == "Mine."


@needs("llc-22")
def test_a_finding_of_the_first_release_repeats_and_is_not_saved_again(cli, monkeypatch, tmp_path):
    old = EXAMPLES / "llc-22/unaligned-rint.ll"
    assert "; Cause:" not in old.read_text()
    monkeypatch.chdir(EXAMPLES.parent)
    assert repeated(cli, old) == [1, 1]
    copy = Path(shutil.copy(old, tmp_path))
    generate(monkeypatch, old.read_text())
    options = dagsim.Options(dagsim.TargetFlags(features="sse4.1"), llc="llc-22")
    [found] = dagsim.fuzz(options, count=1, out=tmp_path)
    assert [found.file] == list(tmp_path.rglob("*.ll")) == [copy]
    assert copy.read_text() == old.read_text() and "x86-isel" in (tmp_path / "index.md").read_text()


@needs("llc-22", "opt-22")
def test_each_kept_miscompile_repeats_and_is_in_the_table(cli, monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    files = [x for x in EXAMPLES.glob("*-22/*.ll") if not x.name.startswith("crash-")]
    rows = re.findall(r"(?m)^\| `([\w-]+)` \| (?:llc|opt)", Path("docs/hunting.md").read_text())
    assert sorted(rows) == sorted(each.stem for each in files) != []
    commands = {x.stem: re.findall(r"(?m)^;   dagsim (run .*)", x.read_text())[0] for x in files}
    assert [name for name, x in commands.items() if cli(*shlex.split(x))[0] != 1] == []


def test_aiming_at_a_rule_finds_that_it_is_wrong(cli, monkeypatch, tmp_path):
    rules = Rules()

    @rules.on(ops.SUB)
    def or_minus_and(dag, node):
        """(x | y) - (x & y) → x + y, which should be x ^ y."""
        first, second = node.operands
        if (first.op, second.op) == (ops.OR, ops.AND) and {*first.operands} == {*second.operands}:
            return dag.node(ops.ADD, node.type, *first.operands)
        return None

    for module in ("dagsim.driver.compiler", "dagsim.driver.rules"):
        monkeypatch.setattr(f"{module}.rules_for", lambda x: [*rules, *pipeline.rules_for(x)])
    campaign = dagsim.fuzz(rule="or-minus-and", count=600, out=tmp_path)
    found = next(each for each in campaign if each.file)
    assert found.fired and found.cause.startswith("or-minus-and: ")


def test_it_says_how_often_the_rule_fired(cli, monkeypatch, tmp_path):
    text = "define i32 @f(i32 %a) {\n  %b = lshr i32 %a, 1\n"
    text += "  %c = call i32 @llvm.abs.i32(i32 %b, i1 false)\n  ret i32 %c\n}\n"
    flags = ["fuzz", "--rule=redundant-abs", "--count=2", "--json", "--out", tmp_path]
    generate(monkeypatch, text)
    status, output, _ = cli(*flags)
    assert (status, totals(output)["fired"], totals(output)["fired_in"]) == (0, 2, 2)
    generate(monkeypatch, text.replace("lshr", "shl"))
    status, _, errors = cli(*flags)
    assert status == 2 and "never fired" in errors
