"""Finds the llc and the opt of one build of LLVM."""

from __future__ import annotations

import os
import re
import shutil
from typing import NamedTuple

from difftest.llvm.process import output_of, run
from ir.errors import InputError


class Build(NamedTuple):
    """Either program may be missing. Each is a name on PATH, or an absolute path."""

    llc: str
    opt: str
    banner: str
    """What `--version` prints."""

    @property
    def triple(self) -> str:
        """The one that llc uses when it is given none."""
        return "".join(re.findall(r"Default target: *(\S*)", self.banner)[:1])


def find_build(name: str) -> Build:
    """From a version such as `22`, a folder with the programs or with their `bin`, or an llc."""
    if re.fullmatch(r"\d+", name):
        folder, ending = "", f"-{name}"
    elif os.path.isdir(name):
        inner = os.path.join(name, "bin")
        folder, ending = os.path.abspath(inner if os.path.isdir(inner) else name), ""
    elif shutil.which(name) and (
        program := re.fullmatch("(?:llc|opt)(.*)", os.path.basename(name))
    ):
        folder, ending = (
            os.path.dirname(name) and os.path.abspath(os.path.dirname(name)),
            program[1],
        )
    else:
        raise InputError(
            f"--llvm takes a version, such as 22, or a build's folder; '{name}' is neither"
        )
    llc, opt = (os.path.join(folder, each + ending) for each in ("llc", "opt"))
    if not (installed := [each for each in (llc, opt) if shutil.which(each)]):
        where = f"in {folder}" if folder else "on PATH"
        raise InputError(f"there is neither llc{ending} nor opt{ending} {where}")
    return Build(
        llc, opt, output_of(run([installed[0], "--version"], b"")).decode(errors="replace")
    )
