"""The registers, and the names of their parts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class Register(NamedTuple):
    """Some bits of a whole register."""

    whole: str
    width: int
    low: int = 0


_OLDEST = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di")
GENERAL = (*(f"r{name}" for name in _OLDEST), *(f"r{number}" for number in range(8, 16)))
VECTORS = tuple(f"vector{number}" for number in range(32))
OLDER_VECTORS = VECTORS[:16]
"""Those that exist without AVX-512."""
MASKS = tuple(f"k{number}" for number in range(8))
X87 = tuple(f"st{number}" for number in range(8))
"""From the top of the stack. Nothing is computed there, so each holds a double."""

FLAGS = {"b": 1, "e": 1, "be": 1, "s": 1, "l": 1, "le": 1, "parity_byte": 8}
"""The flags are kept as the conditions that they decide, so that after a comparison each is the
very term that IR has for it. OF is `s ^ l`. PF, which is seldom read, is kept as its byte."""

STACK_GUARD = Register("stack_guard", 64)
"""What code reads at `fs:[0x28]`."""

REGISTERS = {
    **dict.fromkeys((*GENERAL, *X87, STACK_GUARD.whole), 64),
    **dict.fromkeys(OLDER_VECTORS, 256),
    **FLAGS,
}
AVX512_REGISTERS = {**REGISTERS, **dict.fromkeys(VECTORS, 512), **dict.fromkeys(MASKS, 64)}


def _general_parts(whole: str) -> dict[str, Register]:
    if (old := whole[1:]) in _OLDEST:
        names = [whole, f"e{old}", old, f"{old.removesuffix('x')}l"]
    else:
        names = [whole + suffix for suffix in ("", "d", "w", "b")]
    return {name: Register(whole, 64 >> n) for n, name in enumerate(names)}


PARTS = {
    **{name: part for whole in GENERAL for name, part in _general_parts(whole).items()},
    **{f"{letter}h": Register(f"r{letter}x", 8, low=8) for letter in "abcd"},
    **{
        f"{letter}mm{number}": Register(whole, 128 << n)
        for n, letter in enumerate("xyz")
        for number, whole in enumerate(VECTORS)
    },
    **{whole: Register(whole, 64) for whole in (*X87, *MASKS)},
}


def views(registers: Mapping[str, int]) -> dict[str, tuple[str, int]]:
    return {
        name: (part.whole, part.width)
        for name, part in PARTS.items()
        if not part.low and part.width <= registers.get(part.whole, 0)
    }
