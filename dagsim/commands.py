"""How a command on one file begins and ends."""

from __future__ import annotations

from argparse import Namespace

import dagsim
from dagsim.files import write_output
from dagsim.messages import Reporter
from ir.values import Module


def only_module(flags: Namespace) -> Module:
    if len(flags.files) > 1:
        raise dagsim.InputError(f"{flags.command} takes one file, and was given {len(flags.files)}")
    return dagsim.read_module(flags.files[0] if flags.files else "-")


def finish(output: dagsim.Output, flags: Namespace, reporter: Reporter, keep_going: bool) -> None:
    reporter.warn(output.warnings)
    for failure in output.failures:
        reporter.error(failure.error, failure.function)
    if keep_going or not output.failures:
        write_output(output.text, flags.output)
