"""Which values are alive where, and how soon each is needed.

A set of values is an integer with a bit for each, and only the nearest uses have a distance. So
a block costs little more for having thousands of values pass through it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from operator import itemgetter

from dag import ops
from isel.mir.machine import Block, RegisterFile, Virtual

_LEAVING_A_LOOP = 100_000
_FAR = 100 * _LEAVING_A_LOOP
_NEAREST = 64
"""More than there are registers, so that the others would be evicted anyway."""


class _Numbering(dict[Virtual, int]):
    def __init__(self) -> None:
        self.files: dict[RegisterFile, int] = {}

    def __missing__(self, value: Virtual) -> int:
        self.files[value.file] = self.files.get(value.file, 0) | 1 << len(self)
        return self.setdefault(value, len(self))

    def bits(self, values: Iterable[Virtual]) -> int:
        return sum(1 << number for number in {self[value] for value in values})


class Live:
    """A set of values."""

    def __init__(self, numbers: _Numbering) -> None:
        self._numbers = numbers
        self.bits = 0
        self.nearest: dict[Virtual, int] = {}

    def __contains__(self, value: Virtual) -> bool:
        return value in self._numbers and bool(self.bits >> self._numbers[value] & 1)

    def distance(self, value: Virtual) -> int:
        """The number of instructions before its next use."""
        return self.nearest.get(value, _FAR)

    def counts(self) -> Counter[RegisterFile]:
        files = self._numbers.files.items()
        return Counter({file: (self.bits & bits).bit_count() for file, bits in files})


class Liveness:
    def __init__(self, blocks: Sequence[Block]) -> None:
        self._numbers = numbers = _Numbering()
        self.at_start = {block: Live(numbers) for block in blocks}
        """After the block's phis."""
        self.at_end = {block: Live(numbers) for block in blocks}
        self.pressure: dict[Block, Counter[RegisterFile]] = {}
        """For a block in a loop, the most values that are alive at once."""
        self._across_calls = {header: Live(numbers) for header in (None, *blocks)}
        """The values that outlive a call: in the loop of each header, and under None, anywhere."""
        self._clobbered: set[str] = set()
        """The registers that those calls overwrite."""
        changed, has_loops = len(blocks) > 1, any(block.loops for block in blocks)
        while changed:
            changed = any([self._update(block) for block in reversed(blocks)]) and has_loops  # noqa: C419
        for block in blocks:
            if block.loops or any(each.op is ops.CALL for each in block.instructions):
                self._measure(block)

    def _update(self, block: Block) -> bool:
        numbers, start, end = self._numbers, self.at_start[block], self.at_end[block]
        end.bits, end.nearest = 0, {}
        for successor in block.successors:
            live = self.at_start[successor]
            sources = {phi: each[block] for phi, each in successor.phis.items() if phi in live}
            end.bits |= live.bits & ~numbers.bits(sources) | numbers.bits(sources.values())
            delay = _LEAVING_A_LOOP * any(loop not in successor.loops for loop in block.loops)
            for value, distance in live.nearest.items():
                source = sources.get(value, value)
                if distance + delay < end.nearest.get(source, _FAR):
                    end.nearest[source] = distance + delay
        size = len(block.instructions)
        nearest = {value: distance + size for value, distance in end.nearest.items()}
        read: dict[Virtual, int] = {}
        written = []
        for index, instruction in reversed(list(enumerate(block.instructions))):
            for value in instruction.writes():
                nearest.pop(value, None)
                read.pop(value, None)
                written += [value] * (value in numbers)
            read.update(dict.fromkeys(instruction.reads(), index))
        nearest |= read
        if len(nearest) > _NEAREST:
            nearest = dict(sorted(nearest.items(), key=itemgetter(1))[:_NEAREST])
        before = start.bits
        start.bits, start.nearest = end.bits & ~numbers.bits(written) | numbers.bits(read), nearest
        return start.bits != before

    def _measure(self, block: Block) -> None:
        live, across = Live(self._numbers), 0
        live.bits = self.at_end[block].bits
        now = live.counts()
        most = self.pressure[block] = now.copy()
        for instruction in reversed(block.instructions):
            for value in instruction.writes():
                if value in live:
                    live.bits ^= 1 << self._numbers[value]
                    now[value.file] -= 1
            if instruction.op is ops.CALL:
                across |= live.bits
                self._clobbered.update(instruction.row.clobbers)
            for value in instruction.reads():
                if value not in live:
                    live.bits |= 1 << self._numbers[value]
                    now[value.file] += 1
                    most[value.file] = max(most[value.file], now[value.file])
        for header in (None, *block.loops):
            self._across_calls[header].bits |= across

    def unsafe_for(self, value: Virtual, header: Block | None = None) -> Collection[str]:
        """The registers that a call would overwrite while the value is alive."""
        return self._clobbered if value in self._across_calls[header] else ()
