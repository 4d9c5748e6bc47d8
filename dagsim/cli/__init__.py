"""The `dagsim` command. Each subcommand is a thin layer over a function of the package."""

from __future__ import annotations

import gc
import io
import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

import dagsim
from dagsim.cli.common import arguments
from dagsim.cli.common.files import finish, guard_output, only_module
from dagsim.cli.common.messages import MISMATCH, Reporter, printable
from dagsim.files import write_output
from dagsim.sources import only_source

_INTERRUPTED, _BROKEN_PIPE = 130, 141


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Little becomes garbage while modules load, and by default it is searched for often.
    gc.set_threshold(50_000)
    # NumPy would start a thread for each core, for linear algebra that dagsim never does.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    reporter = Reporter()
    try:
        flags = arguments.parse(sys.argv[1:] if words is None else words)
        if flags.command is None:
            write_output(f"dagsim {dagsim.__version__}\n", "-")
        else:
            reporter.debug = flags.debug
            guard_output(flags)
            _COMMANDS[flags.command](flags, reporter)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        return _BROKEN_PIPE
    except dagsim.InputError as error:
        reporter.error(error)
    except Exception as error:
        reporter.error(
            error if isinstance(error, dagsim.InternalError) else dagsim.InternalError.of(error)
        )
    return reporter.status


def _target(flags: Namespace) -> dagsim.TargetFlags:
    return dagsim.TargetFlags.of(vars(flags) | {"mattr": ",".join(flags.mattr or ())})


def _options(flags: Namespace) -> dagsim.Options:
    optional = ("engine", "passes", "force_vector_width", "tail_fold")
    given = {name: value for name, value in vars(flags).items() if name in optional}
    for name, flag in (("llc", "llc"), ("object_file", "object")):
        given[name] = vars(flags).get(flag)
    functions = vars(flags).get("function")
    return dagsim.Options(_target(flags), functions, flags.disable_rule, flags.unsound, **given)


def _compile(flags: Namespace, reporter: Reporter) -> None:
    output = dagsim.compile_module(
        only_module(flags),
        _options(flags),
        intel_syntax=flags.x86_asm_syntax == "intel",
        show_encoding=flags.show_mc_encoding,
    )
    finish(output, flags, reporter, flags.keep_going)


def _rules(flags: Namespace, reporter: Reporter) -> None:
    is_chosen = flags.mtriple or flags.march or flags.mattr or flags.mcpu
    rules = dagsim.list_rules(_target(flags) if is_chosen else None)
    width = max(len(rule.name) for rule in rules)
    lines = (
        f"{r.name:{width}}  {'' if r.is_sound else '(unsound) '}{r.description}\n" for r in rules
    )
    write_output("".join(lines), flags.output)


def _run(flags: Namespace, reporter: Reporter) -> None:
    from difftest.check.report import format_run

    module, options = only_module(flags), _options(flags)
    reporter.warn(only_source(module, options, flags.command).compiler.warnings())
    buffers = {each.name: each.data for each in flags.buffer}
    result = dagsim.run_function(module, flags.arg, options, buffers=buffers, seed=flags.seed)
    if result.mismatch is not None:
        reporter.note(MISMATCH)
    elif result.is_undecided:
        why = result.skipped or "results that have too many right values"
        reporter.error(dagsim.InputError(f"nothing was compared, because of {why}"))
    text = json.dumps(result.to_json()) if flags.json else printable(format_run(result))
    write_output(text + "\n", flags.output)


def _check(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.cli.check import check_files

    check_files(flags, _options(flags), reporter)


def _fuzz(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.cli.fuzz import fuzz_command

    fuzz_command(flags, _options(flags), reporter)


def _compare(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.cli.compare import compare_command

    compare_command(flags, _options(flags), reporter)


def _dump(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.cli.dump import dump_command

    dump_command(flags, _options(flags), reporter)


def _explore(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.cli.dump import explore_command

    explore_command(flags, _options(flags), reporter)


def _opt(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.cli.opt import opt_command

    opt_command(flags, _options(flags), reporter)


def _cost(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.cli.cost import cost_command

    cost_command(flags, _options(flags), reporter)


def _reduce(flags: Namespace, reporter: Reporter) -> None:
    from dagsim.api.check import DEFAULT_INPUTS
    from dagsim.cli.check import status_of

    module, options = only_module(flags), _options(flags)
    reporter.warn(only_source(module, options, flags.command).compiler.warnings())
    file = "reduced.ll" if flags.output == "-" else flags.output
    verdict, text = dagsim.reduce_function(
        module, options, inputs=flags.inputs or DEFAULT_INPUTS, seed=flags.seed, file=file
    )
    reporter.note(status_of(verdict))
    write_output(text, flags.output)


_COMMANDS = {
    "compile": _compile,
    "compare": _compare,
    "dump": _dump,
    "explore": _explore,
    "rules": _rules,
    "opt": _opt,
    "cost": _cost,
    "run": _run,
    "check": _check,
    "fuzz": _fuzz,
    "reduce": _reduce,
}
