"""For the long vectors and the conversions that a loop vectoriser writes."""

from __future__ import annotations

from dag import floats, ops
from dag.analysis.pattern_match import both_ways, is_plain_load
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from x86.registers import YMM, byte_size, integer_size

rules = Rules()


@rules.on(ops.ZERO_EXTEND, ops.SIGN_EXTEND, ops.ANY_EXTEND, at=Stage.SPLIT)
def extend_each_part_from_memory(dag: Dag, node: Node) -> Node | None:
    """ext (load p) that fills several registers → an extending load for each."""
    [load] = node.operands
    size = byte_size(dag.features) if node.type.bits == 16 else integer_size(dag.features)
    if not is_plain_load(load) or "sse4.1" not in dag.features or not load.type.is_vector:
        return None
    if node.type.size <= size or node.type.size % size or load.access.bytes != load.type.bytes:
        return None
    part = load.type.with_lanes(size // node.type.bits)
    starts = range(0, load.type.bytes, part.bytes)
    loads = (dag.load_part(load, part, start, part.bytes) for start in starts)
    return dag.concat(*(dag.resize(each, node.type.bits, node.op) for each in loads))


@rules.on(ops.ZERO_EXTEND, ops.SIGN_EXTEND, at=Stage.SPLIT)
def extend_strided_lanes_in_place(dag: Dag, node: Node) -> Node | None:
    """ext (every second or fourth lane of x) → shifts of x, seen with wider lanes."""
    [lanes] = node.operands
    if lanes.op is not ops.SHUFFLE or len(lanes.operands) > 1 or lanes.type.lanes < 4:
        return None
    first, stride, bits = lanes.mask[0], lanes.mask[1] - lanes.mask[0], lanes.type.bits
    if stride not in (2, 4) or not 16 <= stride * bits <= min(32, node.type.bits) or first < 0:
        return None
    start, place = first - first % stride, first % stride
    if lanes.mask != tuple(range(first, first + stride * lanes.type.lanes, stride)):
        return None
    whole = dag.subvector(lanes.operands[0], start, stride * lanes.type.lanes)
    wide = dag.freeze(whole).recut(stride * bits)
    if node.op is ops.ZERO_EXTEND:
        return dag.resize(wide >> place * bits & lanes.type.lane_mask, node.type.bits)
    on_top = wide << (stride - 1 - place) * bits
    return dag.resize(on_top.sra((stride - 1) * bits), node.type.bits, ops.SIGN_EXTEND)


@rules.on(ops.SINT_TO_FP, at=Stage.LOWER)
def convert_quadwords_by_halves(dag: Dag, node: Node) -> Node | None:
    """sint_to_fp of four i64 → each half placed in the significand of a large double."""
    [x], type_ = node.operands, node.type
    if x.type.bits != 64 or type_.bits != 64 or type_.size < YMM or "avx2" not in dag.features:
        return None
    low = x & 0xFFFF_FFFF | floats.encode(2.0**52, 64)
    # With its sign flipped, the upper half counts from the least number.
    high = x >> 32 ^ floats.encode(2.0**84 + 2.0**63, 64)
    bases = dag.real(type_, -(2.0**84 + 2.0**63 + 2.0**52))
    return dag.apply(ops.FADD, dag.apply(ops.FADD, high.bitcast(type_), bases), low.bitcast(type_))


@rules.on(ops.ADD, at=Stage.INITIAL)
def count_by_subtracting(dag: Dag, node: Node) -> Node | None:
    """x + zext mask → x - sext mask, since a comparison gives all ones."""
    for x, counted in both_ways(node) if node.type.lanes > 1 else ():
        match counted:
            case Node(ops.ZERO_EXTEND, [Node(ops.SETCC | ops.AND | ops.OR) as mask]):
                if mask.type.bits == 1 and dag.has_one_use(counted) and dag.is_in_loop:
                    return x - dag.resize(mask, node.type.bits, ops.SIGN_EXTEND)
    return None
