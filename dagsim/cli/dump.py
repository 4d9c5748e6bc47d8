"""`dagsim dump`: the DAG after each phase, coloured on a terminal."""

from __future__ import annotations

import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import finish, only_module
from dagsim.cli.common.messages import Reporter
from dagsim.render.text import coloured


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    add = parser.add_argument
    add("--phase", action="append", default=[], metavar="NAME", help="only this phase")
    add("--format", choices=("text", "json", "dot", "svg"), default="text")
    add("--known-bits", action="store_true", help="show what is known of each node's bits")
    add("--trace", action="store_true", help="list each rewrite")
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    output = dagsim.dump_module(
        only_module(flags),
        shared.options_of(flags),
        phases=flags.phase,
        known_bits=flags.known_bits,
        trace=flags.trace,
        format=flags.format,
    )
    if flags.format == "text" and flags.output == "-" and _has_colour():
        output = replace(output, text=coloured(output.text))
    finish(output, flags, reporter, keep_going=flags.output == "-")


def _has_colour() -> bool:
    is_refused = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and not is_refused
