"""`dagsim tv`: a line for each pair of functions, as `check` prints them."""

from __future__ import annotations

import shlex
from argparse import ArgumentParser, Namespace
from functools import partial

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import second_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.verdicts import Verdicts, each_file, report_checks
from dagsim.options import DEFAULT_VSCALE, Options, command_line
from ir.errors import InputError
from ir.values import Module


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_opt(parser)
    shared.add_inputs(parser)
    shared.add_no_prove(parser)
    shared.add_timeout(parser, None)
    shared.add_jobs(parser)
    shared.add_seed(parser)
    shared.add_json(parser)
    shared.add_vscale(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    if flags.timeout is not None and not flags.prove:
        raise InputError("--timeout is for proofs, and cannot be combined with --no-prove")
    options = shared.options_of(flags)
    after = None if options.opts or options.passes else second_module(flags)
    files = flags.files[: 1 if after else None] or ["-"]
    settings = {name: vars(flags)[name] for name in ("inputs", "seed", "jobs", "prove", "timeout")}

    def validate(module: Module, chosen: Options) -> Verdicts:
        vscale = flags.vscale or DEFAULT_VSCALE
        return dagsim.validate_module(module, chosen, after=after, vscale=vscale, **settings)

    found = each_file(files, options, reporter, validate)
    report_checks(found, len(files), flags, reporter, partial(_repeating, flags))


def _repeating(flags: Namespace, file: str, options: Options) -> str:
    words = command_line("run", file, options)
    if not options.opts:
        words += (
            " --tv" if options.passes or len(flags.files) < 2 else f" {shlex.quote(flags.files[1])}"
        )
    return words + f" --vscale={flags.vscale}" * bool(flags.vscale)
