"""Tells whether two findings are likely to be one fault."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from difftest.fuzz.traces import operation
from difftest.reduce import Reduced, symptom_of
from difftest.reduce.tidy import instructions
from ir.types import HALF, LaneType, VectorType, element_of
from ir.values import Aggregate, Function, Poison, Undef, Value

_TARGET = re.compile("^(x86|aarch64)-")
_PLUMBING = re.compile(
    r"v?mov([lqbwd]|abs\w*|[au]p[sd]|dq\w+|s[sd]|z\w*|[ikn])?|kmov.|fmov|lea.?|push.?|pop[lq]?|ret.?"
    r"|vzeroupper|nop.?|adrp|(ld|st)u?[rp][bh]?|getelementptr|br|(insert|extract)element|shufflevector"
)


def operations(function: Function) -> str:
    """Its operations, and then whatever is unusual in its types and constants."""
    body = instructions(function)
    values: list[Value] = [*body, *(x for each in body for x in each.operands)]
    types = [each.type for each in values if isinstance(each.type, LaneType)]
    widths = {element_of(each).bits for each in types}
    holes = [x for each in values if isinstance(each, Aggregate) for x in each.elements]
    traits = {
        "scalar": not any(isinstance(each, VectorType) for each in types),
        "odd-count": any(isinstance(x, VectorType) and x.count.bit_count() > 1 for x in types),
        "odd-width": any(bits < 64 and bits not in (1, 8, 16, 32) for bits in widths),
        "wide": max(widths, default=0) > 64,
        "half": any(element_of(each) == HALF for each in types),
        "undef": any(isinstance(each, Undef) for each in (*values, *holes)),
        "poison": any(isinstance(each, Poison) for each in holes),
    }
    names = sorted(set(map(operation, body)) - {"ret", "getelementptr"}) or ["ret"]
    return " ".join([*names, *(f"+{name}" for name, holds in traits.items() if holds)])


def sketch(reduced: Reduced, where: str) -> str:
    """Known before any costly work. A finding with the sketch of an earlier one is set aside."""
    is_error = reduced.verdict.counterexample is None
    return f"{where}: {symptom_of(reduced.verdict)}" + f": {operations(reduced.function)}" * (
        not is_error
    )


def telling(names: Iterable[str]) -> set[str]:
    """Without the moves, and alike for every encoding and size of an instruction."""
    kept = (name for name in names if not _PLUMBING.fullmatch(name))
    return {
        re.sub(r"^v(?!ector)|(?<=\w{3})([ps][sd]|[bwdq])$", "", x) if "." not in x else x
        for x in kept
    }


class Cause(NamedTuple):
    where: str
    """The program, and the architecture that it makes code for."""
    symptom: str
    operations: str = ""
    guilty: str = ""
    """LLVM's pass, or dagsim's rule."""
    wrong_in: tuple[int, ...] = ()
    right_in: tuple[int, ...] = ()
    instructions: tuple[str, ...] = ()
    """Those that the wrong output has, and a right one or the input has not."""

    def is_like(self, other: Cause) -> bool:
        if self.symptom != other.symptom or self.where.split()[0] != other.where.split()[0]:
            return False
        if not self.operations:
            return True
        if {*self.wrong_in} & {*other.right_in} or {*self.right_in} & {*other.wrong_in}:
            return False
        # What the targets share goes wrong alike in all, under the name of each one's selector.
        if self.operations == other.operations and self.where != other.where:
            return _TARGET.sub("", self.guilty) == _TARGET.sub("", other.guilty)
        if (self.where, self.guilty) != (other.where, other.guilty):
            return False
        if self.where.startswith("dagsim") and self.guilty:
            return True
        ours, theirs = set(self.instructions), set(other.instructions)
        is_shared = bool(ours) and 2 * len(ours & theirs) >= len(ours | theirs)
        return is_shared or self.operations == other.operations

    @property
    def title(self) -> str:
        if not self.operations:
            return self.symptom
        return f"{self.guilty}: " * bool(self.guilty) + self.operations

    def file_name(self, seed: int, number: int) -> str:
        """Findings in one pass sort next to each other."""
        words = "-".join(re.findall(r"[a-z0-9]+", self.title.lower()))[:56].strip("-")
        return f"{words}-{hashlib.sha256(self.title.encode()).hexdigest()[:4]}-{seed}-{number}.ll"
