"""Reading the user's files, and writing results without losing what was there."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ir import limits
from ir.errors import InputError
from ir.parser import parse_module
from ir.values import Module


def read_module(path: str | os.PathLike[str]) -> Module:
    """Parses and verifies a `.ll` file. `-` is standard input."""
    name = os.fspath(path)
    if name == "-":
        return parse_module(sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1), "<stdin>")
    return parse_module(read_bytes(name, limits.MAX_FILE_BYTES), name)


def read_bytes(path: str, limit: int) -> bytes:
    """One byte over the limit is enough for the caller to refuse it."""
    try:
        with open(path, "rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def write_output(text: str, path: str) -> None:
    """A file is replaced whole or not at all. `-` is standard output."""
    if path == "-":
        sys.stdout.write(text)
        sys.stdout.flush()
        return
    data = text.encode(errors="backslashreplace")
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            Path(path).write_bytes(data)
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: Path, data: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
