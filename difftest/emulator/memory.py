"""The regions and stack of a batch in the engine, and what was written outside them.

Restoring whole pages for each input would be slow. So only the regions and the known depth of the
stack are restored, and the rest is inspected after many inputs have run. If it has changed, those
inputs are run again with the changed parts restored and watched too.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from difftest.emulator.batch import Bytes, Region
from difftest.emulator.engine import READ, READ_WRITE, Engine
from difftest.emulator.layout import BUFFERS, GLOBALS, PAGE, STACK, WRITABLE_ALIAS

_CALLER_FRAME_BYTES = 256
_PAGES_AT_HAND = 8


class Garbage:
    """What registers and memory hold where the batch does not say."""

    def __init__(self, seed: int) -> None:
        noise = np.random.default_rng(seed % 2**64).integers(0, 256, 2 * PAGE, np.uint8)
        self.state: Bytes = noise[:PAGE]
        self.pages: Bytes = np.tile(noise[PAGE:], _PAGES_AT_HAND)

    def at(self, span: range) -> Bytes:
        start = span.start % PAGE
        if start + len(span) <= len(self.pages):
            return self.pages[start : start + len(span)]
        return np.resize(self.pages[start : start + PAGE], len(span))


garbage_for = lru_cache(maxsize=32)(Garbage)


def span_of(region: Region) -> range:
    return range(region.address, region.address + region.data.shape[1])


def pages_of(span: range) -> range:
    return range(span.start // PAGE * PAGE, -(-span.stop // PAGE) * PAGE)


def stack_region(arguments: Bytes | None, garbage: Garbage) -> Region:
    """The stack arguments, in whole slots, and no better aligned than they may need to be."""
    given = np.zeros((1, 0), np.uint8) if arguments is None else arguments
    size = -(-given.shape[1] // 16) * 16
    alignment = 64 if size >= 64 else 32 if size >= 32 else 16
    address = (STACK.stop - _CALLER_FRAME_BYTES - size) // 64 * 64 - alignment
    data = garbage.at(range(address, address + size))[None].repeat(len(given), axis=0)
    data[:, : given.shape[1]] = given
    return Region(address, data)


class Memory:
    def __init__(self, regions: Sequence[Region], stack: Region, garbage: Garbage) -> None:
        self._garbage = garbage
        self._frames_end = stack.address
        self.mappings: list[tuple[range, bool]] = []
        """Runs of pages, and whether they are writable."""
        self._contents: list[tuple[range, Bytes]] = []
        in_order = sorted((r for r in regions if r.data.shape[1]), key=lambda r: r.address)
        for region in in_order:
            self._add_pages(region)
        self.mappings.append((STACK, True))
        taken = [*map(span_of, in_order), range(STACK.start, span_of(stack).stop)]
        if any(low.stop > high.start for low, high in pairwise(taken)):
            raise ValueError("regions overlap")
        self.gaps = [
            gap for pages, writable in self.mappings if writable for gap in _gaps(pages, taken)
        ]

    def _add_pages(self, region: Region) -> None:
        span = span_of(region)
        if not any(span.start in area and span[-1] in area for area in (BUFFERS, GLOBALS)):
            raise ValueError(f"the region at {span.start:#x} is outside BUFFERS and GLOBALS")
        pages = pages_of(span)
        if self.mappings and pages.start < self.mappings[-1][0].stop:
            earlier, writable = self.mappings.pop()
            if writable != region.writable:
                raise ValueError("a read-only region shares a page with a writable one")
            pages = range(earlier.start, pages.stop)
        self.mappings.append((pages, region.writable))

    def map(self, engine: Engine) -> None:
        """Maps the pages, full of garbage."""
        self._contents = []
        for pages, writable in self.mappings:
            if pages == STACK:
                contents = engine.map_stack(self._garbage.at(STACK[:PAGE]))
            else:
                contents = engine.map(pages.start, len(pages), READ_WRITE if writable else READ)
                contents[:] = self._garbage.at(pages)
            self._contents.append((pages, contents))
        # The driver fills read-only regions too, through a second mapping of their pages.
        for pages, writable in self.mappings:
            if not writable:
                engine.alias(pages.start + WRITABLE_ALIAS, pages.start, READ_WRITE)

    def _view(self, span: range) -> Bytes:
        pages, contents = next(each for each in self._contents if span.start in each[0])
        return contents[span.start - pages.start : span.stop - pages.start]

    def _is_untouched(self, span: range) -> bool:
        return self._view(span).tobytes() == self._garbage.at(span).tobytes()

    def stack_depth_used(self, engine: Engine, restored: int) -> int:
        """How far below its arguments the stack was written, if that is more than `restored`."""
        lowest = engine.stack_bottom
        below = range(lowest, self._frames_end - restored)
        if not below or self._is_untouched(below):
            return restored
        changed = self._view(below).view(np.uint64) != self._garbage.at(below).view(np.uint64)
        return self._frames_end - lowest - 8 * int(changed.argmax())

    def take_changed_gaps(self) -> list[Region]:
        """The stretches beside regions that were written, as they should be. Each is given once."""
        changed = [gap for gap in self.gaps if not self._is_untouched(gap)]
        self.gaps = [gap for gap in self.gaps if gap not in changed]
        return [Region(gap.start, self._garbage.at(gap)[None]) for gap in changed]


def _gaps(pages: range, taken: Sequence[range]) -> list[range]:
    inside = [span for span in taken if span.start in pages]
    starts = [pages.start, *(span.stop for span in inside)]
    stops = [*(span.start for span in inside), pages.stop]
    return [range(start, stop) for start, stop in zip(starts, stops) if start < stop]
