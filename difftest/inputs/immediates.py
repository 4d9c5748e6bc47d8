"""The constants that machine code holds, which its IR need not have."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from difftest.emulator import Image, Instruction

_MOST_NUMBERS, _MOST_BYTES = 256, 4096
_NUMBER = re.compile(r"(?:^|, |(?<=[-+]) )#?(-?(?:0x[\da-f]+|\d+))\]?(?:, ([lm]sl) #(\d+))?$")
_ADDRESSING = re.compile(r"\b(r?sp|rip)\b")
_NO_VALUE = re.compile(r"j\w+|call|b|bl|b\.\w\w|[ct]bn?z|adrp?|ld\w+|st\w+|nop")


class Immediates(NamedTuple):
    numbers: tuple[int, ...] = ()
    data: bytes = b""
    compared: tuple[int, ...] = ()
    """Those of the numbers that comparisons hold themselves."""


def immediates_of(image: Image) -> Immediates:
    code = [each for each in image.instructions if each.address in image.tested]
    numbers = tuple(dict.fromkeys(_numbers(code)))
    compared = tuple(_numbers([each for each in code if each.mnemonic in ("cmp", "cmn")]))
    return Immediates(numbers[:_MOST_NUMBERS], image.data[:_MOST_BYTES], compared)


def _numbers(code: list[Instruction]) -> Iterator[int]:
    built: dict[str, int] = {}
    for each in code:
        found = _NUMBER.search(each.operands)
        if not found or _NO_VALUE.fullmatch(each.mnemonic) or _ADDRESSING.search(each.operands):
            continue
        if each.operands.endswith("]") and each.mnemonic != "lea":
            continue
        shift, register = int(found[3] or 0), each.operands.partition(",")[0][1:]
        number = int(found[1], 0) << shift | ((1 << shift) - 1) * (found[2] == "msl")
        if each.mnemonic == "movk":
            number |= built.get(register, 0) & ~(0xFFFF << shift)
        built[register] = number = ~number if each.mnemonic == "mvni" else number
        yield number
