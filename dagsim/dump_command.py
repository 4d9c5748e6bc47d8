"""The `dump` and `explore` commands."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from dataclasses import replace

import dagsim
from dagsim.commands import finish, only_module
from dagsim.formats import coloured
from dagsim.messages import Reporter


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
