"""`dagsim check`: a line for each verdict, a progress bar, and a closing table."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import require_contents
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import STATUSES, SUCCESS, status_of
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.options import Options, TargetFlags, command_line
from difftest.check.report import format_verdict
from ir.errors import InputError

if TYPE_CHECKING:
    from dagsim.api.check import Checked, Checks


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_inputs(parser)
    parser.add_argument(
        "--all-targets", action="store_true", help="check on each of the targets in turn"
    )
    shared.add_jobs(parser)
    shared.add_llc(parser)
    shared.add_engine(parser)
    shared.add_seed(parser)
    shared.add_object(parser)
    shared.add_json(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    options = shared.options_of(flags)
    if flags.all_targets and options.target != TargetFlags():
        raise InputError("--all-targets cannot be combined with --mattr, --mcpu or --mtriple")
    files, lines = flags.files or ["-"], list[str]()
    tally: dict[str, Counter[str]] = {}
    has_several = len(options.llcs) + len(options.code_files) > 1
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
            checks = dagsim.check_module(
                module,
                chosen,
                inputs=flags.inputs,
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
    is_own = not (checked.options.llcs or checked.options.code_files)
    origin = f"{file}: " * names_file + f"{checked.verdict.source}: " * (not is_own)
    return printable(origin + text) + "\n"


def _table(tally: dict[str, Counter[str]]) -> str:
    width = max(len("target"), *map(len, tally))
    rows = [("target", list(STATUSES))]
    rows += [
        (target, [str(counts[verdict]) for verdict in STATUSES]) for target, counts in tally.items()
    ]
    lines = (
        "  ".join(
            [
                f"{name:{width}}",
                *(f"{cell:>{max(6, len(head))}}" for cell, head in zip(cells, STATUSES)),
            ]
        )
        for name, cells in rows
    )
    return "\n" + "\n".join(lines) + "\n"
