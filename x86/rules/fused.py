"""Combines for the instructions of XOP and FMA that do the work of several."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from dag import ops
from dag.analysis.pattern_match import (
    both_ways,
    constant_lanes,
    inverted,
    is_sole_use,
    without_bitcast,
)
from dag.byte_shuffles import byte_picks
from dag.combines.shuffles import lanes_of, mask_as_shuffle
from dag.graph import Dag
from dag.node import POISON, UNDEF, Node
from dag.reductions import fold_halves
from dag.rules import Rules, Stage
from dag.types import is_power_of_two
from x86 import nodes
from x86.registers import XMM

rules = Rules()
_COPY, _INVERT, _CLEAR, _FILL = 0x00, 0x20, 0x80, 0xA0
_WITH_CONSTANT = (nodes.VPPERM, ops.OR, ops.XOR)


class _Selected(NamedTuple):
    """One byte of a `vpperm`. A byte that is cleared or filled has no source."""

    transform: int
    source: Node | None = None
    byte: int = 0


@cache
def _composed(outer: int, inner: int) -> int | None:
    """The one transform that does what these two do."""
    wanted = [nodes.transform_byte(nodes.transform_byte(x, inner), outer) for x in range(256)]
    for transform in range(0, 256, 32):
        if all(nodes.transform_byte(x, transform) == y for x, y in enumerate(wanted)):
            return transform
    return None


def _selection(node: Node) -> list[_Selected] | None:
    """The node as a `vpperm`."""
    if node.type.size != XMM or not node.type.is_vector or node.op is ops.AND:
        return None
    last = constant_lanes(node.operands[-1].recut(8)) if node.op in _WITH_CONSTANT else None
    if last is None:
        picks = byte_picks(node)
        return (
            None
            if picks is None
            else [
                _Selected(_CLEAR) if isinstance(pick, int) else _Selected(_COPY, *pick)
                for pick in picks
            ]
        )
    sources, values = [without_bitcast(x) for x in node.operands], [x or 0 for x in last]
    if node.op is nodes.VPPERM:
        return [_Selected(x & 0xE0, sources[x >> 4 & 1], x & 15) for x in values]
    if not set(values) <= {0, 255}:
        return None
    transform = _FILL if node.op is ops.OR else _INVERT
    return [_Selected(transform & x, sources[0], byte) for byte, x in enumerate(values)]


def _through(outer: _Selected, inner: dict[Node, list[_Selected]]) -> _Selected | None:
    below = outer._replace(transform=_COPY)
    if outer.source in inner:
        below = inner[outer.source][outer.byte]
    if below.source is not None and below.source.op is ops.CONSTANT:
        value = below.source.constant.value >> 8 * below.byte & 255
        fixed = {0: _CLEAR, 255: _FILL}.get(nodes.transform_byte(value, below.transform))
        below = below if fixed is None else _Selected(fixed)
    transform = _composed(outer.transform, below.transform)
    if transform in (_CLEAR, _FILL):
        return _Selected(transform)
    return None if transform is None else below._replace(transform=transform)


@rules.on(ops.SHUFFLE, *_WITH_CONSTANT, at=Stage.LEGAL)
def form_vpperm(dag: Dag, node: Node) -> Node | None:
    """A shuffle whose bytes are also inverted, reversed or set to ones → one vpperm."""
    outer = _selection(node) if "xop" in dag.features else None
    if outer is None:
        return None
    dying = (without_bitcast(x) for x in node.operands if is_sole_use(x))
    inner = {x: view for x in dying if (view := _selection(x))}
    merged = [selected for each in outer if (selected := _through(each, inner))]
    sources = list(dict.fromkeys(each.source for each in merged if each.source))
    if not inner or len(merged) < 16 or not 1 <= len(sources) <= 2:
        return None
    is_plain = all(each.transform in (_COPY, _CLEAR) for each in merged)
    if is_plain or any(source.type.size != XMM for source in sources):
        return None
    first, second = (dag.freeze(source).recut(8) for source in (sources[0], sources[-1]))
    selectors = (x.transform | x.byte | 16 * (x.source is not sources[0]) for x in merged)
    control = dag.constant(first.type, selectors)
    return dag.apply(nodes.VPPERM, first, second, control).bitcast(node.type)


@rules.on(ops.AND, at=Stage.LEGAL)
def spare_loading_mask(dag: Dag, node: Node) -> Node | None:
    """and x, whole bytes → one shuffle, on the processors with XOP, which are slow to load."""
    return mask_as_shuffle(dag, node) if "xop" in dag.features else None


def _are_complements(a: Node, b: Node) -> bool:
    if a.op is b.op is ops.CONSTANT:
        return bool(a.constant.value ^ b.constant.value == a.type.mask)
    return inverted(b) is a.bitcast(b.type)


@rules.on(ops.OR, ops.XOR, at=Stage.LEGAL)
def form_vpcmov(dag: Dag, node: Node) -> Node | None:
    """(m & x) | (~m & y), and ((x ^ y) & m) ^ y → vpcmov."""
    if "xop" not in dag.features or not node.type.is_vector:
        return None
    for first, second in both_ways(node):
        chosen, other = without_bitcast(first), without_bitcast(second)
        if chosen.op is not ops.AND or not is_sole_use(first):
            continue
        for mask, x in both_ways(chosen):
            arms = []
            if other.op is ops.AND and is_sole_use(second):
                arms = [(x, y) for m, y in both_ways(other) if _are_complements(mask, m)]
            if node.op is ops.XOR and x.op is ops.XOR and is_sole_use(x):
                arms += [(a, b) for a, b in both_ways(x) if without_bitcast(b) is other]
            if arms:
                operands = (value.bitcast(node.type) for value in (mask, *arms[0]))
                return dag.apply(nodes.VPCMOV, *operands)
    return None


def _extended_lanes(node: Node) -> tuple[Node, Node, tuple[int, ...]] | None:
    """The extension, the narrow vector and the mask, for a shuffle and an extension."""
    match node:
        case Node(ops.SHUFFLE, [Node(ops.SIGN_EXTEND | ops.ZERO_EXTEND, [x]) as extension]):
            return extension, x, node.mask
        case Node(ops.SIGN_EXTEND | ops.ZERO_EXTEND, [Node(ops.SHUFFLE, [x]) as shuffle]):
            return node, x, shuffle.mask
    return None


@rules.on(ops.ADD, ops.SUB, at=Stage.INITIAL)
def form_vphadd(dag: Dag, node: Node) -> Node | None:
    """The sum or difference of the extended even and odd lanes of a vector → vphadd or vphsub."""
    if "xop" not in dag.features or node.type.size != XMM:
        return None
    left, right = map(_extended_lanes, node.operands)
    if left is None or right is None or left[0].op is not right[0].op or left[1] is not right[1]:
        return None
    source, is_signed = left[1], left[0].op is ops.SIGN_EXTEND
    if source.type is not node.type.recut(node.type.bits // 2):
        return None
    for lane, pair in enumerate(zip(left[2], right[2])):
        if (sorted(pair) if node.op is ops.ADD else list(pair)) != [2 * lane, 2 * lane + 1]:
            return None
    if node.op is ops.SUB and not is_signed:
        return None
    op = nodes.VPHSUB if node.op is ops.SUB else nodes.VPHADD if is_signed else nodes.VPHADDU
    return dag.node(op, node.type, source) if dag.machine.has(op, node.type) else None


@rules.on(ops.VECREDUCE, at=Stage.INITIAL)
def reduce_with_vphadd(dag: Dag, node: Node) -> Node | None:
    """The sum of narrow lanes, or of their extensions → that of the two halves of a vphadd."""
    [x], op = node.operands, nodes.VPHADDU
    if "xop" not in dag.features or node.reduction is not ops.ADD or node.type.bits > 64:
        return None
    if x.op in (ops.SIGN_EXTEND, ops.ZERO_EXTEND):
        [x], op = x.operands, nodes.VPHADD if x.op is ops.SIGN_EXTEND else op
    elif x.op in (ops.MUL, ops.ABDU):
        return None
    elif is_power_of_two(x.type.lanes):
        x, _ = fold_halves(x, lambda a, b: a + b, XMM // x.type.bits or 1)
    if x.type.size not in (64, XMM) or x.type.bits not in (8, 16, 32):
        return None
    if x.type.size == 64:
        whole = dag.subvector(dag.freeze(x), 0, 2 * x.type.lanes)
        return dag.resize(dag.extract(dag.node(op, whole.type.recut(64), whole), 0), node.type.bits)
    sums = dag.node(op, x.type.recut(64), x)
    return dag.resize(dag.node(ops.VECREDUCE, sums.type.scalar, sums, attr=ops.ADD), node.type.bits)


@rules.on(*nodes.FUSED, at=Stage.TYPED)
def fuse_negation(dag: Dag, node: Node) -> Node | None:
    """fma -x, y, z → vfnmadd; fma x, y, -z → vfmsub; and so on."""
    place, operands = nodes.FUSED.index(node.op), list(node.operands)
    for index, bit in ((0, 2), (1, 2), (2, 1)) if node.op.is_lanewise else ((2, 1),):
        if operands[index].op is ops.FNEG:
            place, operands[index] = place ^ bit, operands[index].operands[0]
    return dag.apply(nodes.FUSED[place], *operands)


@rules.on(ops.SHUFFLE, at=Stage.TYPED)
def form_fmaddsub(dag: Dag, node: Node) -> Node | None:
    """The even lanes of vfmsub with the odd lanes of fma → vfmaddsub, or the other way round."""
    if len(node.operands) != 2 or {x.op for x in node.operands} != {ops.FMA, nodes.FMSUB}:
        return None
    for even, odd in both_ways(node):
        (x, y, z), same = even.operands, odd.operands
        if same not in ((x, y, z), (y, x, z)) or odd.type is not node.type:
            return None
        if all(p in (((even, odd)[i % 2], i), UNDEF, POISON) for i, p in enumerate(lanes_of(node))):
            op = nodes.FMADDSUB if odd.op is ops.FMA else nodes.FMSUBADD
            return dag.apply(op, *map(dag.freeze, same))
    return None
