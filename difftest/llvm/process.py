"""Runs one of LLVM's programs, and tells a crash from a refusal."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

from difftest.findings import CompilerCrash, CompilerHang
from ir.errors import InputError, UnsupportedError

TIMEOUT_SECONDS = 30
_LEAST_SECONDS = 3
_FATAL_SIGNALS = {
    each for each in signal.Signals if each.name[3:] in "ILL TRAP ABRT BUS FPE KILL SEGV".split()
}
_TELLING = re.compile(r"error:|ERROR|Assertion|Running pass '.*@|Unknown command line|option:")
_IN_FUNCTION = re.compile(r"Running pass '.*' on function '@(.*)'")
_CRASHED = re.compile(r"(?m)^(PLEASE submit a bug report|Stack dump:)")
_KILLED = re.compile(r"\b(Segmentation fault|Aborted|Illegal instruction|Bus error|Killed)\b")
_UNKNOWN_NAME = re.compile(r"(?m)^'[^-].*' is not a recognized \w+ for this target")
"""llc goes on without it. That is harmless only for a feature that was to be turned off."""

Finished = subprocess.CompletedProcess[bytes]


_folder = ContextVar[str | None]("folder", default=None)
_patience = ContextVar[float | None]("patience", default=None)


@contextmanager
def in_scratch_folder() -> Iterator[None]:
    """Meanwhile, programs start in a folder that is then removed with all that they wrote."""
    with tempfile.TemporaryDirectory(prefix="dagsim-") as folder:
        token = _folder.set(folder)
        try:
            yield
        finally:
            _folder.reset(token)


@contextmanager
def impatiently(program: Sequence[str]) -> Iterator[None]:
    """Meanwhile, a hang is given up on sooner. A build that is slow to start gets longer."""
    token = _patience.set(min(TIMEOUT_SECONDS, max(_LEAST_SECONDS, 100 * _start_up(*program))))
    try:
        yield
    finally:
        _patience.reset(token)


@cache
def _start_up(*program: str) -> float:
    start = time.monotonic()
    run([*program, "--version"], b"")
    return time.monotonic() - start


def run(words: Sequence[str], source: bytes) -> Finished:
    # Nothing reads the frames of a stack dump, and naming them takes many times as long as a run.
    environment = os.environ | {"LLVM_DISABLE_SYMBOLIZATION": "1"}
    seconds = _patience.get() or TIMEOUT_SECONDS
    if _folder.get() and os.sep in words[0]:
        words = [os.path.abspath(words[0]), *words[1:]]
    try:
        return subprocess.run(
            words,
            input=source,
            capture_output=True,
            timeout=seconds,
            cwd=_folder.get(),
            env=environment,
        )
    except OSError as error:
        raise InputError(f"cannot run {words[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        raise CompilerHang(
            f"{words[0]} hangs: it did not finish in {seconds:.0f} seconds"
        ) from None


def output_of(done: Finished) -> bytes:
    """Unless the program failed, or did something other than what it was asked."""
    program, errors = done.args[0], done.stderr.decode(errors="replace")
    if unknown := _UNKNOWN_NAME.search(errors):
        raise UnsupportedError(f"{program} says: {unknown[0]}")
    death = _death(done, errors)
    if death is None and done.returncode == 0:
        return done.stdout
    lines = errors.strip().splitlines() or ["no message"]
    telling = next(filter(_TELLING.search, lines), lines[0])
    message = re.sub(r"0x[0-9a-f]{8,}|^\d+\.\s+", "", telling)[:300]
    if death is not None:
        crash = CompilerCrash(f"{program} crashes ({death}): {message}")
        crash.function = "".join(_IN_FUNCTION.findall(errors)[:1])
        raise crash
    raise InputError(f"{program} fails: {message}")


def _death(done: Finished, errors: str) -> str | None:
    """A wrapper turns signal N into status 128 + N or 256 - N, or hides it but for its messages."""
    status = done.returncode
    if status < 0:
        return signal.strsignal(-status)
    for number in _FATAL_SIGNALS & {status - 128, 256 - status}:
        return signal.strsignal(number)
    if _CRASHED.search(errors):
        return "stack dump"
    killed = _KILLED.search(errors)
    return killed[1] if killed and (status or not done.stdout) else None
