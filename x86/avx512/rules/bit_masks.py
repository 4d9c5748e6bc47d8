"""Until the end, a mask is either a vector of wide lanes or the bits of a scalar.

As a scalar it changes width, joins and splits for nothing, and every scalar rule applies to it.
`masks` and `scalar_masks` then move both kinds into mask registers.
"""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import constant_lanes
from dag.analysis.value_tracking import is_mask
from dag.combines.shuffles import lanes_of
from dag.graph import Dag
from dag.node import ZERO, Node
from dag.rules import Rules, Stage
from dag.types import ValueType, i32, i64, integer, ones
from isel.legalize.unroll import to_vector
from x86.evex import has_mask_for

rules = Rules()
_UNSPLIT = Stage.PROMOTED | Stage.TYPED
_MOST_SHIFTS = 3


def _fits_scalar(type_: ValueType) -> bool:
    return type_.is_vector and type_.lanes <= 64 and not type_.is_float


def _carrier(type_: ValueType) -> ValueType:
    return i64 if type_.lanes > 32 else i32


def _thawed(value: Node) -> Node:
    is_alone = value.op is ops.FREEZE and value.dag.has_one_use(value)
    return value.operands[0] if is_alone else value


def _bits_of(vector: Node) -> Node | None:
    """The scalar that a vector's lanes are the bits of, if it has one at hand."""
    dag, type_ = vector.dag, vector.type
    if vector.op is ops.BIT_LANES:
        return vector.operands[0]
    lanes = constant_lanes(vector)
    if lanes is None or not _fits_scalar(type_) or not set(lanes) <= {0, None, type_.lane_mask}:
        return None
    bits = sum(bool(lane) << i for i, lane in enumerate(lanes))
    return dag.constant(_carrier(type_), -1 if bits == ones(type_.lanes) else bits)


@rules.on(ops.BITCAST, at=Stage.PROMOTE)
def booleans_as_bits(dag: Dag, node: Node) -> Node | None:
    """bitcast to <N x i1> → lanes that are the bits of a scalar."""
    if node.type.bits != 1 or not 1 < node.type.lanes <= 64:
        return None
    return dag.bit_lanes(node.type, dag.freeze(node.operands[0]).bitcast(integer(node.type.lanes)))


@rules.on(ops.TRUNCATE, *ops.EXTENSIONS, at=Stage.PROMOTED)
def resize_mask(dag: Dag, node: Node) -> Node | None:
    """A mask at another width → the bits of its sign mask, as such lanes."""
    [x], kept = node.operands, dag.constant(node.operands[0].type, -1)
    if not _fits_scalar(node.type) or node.type.bits > 64:
        return None
    if x.op is ops.AND and x.operands[1].op is ops.CONSTANT and dag.has_one_use(x):
        x, kept = x.operands
    bits = x.operands[0] if x.op is ops.BIT_LANES else None
    has_masks = all(has_mask_for(each.type, dag.features) for each in (x, node))
    if bits is None and has_masks and is_mask(x) and x.op is not ops.CONSTANT:
        bits = dag.sign_mask(x)
    extension = ops.SIGN_EXTEND if node.op is ops.ANY_EXTEND else node.op
    return bits and dag.bit_lanes(node.type, bits) & dag.resize(kept, node.type.bits, extension)


@rules.on(ops.SIGN_EXTEND, at=Stage.DEMANDED)
def extend_signs_only(dag: Dag, node: Node, demanded: int) -> Node | None:
    """sext x → the bits of its sign mask, as lanes, where only their signs are read."""
    [x] = node.operands
    if demanded & ~node.type.repeat(node.type.sign_bit) or not _fits_scalar(x.type):
        return None
    has_masks = all(has_mask_for(each.type, dag.features) for each in (x, node))
    return dag.bit_lanes(node.type, dag.sign_mask(x)) if has_masks else None


@rules.on(ops.BUILD_VECTOR, at=Stage.PROMOTED)
def splat_as_bits(dag: Dag, node: Node) -> Node | None:
    """A splat of a scalar that is all zeros or all ones → its bits, as lanes."""
    [scalar, *others] = dict.fromkeys(node.operands)
    if others or not _fits_scalar(node.type) or not has_mask_for(node.type, dag.features):
        return None
    if scalar.type.bits > 64 or not is_mask(scalar):
        return None
    return dag.bit_lanes(node.type, dag.resize(scalar, _carrier(node.type).bits, ops.SIGN_EXTEND))


@rules.on(*ops.LOGIC, at=_UNSPLIT)
def logic_on_bits(dag: Dag, node: Node) -> Node | None:
    """Logic on the bits of scalars, as lanes → logic on those scalars."""
    a, b = map(_bits_of, node.operands) if node.type.is_vector else (None, None)
    return a and b and dag.bit_lanes(node.type, dag.apply(node.op, a, b))


@rules.on(ops.SIGN_MASK, at=_UNSPLIT)
def sign_mask_of_bits(dag: Dag, node: Node) -> Node | None:
    """The sign mask of a scalar's bits, or of a few masks that are shifted and joined → scalars."""
    [frozen] = node.operands
    x = _thawed(frozen)
    bits = _bits_of(x) or (_shuffled_bits(x, any_mask=True) if dag.has_one_use(x) else None)
    if bits is None:
        return None
    bits = dag.freeze(bits) if x is not frozen else bits
    return dag.resize(bits & ones(x.type.lanes), node.type.bits)


def _shuffled_bits(shuffle: Node, any_mask: bool) -> Node | None:
    dag, type_ = shuffle.dag, shuffle.type
    if shuffle.op is not ops.SHUFFLE or not _fits_scalar(type_):
        return None
    scalars = {x: _bits_of(x) for x in shuffle.operands}
    for x in (x for x, bits in scalars.items() if bits is None):
        if not (any_mask and _fits_scalar(x.type) and has_mask_for(x.type, dag.features)):
            return None
        scalars[x] = dag.sign_mask(x)
    moves: dict[tuple[Node, int], int] = {}
    for lane, pick in enumerate(lanes_of(shuffle)):
        if not isinstance(pick, int):
            moves[pick[0], lane - pick[1]] = moves.get((pick[0], lane - pick[1]), 0) | 1 << lane
    if sum(x.op is not ops.CONSTANT for x, _ in moves) > max(_MOST_SHIFTS, len(scalars)):
        return None
    # A lane that is undef may keep whatever is shifted there, but from one source only.
    free = (
        sum(1 << i for i, e in enumerate(shuffle.mask) if e < 0 and e != ZERO) | -1 << type_.lanes
    )
    result = dag.constant(_carrier(type_), 0)
    for (x, distance), lanes in moves.items():
        scalar = dag.freeze(scalars[x] or x)
        moved = dag.resize(scalar >> max(0, -distance), result.type.bits) << max(0, distance)
        result |= moved if lanes | free == -1 else moved & lanes
    return result


@rules.on(ops.SHUFFLE, at=Stage.PROMOTED)
def shuffle_bits(dag: Dag, node: Node) -> Node | None:
    """A shuffle that shifts and joins the bits of scalars → shifts of those scalars."""
    bits = _shuffled_bits(node, any_mask=False)
    return bits and dag.bit_lanes(node.type, bits)


@rules.on(ops.EXTRACT, at=Stage.PROMOTED)
def extract_bit(dag: Dag, node: Node) -> Node | None:
    """A lane of a scalar's bits, or of a comparison that makes a mask anyway → that bit."""
    [x] = node.operands
    bits = _bits_of(x)
    if x.op is ops.SETCC and _fits_scalar(x.type) and has_mask_for(x.type, dag.features):
        bits = dag.sign_mask(x)
    if bits is None or node.type.bits > 64:
        return None
    return -dag.resize(bits >> node.immediate & 1, node.type.bits) & x.type.lane_mask


@rules.on(ops.INSERT, at=Stage.INITIAL)
def insert_bit(dag: Dag, node: Node) -> Node | None:
    """An insert into a vector of i1 that a scalar or a comparison made → logic on its bits."""
    vector, scalar = node.operands
    if (
        node.type.bits != 1
        or not _fits_scalar(node.type)
        or vector.op not in (ops.BITCAST, ops.SETCC)
    ):
        return None
    bits = dag.freeze(vector).bitcast(integer(node.type.lanes))
    new = dag.resize(dag.freeze(scalar), bits.type.bits) << node.immediate
    return (bits & ~(1 << node.immediate) | new).bitcast(node.type)


@rules.on(ops.BIT_LANES, at=Stage.LOWER)
def bits_by_comparing(dag: Dag, node: Node) -> Node | None:
    """The bits of a scalar, as lanes that have no mask → each tests its own bit of a broadcast."""
    lanes, width = range(node.type.lanes), node.type.bits
    scalar = to_vector(dag.freeze(node.operands[0])).recut(width)
    spread = dag.permute([scalar], (lane // width for lane in lanes))
    own = dag.constant(node.type, (1 << lane % width for lane in lanes))
    return dag.compare("eq", spread & own, own)
