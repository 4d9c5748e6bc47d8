"""Brings both functions into the form that the interpreter runs."""

from __future__ import annotations

from dataclasses import dataclass

from ir.layout import require_layout
from ir.values import Function
from transforms.scalable import with_vscale


@dataclass(frozen=True)
class Reading:
    """What it takes, besides the functions, to say what they mean."""

    layout: str | None = None
    version: int | None = None
    """Of the LLVM that made the new function."""
    vscale: int = 2


def readable(function: Function, reading: Reading) -> Function:
    if function.error is not None:
        raise function.error
    require_layout(function, reading.layout)
    return with_vscale(function, reading.vscale)
