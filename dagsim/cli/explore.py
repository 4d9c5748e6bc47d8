"""`dagsim explore`: one HTML page."""

from __future__ import annotations

import os
from argparse import ArgumentParser, Namespace

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import finish, only_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.one_input import add_one_input, buffers_of
from dagsim.cli.common.status import MISMATCH
from ir.printer import quote_name


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    add_one_input(parser)
    shared.add_inputs(parser)
    shared.add_seed(parser)
    shared.add_llc(parser, help="trace this llc's code; it gets unknown flags")
    shared.add_object(parser)
    shared.add_engine(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    page = dagsim.explore_module(
        only_module(flags),
        shared.options_of(flags),
        args=flags.arg,
        buffers=buffers_of(flags),
        inputs=flags.inputs,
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
