"""What a compiler hands to the checker."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from dag.places import Places


@dataclass(frozen=True)
class Program:
    architecture: Literal["x86-64", "aarch64"]
    text: str
    """Source for Keystone: code, labels and constant data."""
    entry: str
    """The label to call."""
    places: Places
    labels: dict[str, str]
    """For the IR name of each global variable or function that the code refers to, its label.
    Functions that the module defines are in `text`. The checker gives addresses to the rest."""
