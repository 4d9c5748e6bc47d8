"""Makes one model of values that were found for separate bits of variables and of memory."""

from __future__ import annotations

from collections.abc import Mapping
from random import Random

from bv import ops
from bv.comparisons import eq
from bv.logic import all_of, implies
from bv.solver.answers import Model
from bv.solver.renaming import Span, leaves_of
from bv.term import Term, walk

_Bytes = dict[int, tuple[int, int]]
"""By index: the value of a byte, and the mask of the bits that were given."""


def lay_out(found: Mapping[Span, int]) -> tuple[Model, Term | None]:
    """If two values land on one byte of memory, it also gives a truth that rules this out."""
    cells: dict[Term, _Bytes] = {}
    for span, value in found.items():
        _fill(cells, span, value)
    memories = [each for each in walk(cells) if each.op is ops.MEMORY]
    random = Random(0)
    # Pointers that nothing constrains should lie far apart.
    for span in leaves_of(each.operands[0] for each in memories)[0].values():
        _fill(cells, span, random.getrandbits(span.high - span.low))
    model = Model()
    for base, data in cells.items():
        if base.op is ops.VARIABLE:
            model.variables[base] = sum(value << 8 * at for at, (value, _) in data.items())
    owners: dict[int, list[tuple[Term, int]]] = {}
    for memory in memories:
        [middle] = model.numbers(memory.operands)
        for index, (value, mask) in cells[memory].items():
            address = (middle + index - ops.MIDDLE) % 2**64
            for other, at in owners.setdefault(address, []):
                if (value ^ cells[other][at][0]) & mask & cells[other][at][1]:
                    return model, _same_bytes(memory, other, at - index, cells)
            owners[address].append((memory, index))
            model.memory[address] = model.memory.get(address, 0) | value
    return model, None


def _fill(cells: dict[Term, _Bytes], span: Span, value: int) -> None:
    """Bits that have a value keep it."""
    data, shift = cells.setdefault(span.base, {}), span.low % 8
    value, mask = value << shift, ((1 << span.high - span.low) - 1) << shift
    for index in range(span.low // 8, -(-span.high // 8)):
        old, taken = data.get(index, (0, 0))
        data[index] = old | value & mask & 0xFF & ~taken, taken | mask & 0xFF
        value, mask = value >> 8, mask >> 8


def _same_bytes(one: Term, other: Term, distance: int, cells: Mapping[Term, _Bytes]) -> Term:
    shared = [8 * index for index in cells[one] if index + distance in cells[other]]
    pairs = ((one[at : at + 8], other[at + 8 * distance : at + 8 * distance + 8]) for at in shared)
    meet = eq(one.operands[0] - other.operands[0], distance)
    return implies(meet, all_of(eq(*pair) for pair in pairs))
