"""Memory that only the machine code knows of: the stack, and the room for a large result."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product
from math import prod

import bv
from bv import TRUE, Term, ops
from difftest.prove.statics import most_of, stride_of

_MOST_PLACES = 512
_BIAS = 1 << 32
"""Keeps every address a sum, whose low bits the simplifier can see."""


class Misplaced(Exception):
    """An address depends on more of an area's low bits than are known."""


class Area:
    """Bytes at offsets from an address of which only the low bits are known."""

    def __init__(self, name: str, alignment: int, residue: int = 0) -> None:
        known = alignment.bit_length() - 1
        self._unknown = bv.variable(name, 64 - known)
        low = [bv.constant(residue, known)] if known else []
        self.origin = bv.concat([*low, self._unknown]) + _BIAS
        self._mentions: dict[Term, bool] = {self._unknown: True}

    def is_in(self, term: Term) -> bool:
        known = self._mentions
        for each in bv.walk([term], known):
            known[each] = any(known[operand] for operand in each.operands)
        return known[term]

    def offset(self, address: Term) -> int | None:
        distance = address - self.origin
        return None if distance.value is None else bv.base_and_offset(distance)[1]

    def places(self, address: Term, guess: range) -> list[tuple[Term, int]]:
        """The offsets that an address may have, and when. Others may be possible only if it has
        too many, and they are then taken from the guess."""
        if (offset := self.offset(address)) is not None:
            return [(TRUE, offset)]
        distance = address - self.origin
        indices = list(dict.fromkeys(self._indices(address)))
        if prod(most_of(each) + 1 for each in indices) <= _MOST_PLACES:
            return list(self._by_indices(address, indices))
        if self.is_in(distance):
            raise Misplaced
        index, start = bv.base_and_offset(distance)
        step = stride_of(index)
        offsets = guess[(start - guess.start) % step :: step][:_MOST_PLACES]
        return [(bv.eq(index, each - start), each) for each in offsets]

    def _indices(self, address: Term) -> Iterator[Term]:
        """The unknown parts of an address that do not come from the area."""
        stack, seen = [address], set[Term]()
        while stack:
            if (term := stack.pop()) not in seen and term.value is None:
                seen.add(term)
                if self.is_in(term) or term.op in (ops.CONCAT, ops.SUM, ops.REPEAT):
                    stack += term.operands
                else:
                    yield term

    def _by_indices(self, address: Term, indices: list[Term]) -> Iterator[tuple[Term, int]]:
        for numbers in product(*(range(most_of(each) + 1) for each in indices)):
            values = {x: bv.constant(n, x.width) for x, n in zip(indices, numbers)}
            if (offset := self.offset(bv.substitute([address], values)[0])) is None:
                raise Misplaced
            yield bv.all_of(map(bv.eq, indices, numbers)), offset
