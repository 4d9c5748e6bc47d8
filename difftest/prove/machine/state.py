"""The processor on one path, or on several that have met."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

import bv
from bv import FALSE, TRUE, Term
from difftest.isa import Processor
from difftest.prove.behaviour import Access, Lane, Obligation, Unproved
from difftest.prove.machine.frames import Area
from difftest.prove.memory import Memory
from difftest.prove.paths import join
from difftest.prove.statics import Statics

_FAULTS = {"divide": "the absence of a division error", "trap": "the absence of a trap"}
_WORK_OF_A_SELECTION = 2


@dataclass
class Record:
    """What all paths share."""

    memory: Memory
    statics: Statics
    stack: Area
    areas: dict[Area, range]
    """With the offsets that may be written, the stack's among them."""
    respelled: Callable[[Term, Term], Term]
    """An address on a path, as the source has it if it does."""
    obligations: list[Obligation] = field(default_factory=list)
    aligned: list[Access] = field(default_factory=list)
    trapped: Term = FALSE
    """When an instruction runs that always traps."""
    numbers: count[int] = field(default_factory=count)

    def garbage(self, width: int) -> Term:
        return bv.variable(f"garbage {next(self.numbers)}", width)

    def never(self, what: str, bad: Term) -> None:
        if bad is not FALSE:
            self.obligations.append(Obligation.never(what, bad))


class State(Processor):
    def __init__(self, record: Record, registers: dict[str, Term], address: int) -> None:
        self.record, self.registers, self.address = record, registers, address
        self.path = TRUE
        self.calls: tuple[int, ...] = ()
        """Where each call that has not returned was made."""
        self.bytes: dict[Area, dict[int, Term]] = {area: {} for area in record.areas}
        self.floor = 0
        """The lowest offset of the stack that is safe from signals."""
        self.touched: list[tuple[Term, int]] = []
        """The offsets below that which the present instruction has used, and when."""
        self.jumps: list[tuple[Term, Term]] = []

    def fork(self, condition: Term, address: int) -> State:
        other = State(self.record, dict(self.registers), address)
        other.path, other.calls, other.floor = self.path & condition, self.calls, self.floor
        other.bytes = {area: dict(data) for area, data in self.bytes.items()}
        return other

    def absorb(self, other: State) -> None:
        self.path, is_here = join(self.path, other.path)
        self.floor = max(self.floor, other.floor)
        for name, value in self.registers.items():
            if value is not other.registers[name]:
                self.registers[name] = bv.select(is_here, value, other.registers[name])
        for area, data in self.bytes.items():
            changed = sorted({at for at, _ in data.items() ^ other.bytes[area].items()})
            self.record.memory.budget.spend(len(data) / 50 + _WORK_OF_A_SELECTION * len(changed))
            for at in changed:
                data[at] = bv.select(is_here, self._byte(area, at), other._byte(area, at))

    def load(self, address: Term, size: int, when: Term = TRUE) -> Term:
        if (area := self._area_of(address)) is None:
            if (path := self.path & when) is FALSE:
                return self.unspecified(8 * size)
            data = self.record.memory.load(self.record.respelled(address, path), size, path)
            found = bv.concat(each.bits for each in data)
        else:
            *others, (_, last) = self._places(area, address, size, when, is_write=False)
            found = self.read(area, last, size)
            for is_there, offset in others:
                found = bv.select(is_there, self.read(area, offset, size), found)
        return found if when is TRUE else bv.select(when, found, self.unspecified(8 * size))

    def store(self, address: Term, value: Term, when: Term = TRUE) -> None:
        if (area := self._area_of(address)) is not None:
            for is_there, offset in self._places(area, address, value.width // 8, when, True):
                self.write(area, offset, value, is_there & when)
        elif (path := self.path & when) is not FALSE:
            data = [Lane(each) for each in bv.lanes(value, 8)]
            self.record.memory.store(self.record.respelled(address, path), data, path)

    def require_aligned(self, address: Term, alignment: int, when: Term = TRUE) -> None:
        path = self.path & when
        if self._area_of(address) is None:
            address = self.record.respelled(address, path)
            self.record.aligned.append(Access(address, 0, path, False, alignment))
        self.record.never("the alignment of an access", path & bv.ne(address & alignment - 1, 0))

    def fault(self, cause: Literal["divide", "trap"], when: Term = TRUE) -> None:
        if cause == "trap" and when is TRUE:
            self.record.trapped |= self.path
        else:
            self.record.never(_FAULTS[cause], self.path & when)
        if when is TRUE:
            self.path = FALSE

    def jump(self, target: Term, when: Term = TRUE) -> None:
        self.jumps.append((target, when))

    def unspecified(self, width: int) -> Term:
        return self.record.garbage(width)

    def read(self, area: Area, offset: int, size: int) -> Term:
        return bv.concat(self._byte(area, at) for at in range(offset, offset + size))

    def write(self, area: Area, offset: int, value: Term, when: Term = TRUE) -> None:
        data = self.bytes[area]
        for at, byte in enumerate(bv.lanes(value, 8), offset):
            data[at] = byte if when is TRUE else bv.select(when, byte, self._byte(area, at))

    def set_floor(self, floor: int) -> None:
        """After each instruction. A signal may overwrite whatever is below."""
        low = (when for when, offset in self.touched if offset < floor)
        self.record.never("the use of the stack", self.path & bv.any_of(low))
        if floor > self.floor or self.touched:
            data = self.bytes[self.record.stack]
            for at in [each for each in data if each < floor]:
                del data[at]
        self.floor, self.touched = floor, []

    def _byte(self, area: Area, offset: int) -> Term:
        data = self.bytes[area]
        if offset not in data:
            data[offset] = self.unspecified(8)
        return data[offset]

    def _area_of(self, address: Term) -> Area | None:
        return next((area for area in self.bytes if area.is_in(address)), None)

    def _places(
        self, area: Area, address: Term, size: int, when: Term, is_write: bool
    ) -> list[tuple[Term, int]]:
        span, is_stack = self.record.areas[area], area is self.record.stack
        # The rest of the last 16 bytes can be read, since the caller's frame is aligned.
        end = span.stop + (-span.stop % 16 if is_stack and not is_write else 0)
        places = area.places(address, range(self.floor if is_stack else 0, end - size + 1))
        if not places:
            raise Unproved("an address on the stack is not understood")
        self.record.memory.budget.spend(_WORK_OF_A_SELECTION * (len(places) - 1) * (1 + size))
        inside = [x for x, offset in places if span.start <= offset <= end - size]
        self.record.never("the use of the stack", self.path & when & ~bv.any_of(inside))
        self.touched += ((x & when, at) for x, at in places if is_stack and at < self.floor)
        return places
