"""The `llvm.x86` intrinsics, as generic nodes wherever those say the same."""

from __future__ import annotations

from functools import cache, partial

from dag.machine import Intrinsic, MissingFeature
from dag.node import Node
from dag.types import ValueType
from ir.errors import UnsupportedError
from x86.intrinsics import floats, integers, memory
from x86.intrinsics.entries import Entry, entries
from x86.intrinsics.evex import evex_entries
from x86.registers import HAS_ZMM

_OVERLOADED = ("x86.avx512.mask.compress", "x86.avx512.mask.expand")
"""Their entries have the type in their names."""


@cache
def intrinsics() -> dict[str, Entry]:
    """By their names after `llvm.`."""
    lines = (*integers.TABLE, *integers.XOP_TABLE, *floats.TABLE, *memory.TABLE)
    every = (*(entry for line in lines for entry in entries(*line)), *evex_entries())
    return {entry.name: entry for entry in every}


def find_intrinsic(name: str, features: frozenset[str]) -> Intrinsic | None:
    if name in _OVERLOADED:
        return partial(_call_by_type, name, features)
    entry = intrinsics().get(name)
    missing = entry and entry.missing(features)
    if missing == HAS_ZMM and "avx512f" in features:
        raise UnsupportedError(f'@llvm.{name} needs a "min-legal-vector-width" of 512')
    if missing:
        raise MissingFeature(missing)
    return entry and entry.call


def _call_by_type(
    name: str, features: frozenset[str], type_: ValueType, *operands: Node
) -> Node | list[Node]:
    if (build := find_intrinsic(f"{name}.{type_}", features)) is None:
        raise UnsupportedError(f"@llvm.{name} is not supported with these types")
    return build(type_, *operands)
