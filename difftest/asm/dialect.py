"""Settles what assembly text leaves unsaid: its syntax, and what a semicolon means."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from difftest.architecture import Architecture
from difftest.asm.text import ATT_REGISTER, INTEL_REGISTER, STRING, Text
from difftest.elf.assembling import Rejected, assemble_any
from difftest.elf.reader import ObjectFile
from ir.errors import InputError

_BEFORE_SEMICOLON = re.compile(rf"((?:{STRING}|[^;])*+);[\s;]*[^\s;]")


@dataclass(frozen=True)
class Assembler:
    name: str
    architecture: Architecture
    prologue: tuple[str, ...]

    def __call__(self, lines: Sequence[str]) -> ObjectFile:
        text = "\n".join([";".join(self.prologue), *lines])
        return assemble_any(text, self.architecture, self.name)

    def checked(self, text: Text) -> ObjectFile:
        try:
            return self(text.lines)
        except Rejected as error:
            line, column, message = error.complaints[0]
            if not 2 <= line < len(text.lines) + 2:
                raise InputError(f"cannot assemble {self.name}: {message}") from None
            raise InputError(message, text.place(line - 2, column - 1)) from None

    def refused(self, text: Text) -> set[int]:
        """The lines that hold an error."""
        try:
            self(text.lines)
        except Rejected as error:
            return {line - 2 for line, _, _ in error.complaints}
        return set()


def is_bare_intel(text: Text) -> bool:
    """Whether x86 text is in Intel's syntax, and has no directive that says so."""
    if text.find(r"^\s*\.(intel|att)_syntax\b"):
        return False
    code = replace(text, lines=tuple(re.sub(r'[;"].*|^\s*\.\w+\s.*', "", x) for x in text.lines))
    att, intel = code.find(ATT_REGISTER), code.find(INTEL_REGISTER)
    if att and intel and not text.find(r"^\s*\.(macro|include)\b"):
        if len(intel) <= len(att):
            text.fail("this register has no '%', and others have, as in AT&T's syntax", *intel[0])
        text.fail("this register has a '%', and others have none, as in Intel's syntax", *att[0])
    return bool(intel) and not att


def without_semicolon_comments(text: Text, assemble: Assembler, is_bare_intel: bool) -> Text:
    """To GNU as, a semicolon separates statements. To NASM, MASM and Apple, it starts a comment."""
    matches = enumerate(map(_BEFORE_SEMICOLON.match, text.lines))
    heads = {index: found[1] for index, found in matches if found}
    if not heads:
        return text
    # A tail is prose if it is refused though the line before it is accepted.
    cut = replace(text, lines=tuple(heads.get(n, line) for n, line in enumerate(text.lines)))
    refused = assemble.refused(text)
    prose = heads.keys() & refused - assemble.refused(cut) if refused else set()
    for index, head in heads.items():
        is_spaced = head != head.rstrip() and is_bare_intel
        is_code = index not in refused and not text.lines[index].rstrip().endswith(":")
        if is_code and (prose or is_spaced or not head.strip()):
            mark = "#" if assemble.architecture == "x86-64" else "//"
            message = (
                "this ';' may start a comment or another statement; "
                f"write '{mark}' for a comment, or start a new line"
            )
            text.fail(message, index, len(head))
    return cut if prose else text
