"""A function's instructions as text, and what llvm-mca says that they cost."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from difftest.llvm.llc import Llc
from difftest.llvm.process import output_of, run

_INSTRUCTION = re.compile(r"\t[a-z]|\.LBB\w+:")
_COMMENT = re.compile(r"\s(# |//).*")
_CALL = re.compile(r"(callq?|blr?)\s|(jmpq?|br?)\s(?!\.LBB)")


@dataclass(frozen=True)
class Listing:
    lines: tuple[str, ...]
    """Instructions, and the labels of blocks."""
    cycles: float | None = None
    """For each call, when calls overlap and each instruction runs once."""

    @staticmethod
    def of(assembly: str) -> Listing:
        lines = (line for line in assembly.split("\n") if _INSTRUCTION.match(line))
        return Listing(tuple(" ".join(_COMMENT.sub("", line).split()) for line in lines))

    @property
    def instructions(self) -> list[str]:
        return [line for line in self.lines if not line.startswith(".")]

    @property
    def runs_once(self) -> bool:
        """Whether no loop or call makes it cost more than its text shows."""
        labels = set()
        for line in self.lines:
            if line.startswith("."):
                labels.add(line.removesuffix(":"))
            elif _CALL.match(line) or line.split()[-1] in labels:
                return False
        return True


def find_mca(llc: Llc) -> str | None:
    """The llvm-mca that came with an llc, or else any."""
    program = Path(os.path.realpath(shutil.which(llc.name) or llc.name))
    names = (str(program.with_name("llvm-mca")), f"llvm-mca-{llc.version}", "llvm-mca")
    return next(filter(None, map(shutil.which, names)), None)


def with_cycles(listings: Sequence[Listing], mca: str, triple: str, cpu: str) -> list[Listing]:
    regions = (
        "\n".join([f"# LLVM-MCA-BEGIN {number}", *listing.instructions, "# LLVM-MCA-END\n"])
        for number, listing in enumerate(listings)
    )
    flags = ["-iterations=1", "-instruction-info=0", "-resource-pressure=0"]
    text = "".join(regions).encode()
    report = output_of(run([mca, f"-mtriple={triple}", f"-mcpu={cpu}", *flags], text)).decode()
    found = dict(re.findall(r"Code Region - (\d+).*?Block RThroughput: ([\d.]+)", report, re.S))
    return [
        replace(listing, cycles=float(found[str(number)]) if str(number) in found else None)
        for number, listing in enumerate(listings)
    ]
