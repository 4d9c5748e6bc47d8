"""`dagsim triage`: a report for LLVM's tracker."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import dagsim
from dagsim.api.compare import default_llc
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import only_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.progress import progress
from dagsim.cli.common.status import status_of
from dagsim.escaping import printable
from dagsim.files import write_new, write_output
from ir.errors import InputError


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_inputs(parser)
    shared.add_llc(parser, help="the llc that is at fault; by default, the newest on PATH")
    parser.set_defaults(default_llc=default_llc)
    shared.add_opt(parser)
    shared.add_engine(parser)
    shared.add_seed(parser)
    shared.add_json(parser)
    shared.add_passes(parser)
    parser.add_argument(
        "--out", type=Path, metavar="DIR", help="also save the report's files in this new folder"
    )


def run(flags: Namespace, reporter: Reporter) -> None:
    module, options = only_module(flags), shared.options_of(flags)
    if not (options.llcs or options.opts):
        options = replace(options, llc=default_llc())
    if (
        flags.out
        and flags.out.exists()
        and not (flags.out.is_dir() and not any(flags.out.iterdir()))
    ):
        raise InputError(f"{flags.out} is in use; give --out a folder that is new or empty")
    with progress() as advance:
        found = dagsim.triage_function(
            module, options, inputs=flags.inputs, seed=flags.seed, progress=advance
        )
    reporter.note(status_of(found.verdict))
    text = json.dumps(found.to_json()) + "\n" if flags.json else printable(found.report)
    write_output(text, flags.output)
    for name, contents in found.files.items() if flags.out else ():
        write_new(contents, flags.out / name)
