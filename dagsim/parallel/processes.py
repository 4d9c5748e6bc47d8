"""Spreads tasks over this machine's cores."""

from __future__ import annotations

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Pending = TypeVar("Pending")
_AHEAD = 64
"""Tasks for each worker that may be under way while the oldest is waited for."""
_tasks: list[Callable[[Any], Any]] = []


def in_order(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int
) -> Generator[Result, None, None]:
    """The items need not end. Workers inherit the task, so only items and results are pickled."""
    if jobs == 1 or "fork" not in multiprocessing.get_all_start_methods():
        yield from map(task, items)
        return
    others = multiprocessing.active_children()
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start, (task,))
    try:
        for future in in_window((pool.submit(_run, item) for item in items), jobs):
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


def _start(task: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _tasks.append(task)


def _run(item: Any) -> Any:
    return _tasks[0](item)
