"""Chooses a target from the flags and the file, as llc does. No other package names one."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from aarch64 import features as aarch64_features
from dagsim.host_cpu import without_native
from dagsim.options import TargetFlags
from ir.errors import InputError, Location, UnsupportedError
from ir.values import Function, Module
from isel.features import FeatureSet
from isel.target import Target
from x86 import features as x86_features
from x86 import widths
from x86.convention import Sizes
from x86.registers import HAS_ZMM, ZMM

if TYPE_CHECKING:
    from difftest.program import Convention

ALL_TARGETS = ("sse2", "ssse3", "sse4.1", "avx", "avx2", "xop", "avx512", "neon")
_ATTRIBUTES = ("target-cpu", "target-features", "tune-cpu")
_WINDOWS = re.compile(r"-(win32|windows|mingw|cygwin|msvc|uefi|coff)")
_NOT_LINUX = re.compile(
    rf"^arm64e-|-(apple|darwin|macos|ios|tvos|watchos|xros|driverkit|macho)|{_WINDOWS.pattern}"
)
_AS_LINUX = "is treated as"
_NARROW_POINTERS = re.compile(r"-\w*(x32|ilp32|nacl)")


@dataclass(frozen=True, eq=False)
class _Architecture:
    name: Literal["x86-64", "aarch64"]
    spellings: tuple[str, ...]
    features: FeatureSet
    make: Callable[[frozenset[str]], Target]

    @property
    def linux(self) -> str:
        return f"{self.spellings[0]}-unknown-linux-gnu"

    def knows(self, cpu: str | None, changes: Iterable[str]) -> bool:
        names = {change.lstrip("+-") for change in changes}
        return (cpu is None or cpu in self.features.cpus) and names <= self.features.names


def _x86(features: frozenset[str]) -> Target:
    if "avx512f" in features:
        from x86.evex_target import Avx512

        return Avx512(features)
    from x86.target import X86

    return X86(features)


def _aarch64(features: frozenset[str]) -> Target:
    from aarch64.target import AArch64

    return AArch64(features)


_ARCHITECTURES = (
    _Architecture("x86-64", ("x86_64", "x86_64h", "amd64"), x86_features.FEATURES, _x86),
    _Architecture("aarch64", ("aarch64", "arm64", "arm64e"), aarch64_features.FEATURES, _aarch64),
)


class Choice(NamedTuple):
    machine: _Architecture
    triple: str
    cpu: str
    features: frozenset[str]
    attributes: tuple[tuple[str, str], ...]
    """The function's own that name a target, unless they are for another architecture."""
    llc_flags: tuple[str, ...]
    warnings: tuple[str, ...]
    avx512: Sizes | None
    """What decides the calling convention, if it has AVX-512."""
    may_lack_evex512: bool

    @property
    def architecture(self) -> Literal["x86-64", "aarch64"]:
        return self.machine.name

    @property
    def label(self) -> str:
        return self.machine.features.label(self.features) or self.architecture

    @property
    def target(self) -> Target:
        has_zmm = self.avx512 is not None and self.avx512.vector == ZMM
        return _target(self.machine, self.features - {HAS_ZMM} | ({HAS_ZMM} if has_zmm else set()))

    @property
    def places(self) -> Convention:
        return self.target.places

    @property
    def is_linux(self) -> bool:
        return not _NOT_LINUX.search(self.triple)

    def require_linux(self, location: Location | None) -> None:
        if not self.is_linux:
            raise UnsupportedError(
                f"the conventions of '{self.triple}' are not supported; "
                f"--mtriple={self.machine.linux} would work",
                location,
            )

    def refuse(self, pattern: str, why: str, location: Location | None) -> None:
        """If any feature fits the pattern."""
        if found := _fitting(pattern, self.features):
            cure = ",".join(f"-{name}" for name in found)
            raise UnsupportedError(f"{found[0]} {why}; adding --mattr={cure} would work", location)


@cache
def _fitting(pattern: str, features: frozenset[str]) -> list[str]:
    return sorted(filter(re.compile(pattern).fullmatch, features))


@cache
def _target(machine: _Architecture, features: frozenset[str]) -> Target:
    return machine.make(features)


def _named(triple: str) -> _Architecture | None:
    first = triple.partition("-")[0]
    found = (each for each in _ARCHITECTURES if first in each.spellings)
    return None if _NARROW_POINTERS.search(triple) else next(found, None)


def _architecture(flags: TargetFlags, module: Module) -> tuple[_Architecture, str]:
    """With no flag for it, features or a processor that only one architecture has choose that."""
    triple = flags.triple_for(module)
    named = _named(triple) if triple else _ARCHITECTURES[0]
    if named is None:
        known = " and ".join(each.spellings[0] for each in _ARCHITECTURES)
        like = _ARCHITECTURES[bool(re.match("aarch|arm|thumb", triple or ""))]
        flag = f"--march={like.name}" if flags.arch else f"--mtriple={like.linux}"
        raise UnsupportedError(
            f"the target '{triple}' is not supported: there are {known}, with 64-bit pointers and "
            f"little-endian; {flag} would work"
        )
    if not (flags.triple or flags.arch or named.knows(flags.cpu, flags.changes)):
        for other in _ARCHITECTURES:
            if other.knows(flags.cpu, flags.changes):
                return other, re.sub("^[^-]*", other.spellings[0], triple or other.linux)
    return named, triple or named.linux


def _own_attributes(machine: _Architecture, module: Module, function: Function) -> dict[str, str]:
    """When flags change the architecture, llc too passes over those written for the old one."""
    own = {x: str(function.attributes[x]) for x in _ATTRIBUTES if x in function.attributes}
    cpus, changes = (own.get("target-cpu"), own.get("tune-cpu")), _listed(own)

    def known_to(each: _Architecture) -> int:
        count = sum(cpu in each.features.cpus for cpu in cpus)
        return count + sum(each.knows(None, [change]) for change in changes)

    is_moved = _named(module.triple or _ARCHITECTURES[0].linux) is not machine
    return {} if is_moved and known_to(machine) < max(map(known_to, _ARCHITECTURES)) else own


def _listed(attributes: dict[str, str]) -> list[str]:
    return list(filter(None, attributes.get("target-features", "").split(",")))


def _resolve(flags: TargetFlags, module: Module, function: Function | None) -> Choice:
    flags = without_native(flags)
    machine, triple = _architecture(flags, module)
    own = _own_attributes(machine, module, function) if function else {}
    try:
        choice = _merge(machine, triple, flags.cpu, flags.changes, tuple(own.items()))
        if choice.avx512 and function:
            given = function.attributes
            own |= {name: str(given[name]) for name in widths.ATTRIBUTES if name in given}
            choice = _merge(machine, triple, flags.cpu, flags.changes, tuple(own.items()))
        return choice
    except InputError as error:
        raise InputError(error.message, function.location if function else None) from None


@cache
def _merge(
    machine: _Architecture,
    triple: str,
    given_cpu: str | None,
    changes: tuple[str, ...],
    attributes: tuple[tuple[str, str], ...],
) -> Choice:
    own, warnings = dict(attributes), []
    cpu = own.get("target-cpu", given_cpu) or "generic"
    machine.features.resolve(own.get("tune-cpu") or cpu, ())
    # An older front end turns off features that LLVM has since dropped, which changes nothing.
    listed = (x for x in _listed(own) if x[0] != "-" or x[1:] in machine.features.names)
    every = [*listed, *changes]
    features, avx512 = machine.features.resolve(cpu, every), None
    if "avx512f" in features:
        bits = widths.register_bits(features, own.get("tune-cpu") or cpu, every, own)
        avx512 = Sizes.of(bits, features)
    is_doubtful = avx512 is not None and not widths.has_evex512(cpu, every)
    if given_cpu not in (None, cpu):
        warnings.append(f'as in llc, "target-cpu"="{cpu}" wins over --mcpu; --mattr adds features')
    if _NOT_LINUX.search(triple):
        warnings.append(f"the triple '{triple}' {_AS_LINUX} {machine.linux}")
    settings = {"mtriple": triple, "mcpu": given_cpu, "mattr": ",".join(changes)}
    for_llc = tuple(f"-{flag}={value}" for flag, value in settings.items() if value)
    return Choice(
        machine, triple, cpu, features, attributes, for_llc, tuple(warnings), avx512, is_doubtful
    )


def check_names(flags: TargetFlags, module: Module) -> None:
    """A wrong name in the flags is an error at once. What is unsupported waits for a function."""
    with suppress(UnsupportedError):
        _resolve(flags, module, None)


def choose(flags: TargetFlags, module: Module, function: Function | None = None) -> Choice:
    """Refuses a target whose calling convention dagsim does not know."""
    choice = _resolve(flags, module, function)
    known, location = choice.machine.features, function.location if function else None
    choice.refuse(known.conventions, "changes the calling convention", location)
    if missing := [name for name in known.required if name not in choice.features]:
        cure = ",".join(f"+{name}" for name in missing)
        message = f"code without {missing[0]} is not supported; adding --mattr={cure} would work"
        raise UnsupportedError(message, location)
    if function is not None and function.attributes.get("use-soft-float") == "true":
        raise UnsupportedError('"use-soft-float" changes the calling convention', location)
    return choice


def choose_for_llc(flags: TargetFlags, module: Module, function: Function | None) -> Choice:
    """Another system is kept as it is, if its functions preserve the registers that Linux's do."""
    choice = choose(flags, module, function)
    is_win64 = choice.architecture == "x86-64" and _WINDOWS.search(choice.triple)
    if is_win64 or choice.triple.startswith("arm64e"):
        choice.require_linux(function.location if function else None)
    return choice._replace(warnings=tuple(x for x in choice.warnings if _AS_LINUX not in x))


def label_of(flags: TargetFlags, module: Module, function: Function) -> str:
    """Names even a target that is not supported."""
    try:
        return _resolve(flags, module, function).label
    except UnsupportedError:
        return flags.triple_for(module) or ""
    except InputError:
        return "unknown"


def flags_of(level: str) -> TargetFlags:
    """For one of `ALL_TARGETS`."""
    return TargetFlags(features=x86_features.FEATURES.members(level))


def exactly(level: str, module: Module, function: Function) -> TargetFlags:
    """The flags for one of `ALL_TARGETS`, which turn off what the function has beyond it."""
    flags = flags_of(level)
    try:
        choice = _resolve(flags, module, function)
    except InputError:  # It is reported when the function is compiled.
        return flags
    surplus = choice.machine.features.surplus(choice.features, level)
    return TargetFlags(features=(*flags.changes, *(f"-{name}" for name in surplus)))
