"""`dagsim opt`: IR on standard output, and what `--verify` found on standard error."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from typing import TYPE_CHECKING

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import finish, only_module
from dagsim.cli.common.messages import Reporter, say
from dagsim.cli.common.status import BAD_INPUT, SUCCESS, status_of
from dagsim.options import DEFAULT_VSCALE
from ir.printer import quote_name

if TYPE_CHECKING:
    from dagsim.blame.passes import Verified


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_inputs(parser)
    shared.add_jobs(parser)
    shared.add_seed(parser)
    add = parser.add_argument
    add("-S", action="store_true", help="accepted, as the output is always text")
    add(
        "--disable-output",
        action="store_const",
        const=os.devnull,
        dest="output",
        help="print no IR",
    )
    add("--verify", action="store_true", help="run each function before and after each pass")
    shared.add_vscale(parser)
    shared.add_passes(parser)
    parser.set_defaults(works_in_place=True)  # It prints its whole input again.


def run(flags: Namespace, reporter: Reporter) -> None:
    output = dagsim.optimize_module(
        only_module(flags),
        shared.options_of(flags),
        verify=flags.verify,
        inputs=flags.inputs,
        seed=flags.seed,
        vscale=flags.vscale or DEFAULT_VSCALE,
        jobs=flags.jobs,
    )
    counts = Counter(each.verdict.verdict for each in output.verified)
    for each in output.verified:
        reporter.note(status_of(each.verdict))
    if flags.verify and not counts["pass"]:
        reporter.note(BAD_INPUT)
    # Wrong IR is worth seeing, but is not put in a file. Unverified IR replaces none.
    is_kept = reporter.status != SUCCESS and os.path.isfile(flags.output)
    if flags.output != "-" and (counts["mismatch"] or is_kept):
        flags.output = os.devnull
    finish(output, flags, reporter, keep_going=False)
    lines = [f"remark: {remark}" for remark in output.remarks]
    lines += [_finding(each) for each in output.verified if each.verdict.verdict != "pass"]
    if flags.verify:
        total = counts.total()
        lines.append(f"verified {counts['pass']} of {total} function{'s' * (total != 1)}")
    for line in lines:
        say(f"dagsim: {line}")


def _finding(verified: Verified) -> str:
    verdict = verified.verdict
    name, reason = f"@{quote_name(verdict.function)}", (verdict.reason or "").replace("\n", "\n  ")
    if verdict.verdict == "mismatch":
        rule = f", by the rule {verified.rule}" if verified.rule else ""
        return f"mismatch in {name} after {verified.by}{rule}:\n  {reason}"
    severity = "warning" if status_of(verdict) == SUCCESS else "error"
    how_far = " to a result that can be compared" * (verdict.verdict == "inconclusive")
    return f"{severity}: {name} could not be run{how_far}: {reason}"
