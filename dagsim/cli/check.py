"""`dagsim check`: a line for each function, target and source of code."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

import dagsim
from dagsim.cli.common import checking
from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter


def add_flags(parser: ArgumentParser) -> None:
    checking.add_flags(parser)
    shared.add_no_prove(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    checking.run(flags, reporter, partial(dagsim.check_module, prove=flags.prove))
