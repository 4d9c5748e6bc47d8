"""Makes new inputs from old ones, a few bytes at a time."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, wrap
from difftest.emulator import Bytes
from difftest.inputs.batch import Inputs
from difftest.inputs.generator import InputMaker
from ir.interpreter import Lanes, from_bytes, to_bytes
from ir.types import PTR, align_up, element_of, leaves

_MOST_LANES = 64


class Stretch(NamedTuple):
    """Bytes that matter to an input: an argument, or the part of a buffer that was read."""

    start: int
    stop: int
    unit: int
    """The size of an element."""
    limit: int
    """Where its buffer ends."""


@dataclass
class Parent:
    data: bytes
    stretches: list[Stretch]
    comparisons: list[tuple[int, int, int]]
    """For each that it made, its number and the last operands."""


class Layout:
    """Lays the inputs of a maker out as rows of bytes: the arguments, and then the buffers."""

    def __init__(self, maker: InputMaker, model: Inputs) -> None:
        self._model = model
        self.arguments: list[Stretch] = []
        self.lengths: list[Stretch] = []
        """The arguments that decide when a loop ends."""
        self._leaves: list[tuple[slice, int]] = []
        start = 0
        for argument in maker.arguments:
            for _, leaf in leaves(argument.type):
                element, unit = element_of(leaf), align_up(element_of(leaf).bits, 8) // 8
                stop = start + unit * (leaf.bits // element.bits)
                self._leaves.append((slice(start, stop), unit))
                if argument not in maker.usage.footprints or element != PTR:
                    self.arguments.append(Stretch(start, stop, unit, stop))
                    self.lengths += self.arguments[-1:] * (argument in maker.usage.bounds)
                start = stop
        self._buffers = []
        for buffer, unit in zip(model.buffers, maker.element_sizes()):
            self._buffers.append(Stretch(start, start + buffer.size, unit, start + buffer.size))
            start += buffer.size

    def rows(self, inputs: Inputs) -> Bytes:
        parts = (leaf for argument in inputs.arguments for leaf in argument)
        columns = [
            to_bytes(wrap(x.bits, 8 * unit), 8 * unit) for x, (_, unit) in zip(parts, self._leaves)
        ]
        return np.hstack(
            [np.zeros((inputs.count, 0), np.uint8), *columns, *(x.data for x in inputs.buffers)]
        )

    def inputs(self, rows: Bytes) -> Inputs:
        places = iter(self._leaves)

        def leaf(model: Lanes) -> Lanes:
            columns, unit = next(places)
            return Lanes.of(model.width, from_bytes(rows[:, columns], 8 * unit, model.count))

        arguments = tuple(tuple(map(leaf, each)) for each in self._model.arguments)
        buffers = (
            replace(x, data=rows[:, at.start : at.stop])
            for x, at in zip(self._model.buffers, self._buffers)
        )
        return Inputs(len(rows), arguments, tuple(buffers))

    def stretches(self, read: Sequence[Array]) -> list[Stretch]:
        """Given the mask of what one input read of each buffer."""
        found = list(self.arguments)
        for whole, mask in zip(self._buffers, read):
            if len(offsets := mask.nonzero()[0]):
                first, last = whole.start + int(offsets[0]), whole.start + int(offsets[-1])
                found.append(
                    Stretch(first, last + 1, min(whole.unit, last + 1 - first), whole.limit)
                )
        return found


class Mutator:
    def __init__(
        self, layout: Layout, constants: Sequence[int], most_trips: int, seed: int
    ) -> None:
        self._layout, self._most_trips = layout, most_trips
        self._constants = [*constants, 0, 1]
        self._rng = random.Random(seed)
        self._edits = [
            self._nudge,
            self._overwrite,
            self._overwrite,
            self._fill,
            self._splice,
            self._splice,
            self._resize,
            self._insert,
            self._insert,
            self._insert,
        ]

    def child(self, parent: Parent, other: Parent, urgency: Sequence[float]) -> bytearray:
        """`urgency` weighs each comparison."""
        rng, data = self._rng, bytearray(parent.data)
        if not parent.stretches:
            return data
        solves = bool(parent.comparisons) and rng.random() < 0.6
        if solves:
            weights = [urgency[number] * (a != b) + 0.01 for number, a, b in parent.comparisons]
            for _, a, b in rng.choices(parent.comparisons, weights, k=rng.choice((1, 1, 2, 3, 6))):
                self._solve(data, parent, *((b, a) if rng.random() < 0.25 else (a, b)))
        for _ in range(rng.choice((0, 0, 1) if solves else (1, 1, 2, 4))):
            rng.choice(self._edits)(data, parent, other)
        return data

    def solutions(self, parent: Parent) -> Iterator[bytearray]:
        """Each operand that can be found in the input, made the other one and its neighbours."""
        pairs = dict.fromkeys((a, b) for _, a, b in parent.comparisons)
        for (have, want), more in product(pairs, (0, 1, -1)):
            for put in (self._replace, self._replace_digits) if have != want + more else ():
                if put(data := bytearray(parent.data), parent, have, want + more):
                    yield data

    def _stretch(self, parent: Parent) -> Stretch:
        """Seldom a length, since most changes to one only lead out of bounds."""
        weights = [1 if each in self._layout.lengths else 8 for each in parent.stretches]
        return self._rng.choices(parent.stretches, weights)[0]

    def _element(self, parent: Parent) -> slice:
        """Most often near the end of what was read, since that is where a parser gave up."""
        rng = self._rng
        stretch = self._stretch(parent)
        count = (stretch.stop - stretch.start) // stretch.unit
        index = rng.choice((rng.randrange(count), count - 1, count - 1, count - rng.randrange(5)))
        start = min(stretch.start + max(index, 0) * stretch.unit, stretch.limit - stretch.unit)
        return slice(start, start + stretch.unit)

    def _solve(self, data: bytearray, parent: Parent, have: int, want: int) -> None:
        """Tries to make an operand that was `have` become `want`, or its neighbour."""
        rng = self._rng
        want += rng.choice((0, 0, 0, 0, 1, -1))
        if rng.random() < 0.5 and self._replace_digits(data, parent, have, want):
            return
        if rng.random() < 0.7 and self._replace(data, parent, have, want):
            return
        # It was computed from the input, perhaps by a sum, a mask or a shift.
        element = self._element(parent)
        old, change = _get(data, element), (want - have, have - want, have ^ want)
        shift = rng.choice((0, 0, 0, 0, rng.randrange(8 * (element.stop - element.start))))
        way = rng.choice((0, 0, 1, 2, 2))
        _put(data, element, old ^ change[2] << shift if way == 2 else old + (change[way] << shift))

    def _replace(self, data: bytearray, parent: Parent, have: int, want: int) -> bool:
        rng = self._rng
        stretches = rng.sample(parent.stretches, len(parent.stretches))
        least = max(_size_of(have), _size_of(want))
        for size in (size for size in (8, 4, 3, 2, 1) if size >= least):
            for is_big in (False, True) if size > 1 else (False,):
                old, new = (
                    (x % 256**size).to_bytes(size, "big" if is_big else "little")
                    for x in (have, want)
                )
                for stretch in stretches:
                    if size > max(least, stretch.unit) and least <= 2:
                        continue
                    search = data.rfind if rng.random() < 0.8 else data.find
                    if (at := search(old, stretch.start, stretch.stop)) >= 0:
                        data[at : at + size] = new
                        return True
        return False

    def _replace_digits(self, data: bytearray, parent: Parent, have: int, want: int) -> bool:
        """For a number that was read as text."""
        old, new = (str(each).encode() for each in (have, want))
        for stretch in parent.stretches[len(self._layout.arguments) :]:
            if stretch.unit == 1 and (at := data.rfind(old, stretch.start, stretch.stop)) >= 0:
                _paste(data, at, new + data[at + len(old) : stretch.limit], stretch.limit)
                self._lengthen(data, len(new) - len(old))
                return True
        return False

    def _lengthen(self, data: bytearray, more: int) -> None:
        for each in self._layout.lengths:
            place = slice(each.start, each.start + each.unit)
            _put(data, place, _get(data, place) + more * (self._rng.random() < 0.95))

    def _value(self, parent: Parent, other: Parent, size: int) -> int:
        rng, top = self._rng, 1 << 8 * size - 1
        if (comparisons := rng.choice((parent, other)).comparisons) and rng.random() < 0.4:
            return rng.choice(rng.choice(comparisons)[1:])
        known = rng.choice(self._constants) + rng.choice((0, 0, 0, 1, -1))
        return rng.choice(
            (known, known, known, -known, rng.getrandbits(8 * size), rng.choice((-1, top, top - 1)))
        )

    def _nudge(self, data: bytearray, parent: Parent, other: Parent) -> None:
        rng, element = self._rng, self._element(parent)
        old, bit = _get(data, element), 1 << rng.randrange(8 * (element.stop - element.start))
        _put(data, element, rng.choice((old ^ bit, old + rng.randint(-4, 4))))

    def _overwrite(self, data: bytearray, parent: Parent, other: Parent) -> None:
        element = self._element(parent)
        _put(data, element, self._value(parent, other, element.stop - element.start))

    def _fill(self, data: bytearray, parent: Parent, other: Parent) -> None:
        """Repeats an element, or a few."""
        rng, stretch = self._rng, self._stretch(parent)
        start = rng.choice(
            (stretch.start, rng.randrange(stretch.start, stretch.stop, stretch.unit))
        )
        piece = data[start : min(start + stretch.unit * rng.choice((1, 1, 2, 3, 4)), stretch.limit)]
        _paste(data, start, piece * rng.choice((2, 3, 4, 8, 20, 200)), stretch.limit)

    def _splice(self, data: bytearray, parent: Parent, other: Parent) -> None:
        """Takes a part of the other input, or of this one, in place of a part or before it."""
        rng, stretch = self._rng, self._stretch(parent)
        donor = rng.choice((parent, other, other))
        alike = [each for each in donor.stretches if each.unit == stretch.unit] or [stretch]
        source = rng.choice(
            [x for x in alike if x.limit == stretch.limit or rng.random() < 0.3] or alike
        )
        first = rng.choice((source.start, rng.randrange(source.start, source.stop, source.unit)))
        piece = donor.data[
            first : min(source.stop, first + source.unit * rng.choice((1, 2, 4, _MOST_LANES)))
        ]
        start = rng.choice(
            (stretch.start, rng.randrange(stretch.start, stretch.stop + 1, stretch.unit))
        )
        if stretch not in self._layout.arguments and rng.random() < 0.5:
            self._lengthen(data, len(piece) // stretch.unit)
            piece += data[start : stretch.stop]
        _paste(data, start, piece, stretch.limit)

    def _insert(self, data: bytearray, parent: Parent, other: Parent) -> None:
        """A few elements that something is compared with, or the next ones again."""
        rng, stretches = self._rng, parent.stretches[len(self._layout.arguments) :]
        if stretches:
            start, stop, unit, limit = rng.choice(stretches)
            start = rng.choice((start, stop, stop, rng.randrange(start, stop, unit)))
            count, size = rng.choice((1, 1, 1, 2, 3)), 256**unit
            piece = b"".join(
                (self._value(parent, other, unit) % size).to_bytes(unit, "little")
                for _ in range(count)
            )
            if rng.random() < 0.3:
                piece = bytes(data[start : start + count * unit])
            _paste(data, start, piece + data[start:stop], limit)
            self._lengthen(data, count)

    def _resize(self, data: bytearray, parent: Parent, other: Parent) -> None:
        if self._layout.lengths:
            rng, stretch = self._rng, self._rng.choice(self._layout.lengths)
            place = slice(stretch.start, stretch.start + stretch.unit)
            more = rng.choice((-1, 1, 1, 2, 4, 8, rng.randrange(self._most_trips)))
            read = rng.choice(parent.stretches[len(self._layout.arguments) :] or [stretch])
            # Or it ends with the element that a parser stopped at, or just before that.
            to_end = (read.stop - read.start) // read.unit - rng.randrange(2)
            _put(data, place, rng.choice((_get(data, place) + more, to_end)))


def _size_of(number: int) -> int:
    """The bytes that are left without the extension of its sign, to 32 or 64 bits."""
    for width in (32, 64):
        if number >> width - 1 == 1:
            number -= 1 << width
    return max(1, ((~number * 2 if number < 0 else number).bit_length() + 7) // 8)


def _get(data: bytearray, place: slice) -> int:
    return int.from_bytes(data[place], "little")


def _put(data: bytearray, place: slice, number: int) -> None:
    size = place.stop - place.start
    data[place] = (number % 256**size).to_bytes(size, "little")


def _paste(data: bytearray, start: int, piece: bytes | bytearray, limit: int) -> None:
    piece = piece[: limit - start]
    data[start : start + len(piece)] = piece
