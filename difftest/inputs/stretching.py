"""Makes a long input out of a short one: its lengths grow, and its buffers repeat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bv.arrays import Array, ones
from difftest.emulator import Bytes
from difftest.inputs.batch import Inputs
from difftest.inputs.generator import InputMaker
from ir.interpreter import Lanes
from ir.types import LaneType, ScalarType, align_up, store_size
from ir.values import Argument, Value, Variable


class Extent(NamedTuple):
    """The bytes that an input touches, before and after a buffer's pointer."""

    before: int
    after: int


class Fields:
    """Reads and changes the arguments of one input, and what it loads from fixed offsets."""

    def __init__(self, maker: InputMaker, inputs: Inputs) -> None:
        self._maker = maker
        self._arguments = list(inputs.arguments)
        self.buffers = [replace(each, data=each.data.copy()) for each in inputs.buffers]
        self._loads = {
            load: (root, offset)
            for root, footprint in maker.usage.footprints.items()
            for (offset, _), load in footprint.loads.items()
            if offset is not None
        }

    @property
    def inputs(self) -> Inputs:
        return Inputs(1, tuple(self._arguments), tuple(self.buffers))

    def _bytes(self, load: Value, depth: int = 0) -> Bytes | None:
        if load not in self._loads or not isinstance(load.type, ScalarType) or depth > 4:
            return None
        root, offset = self._loads[load]
        pointer, size = self.get(root, depth + 1), store_size(load.type)
        for buffer in self.buffers if pointer is not None else ():
            if 0 <= (start := (pointer or 0) + offset - buffer.address) <= buffer.size - size:
                return buffer.data[0, start : start + size]
        return None

    def get(self, value: Value, depth: int = 0) -> int | None:
        if isinstance(value, Variable):
            return self._maker.addresses.get(value.name)
        if isinstance(value, Argument) and value in self._maker.arguments:
            is_scalar = isinstance(value.type, ScalarType)
            parts = self._arguments[self._maker.arguments.index(value)]
            return int(parts[0].bits[0, 0]) if is_scalar else None
        held = self._bytes(value, depth)
        return None if held is None else int.from_bytes(held.tobytes(), "little")

    def put(self, value: Value, number: int) -> None:
        assert isinstance(value.type, LaneType)
        number &= ones(value.type.bits)
        if isinstance(value, Argument):
            self._arguments[self._maker.arguments.index(value)] = (
                Lanes.of(value.type.bits, [[number]]),
            )
        elif (held := self._bytes(value)) is not None:
            held[:] = list(number.to_bytes(len(held), "little"))


class Template:
    """A short input, with the bytes that it touched."""

    def __init__(self, maker: InputMaker, inputs: Inputs, touched: Sequence[Array]) -> None:
        self._maker, self._inputs = maker, inputs
        self.fields = Fields(maker, inputs)
        self.units = maker.element_sizes()
        self.origins = [
            min(max((self.fields.get(root) or 0) - buffer.address, 0), buffer.size)
            for root, buffer in zip(maker.roots, inputs.buffers)
        ]
        """Of each pointer in its buffer. Variables have none, and keep their size."""
        self.used = self.extents(inputs, touched)
        self.growing = [
            index for index, root in enumerate(maker.roots) if maker.usage.footprints[root].varies
        ]

    def extents(self, inputs: Inputs, touched: Sequence[Array]) -> list[Extent]:
        fields, found = Fields(self._maker, inputs), []
        for root, buffer, mask in zip(self._maker.roots, inputs.buffers, touched):
            offsets = mask[0].nonzero()[0] - ((fields.get(root) or buffer.address) - buffer.address)
            found.append(Extent(-int(offsets.min(initial=0)), int(offsets.max(initial=-1)) + 1))
        return found

    def own_pattern(self, index: int, whole: bool) -> bytes:
        """What it read, short of the last element, which may have ended the loop. Or else a `whole`
        stretch of the buffer, of a size that no power of two is a multiple of."""
        start, unit = self.origins[index], self.units[index]
        if self._maker.holds_floats(index):
            # Sums of small whole numbers have one right answer, however long they are.
            return (np.arange(251) ** 2 % 251 % 11 - 4).astype(f"f{unit}").tobytes()
        size = 251 * unit if whole else self.used[index].after - unit
        data = self._inputs.buffers[index].data[0, start : start + max(size, unit)]
        return data[: len(data) // unit * unit].tobytes() or bytes(unit)

    def with_element(self, inputs: Inputs, index: int, position: int, element: bytes) -> Inputs:
        fields = Fields(self._maker, inputs)
        buffer, pointer = fields.buffers[index], fields.get(self._maker.roots[index]) or 0
        start = pointer - buffer.address + position * len(element)
        if position >= 0 and 0 <= start <= buffer.size - len(element):
            buffer.data[0, start : start + len(element)] = list(element)
        return fields.inputs

    def stretched(
        self,
        lengths: Sequence[Value],
        length: int,
        room: dict[int, Extent],
        patterns: dict[int, bytes],
    ) -> Inputs:
        """With no `lengths`, the last element that was read comes after so many others."""
        inputs = self._inputs
        for index, (before, after) in room.items():
            buffer, origin = inputs.buffers[index], self.origins[index]
            distance = align_up(max(before - origin, 0), 1 << 16) * bool(buffer.align)
            size = max(origin + distance + after, buffer.size + distance)
            inputs = inputs.moved(index, np.array([distance]), buffer.address, size)
            data = inputs.buffers[index].data.copy()
            pattern, origin = np.frombuffer(patterns[index], np.uint8), origin + distance
            data[0] = np.tile(np.roll(pattern, origin), size // len(pattern) + 1)[:size]
            if not lengths:
                unit, end = self.units[index], origin + length * self.units[index]
                last = self.origins[index] + max(self.used[index].after - unit, 0)
                tail = buffer.data[0, last:][: max(size - end, 0)]
                data[0, end : end + len(tail)] = tail
            buffers = list(inputs.buffers)
            buffers[index] = replace(buffers[index], data=data)
            inputs = replace(inputs, buffers=tuple(buffers))
        fields, maker = Fields(self._maker, inputs), self._maker
        for each in lengths:
            if (root := maker.usage.ends.get(each)) in maker.roots:
                assert root is not None
                fields.put(
                    each, (fields.get(root) or 0) + length * self.units[maker.roots.index(root)]
                )
            else:
                most = ones(getattr(each.type, "bits", 64))
                number = min(length, most) * (-1 if maker.sampler.counts_are_negative else 1) & most
                allowed = maker.usage.preconditions.allowed.get(each)
                fields.put(each, allowed.nearest(number) if allowed else number)
        return fields.inputs
