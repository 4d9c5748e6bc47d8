"""What a chain stands for, as terms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import bv
from bv import TRUE, Term
from dag.attributes import Register


class Value(NamedTuple):
    """All the lanes of a value, and the mask of the bits that are poison."""

    bits: Term
    poison: Term

    @staticmethod
    def plain(bits: Term) -> Value:
        return Value(bits, bv.constant(0, bits.width))

    @staticmethod
    def joined(parts: Iterable[Value]) -> Value:
        return Value(*map(bv.concat, zip(*parts)))

    def part(self, low: int, width: int) -> Value:
        return Value(self.bits[low : low + width], self.poison[low : low + width])

    def lanes(self, width: int) -> list[Value]:
        return [self.part(low, width) for low in range(0, self.bits.width, width)]

    def resized(self, width: int) -> Value:
        return Value(bv.zext(self.bits, width), bv.zext(self.poison, width))

    @property
    def has_poison(self) -> Term:
        return bv.ne(self.poison, 0)


class Touch(NamedTuple):
    """A load or a store, which may fault."""

    address: Term
    size: int
    align: int = 1
    when: Term = TRUE
    is_write: bool = False


class Written(NamedTuple):
    address: Term
    data: Value
    when: Term = TRUE


class Effects(NamedTuple):
    """All that happened since a state about which nothing is known."""

    origin: Term
    """Where that state's bytes lie in the one unknown memory. States can lie far apart."""
    stores: tuple[Written, ...] = ()
    registers: Mapping[Register, Value] = {}
    successor: Term | None = None

    def byte(self, address: Term) -> Value:
        covering = []
        for store in reversed(self.stores):
            distance = address - store.address
            if distance.value is None or 8 * distance.value < store.data.bits.width:
                covering.append((distance, store))
                if distance.value is not None and store.when is TRUE:
                    break
        found = Value.plain(bv.read(address + self.origin, 1))
        for distance, (_, data, when) in reversed(covering):
            planes = (
                bv.select(when, bv.pick(distance, bv.lanes(new, 8), old), old)
                for new, old in zip(data, found)
            )
            found = Value(*planes)
        return found
