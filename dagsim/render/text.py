"""Dumps as text, which may be coloured, and as JSON."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from dagsim.render.sections import Section

_COLOURS = {
    r"^(?:\w[\w -]* selection DAG|\w+ register allocation): .*": "1",
    r"^Rewrite by .*": "1;35",
    r"^  - ": "31",
    r"^  \+ ": "32",
    r"  ; .*": "2",
    r"\bt\d+\b|%\d+\b|\$\w+": "36",
    r"(?<=\d: )\w+(?= = )": "33",
    r"(?<= = )[A-Za-z][\w:.]*": "1;34",
    r"\b(?:poison|undef)\b": "31",
}


def coloured(text: str) -> str:
    """A dump's text, for a terminal."""
    codes = list(_COLOURS.values())
    pattern = re.compile("|".join(f"({part})" for part in _COLOURS), re.MULTILINE)
    return pattern.sub(lambda x: f"\x1b[{codes[(x.lastindex or 1) - 1]}m{x[0]}\x1b[0m", text)


def as_text(sections: Sequence[Section]) -> str:
    return "".join(section.text() + "\n\n" for section in sections)


def as_json(sections: Sequence[Section]) -> str:
    return json.dumps({"sections": [section.to_json() for section in sections]}) + "\n"
