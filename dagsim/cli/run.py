"""`dagsim run`: the expected and the actual lanes, side by side."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import only_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.one_input import add_one_input, buffers_of
from dagsim.cli.common.status import MISMATCH
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.sources import only_source
from difftest.check.report import format_run


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    add_one_input(parser)
    shared.add_llc(parser)
    shared.add_engine(parser)
    shared.add_seed(parser)
    shared.add_object(parser)
    shared.add_json(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    module, options = only_module(flags), shared.options_of(flags)
    reporter.warn(only_source(module, options, flags.command).compiler.warnings())
    buffers = buffers_of(flags)
    result = dagsim.run_function(module, flags.arg, options, buffers=buffers, seed=flags.seed)
    if result.mismatch is not None:
        reporter.note(MISMATCH)
    elif result.is_undecided:
        why = result.skipped or "results that have too many right values"
        reporter.error(dagsim.InputError(f"nothing was compared, because of {why}"))
    text = json.dumps(result.to_json()) if flags.json else printable(format_run(result))
    write_output(text + "\n", flags.output)
