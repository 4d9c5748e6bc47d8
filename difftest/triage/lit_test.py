"""A test for LLVM's suite, which fails for as long as the fault is there."""

from __future__ import annotations

import re
from collections.abc import Mapping

from difftest.triage.invocation import Invocation, Version
from ir.errors import InputError

_Lines = dict[int, str]
"""Those of the output that matter, by their numbers."""
_COMMENTS = {
    "llc": re.compile(r"(?<=\S)\s+(# |//).*|^\s*(#|//)(?! %bb| kill).*"),
    "opt": re.compile(r'\s*;[^"]*$'),
}
_BOOKKEEPING = re.compile(
    r"\.(p2align|text|file|section|globl|type|size|ident|Lfunc_|cfi_endproc)"
    r"|source_filename|target |attributes |declare |[!@$]|%.* = type "
)


def lit_test(run: Invocation, function: str, right: Mapping[int, Version], crashes: bool) -> str:
    """It expects the code of the newest version that is `right`, and that can read the test.
    If there is none, it forbids the wrong code."""
    label = f"{function}:" if run.tool == "llc" else f"@{function}("
    note, checks = "It must not crash.", [f"CHECK-LABEL: {_escaped(label)}"]
    if not crashes:
        wrong = _lines(run)
        note = "No version at hand reads this and gets it right, so it forbids the wrong code."
        checks = _forbidding(wrong, label)
        for version in reversed(list(right.values())):
            try:
                lines = _lines(run._replace(program=version.program))
            except InputError:
                continue
            if not _would_match(lines, wrong):
                note = f"The checks are the output of LLVM {version.number}, which is right."
                checks = _expecting(lines, label)
                break
    command = run.plain().replace("%", "%%").replace(run.tool, f"{run.tool} < %s", 1)
    head = f"; RUN: {command} | FileCheck %s\n; {note}\n"
    return "\n".join([head, run.text.strip() + "\n", "".join(f"; {each}\n" for each in checks)])


def _lines(run: Invocation) -> _Lines:
    raw = run.output().decode(errors="replace").split("\n")
    plain = (" ".join(_COMMENTS[run.tool].sub("", each).split()) for each in raw)
    return {n: each for n, each in enumerate(plain) if each and not _BOOKKEEPING.match(each)}


def _is_label(line: str, label: str) -> bool:
    return line == label or (line.startswith("define ") and label in line)


def _expecting(lines: _Lines, label: str) -> list[str]:
    kinds = (
        "-LABEL:" if _is_label(line, label) else "-NEXT: " if n - 1 in lines else ":      "
        for n, line in lines.items()
    )
    return [f"CHECK{kind} {_escaped(line)}" for kind, line in zip(kinds, lines.values())]


def _would_match(patterns: _Lines, lines: _Lines) -> bool:
    """As FileCheck would judge."""
    at = -1
    for number, pattern in patterns.items():
        places = [at + 1] if number - 1 in patterns else (n for n in lines if n > at)
        if (at := next((n for n in places if pattern in lines.get(n, "")), -1)) < 0:
            return False
    return True


def _forbidding(lines: _Lines, label: str) -> list[str]:
    """One pattern spans all the lines, so that any change to them satisfies it."""
    numbers = list(lines)
    starts_with_label = _is_label(lines[numbers[0]], label)
    numbers = numbers[starts_with_label:]
    pattern = _escaped(lines[numbers[0]])
    for before, number in zip(numbers, numbers[1:]):
        gap = (
            ".*[[:space:]]+"
            if number - before == 1
            else f"(.*[[:space:]]+){{1,{number - before}}} *"
        )
        pattern += "{{" + gap + "}}" + _escaped(lines[number])
    if starts_with_label:
        return [f"CHECK-LABEL: {_escaped(label)}", f"CHECK-NOT: {pattern}"]
    # Constants come before the label, and may be what is wrong.
    return [f"CHECK-NOT: {pattern}", "CHECK: .note.GNU-stack"]


def _escaped(line: str) -> str:
    return re.sub(r"\[\[|\{\{", lambda found: "{{" + re.escape(found[0]) + "}}", line)
