"""A batch of inputs: arguments, and the buffers that they point into."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from bv.arrays import Array
from difftest.emulator import BUFFERS, Bytes
from ir.interpreter import Interpreter, Lanes, Outcome, Region, World, vectors
from ir.interpreter.context import rows_of
from ir.interpreter.progress import Limits

# Far apart, and by no round number, so that a wild index does not land in a neighbour.
_SPACING = 0x1_3C6F << 16
_NEAR = 1 << 26
MAX_BUFFERS = len(BUFFERS) // _SPACING - 2
RESULT_ADDRESS = BUFFERS.start + _SPACING
"""Of the memory for a result that does not fit in registers."""


def buffer_address(index: int) -> int:
    return RESULT_ADDRESS + (index + 1) * _SPACING


@dataclass(frozen=True)
class Buffer:
    name: str
    address: int
    data: Bytes
    align: int = 0
    """It may be moved by multiples of this. Zero if more than arguments hold its address."""
    writable: bool = True

    @property
    def size(self) -> int:
        return int(self.data.shape[1])

    def is_near(self, addresses: Array) -> Array:
        """Which addresses are meant for this buffer, in bounds or not."""
        reach = _NEAR if self.address in BUFFERS else self.size
        return (addresses >= self.address - reach) & (addresses <= self.address + reach)


@dataclass(frozen=True)
class Inputs:
    count: int
    arguments: tuple[tuple[Lanes, ...], ...]
    """The leaves of each."""
    buffers: tuple[Buffer, ...] = ()
    """Those for pointers in the order of their addresses, then global variables."""

    def interpret(
        self,
        interpreter: Interpreter,
        limits: Limits,
        rng: np.random.Generator | None = None,
        world: World | None = None,
        watches: bool = False,
    ) -> Outcome:
        regions = [Region(each.address, each.data, each.writable) for each in self.buffers]
        return interpreter.run(
            self.count,
            self.arguments,
            regions,
            limits.steps,
            rng,
            work_limit=limits.work,
            world=world,
            watches=watches,
        )

    def take(self, rows: Array) -> Inputs:
        return Inputs(
            len(rows),
            tuple(tuple(rows_of(leaf, rows) for leaf in leaves) for leaves in self.arguments),
            tuple(replace(each, data=each.data[rows]) for each in self.buffers),
        )

    def moved(self, index: int, distances: Array, address: int, size: int) -> Inputs:
        """Moves each input's pointers into a buffer, and its bytes with them, into a new extent."""
        old = self.buffers[index]
        data = rotated(old.data, distances - (address - old.address), size)
        step = distances.astype(np.uint64)[:, None]

        def follow(leaf: Lanes) -> Lanes:
            if leaf.width != 64:
                return leaf
            return replace(leaf, bits=leaf.bits + step * old.is_near(leaf.bits))

        buffers = list(self.buffers)
        buffers[index] = replace(old, address=address, data=data)
        arguments = tuple(tuple(map(follow, leaves)) for leaves in self.arguments)
        return Inputs(self.count, arguments, tuple(buffers))


def joined(batches: Sequence[Inputs]) -> Inputs:
    """Their buffers lie at the same addresses. The shorter ones are padded."""
    arguments = zip(*(each.arguments for each in batches))
    buffers = []
    for alike in zip(*(each.buffers for each in batches)):
        size = max(each.size for each in alike)
        data = np.vstack([np.pad(each.data, ((0, 0), (0, size - each.size))) for each in alike])
        buffers.append(replace(alike[0], data=data))
    return Inputs(
        sum(each.count for each in batches),
        tuple(tuple(vectors.stack(*parts) for parts in zip(*values)) for values in arguments),
        tuple(buffers),
    )


def rotated(data: Bytes, distances: Array, size: int) -> Bytes:
    """The first `size` bytes of each row, once it is turned towards its end and repeated."""
    rows, length = data.shape
    endless = np.tile(data, (1, 1 + -(-size // length)))
    windows = sliding_window_view(endless, size, axis=1)
    return np.asarray(windows[np.arange(rows), -distances % length])
