"""Errors and warnings, on standard error, and the exit status that they lead to."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import suppress

from dagsim.cli.common.status import BAD_INPUT, FAULT, MISMATCH, SUCCESS
from dagsim.escaping import printable
from dagsim.files import write_stream
from ir.errors import InputError
from ir.printer import quote_name

_CONTEXT = 60
"""How much of a long line is shown on each side of the caret."""


def say(text: str) -> None:
    """A line on standard error. If that is full, the exit status still has to be right."""
    with suppress(OSError):
        write_stream(sys.stderr, printable(text) + "\n")


class Reporter:
    def __init__(self, debug: bool = False) -> None:
        self.debug = debug
        self._statuses = {SUCCESS}
        self._warned: set[str] = set()

    @property
    def status(self) -> int:
        return next(
            status for status in (MISMATCH, FAULT, BAD_INPUT, SUCCESS) if status in self._statuses
        )

    def note(self, status: int) -> None:
        self._statuses.add(status)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            if warning not in self._warned:
                self._warned.add(warning)
                say(f"dagsim: warning: {warning}")

    def error(self, error: Exception, function: str | None = None) -> None:
        self.note(BAD_INPUT if isinstance(error, InputError) else FAULT)
        if self.debug:
            import traceback

            say("".join(traceback.format_exception(error)).rstrip())
        say(_describe(error, function))


def _describe(error: Exception, function: str | None) -> str:
    where = "" if function is None else f"in @{quote_name(function)}: "
    if not isinstance(error, InputError):
        hint = "This is a fault in dagsim. --debug shows where."
        return f"dagsim: internal error: {where}{error}\n{hint}"
    if error.location is None:
        return f"dagsim: error: {where}{error.message}"
    file, line, column, text = error.location
    start = max(0, column - 1 - _CONTEXT) if len(text) > 3 * _CONTEXT else 0
    shown = text[start : start + 3 * _CONTEXT]
    indent = "".join(c if c == "\t" else " " for c in shown[: column - 1 - start])
    return f"{file}:{line}:{column}: error: {where}{error.message}\n{shown}\n{indent}^"
