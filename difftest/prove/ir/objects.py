"""The objects that pointers are based on. Those of the caller share a memory, and locals do not."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import bv
from bv import FALSE, TRUE, Term
from difftest.prove.behaviour import Access, Lane, Unproved
from difftest.prove.ir import lanes
from difftest.prove.ir.lanes import Row
from difftest.prove.ir.pointers import (
    LOCAL,
    TAG_BITS,
    UNTAGGED,
    address_of,
    is_local,
    is_misaligned,
    share_memory,
    tag_of,
    tagged,
)
from difftest.prove.ir.promises import Promises
from difftest.prove.ir.run import Run
from difftest.prove.memory import Memory
from ir.types import allocation_size
from ir.values import Argument, Global, Instruction, Variable

_OBSERVED = "the address of a local variable can be observed"
_LOCAL_ADDRESS = 1 << 46


class Bounds(NamedTuple):
    """An object lies between two signed distances from an address."""

    origin: Term
    low: Term
    high: Term

    @staticmethod
    def of(start: Term, size: int) -> Bounds:
        return Bounds(start, bv.constant(0, 64), bv.constant(size, 64))


@dataclass(eq=False)
class Object:
    tag: Term
    bounds: Bounds | None = None
    is_readable: Term = TRUE
    is_writable: Term = TRUE
    is_alive: Term = TRUE
    alignment: int | None = None
    """If its address is not the real one, all that the real one is sure to be a multiple of."""
    contents: Memory | None = None
    """By offset, if it is not in the caller's memory."""
    tags: Memory | None = None
    """Of those bytes, once it has held a pointer."""

    def offset(self, address: Term) -> Term:
        assert self.bounds is not None
        return address - self.bounds.origin

    def excludes(self, address: Term, size: int) -> Term:
        """Its end counts as in it, for no bytes."""
        if self.bounds is None:
            return FALSE
        offset, (_, low, high) = self.offset(address), self.bounds
        if low.value == 0 and high.value is not None:
            return bv.ult(high.value - size, offset) if size <= high.value else TRUE
        end = offset + size
        return bv.any_of([bv.slt(offset, low), bv.slt(high, end), bv.slt(end, offset)])


class Objects:
    knows_bounds = False
    """Whether every pointer has an object with bounds."""

    def __init__(self, run: Run, memory: Memory, addresses: Mapping[str, int]) -> None:
        self.run, self.memory, self.addresses = run, memory, addresses
        self.promises = Promises(run.is_target, run.budget)
        self.instruction: Instruction | None = None
        """The one whose metadata holds for accesses now."""
        self.locals: list[Object] = []
        self.numbers: dict[Hashable, int] = {}
        self.by_tag: dict[Term, Object] = {}
        self.unsure_tags = [UNTAGGED]
        """Once a pointer has escaped, those with these tags may be based on it."""
        self._has_escaped = False

    def named(self, key: Hashable) -> Object:
        tag = _tag(self.numbers.setdefault(key, len(self.numbers) + 1))
        return self.by_tag.setdefault(tag, Object(tag))

    def argument(self, parameter: Argument, key: tuple[int, ...], address: Lane) -> Lane:
        tag = self.named(key).tag
        if "noalias" in parameter.attributes and "byval" not in parameter.attributes:
            self.promises.restricted.append(tag)
        return tagged(address, tag)

    def symbol(self, symbol: Global) -> Lane:
        found, start = self.named(symbol.name), self.address_of(symbol)
        if isinstance(symbol, Variable):
            found.is_writable = FALSE if symbol.constant else TRUE
            if symbol.initializer and not symbol.is_replaceable:
                found.bounds = Bounds.of(start, allocation_size(symbol.value_type))
        return tagged(Lane(start), found.tag)

    def address_of(self, symbol: Global) -> Term:
        if symbol.name not in self.addresses:
            raise Unproved(f"@{symbol.name} has no address")
        return bv.constant(self.addresses[symbol.name], 64)

    def from_address(self, address: Lane) -> Lane:
        """A pointer of which nothing else is known."""
        return tagged(address)

    def broken_promises(self) -> Iterator[Term]:
        return self.promises.broken(self.unsure_tags if self._has_escaped else [])

    def exposed(self, pointer: Lane, when: Term = TRUE) -> Lane:
        """Its address, which anything may now be made from."""
        self._expose(tag_of(pointer), when & ~pointer.poison)
        return address_of(pointer)

    def plain(self, byte: Lane, when: Term = TRUE) -> Lane:
        """Without the tag that it has if it is part of a pointer."""
        if byte.bits.width == 8:
            return byte
        self._expose(tag_of(byte), when & ~byte.poison)
        return Lane(byte.bits[:8], byte.poison)

    def _expose(self, tag: Term, when: Term) -> None:
        self._has_escaped |= tag is not UNTAGGED
        self.run.give_up(_OBSERVED, when & is_local(tag))

    def require_comparable(self, a: Lane, b: Lane) -> None:
        """Within a local, and against null, the answer is the same wherever the local lies."""
        unclear = [~share_memory(tag_of(a), tag_of(b)) & bv.ne(a.bits, 0) & bv.ne(b.bits, 0)]
        for pointer in (a, b):
            for each, is_meant in self.candidates(pointer):
                if each.alignment is not None:
                    unclear.append(is_meant & each.excludes(pointer.bits[:64], 0))
        self.run.give_up(_OBSERVED, bv.any_of(unclear) & ~a.poison & ~b.poison)

    def blank_memory(self) -> Memory:
        return Memory(lambda _: Lane(self.run.undef(8)), budget=self.run.budget)

    def allocate(self, size: int, alignment: int) -> Lane:
        start = bv.constant(_LOCAL_ADDRESS, 64)
        contents = self.blank_memory()
        tag = _tag(len(self.locals)) | LOCAL
        made = Object(tag, Bounds.of(start, size), alignment=alignment, contents=contents)
        self.locals.append(made)
        self.by_tag[tag] = made
        return tagged(Lane(start), tag)

    def mark_lifetime(self, pointer: Lane, starts: bool) -> None:
        for local, is_meant in self.candidates(pointer):
            if local.alignment is None or local.contents is None or local.bounds is None:
                self.run.give_up("a lifetime of the caller's memory is not modelled", is_meant)
                continue
            start, _, size = local.bounds
            when = self.run.path & is_meant & bv.eq(pointer.bits[:64], start)
            local.is_alive = bv.select(when, int(starts), local.is_alive)
            if starts and local.contents.runs:
                self.run.spend(size.value or 0)
                blank = self.run.settled((lanes.undef(8),) * (size.value or 0))
                self.put(local, start, blank, when)

    def candidates(self, pointer: Lane) -> Iterator[tuple[Object, Term]]:
        """Each object that it may be based on, and when it is."""
        tag = tag_of(pointer)
        if tag.value is not None:
            yield from [(self.by_tag[tag], TRUE)] if tag in self.by_tag else []
            return
        for each in list(self.by_tag.values()):
            if (is_meant := bv.eq(tag, each.tag)) is not FALSE:
                yield each, is_meant

    def is_misaligned(self, pointer: Lane, alignment: int) -> Term:
        """A local may happen to be better aligned than it has to be, or not."""
        found = [is_misaligned(pointer.bits, alignment)]
        for each, is_meant in self.candidates(pointer) if self.run.is_target else ():
            found += [is_meant] * (each.alignment is not None and each.alignment < alignment)
        return bv.any_of(found)

    def require_aligned(self, pointer: Lane, alignment: int, when: Term) -> None:
        if alignment > 1:
            self.run.forbid(when & self.is_misaligned(pointer, alignment))

    def reach(self, pointer: Lane, size: int, alignment: int, when: Term) -> Lane:
        """Says when the bytes are not there. Gives the pointer as it is if they are."""
        pointer = Lane(self.run.defined(pointer, when))
        self.require_aligned(pointer, alignment, when)
        for each, is_meant in self.candidates(pointer):
            is_missing = each.excludes(pointer.bits[:64], size) | ~each.is_alive
            self.run.forbid(when & is_meant & is_missing)
        return pointer

    def require(
        self, pointer: Lane, size: int, alignment: int, when: Term = TRUE, writes: bool = False
    ) -> None:
        """The bytes are there, though they are not touched."""
        pointer = self.reach(pointer, size, alignment, when)
        if size and (when := self.run.path & when & ~is_local(tag_of(pointer))) is not FALSE:
            self.memory.accesses.append(Access(pointer.bits[:64], size, when, writes, alignment))

    def _touch(self, pointer: Lane, size: int, alignment: int, when: Term, writes: bool) -> Lane:
        pointer, run = self.reach(pointer, size, alignment, when), self.run
        for each, is_meant in self.candidates(pointer):
            run.forbid(when & is_meant & ~(each.is_writable if writes else each.is_readable))
        run.spend(size // 4)
        address, tag = pointer.bits[:64], tag_of(pointer)
        # A local may begin a new life, in which it holds other types.
        when &= run.path & (TRUE if run.is_target else ~is_local(tag))
        if when is not FALSE:
            self.promises.note(self.instruction, address, size, tag, when, writes)
        return pointer

    def read(self, pointer: Lane, size: int, alignment: int = 1, when: Term = TRUE) -> Row:
        """Bytes, which mean nothing unless `when` holds. Some may have tags."""
        data: Sequence[Lane] = (lanes.poison(8),) * size
        if when is FALSE or not size:
            return tuple(data)
        pointer = self._touch(pointer, size, alignment, when, False)
        address, when = pointer.bits[:64], self.run.path & when
        if (is_outside := when & ~is_local(tag_of(pointer))) is not FALSE:
            data = self.memory.load(address, size, is_outside, alignment)
        for each, is_meant in self.candidates(pointer):
            if each.contents is not None:
                own = each.contents.load(each.offset(address), size, when & is_meant)
                if each.tags is not None:
                    tags = each.tags.load(each.offset(address), size, when & is_meant)
                    own = [tagged(byte, tag.bits) for byte, tag in zip(own, tags)]
                data = [_either_byte(is_meant, *pair) for pair in zip(own, data)]
        return tuple(data)

    def write(self, pointer: Lane, data: Row, alignment: int = 1, when: Term = TRUE) -> None:
        if when is FALSE or not data:
            return
        pointer = self._touch(pointer, len(data), alignment, when, True)
        address, run = pointer.bits[:64], self.run
        if (is_outside := when & ~is_local(tag_of(pointer))) is not FALSE:
            shown = [self.plain(byte, is_outside) for byte in data]
            self.memory.store(address, shown, run.path & is_outside, alignment)
        for each, is_meant in self.candidates(pointer):
            if each.contents is not None:
                self.put(each, address, data, run.path & when & is_meant)

    def put(self, home: Object, address: Term, data: Row, when: Term) -> None:
        assert home.contents is not None
        offset = home.offset(address)
        home.contents.store(offset, [Lane(x.bits[:8], x.poison) for x in data], when)
        if home.tags is None and any(byte.bits.width > 8 for byte in data):
            home.tags = Memory(lambda _: Lane(UNTAGGED), budget=self.run.budget)
        if home.tags is not None:
            home.tags.store(offset, [Lane(byte_tag(byte)) for byte in data], when)


def byte_tag(byte: Lane) -> Term:
    return UNTAGGED if byte.bits.width == 8 else tag_of(byte)


def _either_byte(condition: Term, yes: Lane, no: Lane) -> Lane:
    if yes.bits.width != no.bits.width:
        yes, no = (x if x.bits.width > 8 else tagged(x) for x in (yes, no))
    return lanes.chosen(condition, yes, no)


def _tag(number: int) -> Term:
    if number >= LOCAL:
        raise Unproved("there are too many objects")
    return bv.constant(number, TAG_BITS)
