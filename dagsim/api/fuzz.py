"""`fuzz`: checks generated functions, and saves the reduced findings."""

from __future__ import annotations

import itertools
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dagsim.api.reduce import Checker, one_source
from dagsim.files import write_new
from dagsim.options import Options
from dagsim.parallel.cluster import on_cluster
from dagsim.parallel.processes import in_order
from difftest.findings import Verdict
from difftest.fuzz.campaign import attempt, file_name
from ir.errors import InputError, UnsupportedError
from ir.parser import parse_module

_INPUTS_WHILE_FUZZING = 1024


class Fuzzed(NamedTuple):
    """What became of one generated function."""

    number: int
    verdict: Verdict
    """After reduction, if it is a mismatch or an error."""
    cause: str | None = None
    file: Path | None = None
    """Where the first finding with this cause was saved. If it could not be, an error follows."""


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
    options = options or Options()
    if options.functions or options.code_files:
        raise InputError("fuzz writes its own functions, so it takes no names and no object")
    checker = Checker(_working(options, seed, jobs), _INPUTS_WHILE_FUZZING, seed, proves=False)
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
    if jobs < 1:
        raise InputError("jobs must be at least 1")
    options = one_source(module, options, "fuzz")
    checked = Checker(options, 1, seed, proves=False).checked(module, module.functions["f"])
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
