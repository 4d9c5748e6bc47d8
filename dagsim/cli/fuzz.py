"""`dagsim fuzz`: a line for each new cause, progress, and a closing summary."""

from __future__ import annotations

import json
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from contextlib import closing
from typing import TYPE_CHECKING

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter, say
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import status_of
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.sources import sources_of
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
    add(
        "--from",
        dest="seeds",
        action="append",
        default=[],
        metavar="PATH",
        help="mutate the functions of this .ll file or folder, with the flags of its RUN lines",
    )
    add(
        "--vary",
        action="append",
        default=[],
        metavar="WHAT,…",
        help="range over targets, cpus, levels, selectors, passes, or all",
    )
    add("--rule", metavar="NAME", help="aim at one of dagsim's rules, and count how often it fires")
    add("--prove", action="store_true", help="check as thoroughly as `check`, with the solver")
    add("--resume", action="store_true", help="go on from where this campaign last stopped")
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
    for source in () if options.opts else sources_of(Module(""), options):
        reporter.warn(source.compiler.warnings())
    count = flags.count or (None if flags.seconds else _DEFAULT_COUNT)
    campaign = dagsim.fuzz(
        options,
        count=count,
        seconds=flags.seconds,
        seed=flags.seed,
        jobs=flags.jobs,
        out=flags.out,
        scheduler=flags.scheduler,
        seeds=flags.seeds,
        vary=flags.vary,
        rule=flags.rule,
        prove=flags.prove,
        resume=flags.resume,
        warn=lambda message: reporter.warn([message]),
    )
    verdicts, files, lines = Counter[str](), Counter[str](), list[str]()
    excuse, firings = None, list[int]()
    start = logged = time.monotonic()
    try:
        with closing(campaign), progress() as advance:
            for each in campaign:
                verdicts[each.verdict.verdict] += 1
                firings += [each.fired] * bool(each.fired)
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
                shares = (
                    (each.number + 1) / (count or 1e99),
                    (now - start) / (flags.seconds or 1e99),
                )
                advance(_counts(verdicts), max(shares))
                if now - logged >= _SECONDS_BETWEEN_LOGS and not sys.stderr.isatty():
                    say(f"dagsim: {_counts(verdicts)}")
                    logged = now
    finally:
        if verdicts:
            summary = _summary(verdicts, files, firings if flags.rule else None, flags.json)
            write_output("".join(lines) + summary, flags.output)
    if not (verdicts["pass"] or files):
        raise InputError(f"no function was checked; for the last, the reason was: {excuse}")
    if flags.rule and not firings:
        raise InputError(f"{flags.rule} never fired; give --from a function on which it does")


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


def _summary(
    verdicts: Counter[str], files: Counter[str], firings: list[int] | None, as_json: bool
) -> str:
    """`firings` has a count for each function on which the rule fired, if one was aimed at."""
    if as_json:
        fired = {} if firings is None else {"fired": sum(firings), "fired_in": len(firings)}
        return json.dumps(_totals(verdicts) | fired) + "\n"
    table = "".join(f"{number:6}  {printable(file)}\n" for file, number in files.most_common())
    rule = (
        ""
        if firings is None
        else f"the rule fired {sum(firings)} times, in {len(firings)} functions\n"
    )
    return f"\n times  saved as\n{table}\n" * bool(files) + rule + _counts(verdicts) + "\n"
