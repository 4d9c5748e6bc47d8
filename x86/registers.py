"""The register files of x86-64, and the widths of its vectors. No other file declares either."""

from __future__ import annotations

from typing import NamedTuple

from isel.mir.machine import RegisterFile


class Width(NamedTuple):
    """One size at which the vector registers can be used."""

    view: str
    """The first letter of their names, and how a row asks for it."""
    float_feature: str
    integer_feature: str
    """Those that most instructions on such lanes need."""


XMM, YMM, ZMM = 128, 256, 512
HAS_ZMM = "evex512"
"""A function with AVX-512 lacks this feature if it keeps to 256 bits."""
WIDTHS = {
    XMM: Width("x", "sse2", "sse2"),
    YMM: Width("y", "avx", "avx2"),
    ZMM: Width("z", HAS_ZMM, HAS_ZMM),
}
"""By size in bits, smallest first."""
_SIZES = {width.view: size for size, width in WIDTHS.items()}

SAVED = ("rbx", "r14", "r15", "r12", "r13", "rbp")
GENERAL = RegisterFile(
    ("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", *SAVED), 8, SAVED
)
VECTORS = tuple(f"xmm{number}" for number in range(16))
"""The allocator knows them by these names, whatever their width."""
UPPER = tuple(f"xmm{number}" for number in range(16, 32))
"""Only an instruction with an EVEX prefix can name these."""
MASKS = tuple(f"k{number}" for number in range(1, 8))
"""As a mask, k0 means none."""
CALLER_SAVED = (*(name for name in GENERAL.names if name not in SAVED), *VECTORS, *UPPER, *MASKS)


def vector_sizes(features: frozenset[str]) -> tuple[int, ...]:
    return tuple(size for size, x in WIDTHS.items() if size == XMM or x.float_feature in features)


def integer_size(features: frozenset[str]) -> int:
    """That of the widest vector with integer instructions."""
    return max((size for size, x in WIDTHS.items() if x.integer_feature in features), default=XMM)


def byte_size(features: frozenset[str]) -> int:
    """The same, for bytes and words."""
    return min(integer_size(features), ZMM if "avx512bw" in features else YMM)


def vector_file(features: frozenset[str]) -> RegisterFile:
    names = VECTORS + UPPER * ("avx512vl" in features)
    return RegisterFile(names, vector_sizes(features)[-1] // 8)


def mask_file(features: frozenset[str]) -> RegisterFile:
    return RegisterFile(MASKS, 8 if "avx512bw" in features else 2)


def view_for(bits: int) -> str:
    """That of the smallest vector register which holds so many."""
    return WIDTHS[max(XMM, bits)].view


def is_vector(name: str) -> bool:
    return name[1:3] == "mm"


def is_wide(name: str) -> bool:
    """Whether a register has an upper part, which `vzeroupper` would clear."""
    return is_vector(name) and _SIZES[name[0]] > XMM


def at_size(name: str, bits: int) -> str:
    """The name of a vector register at another size. Any other register has only one."""
    return view_for(bits) + name[1:] if is_vector(name) else name
