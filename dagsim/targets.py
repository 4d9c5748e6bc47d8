"""Chooses a target from the flags and the file. No other package names one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from aarch64 import features as aarch64_features
from ir.errors import InputError, UnsupportedError
from ir.values import Function, Module
from isel.features import FeatureSet
from isel.target import Target
from x86 import features as x86_features

ALL_TARGETS = ("sse2", "ssse3", "sse4.1", "avx", "avx2", "xop", "neon")


class _Architecture(NamedTuple):
    triple: str
    spellings: str
    features: FeatureSet
    make: Callable[[frozenset[str]], Target]


def _x86(features: frozenset[str]) -> Target:
    from x86.target import X86

    return X86(features)


def _aarch64(features: frozenset[str]) -> Target:
    from aarch64.target import AArch64

    return AArch64(features)


_ARCHITECTURES = (
    _Architecture(
        "x86_64-unknown-linux-gnu", r"x86[_-]64h?|amd64|i[3-9]86|x86", x86_features.FEATURES, _x86
    ),
    _Architecture(
        "aarch64-unknown-linux-gnu", r"aarch64|arm64e?", aarch64_features.FEATURES, _aarch64
    ),
)
_FOREIGN = re.compile(
    r"^(i[3-9]86|x86)(-|$)|apple|darwin|macos|ios|win32|windows|mingw|cygwin|x32|ilp32"
)


@dataclass(frozen=True)
class TargetFlags:
    """What is left as None comes from the file, and else means x86-64 with SSE2."""

    triple: str | None = None
    cpu: str | None = None
    features: tuple[str, ...] | None = None
    """As in llc: `avx2`, `+avx2` or `-fma`."""


class Choice(NamedTuple):
    triple: str
    features: frozenset[str]
    label: str
    warnings: tuple[str, ...]
    llc_flags: tuple[str, ...]

    @property
    def architecture(self) -> Literal["x86-64", "aarch64"]:
        return "aarch64" if self.triple.startswith("aarch64") else "x86-64"

    @property
    def target(self) -> Target:
        return _target(self.triple, self.features)


@cache
def _target(triple: str, features: frozenset[str]) -> Target:
    return _named(triple).make(features)


def _named(triple: str) -> _Architecture:
    for architecture in _ARCHITECTURES:
        if re.match(f"({architecture.spellings})(-|$)", triple):
            return architecture
    known = " and ".join(architecture.triple.partition("-")[0] for architecture in _ARCHITECTURES)
    raise UnsupportedError(f"the target '{triple}' is not supported: there are {known}")


def _architecture(flags: TargetFlags, module: Module) -> _Architecture:
    if flags.triple:
        return _named(flags.triple)
    names = [name.lstrip("+-").lower() for name in flags.features or ()]
    fitting = [
        architecture
        for architecture in _ARCHITECTURES
        if set(names) <= set(architecture.features.names)
        and flags.cpu in (None, *architecture.features.cpus)
    ]
    if len(fitting) == 1 and (names or flags.cpu):
        return fitting[0]
    return _named(module.triple) if module.triple else _ARCHITECTURES[0]


def choose(flags: TargetFlags, module: Module, function: Function | None = None) -> Choice:
    architecture = _architecture(flags, module)
    known, triple = architecture.features, flags.triple or module.triple or ""
    is_own = re.match(f"({architecture.spellings})(-|$)", module.triple or architecture.triple)
    cpu, changes = flags.cpu, flags.features or ()
    if function is not None and is_own and flags.cpu is None and flags.features is None:
        # A file may come from a newer LLVM, so what it names and dagsim does not know is let be.
        named = str(function.attributes.get("target-cpu"))
        listed = str(function.attributes.get("target-features") or "").split(",")
        cpu = named if named in known.cpus else None
        changes = tuple(change for change in listed if change.lstrip("+-") in known.names)
    try:
        features = known.resolve(cpu, changes)
    except InputError as error:
        raise type(error)(error.message, function.location if function else None) from None
    warnings = [warning for feature, warning in known.beyond.items() if feature in features]
    if _FOREIGN.search(triple) and (flags.triple or is_own):
        warnings.append(f"the triple '{triple}' is treated as {architecture.triple}")
    signed = [x.lower() if x[0] in "+-" else f"+{x.lower()}" for x in changes]
    signed += [f"-{feature}" for feature in known.beyond if feature in features]
    settings = {"mtriple": architecture.triple, "mcpu": cpu, "mattr": ",".join(signed)}
    for_llc = tuple(f"-{flag}={value}" for flag, value in settings.items() if value)
    return Choice(architecture.triple, features, known.label(features), tuple(warnings), for_llc)
