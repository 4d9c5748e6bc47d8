"""The `dump` and `explore` commands."""

from __future__ import annotations

from argparse import Namespace

import dagsim
from dagsim.commands import finish, only_module
from dagsim.messages import Reporter


def dump_command(flags: Namespace, options: dagsim.Options, reporter: Reporter) -> None:
    output = dagsim.dump_module(only_module(flags), options, phases=flags.phase)
    finish(output, flags, reporter, keep_going=flags.output == "-")
