"""Assembly text with its comments and wrappings blanked, and where each line came from."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from difftest.architecture import Architecture
from difftest.elf.assembling import preprocess
from ir.errors import InputError, Location
from ir.parser.lexer import decode
from ir.parser.pasted import blank, in_ascii

STRING = r'"(?:[^"\\\n]|\\.)*"|\'(?:[^\\\n]|\\.)\''
_COMMENTS = {
    "x86-64": rf"({STRING})|/\*(?s:.*?)\*/|(?://|#).*",
    "aarch64": rf"({STRING})|/\*(?s:.*?)\*/|//.*|^[ \t]*#.*",
}
_X86_REGISTER = r"(?:[xyz]mm\d+|[er](?:[a-d]x|[sd]i|[sb]p)|rip|r(?:[89]|1[0-5])[dwb]?|[a-d]l)\b"
ATT_REGISTER, INTEL_REGISTER = f"(?i)%{_X86_REGISTER}", rf"(?i)(?<![\w%\\.$]){_X86_REGISTER}(?!:)"
_REGISTERS: dict[Architecture, str] = {
    "x86-64": rf"(?i)\b{_X86_REGISTER}",
    "aarch64": r"(?i)\b(?:[xwqsd]\d\d?,|v\d\d?\.\d*[bhsd]\b|[xw]zr\b)",
}
_FENCE = r"(?m)^[ \t]*(?:```|~~~)[ \t]*([^\s`]*).*"
_OTHER_LANGUAGES = "c c++ cpp rust llvm ll sh bash shell console".split()
_NOTES = r"(?m)^(?:Compiler returned: -?\d+|(?:[\w.-]+@[\w.-]+:\S*)?\$ [a-z./].*)"
_FOR_PREPROCESSOR = r'(?m)^[ \t]*#(?:[ \t]*(?:include[ \t]*[<"]|endif\b)|define\b)'
_OBJECT_CURE = "give --object an ELF object made from it"
_OTHER_KINDS = {
    r"(?:define|declare) [^@\n]*@|target (?:triple|datalayout) *=": "this is LLVM IR, not assembly",
    r"(?i:(?:section|segment) +\.|global +\w|bits +64|default +rel|%(?:include|macro|define) )": (
        f"this is NASM's dialect; {_OBJECT_CURE}, with 'nasm -f elf64'"
    ),
    r"(?i:\w+[ \t]+proc\b|\.code$)": f"this is MASM's dialect; {_OBJECT_CURE}",
    r"[0-9a-f]{8,} <.*>:": "this is a disassembler's listing; give the object itself to --object",
    r"\.(?:section[ \t]+__TEXT|subsections_via_symbols|build_version|seh_proc|def[ \t])": (
        "this is for Apple or Windows, whose conventions are not supported; compile for Linux"
    ),
    r'"?[\w:~ ]*\w(?:<.*>)?\(.*\)[\w &]*"?:[ \t]*$': (
        "this name is demangled; in Compiler Explorer, turn off 'Demangle identifiers'"
    ),
}


@dataclass(frozen=True)
class Text:
    lines: tuple[str, ...]
    """What the assembler is to read."""
    origins: Sequence[Location]
    """For each, the line that the user wrote."""

    def place(self, index: int, column: int = 0) -> Location:
        """Both count from 0. Where a macro has changed the line, its start is meant."""
        origin = self.origins[index]
        is_same = origin.text[column : column + 1] == self.lines[index][column : column + 1]
        indent = len(origin.text) - len(origin.text.lstrip())
        return origin._replace(column=1 + (column if column and is_same else indent))

    def fail(self, message: str, index: int, column: int = 0) -> NoReturn:
        raise InputError(message, self.place(index, column))

    def find(self, pattern: str) -> list[tuple[int, int]]:
        """The line and column of the first match in each line."""
        found = enumerate(map(re.compile(pattern).search, self.lines))
        return [(index, each.start()) for index, each in found if each]


def unwrapped(data: bytes, name: str) -> tuple[str, list[Location]]:
    """Without what Markdown, a browser or a terminal added. Lines and columns stay."""
    if data.startswith(b"\x7fELF"):
        raise InputError(f"{name} is an object, not assembly; give it to --object")
    text = re.sub(r"\x1b\[[\d;]*[mK]", "", decode(data, name, "assembly"))
    origins = [Location(name, n, 1, line) for n, line in enumerate(text.split("\n"), 1)]
    text = re.sub(_NOTES, lambda found: blank(found[0]), in_ascii(text))
    if fences := list(re.finditer(_FENCE, text)):
        kept, ends = list(blank(text)), [*(x.start() for x in fences[1::2]), len(text)]
        for fence, end in zip(fences[::2], ends):
            if fence[1].lower() not in _OTHER_LANGUAGES:
                kept[fence.end() : end] = text[fence.end() : end]
        text = "".join(kept)
    return text, origins


def architecture_of(text: str) -> Architecture | None:
    """By the registers that it names."""
    code = re.sub(r'(?m)/\*(?s:.*?)\*/|(?://|# |; |").*', "", text)
    counts = {each: len(re.findall(pattern, code)) for each, pattern in _REGISTERS.items()}
    return max(counts, key=counts.__getitem__) if len(set(counts.values())) > 1 else None


def read_text(
    text: str, origins: list[Location], architecture: Architecture, features: Sequence[str]
) -> Text:
    name = origins[0].file
    has_macros = name.endswith(".S") and re.search(r"(?m)^[ \t]*#[ \t]*define \w", text)
    if has_macros or re.search(_FOR_PREPROCESSOR, text):
        text, origins = _preprocessed(text, origins, architecture, features)
    text = re.sub(f"(?m){_COMMENTS[architecture]}", lambda x: x[1] or blank(x[0]), text)
    found = Text(tuple(text.split("\n")), origins)
    if not text.strip():
        raise InputError(f"{name} holds no assembly")
    for pattern, message in _OTHER_KINDS.items():
        for index, _ in found.find(rf"^[ \t]*+(?:{pattern})"):
            found.fail(message, index)
    return found


def _preprocessed(
    text: str, origins: list[Location], architecture: Architecture, features: Sequence[str]
) -> tuple[str, list[Location]]:
    name = file = origins[0].file
    lines, places, number = list[str](), list[Location](), 1
    output = preprocess(text, architecture, name, features, os.path.dirname(name))
    for line in output.split("\n"):
        if marker := re.fullmatch(r'# (\d+) "(.*)"[ \d]*', line):
            number, file = int(marker[1]), marker[2]
            continue
        is_own = file == "<stdin>" and 0 < number <= len(origins)
        lines.append(line)
        places.append(origins[number - 1] if is_own else Location(file, number, 1, line))
        number += 1
    return "\n".join(lines), places
