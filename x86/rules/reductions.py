"""Operations across the lanes of a vector, and whether any or every lane is set."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import is_all_ones, is_zero, splat_value
from dag.analysis.value_tracking import is_mask
from dag.graph import Dag
from dag.node import Node
from dag.reductions import fold_halves, reduce_by_halves
from dag.rules import Rules, Stage
from dag.types import FLAGS, i32, is_power_of_two, ones
from x86 import nodes
from x86.evex import has_mask_for
from x86.registers import XMM, YMM, integer_size

rules = Rules()


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def sum_bytes_with_psadbw(dag: Dag, node: Node) -> Node | None:
    """A sum of bytes, or of their absolute differences → psadbw."""
    [x] = node.operands
    lanes = x.type.lanes
    if (
        node.reduction is not ops.ADD
        or lanes < 4
        or not is_power_of_two(lanes)
        or not 8 <= x.type.bits <= 64
    ):
        return None
    if x.type.bits == 8:
        x, _ = fold_halves(x, lambda a, b: a + b, 8)
    elif x.op is ops.ZERO_EXTEND and x.operands[0].type.bits == 8:
        [x] = x.operands
    else:
        return None
    sides = x.operands if x.op is ops.ABDU else (x, dag.constant(x.type, 0))
    if x.type.lanes == 4:
        sides = tuple(dag.concat(side, dag.constant(x.type, 0)) for side in sides)
    if sides[0].type.lanes == 8:
        sides = tuple(dag.subvector(dag.freeze(side), 0, 16) for side in sides)
    sums = dag.node(nodes.PSADBW, sides[0].type.recut(64), *sides)
    total = (
        dag.extract(sums, 0) if x.type.lanes <= 8 else reduce_by_halves(sums, lambda a, b: a + b)
    )
    return dag.resize(total, node.type.bits)


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def sum_words_with_pmaddwd(dag: Dag, node: Node) -> Node | None:
    """A sum of words, or of their sign extensions → that of pmaddwd with ones."""
    [x] = node.operands
    if x.op is ops.SIGN_EXTEND and x.type.bits == 32:
        [x] = x.operands
    lanes = x.type.lanes
    if (
        node.reduction is not ops.ADD
        or x.type.bits != 16
        or lanes < 4
        or not is_power_of_two(lanes)
    ):
        return None
    if node.type.bits == 16:
        x, _ = fold_halves(x, lambda a, b: a + b, XMM // 16)
    sums = dag.node(nodes.VPMADDWD, x.type.recut(32), x, dag.constant(x.type, 1))
    return dag.resize(dag.node(node.op, i32, sums, attr=ops.ADD), node.type.bits)


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def reduce_with_phminposuw(dag: Dag, node: Node) -> Node | None:
    """The least or greatest of words or bytes → phminposuw, with the order changed to suit it."""
    [x], bits = node.operands, node.type.bits
    sign = node.type.sign_bit
    flip = {ops.UMIN: 0, ops.UMAX: -1, ops.SMIN: sign, ops.SMAX: sign - 1}.get(node.reduction)
    if flip is None or bits not in (8, 16) or "sse4.1" not in dag.features:
        return None
    if x.type.size < XMM or not is_power_of_two(x.type.lanes):
        return None
    x = fold_halves(x, lambda a, b: dag.apply(node.reduction, a, b), XMM // bits)[0] ^ flip
    if bits == 8:
        x = dag.apply(ops.UMIN, x, (x.recut(16) >> 8).recut(8)).recut(16)
    return dag.resize(dag.extract(dag.node(nodes.PHMINPOS, x.type.recut(32), x), 0), bits) ^ flip


@rules.on(ops.VECREDUCE, at=Stage.PROMOTE)
def reduce_mask_by_signs(dag: Dag, node: Node) -> Node | None:
    """and or or across the lanes of a mask → a test of its sign mask."""
    [x] = node.operands
    if (
        node.reduction not in (ops.AND, ops.OR)
        or x.type.lanes > 32
        or x.type.bits > 64
        or not is_mask(x)
    ):
        return None
    signs = dag.node(ops.SIGN_MASK, i32, x)
    test = ("ne", 0) if node.reduction is ops.OR else ("eq", ones(x.type.lanes))
    return dag.resize(dag.mask(test[0], signs, test[1]), node.type.bits, ops.SIGN_EXTEND)


def _disjoint_if(mask: Node, is_all: bool) -> tuple[Node, Node] | None:
    """Two vectors with no bit in common just if every lane of a mask is set, or else none."""
    x = mask.operands[0]
    if mask.op is ops.TRUNCATE:
        return ~x if is_all else x, x.dag.constant(x.type, 1)
    if mask.condition != ("eq" if is_all else "ne"):
        return None
    y = mask.operands[1]
    if is_all_ones(y):
        return ~x, x.dag.constant(x.type, -1)
    return (x.operands[0], x.operands[1]) if is_zero(y) and x.op is ops.AND else (x ^ y, x ^ y)


@rules.on(ops.SETCC, at=Stage.INITIAL)
def form_ptest(dag: Dag, node: Node) -> Node | None:
    """Whether two vectors are equal, or any or every lane is odd → ptest."""
    match node.operands:
        case [Node(ops.BITCAST, [Node(ops.SETCC | ops.TRUNCATE, [x, *_]) as mask]), constant]:
            wanted = splat_value(constant)
        case _:
            return None
    if node.condition not in ("eq", "ne") or node.type.is_vector or mask.type.bits != 1:
        return None
    if wanted not in (0, constant.type.mask) or "sse4.1" not in dag.features:
        return None
    is_legal = (
        dag.machine.is_legal_type(x.type) and XMM <= x.type.size <= YMM and mask.type.is_vector
    )
    if not is_legal or not (sides := _disjoint_if(mask, wanted != 0)):
        return None
    flags = dag.node(nodes.PTEST, FLAGS, *(side.recut(64) for side in sides))
    holds = dag.node(nodes.SETCC, i32, flags, attr="e" if node.condition == "eq" else "ne")
    return dag.resize(holds, node.type.bits)


@rules.on(ops.SETCC, at=Stage.PROMOTED)
def test_words_as_bytes(dag: Dag, node: Node) -> Node | None:
    """Whether any or every word of a mask is set → the same of its bytes, which needs no pack."""
    packed, constant = node.operands
    if packed.op is not ops.SIGN_MASK or node.condition not in ("eq", "ne"):
        return None
    [x], wanted = packed.operands, splat_value(constant)
    if x.type.bits != 16 or x.type.lanes not in (8, 16) or wanted not in (0, ones(x.type.lanes)):
        return None
    if has_mask_for(x.type, dag.features):
        return None
    if not is_mask(x) or not dag.has_one_use(packed) or x.type.size > integer_size(dag.features):
        return None
    every = dag.constant(constant.type, ones(x.type.bytes) if wanted else 0)
    return dag.rebuild(node, [dag.rebuild(packed, [x.recut(8)]), every])
