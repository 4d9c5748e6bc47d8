"""`dagsim opt`: IR on standard output, and what `--verify` found on standard error."""

from __future__ import annotations

import os
from argparse import Namespace
from collections import Counter

from dagsim.api.check import DEFAULT_INPUTS
from dagsim.api.optimize import DEFAULT_VSCALE, Verified, optimize_module
from dagsim.cli.check import status_of
from dagsim.cli.common.files import finish, only_module
from dagsim.cli.common.messages import BAD_INPUT, SUCCESS, Reporter, say
from dagsim.options import Options
from ir.printer import quote_name


def opt_command(flags: Namespace, options: Options, reporter: Reporter) -> None:
    output = optimize_module(
        only_module(flags),
        options,
        verify=flags.verify,
        inputs=flags.inputs or DEFAULT_INPUTS,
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
