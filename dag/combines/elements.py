"""Inserting and extracting lanes, and building vectors from scalars."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import (
    is_sole_use,
    is_undefined,
    is_zero,
    splat_value,
    without_bitcast,
)
from dag.byte_shuffles import byte_picks, picks_cost, shuffle_bytes
from dag.graph import Dag, Lane
from dag.node import POISON, UNDEF, ZERO, Node
from dag.rules import Rules, Stage
from dag.types import ValueType

rules = Rules()


def _lane_holding(scalar: Node, type_: ValueType) -> Lane | None:
    """The lane of a vector that a scalar was taken from, as a lane of `type_`."""
    if is_undefined(scalar):
        return UNDEF if scalar.constant.undef else POISON
    if scalar.op in (ops.TRUNCATE, ops.BITCAST) and not scalar.operands[0].type.is_vector:
        [scalar] = scalar.operands
    if scalar.op is not ops.EXTRACT:
        return None
    [vector] = scalar.operands
    ratio, rest = divmod(vector.type.bits, type_.bits)
    if rest or (ratio > 1 and not type_.has_regular_lanes):
        return None
    return vector.recut(type_.bits, type_.is_float), scalar.immediate * ratio


def _as_extracted(node: Node, scalar: Node, bits: int) -> Node:
    """Cuts a scalar to a lane, and widens it as the extraction would."""
    if scalar.type.is_float:
        return scalar
    return node.dag.resize(scalar, node.type.bits) & (1 << bits) - 1


@rules.on(ops.EXTRACT_AT, at=Stage.EARLY)
def extract_at_constant(dag: Dag, node: Node) -> Node | None:
    """An index that has become constant."""
    vector, index = node.operands[0], splat_value(node.operands[1])
    if index is None:
        return None
    if index >= vector.type.lanes:
        return dag.poison(node.type)
    return dag.node(ops.EXTRACT, node.type, vector, attr=index)


@rules.on(ops.EXTRACT)
def extract_of_insert(dag: Dag, node: Node) -> Node | None:
    """Extracting a lane that was built from a scalar → that scalar."""
    [vector], lane = node.operands, node.immediate
    source = without_bitcast(vector)
    if source.type.bits != vector.type.bits:
        return None
    for _ in range(vector.type.lanes):
        if source.op is ops.INSERT and source.immediate != lane:
            source = source.operands[0]
    if source.op is ops.BUILD_VECTOR:
        scalar = source.operands[lane]
    elif source.op is ops.INSERT and source.immediate == lane:
        scalar = source.operands[1]
    elif source.op in (ops.SCALAR_TO_VECTOR, ops.SCALAR_TO_ZEROED_VECTOR) and lane == 0:
        [scalar] = source.operands
    else:
        return dag.rebuild(node, [source.bitcast(vector.type)])
    if scalar.type.is_float != node.type.is_float:
        return scalar.bitcast(node.type) if scalar.type.size == node.type.size else None
    return _as_extracted(node, scalar, vector.type.bits)


@rules.on(ops.EXTRACT, at=Stage.UNLOWERED)
def extract_of_shuffle(dag: Dag, node: Node) -> Node | None:
    """Extracting from a shuffle → extracting from its source."""
    [vector] = node.operands
    shuffle = without_bitcast(vector)
    ratio, rest = divmod(shuffle.type.bits, vector.type.bits)
    if shuffle.op is not ops.SHUFFLE or rest:
        return None
    index = shuffle.mask[node.immediate // ratio]
    if index < 0:
        return dag.poison(node.type) if index == POISON else dag.constant(node.type, 0)
    for source in shuffle.operands:
        if index < source.type.lanes:
            lanes = source.recut(vector.type.bits, vector.type.is_float)
            return dag.node(
                ops.EXTRACT, node.type, lanes, attr=index * ratio + node.immediate % ratio
            )
        index -= source.type.lanes
    return None


@rules.on(ops.BITCAST, at=Stage.PROMOTED | Stage.TYPED)
def bitcast_of_extract(dag: Dag, node: Node) -> Node | None:
    """bitcast (extract x) → extract (bitcast x), which stays clear of the other register file."""
    match node.operands:
        case [Node(ops.EXTRACT, [vector]) as scalar] if vector.type.bits == node.type.bits:
            if not node.type.is_vector and dag.has_one_use(scalar):
                return dag.extract(
                    vector.recut(node.type.bits, node.type.is_float), scalar.immediate
                )
    return None


@rules.on(ops.INSERT, at=Stage.UNLOWERED)
def insert_as_shuffle(dag: Dag, node: Node) -> Node | None:
    """Inserting zero, or a lane of another vector → a shuffle."""
    vector, scalar = node.operands
    lane = _lane_holding(scalar, node.type)
    if lane is None and is_zero(scalar) and vector.op not in (ops.CONSTANT, ops.BUILD_VECTOR):
        lane = ZERO
    if lane is None:
        return None
    lanes: list[Lane] = [(vector, index) for index in range(node.type.lanes)]
    lanes[node.immediate] = lane
    return dag.shuffle(node.type, lanes)


@rules.on(ops.INSERT, at=Stage.TYPED)
def insert_as_float(dag: Dag, node: Node) -> Node | None:
    """Inserting the bits of a float → inserting the float, which is in those registers already."""
    vector, scalar = node.operands
    if scalar.op is not ops.BITCAST or node.type.is_float or scalar.type.bits != node.type.bits:
        return None
    inserted = dag.apply(
        ops.INSERT, vector.recut(node.type.bits, True), *scalar.operands, attr=node.immediate
    )
    return inserted.bitcast(node.type)


@rules.on(ops.INSERT, at=Stage.INITIAL)
def insert_into_build_vector(dag: Dag, node: Node) -> Node | None:
    """A chain of inserts that defines every lane → BUILD_VECTOR."""
    scalars: dict[int, Node] = {}
    vector = node
    while vector.op is ops.INSERT and (vector is node or dag.has_one_use(vector)):
        if vector.immediate in scalars:
            return None
        scalars[vector.immediate] = vector.operands[1]
        vector = vector.operands[0]
    if vector.op is ops.BUILD_VECTOR and dag.has_one_use(vector):
        rest = list(vector.operands)
    elif vector.op is ops.CONSTANT or len(scalars) == node.type.lanes:
        rest = [dag.extract(vector, lane) for lane in range(node.type.lanes)]
    else:
        return None
    return dag.build_vector(node.type, (scalars.get(lane, old) for lane, old in enumerate(rest)))


@rules.on(ops.BUILD_VECTOR, at=Stage.UNLOWERED)
def build_vector_of_extracts(dag: Dag, node: Node) -> Node | None:
    """The lanes of a BUILD_VECTOR that come from other vectors → a shuffle."""
    held = [_lane_holding(scalar, node.type) for scalar in node.operands]
    if not any(isinstance(lane, tuple) for lane in held):
        return None
    scalars = (x if lane is None else dag.undef(x.type) for x, lane in zip(node.operands, held))
    rest = dag.build_vector(node.type, scalars)
    return dag.shuffle(
        node.type, [(rest, i) if lane is None else lane for i, lane in enumerate(held)]
    )


@rules.on(ops.BUILD_VECTOR, at=Stage.TYPED)
def build_vector_of_repeats(dag: Dag, node: Node) -> Node | None:
    """A scalar that stands in several lanes is moved in once, and then shuffled."""
    variables = [scalar for scalar in node.operands if scalar.op is not ops.CONSTANT]
    distinct = list(dict.fromkeys(variables))
    if len(distinct) == len(variables):
        return None
    lanes = max(len(distinct), dag.machine.vector_sizes[0] // node.type.bits)
    type_ = node.type if lanes * 2 > node.type.lanes else node.type.with_lanes(node.type.lanes // 2)
    nothing = dag.undef(distinct[0].type)
    packed = dag.build_vector(type_, distinct + [nothing] * (type_.lanes - len(distinct)))
    fixed = dag.build_vector(node.type, (nothing if x in distinct else x for x in node.operands))
    return dag.shuffle(
        node.type,
        [
            (packed, distinct.index(x)) if x in distinct else (fixed, i)
            for i, x in enumerate(node.operands)
        ],
    )


@rules.on(ops.SHUFFLE, at=Stage.INITIAL)
def shuffle_of_build_vectors(dag: Dag, node: Node) -> Node | None:
    """A shuffle of vectors that were just built from scalars → one BUILD_VECTOR."""
    scalars: list[Node] = []
    for source in node.operands:
        if source.op is ops.CONSTANT:
            scalars += [dag.extract(source, lane) for lane in range(source.type.lanes)]
        elif source.op is ops.BUILD_VECTOR and dag.has_one_use(source):
            scalars += source.operands
        else:
            return None
    type_ = node.type.scalar
    special = {UNDEF: dag.undef(type_), POISON: dag.poison(type_), ZERO: dag.constant(type_, 0)}
    return dag.build_vector(node.type, (special[i] if i < 0 else scalars[i] for i in node.mask))


def _inserted(vector: Node) -> tuple[Node, int] | None:
    """The scalar that was last put into a vector of integers, and its lane."""
    if vector.type.is_float:
        return None
    if vector.op in (ops.SCALAR_TO_VECTOR, ops.SCALAR_TO_ZEROED_VECTOR):
        return vector.operands[0], 0
    return (vector.operands[1], vector.immediate) if vector.op is ops.INSERT else None


@rules.on(ops.SHUFFLE, at=Stage.LEGAL)
def shuffle_as_insert(dag: Dag, node: Node) -> Node | None:
    """A shuffle that takes only a lane that was just inserted → an insert into its other source."""
    for operand in node.operands if len(node.operands) == 2 else ():
        source = without_bitcast(operand)
        if (found := _inserted(source)) is None or not is_sole_use(operand):
            continue
        picks, width = byte_picks(node) or [], source.type.bits // 8
        taken = {i: p[1] for i, p in enumerate(picks) if not isinstance(p, int) and p[0] is source}
        start = min(taken, default=0) // width * width
        if any(
            i - start != byte - found[1] * width or i >= start + width for i, byte in taken.items()
        ):
            continue
        others = [UNDEF if i in taken else pick for i, pick in enumerate(picks)]
        if set(others[start : start + width]) == {UNDEF} and not picks_cost(dag, others, 0):
            rest = dag.freeze(shuffle_bytes(dag, node.type, others)).recut(8 * width)
            # What it brings besides the bytes that were taken must not turn undef into poison.
            scalar = found[0] if len(taken) == width else dag.freeze(found[0])
            return dag.apply(ops.INSERT, rest, scalar, attr=start // width).bitcast(node.type)
    return None
