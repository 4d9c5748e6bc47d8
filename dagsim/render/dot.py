"""Dumps as dot and SVG. Values flow down, from operands to their users."""

from __future__ import annotations

import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby

from dag import ops
from dag.dump import format_node
from dag.types import CHAIN
from dagsim.render.sections import Code, Graph, Rewritten, Section, one_line

_FILLS = {"": "#f6f8fa", "-": "#ffe3e0", "+": "#d8f5dd"}
_LABEL_WIDTH = 80
_MANY_NODES, _MANY_USERS = 100, 8
_SVG = re.compile(r'<svg width="(\d+)pt" height="(\d+)pt"(.*</svg>)', re.DOTALL)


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
    """Labels name the operands, so edges that would only be in the way are left out."""
    names = {node: f"{prefix}_{index}" for index, (_, node) in enumerate(section.marked)}
    users = Counter(operand for node in names for operand in node.operands)
    is_large = len(names) > _MANY_NODES
    for mark, node in section.marked:
        label = _label(format_node(node), *section.known(node))
        yield f'{names[node]} [label={label}, fillcolor="{_FILLS[mark]}"];'
        for operand in (x for x in dict.fromkeys(node.operands) if x in names):
            if not is_large or (operand.op is not ops.ENTRY and users[operand] <= _MANY_USERS):
                style = ' [style=dashed, color="#3b6fd4"]' * (operand.type is CHAIN)
                yield f"{names[operand]} -> {names[node]}{style};"


def dot(sections: Sequence[Section]) -> str:
    """One graph, with a box for each section."""
    lines = [
        "digraph dagsim {",
        '  graph [fontname="Helvetica", labeljust=l, style=rounded, color="#8c959f", ranksep=0.3];',
        '  node [shape=box, style="rounded,filled", fontname="Courier", fontsize=10, height=0.3];',
        "  edge [arrowsize=0.6];",
    ]
    if any(not isinstance(x, Code) and len(x.marked) > _MANY_NODES for x in sections):
        lines.append("  graph [nslimit=1, mclimit=0.1, splines=line];")
    for number, section in enumerate(sections):
        lines += [f"  subgraph cluster_{number} {{", f"    label={_label(section.title)};"]
        if isinstance(section, Code):
            label = _label(*(line.text for line in section.lines))
            lines.append(f'    n{number} [label={label}, fillcolor="{_FILLS[""]}"];')
        else:
            lines += (f"    {statement}" for statement in _statements(section, f"n{number}"))
        lines.append("  }")
    return "\n".join([*lines, "}\n"])


def svg(sections: Sequence[Section]) -> str:
    """A row for each block. Graphviz gets one section at a time, as it is far from linear."""
    parts, width, top = [], 0, 0
    for _, row in groupby(
        sections, lambda x: (x.function, None if isinstance(x, Code) else x.number)
    ):
        left = tallest = 0
        for section in row:
            across, down, rest = _drawn(section)
            parts.append(f'<svg x="{left}" y="{top}" width="{across}" height="{down}"{rest}\n')
            left, tallest = left + across, max(tallest, down)
        width, top = max(width, left), top + tallest
    size = f'width="{width}pt" height="{top}pt" viewBox="0 0 {width} {top}"'
    paper = '<rect width="100%" height="100%" fill="white"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>\n{paper}\n{"".join(parts)}</svg>\n'


def _drawn(section: Section) -> tuple[int, int, str]:
    """Its width and height, and what follows those in its element."""
    from pygraphviz import AGraph

    with _quietly():
        text = AGraph(string=dot([section])).draw(format="svg", prog="dot").decode()
    found = _SVG.search(text)
    assert found is not None
    return int(found[1]), int(found[2]), re.sub(r'(?<=<g) id="\w+"', "", found[3])


@contextmanager
def _quietly() -> Iterator[None]:
    """The font library in pygraphviz's wheel complains about the settings of a newer system."""
    standard_error, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 2)
    try:
        yield
    finally:
        os.dup2(standard_error, 2)
        os.close(standard_error)
        os.close(nowhere)
