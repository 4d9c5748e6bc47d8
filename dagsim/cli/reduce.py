"""`dagsim reduce`: a smaller function that still goes wrong, as a bug report."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import only_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.status import status_of
from dagsim.files import write_output
from dagsim.sources import only_source


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_inputs(parser)
    shared.add_llc(parser)
    shared.add_opt(parser)
    shared.add_engine(parser)
    shared.add_seed(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    module, options = only_module(flags), shared.options_of(flags)
    if not options.opts:
        reporter.warn(only_source(module, options, flags.command).compiler.warnings())
    file = "reduced.ll" if flags.output == "-" else flags.output
    verdict, text = dagsim.reduce_function(
        module, options, inputs=flags.inputs, seed=flags.seed, file=file
    )
    reporter.note(status_of(verdict))
    write_output(text, flags.output)
