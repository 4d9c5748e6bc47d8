"""What `check` and `prove` have in common."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial

from dagsim.cli.common import flags as shared
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.verdicts import Verdicts, each_file, report_checks
from dagsim.options import TargetFlags, command_line
from ir.errors import InputError


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    shared.add_inputs(parser)
    parser.add_argument(
        "--all-targets", action="store_true", help="check on each of the targets in turn"
    )
    shared.add_jobs(parser)
    shared.add_llc(parser)
    shared.add_engine(parser)
    shared.add_seed(parser)
    shared.add_object(parser)
    shared.add_json(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter, check: Callable[..., Verdicts]) -> None:
    options = shared.options_of(flags)
    if flags.all_targets and options.target != TargetFlags():
        raise InputError("--all-targets cannot be combined with --mattr, --mcpu or --mtriple")
    files = flags.files or ["-"]
    settings = {name: vars(flags)[name] for name in ("inputs", "seed", "all_targets", "jobs")}
    found = each_file(files, options, reporter, partial(check, **settings))
    report_checks(found, len(files), flags, reporter, partial(command_line, "run"))
