"""A run of llc or opt that anybody can repeat, and the other versions that could make it."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from typing import Literal, NamedTuple

from difftest.elf.assembling import installed
from difftest.llvm.command import split
from difftest.llvm.process import output_of, run
from ir.errors import InputError

Tool = Literal["llc", "opt"]
_CLUTTER = re.compile(
    r"(?m)^\s*(; ModuleID|source_filename|\.(file|cfi_|ident|size|Lfunc_end)|\.section\s+\"\.note"
    r"|(#|//) (kill|-- End)).*\n"
)


class Invocation(NamedTuple):
    tool: Tool
    program: tuple[str, ...]
    """With any wrapper before it."""
    flags: tuple[str, ...]
    text: str
    """The IR that it reads."""

    @staticmethod
    def of(tool: Tool, words: list[str], text: str) -> Invocation:
        count = _program_words(tool, words)
        return Invocation(tool, tuple(words[:count]), tuple(words[count:]), text)

    def output(self, *flags: str) -> bytes:
        words = [*self.program, *self.flags, *["-S"] * (self.tool == "opt"), *flags, "-o", "-"]
        return output_of(run(words, self.text.encode(errors="surrogateescape")))

    def code(self) -> str:
        """Its output, without the lines that say nothing about the code."""
        return _CLUTTER.sub("", self.output().decode(errors="replace"))

    def log(self, *flags: str) -> str:
        """What it says on standard error, even if it goes on to crash."""
        words = [*self.program, *self.flags, *flags, "-o", os.devnull]
        done = run(words, self.text.encode(errors="surrogateescape"))
        return done.stderr.decode(errors="surrogateescape")

    def plain(self, *more: str) -> str:
        """For a shell on another machine."""
        return shlex.join([self.tool, *self.flags, *["-S"] * (self.tool == "opt"), *more])

    def release(self) -> str:
        """Such as `Debian LLVM version 19.1.7`."""
        return _release(self.program)


def _release(program: tuple[str, ...]) -> str:
    banner = output_of(run([*program, "--version"], b"")).decode(errors="replace")
    if found := re.search(r".*LLVM version \d+.*", banner):
        return found[0].strip()
    raise InputError(f"'{shlex.join(program)} --version' names no version of LLVM")


def _program_words(tool: Tool, words: list[str]) -> int:
    names = (os.path.basename(word) for word in words)
    return next((n for n, x in enumerate(names, 1) if re.fullmatch(rf"{tool}(-\d+)?", x)), 1)


class Version(NamedTuple):
    number: str
    """Such as `19.1.7`."""
    program: tuple[str, ...]
    command: str
    """With the flags that were asked for."""


def versions_of(tool: Tool, command: str) -> dict[int, Version]:
    """One for each major version, the oldest first: the command's own, and those on PATH."""
    words = split(command)
    count, found = _program_words(tool, words), dict[int, Version]()
    for program in (tuple(words[:count]), *((x,) for x in installed(tool) if shutil.which(x))):
        try:
            number = _release(program).partition("LLVM version ")[2]
        except InputError:
            continue
        version = Version(number, program, shlex.join([*program, *words[count:]]))
        found.setdefault(int(re.split(r"\D", number)[0]), version)
    return dict(sorted(found.items()))
