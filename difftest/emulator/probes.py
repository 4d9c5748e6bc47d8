"""What translated code records of its own run: the branches taken, and what was compared."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from difftest.emulator.batch import Bytes
from difftest.emulator.image import Image, Instruction
from difftest.emulator.layout import TRACE

_CONDITIONAL = re.compile(r"j(?!mp)\w+|b\.\w\w|[ct]bn?z")
_JUMP = re.compile(r"(notrack |bnd |repz? )?(jmp|br?|ret)")
_CALL = re.compile(r"(notrack |bnd )?call|blr?")
_PADDING = ("nop", "int3", "brk", "udf", "ud2")
_COMPARISONS = ("cmp", "cmn", "ccmp", "ccmn")
_MOST_COMPARISONS = 256


class Recorded(NamedTuple):
    """With a row for each input."""

    marks: NDArray[np.bool_]
    operands: NDArray[np.uint64]
    """Of each comparison, the last time that it ran."""


class Probes:
    """A mark is a byte that is cleared when control passes it. Code with no branch has none."""

    def __init__(self, image: Image) -> None:
        code = [each for each in image.instructions if each.address in image.tested]
        self.blocks: list[tuple[list[Instruction], list[int]]] = []
        """Each with the numbers of the marks at its end."""
        self._marks: dict[tuple[int, str], int] = {}
        self._comparisons: dict[int, int] = {}
        if any(_CONDITIONAL.fullmatch(x.mnemonic) or _is_indirect(x) for x in code):
            self._find(code)
        self._marks_start = TRACE + 16 * len(self._comparisons)
        self.blank: Bytes = np.zeros((1, 16 * len(self._comparisons) + len(self._marks)), np.uint8)
        self.blank[:, self._marks_start - TRACE :] = 1
        self.exits = [n for (_, way), n in self._marks.items() if way != "equal"]
        self.equalities = [n for (_, way), n in self._marks.items() if way == "equal"]
        self.count = len(self._marks)

    def _find(self, code: list[Instruction]) -> None:
        targets = {branch_target(each) for each in code}
        block: list[Instruction] = []
        for each in code:
            if each.mnemonic in _COMPARISONS and len(self._comparisons) < _MOST_COMPARISONS:
                self._comparisons[each.address] = len(self._comparisons)
                self._mark(each, "equal")
            if not block and each.mnemonic in _PADDING:
                continue
            block.append(each)
            if _CONDITIONAL.fullmatch(each.mnemonic):
                ways = ["taken", "after"]
            elif _JUMP.fullmatch(each.mnemonic):
                ways = ["before"]
            elif each.end in targets or each is code[-1] or each.mnemonic in _PADDING[1:]:
                ways = ["before" if _CALL.fullmatch(each.mnemonic) else "after"]
            else:
                continue
            self.blocks.append((block, [self._mark(each, way) for way in ways]))
            block = []

    def _mark(self, instruction: Instruction, way: str) -> int:
        return self._marks.setdefault((instruction.address, way), len(self._marks))

    def mark(self, instruction: Instruction, way: str) -> int | None:
        """The address to clear `before` or `after` it, or if it is `taken` or finds `equal`."""
        number = self._marks.get((instruction.address, way))
        return None if number is None else self._marks_start + number

    def operands(self, instruction: Instruction) -> int | None:
        """The address of two words for them, which start as zeros."""
        number = self._comparisons.get(instruction.address)
        return None if number is None else TRACE + 16 * number

    def read(self, trace: Bytes) -> Recorded:
        size = self._marks_start - TRACE
        words = np.ascontiguousarray(trace[:, :size]).view(np.uint64)
        return Recorded(trace[:, size:] == 0, words.reshape(len(trace), size // 16, 2))


def branch_target(instruction: Instruction) -> int | None:
    if not (_CONDITIONAL.fullmatch(instruction.mnemonic) or _JUMP.fullmatch(instruction.mnemonic)):
        return None
    last = instruction.operands.rpartition(" ")[2].lstrip("#")
    return int(last, 0) if re.fullmatch(r"0x[\da-f]+", last) else None


def _is_indirect(instruction: Instruction) -> bool:
    is_jump = _JUMP.fullmatch(instruction.mnemonic) and "ret" not in instruction.mnemonic
    return bool(is_jump) and branch_target(instruction) is None
