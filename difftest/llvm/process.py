"""Runs one of LLVM's programs, and tells a crash from a refusal."""

from __future__ import annotations

import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from difftest.findings import CompilerCrash
from ir.errors import InputError, UnsupportedError

TIMEOUT_SECONDS = 30
_FATAL_SIGNALS = {
    each for each in signal.Signals if each.name[3:] in "ILL TRAP ABRT BUS FPE KILL SEGV".split()
}
_TELLING = re.compile(r"error:|ERROR|Assertion|Running pass '.*@|Unknown command line|option:")
_CRASHED = re.compile(r"(?m)^(PLEASE submit a bug report|Stack dump:)")
_KILLED = re.compile(r"\b(Segmentation fault|Aborted|Illegal instruction|Bus error|Killed)\b")
_UNKNOWN_NAME = re.compile(r"(?m)^'[^-].*' is not a recognized \w+ for this target")
"""llc goes on without it. That is harmless only for a feature that was to be turned off."""

Finished = subprocess.CompletedProcess[bytes]


_folder = ContextVar[str | None]("folder", default=None)


@contextmanager
def in_scratch_folder() -> Iterator[None]:
    """Meanwhile, programs start in a folder that is then removed with all that they wrote."""
    with tempfile.TemporaryDirectory(prefix="dagsim-") as folder:
        token = _folder.set(folder)
        try:
            yield
        finally:
            _folder.reset(token)


def run(words: Sequence[str], source: bytes) -> Finished:
    try:
        return subprocess.run(
            words, input=source, capture_output=True, timeout=TIMEOUT_SECONDS, cwd=_folder.get()
        )
    except OSError as error:
        raise InputError(f"cannot run {words[0]}: {error.strerror}") from None
    except subprocess.TimeoutExpired:
        message = f"{words[0]} hangs: it did not finish in {TIMEOUT_SECONDS} seconds"
        raise CompilerCrash(message) from None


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
        raise CompilerCrash(f"{program} crashes ({death}): {message}")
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
