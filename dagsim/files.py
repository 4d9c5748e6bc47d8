"""Reading the user's files, and writing results without losing what was there."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

from ir.errors import InputError

if TYPE_CHECKING:
    from pathlib import Path  # Slow to load, so what every command runs makes do with os.path.


def read_bytes(path: str, limit: int) -> bytes:
    """One byte over the limit is enough for the caller to refuse it."""
    try:
        if path == "-":
            return _if_open(sys.stdin).buffer.read(limit + 1)
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def require_writable(path: str, inputs: Iterable[str]) -> None:
    """`-` among the inputs is standard input, which may be a file too."""
    is_device = os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))
    if path == "-" or is_device:
        return
    if os.path.isdir(path) or not os.access(os.path.dirname(os.path.realpath(path)), os.W_OK):
        raise InputError(f"cannot write {path}: it is not a file in a folder that can be written")
    for name in inputs:
        with suppress(OSError):  # The output may be new, and a bad input is reported later.
            if os.path.samestat(os.stat(path), os.stat(0 if name == "-" else name)):
                which = "standard input" if name == "-" else f"the input {name}"
                raise InputError(f"-o {path} would overwrite {which}")


def _if_open(stream: TextIO | None) -> TextIO:
    if stream is None:
        raise OSError(errno.EBADF, "it is closed")
    return stream


def write_stream(stream: TextIO | None, text: str) -> None:
    """After a failure the stream leads nowhere, or Python would fail again in flushing it."""
    stream = _if_open(stream)
    try:
        stream.write(text)
        stream.flush()
    except OSError:
        with open(os.devnull, "w") as nowhere, suppress(OSError):
            os.dup2(nowhere.fileno(), stream.fileno())
        raise


def write_new(text: str, path: Path) -> bool:
    """Never replaces a file. Says whether the path now holds the text, perhaps among notes."""
    data = text.encode(errors="backslashreplace")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path):
            return path.is_file() and data in path.read_bytes()
        path.touch(exist_ok=False)
        try:
            path.write_bytes(data)
        except OSError:
            path.unlink()
            raise
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return True


def write_output(text: str, path: str) -> None:
    """A file is replaced whole or not at all. `-` is standard output."""
    data = text.encode(errors="backslashreplace")
    try:
        if path == "-":
            write_stream(sys.stdout, text)
        elif os.path.exists(path) and not os.path.isfile(path):
            _write(path, data)
        else:
            _replace(os.path.realpath(path), data)
    except BrokenPipeError:
        raise
    except OSError as error:
        name = "standard output" if path == "-" else path
        raise InputError(f"cannot write {name}: {error.strerror}") from None


def _write(path: str, data: bytes) -> None:
    with open(path, "wb") as file:
        file.write(data)


def _replace(path: str, data: bytes) -> None:
    folder, name = os.path.split(path)
    draft = os.path.join(folder, f".{name}.{os.getpid()}")
    try:
        _write(draft, data)
        with suppress(FileNotFoundError):
            os.chmod(draft, os.stat(path).st_mode)
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
