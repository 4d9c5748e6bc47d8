"""What AArch64 instructions and addresses cost the loop vectoriser, where that is not 1."""

from __future__ import annotations

from isel.costs import Stride, Tuning

_SLOW = {
    r"[su]div ": 20,
    r"f(div|sqrt) \{d:(2d|4s)": 28,
    r"f(div|sqrt) ": 14,
    r"(ld|st)2 ": 3,
    r"(ld|st)3 ": 5,
    r"(ld|st)4 ": 7,
    r"[su]mov |(mov|ld1|st1) .*\[": 2,
}
"""Rough reciprocal throughputs, for a processor that does four plain instructions in a cycle."""
_UNMERGED = 10
_MERGE_DISTANCE = 64


def _address_cost(stride: Stride | None) -> int:
    """Only a short constant stride fits in the addressing modes."""
    is_merged = stride is None or (isinstance(stride, int) and abs(stride) <= _MERGE_DISTANCE)
    return 1 if is_merged else _UNMERGED


def tuning(features: frozenset[str]) -> Tuning:
    """It serves 32-bit ARM too, where there may be no NEON. Addresses are then free."""
    return Tuning(_SLOW, _address_cost if "neon" in features else lambda _: 0)
