"""Splits a RUN line into pipelines of commands, as lit's own shell does."""

from __future__ import annotations

import re
import shlex
from dataclasses import dataclass, field

from ir.errors import InputError

_TOKEN = re.compile(
    r"""(?P<end>&&|\|\||;|&(?!>)) | (?P<pipe>\|&?) | (?P<merge>\d?>&\d) | (?P<to>[\d&]?>[>&]?|<)
    | (?P<word>(?:[^\s|&;<>'"\\]|\\.|'[^']*'|"(?:\\.|[^"\\])*+")++) | (?P<stray>\S)""",
    re.VERBOSE,
)


@dataclass
class Call:
    words: list[str] = field(default_factory=list)
    input: str | None = None
    """The file after `<`."""
    output: str | None = None
    """The file after `>` or `>>`."""
    appends: bool = False


def pipelines(line: str) -> list[list[Call]]:
    found, redirection = [[Call()]], None
    for token in _TOKEN.finditer(line):
        call, kind = found[-1][-1], token.lastgroup
        if kind == "stray" or (redirection and kind != "word"):
            raise InputError(f"cannot read the line: its {redirection or token[0]} is not complete")
        if kind == "end":
            found.append([Call()])
        elif kind == "pipe":
            found[-1].append(Call())
        elif kind == "to":
            redirection = token[0]
        elif kind == "word":
            if token[0].startswith("#"):
                break
            word = "".join(shlex.split(token[0]))
            if redirection is None:
                call.words.append(word)
            elif redirection == "<":
                call.input = word
            elif not redirection.startswith("2"):
                call.output, call.appends = word, redirection.endswith(">>")
            redirection = None
    return [calls for each in found if (calls := [call for call in each if call.words])]
