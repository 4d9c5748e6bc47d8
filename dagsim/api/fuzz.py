"""`fuzz`: checks generated or mutated functions, and saves the reduced findings."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from dagsim.api.hunting.batches import Attempt, Batch, Settings, run_batch
from dagsim.api.hunting.checkpoint import Checkpoint
from dagsim.api.hunting.folder import Folder
from dagsim.api.hunting.keeper import Keeper, Unsaved
from dagsim.api.hunting.planning import Planner, rounds
from dagsim.api.hunting.rules import aimed_at
from dagsim.api.hunting.seeds import read_seeds
from dagsim.api.hunting.setups import Setups
from dagsim.options import Names, Options, Paths
from dagsim.parallel.cluster import on_cluster
from dagsim.parallel.processes import in_order
from difftest.findings import Verdict
from ir.errors import InputError

_SECONDS_BETWEEN_CHECKPOINTS = 60


class Fuzzed(NamedTuple):
    """What became of one generated function."""

    number: int
    verdict: Verdict
    """After reduction, if it is a mismatch or an error. For a known cause that ends early."""
    cause: str | None = None
    file: Path | None = None
    """Where the first finding with this cause was saved. If it could not be, an error follows."""
    fired: int = 0
    """How often the `rule` fired on it."""


def fuzz(
    options: Options | None = None,
    *,
    count: int | None = None,
    seconds: float | None = None,
    seed: int = 0,
    jobs: int = 1,
    out: str | Path = "findings",
    scheduler: str | None = None,
    seeds: Paths = None,
    vary: Names = None,
    rule: str | None = None,
    prove: bool = False,
    resume: bool = False,
    warn: Callable[[str], None] = lambda message: None,
) -> Generator[Fuzzed, None, None]:
    """Goes on until either limit is reached. Findings are in `out` by the time they are yielded.

    `seeds` are files or folders of functions to mutate. `vary` lists what to range over: targets,
    cpus, levels, selectors, passes, or all. With `resume`, it goes on from where the same campaign
    stopped, and `count` includes the functions that were checked then.
    """
    options, axes = options or Options(), Options(disabled_rules=vary).disabled_rules
    if options.functions or options.code_files:
        raise InputError("fuzz writes its own functions, so it takes no names and no object")
    if jobs < 1 or seed < 0:
        raise InputError("jobs must be at least 1, and the seed must not be negative")
    focus: tuple[str, ...] = ()
    if rule is not None:
        options, focus = aimed_at(rule, options, not axes)
    paths = [seeds] if isinstance(seeds, str | os.PathLike) else list(seeds or ())
    settings, setups = Settings(seed, prove, rule, focus, bool(paths)), Setups(options, axes)
    files = read_seeds(paths, "opt" if options.opts else "llc", warn)
    state = Checkpoint.start(Path(out), (settings, setups.given, sorted(axes), files), resume)
    if count is not None and state.done >= count > 0:
        raise InputError(
            f"this campaign has checked {state.done} functions; a larger --count goes on"
        )
    planner, folder = Planner(settings, setups, files, state.steering), Folder(Path(out))
    keeper, saved = Keeper(settings, folder, state.aliases), time.monotonic()
    deadline = saved + (math.inf if seconds is None else seconds)
    can_write = True

    def save() -> None:
        if can_write and (resume or folder.findings):
            state.save()
            folder.write_index(state.all_times())

    try:
        with closing(_attempts(planner, state, count, jobs, scheduler, deadline)) as attempts:
            for batch, attempt in attempts:
                try:
                    found = _noted(attempt, batch, keeper, state, rule is not None)
                except Unsaved as error:
                    can_write = False
                    yield Fuzzed(attempt.number, error.verdict, error.cause)
                    raise
                yield found
                if (now := time.monotonic()) >= deadline:
                    return
                if now >= saved + _SECONDS_BETWEEN_CHECKPOINTS:
                    save()
                    saved = now
    finally:
        save()


def _attempts(
    planner: Planner,
    state: Checkpoint,
    count: int | None,
    jobs: int,
    scheduler: str | None,
    deadline: float,
) -> Generator[tuple[Batch, Attempt], None, None]:
    task = partial(run_batch, planner.settings)
    for whole in (each for each in rounds() if each.stop > state.done):
        numbers = range(state.done, whole.stop if count is None else min(whole.stop, count))
        if not numbers:
            return
        for steering in state.steering.values() if state.done == whole.start else ():
            steering.end_round()
        batches = planner.batches(numbers)
        results = (
            on_cluster(task, batches, scheduler, deadline)
            if scheduler
            else in_order(task, batches, jobs)
        )
        with closing(results):
            yield from ((batch, each) for batch, attempts in results for each in attempts)


def _noted(
    attempt: Attempt, batch: Batch, keeper: Keeper, state: Checkpoint, has_rule: bool
) -> Fuzzed:
    found = Fuzzed(attempt.number, attempt.verdict, fired=attempt.fired)
    if attempt.rough is not None:
        verdict, finding = keeper.keep(attempt, batch.options)
        found = found._replace(verdict=verdict, cause=finding.cause.title, file=finding.first)
        state.times[finding.first.name] += 1
    elif attempt.verdict.verdict == "pass" and (attempt.fired or not has_rule):
        state.steering[batch.family].consider(attempt.made, attempt.features)
    state.done = attempt.number + 1
    return found
