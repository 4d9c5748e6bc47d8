"""Spreads numbered tasks over this machine's cores."""

from __future__ import annotations

import multiprocessing
import signal
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")
_tasks: list[Callable[[int], Any]] = []


def in_parallel(task: Callable[[int], Result], count: int, jobs: int) -> Iterator[Result]:
    """Results come in order. Workers inherit the task, so only its results need pickling."""
    if "fork" not in multiprocessing.get_all_start_methods():
        yield from map(task, range(count))
        return
    pool = ProcessPoolExecutor(
        min(jobs, count), multiprocessing.get_context("fork"), _start, (task,)
    )
    try:
        yield from pool.map(_run, range(count), chunksize=max(1, min(14, count // (4 * jobs))))
    finally:
        pool.shutdown(cancel_futures=True)


def _start(task: Callable[[int], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _tasks.append(task)


def _run(index: int) -> Any:
    return _tasks[0](index)
