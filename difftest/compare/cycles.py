"""What llvm-mca says that code costs."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from difftest.compare.listings import Listing
from difftest.elf.assembling import installed
from difftest.llvm.llc import Llc
from difftest.llvm.process import output_of, run
from ir.errors import InputError

_ITERATIONS = 400


def find_mca(llc: Llc | None) -> str | None:
    """The llvm-mca that came with an llc, or else the newest."""
    names = list(installed("llvm-mca"))
    if llc is not None:
        program = Path(os.path.realpath(shutil.which(llc.name) or llc.name))
        names = [str(program.with_name("llvm-mca")), f"llvm-mca-{llc.version}", *names]
    return next(filter(None, map(shutil.which, names)), None)


class Model(NamedTuple):
    mca: str
    triple: str
    cpu: str

    def with_cycles(self, listings: Sequence[Listing]) -> list[Listing]:
        """A loop is simulated, since what one iteration hands to the next may be what limits it."""
        whole = self._figures([each.instructions for each in listings], "Block RThroughput", 1)
        bodies = list(
            {x.instructions: 0 for each in listings for x in each.loops if not x.has_calls}
        )
        totals = self._figures(bodies, "Total Cycles", _ITERATIONS) if bodies else []
        cycles = {body: x and round(x / _ITERATIONS, 1) for body, x in zip(bodies, totals)}
        return [
            replace(
                listing,
                cycles=total,
                loops=tuple(x._replace(cycles=cycles.get(x.instructions)) for x in listing.loops),
            )
            for listing, total in zip(listings, whole)
        ]

    def _figures(
        self, regions: Sequence[Sequence[str]], title: str, iterations: int
    ) -> list[float | None]:
        text = "".join(
            "\n".join([f"# LLVM-MCA-BEGIN {number}", *instructions, "# LLVM-MCA-END\n"])
            for number, instructions in enumerate(regions)
        )
        flags = [f"-mtriple={self.triple}", f"-mcpu={self.cpu}", f"-iterations={iterations}"]
        done = run([self.mca, *flags, "-instruction-info=0", "-resource-pressure=0"], text.encode())
        report = output_of(done).decode()
        if b"error:" in done.stderr:  # Older versions leave out what they cannot read, and go on.
            raise InputError(f"{self.mca} cannot read the code")
        found = dict(re.findall(rf"Code Region - (\d+).*?{title}: +([\d.]+)", report, re.S))
        return [float(found[x]) if x in found else None for x in map(str, range(len(regions)))]
