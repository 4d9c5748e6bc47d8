"""Lowering for vectors and memory that any target can use."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import is_plain_load, is_undefined, is_zero
from dag.graph import Dag, Lane
from dag.machine import COMMON_VECTOR
from dag.node import UNDEF, ZERO, Node
from dag.rules import Rules, Stage
from dag.types import f32, i32, i64, is_power_of_two
from isel.legalize.split import in_chunks, register_for, whole
from isel.legalize.unroll import to_vector

rules = Rules()


def in_halves(dag: Dag, node: Node) -> Node:
    """The same operation on vectors of half the size."""
    size = max(value.type.size for value in (node, *node.operands)) // 2
    parts = in_chunks(dag, node, [whole(operand) for operand in node.operands], size)
    lanes = min(node.type.lanes, parts.each * len(parts.nodes))
    return dag.shuffle(
        node.type, [parts.lane(i) if i < lanes else UNDEF for i in range(node.type.lanes)]
    )


def _pieces(size: int) -> list[tuple[int, int]]:
    """Offsets and sizes that cover an access, as powers of two."""
    sizes = [1 << bit for bit in reversed(range(size.bit_length())) if size >> bit & 1]
    return [(sum(sizes[:index]), piece) for index, piece in enumerate(sizes)]


@rules.on(ops.LOAD, at=Stage.LOWER)
def load_in_pieces(dag: Dag, node: Node) -> Node | None:
    """A load of an odd size → several, none of which touches a byte outside it."""
    type_ = node.type
    if not type_.is_vector:
        result = dag.constant(type_, 0)
        for offset, size in _pieces(node.access.bytes):
            result |= dag.load_part(node, type_, offset, size) << 8 * offset
        return result
    result = dag.constant(type_, 0)
    for offset, size in _pieces(node.access.bytes):
        if size < 4 and offset:
            scalar = dag.load_part(node, i32, offset, size)
            result = dag.apply(ops.INSERT, result.recut(8 * size), scalar, attr=offset // size)
            continue
        if size < 4:
            part = to_vector(dag.load_part(node, i32, 0, size), register_for(dag, type_, 1))
        else:
            part = dag.load_part(node, register_for(dag, type_.recut(8), size), offset, size)
        old, new = result.recut(8), part.recut(8)
        lanes = [(old, i) for i in range(offset)] + [(new, i) for i in range(size)]
        result = dag.shuffle(old.type, [*lanes, *[ZERO] * (type_.bytes - len(lanes))])
    return result.bitcast(type_)


@rules.on(ops.STORE, at=Stage.LOWER)
def store_in_pieces(dag: Dag, node: Node) -> Node | None:
    """A store of an odd size → several, none of which touches a byte outside it."""
    chain, value, address = node.operands
    for offset, size in _pieces(node.access.bytes):
        if not value.type.is_vector:
            part = value >> 8 * offset
        elif size <= 8 and (offset or size < 4):
            lanes = dag.freeze(value).recut(8 * size)
            part = dag.node(ops.EXTRACT, i64 if size == 8 else i32, lanes, attr=offset // size)
        else:
            bytes_ = value.recut(8)
            part = dag.subvector(bytes_, offset, register_for(dag, bytes_.type, size).lanes)
        chain = dag.store(chain, part, address + offset, node.access.part(offset, size))
    return chain if not is_power_of_two(node.access.bytes) or chain is not node else None


def _has_insert(dag: Dag, vector: Node, scalar: Node) -> bool:
    return dag.machine.is_legal(dag.intern(ops.INSERT, vector.type, (vector, scalar), 1))


@rules.on(ops.BUILD_VECTOR, at=Stage.LOWER)
def expand_build_vector(dag: Dag, node: Node) -> Node | None:
    """BUILD_VECTOR → inserts, where there are such; else one shuffle of the scalars."""
    type_, scalars = node.type, node.operands
    variable = [lane for lane, scalar in enumerate(scalars) if scalar.op is not ops.CONSTANT]
    half = type_.lanes // 2
    if type_.size > COMMON_VECTOR:
        halves = (scalars[:half], scalars[half:])
        return dag.concat(*(dag.build_vector(type_.with_lanes(half), part) for part in halves))
    loads = [x for x in scalars if is_plain_load(x) and dag.has_one_use(x)]
    if type_.scalar is f32 and len(loads) == len(variable) > 2:
        # As integers, they can be inserted straight from memory.
        integers = [
            dag.load_as(x, x.type.integer) if x in loads else x.as_integer() for x in scalars
        ]
        if _has_insert(dag, dag.undef(type_.integer), integers[variable[0]]):
            return dag.build_vector(type_.integer, integers).bitcast(type_)
    fixed = dag.rebuild(node, [x if x.op is ops.CONSTANT else dag.undef(x.type) for x in scalars])
    if type_.is_float or not _has_insert(dag, fixed, scalars[variable[0]]):
        lanes: list[Lane] = [(fixed, lane) for lane in range(type_.lanes)]
        for lane in variable:
            lanes[lane] = to_vector(scalars[lane], type_), 0
        return dag.shuffle(type_, lanes)
    result = fixed
    # Moving the first scalar in clears the register, and cuts the dependence on its last value.
    if is_zero(fixed) and (variable[0] == 0 or (is_undefined(fixed) and type_.bits >= 32)):
        first = variable.pop(0)
        cleared = not all(is_undefined(x) or x.op is not ops.CONSTANT for x in scalars[1:4])
        # A narrow lane brings its neighbours with it, and they must not become poison.
        scalar = dag.freeze(scalars[first]) if type_.bits < 32 else scalars[first]
        moved = to_vector(scalar & type_.lane_mask if cleared else scalar, type_)
        result = (
            dag.permute([moved], (0 if i == first else UNDEF for i in range(type_.lanes)))
            if first
            else moved
        )
    for lane in variable:
        result = dag.apply(ops.INSERT, result, scalars[lane], attr=lane)
    return result


@rules.on(ops.INSERT, at=Stage.LOWER)
def expand_insert(dag: Dag, node: Node) -> Node | None:
    """An insert with no instruction → one into a half of the vector, or a shuffle."""
    (vector, scalar), type_ = node.operands, node.type
    small = register_for(dag, type_, 2)
    start = node.immediate - node.immediate % small.lanes
    part = dag.subvector(vector, start, small.lanes)
    lanes: list[Lane] = [(vector, lane) for lane in range(type_.lanes)]
    if small is not type_ and type_.bits < 32 and _has_insert(dag, part, scalar):
        inserted = dag.apply(ops.INSERT, part, scalar, attr=node.immediate - start)
        lanes[start : start + small.lanes] = [(inserted, lane) for lane in range(small.lanes)]
    else:
        lanes[node.immediate] = to_vector(scalar, small), 0
    return dag.shuffle(type_, lanes)


@rules.on(ops.EXTRACT, at=Stage.LOWER)
def expand_extract(dag: Dag, node: Node) -> Node | None:
    """An extraction with no instruction → one from a half, from lane 0, or of a wider lane."""
    [vector], lane = node.operands, node.immediate
    type_ = vector.type
    small = register_for(dag, type_, 2)
    if small.size < type_.size:
        part = dag.subvector(vector, lane - lane % small.lanes, small.lanes)
        return dag.node(ops.EXTRACT, node.type, part, attr=lane % small.lanes)
    if type_.bits >= 32:
        return dag.extract(dag.permute([vector], [lane] + [UNDEF] * (type_.lanes - 1)), 0)
    ratio = 32 // type_.bits if lane * type_.bits < 32 else 2
    wider = dag.node(
        ops.EXTRACT, i32, dag.freeze(vector).recut(type_.bits * ratio), attr=lane // ratio
    )
    return wider >> lane % ratio * type_.bits & type_.lane_mask


@rules.on(ops.VSELECT, at=Stage.EXPAND)
def expand_vselect(dag: Dag, node: Node) -> Node | None:
    """vselect c, x, y → (c & x) | (~c & y), with both arms frozen."""
    mask, a, b = node.operands
    a, b = (dag.freeze(arm).as_integer() for arm in (a, b))
    return (mask & a | ~mask & b).bitcast(node.type)
