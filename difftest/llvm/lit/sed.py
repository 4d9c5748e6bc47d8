"""The little of sed that tests use to make variants of their IR: `s/…/…/` and `s/…/…/g`."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ir.errors import InputError
from ir.limits import MAX_FILE_BYTES

_PART = r"((?:\\.|(?!\1)[^\\])*+)\1"
_SUBSTITUTE = re.compile(rf"\s*s([^\\\w\s]){_PART}{_PART}(g?)\s*(?:;|$)")
_CLASSES = {
    "space": r"\s",
    "blank": r" \t",
    "digit": r"\d",
    "alpha": "A-Za-z",
    "alnum": r"A-Za-z\d",
}


class Edit(NamedTuple):
    pattern: re.Pattern[str]
    replacement: str
    is_global: bool


class Sed(NamedTuple):
    flags: tuple[str, ...]
    files: tuple[str, ...]
    edits: tuple[Edit, ...]

    def apply(self, text: str) -> str:
        for pattern, replacement, is_global in self.edits:
            lines, size = [], 0
            for line in text.split("\n"):
                # Each match may repeat the whole replacement, and each `&` in that the whole line.
                if size + len(line) * len(replacement) > MAX_FILE_BYTES:
                    raise InputError(f"sed may make more than {MAX_FILE_BYTES >> 20} MiB")
                lines.append(pattern.sub(replacement, line, count=0 if is_global else 1))
                size += len(lines[-1])
            text = "\n".join(lines)
        return text


def read_sed(arguments: Sequence[str]) -> Sed:
    scripts, others, is_extended = list[str](), list[str](), False
    rest = iter(arguments)
    for word in rest:
        if word == "-e":
            scripts.append(next(rest, ""))
        elif word in ("-E", "-r"):
            is_extended = True
        elif word.startswith("-") and word != "-":
            raise InputError(f"sed's flag {word} is not supported")
        else:
            others.append(word)
    if not scripts:
        scripts, others = others[:1], others[1:]
    edits = tuple(edit for script in scripts for edit in _edits(script, is_extended))
    flags = (*["-E"] * is_extended, *(word for script in scripts for word in ("-e", script)))
    return Sed(flags, tuple(others), edits)


def _edits(script: str, is_extended: bool) -> Iterator[Edit]:
    position = 0
    while position < len(script):
        if (found := _SUBSTITUTE.match(script, position)) is None:
            raise InputError("of sed's commands, only s/…/…/ and s/…/…/g are supported")
        position = found.end()
        replacement = re.sub(r"\\.|&", _in_replacement, found[3])
        try:
            with warnings.catch_warnings(action="error"):
                pattern = re.compile(_pattern(found[2], is_extended))
            pattern.sub(replacement, "")
        except (re.error, FutureWarning) as error:
            raise InputError(f"cannot read sed's command: {error}") from None
        yield Edit(pattern, replacement, bool(found[4]))


def _pattern(text: str, is_extended: bool) -> str:
    def translated(piece: re.Match[str]) -> str:
        word = piece[0]
        if word.startswith("["):
            members = word.replace("\\", r"\\")
            return re.sub(r"\[:(\w+):\]", lambda named: _CLASSES.get(named[1], r"\q"), members)
        if word in (r"\<", r"\>"):
            return r"\b"
        if is_extended or word[-1] not in "(){}+?|":
            return word
        # In a basic expression, it is the backslash that gives these their meaning.
        return word[1:] or f"\\{word}"

    return re.sub(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|[(){}+?|]", translated, text)


def _in_replacement(piece: re.Match[str]) -> str:
    last = piece[0][-1]
    if piece[0] == "&" or last.isdigit():
        return rf"\g<{last.replace('&', '0')}>"
    return piece[0] if last in "nt\\" else last
