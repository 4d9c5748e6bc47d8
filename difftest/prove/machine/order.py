"""An order of instructions in which paths meet before either goes on.

It is read from their text, since a wrong order costs time and nothing else.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from difftest.emulator import Image, Instruction

CALLS = ("call", "bl", "blr")
_ENDS = ("ret", "jmp", "b", "br", "ud2", "brk", "int3")
_BRANCH = re.compile(r"j\w+|b|b\.\w\w|br|[ct]bn?z")


def ranks(image: Image, entry: int) -> dict[int, int]:
    """Reverse postorder, for each function by itself."""
    instructions = {each.address: each for each in image.instructions}
    after_ends = [b.address for a, b in pairwise(image.instructions) if a.mnemonic in _ENDS]

    def successors(instruction: Instruction) -> Iterator[int]:
        if _BRANCH.fullmatch(instruction.mnemonic):
            last = instruction.operands.rpartition(" ")[2].lstrip("#")
            yield from [int(last, 16)] if last.startswith("0x") and last[-1] != "]" else after_ends
        if instruction.mnemonic not in _ENDS:
            yield instruction.end

    found, seen = dict[int, int](), set[int]()
    stack = [(0, iter([entry, *instructions]))]
    while stack:
        for address in stack[-1][1]:
            if address in instructions and address not in seen:
                seen.add(address)
                stack.append((address, successors(instructions[address])))
                break
        else:
            found[stack.pop()[0]] = -len(found)
    return found
