"""What the user asks for: which functions, for which machine, and from which compiler."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ir.values import Module


@dataclass(frozen=True)
class TargetFlags:
    """llc's `-mtriple`, `-mcpu`, `-mattr` and `-march`. With none, and none in the file, the target
    is x86-64 with SSE2."""

    triple: str | None = None
    cpu: str | None = None
    """For the functions that have no `"target-cpu"`."""
    features: tuple[str, ...] | None = None
    """`avx2`, `+avx2` or `-fma`. They are applied after a function's `"target-features"`."""
    arch: str | None = None
    """Replaces the first part of the triple."""

    @staticmethod
    def of(flags: Mapping[str, str | None]) -> TargetFlags:
        """From the values of llc's flags, by name."""
        listed = filter(None, map(str.strip, (flags.get("mattr") or "").split(",")))
        triple, cpu, arch = (flags.get(name) or None for name in ("mtriple", "mcpu", "march"))
        return TargetFlags(triple, cpu, tuple(listed) or None, arch)

    @property
    def changes(self) -> tuple[str, ...]:
        given = filter(None, self.features or ())
        return tuple(x.lower() if x[0] in "+-" else f"+{x.lower()}" for x in given)

    def then(self, later: TargetFlags) -> TargetFlags:
        """As on one command line."""
        return TargetFlags(
            later.triple or self.triple,
            later.cpu or self.cpu,
            (*(self.features or ()), *(later.features or ())) or None,
            later.arch or self.arch,
        )

    def triple_for(self, module: Module) -> str | None:
        triple = self.triple or module.triple
        if self.arch:
            triple = f"{self.arch}-{(triple or '').partition('-')[2] or 'unknown-linux-gnu'}"
        return triple and re.sub("^x86-64", "x86_64", triple)


@dataclass(frozen=True)
class Options:
    """What to compile, and for which machine."""

    target: TargetFlags = field(default_factory=TargetFlags)
    functions: tuple[str, ...] = ()
    """With none, every function that the file defines."""
    disabled_rules: tuple[str, ...] = ()
    unsound_rules: tuple[str, ...] = ()
    llc: str | tuple[str, ...] | None = None
    """A command, with any flags, whose code is run or checked in place of dagsim's; or several."""
    object_file: str | tuple[str, ...] | None = None
    """Likewise, the path of an ELF object that holds the code."""
    engine: Literal["unicorn", "native"] = "unicorn"
    passes: str | None = None
    """IR passes to run first, as `opt` spells them."""
    force_vector_width: int | None = None
    tail_fold: bool = False

    @property
    def llcs(self) -> tuple[str, ...]:
        return _several(self.llc)

    @property
    def object_files(self) -> tuple[str, ...]:
        return _several(self.object_file)


def _several(given: str | tuple[str, ...] | None) -> tuple[str, ...]:
    every = (given,) if isinstance(given, str | os.PathLike) else given or ()
    return tuple(map(os.fspath, every))
