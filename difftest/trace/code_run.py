"""Runs machine code, with each call to code that is not under test as one event."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from difftest.emulator.layout import RETURN_ADDRESS, SCRIPT, STACK
from difftest.emulator.model.block import Store
from difftest.emulator.model.state import State
from difftest.emulator.model.stepping import Access, Executed, Stepper
from difftest.emulator.player import MISSED, RESULTS

_SCRIPT = range(SCRIPT, SCRIPT + (1 << 28))


class Outside(NamedTuple):
    """What a routine, or the stand-in for an outside function, did as a whole."""

    address: int
    reads: dict[str, int]
    stores: list[Access]
    writes: dict[str, int]
    is_unexpected: bool
    """Whether the IR makes no such call."""
    length: int


class Event(NamedTuple):
    executed: Executed
    outside: Outside | None = None

    @property
    def address(self) -> int:
        return self.executed.meaning.instruction.address

    @property
    def accesses(self) -> list[Access]:
        return self.outside.stores if self.outside else self.executed.accesses

    @property
    def writes(self) -> dict[str, int]:
        return self.outside.writes if self.outside else self.executed.writes

    @property
    def length(self) -> int:
        """In instructions."""
        return 1 + self.outside.length if self.outside else 1

    def concerns(self, address: int | None) -> bool:
        """Whether it stores that byte, or would but for a mask."""
        return any(each.covers(address) for each in (*self.accesses, *self.executed.masked))


def events_of(
    stepper: Stepper, tested: range, entry: int, most: int, state: State
) -> Iterator[Event]:
    """For up to so many instructions."""
    steps = islice(stepper.run(state, entry), most)
    for step in steps:
        if step.next is None or step.next in tested or step.next == RETURN_ADDRESS:
            yield Event(step)
        else:
            yield Event(*_called(step, steps, tested, stepper.isa.stack_pointer))


def _called(
    call: Executed, steps: Iterator[Executed], tested: range, stack_pointer: str
) -> tuple[Executed, Outside]:
    reads, writes, stores = dict[str, int](), dict[str, int](), list[Access]()
    last, length = call, 0
    for last in steps:
        length += 1
        reads |= {name: bits for name, bits in last.reads.items() if name not in writes}
        writes |= last.writes
        stores += [each for each in last.accesses if isinstance(each.effect, Store)]
        if last.next is None or last.next in tested:
            break
    own_frame = range(STACK.start, reads.get(stack_pointer, 0))
    is_unexpected = any(MISSED <= each.address - SCRIPT < RESULTS for each in stores)
    stores = [x for x in stores if x.address not in own_frame and x.address not in _SCRIPT]
    # A register that it saves and restores still holds the caller's value.
    writes = {name: bits for name, bits in writes.items() if bits != reads.get(name)}
    outside = Outside(call.next or 0, reads, stores, writes, is_unexpected, length)
    return call._replace(next=last.next), outside
