"""Dumps as text, JSON, dot and SVG."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Callable, Iterator, Sequence

from dag.dump import format_node
from dag.types import CHAIN
from dagsim.sections import Code, Graph, Rewritten, Section, one_line

_FILLS = {"": "#f6f8fa", "-": "#ffe3e0", "+": "#d8f5dd"}
_LABEL_WIDTH = 72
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


def _text(sections: Sequence[Section]) -> str:
    return "".join(section.text() + "\n\n" for section in sections)


def _json(sections: Sequence[Section]) -> str:
    return json.dumps({"sections": [section.to_json() for section in sections]}) + "\n"


def _label(*lines: str) -> str:
    """Graphviz gives a meaning to backslashes and to HTML entities, even in a plain string."""
    parts = (
        part
        for line in lines
        for part in textwrap.wrap(one_line(line), _LABEL_WIDTH, subsequent_indent="    ")
    )
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "<": "&lt;", ">": "&gt;"})
    return '"' + "".join(part.translate(escapes) + "\\l" for part in parts) + '"'


def _statements(section: Graph | Rewritten, prefix: str) -> Iterator[str]:
    names = {node: f"{prefix}_{index}" for index, (_, node) in enumerate(section.marked)}
    for mark, node in section.marked:
        label = _label(format_node(node), *section.known(node))
        yield f'{names[node]} [label={label}, fillcolor="{_FILLS[mark]}"];'
        for operand in (x for x in dict.fromkeys(node.operands) if x in names):
            style = ' [style=dashed, color="#3b6fd4"]' * (operand.type is CHAIN)
            yield f"{names[operand]} -> {names[node]}{style};"


def _dot(sections: Sequence[Section]) -> str:
    """One graph, with a box for each section. Values flow down, from operands to their users."""
    lines = [
        "digraph dagsim {",
        '  graph [fontname="Helvetica", labeljust=l, style=rounded, color="#8c959f", ranksep=0.3];',
        '  node [shape=box, style="rounded,filled", fontname="Courier", fontsize=10, height=0.3];',
        "  edge [arrowsize=0.6];",
    ]
    for number, section in enumerate(sections):
        lines += [f"  subgraph cluster_{number} {{", f"    label={_label(section.title)};"]
        if isinstance(section, Code):
            label = _label(*(line.text for line in section.lines))
            lines.append(f'    n{number} [label={label}, fillcolor="{_FILLS[""]}"];')
        else:
            lines += (f"    {statement}" for statement in _statements(section, f"n{number}"))
        lines.append("  }")
    return "\n".join([*lines, "}\n"])


def _svg(sections: Sequence[Section]) -> str:
    from pygraphviz import AGraph

    drawn: bytes = AGraph(string=_dot(sections)).draw(format="svg", prog="dot")
    return drawn.decode()


WRITERS: dict[str, Callable[[Sequence[Section]], str]] = {
    "text": _text,
    "json": _json,
    "dot": _dot,
    "svg": _svg,
}
