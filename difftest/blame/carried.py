"""The virtual registers that carry values from block to block.

While a function is being compiled, the block that writes one and the block that reads it may be at
different stages of type legalisation. So each is kept in lanes wide enough for all of those.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from dag import ops
from dag.attributes import Phi, Register
from dag.history import History
from dag.node import Bits, Node, postorder
from dag.types import ValueType, next_power_of_two, ones, signed

_NOTHING = Bits(0), 0


@dataclass(frozen=True)
class Carried:
    strides: dict[Hashable, int]
    vector_size: int
    contents: dict[Hashable, tuple[Bits, int]] = field(default_factory=dict)
    """With the bits that have been written."""

    @staticmethod
    def of(blocks: Sequence[History]) -> Carried:
        strides: dict[Hashable, int] = {}
        for node in (node for block in blocks for node in postorder(block.root_after(0))):
            if node.op in (ops.COPY_FROM_REG, ops.COPY_TO_REG):
                type_ = node.type if node.op is ops.COPY_FROM_REG else node.operands[1].type
                strides[node.register.name] = max(64, next_power_of_two(type_.bits))
        return Carried(strides, blocks[0].entry.dag.machine.vector_sizes[-1])

    def _offsets(self, register: Register, type_: ValueType) -> range:
        """A register's parts are first halves of its lanes, and then runs of them."""
        # One that only dead code reads is in no block's graph.
        width = stride = self.strides.get(register.name, next_power_of_two(type_.bits))
        start, part = 0, list(register.part)
        while part and width > max(64, type_.bits):
            width //= 2
            start += part.pop(0) * width
        start += sum(part) * (self.vector_size // type_.bits) * stride
        return range(start, start + stride * type_.lanes, stride)

    def after(self, copies: Iterable[tuple[Node, Bits]], phis: Iterable[Phi]) -> Carried:
        written: dict[Hashable, tuple[Bits, int]] = {}
        for copy, bits in copies:
            type_, (planes, mask) = copy.operands[1].type, written.get(copy.register.name, _NOTHING)
            # A mask is handed on with its sign extended.
            kept = ones(64 if type_.is_vector and type_.bits == 1 else type_.bits)
            for offset, *lane in zip(self._offsets(copy.register, type_), *map(type_.split, bits)):
                placed = ((signed(x, type_.bits) & kept) << offset for x in lane)
                planes = Bits(*(old | new for old, new in zip(planes, placed)))
                mask |= kept << offset
            written[copy.register.name] = planes, mask
        written |= {phi.register: written[phi.incoming] for phi in phis}
        return replace(self, contents=self.contents | written)

    def read(self, register: Register, type_: ValueType) -> tuple[Bits, int]:
        """With the bits that nothing has written."""
        planes, mask = self.contents.get(register.name, _NOTHING)
        offsets = self._offsets(register, type_)
        value, undef, poison, unwritten = (
            type_.join([plane >> offset for offset in offsets]) for plane in (*planes, ~mask)
        )
        if not register.may_be_asserted:
            undef, poison = undef | poison, 0
        return Bits(value, undef | unwritten, poison), unwritten
