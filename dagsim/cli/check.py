"""`dagsim check`: a line for each verdict, a progress bar, and a closing table."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from dagsim.api.check import DEFAULT_INPUTS, Checked, Checks, check_module, command_line
from dagsim.cli.common.files import require_contents
from dagsim.cli.common.messages import BAD_INPUT, FAULT, MISMATCH, SUCCESS, Reporter, printable
from dagsim.files import read_module, write_output
from dagsim.options import Options, TargetFlags
from difftest.check.report import format_verdict
from difftest.findings import Verdict
from ir.errors import InputError

_STATUSES = {
    "pass": SUCCESS,
    "mismatch": MISMATCH,
    "inconclusive": BAD_INPUT,
    "unsupported": BAD_INPUT,
    "error": FAULT,
}


def status_of(verdict: Verdict) -> int:
    if verdict.verdict == "inconclusive" and verdict.allows_anything:
        return SUCCESS
    return BAD_INPUT if verdict.is_foreign else _STATUSES[verdict.verdict]


def check_files(flags: Namespace, options: Options, reporter: Reporter) -> None:
    if flags.all_targets and options.target != TargetFlags():
        raise InputError("--all-targets cannot be combined with --mattr, --mcpu or --mtriple")
    files, lines = flags.files or ["-"], list[str]()
    tally: dict[str, Counter[str]] = {}
    has_several = len(options.llcs) + len(options.object_files) > 1
    with progress() as advance:
        for number, (file, checks) in enumerate(_checks(files, flags, options, reporter)):
            for done, checked in enumerate(checks, 1):
                verdict = checked.verdict
                row = verdict.target + f", {printable(verdict.source)}" * has_several
                tally.setdefault(row, Counter())[verdict.verdict] += 1
                reporter.note(status_of(verdict))
                reporter.warn(checked.warnings)
                if checked.error is not None and not flags.json and not flags.all_targets:
                    reporter.error(checked.error, verdict.function)
                lines.append(_line(file, checked, flags.json, len(files) > 1))
                if flags.output == "-":
                    write_output(lines.pop(), "-")
                advance(printable(file), (number + done / len(checks)) / len(files))
    if not tally and reporter.status == SUCCESS:
        raise InputError("nothing was checked, because no function is defined")
    if not flags.json and sum(counts.total() for counts in tally.values()) > 1:
        lines.append(_table(tally))
    if tally:
        write_output("".join(lines), flags.output)


def _checks(
    files: list[str], flags: Namespace, options: Options, reporter: Reporter
) -> Iterator[tuple[str, Checks]]:
    """Among several files, a function that is asked for need be in only one."""
    missing = dict.fromkeys(options.functions if len(files) > 1 else ())
    for file in files:
        try:
            module, chosen = read_module(file), options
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
            inputs = flags.inputs or DEFAULT_INPUTS
            checks = check_module(
                module,
                chosen,
                inputs=inputs,
                seed=flags.seed,
                all_targets=flags.all_targets,
                jobs=flags.jobs,
            )
        except InputError as error:
            reporter.error(error)
            continue
        reporter.warn(checks.warnings)
        yield file, checks
    for name in missing:
        reporter.error(InputError(f"none of the files defines a function @{name}"))


def _line(file: str, checked: Checked, as_json: bool, names_file: bool) -> str:
    if as_json:
        return json.dumps(checked.verdict.to_json() | {"file": file}) + "\n"
    text = format_verdict(checked.verdict, command_line("run", file, checked.options))
    is_own = not (checked.options.llcs or checked.options.object_files)
    origin = f"{file}: " * names_file + f"{checked.verdict.source}: " * (not is_own)
    return printable(origin + text) + "\n"


def _table(tally: dict[str, Counter[str]]) -> str:
    width = max(len("target"), *map(len, tally))
    rows = [("target", list(_STATUSES))]
    rows += [
        (target, [str(counts[verdict]) for verdict in _STATUSES])
        for target, counts in tally.items()
    ]
    lines = (
        "  ".join(
            [
                f"{name:{width}}",
                *(f"{cell:>{max(6, len(head))}}" for cell, head in zip(cells, _STATUSES)),
            ]
        )
        for name, cells in rows
    )
    return "\n" + "\n".join(lines) + "\n"


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """Only on a terminal. It is drawn on demand, since a thread would not survive a fork."""
    if not sys.stderr.isatty():
        yield lambda file, share: None
        return
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        Progress,
        TaskProgressColumn,
        TextColumn,
        TimeRemainingColumn,
    )

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    console = Console(stderr=True, soft_wrap=True)
    with Progress(
        *columns,
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=sys.stdout.isatty(),
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda file, share: bar.update(task, description=file, completed=share, refresh=True)
