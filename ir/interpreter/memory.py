"""The objects in memory, with a copy of their bytes for each input."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from bv.arrays import Array
from ir.errors import InputError
from ir.interpreter.lanes import CONTAGIOUS, UNDEF, Lanes

LOCALS = range(0x7F00_0000_0000, 0x7FF0_0000_0000)
"""Where allocas lie. Machine code has them elsewhere, so these addresses must not be observed."""

# Far apart, and by no round number, so that a wild index does not land in a neighbour.
_LOCAL_SPACING = 0x9E37 << 16
_NEAR = 1 << 26


@dataclass(frozen=True)
class Region:
    address: int
    data: Array | Lanes
    """Bytes, in a row for each input or in one row for all."""
    writable: bool = True

    @property
    def bytes(self) -> Lanes:
        return self.data if isinstance(self.data, Lanes) else Lanes(8, self.data)

    def covers(self, address: int) -> bool:
        return 0 <= address - self.address < max(self.bytes.count, 1)


class Contents:
    """What an object holds, and what has been done to it. Arrays are inputs x bytes."""

    def __init__(self, region: Region, count: int) -> None:
        data = region.bytes
        self.address, self.size, self.writable = region.address, data.count, region.writable
        shape = (count, self.size)
        self.bytes = data.moved(lambda plane: np.broadcast_to(plane, shape))
        self.read = np.zeros(shape, bool)
        self.written = np.zeros(shape, bool)
        self.promised = np.zeros(shape, bool)
        """The ends of what was said to be dereferenceable."""
        self.alignment = 1
        self.alive = np.ones(count, bool)

    def needed(self, inputs: Array | slice) -> Array:
        return self.read[inputs] | self.written[inputs] | self.promised[inputs]

    def load(self, inputs: Array, offsets: Array, size: int) -> Lanes:
        windows(self.read, size)[inputs, offsets] = True
        return self.bytes.moved(lambda plane: windows(plane, size)[inputs, offsets])

    def store(self, inputs: Array, offsets: Array, data: Lanes) -> None:
        windows(self.written, data.count)[inputs, offsets] = True
        self.overwrite(inputs, offsets, data)

    def overwrite(self, inputs: Array, offsets: Array, data: Lanes) -> None:
        """Without its counting as written by the function."""

        def update(old: Array | None, new: Array | None) -> Array | None:
            if old is None and new is None:
                return None
            if old is None:
                old = np.zeros(self.read.shape, np.uint8 if new is None else new.dtype)
            elif not old.flags.writeable:
                old = old.copy()
            windows(old, data.count)[inputs, offsets] = 0 if new is None else new
            return old

        self.bytes = Lanes(
            8,
            update(self.bytes.bits, data.bits),
            update(self.bytes.unknown, data.unknown),
            update(self.bytes.marks, None if data.marks is None else data.marks & CONTAGIOUS),
            update(self.bytes.terms, data.terms),
            update(self.bytes.factors, data.factors),
        )

    def renew(self, inputs: Array) -> None:
        self.alive[inputs] = True
        self.store(inputs, 0, Lanes.blank(8, (1, self.size), UNDEF))


def windows(plane: Array, size: int) -> Array:
    """A view that has, for each input and offset, the `size` bytes from there on."""
    (rows, length), (row_stride, stride) = plane.shape, plane.strides
    shape, strides = (rows, length - size + 1, size), (row_stride, stride, stride)
    if plane.flags.c_contiguous:
        return np.ndarray(shape, plane.dtype, plane, 0, strides)
    return np.lib.stride_tricks.as_strided(plane, shape, strides)


class Memory:
    def __init__(self, regions: Sequence[Region], count: int) -> None:
        self.count = count
        self.regions = [Contents(region, count) for region in regions]
        self.locals: dict[tuple[int, Hashable], Contents] = {}
        self._index()

    def _index(self) -> None:
        objects = [*self.regions, *self.locals.values()]
        self._objects = sorted(objects, key=lambda contents: contents.address)
        # Number 0 is an empty object at null, which takes every address below the others.
        self._starts = np.array([0, *(each.address for each in self._objects)], np.uint64)
        self._sizes = np.array([0, *(each.size for each in self._objects)], np.uint64)
        if (self._starts[:-1] + self._sizes[:-1] > self._starts[1:]).any():
            raise InputError("two regions of memory overlap")
        # Around each object lies a zone that reaches at most halfway to the next.
        starts, ends = self._starts.tolist(), (self._starts + self._sizes).tolist()
        middles = [(end + start + 1) // 2 for end, start in zip(ends, starts[1:])]
        borders = []
        for start, end, low, high in zip(starts[1:], ends[1:], middles, [*middles[1:], 2**64]):
            borders += [max(start - _NEAR, low), min(end + _NEAR, high)]
        self._borders = np.array(borders, np.uint64)

    def add(self, region: Region) -> None:
        self.regions.append(Contents(region, self.count))
        self._index()

    def allocate(self, key: tuple[int, Hashable], size: int, inputs: Array) -> Contents:
        """A fresh local object for these inputs. The key is the call depth and the owner."""
        if key not in self.locals:
            address = LOCALS.start + len(self.locals) * _LOCAL_SPACING
            region = Region(address, np.zeros((1, size), np.uint8))
            self.locals[key] = Contents(region, self.count)
            self._index()
        self.locals[key].renew(inputs)
        return self.locals[key]

    def release(self, depth: int, inputs: Array) -> None:
        """Ends the lives of a call's local objects."""
        for (owner_depth, _), contents in self.locals.items():
            if owner_depth == depth:
                contents.alive[inputs] = False

    def find(self, addresses: Array) -> tuple[Array, Array, Array]:
        """The number of the nearest object at or below each address, the offset, and its size."""
        numbers = self._starts.searchsorted(addresses, side="right") - 1
        return numbers, addresses - self._starts[numbers], self._sizes[numbers]

    def zones(self, addresses: Array) -> Array:
        """Odd numbers for the surroundings of objects, and even ones for the space between."""
        return self._borders.searchsorted(addresses, side="right")

    def zone_around(self, address: int) -> range:
        zone = int(self.zones(np.uint64(address)))
        return range(*self._borders[zone - 1 : zone + 1].tolist()) if zone % 2 else range(0)

    def object_around(self, address: int) -> Contents | None:
        """The end of an object counts as in it."""
        number = bisect_right(self._objects, address, key=attrgetter("address"))
        found = self._objects[number - 1] if number else None
        return found if found and address <= found.address + found.size else None

    def objects(self, numbers: Array, mask: Array) -> Iterator[tuple[Contents, Array]]:
        """Each object that the masked numbers name, with the positions that name it."""
        positions = (mask & (numbers != 0)).nonzero()[0]
        while len(positions):
            number = numbers[positions[0]]
            same = numbers[positions] == number
            yield self._objects[number - 1], positions[same]
            positions = positions[~same]


def is_local(addresses: Array) -> Array:
    return (addresses >= LOCALS.start) & (addresses < LOCALS.stop)
