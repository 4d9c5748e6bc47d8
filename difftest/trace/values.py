"""A run as values, each of which knows the bits of earlier ones that it was made from.

The IR and the machine code are both put in this form.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import reduce
from operator import or_
from typing import NamedTuple

from bv.arrays import Array, ones
from difftest.check.report import shortest_float
from ir.types import DOUBLE, FLOAT, HALF

_FLOATS = {each.bits: each for each in (HALF, FLOAT, DOUBLE)}


class Kind(IntEnum):
    COPY = 0
    """Each bit comes from the one in its place."""
    CARRY = 1
    """And from those below that, as in a sum."""
    MIX = 2
    """Each comes from all."""


class Flow(NamedTuple):
    """From some bits of a source, to some bits of what it goes into."""

    source: int
    source_low: int
    source_width: int
    low: int
    width: int
    kind: Kind

    @staticmethod
    def copy(source: int, source_low: int, low: int, width: int) -> Flow:
        return Flow(source, source_low, width, low, width, Kind.COPY)

    def back(self, mask: int) -> int:
        """The bits of the source that these depend on."""
        part = mask >> self.low & ones(self.width)
        if part and self.kind != Kind.COPY:
            carries = self.kind == Kind.CARRY and part.bit_length() < self.source_width
            part = ones(part.bit_length() if carries else self.source_width)
        return part << self.source_low

    def forward(self, mask: int) -> int:
        """The bits that depend on these of the source."""
        part = mask >> self.source_low & ones(self.source_width)
        if part and self.kind != Kind.COPY:
            part = ones(self.width) & (-(part & -part) if self.kind == Kind.CARRY else -1)
        return part << self.low


class Link(NamedTuple):
    """Where a register, or some memory, holds lanes of an IR value."""

    to: Value
    cells: tuple[Cell, ...]

    @property
    def label(self) -> str:
        name = self.to.part(cell.lane for cell in self.cells)
        low = min(cell.shift for cell in self.cells)
        high = max(cell.shift + cell.width for cell in self.cells)
        return name if high - low == self.to.lane else f"bits {low}..{high - 1} of {name}"


class Cell(NamedTuple):
    low: int
    width: int
    lane: int
    shift: int = 0
    """Of a lane that takes several registers, the first bit that this has."""

    @property
    def mask(self) -> int:
        return ones(self.width) << self.low


@dataclass(eq=False)
class Value:
    name: str
    bits: int
    width: int
    """How many of the bits are shown."""
    lane: int = 0
    """The width of a lane, once that is known."""
    is_float: bool = False
    sources: list[Value] = field(default_factory=list)
    flows: tuple[Flow, ...] = ()
    steers: list[tuple[Value, int]] = field(default_factory=list)
    """The bits that made its address, or decided that its instruction ran."""
    words: dict[int, str] = field(default_factory=dict)
    """What stands for each lane that has no single value, such as `poison`."""
    garbage: int = 0
    """The bits that depend on what the caller left in registers and on the stack."""
    wrong: int = 0
    is_shown: bool = True
    is_read: bool = False
    """Whether it is memory that its instruction loaded."""
    origin: str = ""
    """Where a plain load took it from."""
    samples: Array = None
    """Its bytes, or in IR its lanes, with a row for this input and for each that is like it."""
    is_sampled: Array = None
    """Which rows, or in IR which of their lanes, have a value."""
    links: list[Link] = field(default_factory=list)
    candidates: list[Link] = field(default_factory=list)
    """The links, and those that were passed over for them."""

    @property
    def count(self) -> int:
        return -(-self.width // self.lane)

    @property
    def made(self) -> int:
        """The bits that come from other values."""
        return reduce(or_, (ones(flow.width) << flow.low for flow in self.flows), 0)

    @property
    def shown_sources(self) -> list[Value]:
        """Not the one whose upper half a legacy SSE instruction only leaves as it was."""
        return [self.sources[flow.source] for flow in self.flows if flow.low < self.width]

    @property
    def held(self) -> int:
        """The bits that are linked to lanes of the IR."""
        return sum(cell.mask for link in self.links for cell in link.cells)

    def mask(self, lane: int) -> int:
        return ones(self.lane) << lane * self.lane

    def lanes_in(self, mask: int) -> list[int]:
        return [lane for lane in range(self.count) if mask & self.mask(lane)]

    def text(self, lane: int) -> str:
        return self.words.get(lane) or self.spelled(self.bits >> lane * self.lane & ones(self.lane))

    def spelled(self, bits: int) -> str:
        """As a lane of this value. NaNs differ in their bits, so those are given."""
        digits = f"{bits:0{-(-self.lane // 4)}x}"
        if not self.is_float or self.lane not in _FLOATS:
            return digits
        number = shortest_float(bits, _FLOATS[self.lane])
        return f"nan:{digits}" if number == "nan" else number

    def part(self, lanes: Iterable[int]) -> str:
        """Such as `%v`, `%v[4..7]` or `%v[0,2]`."""
        runs: list[list[int]] = []
        for lane in lanes:
            if runs and lane - runs[-1][-1] in (0, 1):
                runs[-1][1] = lane
            else:
                runs.append([lane, lane])
        if runs == [[0, self.count - 1]]:
            return self.name
        texts = [f"{a}..{b}" if b > a + 1 else f"{a},{b}" if b > a else f"{a}" for a, b in runs]
        return f"{self.name}[{','.join(texts[:8] + ['…'] * (len(texts) > 8))}]"

    def draw_on(self, sources: Sequence[Value | None], flows: Iterable[Flow]) -> None:
        """Adds flows that count in `sources`, where None is a constant."""
        added = []
        for number, *place in flows:
            if (source := sources[number]) is not None:
                if source not in self.sources:
                    self.sources.append(source)
                added.append(Flow._make((self.sources.index(source), *place)))
                self.garbage |= added[-1].forward(source.garbage) if source.garbage else 0
        self.flows += tuple(added)


class Line(NamedTuple):
    text: str
    function: str = ""
    is_label: bool = False


@dataclass(eq=False)
class Step:
    line: int
    visit: int
    """How often the line had run before."""
    values: list[Value]
    follows_gap: bool = False
    """Whether some steps before it are left out."""


Marks = dict[Value, int]


@dataclass
class Side:
    """A listing, and what ran of it. The last step holds the result and the memory at the end."""

    lines: list[Line]
    steps: list[Step] = field(default_factory=list)
    visits: dict[int, int] = field(default_factory=dict)
    """How often each line ran."""
    is_cut: bool = False
    """Whether it was not followed to its end."""

    def values(self) -> Iterator[Value]:
        return (value for step in self.steps for value in step.values)

    def fed(self, start: Marks) -> Marks:
        """These bits, and all that they were made from."""
        marks = dict(start)
        for value in reversed([*self.values()]):
            for flow in value.flows if value in marks else ():
                if mask := flow.back(marks[value]):
                    source = value.sources[flow.source]
                    marks[source] = marks.get(source, 0) | mask
        return marks

    def steered(self, fed: Marks) -> Marks:
        """What chose the addresses of those values, and the path to them."""
        start: Marks = {}
        for source, mask in (pair for value in fed for pair in value.steers):
            start[source] = start.get(source, 0) | mask
        return self.fed(start)


class Shadow:
    """Which value was last stored in each byte."""

    def __init__(self) -> None:
        self._bytes: dict[int, tuple[Value, int]] = {}
        self._earlier: dict[int, tuple[Value, int]] = {}

    def forget(self) -> None:
        """At a gap in the run, where any byte may have been stored."""
        self._earlier |= self._bytes
        self._bytes = {}

    def recall(self, address: int) -> None:
        """For a byte that is known not to have been stored in a gap."""
        if address in self._earlier:
            self._bytes.setdefault(address, self._earlier[address])

    def store(self, address: int, value: Value) -> None:
        self._bytes |= {address + n: (value, address) for n in range(-(-value.width // 8))}

    def stored_at(self, address: int) -> Value | None:
        self.recall(address)
        return self._bytes[address][0] if address in self._bytes else None

    def load(self, address: int, size: int) -> tuple[list[Value], tuple[Flow, ...]]:
        sources, flows = list[Value](), list[Flow]()
        for n in range(size):
            if (held := self._bytes.get(address + n)) is None:
                continue
            if n and self._bytes.get(address + n - 1) == held:
                last = flows[-1]
                flows[-1] = Flow.copy(last.source, last.source_low, last.low, last.width + 8)
            else:
                flows.append(Flow.copy(len(sources), 8 * (address + n - held[1]), 8 * n, 8))
                sources.append(held[0])
        return sources, tuple(flows)


def runs_of(mask: int) -> Iterator[tuple[int, int]]:
    """The lowest bit and the width of each run of ones."""
    while mask:
        low = (mask & -mask).bit_length() - 1
        width = ((mask >> low) + 1 & ~(mask >> low)).bit_length() - 1
        yield low, width
        mask ^= ones(width) << low
