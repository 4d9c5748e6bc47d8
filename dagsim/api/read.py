"""`read_module`: from a file to a module."""

from __future__ import annotations

import os

from dagsim.files import read_bytes
from ir import limits
from ir.parser import parse_module
from ir.values import Module


def read_module(path: str | os.PathLike[str]) -> Module:
    """Parses and verifies a `.ll` file. `-` is standard input."""
    name = os.fspath(path)
    return parse_module(read_bytes(name, limits.MAX_FILE_BYTES), "<stdin>" if name == "-" else name)
