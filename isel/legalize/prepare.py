"""What must be rewritten before its type can be promoted or split."""

from __future__ import annotations

from dag import ops
from dag.attributes import Access
from dag.graph import Dag
from dag.machine import COMMON_VECTOR
from dag.node import POISON, UNDEF, ZERO, Node
from dag.reductions import reduce_by_halves
from dag.rules import Rules, Stage
from dag.types import ValueType, integer, next_power_of_two
from isel.legalize.unroll import lane_by_lane

rules = Rules()


@rules.on(at=Stage.PROMOTE)
def scalarize(dag: Dag, node: Node) -> Node | None:
    """An operation on one lane, or a division, → scalar operations."""
    if not node.type.is_vector or not node.op.is_lanewise or node.op is ops.FREEZE:
        return None
    # A division must never meet the undef lanes that widening adds.
    if node.op in ops.DIVISIONS or node.op is ops.FREM:
        return lane_by_lane(dag, node)
    if node.type.lanes == 1 and not dag.machine.is_legal_type(node.type):
        return lane_by_lane(dag, node)
    return None


@rules.on(ops.LOAD, ops.STORE, at=Stage.PROMOTE)
def scalarize_access(dag: Dag, node: Node) -> Node | None:
    """A load or store of one lane → of a scalar."""
    type_ = node.type if node.op is ops.LOAD else node.operands[1].type
    if not type_.is_vector or type_.lanes > 1 or dag.machine.is_legal_type(type_):
        return None
    if node.op is ops.LOAD:
        return dag.splat(dag.load_as(node, type_.scalar), 1)
    chain, value, address = node.operands
    return dag.store(chain, dag.extract(value, 0), address, node.access)


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def expand_reduction(dag: Dag, node: Node) -> Node | None:
    """A reduction → a tree that combines the halves of the vector."""
    return reduce_by_halves(node.operands[0], lambda a, b: dag.apply(node.reduction, a, b))


@rules.on(ops.FP_TO_SINT, ops.FP_TO_UINT, ops.FP_TO_SINT_SAT, ops.FP_TO_UINT_SAT, at=Stage.PROMOTE)
def convert_to_wider(dag: Dag, node: Node) -> Node | None:
    """A conversion to a narrow integer → a signed, wider one under AssertZext or AssertSext."""
    bits = node.type.bits
    wide = node.type.with_bits(max(32, next_power_of_two(bits)))
    if wide is node.type:
        return None
    if node.attr is not None:
        return dag.resize(dag.node(node.op, wide, *node.operands, attr=node.attr), bits)
    assertion = ops.ASSERT_SEXT if node.op is ops.FP_TO_SINT else ops.ASSERT_ZEXT
    converted = dag.node(ops.FP_TO_SINT, wide, *node.operands)
    return dag.resize(dag.apply(assertion, converted, attr=bits), bits)


@rules.on(ops.SINT_TO_FP, ops.UINT_TO_FP, at=Stage.PROMOTE)
def convert_from_wider(dag: Dag, node: Node) -> Node | None:
    """A conversion from a narrow integer → a signed one from its extension."""
    [x] = node.operands
    bits = max(32, next_power_of_two(x.type.bits))
    if bits == x.type.bits:
        return None
    extension = ops.SIGN_EXTEND if node.op is ops.SINT_TO_FP else ops.ZERO_EXTEND
    return dag.node(ops.SINT_TO_FP, node.type, dag.resize(x, bits, extension))


def _is_boolean_vector(type_: ValueType) -> bool:
    return type_.bits == 1 and type_.lanes > 1


@rules.on(ops.BITCAST, at=Stage.PROMOTE)
def pack_booleans(dag: Dag, node: Node) -> Node | None:
    """bitcast of <N x i1> → its sign mask, 64 lanes at a time."""
    [vector], packed = node.operands, integer(node.type.size)
    if not _is_boolean_vector(vector.type):
        return None
    result = dag.constant(packed, 0)
    for start in range(0, packed.bits, 64):
        part = dag.subvector(dag.freeze(vector), start, min(64, packed.bits - start))
        result |= dag.resize(dag.sign_mask(part), packed.bits) << start
    return result.bitcast(node.type)


@rules.on(ops.BITCAST, at=Stage.PROMOTE)
def unpack_booleans(dag: Dag, node: Node) -> Node | None:
    """bitcast to <N x i1> → each lane tests its own bit of a broadcast."""
    if not _is_boolean_vector(node.type):
        return None
    lanes = node.type.lanes
    bits = min(64, max(8, COMMON_VECTOR // next_power_of_two(lanes)))
    packed = dag.freeze(node.operands[0]).bitcast(integer(lanes))
    wide = dag.resize(packed, max(32, bits, next_power_of_two(lanes)), ops.ANY_EXTEND)
    spread = dag.permute([wide.recut(bits)], (lane // bits for lane in range(lanes)))
    own_bit = dag.constant(spread.type, (1 << lane % bits for lane in range(lanes)))
    return dag.node(ops.SETCC, node.type, spread & own_bit, own_bit, attr="eq")


@rules.on(ops.BITCAST, at=Stage.PROMOTE)
def bitcast_odd_lanes(dag: Dag, node: Node) -> Node | None:
    """A bitcast to or from lanes of an odd width → shifts of the single lanes."""
    [source], type_ = node.operands, node.type
    if source.type.has_regular_lanes and type_.has_regular_lanes:
        return None
    source, width = dag.freeze(source), source.type.bits
    lanes = []
    for low in range(0, type_.size, type_.bits):
        lane = dag.constant(integer(type_.bits), 0)
        for index in range(low // width, (low + type_.bits - 1) // width + 1):
            part = (dag.extract(source, index) if source.type.is_vector else source).as_integer()
            offset = index * width - low
            lane |= dag.resize(part >> max(0, -offset), type_.bits) << max(0, offset)
        lanes.append(lane.bitcast(type_.scalar))
    return dag.build_vector(type_, lanes) if type_.is_vector else lanes[0]


@rules.on(ops.BITCAST, at=Stage.PROMOTE)
def bitcast_through_one_lane(dag: Dag, node: Node) -> Node | None:
    """A bitcast between a scalar and a vector → one between vectors."""
    [source] = node.operands
    if source.type.is_vector == node.type.is_vector:
        return None
    if node.type.is_vector:
        return dag.splat(source, 1).bitcast(node.type)
    return dag.extract(dag.freeze(source).bitcast(node.type.with_lanes(1)), 0)


@rules.on(ops.ZERO_EXTEND, at=Stage.SPLIT)
def extend_with_gaps(dag: Dag, node: Node) -> Node | None:
    """zext of a shuffle with undefined lanes → one shuffle, before splitting fills those in."""
    [x] = node.operands
    if x.op is not ops.SHUFFLE or not {UNDEF, POISON} & set(x.mask) or not dag.has_one_use(x):
        return None
    zeros = [ZERO] * (node.type.bits // x.type.bits - 1)
    mask = (entry for lane in x.mask for entry in (lane, *zeros))
    return dag.permute(x.operands, mask).bitcast(node.type)


@rules.on(ops.EXTRACT_AT, at=Stage.SPLIT)
def extract_through_stack(dag: Dag, node: Node) -> Node | None:
    """Extracting at a variable index → a store of the vector, and a load of the lane."""
    vector, index = node.operands
    chain, address = dag.spill(vector, index, shared=True)
    return dag.load(node.type, chain, address, Access(vector.type.bits // 8, 1))
