"""The objects that pointers are based on. Those of the caller share a memory, and locals do not."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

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


@dataclass(eq=False)
class Object:
    tag: Term
    bounds: tuple[Term, Term] | None = None
    """Where it starts and ends, if that is known."""
    is_writable: Term = TRUE
    is_alive: Term = TRUE
    alignment: int | None = None
    """If its address is not the real one, all that the real one is sure to be a multiple of."""
    contents: Memory | None = None
    """Of a local, by offset."""
    tags: Memory | None = None
    """Of its bytes, once it has held a pointer."""

    def excludes(self, address: Term, size: Term | int) -> Term:
        """Its end counts as in it, for no bytes."""
        if self.bounds is None:
            return FALSE
        start, end = self.bounds
        return bv.ult(end - start, size) | bv.ult(end - start - size, address - start)


class Objects:
    def __init__(self, run: Run, memory: Memory, addresses: Mapping[str, int]) -> None:
        self.run, self.memory, self._addresses = run, memory, addresses
        self.promises = Promises(run.is_target)
        self.instruction: Instruction | None = None
        """The one whose metadata holds for accesses now."""
        self.locals: list[Object] = []
        self.outside: dict[Hashable, Object] = {}
        self._by_tag: dict[Term, Object] = {}
        self._has_escaped = False

    def add(self, key: Hashable, bounds: tuple[Term, Term] | None = None) -> Object:
        if key not in self.outside:
            made = self.outside[key] = Object(_tag(len(self.outside) + 1), bounds)
            self._by_tag[made.tag] = made
        return self.outside[key]

    def argument(self, parameter: Argument, key: Hashable, address: Lane) -> Lane:
        tag = self.add(key).tag
        if "noalias" in parameter.attributes and "byval" not in parameter.attributes:
            self.promises.restricted.append(tag)
        return tagged(address, tag)

    def symbol(self, symbol: Global) -> Lane:
        if symbol.name not in self._addresses:
            raise Unproved(f"@{symbol.name} has no address")
        start, bounds = bv.constant(self._addresses[symbol.name], 64), None
        if isinstance(symbol, Variable) and symbol.initializer and not symbol.is_replaceable:
            bounds = start, start + allocation_size(symbol.value_type)
        found = self.add(symbol.name, bounds)
        if isinstance(symbol, Variable) and symbol.constant:
            found.is_writable = FALSE
        return tagged(Lane(start), found.tag)

    def from_address(self, address: Lane) -> Lane:
        """A pointer of which nothing else is known."""
        return tagged(address)

    def unsure_tags(self) -> list[Term]:
        return [UNTAGGED] if self._has_escaped else []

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
        if (are_apart := ~self.share_memory(a, b)) is not FALSE:
            self.run.give_up(_OBSERVED, are_apart & bv.ne(a.bits, 0) & bv.ne(b.bits, 0))

    def allocate(self, size: int, alignment: int) -> Lane:
        start = bv.constant(_LOCAL_ADDRESS, 64)
        contents = Memory(lambda _: Lane(self.run.undef(8)))
        tag = _tag(len(self.locals)) | LOCAL
        made = Object(tag, (start, start + size), alignment=alignment, contents=contents)
        self.locals.append(made)
        self._by_tag[tag] = made
        return tagged(Lane(start), tag)

    def set_alive(self, local: Object, when: Term, is_alive: bool) -> None:
        local.is_alive = bv.select(self.run.path & when, int(is_alive), local.is_alive)

    def mark_lifetime(self, pointer: Lane, starts: bool) -> None:
        for local, is_meant in self.candidates(pointer):
            if local.contents is not None and local.bounds is not None:
                is_meant &= bv.eq(pointer.bits[:64], local.bounds[0])
                self.set_alive(local, is_meant, starts)
                if starts and local.contents.runs:
                    size = (local.bounds[1] - local.bounds[0]).value or 0
                    blank = self.run.drawn((lanes.undef(8),) * size)
                    self._write_local(local, local.bounds[0], blank, self.run.path & is_meant)

    def candidates(self, pointer: Lane) -> Iterator[tuple[Object, Term]]:
        """Each object that it may be based on, and when it is."""
        tag = tag_of(pointer)
        if tag.value is not None:
            yield from [(self._by_tag[tag], TRUE)] if tag in self._by_tag else []
            return
        for each in list(self._by_tag.values()):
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

    def share_memory(self, a: Lane, b: Lane) -> Term:
        """Whether their addresses can be compared."""
        return bv.eq(tag_of(a), tag_of(b)) | ~(is_local(tag_of(a)) | is_local(tag_of(b)))

    def reach(
        self, pointer: Lane, size: int, alignment: int, when: Term, writes: bool = False
    ) -> Lane:
        """Says when an access is undefined. Gives the pointer as it is if not."""
        run = self.run
        pointer = Lane(run.defined(pointer, when))
        address = pointer.bits[:64]
        self.require_aligned(pointer, alignment, when)
        faults = []
        for each, is_meant in self.candidates(pointer):
            wrong = [each.excludes(address, size), ~each.is_alive]
            wrong += [~each.is_writable] * writes
            faults.append(is_meant & bv.any_of(wrong))
        run.forbid(when & bv.any_of(faults))
        return pointer

    def require(
        self, pointer: Lane, size: int, alignment: int, when: Term = TRUE, writes: bool = False
    ) -> None:
        """The bytes are there, though they are not touched."""
        pointer = self.reach(pointer, size, alignment, when)
        if size and (when := self.run.path & when & ~is_local(tag_of(pointer))) is not FALSE:
            self.memory.accesses.append(Access(pointer.bits[:64], size, when, writes, alignment))

    def touch(self, pointer: Lane, size: int, alignment: int, when: Term, writes: bool) -> Lane:
        pointer = self.reach(pointer, size, alignment, when, writes)
        self.run.work += size // 4
        when = self.run.path & when & ~is_local(tag_of(pointer))
        if when is not FALSE:
            address, tag = pointer.bits[:64], tag_of(pointer)
            self.promises.note(self.instruction, address, size, tag, when, writes)
        return pointer

    def read(self, pointer: Lane, size: int, alignment: int = 1, when: Term = TRUE) -> Row:
        """Bytes, which mean nothing unless `when` holds. Some may have tags."""
        data: Sequence[Lane] = (lanes.poison(8),) * size
        if when is FALSE or not size:
            return tuple(data)
        pointer = self.touch(pointer, size, alignment, when, False)
        address, when = pointer.bits[:64], self.run.path & when
        if (is_outside := when & ~is_local(tag_of(pointer))) is not FALSE:
            data = self.memory.load(address, size, is_outside, alignment)
        for each, is_meant in self.candidates(pointer):
            if each.contents is not None:
                own = each.contents.load(address - _LOCAL_ADDRESS, size, when & is_meant)
                if each.tags is not None:
                    tags = each.tags.load(address - _LOCAL_ADDRESS, size, when & is_meant)
                    own = [tagged(byte, tag.bits) for byte, tag in zip(own, tags)]
                data = [_either_byte(is_meant, *pair) for pair in zip(own, data)]
        return self.run.moved(tuple(data))

    def write(self, pointer: Lane, data: Row, alignment: int = 1, when: Term = TRUE) -> None:
        if when is FALSE or not data:
            return
        pointer = self.touch(pointer, len(data), alignment, when, True)
        address, run = pointer.bits[:64], self.run
        if (is_outside := when & ~is_local(tag_of(pointer))) is not FALSE:
            shown = [self.plain(byte, is_outside) for byte in data]
            self.memory.store(address, shown, run.path & is_outside, alignment)
        for each, is_meant in self.candidates(pointer):
            if each.contents is not None:
                self._write_local(each, address, data, run.path & when & is_meant)

    def _write_local(self, local: Object, address: Term, data: Row, when: Term) -> None:
        assert local.contents is not None
        offset = address - _LOCAL_ADDRESS
        local.contents.store(offset, [Lane(x.bits[:8], x.poison) for x in data], when)
        if local.tags is None and any(byte.bits.width > 8 for byte in data):
            local.tags = Memory(lambda _: Lane(UNTAGGED))
        if local.tags is not None:
            local.tags.store(offset, [Lane(byte_tag(byte)) for byte in data], when)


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
