"""The `dump` and `explore` commands."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from dataclasses import replace

import dagsim
from dagsim.api.check import DEFAULT_INPUTS
from dagsim.cli.common.files import finish, only_module
from dagsim.cli.common.messages import MISMATCH, Reporter
from dagsim.render.text import coloured
from ir.printer import quote_name


def _has_colour() -> bool:
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and not is_refused


def dump_command(flags: Namespace, options: dagsim.Options, reporter: Reporter) -> None:
    output = dagsim.dump_module(
        only_module(flags),
        options,
        phases=flags.phase,
        known_bits=flags.known_bits,
        trace=flags.trace,
        format=flags.format,
    )
    if flags.format == "text" and flags.output == "-" and _has_colour():
        output = replace(output, text=coloured(output.text))
    finish(output, flags, reporter, keep_going=flags.output == "-")


def explore_command(flags: Namespace, options: dagsim.Options, reporter: Reporter) -> None:
    page = dagsim.explore_module(
        only_module(flags),
        options,
        args=flags.arg,
        buffers={each.name: each.data for each in flags.buffer},
        inputs=flags.inputs or DEFAULT_INPUTS,
        seed=flags.seed,
    )
    if page.mismatches:
        reporter.note(MISMATCH)
        reporter.warn(f"@{quote_name(name)} has a mismatch" for name in page.mismatches)
    # The page shows how far a failed function got, but it replaces no file.
    is_new = flags.output == "-" or not os.path.isfile(flags.output)
    finish(page, flags, reporter, keep_going=is_new)
    if page.failures and not is_new:
        reporter.warn([f"{flags.output} is left as it was; remove it to see the failures there"])
