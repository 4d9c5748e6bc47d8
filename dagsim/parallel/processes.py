"""Spreads numbered tasks over this machine's cores."""

from __future__ import annotations

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from typing import Any, TypeVar

Result = TypeVar("Result")
Pending = TypeVar("Pending")
_AHEAD = 64
"""Tasks for each worker that may be under way while the oldest is waited for."""
_tasks: list[Callable[[int], Any]] = []


def in_order(
    task: Callable[[int], Result], numbers: Iterable[int], jobs: int
) -> Generator[Result, None, None]:
    """The numbers need not end. Workers inherit the task, so only its results need pickling."""
    if jobs == 1 or "fork" not in multiprocessing.get_all_start_methods():
        yield from map(task, numbers)
        return
    others = multiprocessing.active_children()
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start, (task,))
    try:
        for future in in_window((pool.submit(_run, number) for number in numbers), jobs):
            yield future.result()
    finally:
        # Waiting for them could itself be interrupted, and the exit would then wait for ever.
        for worker in set(multiprocessing.active_children()).difference(others):
            worker.kill()
        pool.shutdown()


def in_window(futures: Iterator[Pending], workers: int) -> Iterator[Pending]:
    """The futures in order, with enough of the later ones started to keep the workers busy."""
    pending = deque(islice(futures, _AHEAD * workers))
    while pending:
        yield pending.popleft()
        pending.extend(islice(futures, 1))


def _start(task: Callable[[int], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _tasks.append(task)


def _run(index: int) -> Any:
    return _tasks[0](index)
