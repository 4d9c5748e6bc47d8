"""Keeps the busiest halves of the guest's vector registers in xmm registers that are to spare.

Translations are written as if all were in memory, where each access costs Unicorn a TLB lookup.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from difftest.emulator.code import Code
from difftest.emulator.registers import X86
from difftest.emulator.x86.operands import vector_register

_HALVES = [vector_register(number).half(half) for number in range(X86.size) for half in (0, 1)]
_OWNERS = {str(half): index // 2 for index, half in enumerate(_HALVES)}
_BYTES = range(_HALVES[0].value, _HALVES[0].value + X86.bytes)
_DRIVERS_OWN = {"xmm0", "xmm1"}
_MOST_LINES = 1 << 15


def choose_homes(code: Code) -> dict[str, str]:
    """From the text of a half to its register. One that is ever reached in parts gets none."""
    lines = Counter(item for item in code.items if isinstance(item, str))
    uses, in_parts = Counter[str](), set[int]()
    for line, count in lines.items():
        if half := _moved_half(line):
            uses[half] += count
        else:
            in_parts.update(_registers_named(line))
    taken = _DRIVERS_OWN.union(*map(_scratch_named, lines))
    spare = (name for number in range(16) if (name := f"xmm{number}") not in taken)
    return dict(zip((x for x, _ in uses.most_common() if _OWNERS[x] not in in_parts), spare))


def promote(code: Code, homes: Mapping[str, str]) -> None:
    lines = (each for each in set(code.items) if isinstance(each, str))
    moved: dict[object, str] = {
        line: line.replace(half, homes[half])
        for line in lines
        if (half := _moved_half(line)) in homes
    }
    code.items = [moved.get(each, each) for each in code.items]


@lru_cache(maxsize=_MOST_LINES)
def _scratch_named(line: str) -> list[str]:
    return re.findall(r"\bxmm\d+", line)


@lru_cache(maxsize=_MOST_LINES)
def _registers_named(line: str) -> list[int]:
    numbers = map(int, re.findall(r"\b\d+\b", line))
    return [_BYTES.index(each) // X86.width for each in numbers if each in _BYTES]


@lru_cache(maxsize=_MOST_LINES)
def _moved_half(line: str) -> str:
    mnemonic, _, operands = line.partition(" ")
    halves = (each for each in operands.split(", ") if each in _OWNERS)
    return next(halves, "") if mnemonic == "movups" else ""
