"""What is best done otherwise with AVX-512, and what it lacks at 512 bits."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import is_sole_use, splat_lane, splat_value
from dag.analysis.value_tracking import known_bits
from dag.byte_shuffles import byte_picks, sources_of
from dag.graph import Dag
from dag.node import UNDEF, ZERO, Node
from dag.rules import Rules, Stage
from dag.types import CHAIN, FLAGS
from isel.legalize.expand_vectors import in_halves
from isel.legalize.unroll import to_vector
from isel.shuffles.masks import in_units
from isel.shuffles.variable import table_and_indices
from x86 import nodes as x86
from x86.avx512 import nodes
from x86.evex import has_mask_for
from x86.registers import ZMM
from x86.rules.narrowing import narrows_in_one_step

rules = Rules()
_SATURATING = (ops.TRUNCATE_SSAT_S, ops.TRUNCATE_SSAT_U, ops.TRUNCATE_USAT_U)
_BY_LANE = (ops.BUILD_VECTOR, ops.INSERT, ops.EXTRACT, ops.BSWAP, ops.SIGN_MASK)


@rules.on(at=Stage.LOWER)
def split_long_operation(dag: Dag, node: Node) -> Node | None:
    """A 512-bit operation that AVX-512 lacks, or one on narrow lanes without BW → two halves."""
    values = [x for x in (node, *node.operands) if x.type.is_vector]
    if node.op.picks or node.op in _BY_LANE or node.type in (CHAIN, FLAGS):
        return None
    if all(x.type.size < ZMM for x in values):
        return None
    lacks_lanes = not all(has_mask_for(x.type.with_size(ZMM), dag.features) for x in values)
    return in_halves(dag, node) if lacks_lanes or "::" in node.op.name else None


@rules.on(*_SATURATING, at=Stage.PROMOTED)
def saturate_at_once(dag: Dag, node: Node) -> Node | None:
    """Two saturating truncations → one; from signed to unsigned → a maximum with zero first."""
    [x] = node.operands
    if not has_mask_for(x.type, dag.features):
        return None
    first = ops.TRUNCATE_USAT_U if node.op is ops.TRUNCATE_USAT_U else ops.TRUNCATE_SSAT_S
    if x.op is first and dag.has_one_use(x):
        return dag.rebuild(node, x.operands)
    if node.op is ops.TRUNCATE_SSAT_U and narrows_in_one_step(node):
        return dag.node(ops.TRUNCATE_USAT_U, node.type, dag.apply(ops.SMAX, x, 0))
    return None


@rules.on(ops.BUILD_VECTOR, at=Stage.INITIAL)
def form_variable_permute(dag: Dag, node: Node) -> Node | None:
    """Lanes that are each fetched by the same lane of an index vector → vperm."""
    found = table_and_indices(node)
    if found is None or found[0].type is not node.type:
        return None
    permute = dag.apply(x86.VPERMV, *(dag.freeze(x).as_integer() for x in found))
    return permute.bitcast(node.type) if dag.machine.is_legal(permute) else None


def _even_and_odd(even: Node, odd: Node) -> Node:
    """The low bytes of some words, and the high bytes of others."""
    dag, sources = even.dag, (even.recut(8), odd.recut(8))
    return dag.shuffle(sources[0].type, [(sources[i % 2], i) for i in range(even.type.bytes)])


@rules.on(*ops.SHIFTS, ops.ROTL, ops.FSHL, ops.FSHR, at=Stage.LOWER)
def shift_bytes_as_words(dag: Dag, node: Node) -> Node | None:
    """A shift of bytes by unequal counts → shifts of the even and the odd ones, as words."""
    count = node.operands[-1]
    if node.type.bits != 8 or not has_mask_for(node.type, dag.features):
        return None
    if splat_value(count) is not None or splat_lane(count) or splat_lane(count & 7):
        return None
    high, low = (dag.freeze(x).recut(16) for x in (node.operands[0], node.operands[-2]))
    counts = dag.freeze(count if node.op in ops.SHIFTS else count & 7).recut(16)
    if node.op in ops.SHIFTS:
        op, even = node.op, {ops.SHL: low, ops.SRL: low & 255, ops.SRA: low << 8}[node.op]
        odd = low & 0xFF00 if op is ops.SHL else low
    else:
        op = ops.SRL if node.op is ops.FSHR else ops.SHL
        even, odd = (_even_and_odd(*x).recut(16) for x in ((low, high << 8), (low >> 8, high)))
    even = dag.apply(x86.SHIFT_EACH_BY[op], even, counts & 255)
    odd = dag.apply(x86.SHIFT_EACH_BY[op], odd, counts >> 8)
    is_high = node.op in (ops.SRA, ops.ROTL, ops.FSHL)
    return _even_and_odd(even >> 8 * is_high, odd << 8 * (node.op is ops.FSHR))


@rules.on(ops.SELECT, at=Stage.LOWER)
def select_float_by_mask(dag: Dag, node: Node) -> Node | None:
    """A select of floats on a bit in a general register → a masked move."""
    condition, a, b = node.operands
    if not node.type.is_float or "avx512vl" not in dag.features:
        return None
    if condition.op is ops.SETCC and condition.operands[0].type is node.type:
        return None
    bit = condition if known_bits(condition).umax == 1 else dag.compare("ne", condition, 0)
    mask = dag.bit_lanes(to_vector(a).type.integer, bit)
    return dag.extract(dag.select(mask, to_vector(a), to_vector(b)), 0)


@rules.on(ops.INSERT, at=Stage.LOWER)
def insert_by_broadcast(dag: Dag, node: Node) -> Node | None:
    """An insert of an integer into a long vector → a broadcast, masked to that lane."""
    vector, scalar = node.operands
    if node.type.is_float or not has_mask_for(node.type, dag.features):
        return None
    mask = dag.constant(node.type, (-(i == node.immediate) for i in range(node.type.lanes)))
    return dag.apply(x86.BLENDV, mask, dag.node(x86.BROADCAST, node.type, scalar), vector)


@rules.on(ops.CTLZ, at=Stage.LOWER)
def count_zeros_in_dwords(dag: Dag, node: Node) -> Node | None:
    """ctlz of words → vplzcntd of the even and of the odd ones, each with a bit set below it."""
    if node.type.bits != 16 or not node.type.is_vector:
        return None
    x = dag.freeze(node.operands[0]).recut(32)
    even, odd = (dag.apply(ops.CTLZ, half | 0x8000) for half in (x << 16, x))
    if not dag.machine.is_legal(even):
        return None
    return (even | odd << 16).bitcast(node.type)


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def broadcast_from_register(dag: Dag, node: Node) -> Node | None:
    """A splat of a general register → vpbroadcast from there."""
    picks = byte_picks(node) or []
    [source, *others] = sources_of(picks)
    if others or ZERO in picks or source.op is not ops.SCALAR_TO_ZEROED_VECTOR:
        return None
    [scalar], mask = source.operands, [UNDEF if isinstance(p, int) else p[1] for p in picks]
    for size in (size for size in (1, 2, 4, 8) if size <= scalar.type.bytes):
        if set(in_units(mask, size) or (1,)) - {UNDEF} == {0} and max(mask[size:]) >= 0:
            result = dag.node(x86.BROADCAST, node.type.recut(8 * size), dag.freeze(scalar))
            if scalar.op is not ops.LOAD and has_mask_for(result.type, dag.features):
                return result.bitcast(node.type)
    return None


@rules.on(ops.ADD, at=Stage.LEGAL)
def accumulate_dot_product(dag: Dag, node: Node) -> Node | None:
    """x + pmaddwd y, z → vpdpwssd."""
    for total, term in (node.operands, node.operands[::-1]):
        if term.op is x86.VPMADDWD and is_sole_use(term) and total.op is not ops.CONSTANT:
            return dag.apply(nodes.DOT_PRODUCTS["pdpwssd"], total, *term.operands)
    return None
