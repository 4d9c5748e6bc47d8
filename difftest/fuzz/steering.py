"""Keeps the functions whose output had something new, so that more are made like them."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, field
from typing import NamedTuple

_MOST_KEPT = 500
_MOST_LINES = 32
"""Mutants grow, and the cost of a check with them."""


class Parent(NamedTuple):
    text: str
    """It defines `@f`."""
    origin: str = ""
    """The seed that it comes from, if any."""


@dataclass
class Steering:
    """For one family of compilers. What is found in a round is drawn on only after that round,
    so that its functions can be checked in any order."""

    seen: set[int] = field(default_factory=set)
    parents: list[Parent] = field(default_factory=list)
    fresh: list[Parent] = field(default_factory=list)

    def consider(self, parent: Parent, features: Set[int]) -> None:
        if not features <= self.seen and parent.text.count("\n  ") <= _MOST_LINES:
            self.fresh.append(parent)
        self.seen |= features

    def end_round(self) -> None:
        """The latest stay: the longer a feature took to turn up, the rarer it is."""
        self.parents, self.fresh = [*self.parents, *self.fresh][-_MOST_KEPT:], []
