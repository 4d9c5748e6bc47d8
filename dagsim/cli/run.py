"""`dagsim run`: the expected and the actual lanes, side by side."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import dagsim
from dagsim.cli.common import flags as shared
from dagsim.cli.common.files import only_module, second_module
from dagsim.cli.common.messages import Reporter
from dagsim.cli.common.one_input import add_one_input, buffers_of
from dagsim.cli.common.status import MISMATCH
from dagsim.escaping import printable
from dagsim.files import write_output
from dagsim.options import DEFAULT_VSCALE, Options
from dagsim.sources import only_source
from dagsim.sources.rewrites import named_pairs
from difftest.check.report import format_run
from difftest.findings import RunResult
from ir.values import Module

if TYPE_CHECKING:
    from difftest.trace import Trace


def add_flags(parser: ArgumentParser) -> None:
    shared.add_basics(parser)
    add_one_input(parser)
    shared.add_llc(parser)
    shared.add_opt(parser)
    parser.add_argument("--tv", action="store_true", help="compare with IR, as tv pairs it")
    parser.add_argument(
        "--trace", action="store_true", help="show each value, and what fed a wrong lane"
    )
    shared.add_vscale(parser)
    shared.add_engine(parser)
    shared.add_seed(parser)
    shared.add_object(parser)
    shared.add_json(parser)
    shared.add_passes(parser)


def run(flags: Namespace, reporter: Reporter) -> None:
    options, after = shared.options_of(flags), second_module(flags)
    module = dagsim.read_module(flags.files[0]) if after else only_module(flags)
    tv = bool(flags.tv or after or options.opts) or _means_a_pair(module, options)
    if not tv:
        reporter.warn(only_source(module, options, flags.command).compiler.warnings())
    elif flags.trace:
        raise dagsim.InputError("--trace follows machine code, and here IR is compared with IR")
    given = {"buffers": buffers_of(flags), "seed": flags.seed}
    if flags.trace:
        result, text = _traced(dagsim.trace_function(module, flags.arg, options, **given), flags)
    else:
        vscale = flags.vscale or DEFAULT_VSCALE
        result = dagsim.run_function(
            module, flags.arg, options, **given, tv=tv, after=after, vscale=vscale
        )
        text = json.dumps(result.to_json()) if flags.json else printable(format_run(result))
    if result.mismatch is not None:
        reporter.note(MISMATCH)
    elif result.is_undecided:
        why = result.skipped or "results that have too many right values"
        reporter.error(dagsim.InputError(f"nothing was compared, because of {why}"))
    write_output(text + "\n", flags.output)


def _traced(trace: Trace, flags: Namespace) -> tuple[RunResult, str]:
    from difftest.trace.text import format_trace, trace_to_json

    if flags.json:
        return trace.result, json.dumps(trace.result.to_json() | {"trace": trace_to_json(trace)})
    return trace.result, printable(f"{format_run(trace.result)}\n\n{format_trace(trace)}")


def _means_a_pair(module: Module, options: Options) -> bool:
    """`@src` and `@tgt` with no `--function`; or `--function X`, for `@src_X` and `@tgt_X`."""
    pairs = named_pairs(module)
    if options.llcs or options.code_files or options.passes:
        return False
    if not options.functions:
        return any(
            new in module.functions and old in module.functions for old, new in pairs.items()
        )
    name = options.functions[0].removeprefix("@")
    return name not in module.functions and f"src_{name}" in pairs
