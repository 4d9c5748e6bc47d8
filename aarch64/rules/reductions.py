"""Operations across the lanes of a vector."""

from __future__ import annotations

from aarch64 import nodes
from aarch64.registers import D_BITS, Q_BITS, VECTOR_SIZES
from aarch64.rules.widening import EXTENSIONS
from dag import ops
from dag.analysis.pattern_match import is_sole_use, splat_value
from dag.analysis.value_tracking import is_mask
from dag.combines.across_lanes import mask_of_parity, mask_size
from dag.combines.shuffles import lanes_of
from dag.combines.widths import extend_after
from dag.graph import Dag
from dag.node import POISON, UNDEF, Node, Op
from dag.reductions import fold_halves
from dag.rules import Rules, Stage
from dag.types import i32, is_power_of_two, next_power_of_two, ones

rules = Rules()


def across(op: Op, vector: Node) -> Node:
    """Of whole registers. The result is in lane 0."""
    dag, each = vector.dag, Q_BITS // vector.type.bits
    vector, _ = fold_halves(vector, lambda a, b: dag.apply(op, a, b), each)
    return dag.node(nodes.ACROSS[op], vector.type.with_size(D_BITS), vector)


def _first_lane(vector: Node, bits: int = 32) -> Node:
    """Zero-extended, as legal scalars are."""
    lane = vector.dag.node(ops.EXTRACT, i32.with_bits(max(32, vector.type.bits)), vector, attr=0)
    return vector.dag.resize(lane, bits)


def add_pairs(vector: Node, is_signed: bool = False) -> Node:
    return vector.dag.node(nodes.ADDLP[is_signed], vector.type.recut(2 * vector.type.bits), vector)


def _padded(vector: Node, op: Op, lanes: int) -> Node:
    """With more lanes, which do not change the result."""
    dag, count = vector.dag, vector.type.lanes
    if op not in (ops.ADD, ops.FADD):
        return dag.permute([vector], (i if i < count else i % count for i in range(lanes)))
    nothing = dag.constant(vector.type, vector.type.sign_bit * vector.type.is_float)
    return dag.permute([vector, nothing], (min(i, count) for i in range(lanes)))


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def sum_before_extending(dag: Dag, node: Node) -> Node | None:
    """A sum of extended lanes → uaddlv; of several registers, → uaddlp on each first."""
    [wide] = node.operands
    wide = extend_after(wide) or wide
    if node.reduction is not ops.ADD or wide.op not in EXTENSIONS:
        return None
    [x], is_signed = wide.operands, wide.op is ops.SIGN_EXTEND
    bits, lanes = x.type.bits, x.type.lanes
    if bits not in (8, 16, 32) or x.type.size % D_BITS or not 2 < lanes <= 1 << bits:
        return None
    if x.type.size in VECTOR_SIZES:
        total = dag.extract(
            dag.node(nodes.ADDLV[is_signed], x.type.recut(2 * bits).with_size(D_BITS), x), 0
        )
        return dag.resize(total, node.type.bits, wide.op)
    each = (Q_BITS if x.type.size % Q_BITS == 0 else D_BITS) // bits
    first, *rest = (add_pairs(dag.subvector(x, i, each), is_signed) for i in range(0, lanes, each))
    return dag.rebuild(node, [dag.resize(sum(rest, first), node.type.bits, wide.op)])


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def reduce_across_lanes(dag: Dag, node: Node) -> Node | None:
    """A sum or an extreme of the lanes → addv, umaxv and their kin; and or or of a mask too."""
    [x], op = node.operands, node.reduction
    bits, lanes = x.type.bits, next_power_of_two(x.type.lanes)
    if op in (ops.AND, ops.OR) and is_mask(x):
        op = ops.UMIN if op is ops.AND else ops.UMAX
    if op not in nodes.ACROSS or lanes == 1 or bits > 64:
        return None
    if x.type.is_float:
        return dag.extract(across(op, _padded(x, op, lanes)), 0)
    width = max(8, next_power_of_two(bits), D_BITS // lanes)
    if width == 64 and op is not ops.ADD:
        return None
    extension = ops.ANY_EXTEND if op is ops.ADD else EXTENSIONS[op in (ops.SMIN, ops.SMAX)]
    total = across(op, _padded(dag.resize(x, width, extension), op, lanes))
    return dag.resize(dag.extract(total, 0), bits)


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def reduce_logic_as_scalar(dag: Dag, node: Node) -> Node | None:
    """and, or or xor of narrow lanes → in a general register, whose operands shift for free."""
    [x], op, bits = node.operands, node.reduction, node.type.bits
    if op not in ops.LOGIC or bits not in (8, 16) or not is_power_of_two(x.type.lanes):
        return None
    if x.type.size < D_BITS:
        return None
    x, _ = fold_halves(x, lambda a, b: dag.apply(op, a, b), D_BITS // bits)
    word = dag.extract(dag.freeze(x).recut(D_BITS), 0)
    for step in (32, 16, 8)[: 2 + (bits == 8)]:
        word = dag.apply(op, word, word >> step)
    return dag.resize(word, bits)


def _signs(vector: Node) -> Node:
    """A mask of the sign bits, in one register if it can be, with a power of two of lanes."""
    dag, lanes = vector.dag, next_power_of_two(max(2, vector.type.lanes))
    mask = dag.freeze(vector if is_mask(vector) else vector.sra(vector.type.bits - 1))
    bits = max(8, D_BITS // lanes, min(vector.type.bits, Q_BITS // lanes))
    return _padded(dag.resize(mask, bits, ops.SIGN_EXTEND), ops.ADD, lanes)


@rules.on(ops.SETCC, at=Stage.SPLIT)
def test_lanes_across(dag: Dag, node: Node) -> Node | None:
    """Whether any or every bit of a sign mask is set → umaxv or uminv."""
    packed, constant = node.operands
    if packed.op is not ops.SIGN_MASK or node.condition not in ("eq", "ne"):
        return None
    [x], wanted = packed.operands, splat_value(constant)
    if wanted != 0 and (wanted != ones(x.type.lanes) or not is_power_of_two(x.type.lanes)):
        return None
    if x.type.lanes == 1:
        return None
    op, signs = ops.UMIN if wanted else ops.UMAX, _signs(x)
    bit = _first_lane(across(op, signs.recut(min(32, signs.type.bits)))) & 1
    return dag.resize(bit if (node.condition == "eq") == bool(wanted) else bit ^ 1, node.type.bits)


@rules.on(ops.CTPOP, at=Stage.SPLIT)
def count_lanes_across(dag: Dag, node: Node) -> Node | None:
    """The number of bits set in a sign mask → a sum of the lanes."""
    [packed] = node.operands
    if packed.op is not ops.SIGN_MASK:
        return None
    return _first_lane(across(ops.ADD, -_signs(*packed.operands)), node.type.bits)


@rules.on(ops.TRUNCATE, at=Stage.INITIAL)
def parity_by_summing(dag: Dag, node: Node) -> Node | None:
    """The xor of the lanes of a mask → the lowest bit of their sum."""
    mask = mask_of_parity(node)
    if mask is None or mask.op in ops.LOGIC or mask_size(mask) not in VECTOR_SIZES:
        return None
    [x, *_] = mask.operands
    lanes = x if mask.op is ops.TRUNCATE else dag.resize(mask, x.type.bits, ops.SIGN_EXTEND)
    return dag.resize(dag.node(ops.VECREDUCE, lanes.type.scalar, lanes, attr=ops.ADD), 1)


@rules.on(ops.SIGN_MASK, at=Stage.SPLIT)
def sum_sign_bits(dag: Dag, node: Node) -> Node | None:
    """A sign mask → each lane keeps its own bit, and addv or addp gathers them."""
    signs = _signs(*node.operands)
    type_ = signs.type
    weights = signs & dag.constant(type_, (1 << lane % type_.bits for lane in range(type_.lanes)))
    if type_.lanes <= type_.bits:
        return _first_lane(across(ops.ADD, weights), node.type.bits)
    parts = [dag.subvector(weights, start, 16) for start in range(0, type_.lanes, 16)]
    for _ in range(3):
        pairs = zip(parts[::2], parts[1::2] or parts)
        parts = [dag.apply(nodes.PAIRWISE[ops.ADD], *pair) for pair in pairs]
    return _first_lane(parts[0].recut(type_.lanes), node.type.bits)


@rules.on(ops.ADD, ops.FADD, at=Stage.TYPED)
def add_neighbours(dag: Dag, node: Node) -> Node | None:
    """A sum of neighbouring lanes, whether shuffled or extracted → addp."""
    a, b = node.operands
    match a, b:
        case Node(ops.EXTRACT, [vector], i), Node(ops.EXTRACT, [other], j) if vector is other:
            if {i, j} == {0, 1} and vector.type.bits == node.type.bits:
                return dag.extract(across(node.op, dag.subvector(vector, 0, 2)), 0)
    if not (a.op is b.op is ops.SHUFFLE and is_sole_use(a) and is_sole_use(b)):
        return None
    sources = list(dict.fromkeys(a.operands + b.operands))
    type_, sums = sources[0].type, list[int]()
    if len(sources) > 2 or sources[-1].type is not type_ or type_.lanes == 1:
        return None
    for x, y in zip(lanes_of(a), lanes_of(b)):
        if x == y and x in (UNDEF, POISON):
            sums.append(UNDEF)
        elif isinstance(x, int) or y != (x[0], x[1] ^ 1):
            return None
        else:
            sums.append((sources.index(x[0]) * type_.lanes + x[1]) // 2)
    return dag.permute([dag.apply(nodes.PAIRWISE[node.op], sources[0], sources[-1])], sums)
