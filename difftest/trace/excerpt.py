"""The part of a long run that is kept."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")
_REPEATS, LAST = 1000, 1500


class Kept(NamedTuple, Generic[T]):
    number: int
    visit: int
    event: T


class Excerpt(Generic[T]):
    """The first events and the last ones, and those that led up to the last that was pinned. Only a
    loop or a repeated call can bring the first ones to an end."""

    def __init__(self) -> None:
        self.count = self._repeats = 0
        self.visits = Counter[Hashable]()
        self._first: list[Kept[T]] = []
        self._pinned: list[Kept[T]] = []
        self._last: deque[Kept[T]] = deque(maxlen=LAST)

    def add(self, place: Hashable, event: T, pins: bool = False) -> None:
        self._repeats += place in self.visits
        kept = self._first if self._repeats <= _REPEATS else self._last
        kept.append(Kept(self.count, self.visits[place], event))
        self.count += 1
        self.visits[place] += 1
        if pins:
            self._pinned = list(self._last)

    def kept(self) -> list[Kept[T]]:
        return list({x.number: x for x in (*self._first, *self._pinned, *self._last)}.values())
