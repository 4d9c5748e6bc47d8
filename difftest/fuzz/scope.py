"""What a generated function may use, so that the compiler under test can take it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Literal

from difftest.llvm.dialect import has_intrinsic


@dataclass(frozen=True)
class Scope:
    """By default, only what dagsim compiles for every target."""

    reader: Literal["dagsim", "llc", "opt"] = "dagsim"
    architecture: str = ""
    features: frozenset[str] = frozenset()
    """They decide which target intrinsics there are."""
    version: int | None = None
    """Of LLVM."""
    flags: str = ""
    """Those of the compiler, with its passes. They say which shapes are worth its time."""
    focus: tuple[str, ...] = ()
    """Operations of `expressions.OPERATIONS` that most functions are to be made of."""

    def has(self, intrinsic: str) -> bool:
        return self.version is None or has_intrinsic(f"llvm.{intrinsic}", self.version)

    @property
    def register_bits(self) -> int:
        return 512 if "avx512f" in self.features else 256 if "avx" in self.features else 128

    @property
    def scalar_share(self) -> float:
        """Some selectors leave most vectors to the usual one, and some passes leave them alone."""
        if "global-isel" in self.flags and self.architecture == "x86-64":
            return 0.97
        if re.search("-O0|fast-isel|sccp|aggressive|reassoc|simplifycfg", self.flags):
            return 0.5
        return 0.03 if "vector-combine" in self.flags else 0.35 if self.reader == "opt" else 0.2
