"""The tables of features and processors, against what LLVM makes of each name."""

import re
import subprocess

import pytest

from aarch64.features import FEATURES as AARCH64
from tests.needs import needs
from x86.features import FEATURES as X86

pytestmark = needs("llc-22", "opt-22")
TABLES = {"x86_64": X86, "aarch64": AARCH64}
BARE = {"x86_64": ("i386", ["-sse", "-x87", "+64bit"]), "aarch64": ("generic", ["-fp-armv8"])}
"""A processor and changes that leave no tracked feature."""
NEUTRAL = {"x86_64": ["+64bit"], "aarch64": ["+ete"]}
"""What the bare target has besides, and so any caller needs."""


def llvm(*words, text=""):
    return subprocess.run(words, input=text, capture_output=True, text=True)


def listed(triple, version=22):
    usage = llvm(f"llc-{version}", f"-mtriple={triple}", "-mattr=help").stderr
    parts = usage.split("Available features")[:2]
    return [sorted(set(re.findall(r"(?m)^  (\S+) +- ", part))) for part in parts]


def features_in_llvm(triple, targets):
    """LLVM inlines a callee only into a caller that has all of its features."""
    tracked, (bare, nothing) = TABLES[triple].tracked.split(), BARE[triple]

    def define(name, cpu, changes, callees):
        calls = "".join(f'call void @"{callee}"()\n' for callee in callees)
        target = f'"target-cpu"="{cpu}" "target-features"="{",".join(changes)}"'
        return f'define void @"{name}"() {target} "tune-cpu"="generic" {{\n{calls}ret void\n}}\n'

    text = "".join(
        f'declare void @"has.{x}"()\n'
        + define(f"asks.{x}", bare, [*nothing, f"+{x}"], [f"has.{x}"])
        for x in tracked
    )
    for number, (cpu, changes) in enumerate(targets):
        text += define(f"t{number}", cpu, changes, [f"asks.{x}" for x in tracked])
    done = llvm("opt-22", f"-mtriple={triple}", "-S", "-passes=inline", text=text)
    bodies = re.findall(r"(?ms)^define void @t\d+\(.*?^}", done.stdout)
    assert len(bodies) == len(targets), done.stderr
    return [set(re.findall(r'@"?has\.([^"(]+)', body)) for body in bodies]


def assert_agree(triple, targets):
    table = TABLES[triple]
    tracked = set(table.tracked.split())
    for (cpu, changes), theirs in zip(targets, features_in_llvm(triple, targets)):
        assert table.resolve(cpu, changes) & tracked == theirs, (cpu, changes)


@pytest.mark.parametrize("triple", TABLES)
@pytest.mark.parametrize(
    "version", [pytest.param(x, marks=needs(f"llc-{x}")) for x in (13, 16, 19, 22)]
)
def test_every_name_is_known(triple, version):
    cpus, features = listed(triple, version)
    assert len(cpus) >= 50 and set(cpus) <= set(TABLES[triple].cpus)
    assert len(features) > 100 and set(features) <= TABLES[triple].names


@pytest.mark.parametrize("triple", TABLES)
def test_each_processor_has_llvms_features(triple):
    assert_agree(triple, [(cpu, NEUTRAL[triple]) for cpu in TABLES[triple].cpus])


@pytest.mark.parametrize("triple", TABLES)
def test_each_feature_implies_what_it_does_in_llvm(triple):
    bare, nothing = BARE[triple]
    names = [name for name in listed(triple)[1] if not name.endswith("bit-mode")]
    assert_agree(triple, [(bare, [*nothing, f"+{name}"]) for name in names])


@pytest.mark.parametrize("triple", TABLES)
def test_turning_a_feature_off_takes_away_what_it_does_in_llvm(triple):
    everything = [f"+{name}" for name in TABLES[triple].tracked.split()]
    neutral = {"64bit", "64bit-mode", "ete", "trbe", "fuse-aes", "fuse-adrp-add"}
    neutral |= {"enable-select-opt", "use-postra-scheduler"}
    names = [name for name in listed(triple)[1] if name not in neutral]
    assert_agree(triple, [("generic", [*everything, f"-{name}"]) for name in names])


def test_the_processors_without_a_64_bit_mode_are_llcs():
    for cpus in X86.processors.values():
        for cpu in cpus.split():
            done = llvm("llc-22", "-mtriple=x86_64", f"-mcpu={cpu}", "--disable-symbolication",
                        text="define void @f() { ret void }")  # fmt: skip
            assert (done.returncode == 0) == ("64bit" in X86.resolve(cpu, ())), cpu
