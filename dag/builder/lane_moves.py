"""Intrinsics that move lanes by amounts which may be known only at run time.

They are shuffles if the amounts are constants, and go through a stack slot if not.
"""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import constant_lanes, splat_value
from dag.attributes import Access
from dag.node import Node
from dag.types import i32, next_power_of_two


def _addressable(vector: Node) -> Node:
    if vector.type.has_regular_lanes:
        return vector
    return vector.dag.resize(vector, max(8, next_power_of_two(vector.type.bits)), ops.ANY_EXTEND)


def splice(a: Node, b: Node, offset: Node, is_left: bool) -> Node:
    dag, lanes = a.dag, a.type.lanes
    if (known := splat_value(offset)) is not None:
        first = known if is_left else lanes - known
        is_within = known <= lanes
        return dag.permute([a, b], range(first, first + lanes)) if is_within else dag.poison(a.type)
    # An offset out of range makes poison, but the load must stay within the slot.
    offset = dag.apply(ops.UMIN, dag.freeze(offset), lanes)
    both = _addressable(dag.concat(a, b))
    chain, address = dag.spill(both, offset if is_left else lanes - offset, shared=True)
    type_ = both.type.with_lanes(lanes)
    return dag.resize(dag.load(type_, chain, address, Access(type_.bytes, 1)), a.type.bits)


def compress(vector: Node, mask: Node, rest: Node) -> Node:
    dag, lanes = vector.dag, vector.type.lanes
    if (bits := constant_lanes(mask)) is not None:
        kept = [lane for lane, bit in enumerate(bits) if bit]
        return dag.permute([vector, rest], [*kept, *range(lanes + len(kept), 2 * lanes)])
    # Each lane is stored where the next one to be kept belongs, so there is no branch.
    wide, steps = _addressable(vector), dag.resize(dag.freeze(mask), 8)
    chain, start = dag.spill(wide, dag.constant(i32, 0), shared=False)
    whole, size = chain.access, wide.type.bits // 8
    count = dag.resize(dag.extract(steps, 0), 64)
    for lane in range(1, lanes):
        chain = dag.store(chain, dag.extract(wide, lane), start + count * size, Access(size, 1))
        count += dag.resize(dag.extract(steps, lane), 64)
    packed = dag.resize(dag.load(wide.type, chain, start, whole), vector.type.bits)
    if rest.op is ops.CONSTANT and rest.constant.poison == rest.type.mask:
        return packed
    width = max(min(wide.type.bits, 32), next_power_of_two(lanes.bit_length() + 1))
    counts = dag.splat(dag.resize(count, width), lanes)
    numbers = dag.constant(counts.type, range(lanes))
    return dag.select(dag.node(ops.SETCC, mask.type, counts, numbers, attr="sgt"), packed, rest)
