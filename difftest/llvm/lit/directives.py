"""Finds a test's RUN lines, joins them, and makes the substitutions that the test defines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Set
from typing import NamedTuple

from difftest.llvm.lit.conditions import holds
from ir.errors import InputError

PERCENT = "\0"
"""Stands for `%%` from here on, so that it starts no substitution. No text file has it."""
MAX_LINE = 1 << 13

_DIRECTIVE = re.compile(r"(RUN|REDEFINE|DEFINE|REQUIRES|UNSUPPORTED|XFAIL):(.*)|END\.\s*$")
_DEFINITION = re.compile(r"\s*(%\{[\w:-]+\})\s*=(.*)")
_BRANCH = r"%\{((?:(?!%if |%\}).)*+)%\}"
_INNERMOST_IF = re.compile(rf"%if ([^%]*){_BRANCH}(?:\s*%else\s*{_BRANCH}|(?!\s*%else))")
_PATH = re.compile(r"%/([sSptT])|%\{/?([sSptT]):real\}")


class RunLine(NamedTuple):
    number: int
    """Of its first line in the file."""
    text: str
    obstacle: str | None = None
    """Why it is not to be run."""


def run_lines(text: str, features: Set[str]) -> list[RunLine]:
    found, definitions, obstacles = list[RunLine](), dict[str, str](), list[str]()
    for number, keyword, rest in _directives(text):
        rest = rest.replace("%%", PERCENT)
        if keyword == "RUN":
            try:
                found.append(RunLine(number, _expanded(rest, definitions, features)))
            except InputError as error:
                found.append(RunLine(number, rest, error.message))
        elif not keyword.endswith("DEFINE"):
            obstacles += _obstacles(keyword, rest, features)
        elif definition := _DEFINITION.fullmatch(rest):
            definitions[definition[1]] = definition[2].strip()
    return [each._replace(obstacle=obstacles[0]) for each in found] if obstacles else found


def _directives(text: str) -> Iterator[tuple[int, str, str]]:
    """As in lit, a keyword counts wherever it stands in a line."""
    begun: dict[str, tuple[int, list[str]]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if (found := _DIRECTIVE.search(line)) is None:
            continue
        if found[1] is None:
            break
        keyword, rest = found[1], found[2].strip()
        first, parts = begun.setdefault(keyword, (number, []))
        parts.append(rest.removesuffix("\\"))
        if not rest.endswith("\\"):
            del begun[keyword]
            yield first, keyword, " ".join(parts)
    for keyword, (first, parts) in begun.items():
        yield first, keyword, " ".join(parts)


def _obstacles(keyword: str, conditions: str, features: Set[str]) -> Iterator[str]:
    for condition in filter(None, map(str.strip, conditions.split(","))):
        try:
            if keyword == "REQUIRES":
                # Tests ask for assertions to get -debug's messages, which are not needed here.
                applies = not (
                    holds(condition, features) or holds(condition, {*features, "asserts"})
                )
            else:
                applies = condition == "*" or holds(condition, features)
        except InputError as error:
            yield error.message
        else:
            if applies:
                yield f"the test says {keyword}: {condition}"


def _expanded(text: str, definitions: dict[str, str], features: Set[str]) -> str:
    """A definition may use those that came before it."""
    too_long = InputError(f"the line is longer than {MAX_LINE} characters")
    for name, value in reversed(definitions.items()):
        if len(text) + text.count(name) * len(value) > MAX_LINE:
            raise too_long
        text = text.replace(name, value)
    if len(text) > MAX_LINE:
        raise too_long
    count = 1
    while count:
        text, count = _INNERMOST_IF.subn(lambda x: x[2 if holds(x[1], features) else 3] or "", text)
    return _PATH.sub(lambda path: f"%{path[1] or path[2]}", text).strip()
