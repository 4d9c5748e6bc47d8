"""Shuffle combining: chains of byte-moving nodes collapse into one mask, if that costs no more."""

from __future__ import annotations

from collections.abc import Iterator

from dag import ops
from dag.analysis.pattern_match import (
    constant_lanes,
    inverted,
    is_sole_use,
    splat_lane,
    without_bitcast,
)
from dag.analysis.value_tracking import is_never_poison
from dag.byte_shuffles import (
    byte_picks,
    is_cheaper,
    node_cost,
    picks_cost,
    shuffle_bytes,
    sources_of,
    zero_bytes,
)
from dag.graph import Dag, Lane
from dag.machine import INSTRUCTION
from dag.node import UNDEF, ZERO, Node
from dag.rules import Rules, Stage

rules = Rules()
_CHAIN_DEPTH = 4
_KEEP_ZERO = (ops.ADD, ops.SUB, ops.MUL, *ops.LOGIC)
_KEEP_UNDEF = (*_KEEP_ZERO, ops.FADD, ops.FSUB, ops.FMUL)
"""Not every value is a possible result of other operations on undef."""


def lanes_of(shuffle: Node) -> list[Lane]:
    every = [(source, lane) for source in shuffle.operands for lane in range(source.type.lanes)]
    return [every[index] if index >= 0 else index for index in shuffle.mask]


def steered_by_constant(dag: Dag, node: Node) -> Node | None:
    """pshufb, tbl and their kin, with a constant control → a shuffle."""
    picks = byte_picks(node)
    return None if picks is None else shuffle_bytes(dag, node.type, picks)


def _look_through(picks: list[Lane], inner: dict[Node, list[Lane]]) -> list[Lane]:
    return [p if isinstance(p, int) or p[0] not in inner else inner[p[0]][p[1]] for p in picks]


def _only_regroups(shuffle: Node) -> bool:
    """Whether it joins or cuts vectors, and leaves their lanes in order."""
    offsets = {index - position for position, index in enumerate(shuffle.mask) if index >= 0}
    return len(offsets) <= 1 and ZERO not in shuffle.mask


@rules.on(ops.SHUFFLE)
def shuffle_of_constants(dag: Dag, node: Node) -> Node | None:
    """Constant operands → zeros in the mask, or one constant with each lane in its final place."""
    if not any(source.op is ops.CONSTANT for source in node.operands):
        return None
    lanes = lanes_of(node)
    fixed = [not isinstance(lane, int) and lane[0].op is ops.CONSTANT for lane in lanes]
    constant = dag.shuffle(
        node.type, [lane if is_fixed else UNDEF for lane, is_fixed in zip(lanes, fixed)]
    )
    is_zero = not any(constant_lanes(constant) or ())
    if not is_zero and ZERO in lanes:
        fixed = [is_fixed or lane == ZERO for lane, is_fixed in zip(lanes, fixed)]
        constant = dag.shuffle(node.type, [x if f else UNDEF for x, f in zip(lanes, fixed)])
    for index, is_fixed in enumerate(fixed):
        if is_fixed:
            lanes[index] = ZERO if is_zero else (constant, index)
    return dag.shuffle(node.type, lanes)


@rules.on(ops.SHUFFLE, at=Stage.EARLY)
def shuffle_of_shuffle(dag: Dag, node: Node) -> Node | None:
    """Two shuffles → one, if the first has no other user and that is no dearer."""
    inner = {
        source: lanes_of(source)
        for source in node.operands
        if source.op is ops.SHUFFLE and (dag.has_one_use(source) or _only_regroups(source))
    }
    if not inner:
        return None
    merged = _look_through(lanes_of(node), inner)
    variables = [source for source in sources_of(merged) if source.op is not ops.CONSTANT]
    if len(variables) > 2 and not _only_regroups(node) and not all(map(_only_regroups, inner)):
        return None
    result = dag.shuffle(node.type, merged)
    return None if _is_dearer(result, [node, *inner]) else result


def _is_dearer(merged: Node, chain: list[Node]) -> bool:
    """Costs are known only for vectors that each fill a register."""
    dag, picks = merged.dag, byte_picks(merged)
    values = (value for shuffle in (merged, *chain) for value in (shuffle, *shuffle.operands))
    if picks is None or not all(dag.machine.is_legal_type(value.type) for value in values):
        return False
    limit = sum(picks_cost(dag, byte_picks(shuffle) or []) for shuffle in chain)
    return picks_cost(dag, picks, limit) > limit


def _merges(dag: Dag, node: Node, picks: list[Lane]) -> Iterator[tuple[list[Lane], int]]:
    """Ways to look through the chain below, each with the cost of the nodes that then die."""
    saved = 0
    dying = {without_bitcast(operand): is_sole_use(operand) for operand in node.operands}
    for depth in range(_CHAIN_DEPTH):
        inner = {source: view for source in sources_of(picks) if (view := byte_picks(source))}
        remaining = sources_of(_look_through(picks, inner))
        inner = {x: view for x, view in inner.items() if x not in remaining or x.op.moves is None}
        if not inner:
            return
        savings = {x: node_cost(x, view) if dying.get(x) else 0 for x, view in inner.items()}
        if depth == 0 and len(inner) > 1:
            for source, view in inner.items():
                yield _look_through(picks, {source: view}), savings[source]
        picks, saved = _look_through(picks, inner), saved + sum(savings.values())
        yield picks, saved
        users = [
            without_bitcast(x) for source in inner if dying.get(source) for x in source.operands
        ]
        dying = {source: users.count(source) >= dag.uses.get(source, 1) for source in users}


@rules.on(at=Stage.LATE)
def combine_shuffle_chain(dag: Dag, node: Node) -> Node | None:
    """A chain of shuffles, masks, byte shifts and packs → one shuffle, if that is no dearer."""
    picks = byte_picks(node)
    if picks is None or node in sources_of(picks):
        return None
    best, limit = None, None
    for merged, saved in _merges(dag, node, picks):
        if limit is None:
            # Only a gain turns another node into a shuffle, or lowering might turn it back.
            limit = node_cost(node, picks) - (node.op is not ops.SHUFFLE)
        if (cost := picks_cost(dag, merged, limit + saved) - saved) <= limit:
            best, limit = merged, cost
    return None if best is None else shuffle_bytes(dag, node.type, best)


@rules.on(ops.SHUFFLE, at=Stage.LATE)
def shuffle_of_known_zero(dag: Dag, node: Node) -> Node | None:
    """Picking a byte that is known to be zero → a zero in the mask, where that pays."""
    picks = byte_picks(node) or []
    zero = {source: zero_bytes(source) for source in sources_of(picks)}
    zeroed = [ZERO if not isinstance(p, int) and zero[p[0]][p[1]] else p for p in picks]
    if zeroed == picks:
        return None
    drops_source = len(sources_of(zeroed)) < len(zero)
    # A constant that stays would take the zeros back.
    keeps_constant = any(source.op is ops.CONSTANT for source in sources_of(zeroed))
    if drops_source or (not keeps_constant and is_cheaper(dag, zeroed, picks)):
        return shuffle_bytes(dag, node.type, zeroed)
    return None


def _zeros_from_source(dag: Dag, node: Node, heeds_poison: bool) -> Node | None:
    if ZERO not in node.mask:
        return None
    picks = byte_picks(node) or []
    for source in sources_of(picks):
        usable = [
            zero and (not heeds_poison or is_never_poison(source, 255 << 8 * byte))
            for byte, zero in enumerate(zero_bytes(source))
        ] + [False] * len(picks)
        kept = [(source, i) if pick == ZERO and usable[i] else pick for i, pick in enumerate(picks)]
        if kept != picks and is_cheaper(dag, kept, picks):
            return shuffle_bytes(dag, node.type, kept)
    return None


@rules.on(ops.SHUFFLE, at=Stage.LATE)
def blend_zero_never_poison(dag: Dag, node: Node) -> Node | None:
    """A blend with zero goes, if those lanes are known to be zero and are never poison."""
    return _zeros_from_source(dag, node, heeds_poison=True)


@rules.on(ops.SHUFFLE, at=Stage.LATE, sound=False)
def blend_zero_known_bits(dag: Dag, node: Node) -> Node | None:
    """A blend with zero goes, if those lanes are known to be zero. Wrong where they are poison."""
    return _zeros_from_source(dag, node, heeds_poison=False)


@rules.on(ops.SHUFFLE, at=Stage.LEGAL)
def clear_with_same_mask(dag: Dag, node: Node) -> Node | None:
    """A shuffle that only clears bytes of (and x, c) → and x, with less in c."""
    match without_bitcast(node.operands[0]):
        case Node(ops.AND, [x, Node(ops.CONSTANT) as constant]) as masked:
            if masked.type.size != node.type.size or not is_sole_use(node.operands[0]):
                return None
            picks = byte_picks(node) or []
            if ZERO in picks and all(p in (ZERO, UNDEF, (masked, i)) for i, p in enumerate(picks)):
                kept = dag.constant(
                    masked.type.recut(8), (-(not isinstance(p, int)) for p in picks)
                )
                less = dag.freeze(constant) & kept.bitcast(x.type)
                return (dag.freeze(x) & less).bitcast(node.type)
    return None


@rules.on(ops.SHUFFLE, at=Stage.LATE)
def shuffle_of_splat(dag: Dag, node: Node) -> Node | None:
    """Any lane of a splat will do, so take the one that is in place already."""
    splats = [
        x for x in node.operands if x.op is ops.SHUFFLE and splat_lane(x) and min(x.mask) >= 0
    ]
    if not splats:
        return None
    lanes = [
        (lane[0], index % lane[0].type.lanes)
        if not isinstance(lane, int) and lane[0] in splats
        else lane
        for index, lane in enumerate(lanes_of(node))
    ]
    result = dag.shuffle(node.type, lanes)
    if result.op is not ops.SHUFFLE or result in splats:
        return result
    return result if is_cheaper(dag, byte_picks(result) or [], byte_picks(node) or []) else None


@rules.on(at=Stage.INITIAL | Stage.TYPED)
def operate_before_shuffling(dag: Dag, node: Node) -> Node | None:
    """(shuffle x) op (shuffle y) → shuffle (x op y), for one mask on both sides."""
    if len(node.operands) != 2 or not node.op.is_lanewise or node.op in ops.DIVISIONS:
        return None
    a, b = node.operands
    if not (a.op is b.op is ops.SHUFFLE and a.mask == b.mask and a.type is b.type is node.type):
        return None
    pairs = list(zip(a.operands, b.operands))
    if len(a.operands) != len(b.operands) or any(x.type is not a.type for x in sum(pairs, ())):
        return None
    # Logic on a source that both share takes no instruction.
    if sum(x is not y or node.op not in ops.LOGIC for x, y in pairs) != 1:
        return None
    if (
        ZERO in a.mask
        and node.op not in _KEEP_ZERO
        or UNDEF in a.mask
        and node.op not in _KEEP_UNDEF
    ):
        return None
    if not (dag.has_one_use(a) and dag.has_one_use(b)):
        return None
    return dag.rebuild(a, [dag.rebuild(node, pair) for pair in pairs])


@rules.on(ops.SHUFFLE, at=Stage.PROMOTED | Stage.TYPED)
def shuffle_before_operating(dag: Dag, node: Node) -> Node | None:
    """shuffle (a op b), (c op d) → (shuffle a, c) op (shuffle b, d), if that is cheaper."""
    op = node.operands[0].op
    if op not in _KEEP_UNDEF or ZERO in node.mask or not dag.machine.is_legal_type(node.type):
        return None
    if not all(x.op is op and x.type is node.type and dag.has_one_use(x) for x in node.operands):
        return None
    inner = {
        x: lanes_of(x)
        for source in node.operands
        for x in source.operands
        if x.op is ops.SHUFFLE and dag.has_one_use(x)
    }
    if not all(dag.machine.is_legal_type(x.type) for shuffle in inner for x in shuffle.operands):
        return None
    if not inner and len(node.operands) == 1:
        return None
    sides = []
    for side in (0, 1):
        lanes = [x if isinstance(x, int) else (x[0].operands[side], x[1]) for x in lanes_of(node)]
        sides.append(dag.shuffle(node.type, _look_through(lanes, inner)))
    old = sum(picks_cost(dag, byte_picks(x) or []) for x in (node, *inner))
    limit = old + INSTRUCTION * (len(node.operands) - 1) - INSTRUCTION // 2
    for shuffle in (x for x in sides if x.op is ops.SHUFFLE):
        limit -= picks_cost(dag, byte_picks(shuffle) or [], max(0, limit))
    return dag.apply(op, *sides) if limit >= 0 else None


def mask_as_shuffle(dag: Dag, node: Node) -> Node | None:
    """and x, whole bytes → a shuffle with zeros, if that is one instruction and no constant."""
    picks = byte_picks(node) if inverted(node.operands[0]) is None else None
    if picks is None or picks_cost(dag, picks, INSTRUCTION + 1) > INSTRUCTION + 1:
        return None
    return shuffle_bytes(dag, node.type, picks)
