"""`check_tests`: the llc and opt of each RUN line in LLVM's tests, function by function."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import groupby, tee
from typing import NamedTuple
from uuid import uuid4

from dagsim.api.compare import default_llc
from dagsim.api.lit_worker import Found, Settings, Task, defined_names, run_task
from dagsim.files import read_bytes
from dagsim.options import DEFAULT_INPUTS, Options, Paths
from dagsim.parallel.cluster import on_cluster
from dagsim.parallel.processes import in_order
from difftest.llvm.build import find_build
from difftest.llvm.lit.conditions import features_of
from difftest.llvm.lit.script import Omission, Step, read_script
from ir.errors import InputError
from ir.limits import MAX_FILE_BYTES
from ir.parser.lexer import decode

_FUNCTIONS_IN_A_TASK, _MOST_TASKS_FOR_A_FILE = 32, 64


class CheckedLine(NamedTuple):
    """What came of one llc or opt of a RUN line, or of a line or file with nothing to check."""

    file: str
    run: int | None
    """The number of the line in its file."""
    program: str | None = None
    """`llc` or `opt`."""
    flags: tuple[str, ...] = ()
    functions: tuple[Found, ...] = ()
    reason: str | None = None
    """Why there are none."""
    is_housekeeping: bool = False
    """Whether the line only prepares files, or looks at what other lines have made."""


class _Test(NamedTuple):
    number: int
    file: str
    script: list[Step | Omission]


def check_tests(
    paths: Paths,
    options: Options | None = None,
    *,
    llvm: str | int | os.PathLike[str] | None = None,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    jobs: int = 1,
    scheduler: str | None = None,
    prove: bool = True,
    on_progress: Callable[[str, float], None] = lambda file, share: None,
) -> Iterator[CheckedLine]:
    """Each path is a test, or a folder of them. `llvm` is a version or a build's folder; by
    default, the newest on PATH. A target in `options` comes after each line's own, and so wins.

    Results come in the order of the files and their lines, whatever `jobs` and `scheduler` are.
    """
    options = options or Options()
    if inputs < 1 or jobs < 1 or seed < 0:
        raise InputError("inputs and jobs must be at least 1, and the seed must not be negative")
    if options != Options(options.target, options.functions, engine=options.engine):
        raise InputError("the RUN lines say what makes the code; only a target can be added")
    options = replace(options, functions=tuple(x.removeprefix("@") for x in options.functions))
    files = files_in([paths] if isinstance(paths, str | os.PathLike) else list(paths or ()))
    build = find_build(default_llc() if llvm is None else str(llvm))
    checking = ("inputs", inputs), ("seed", seed), ("prove", prove)
    run = partial(run_task, Settings(build, options, checking, uuid4()))
    tests = _tests(files, features_of(build.banner), options.functions)
    work = ((test, task) for test in tests for task in _tasks(test))

    def results() -> Iterator[CheckedLine]:
        planned, sent = tee(work)
        tasks = (task for _, task in sent)
        done = (
            on_cluster(run, tasks, scheduler, math.inf) if scheduler else in_order(run, tasks, jobs)
        )
        with closing(done):
            for _, group in groupby(planned, lambda pair: pair[0].number):
                parts = []
                for test, task in group:
                    on_progress(test.file, (test.number + task.part / task.parts) / len(files))
                    parts.append(next(done))
                    if len(parts) == task.parts:
                        yield from _lines(test, parts)

    return results()


def files_in(paths: Sequence[str | os.PathLike[str]]) -> list[str]:
    """As in LLVM's suite, what lies in a folder named `Inputs` is no test."""
    found = list[str]()
    for path in (os.fspath(each) for each in paths):
        if not os.path.isdir(path):
            if path != "-" and not os.path.exists(path):
                raise InputError(f"cannot read {path}: No such file or directory")
            found.append(path)
            continue
        count = len(found)
        for folder, inner, names in os.walk(path):
            inner[:] = sorted(name for name in inner if name != "Inputs")
            tests = (os.path.join(folder, name) for name in sorted(names) if name.endswith(".ll"))
            found += filter(os.path.isfile, tests)
        if len(found) == count:
            raise InputError(f"there is no .ll file in {path}")
    if not found:
        raise InputError("no test was named")
    return list(dict.fromkeys(found))


def read_test(file: str) -> str:
    return decode(read_bytes(file, MAX_FILE_BYTES), file)


def _tests(files: list[str], features: frozenset[str], wanted: Sequence[str]) -> Iterator[_Test]:
    """A function that is asked for need be in only one."""
    for number, file in enumerate(files):
        try:
            text = read_test(file)
        except InputError as error:
            yield _Test(number, file, [Omission(None, error.message)])
            continue
        if not wanted or not set(wanted).isdisjoint(defined_names(text)):
            script = read_script(file, text, features, read_test)
            yield _Test(number, file, script or [Omission(None, "the file has no RUN line")])


def _tasks(test: _Test) -> Iterator[Task]:
    """Each has some functions for all the lines, so that it sees which give the same code."""
    steps = tuple(each for each in test.script if isinstance(each, Step))
    texts = dict.fromkeys(step.input.text for step in steps)
    most = max((len(defined_names(text)) for text in texts), default=0)
    parts = max(1, min(-(-most // _FUNCTIONS_IN_A_TASK), _MOST_TASKS_FOR_A_FILE))
    return (Task(steps, part, parts) for part in range(parts))


def _lines(test: _Test, parts: list[list[list[Found] | str]]) -> Iterator[CheckedLine]:
    by_step = zip(*parts)
    for each in test.script:
        if isinstance(each, Omission):
            reason, is_housekeeping = each.reason, each.is_housekeeping
            yield CheckedLine(test.file, each.line, reason=reason, is_housekeeping=is_housekeeping)
            continue
        shares = next(by_step)
        found = tuple(x for share in shares if not isinstance(share, str) for x in share)
        reasons = (share for share in shares if isinstance(share, str))
        why = None if found else next(reasons, "its input defines no function")
        yield CheckedLine(test.file, each.line, *each.tool, found, why)
