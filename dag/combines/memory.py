"""Loads and stores: making them narrower, wider or fewer."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import (
    base_and_offset,
    is_plain_load,
    is_sole_use,
    is_undefined,
    is_zero,
    without_bitcast,
)
from dag.byte_shuffles import byte_picks, is_cheaper, picks_cost, shuffle_bytes, sources_of
from dag.graph import Dag, Lane
from dag.machine import INSTRUCTION
from dag.node import UNDEF, ZERO, Node
from dag.rules import Rules, Stage
from dag.types import is_power_of_two, next_power_of_two

rules = Rules()


@rules.on(ops.LOAD, at=Stage.INITIAL)
def load_of_store(dag: Dag, node: Node) -> Node | None:
    """Loading what was just stored → that value, frozen as all that comes from memory is."""
    match node.operands:
        case [Node(ops.STORE, [_, value, to]) as store, address] if to is address:
            is_whole = value.type.size == node.type.size == 8 * node.access.bytes
            if is_whole and node.access.bytes == store.access.bytes and not node.access.volatile:
                return dag.freeze(value).bitcast(node.type)
    return None


@rules.on(ops.STORE, at=Stage.UNLOWERED)
def dead_store(dag: Dag, node: Node) -> Node | None:
    """Storing poison, or what was just loaded from there → nothing."""
    chain, value, address = node.operands
    if node.access.volatile:
        return None
    reloaded = is_plain_load(value) and value.operands == (chain, address)
    if is_undefined(value) or (reloaded and value.access.bytes >= node.access.bytes):
        return chain
    return None


@rules.on(ops.BITCAST, at=Stage.EARLY)
def load_as_used(dag: Dag, node: Node) -> Node | None:
    """bitcast (load p) → a load of the other type."""
    [load] = node.operands
    if is_plain_load(load) and dag.has_one_use(load) and node.type.has_regular_lanes:
        if 8 * load.access.bytes == node.type.size:
            return dag.load_as(load, node.type)
    return None


@rules.on(ops.STORE, at=Stage.EARLY)
def store_as_made(dag: Dag, node: Node) -> Node | None:
    """store (bitcast x) → store x; a scalar floating-point constant is stored as an integer."""
    chain, value, address = node.operands
    if 8 * node.access.bytes != value.type.size:
        return None
    if value.op is ops.BITCAST and value.operands[0].type.has_regular_lanes:
        return dag.store(chain, value.operands[0], address, node.access)
    if value.op is ops.CONSTANT and not value.type.is_vector:
        return dag.store(chain, value.as_integer(), address, node.access)
    return None


@rules.on(ops.EXTRACT, at=Stage.PROMOTED | Stage.TYPED)
def extract_of_load(dag: Dag, node: Node) -> Node | None:
    """Extracting from a loaded vector → loading the lane."""
    load, (width, odd) = without_bitcast(node.operands[0]), divmod(node.operands[0].type.bits, 8)
    if is_plain_load(load) and not odd and (node.immediate + 1) * width <= load.access.bytes:
        return dag.load_part(load, node.type, node.immediate * width, width)
    return None


@rules.on(ops.EXTRACT_AT, at=Stage.INITIAL)
def extract_at_of_load(dag: Dag, node: Node) -> Node | None:
    """Extracting at a variable index from a loaded vector → loading the lane."""
    load, index = node.operands
    type_, width = load.type, load.type.bits // 8
    if not (is_plain_load(load) and dag.has_one_use(load) and type_.has_regular_lanes):
        return None
    if not is_power_of_two(type_.lanes) or load.access.bytes != type_.bytes:
        return None
    chain, address = load.operands
    lane = dag.lane_address(address, index, type_.lanes, width)
    return dag.load(node.type, chain, lane, load.access.part(width, width))


def _placed(loads: list[tuple[int, Node, int]], size: int) -> Node | None:
    """The load that the others continue, given each byte's position, load and offset in it."""
    origins = set()
    for position, load, offset in loads:
        base, start = base_and_offset(load.operands[1])
        origins.add((load.operands[0], base, start + offset - position))
    # With both ends of the range read anyway, all of it lies in the same object.
    if len(origins) != 1 or loads[0][0] != 0 or loads[-1][0] != size - 1:
        return None
    return loads[0][1]


@rules.on(ops.BUILD_VECTOR, at=Stage.TYPED)
def build_vector_of_loads(dag: Dag, node: Node) -> Node | None:
    """Neighbouring scalar loads in neighbouring lanes → one vector load."""
    width, scalars = node.type.bits // 8, node.operands
    lanes = [i for i, x in enumerate(scalars) if is_plain_load(x) and x.access.bytes >= width]
    while lanes and not is_power_of_two(lanes[-1] + 1):
        lanes.pop()
    size = (lanes[-1] + 1) * width if lanes else 0
    bytes_ = [(i * width + byte, scalars[i], byte) for i in lanes for byte in range(width)]
    if size < 4 or (len(lanes) == 1 and size > width) or not (first := _placed(bytes_, size)):
        return None
    if len(lanes) == 1 and not (dag.has_one_use(first) and all(map(is_zero, scalars[1:]))):
        return None
    loaded = dag.load_part(first, dag.vector_holding(node.type, 8 * size), 0, size)
    rest = dag.rebuild(
        node, [dag.undef(x.type) if i in lanes else x for i, x in enumerate(scalars)]
    )
    return dag.shuffle(
        node.type, [(loaded if i in lanes else rest, i) for i in range(len(scalars))]
    )


@rules.on(ops.SCALAR_TO_VECTOR, ops.SCALAR_TO_ZEROED_VECTOR, at=Stage.LEGAL)
def scalar_load_to_vector(dag: Dag, node: Node) -> Node | None:
    """A scalar that is loaded only to be moved to a vector is loaded there."""
    [load] = node.operands
    if is_plain_load(load) and dag.has_one_use(load):
        return dag.load_as(load, node.type)
    return None


@rules.on(ops.SHUFFLE, at=Stage.LATE)
def shuffle_of_loads(dag: Dag, node: Node) -> Node | None:
    """A shuffle that lines up neighbouring bytes of memory → one load."""
    picks = byte_picks(node) or []
    bytes_ = [(i, *pick) for i, pick in enumerate(picks) if not isinstance(pick, int)]
    if not all(is_plain_load(load) and byte < load.access.bytes for _, load, byte in bytes_):
        return None
    size = bytes_[-1][0] + 1
    if size < 4 or not is_power_of_two(size) or ZERO in picks[:size]:
        return None
    if not (first := _placed(bytes_, size)) or picks_cost(dag, picks, 0) == 0:
        return None
    loaded = dag.load_part(first, dag.vector_holding(node.type, 8 * size), bytes_[0][2], size)
    lanes: list[Lane] = [(loaded, byte) for byte in range(size)]
    return shuffle_bytes(
        dag, node.type, lanes + [ZERO if p == ZERO else UNDEF for p in picks[size:]]
    )


@rules.on(ops.SHUFFLE, at=Stage.LATE)
def narrow_shuffled_load(dag: Dag, node: Node) -> Node | None:
    """A shuffle that reads only part of a load → one of a smaller load, if that is cheaper."""
    if not any(is_plain_load(without_bitcast(operand)) for operand in node.operands):
        return None
    picks = byte_picks(node) or []
    for operand in node.operands:
        load = without_bitcast(operand)
        if not is_plain_load(load) or not is_sole_use(operand) or load not in sources_of(picks):
            continue
        used = [pick[1] for pick in picks if not isinstance(pick, int) and pick[0] is load]
        size = max(4, next_power_of_two(max(used) - min(used) + 1))
        start = min(min(used), load.access.bytes - size)
        if size >= load.access.bytes or max(used) >= load.access.bytes:
            continue
        part = dag.load_part(load, dag.vector_holding(load.type, 8 * size), start, size)
        moved = [
            p if isinstance(p, int) or p[0] is not load else (part, p[1] - start) for p in picks
        ]
        if is_cheaper(dag, moved, picks):
            return shuffle_bytes(dag, node.type, moved)
    return None


@rules.on(ops.SHUFFLE, at=Stage.LEGAL)
def load_upper_half(dag: Dag, node: Node) -> Node | None:
    """A shuffle that is half as long as a load that it reads → one of a load for each half."""
    halves: dict[Node, list[Node]] = {}
    size = node.type.bytes
    for load in map(without_bitcast, node.operands):
        if is_plain_load(load) and load.access.bytes == 2 * size > 16 and load.type.is_vector:
            type_ = load.type.with_size(8 * size)
            halves[load] = [load, dag.load_part(load, type_, size, size)]
            dag.uses.setdefault(halves[load][1], dag.uses.get(load, 1))
    picks = (byte_picks(node) or []) if halves else []
    moved = [
        p if isinstance(p, int) or p[0] not in halves else (halves[p[0]][p[1] // size], p[1] % size)
        for p in picks
    ]
    more_loads = len(sources_of(moved)) - len(sources_of(picks))
    if moved != picks and is_cheaper(dag, moved, picks, 2 - INSTRUCTION * more_loads):
        return shuffle_bytes(dag, node.type, moved)
    return None


@rules.on(ops.STORE, at=Stage.LEGAL)
def store_halves(dag: Dag, node: Node) -> Node | None:
    """A store of two vectors that were joined only for it → a store of each."""
    chain, value, address = node.operands
    shuffle, size = without_bitcast(value), node.access.bytes // 2
    if shuffle.op is not ops.SHUFFLE or node.access.volatile or not is_sole_use(value):
        return None
    if size < 16 or 2 * size != value.type.bytes:
        return None
    picks = byte_picks(shuffle) or []
    halves = {start: picks[start : start + size] for start in (0, size)}
    halves = {start: half for start, half in halves.items() if sources_of(half) or ZERO in half}
    limit = picks_cost(dag, picks) - INSTRUCTION * (len(halves) - 1)
    # Other shuffles of the same sources may share the steps that join them.
    limit -= INSTRUCTION * (not all(map(is_sole_use, shuffle.operands)))
    if limit < 0 or sum(picks_cost(dag, half, limit) for half in halves.values()) > limit:
        return None
    for start, half in halves.items():
        part = shuffle_bytes(dag, shuffle.type.with_size(8 * size), half)
        chain = dag.store(chain, part, address + start, node.access.part(start, size))
    return chain
