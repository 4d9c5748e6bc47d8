"""`dagsim fuzz`: a line for each new cause, progress, and a closing summary."""

from __future__ import annotations

import json
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import TYPE_CHECKING

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter, say
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import status_of
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.sources import only_source
from ir.errors import InputError
from ir.values import Module

if TYPE_CHECKING:
    from dagsim.api.fuzz import Fuzzed

_DEFAULT_COUNT = 1000
_SECONDS_BETWEEN_LOGS = 30


def add_flags(parser: ArgumentParser) -> None:
    shared.add_rules(parser)
    shared.add_target_and_output(parser)
    add = parser.add_argument
    add("--count", type=shared.at_least(1), metavar="N", help="functions to try (default 1000)")
    add("--seconds", type=shared.at_least(1), metavar="N", help="stop after this long")
    shared.add_scheduler(parser)
    add("--out", default="findings", metavar="DIR", help="for findings (default: findings)")
    shared.add_jobs(parser)
    shared.add_llc(parser)
    shared.add_opt(parser)
    shared.add_engine(parser)
    shared.add_seed(parser)
    shared.add_json(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    options = shared.options_of(flags)
    if not options.opts:
        reporter.warn(only_source(Module(""), options, "fuzz").compiler.warnings())
    count = flags.count or (None if flags.seconds else _DEFAULT_COUNT)
    campaign = dagsim.fuzz(
        options,
        count=count,
        seconds=flags.seconds,
        seed=flags.seed,
        jobs=flags.jobs,
        out=flags.out,
        scheduler=flags.scheduler,
    )
    verdicts, files, lines = Counter[str](), Counter[str](), list[str]()
    excuse = None
    start = logged = time.monotonic()
    try:
        with progress() as advance:
            for each in campaign:
                verdicts[each.verdict.verdict] += 1
                if each.cause is None:
                    excuse = each.verdict.reason
                else:
                    reporter.note(status_of(each.verdict))
                if each.file is not None:
                    files[str(each.file)] += 1
                    lines += [_line(each, flags.json)] * (files[str(each.file)] == 1)
                if lines and flags.output == "-":
                    write_output(lines.pop(), "-")
                now = time.monotonic()
                shares = verdicts.total() / (count or 1e99), (now - start) / (flags.seconds or 1e99)
                advance(_counts(verdicts), max(shares))
                if now - logged >= _SECONDS_BETWEEN_LOGS and not sys.stderr.isatty():
                    say(f"dagsim: {_counts(verdicts)}")
                    logged = now
    finally:
        if verdicts:
            write_output("".join(lines) + _summary(verdicts, files, flags.json), flags.output)
    if not (verdicts["pass"] or files):
        raise InputError(f"no function was checked; for the last, the reason was: {excuse}")


def _line(found: Fuzzed, as_json: bool) -> str:
    if as_json:
        place = {"number": found.number, "cause": found.cause, "file": str(found.file)}
        return json.dumps(found.verdict.to_json() | place) + "\n"
    what = f"mismatch in: {found.cause}" if found.verdict.counterexample else found.verdict.reason
    return printable(f"{found.file}: {(what or '').splitlines()[0]}") + "\n"


def _totals(verdicts: Counter[str]) -> dict[str, int]:
    totals = {"functions": verdicts.total(), "mismatches": verdicts["mismatch"]}
    totals["errors"] = verdicts["error"]
    return totals | {name: verdicts[name] for name in ("unsupported", "inconclusive")}


def _counts(verdicts: Counter[str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in _totals(verdicts).items())


def _summary(verdicts: Counter[str], files: Counter[str], as_json: bool) -> str:
    if as_json:
        return json.dumps(_totals(verdicts)) + "\n"
    table = "".join(f"{number:6}  {printable(file)}\n" for file, number in files.most_common())
    return f"\n times  saved as\n{table}\n" * bool(files) + _counts(verdicts) + "\n"
