"""Spreads numbered tasks over a Dask cluster, whose workers must have dagsim installed."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterable

from dagsim.workers import Result, results_in_order
from ir.errors import InputError

_CONNECT_SECONDS = 10
_ONE_AT_A_TIME = threading.Lock()


def on_cluster(
    task: Callable[[int], Result], numbers: Iterable[int], address: str
) -> Generator[Result, None, None]:
    """As `in_order`. The scheduler gives the tasks of a worker that dies to the others."""
    try:
        from distributed import Client
    except ImportError:
        message = "--scheduler needs Dask: in dagsim's checkout, run pip install '.[dask]'"
        raise InputError(message) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a scheduler at {address}: {error}") from None
    with client:
        futures = (client.submit(_alone, task, n, pure=False, priority=-n) for n in numbers)
        yield from results_in_order(futures, max(2, len(client.nthreads())))


def _alone(task: Callable[[int], Result], number: int) -> Result:
    """A process has one emulator, and a worker may have several threads."""
    with _ONE_AT_A_TIME:
        return task(number)
