"""A line for each verdict, a progress bar, and a closing table."""

from __future__ import annotations

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

import dagsim
from dagsim.cli.common.files import require_contents
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import STATUSES, SUCCESS, status_of
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.options import Options
from difftest.check.report import format_verdict
from ir.errors import InputError
from ir.values import Module

if TYPE_CHECKING:
    from dagsim.api.check import Checked

Repeating = Callable[[str, Options], str]
"""The `run` command for a file and the options of one of its checks."""


class Verdicts(Protocol):
    @property
    def warnings(self) -> tuple[str, ...]: ...

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Checked]: ...


def report_checks(
    found: Iterable[tuple[str, Verdicts]],
    files: int,
    flags: Namespace,
    reporter: Reporter,
    repeating: Repeating,
) -> None:
    given, lines = vars(flags), list[str]()
    tally: dict[str, Counter[str]] = {}
    has_several = sum(len(given.get(x, ())) for x in ("llc", "opt", "object", "asm")) > 1
    with progress() as advance:
        for number, (file, checks) in enumerate(found):
            for done, checked in enumerate(checks, 1):
                verdict = checked.verdict
                row = verdict.target + f", {printable(verdict.source)}" * has_several
                tally.setdefault(row, Counter())[verdict.verdict] += 1
                tally[row]["proved"] += verdict.proved
                reporter.note(status_of(verdict, insists=given.get("timeout") is not None))
                reporter.warn(checked.warnings)
                if checked.error is not None and not flags.json and not given.get("all_targets"):
                    reporter.error(checked.error, verdict.function)
                if flags.json:
                    lines.append(json.dumps(verdict.to_json() | {"file": file}) + "\n")
                else:
                    lines.append(_line(file, checked, files > 1, repeating))
                if flags.output == "-":
                    write_output(lines.pop(), "-")
                advance(printable(file), (number + done / len(checks)) / files)
    if not tally and reporter.status == SUCCESS:
        raise InputError("nothing was checked, because no function is defined")
    if not flags.json and sum(counts[x] for counts in tally.values() for x in STATUSES) > 1:
        lines.append(table(tally))
    if tally:
        write_output("".join(lines), flags.output)


def each_file(
    files: list[str],
    options: Options,
    reporter: Reporter,
    check: Callable[[Module, Options], Verdicts],
) -> Iterator[tuple[str, Verdicts]]:
    """Among several files, a function that is asked for need be in only one."""
    missing = dict.fromkeys(options.functions if len(files) > 1 else ())
    for file in files:
        try:
            module, chosen = dagsim.read_module(file), options
            require_contents(module)
            if len(files) > 1 and options.functions:
                defined = {name for name, found in module.functions.items() if found.is_definition}
                chosen = replace(
                    options,
                    functions=tuple(x for x in options.functions if x.removeprefix("@") in defined),
                )
                missing = {name: None for name in missing if name not in chosen.functions}
                if not chosen.functions:
                    continue
            checks = check(module, chosen)
        except InputError as error:
            reporter.error(error)
            continue
        reporter.warn(checks.warnings)
        yield file, checks
    for name in missing:
        reporter.error(InputError(f"none of the files defines a function @{name}"))


def _line(file: str, checked: Checked, names_file: bool, repeating: Repeating) -> str:
    options = checked.options
    text = format_verdict(checked.verdict, repeating(file, options))
    is_own = not (options.llcs or options.code_files or options.opts)
    origin = f"{file}: " * names_file + f"{checked.verdict.source}: " * (not is_own)
    return printable(origin + text) + "\n"


def table(tally: dict[str, Counter[str]], heading: str = "target") -> str:
    columns = [*STATUSES, "proved"]
    width = max(len(heading), *map(len, tally))
    rows = [(heading, list(columns))]
    rows += [
        (target, [str(counts[verdict]) for verdict in columns]) for target, counts in tally.items()
    ]
    lines = (
        "  ".join(
            [
                f"{name:{width}}",
                *(f"{cell:>{max(6, len(head))}}" for cell, head in zip(cells, columns)),
            ]
        )
        for name, cells in rows
    )
    return "\n" + "\n".join(lines) + "\n"
