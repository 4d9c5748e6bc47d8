"""The `llvm.x86` intrinsics, as generic nodes wherever those say the same."""

from __future__ import annotations

from functools import cache

from dag.machine import Intrinsic, MissingFeature
from x86.intrinsics import floats, integers, memory
from x86.intrinsics.entries import Entry, entries


@cache
def intrinsics() -> dict[str, Entry]:
    """By their names after `llvm.`."""
    lines = (*integers.TABLE, *integers.XOP_TABLE, *floats.TABLE, *memory.TABLE)
    return {entry.name: entry for line in lines for entry in entries(*line)}


def find_intrinsic(name: str, features: frozenset[str]) -> Intrinsic | None:
    entry = intrinsics().get(name)
    if entry is not None and not features.intersection(entry.features):
        raise MissingFeature(entry.features[0])
    return entry and entry.call
