"""What `--mcpu=native` stands for on this machine."""

from __future__ import annotations

import re
from collections.abc import Set
from contextlib import suppress
from dataclasses import replace
from functools import cache

from aarch64 import features as aarch64_features
from dagsim.options import TargetFlags
from ir.errors import UnsupportedError
from ir.values import Module
from isel.features import FeatureSet
from x86 import features as x86_features

_FAMILIES = {"x86_64": x86_features.FEATURES, "aarch64": aarch64_features.FEATURES}
_SPELLINGS = {"x86_64": ("x86_64", "amd64"), "aarch64": ("aarch64", "arm64")}


def without_native(flags: TargetFlags, llc: str | None = None) -> TargetFlags:
    """The same flags with the processor named. As in llc, its features come before `--mattr`, and
    reach a function that has a `"target-cpu"` too. An llc is asked, as versions differ in names."""
    if flags.cpu != "native":
        return flags
    family, host = _seen_by(llc) if llc else _detected()
    triple = flags.triple_for(Module(""))
    if triple and not triple.startswith(_SPELLINGS[family]):
        raise UnsupportedError(
            f"--mcpu=native is an {family} processor here, and the target is '{triple}'; "
            "naming a processor with --mcpu would work"
        )
    return host.then(replace(flags, cpu=None))


@cache
def _detected() -> tuple[str, TargetFlags]:
    import archspec.cpu
    from archspec.cpu.detect import detected_info

    host = archspec.cpu.host()
    known, names = _table(host.family.name), []
    for model in (host, *host.ancestors):
        with suppress(archspec.cpu.UnsupportedMicroarchitecture):
            names += re.findall(r"-m(?:cpu|arch)=(\S+)", model.optimization_flags("clang", "22"))
    cpu = next((name for name in names if name in known.cpus), "generic")
    # A virtual machine that hides one feature passes for an older model, but keeps the others.
    listed = {name.replace("_", ".") for name in detected_info().features}
    has = known.resolve(cpu, ()) | listed
    return host.family.name, _flags(known, cpu, has, known.names - has)


@cache
def _seen_by(command: str) -> tuple[str, TargetFlags]:
    from difftest.llvm.llc import find_llc

    llc = find_llc(command)
    cpu, changes = llc.host()
    first = llc.triple.partition("-")[0]
    family = next((name for name, each in _SPELLINGS.items() if first in each), first)
    has, lacks = ({x[1:] for x in changes if x[0] == sign} for sign in "+-")
    return family, _flags(_table(family), cpu, has, lacks)


def _table(family: str) -> FeatureSet:
    if family not in _FAMILIES:
        raise UnsupportedError(
            f"--mcpu=native is {family} here, which is not supported; --mcpu=x86-64 would work"
        )
    return _FAMILIES[family]


def _flags(known: FeatureSet, cpu: str, has: Set[str], lacks: Set[str]) -> TargetFlags:
    """With few enough features for a command line: none that follows from another."""
    tracked = set(known.tracked.split())
    on = has & tracked
    usual = known.closure(known.cpus.get(cpu, "").split())
    off = lacks & tracked & (usual | known.labelling)
    implied = {name: known.closure([name]) - {name} for name in on | off}
    changes = [f"+{x}" for x in sorted(on) if not any(x in implied[other] for other in on)]
    changes += [f"-{x}" for x in sorted(off) if not implied[x] & off]
    return TargetFlags(cpu=cpu, features=changes)
