"""What a function of the API hands back: text, and what went wrong on the way."""

from __future__ import annotations

from dataclasses import dataclass

from ir.errors import InputError


class InternalError(Exception):
    """A fault in dagsim itself. Its cause is the exception that was raised."""

    @staticmethod
    def of(cause: Exception) -> InternalError:
        error = InternalError(f"{type(cause).__name__}: {cause}")
        error.__cause__ = cause
        return error


@dataclass(frozen=True)
class Failure:
    function: str
    error: InputError | InternalError


@dataclass(frozen=True)
class Output:
    """The text for the functions that could be handled."""

    text: str
    failures: tuple[Failure, ...]
    warnings: tuple[str, ...]
