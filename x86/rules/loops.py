"""For the long vectors and the conversions that a loop vectoriser writes."""

from __future__ import annotations

from collections import Counter
from itertools import islice

from dag import floats, ops
from dag.analysis.pattern_match import both_ways, is_plain_load
from dag.combines.shuffles import lanes_of
from dag.graph import Dag
from dag.node import ZERO, Node, postorder
from dag.rules import Rules, Stage
from isel.legalize.shuffles import lower_shuffle
from x86 import nodes
from x86.registers import XMM, YMM, byte_size, integer_size

rules = Rules()
_STEPS = 64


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
    if node.op is ops.SIGN_EXTEND and stride * lanes.type.size <= XMM and "sse4.1" in dag.features:
        return None  # Two shuffles do it, and more ports take those.
    whole = dag.subvector(lanes.operands[0], start, stride * lanes.type.lanes)
    wide = dag.freeze(whole).recut(stride * bits)
    if node.op is ops.ZERO_EXTEND:
        return dag.resize(wide >> place * bits & lanes.type.lane_mask, node.type.bits)
    on_top = wide << (stride - 1 - place) * bits
    return dag.resize(on_top.sra((stride - 1) * bits), node.type.bits, ops.SIGN_EXTEND)


@rules.on(ops.MUL, at=Stage.SPLIT)
def multiply_extended_words(dag: Dag, node: Node) -> Node | None:
    """sext x * sext y → pmaddwd (zext x), (zext y), for words. It reads them as signed."""
    if node.type.bits != 32 or node.type.lanes < 4 or "sse4.1" not in dag.features:
        return None
    for factor in node.operands:
        if factor.op is not ops.SIGN_EXTEND or factor.operands[0].type.bits != 16:
            return None
        if dag.uses.get(factor, 1) > node.operands.count(factor):
            return None
    words = (dag.resize(factor.operands[0], 32).recut(16) for factor in node.operands)
    return dag.node(nodes.VPMADDWD, node.type, *words)


def _is_splat(node: Node) -> bool:
    """With no undef among its lanes, so that their order is of no account."""
    if node.op is ops.CONSTANT:
        return node is node.dag.constant(node.type, node.constant.value)
    return node.op is ops.SHUFFLE and len(set(node.mask)) == 1


def _with_quarters_exchanged(vector: Node) -> Node:
    """The second and the third."""
    quarter = vector.type.lanes // 4
    lanes = (part * quarter + lane for part in (0, 2, 1, 3) for lane in range(quarter))
    return vector.dag.permute([vector], lanes)


@rules.on(ops.TRUNCATE, ops.TRUNCATE_SSAT_U, ops.TRUNCATE_SSAT_S, at=Stage.SPLIT)
def widen_within_halves(dag: Dag, node: Node) -> Node | None:
    """trunc (arithmetic on zext) → the same in the order of lanes that unpacks and packs have."""
    [wide], type_ = node.operands, node.type
    if type_.size != YMM or integer_size(dag.features) != YMM or "avx512f" in dag.features:
        return None
    if wide.type.bits != 2 * type_.bits or type_.bits > 16:
        return None
    steps = list(islice(postorder(wide, lambda x: x.type is not wide.type or _is_splat(x)), _STEPS))
    uses = Counter(x for step in (*steps, node) for x in step.operands)
    made: dict[Node, Node] = {}
    for step in steps:
        if not step.op.is_lanewise or uses[step] < dag.uses.get(step, 1):
            return None
        source = step.operands[0]
        # A shuffle of the source would get dearer, and this rule's own result has one.
        if step.op is ops.ZERO_EXTEND and source.type is type_ and source.op is not ops.SHUFFLE:
            made[step] = dag.rebuild(step, [_with_quarters_exchanged(source)])
        elif all(x.type is wide.type for x in step.operands):
            made[step] = dag.rebuild(step, [made.get(x, x) for x in step.operands])
        else:
            return None
    if wide not in made or all(step.op is not ops.ZERO_EXTEND for step in steps):
        return None
    return _with_quarters_exchanged(dag.rebuild(node, [made[wide]]))


@rules.on(ops.SINT_TO_FP, ops.UINT_TO_FP, at=Stage.INITIAL)
def convert_mask_by_selecting(dag: Dag, node: Node) -> Node | None:
    """uint_to_fp (a comparison) → select of 1.0 and 0.0, which is one `and`."""
    [x], is_unsigned = node.operands, node.op is ops.UINT_TO_FP
    if x.op is ops.ZERO_EXTEND:
        [x], is_unsigned = x.operands, True
    if x.op is not ops.SETCC or x.type.bits != 1 or not is_unsigned:
        return None
    if x.operands[0].type is not node.type:
        return None
    return dag.select(x, dag.real(node.type, 1), dag.real(node.type, 0))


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


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def fetch_odd_lanes_with_pshufd(dag: Dag, node: Node) -> Node | None:
    """Moving odd dwords down, in a loop → pshufd, since a shift takes the multiplier's port."""
    if not dag.is_in_loop or node.type.bits != 32 or ZERO in node.mask:
        return None
    lanes = lanes_of(node)
    picks = [(i, *pick) for i, pick in enumerate(lanes) if not isinstance(pick, int)]
    moved = {source for i, source, lane in picks if lane != i}
    if len(moved) != 1 or (source := moved.pop()).type is not node.type:
        return None
    if any(lane != i | 1 for i, each, lane in picks if each is source):
        return None
    doubled = dag.permute([source], (i | 1 for i in range(node.type.lanes)))
    odd = lower_shuffle(dag, doubled) or doubled
    for i, each, _ in picks:
        lanes[i] = odd if each is source else each, i
    blend = dag.shuffle(node.type, lanes)
    return (lower_shuffle(dag, blend) if blend.op is ops.SHUFFLE else None) or blend
