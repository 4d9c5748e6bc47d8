"""How a command on one file begins and ends."""

from __future__ import annotations

from argparse import Namespace

import dagsim
from dagsim.cli.common.messages import Reporter
from dagsim.files import require_writable, write_output
from ir.values import Module


def only_module(flags: Namespace) -> Module:
    if len(flags.files) > 1:
        raise dagsim.InputError(f"{flags.command} takes one file, and was given {len(flags.files)}")
    file = flags.files[0] if flags.files else "-"
    module = dagsim.read_module(file)
    if file == "-":
        require_contents(module)
    return module


def second_module(flags: Namespace) -> Module | None:
    """Of two files, the one that is compared with the first."""
    if len(flags.files) > 2 or flags.files == ["-", "-"]:
        raise dagsim.InputError(
            f"{flags.command} takes one file or two that differ, and was given {len(flags.files)}"
        )
    if len(flags.files) < 2:
        return None
    require_contents(module := dagsim.read_module(flags.files[1]))
    return module


def require_contents(module: Module) -> None:
    if not (module.outline or module.triple):
        raise dagsim.InputError(f"{module.file} is empty; did the command that makes it fail?")


def guard_output(flags: Namespace) -> None:
    """Before any work is done: the results must have somewhere to go, and not onto an input."""
    given = vars(flags)
    inputs = [*given.get("object", ()), *given.get("asm", ())]
    inputs += [each.file for each in given.get("buffer", ()) if each.file]
    if "files" in given and not given.get("works_in_place"):
        inputs += flags.files or ["-"]
    if inputs.count("-") > 1 and "-" in given.get("asm", ()):
        raise dagsim.InputError("standard input can hold the IR or one --asm, but not both")
    require_writable(flags.output, inputs)


def finish(output: dagsim.Output, flags: Namespace, reporter: Reporter, keep_going: bool) -> None:
    reporter.warn(output.warnings)
    for failure in output.failures:
        reporter.error(failure.error, failure.function)
    if keep_going or not output.failures:
        write_output(output.text, flags.output)
