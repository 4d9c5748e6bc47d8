"""The folder of findings. Each file holds all that is known of it, so any may be deleted."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from dagsim.files import write_new, write_output
from difftest.fuzz.causes import Cause, operations
from ir.errors import InputError
from ir.parser import parse_module
from ir.values import Module

_LABEL = "Cause: "
_INDEX_HEAD = "<!-- `dagsim fuzz` writes this file again after each campaign. -->\n"
_MORE = "more"
"""The folder for findings that look different from the first one of their cause."""


class Finding(NamedTuple):
    file: Path
    cause: Cause
    sketches: tuple[str, ...]
    first: Path
    """The file that stands for its cause."""


def label(cause: Cause, sketches: tuple[str, ...], first: Path | None) -> str:
    """A line for the head of a finding."""
    like = {"like": first.name} if first else {}
    return _LABEL + json.dumps(cause._asdict() | {"sketches": sketches} | like)


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.findings: list[Finding] = []
        self._unlabelled: dict[Path, str] = {}
        for file in (*sorted(path.glob("*.ll")), *sorted(path.glob(f"{_MORE}/*.ll"))):
            with suppress(OSError):
                text = file.read_text(errors="replace") if file.is_file() else ""
                try:
                    finding = self._labelled(file, text)
                except (ValueError, TypeError, LookupError, AttributeError):
                    self._unlabelled[file] = text
                else:
                    self.findings += [finding] * finding.first.is_file()

    def _labelled(self, file: Path, text: str) -> Finding:
        fields = json.loads(re.findall(rf"(?m)^; {_LABEL}(.*)", text)[0])
        first = self.path / Path(fields.pop("like")).name if "like" in fields else file
        sketches = tuple(map(str, fields.pop("sketches")))
        blank = Cause("", "")
        cause = Cause(**{x: type(getattr(blank, x))(y) for x, y in fields.items()})
        return Finding(file, cause, sketches, first)

    def with_sketch(self, sketch: str) -> Finding | None:
        return next((each for each in self.findings if sketch in each.sketches), None)

    def with_cause(self, cause: Cause) -> Finding | None:
        firsts = (each for each in self.findings if each.file == each.first)
        return next((each for each in firsts if each.cause.is_like(cause)), None)

    def adopt(
        self, cause: Cause, sketches: tuple[str, ...], shows: Callable[[Module], bool]
    ) -> Finding | None:
        """A file with no label, such as an older dagsim wrote, if it shows the same fault."""
        for file, text in self._unlabelled.items():
            with suppress(InputError):
                module = parse_module(text, str(file))
                function = module.functions.get("f")
                if (
                    function
                    and function.blocks
                    and cause.operations in ("", operations(function))
                    and shows(module)
                ):
                    self.findings.append(Finding(file, cause, sketches, file))
                    del self._unlabelled[file]
                    return self.findings[-1]
        return None

    def place(self, name: str, first: Path | None) -> Path:
        return self.path / _MORE / name if first else self.path / name

    def save(self, wanted: Finding, report: Callable[[str], str]) -> Finding:
        """An earlier file of the same name stays as it is, since it may hold the user's notes."""
        others = (wanted.file.with_stem(f"{wanted.file.stem}-{n}") for n in itertools.count(2))
        paths = itertools.chain([wanted.file], others)
        file = next(path for path in paths if write_new(report(str(path)), path))
        first = file if wanted.first == wanted.file else wanted.first
        self.findings.append(wanted._replace(file=file, first=first))
        return self.findings[-1]

    def write_index(self, times: Mapping[str, int]) -> None:
        """`times` says how often each file's cause was met. An index of the user's own is kept."""
        index = self.path / "index.md"
        with suppress(OSError):
            if not index.read_text(errors="replace").startswith(_INDEX_HEAD):
                return
        rows = [
            [
                "Finding",
                "Times",
                "Where",
                "Pass",
                "Wrong in",
                "Right in",
                "Cause",
                "Instructions",
                "More",
            ]
        ]
        rows.append(["---"] * len(rows[0]))
        for file, cause, _, _ in (each for each in self.findings if each.file == each.first):
            more = (x.file for x in self.findings if x.first == file != x.file)
            rows.append(
                [
                    self._link(file.name, file),
                    str(times.get(file.name, "")),
                    cause.where,
                    cause.guilty,
                    *(", ".join(map(str, each)) for each in (cause.wrong_in, cause.right_in)),
                    f"{cause.symptom}: {cause.operations}".removesuffix(": "),
                    " ".join(cause.instructions),
                    " ".join(self._link(str(n), x) for n, x in enumerate(more, 1)),
                ]
            )
        rows += [[self._link(x.name, x), *[""] * (len(rows[0]) - 1)] for x in self._unlabelled]
        lines = ("| " + " | ".join(x.replace("|", r"\|") for x in row) + " |\n" for row in rows)
        if self.findings:
            write_output(f"{_INDEX_HEAD}\n{''.join(lines)}", str(index))

    def _link(self, text: str, file: Path) -> str:
        return f"[{text}]({quote(file.relative_to(self.path).as_posix())})"
