"""Moves constants out from among the instructions, since the checker decodes all that is code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import groupby
from typing import NamedTuple

from difftest.asm.text import STRING
from difftest.elf.reader import ObjectFile

_NAME = r"[\w.$]+"
_STATEMENT = re.compile(rf'(?:{_NAME}|"[^"]*")\s*:|(?:{STRING}|[^;\s])(?:{STRING}|[^;])*')
_KINDS = {
    "label": r".*:$",
    "data": r"\.(\d?byte|short|value|[hxd]?word|int|long|quad|octa|float|single|double|zero|space"
    r"|skip|fill|asci[iz]|string|incbin|dc\.\w)\b",
    "align": r"\.(p2|b)?align\b",
    "section": r"\.(text|data|bss|(push|pop)?section|previous)\b",
    "opening": r"\.(rept|irpc?|globa?l|type|hidden|local)\b",
    "closing": rf"\.(endr|size|set|equ)\b|{_NAME}\s*=",
    "directive": r"\.",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()), re.I)
_BRANCH = re.compile(r"(j\w+|callq?|loop\w*|bl?|b\.?\w\w|[ct]bn?z)\s", re.I)
_LEAVES = re.compile(r"(rep\w* )?(retq?|jmpq?|br?|ud2|brk)\b", re.I)
_LITERAL = re.compile(r"(?i)\b(ldr\s+[xwsd]\d+\s*,\s*)=([^;]+)")
_MARK, _BOUNDARY = "dagsim.constants.", 64


class _Statement(NamedTuple):
    line: int
    text: str
    kind: str


def with_constants_apart(
    lines: Sequence[str], functions: Set[str], assemble: Callable[[Sequence[str]], ObjectFile]
) -> ObjectFile | None:
    """None if there is nothing to move. Each run of constants stays as well aligned as it was."""
    pool = r"\g<1>987654f; .pushsection .rodata; .p2align 3; 987654: .quad \2; .popsection"
    pooled = [_LITERAL.sub(pool, line) for line in lines]
    statements = [
        _Statement(index, text, (kind.lastgroup or "") if (kind := _KIND.match(text)) else "code")
        for index, line in enumerate(pooled)
        for text in map(str.strip, _STATEMENT.findall(line))
    ]
    runs = list(_runs(statements, functions))
    if not runs:
        return assemble(pooled) if pooled != list(lines) else None
    marked = assemble(_edited(statements, {run.start: f"{_MARK}{run.start}:" for run in runs}))
    offsets = {each.name: each.offset for each in marked.symbols}
    # Compiler Explorer hides the directives that place and align a compiler's constants.
    is_filtered = not any(each.kind in ("align", "section") for each in statements)
    edits = dict.fromkeys((run.stop for run in runs), ".popsection;")
    for run in runs:
        offset = offsets.get(f"{_MARK}{run.start}", 0) % _BOUNDARY
        skip = 0 if is_filtered and re.match(r"\.L(C|JTI)", statements[run.start].text) else offset
        opening = f".pushsection .rodata; .balign {_BOUNDARY}; .skip {skip}"
        edits[run.start] = edits.get(run.start, "") + opening
    return assemble(_edited(statements, edits))


def _edited(statements: list[_Statement], before: dict[int, str]) -> list[str]:
    texts = enumerate([*(each.text for each in statements), ""])
    return [line for index, text in texts for line in (before.get(index), text) if line]


def _runs(statements: list[_Statement], functions: Set[str]) -> Iterator[range]:
    """Data under a label that is no place to jump to. Other bytes spell instructions."""
    mentions = Counter(name for each in statements for name in re.findall(_NAME, each.text))
    jumps = (x.text for x in statements if x.kind == "code" and _BRANCH.match(x.text))
    entries = {
        *functions,
        *(re.sub(r"^(\d+)[bf]$", r"\1", re.split(r"[\s,]", x)[-1]) for x in jumps),
    }
    kinds, has_left, taken = [each.kind for each in statements], True, 0
    for kind, group in groupby(_in_code(statements), kinds.__getitem__):
        indices = list(group)
        start, stop = indices[0], indices[-1] + 1
        if kind == "code":
            has_left = bool(_LEAVES.match(statements[stop - 1].text))
        if kind != "data":
            continue
        while start > taken and kinds[start - 1] in ("label", "align", "opening"):
            start -= 1
        while stop < len(kinds) and (kinds[stop] == "closing" or _ends(statements, stop)):
            stop += 1
        labels = {
            x.text[:-1].strip('" ') for x in statements[start : indices[0]] if x.kind == "label"
        }
        is_named = any(mentions[label] > 1 or label.isdecimal() for label in labels)
        if labels & entries:
            has_left = False
        elif has_left or is_named or 0 < start == taken:
            yield range(start, taken := stop)


def _ends(statements: list[_Statement], index: int) -> bool:
    """Whether this is a label that marks the end of data, and not the start of anything."""
    following = statements[index + 1].kind if index + 1 < len(statements) else "section"
    return statements[index].kind == "label" and following in ("section", "closing")


def _in_code(statements: list[_Statement]) -> Iterator[int]:
    """Those in a section of code, and outside the definition of any macro."""
    sections, previous, depth = [True], True, 0
    for index, (_, text, kind) in enumerate(statements):
        word = text.split()[0].lower()
        depth += (word == ".macro") - (word == ".endm")
        if depth:
            continue
        is_code = bool(re.search(r'^\.text|\s"?\.text\b|,\s*"\w*x', text))
        if kind != "section":
            yield from [index] * sections[-1]
        elif word == ".popsection":
            sections = sections[:-1] or sections
        elif word == ".pushsection":
            sections.append(is_code)
        else:
            sections[-1], previous = previous if word == ".previous" else is_code, sections[-1]
