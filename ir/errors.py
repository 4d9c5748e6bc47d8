"""Errors that are the input's fault, and where in the input they lie."""

from __future__ import annotations

from typing import NamedTuple


class Location(NamedTuple):
    """A place in a source file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    text: str
    """The whole line, to show above a caret."""


class InputError(Exception):
    """The input or the flags are wrong."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        if self.location is None:
            return self.message
        file, line, column, _ = self.location
        return f"{file}:{line}:{column}: {self.message}"


class UnsupportedError(InputError):
    """The input is valid, but uses something that dagsim does not handle."""
