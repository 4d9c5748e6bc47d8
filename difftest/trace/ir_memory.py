"""How values flow through memory in IR."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bv.arrays import ones
from difftest.trace.addresses import Addresses
from difftest.trace.flows import moved
from difftest.trace.ir_flows import everything, lane_by_lane
from difftest.trace.values import Flow, Kind, Shadow, Value
from ir.interpreter.lanes import Datum, Lanes, leaves_of
from ir.types import PointerType, element_of, leaves
from ir.values import Instruction

_MOST_BYTES = 1024
"""Of one access, that are followed."""
_IN_LANE_ORDER = re.compile(
    r"load|store|llvm\.(masked\.(load|store|gather|scatter)|.*\.mask(l|s)).*"
)


class Access(NamedTuple):
    address: int
    size: int
    is_write: bool


class IrMemory:
    def __init__(self, addresses: Addresses) -> None:
        self._addresses, self.shadow = addresses, Shadow()

    def access(
        self,
        instruction: Instruction,
        accesses: Sequence[Access],
        operands: Sequence[Datum],
        sources: Sequence[Value | None],
        results: Sequence[Value],
    ) -> list[Value]:
        """Joins the results to what was loaded. Gives a value for each access, with no bits."""
        parts = [leaf for each in operands for leaf in leaves_of(each)]
        types = [element_of(leaf) for x in instruction.operands for _, leaf in leaves(x.type)]
        pointers = [n for n, each in enumerate(types) if isinstance(each, PointerType)]
        name = getattr(instruction.callee, "name", instruction.opcode)
        if is_in_order := _IN_LANE_ORDER.fullmatch(name):
            pointers = pointers[-1:] if accesses[0].is_write else pointers[:1]
        others = [None if n in pointers else each for n, each in enumerate(sources)]
        for result in results:
            result.draw_on(others, lane_by_lane(parts, result.lane, result.count))
        found: list[Value] = []
        for address, size, is_write in accesses:
            width = 8 * min(size, _MOST_BYTES)
            value = Value(self._addresses.name(address), 0, width, width, is_shown=is_write)
            value.words[0] = "stored"
            value.steers += [(x, ones(x.width)) for n in pointers if (x := sources[n])]
            if not is_write:
                value.draw_on(*self.shadow.load(address, width // 8))
            if is_in_order and is_write:
                value.draw_on(sources, _stored(instruction, parts, pointers[0], address, width))
            elif is_in_order:
                for result, (offset, _) in zip(results, leaves(instruction.type)):
                    for low in _places(parts[pointers[0]], address - offset, result.lane):
                        flows = moved([Flow.copy(0, 0, 0, width)], low, 0, result.width)
                        result.draw_on([value], flows)
            elif is_write:
                value.draw_on(others, everything(parts, width))
                # A copy reads its bytes just before it writes them.
                for read in (each for each in found[-1:] if not accesses[0].is_write):
                    value.draw_on([read], [Flow.copy(0, 0, 0, min(width, read.width))])
            else:
                for result in results:
                    result.draw_on([value], [Flow(0, 0, width, 0, result.width, Kind.MIX)])
            if is_write:
                self.shadow.store(address, value)
            found.append(value)
        return found


def _places(pointer: Lanes, address: int, lane: int) -> list[int]:
    """The bits of a vector at which an access starts."""
    addresses: list[int] = pointer.bits[0].tolist()
    if len(addresses) == 1:
        return [8 * (address - addresses[0])]
    return [n * lane for n, each in enumerate(addresses) if each == address]


def _stored(
    instruction: Instruction, parts: Sequence[Lanes], pointer: int, address: int, width: int
) -> Iterator[Flow]:
    """What is stored comes before the pointer, or else last."""
    first = 0 if pointer else len(parts) - 1
    for source, (offset, _) in enumerate(leaves(instruction.operands[first].type), first):
        whole = Flow.copy(source, 0, 0, parts[source].width * parts[source].count)
        for low in _places(parts[pointer], address - offset, parts[source].width):
            yield from moved([whole], -low, 0, width)
