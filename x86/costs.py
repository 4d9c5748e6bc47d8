"""What x86 instructions and addresses cost the loop vectoriser, where that is not 1."""

from __future__ import annotations

from functools import partial

from isel.costs import Stride, Tuning
from x86.registers import integer_size

_SLOW = {
    r"i?div \{\d:q": 40,
    r"i?div ": 20,
    r"v(div|sqrt)pd \{d:z": 64,
    r"v(div|sqrt)ps \{d:z": 44,
    r"v?(div|sqrt)[ps]d \{d:y": 32,
    r"v?(div|sqrt)[ps]s \{d:y": 20,
    r"v?(div|sqrt)[ps]d": 16,
    r"v?(div|sqrt)[ps]s": 12,
    r"vp?maskmov": 2,
    r"v?p(extr|insr)[bwdq]|v?extractps": 3,
    r"v?p?blendv|v?round|v?cvt|v?pmulld": 2,
    r"vperm(2|[bwdq]|p[sd])|v(extract|insert)[if]": 2,
}
"""Rough reciprocal throughputs, for a processor that does four plain instructions in a cycle."""
_GATHER_LANES = {
    r"vp?gather(dd|dps) \{d:z": 16,
    r"vp?gather((dd|dps) \{d:y|.*:z)": 8,
    r"vp?gather(dd|dps|.*:y)": 4,
    r"vp?gather": 2,
}
_SCATTER_LANE = 3
_FAST_GATHER_LANE, _SLOW_GATHER_LANE = 2, 10
"""Many AVX2 processors gather in microcode, so as in LLVM it takes `fast-gather`, or AVX-512."""
_UNSTRIDED = 10


def _address_cost(has_avx2: bool, stride: Stride | None) -> int:
    """An addressing mode hides any constant stride, and a run-time one takes an `add`."""
    if has_avx2 or stride is None or isinstance(stride, int):
        return 0
    return 1 if stride == "run-time" else _UNSTRIDED


def tuning(features: frozenset[str]) -> Tuning:
    lane = _FAST_GATHER_LANE if features & {"fast-gather", "avx512f"} else _SLOW_GATHER_LANE
    gathers = {pattern: lanes * lane for pattern, lanes in _GATHER_LANES.items()}
    scatters = {
        pattern.replace("gather", "scatter").replace("{d", "{1"): lanes * _SCATTER_LANE
        for pattern, lanes in _GATHER_LANES.items()
    }
    address_cost = partial(_address_cost, "avx2" in features)
    return Tuning(_SLOW | gathers | scatters, address_cost, integer_size(features))
