"""How wide LLVM's vector registers are for a function with AVX-512."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set

from x86.features import FEATURES

ATTRIBUTES = ("prefer-vector-width", "min-legal-vector-width")
_TUNED_FOR_512 = ("znver4", "znver5", "novalake")
"""The other processors that have AVX512VL prefer 256 bits."""


def register_bits(
    features: Set[str], tuning: str, changes: Sequence[str], attributes: Mapping[str, str]
) -> int:
    """256 only if the function both prefers that and says that it needs no more."""
    preferred, required = (attributes.get(name, "") for name in ATTRIBUTES)
    if "avx512vl" not in features or not required.isdecimal() or int(required) > 256:
        return 512
    if preferred.isdecimal() and int(preferred):
        return 512 if int(preferred) >= 512 else 256
    is_tuned = "avx512vl" in FEATURES.resolve(tuning, ()) and tuning not in _TUNED_FOR_512
    prefers_less = _last("prefer-256-bit", changes, is_tuned) or "prefer-128-bit" in features
    return 256 if prefers_less else 512


def has_evex512(cpu: str, changes: Sequence[str]) -> bool:
    """LLVM 18 to 21 use zmm registers only with this feature. False if they may lack it."""
    is_implied = "avx512f" in FEATURES.resolve(cpu, ()) or any(
        x[0] == "+"
        and x.endswith("-512")
        or x.startswith("+avx512")
        and cpu in ("generic", "x86-64")
        for x in changes
    )
    return _last("evex512", changes, is_implied)


def _last(feature: str, changes: Sequence[str], default: bool) -> bool:
    return next((x[0] == "+" for x in reversed(changes) if x[1:] == feature), default)
