"""What x86 instructions and addresses cost the loop vectoriser, where that is not 1."""

from __future__ import annotations

from functools import partial

from isel.costs import Stride, Tuning

_SLOW = {
    r"i?div \{\d:q": 40,
    r"i?div ": 20,
    r"v?(div|sqrt)[ps]d \{d:y": 32,
    r"v?(div|sqrt)[ps]s \{d:y": 20,
    r"v?(div|sqrt)[ps]d": 16,
    r"v?(div|sqrt)[ps]s": 12,
    r"vp?gather(dd|dps) \{d:y": 14,
    r"vp?gather(dd|dps|\w+ \{d:y|q(d|ps) \S+ \{0:y)": 8,
    r"vp?gather": 6,
    r"vp?maskmov": 2,
    r"v?p(extr|insr)[bwdq]|v?extractps|v?p?blendv|v?round": 2,
}
"""Rough reciprocal throughputs, for a processor that does four plain instructions in a cycle."""
_UNSTRIDED = 10


def _address_cost(has_avx2: bool, stride: Stride | None) -> int:
    """An addressing mode hides any constant stride, and a run-time one takes an `add`."""
    if has_avx2 or stride is None or isinstance(stride, int):
        return 0
    return 1 if stride == "run-time" else _UNSTRIDED


def tuning(features: frozenset[str]) -> Tuning:
    return Tuning(_SLOW, partial(_address_cost, "avx2" in features))
