"""Spreads tasks over a Dask cluster, whose workers must have dagsim installed."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from dagsim.parallel.processes import Item, Result, in_window
from ir.errors import InputError

_CONNECT_SECONDS = 10
_SECONDS_WITHOUT_WORKERS = 20
_ONE_AT_A_TIME = threading.Lock()


def on_cluster(
    task: Callable[[Item], Result], items: Iterable[Item], address: str, deadline: float
) -> Generator[Result, None, None]:
    """As `in_order`. The scheduler gives the tasks of a worker that dies to the others.

    With no workers, it waits a little for some, but not past the `time.monotonic()` deadline.
    """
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
        futures = (
            client.submit(_alone, partial(task, item), pure=False, priority=-number)
            for number, item in enumerate(items)
        )
        for future in in_window(futures, max(2, len(client.nthreads()))):
            staffed = time.monotonic()
            while not _finishes_soon(future):
                if client.nthreads():
                    staffed = time.monotonic()
                elif time.monotonic() >= min(deadline, staffed + _SECONDS_WITHOUT_WORKERS):
                    raise InputError(f"the scheduler at {address} has no workers")
            yield future.result()


def _finishes_soon(future: Any) -> bool:
    with suppress(TimeoutError):
        future.exception(timeout=0.5)
    return bool(future.done())


def _alone(task: Callable[[], Result]) -> Result:
    """A process has one emulator, and a worker may have several threads."""
    with _ONE_AT_A_TIME:
        return task()
