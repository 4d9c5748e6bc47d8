"""`dagsim compile`: assembly."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import finish, only_module
from dagsim.cli.common.messages import Reporter


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    add = parser.add_argument
    add("--keep-going", action="store_true", help="emit the other functions when one fails")
    add("--x86-asm-syntax", choices=("att", "intel"), default="att")
    add("--show-mc-encoding", action="store_true", help="show the bytes of each instruction")
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    output = dagsim.compile_module(
        only_module(flags),
        shared.options_of(flags),
        intel_syntax=flags.x86_asm_syntax == "intel",
        show_encoding=flags.show_mc_encoding,
    )
    finish(output, flags, reporter, flags.keep_going)
