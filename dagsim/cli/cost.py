"""`dagsim cost`: a table for each loop and width, or a line of JSON for each loop."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import finish, only_module
from dagsim.cli.common.messages import Reporter
from dagsim.escaping import printable
from ir.printer import quote_name
from transforms.vectorize import LoopReport
from transforms.vectorize.report import PlanReport

_NOTE_COLUMN = 64
"""Longer instructions do not push the notes of the others further right."""


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_json(parser)
    shared.add_vectorizer(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    report = dagsim.cost_module(only_module(flags), shared.options_of(flags))
    if flags.json:
        text = "".join(json.dumps(loop.to_json()) + "\n" for loop in report.loops)
    else:
        text = printable("\n".join("\n".join(_loop_lines(loop)) + "\n" for loop in report.loops))
    if not report.loops and not report.failures:
        reporter.warn(["there is no loop to cost"])
    output = dagsim.Output(text, report.failures, report.warnings)
    finish(output, flags, reporter, keep_going=flags.output == "-")


def _loop_lines(loop: LoopReport) -> Iterator[str]:
    verdict = f"vectorised at VF {loop.width}" if loop.is_vectorized else "left alone"
    yield f"@{quote_name(loop.function)}, loop %{quote_name(loop.header)}: {verdict}"
    for plan in loop.plans:
        yield ""
        yield from _plan_lines(plan)
    yield from [""] * bool(loop.plans)
    yield from (f"  Falls back to the scalar loop if {check}." for check in loop.checks)
    yield f"  Why: {loop.reason}."
    if loop.is_vectorized:
        yield f"  Predicted speed-up: {loop.speedup:.2f}."


def _plan_lines(plan: PlanReport) -> Iterator[str]:
    title = f"  VF {plan.width}{', tail folded' * plan.folds_tail}: cost {plan.cost:g}"
    if plan.width > 1:
        title += f", or {plan.cost / plan.width:.3g} for each lane"
    if plan.predicated_blocks:
        title += f"; predicated blocks: {', '.join(plan.predicated_blocks)}"
    yield title
    column = min(_NOTE_COLUMN, max(len(each.text) for each in plan.instructions))
    for each in plan.instructions:
        note = f"  ; {each.note}" if each.note else ""
        yield f"    {each.cost:5g}  {each.decision:14}  {each.text:{column}}{note}".rstrip()
