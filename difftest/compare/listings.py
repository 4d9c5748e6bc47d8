"""A function's instructions as text, and its innermost loops."""

from __future__ import annotations

import re
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Literal, NamedTuple

from difftest.compare.strides import elements_per_iteration
from ir.cfg import loops_around

Rank = Literal["cheaper", "dearer", "equal", "mixed", "unranked"]

_INSTRUCTION = re.compile(r"\t[a-z]|\.LBB\w+:")
_COMMENT = re.compile(r"\s(# |//).*")
_CALL = re.compile(r"(callq?|blr?)\s|(jmpq?|br?)\s(?!\.LBB)")
_LEAVES = re.compile(r"(rep )?(jmpq?|br?|retq?|ud2|brk)(\s|$)")
_BRANCH = re.compile(r"(j\w+|loop\w*|b|b\.\w\w|[ct]bn?z)\s")
_INDIRECT = re.compile(r"(notrack )?jmpq? \*|br ")
_NOISE = 0.02
"""A simulation of a loop also counts the cycles that fill the pipeline."""


class Loop(NamedTuple):
    label: str
    instructions: tuple[str, ...]
    """Of all its blocks, as if each ran once."""
    elements: float | None
    """How many one iteration handles, if the code shows that."""
    cycles: float | None = None
    """For each iteration, in a long run."""

    @property
    def has_calls(self) -> bool:
        return any(map(_CALL.match, self.instructions))

    @property
    def cycles_per_element(self) -> float | None:
        return self.cycles / self.elements if self.cycles and self.elements else None

    def to_json(self) -> dict[str, Any]:
        each = self.cycles_per_element
        return {
            "label": self.label,
            "instructions": len(self.instructions),
            "elements_per_iteration": self.elements,
            "cycles_per_iteration": self.cycles,
            "cycles_per_element": each and round(each, 4),
        }


@dataclass(frozen=True)
class Listing:
    lines: tuple[str, ...]
    """Instructions, and the labels of blocks."""
    loops: tuple[Loop, ...] = ()
    cycles: float | None = None
    """For each call, when calls overlap and each instruction runs once."""

    @staticmethod
    def of(assembly: str, element_bytes: int = 1) -> Listing:
        kept = (line for line in assembly.split("\n") if _INSTRUCTION.match(line))
        lines = tuple(" ".join(_COMMENT.sub("", line).split()) for line in kept)
        loops = (
            Loop(label, body, elements_per_iteration(body, element_bytes))
            for label, body in _innermost_loops(lines)
        )
        return Listing(lines, tuple(loops))

    @property
    def instructions(self) -> list[str]:
        return [line for line in self.lines if not line.startswith(".")]

    @property
    def runs_once(self) -> bool:
        """Whether no loop or call makes it cost more than its text shows."""
        return not (self.loops or any(map(_CALL.match, self.lines)))

    @property
    def cycles_per_element(self) -> float | None:
        """Of the loops that take the most elements at a time. The others mop up after those."""
        most = max((each.elements or 0 for each in self.loops), default=0)
        costs = [each.cycles_per_element for each in self.loops if each.elements == most]
        return fmean(filter(None, costs)) if any(costs) else None

    def rank(self, other: Listing) -> Rank:
        """`cheaper` is no worse by any measure, and better by one."""
        if self.runs_once and other.runs_once:
            costs = [(len(self.instructions), len(other.instructions)), (self.cycles, other.cycles)]
            signs = {a < b for a, b in costs if a and b and a != b}
            return "mixed" if len(signs) > 1 else _rank(signs)
        ours, theirs = self.cycles_per_element, other.cycles_per_element
        if not (ours and theirs):
            return "unranked"
        return _rank({ours < theirs} if abs(ours / theirs - 1) > _NOISE else set())

    def to_json(self) -> dict[str, Any]:
        each = self.cycles_per_element
        return {
            "instructions": len(self.instructions),
            "cycles": self.cycles,
            "cycles_per_element": each and round(each, 4),
            "loops": [loop.to_json() for loop in self.loops],
            "code": list(self.lines),
        }


def _rank(is_less: set[bool]) -> Rank:
    return "cheaper" if True in is_less else "dearer" if is_less else "equal"


@dataclass(eq=False)
class _Line:
    number: int
    text: str
    successors: list[_Line]


def _innermost_loops(texts: tuple[str, ...]) -> list[tuple[str, tuple[str, ...]]]:
    """Each with its first label. A backward branch need not make a loop."""
    lines = [_Line(number, text, []) for number, text in enumerate(texts)]
    labels = {each.text[:-1]: each for each in lines if each.text.startswith(".")}
    for line in lines:
        if not _LEAVES.match(line.text):
            line.successors += lines[line.number + 1 : line.number + 2]
        if _BRANCH.match(line.text) and (target := labels.get(line.text.split()[-1])):
            line.successors.append(target)
    # What nothing else leads to is taken for the targets of a jump table.
    entered = {target for line in lines for target in line.successors}
    for line in (each for each in lines if _INDIRECT.match(each.text)):
        line.successors += [each for each in lines[1:] if each not in entered]
    loops = loops_around(lines[0]) if lines else {}
    outer = {header for around in loops.values() for header in around[:-1]}
    bodies: dict[_Line, list[str]] = {}
    for line in (each for each in lines if loops.get(each) and loops[each][-1] not in outer):
        bodies.setdefault(loops[line][-1], []).append(line.text)
    return [
        (body[0].removesuffix(":"), tuple(each for each in body if not each.startswith(".")))
        for body in bodies.values()
    ]
