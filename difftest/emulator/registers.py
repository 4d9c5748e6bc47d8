"""The guests' vector register files."""

from __future__ import annotations

from typing import NamedTuple

from difftest.architecture import Architecture


class VectorFile(NamedTuple):
    size: int
    """How many registers it has."""
    prefixes: dict[int, str]
    """What a register is called at each width in bytes, from the narrowest."""
    passed: int
    """How many can carry arguments."""

    @property
    def width(self) -> int:
        return max(self.prefixes)

    @property
    def bytes(self) -> int:
        return self.size * self.width

    def names(self, width: int | None = None) -> list[str]:
        """By default, those of the whole registers."""
        return [f"{self.prefixes[width or self.width]}{number}" for number in range(self.size)]


X86 = VectorFile(16, {16: "xmm", 32: "ymm"}, passed=8)
AVX512 = VectorFile(32, {**X86.prefixes, 64: "zmm"}, passed=8)
MASKS = [f"k{number}" for number in range(8)]
AARCH64 = VectorFile(32, {16: "v"}, passed=8)
VECTOR_FILES: dict[Architecture, VectorFile] = {"x86-64": X86, "aarch64": AARCH64}
"""Those that Unicorn is given."""
WIDEST = max(each.width for each in VECTOR_FILES.values())
