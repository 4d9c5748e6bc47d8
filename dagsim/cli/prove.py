"""`dagsim prove`: as `check`, but a pass that is not proved is a failure."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

import dagsim
from dagsim.cli.common import checking
from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter
from dagsim.options import DEFAULT_TIMEOUT


def add_flags(parser: ArgumentParser) -> None:
    checking.add_flags(parser)
    shared.add_timeout(parser, DEFAULT_TIMEOUT)


def run(flags: Namespace, reporter: Reporter) -> None:
    checking.run(flags, reporter, partial(dagsim.prove_module, timeout=flags.timeout))
