"""Picks the accesses that might lie too far below the stack pointer, to be checked as they run.

Memory there belongs to signal handlers. Most code reaches its frame at offsets that are plainly
safe, and is left as it is. Order is ignored: a register counts wherever it is used if any
instruction can make it point into the stack.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from difftest.emulator.image import Image, Instruction

_BYTES = {"x86-64": 128, "aarch64": 0}
_STACK_POINTERS = {"rsp", "sp"}
_REGISTER = re.compile(r"\b(?:r[a-d]x|r[sd]i|r[sb]p|r\d+|x\d+|sp|fp|lr)\b")
_ADDRESS = re.compile(r"\[([a-z][^\]]*)\]")
_NEGATIVE = re.compile(r"(?:- |#-)(\w+)")
_ARITHMETIC = re.compile(r"mov|lea|adds?|subs?|and|orr?|cmov\w+|csel|xchg|inc|dec|bf[im]|bfxil")
_TOUCHES_LESS = re.compile(r"lea|nop|prefetch\w*|prfu?m|v?p?maskmov\w*|vp?gather\w*")
"""These name an address, but need not touch it."""


def _descent(text: str) -> int:
    """By how much its constant lowers an address."""
    found = _NEGATIVE.search(text)
    return int(found[1], 0) if found else 0


class RedZone:
    def __init__(self, image: Image, excluded: Sequence[range] = ()) -> None:
        """The code in `excluded` has no red zone."""
        self._image, self._excluded = image, excluded
        self._derived = set(_STACK_POINTERS)
        """Registers that may point into the stack."""
        self._lowered: set[str] = set()
        """Those that may have been moved down from there."""
        steps = [
            (each, names)
            for each in image.instructions
            if _ARITHMETIC.fullmatch(each.mnemonic) and each.address in image.tested
            if each.mnemonic == "lea" or "[" not in each.operands
            if (names := _REGISTER.findall(each.operands)) and names[0] not in _STACK_POINTERS
            if each.operands.startswith(f"{names[0]},") or each.operands == names[0]
        ]
        while any([self._follow(*step) for step in steps]):  # noqa: C419
            pass

    def _size(self, instruction: Instruction) -> int:
        is_excluded = any(instruction.address in span for span in self._excluded)
        return 0 if is_excluded else _BYTES[self._image.architecture]

    def _follow(self, instruction: Instruction, names: list[str]) -> bool:
        """Says whether anything new was learned."""
        is_x86, mnemonic = self._image.architecture == "x86-64", instruction.mnemonic
        sources = set(names if is_x86 and mnemonic not in ("mov", "lea") else names[1:])
        if sources.isdisjoint(self._derived):
            return False
        before = len(self._derived), len(self._lowered)
        self._derived.add(names[0])
        is_added = is_x86 and mnemonic == "add" and ", -" in instruction.operands
        if (
            is_added
            or mnemonic[:3] in ("sub", "and", "dec")
            or self._may_be_low(instruction, sources, instruction.operands)
        ):
            self._lowered.add(names[0])
        return before != (len(self._derived), len(self._lowered))

    def _may_be_low(self, instruction: Instruction, names: set[str], text: str) -> bool:
        if not names.isdisjoint(self._lowered):
            return True
        allowed = 0 if names.isdisjoint(_STACK_POINTERS) else self._size(instruction)
        return not names.isdisjoint(self._derived) and _descent(text) > allowed

    def to_check(self, instruction: Instruction) -> int | None:
        """The size of the red zone, if the instruction has to be held to it."""
        address = _ADDRESS.search(instruction.operands)
        if address is None or instruction.address not in self._image.tested:
            return None
        names = set(_REGISTER.findall(address[1]))
        is_push = "sp" in names and instruction.operands.endswith("!")
        if is_push or not self._may_be_low(instruction, names, address[1]):
            return None
        return None if _TOUCHES_LESS.fullmatch(instruction.mnemonic) else self._size(instruction)
