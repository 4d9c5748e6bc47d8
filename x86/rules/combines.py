"""Combines that make or simplify x86's own nodes."""

from __future__ import annotations

from dag import conditions, ops
from dag.analysis.pattern_match import (
    both_ways,
    inverted,
    is_plain_load,
    is_sole_use,
    is_zero,
    signed_splat,
    without_bitcast,
)
from dag.byte_shuffles import byte_picks, is_cheaper, picks_cost, shuffle_bytes, sources_of
from dag.combines.shuffles import lanes_of, steered_by_constant
from dag.graph import Dag, Lane
from dag.machine import INSTRUCTION
from dag.node import POISON, UNDEF, ZERO, Node
from dag.rules import Rules, Stage
from dag.types import f32, f64, i32
from isel.shuffles.masks import in_units
from x86 import nodes
from x86.evex import has_mask_for
from x86.registers import YMM

rules = Rules()
_HORIZONTAL = {
    ops.ADD: nodes.HADD,
    ops.SUB: nodes.HSUB,
    ops.FADD: nodes.FHADD,
    ops.FSUB: nodes.FHSUB,
}
_HORIZONTAL |= {ops.SADDSAT: nodes.HADDS, ops.SSUBSAT: nodes.HSUBS}


@rules.on(ops.SELECT, ops.VSELECT, at=Stage.PROMOTED)
def form_float_min_max(dag: Dag, node: Node) -> Node | None:
    """select (x < y), x, y → minps x, y, which treats NaN and zeros just so."""
    compare, a, b = node.operands
    if compare.op is not ops.SETCC or not node.type.is_float:
        return None
    condition = compare.condition
    if condition in ("uge", "ule"):
        condition, a, b = conditions.inverted(condition, True), b, a
    if compare.operands == (b, a):
        condition = conditions.swapped(condition)
    elif compare.operands != (a, b):
        return None
    op = {"olt": nodes.FMIN, "ogt": nodes.FMAX}.get(condition)
    return None if op is None else dag.apply(op, a, b)


@rules.on(ops.VSELECT, at=Stage.TYPED)
def select_on_cheaper_compare(dag: Dag, node: Node) -> Node | None:
    """vselect (x != y), a, b → vselect (x == y), b, a, and likewise for all that need a not."""
    match node.operands:
        case [Node(ops.SETCC, [x, y]) as compare, a, b] if not x.type.is_float:
            if has_mask_for(x.type, dag.features) or not dag.has_one_use(compare):
                return None
            has_minimum = dag.machine.has(ops.UMIN, x.type) or dag.machine.has(ops.USUBSAT, x.type)
            dearer = ("ne", "sle", "sge", *(("ult", "ugt") if has_minimum else ("ule", "uge")))
            is_dearer = compare.condition in dearer
            if "xop" in dag.features:
                # It has every condition, but vpcmov reads only its second arm from memory.
                is_dearer = a.op is ops.CONSTANT is not b.op
            if is_dearer:
                opposite = conditions.inverted(compare.condition, False)
                return dag.select(dag.compare(opposite, x, y), b, a)
    return None


@rules.on(nodes.BLENDV)
def blend_on_inverted(dag: Dag, node: Node) -> Node | None:
    """blendv (not m), x, y → blendv m, y, x; with a constant mask, → a shuffle."""
    mask, a, b = node.operands
    if mask.op is ops.CONSTANT:
        signs = mask.type.split(mask.constant.value)
        return dag.shuffle(
            node.type, [(a if s & mask.type.sign_bit else b, i) for i, s in enumerate(signs)]
        )
    opposite = inverted(mask)
    return opposite and dag.rebuild(node, [opposite, b, a])


@rules.on(ops.SETCC, at=Stage.DEMANDED)
def sign_test_for_sign_only(dag: Dag, node: Node, demanded: int) -> Node | None:
    """x < 0 → x, where only the sign of the result is read."""
    x, y = node.operands
    if (
        x.type is not node.type
        or not x.type.is_vector
        or demanded & ~x.type.repeat(x.type.sign_bit)
    ):
        return None
    return (
        x
        if node.condition == "slt" and is_zero(y)
        else ~x
        if (node.condition, signed_splat(y)) == ("sgt", -1)
        else None
    )


@rules.on(ops.SIGN_MASK, at=Stage.LEGAL)
def sign_mask_of_inverted(dag: Dag, node: Node) -> Node | None:
    """The sign mask of (not x) → that of x, inverted in a general register."""
    [vector] = node.operands
    opposite = inverted(vector) if is_sole_use(vector) else None
    return opposite and dag.rebuild(node, [opposite]) ^ (1 << vector.type.lanes) - 1


@rules.on(ops.XOR, at=Stage.TYPED)
def invert_setcc(dag: Dag, node: Node) -> Node | None:
    """setcc ^ 1 → setcc of the opposite condition."""
    x, y = node.operands
    if x.op not in (nodes.SETCC, nodes.SETCC_BYTE) or signed_splat(y) != 1:
        return None
    return dag.node(x.op, x.type, *x.operands, attr=nodes.OPPOSITES[x.condition])


@rules.on(nodes.SETCC, at=Stage.DEMANDED)
def setcc_without_extension(dag: Dag, node: Node, demanded: int) -> Node | None:
    """setcc needs no movzx after it, if only its low byte is read."""
    return (
        None
        if demanded >> 8
        else dag.node(nodes.SETCC_BYTE, i32, *node.operands, attr=node.condition)
    )


@rules.on(nodes.SETCC, at=Stage.UNLOWERED)
def ptest_of_inverted(dag: Dag, node: Node) -> Node | None:
    """ptest (not x), y → ptest x, y, which answers in the other flag."""
    [flags] = node.operands
    if flags.op not in (nodes.PTEST, nodes.TESTP):
        return None
    for x, y in both_ways(flags)[: 1 + (node.condition in ("e", "ne"))]:
        if opposite := inverted(x):
            condition = {"e": "b", "b": "e", "ne": "ae", "ae": "ne"}.get(
                node.condition, node.condition
            )
            return dag.node(node.op, node.type, dag.rebuild(flags, [opposite, y]), attr=condition)
    return None


rules.on(*nodes.STEERED, at=Stage.UNLOWERED)(steered_by_constant)


def _neighbour_if_undef(lane: Lane, other: Lane) -> Lane:
    return (other[0], other[1] ^ 1) if lane == UNDEF and not isinstance(other, int) else lane


@rules.on(*_HORIZONTAL, at=Stage.TYPED)
def form_horizontal(dag: Dag, node: Node) -> Node | None:
    """An operation on the even and the odd lanes of two vectors → haddps or its kin."""
    op, type_ = _HORIZONTAL[node.op], node.type
    if type_.size > YMM:
        return None
    if not all(x.op is ops.SHUFFLE for x in node.operands) or not dag.machine.has(op, type_):
        return None
    pairs: list[Lane] = []
    for a, b in zip(*map(lanes_of, node.operands)):
        if node.op not in (ops.ADD, ops.SUB):
            # Only a sum that wraps is undef if one operand is. With a NaN, it would be a NaN.
            a, b = _neighbour_if_undef(a, b), _neighbour_if_undef(b, a)
        if isinstance(a, int) or isinstance(b, int):
            if ZERO in (a, b):
                return None
            pairs.append(UNDEF)
        elif a[0].type.size < type_.size:
            return None
        elif a[0] is b[0] and a[1] ^ b[1] == 1 and (node.op.commutes or a[1] < b[1]):
            start = a[1] - a[1] % type_.lanes
            pairs.append((dag.subvector(a[0], start, type_.lanes), a[1] - start & ~1))
        else:
            return None
    sources = sources_of(pairs)
    if not 1 <= len(sources) <= 2 or any(source.type is not type_ for source in sources):
        return None
    result = dag.apply(op, sources[0], sources[-1])
    places = {
        (result.operands[i], first): lane
        for lane in range(type_.lanes)
        for i, first in result.sources(lane)
    }
    lanes: list[Lane] = []
    for lane, pair in enumerate(pairs):
        in_place = not isinstance(pair, int) and any(
            (result.operands[i], k) == pair for i, k in result.sources(lane)
        )
        lanes.append(
            pair if isinstance(pair, int) else (result, lane if in_place else places[pair])
        )
    return dag.shuffle(type_, lanes)


@rules.on(ops.SHUFFLE, at=Stage.LATE)
def shuffle_of_horizontal(dag: Dag, node: Node) -> Node | None:
    """A shuffle of packs or horizontal sums → one on just the operands that it needs."""
    first = without_bitcast(node.operands[0])
    if first.op not in nodes.HORIZONTAL:
        return None
    picks = byte_picks(node) or []
    if not all(x.op is first.op and x.type is first.type for x in sources_of(picks)):
        return None
    if not all(map(is_sole_use, node.operands)):
        return None
    feeds = [p if isinstance(p, int) else (p[0].operands[p[1] // 8 % 2], p[1] & ~8) for p in picks]
    operands = sources_of(feeds)
    if len(operands) > 2:
        return None
    for pair in ((operands[0], operands[-1]), (operands[-1], operands[0])):
        result = dag.rebuild(first, pair)
        moved: list[Lane] = [
            feed
            if isinstance(feed, int)
            else (result, feed[1] | (i & 8 if pair[0] is pair[1] else 8 * pair.index(feed[0])))
            for i, feed in enumerate(feeds)
        ]
        if is_cheaper(dag, moved, picks, INSTRUCTION * (len(node.operands) - 1)):
            return shuffle_bytes(dag, node.type, moved)
    return None


@rules.on(ops.SHUFFLE, at=Stage.TYPED)
def form_addsub(dag: Dag, node: Node) -> Node | None:
    """The even lanes of x - y with the odd lanes of x + y → addsubps."""
    if len(node.operands) != 2 or not dag.machine.has(nodes.ADDSUB, node.type):
        return None
    if node.type.size > YMM:
        return None
    difference, total = sorted(node.operands, key=lambda operand: operand.op is ops.FADD)
    if difference.op is not ops.FSUB or total.op is not ops.FADD or total.type is not node.type:
        return None
    alternating = ((total if lane % 2 else difference, lane) for lane in range(node.type.lanes))
    if set(total.operands) == set(difference.operands):
        if all(
            lane in (wanted, UNDEF, POISON) for lane, wanted in zip(lanes_of(node), alternating)
        ):
            return dag.apply(nodes.ADDSUB, *map(dag.freeze, difference.operands))
    return None


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def broadcast_from_memory(dag: Dag, node: Node) -> Node | None:
    """A splat of something loaded → an instruction that loads and repeats it."""
    picks = byte_picks(node) or []
    sources = sources_of(picks)
    if len(sources) != 1 or ZERO in picks or not picks_cost(dag, picks):
        return None
    [load] = sources
    if load.op is ops.SCALAR_TO_ZEROED_VECTOR:
        [load] = load.operands
    if not is_plain_load(load):
        return None
    mask = [UNDEF if isinstance(pick, int) else pick[1] for pick in picks]
    for size, scalar in ((1, i32), (2, i32), (4, f32), (8, f64)):
        units = set(in_units(mask, size) or (0, 1)) - {UNDEF}
        type_ = node.type.recut(8 * size, scalar.is_float)
        if len(units) == 1 and ((offset := size * units.pop()) + size) <= load.access.bytes:
            result = dag.node(nodes.BROADCAST, type_, dag.load_part(load, scalar, offset, size))
            if dag.machine.is_legal(result):
                return result.bitcast(node.type)
    return None
