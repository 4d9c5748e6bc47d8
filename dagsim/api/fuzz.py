"""Fuzzing and reducing."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dagsim.api.check import DEFAULT_INPUTS, check_module, command_line
from dagsim.cli.common.messages import printable
from dagsim.files import write_new
from dagsim.options import Options
from dagsim.sources import only_source
from ir.errors import InputError, UnsupportedError
from ir.parser import parse_module
from ir.values import Function, Module

if TYPE_CHECKING:
    from difftest.findings import Verdict
    from difftest.reduce import Reduced

_INPUTS_WHILE_FUZZING = 1024


class Fuzzed(NamedTuple):
    """What became of one generated function."""

    number: int
    verdict: Verdict
    """After reduction, if it is a mismatch or an error."""
    cause: str | None = None
    file: Path | None = None
    """Where the first finding with this cause was saved. If it could not be, an error follows."""


@dataclass(frozen=True)
class _Checker:
    options: Options
    inputs: int
    seed: int

    def __call__(self, module: Module, function: Function) -> Verdict:
        options = replace(self.options, functions=(function.name,))
        [checked] = check_module(module, options, inputs=self.inputs, seed=self.seed, blame=False)
        return checked.verdict

    def report(self, reduced: Reduced, file: str, origin: str) -> str:
        """IR, with all else that a bug report needs in comments."""
        from dagsim.blame.backend import with_blame
        from difftest.check.report import blame_lines, confirmation, format_run

        verdict, example = reduced.verdict, reduced.verdict.counterexample
        options = replace(self.options, functions=(verdict.function,))
        check = command_line("check", file, options)
        header = [
            f"{verdict.verdict.capitalize()} on {verdict.target}. To repeat it:",
            f"  {check} --inputs={self.inputs} --seed={self.seed}",
            *([f"  {command_line('run', file, options)} {example.flags()}"] if example else []),
            origin,
        ]
        if example is None:
            notes = [verdict.reason or ""]
        else:
            module = reduced.module
            source, function = (
                only_source(module, options, "reduce"),
                module.functions[verdict.function],
            )
            blame = blame_lines(with_blame(verdict, source, function).blame)
            lanes = "\n".join([format_run(example), *confirmation(verdict), *blame])
            notes = [source.assembly(function), lanes]
        return "\n".join([_comment("\n".join(header)), reduced.text, *map(_comment, notes)])


def _comment(text: str) -> str:
    lines = printable(text).expandtabs().splitlines()
    return "".join(f"; {line}".rstrip() + "\n" for line in lines)


def reduce_function(
    module: Module,
    options: Options | None = None,
    *,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    file: str = "reduced.ll",
) -> tuple[Verdict, str]:
    """Shrinks the first function that goes wrong. The text is meant to be saved as `file`."""
    from difftest import reduce

    options = options or Options()
    if options.object_files:
        raise InputError("an object cannot be reduced, since each step has to be compiled")
    source = only_source(module, options, "reduce")
    checker, verdicts = _Checker(source.options, inputs, seed), []
    for function in source.compiler.functions():
        verdicts.append(checker(module, function))
        if verdicts[-1].verdict in ("mismatch", "error"):
            reduced = reduce.reduce_function(module, function, verdicts[-1], checker)
            return reduced.verdict, checker.report(reduced, file, f"Reduced from {module.file}.")
    reasons = [f"; @{each.function}: {each.reason}" for each in verdicts if each.reason]
    raise InputError("there is nothing to reduce: no mismatch was found" + "".join(reasons[:3]))


def fuzz(
    options: Options | None = None,
    *,
    count: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    out: str | Path = "findings",
    scheduler: str | None = None,
) -> Iterator[Fuzzed]:
    """Goes on until either limit is reached. Findings are in `out` by the time they are yielded."""
    from dagsim.parallel.cluster import on_cluster
    from dagsim.parallel.processes import in_order
    from difftest.fuzz.campaign import attempt, file_name

    options = options or Options()
    if options.functions or options.object_files:
        raise InputError("fuzz writes its own functions, so it takes no names and no object")
    checker = _Checker(_working(options, seed, jobs), _INPUTS_WHILE_FUZZING, seed)
    numbers = itertools.count() if count is None else range(count)
    start, saved = time.monotonic(), dict[str, Path]()
    task = partial(attempt, seed, check=checker)
    deadline = start + (math.inf if seconds is None else seconds)
    if scheduler:
        attempts = on_cluster(task, numbers, scheduler, deadline)
    else:
        attempts = in_order(task, numbers, jobs)
    with closing(attempts):
        for number, verdict, reduced in attempts:
            if reduced is None:
                yield Fuzzed(number, verdict)
            else:
                if (cause := reduced.cause) not in saved:
                    origin = f"Reduced from function {number} of `dagsim fuzz --seed={seed}`."
                    report = partial(checker.report, reduced, origin=origin)
                    path = Path(out, file_name(reduced, seed, number))
                    try:
                        saved[cause] = _save(report, path)
                    except InputError as error:
                        yield Fuzzed(number, reduced.verdict, cause)
                        message = f"{error.message}; it would have held:\n{report(str(path))}"
                        raise InputError(message) from None
                yield Fuzzed(number, reduced.verdict, cause, saved[cause])
            if time.monotonic() >= deadline:
                return


def _working(options: Options, seed: int, jobs: int) -> Options:
    """Flags with which not even the simplest function can be checked would waste the campaign."""
    module = parse_module("define i32 @f(i32 %a) {\n  ret i32 %a\n}\n", "<generated>")
    options = only_source(module, options, "fuzz").options
    [checked] = check_module(module, options, inputs=1, seed=seed, jobs=jobs, blame=False)
    if checked.verdict.verdict == "unsupported":
        error = checked.error
        raise UnsupportedError(
            error.message if isinstance(error, InputError) else checked.verdict.reason or ""
        )
    return options


def _save(report: Callable[[str], str], wanted: Path) -> Path:
    """An earlier finding of the same name stays as it is, since it may hold the user's notes."""
    others = (wanted.with_stem(f"{wanted.stem}-{number}") for number in itertools.count(2))
    paths = itertools.chain([wanted], others)
    return next(path for path in paths if write_new(report(str(path)), path))
