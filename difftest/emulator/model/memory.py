"""The memory of every input. Only the stretch of each mapping that is in use is held."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from bv.arrays import Array
from difftest.emulator.batch import Bytes, Cause, Region
from difftest.emulator.memory import Garbage, span_of

_MOST_BYTES = 64 << 20


class Crowded(Exception):
    """These inputs need too much memory to be run together."""


class Window:
    """Of some pages, the bytes from `start` to `stop`. One row serves all until it is written."""

    def __init__(
        self, pages: range, writable: bool, regions: Sequence[Region], garbage: Garbage, count: int
    ) -> None:
        self.pages, self.writable, self._garbage, self._count = pages, writable, garbage, count
        self.is_written = False
        self.start = min(each.address for each in regions)
        self.stop = max(span_of(each).stop for each in regions)
        self.data = self._fresh(self.start, self.stop, max(len(each.data) for each in regions))
        for each in regions:
            self.columns(span_of(each))[:] = each.data

    def _fresh(self, start: int, stop: int, rows: int) -> Bytes:
        if rows > 1 and rows * (stop - start) > _MOST_BYTES:
            raise Crowded
        data = np.empty((rows, stop - start), np.uint8)
        data[:] = self._garbage.at(range(start, stop))
        return data

    def columns(self, span: range) -> Bytes:
        return self.data[:, span.start - self.start : span.stop - self.start]

    def cover(self, low: int, high: int, writes: bool) -> None:
        self.is_written |= writes
        old, held = self.data, range(self.start, self.stop)
        rows = self._count if writes else len(old)
        if low < held.start or high > held.stop or rows > len(old):
            spare = len(held) // 2 + 32
            if low < held.start:
                self.start = max(low - spare, self.pages.start)
            if high > held.stop:
                self.stop = min(high + spare, self.pages.stop)
            self.data = self._fresh(self.start, self.stop, rows)
            self.columns(held)[:] = old

    def read(self, rows: Array, addresses: Array, size: int) -> Bytes:
        found: Bytes = self._items(size)[self._offsets(rows, addresses)].view(np.uint8)
        return found.reshape(-1, size)

    def write(self, rows: Array, addresses: Array, values: Bytes) -> None:
        items = self._items(values.shape[1])
        items[self._offsets(rows, addresses)] = values.view(items.dtype)[:, 0]

    def _items(self, size: int) -> Array:
        """One that starts at each byte."""
        dtype = f"u{size}" if size in (1, 2, 4, 8) else f"V{size}"
        return np.ndarray(self.data.size - size + 1, dtype, self.data, strides=(1,))

    def _offsets(self, rows: Array, addresses: Array) -> Array:
        offsets = addresses.view(np.int64) - self.start
        return offsets + rows * self.data.shape[1] if len(self.data) > 1 else offsets

    def changes(self, gap: range) -> tuple[Array, Array]:
        """The inputs that have changed it, and the lowest address at which each did."""
        held = range(max(gap.start, self.start), min(gap.stop, self.stop))
        if not held or not self.is_written:
            return np.zeros(0, int), np.zeros(0, int)
        changed = self.columns(held) != self._garbage.at(held)
        rows = changed.any(axis=1).nonzero()[0]
        return rows, held.start + changed[rows].argmax(axis=1)


class Memory:
    def __init__(self, windows: list[Window], fail: Callable[[Array, Cause, Array], None]) -> None:
        """`fail` is told of the inputs that fault, with their addresses."""
        self.windows, self._fail = windows, fail

    def load(self, rows: Array, addresses: Array, size: int) -> Bytes:
        values = np.zeros((len(rows), size), np.uint8)
        for window, chosen in self._places(rows, addresses, size, "read"):
            if window is None:
                for at in range(size):
                    values[chosen, at] = self.load(rows[chosen], addresses[chosen] + at, 1)[:, 0]
            elif chosen is None:
                return window.read(rows, addresses, size)
            else:
                values[chosen] = window.read(rows[chosen], addresses[chosen], size)
        return values

    def store(self, rows: Array, addresses: Array, values: Bytes) -> None:
        for window, chosen in self._places(rows, addresses, values.shape[1], "write"):
            if window is None:
                for at in range(values.shape[1]):
                    self.store(rows[chosen], addresses[chosen] + at, values[chosen, at : at + 1])
            elif chosen is None:
                window.write(rows, addresses, values)
            else:
                window.write(rows[chosen], addresses[chosen], values[chosen])

    def _places(
        self, rows: Array, addresses: Array, size: int, cause: Cause
    ) -> Iterator[tuple[Window | None, Array | None]]:
        """Each window with the accesses that lie in it, or None for all of them. Those that leave
        their pages come last, with no window, to be made a byte at a time."""
        writes, low, high = cause == "write", int(addresses.min()), int(addresses.max()) + size
        windows = [
            each
            for each in self.windows
            if low < each.pages.stop and high > each.pages.start and each.writable >= writes
        ]
        if windows and low >= windows[0].pages.start and high <= windows[0].pages.stop:
            windows[0].cover(low, high, writes)
            yield windows[0], None
            return
        astray, crosses = np.ones(len(rows), bool), np.zeros(len(rows), bool)
        for window in windows:
            offsets = addresses - window.pages.start
            starts, fits = offsets < len(window.pages), offsets <= len(window.pages) - size
            astray &= ~starts
            crosses |= starts & ~fits
            if len(inside := addresses[fits]):
                window.cover(int(inside.min()), int(inside.max()) + size, writes)
                yield window, fits
        if astray.any():
            self._fail(rows[astray], cause, addresses[astray])
        if crosses.any():
            yield None, crosses
