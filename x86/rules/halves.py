"""AVX has 256-bit registers, but most integer instructions for them come only with AVX2."""

from __future__ import annotations

from dag import ops
from dag.analysis.pattern_match import is_sole_use, without_bitcast
from dag.byte_shuffles import byte_picks, shuffle_bytes
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from isel.legalize.expand_vectors import in_halves
from isel.legalize.shuffles import lower_shuffle, lowered
from x86 import nodes
from x86.permutes import permuting
from x86.registers import XMM, YMM

rules = Rules()
_ON_FLOATS = (ops.SINT_TO_FP, ops.FP_TO_UINT, ops.FP_TO_SINT_SAT, ops.FP_TO_UINT_SAT, ops.SETCC)
_JOINS = permuting("VINSERT128"), permuting("SUBV_BROADCAST")
_BEST_WITH_XOP = (ops.ROTL, ops.BITREVERSE, nodes.VPSHL, nodes.VPSHA)


def _logic_in_halves(vector: Node, depth: int = 3) -> Node:
    """Logic that stands between two operations that are split is split too."""
    logic, dag = without_bitcast(vector), vector.dag
    if not depth or logic.op not in ops.LOGIC or logic.type.size != YMM or not is_sole_use(vector):
        return vector
    operands = tuple(_logic_in_halves(x, depth - 1) for x in logic.operands)
    sources = map(without_bitcast, operands)
    if operands == logic.operands and all(map(dag.machine.is_legal, sources)):
        return vector
    return in_halves(dag, dag.rebuild(logic, operands)).bitcast(vector.type)


@rules.on(at=Stage.LOWER)
def split_integer_operation(dag: Dag, node: Node) -> Node | None:
    """A 256-bit integer operation with no instruction → two of 128 bits."""
    if (
        node.type.size != YMM
        or node.op.picks
        or node.op in (ops.BUILD_VECTOR, ops.INSERT, ops.BSWAP)
    ):
        return None
    if "avx2" in dag.features:
        return in_halves(dag, node) if "xop" in dag.features and node.op in _BEST_WITH_XOP else None
    if node.type.is_float or node.op is ops.VSELECT:
        return None
    if node.op in _ON_FLOATS and node.operands[0].type.is_float:
        return None
    halved = dag.intern(node.op, node.type, tuple(map(_logic_in_halves, node.operands)), node.attr)
    return in_halves(dag, halved)


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def interleave_within_halves(dag: Dag, node: Node) -> Node | None:
    """Half of a 256-bit interleave → halves of the two unpacks that the other half needs too."""
    if node.type.size != YMM or len(node.operands) != 2 or "avx2" not in dag.features:
        return None
    if any(x.type is not node.type or dag.has_one_use(x) for x in node.operands):
        return None
    lanes, start = node.type.lanes, node.mask[0]
    zipped = [i // 2 + i % 2 * lanes for i in range(lanes)]
    if start not in (0, lanes // 2) or list(node.mask) != [start + entry for entry in zipped]:
        return None
    low = [entry + (i >= lanes // 2) * lanes // 4 for i, entry in enumerate(zipped)]
    unpacks = (dag.permute(node.operands, (e + up for e in low)) for up in (0, lanes // 4))
    halves = [start + i % (lanes // 2) + i // (lanes // 2) * lanes for i in range(lanes)]
    return lower_shuffle(dag, dag.permute([lower_shuffle(dag, x) or x for x in unpacks], halves))


@rules.on(ops.SHUFFLE, at=Stage.FINISH)
def take_half_before_joining(dag: Dag, node: Node) -> Node | None:
    """A 128-bit shuffle of vectors that another has just joined → one of their parts."""
    if node.type.size != XMM or all(x.type.size == XMM for x in node.operands):
        return None
    picks, moved = byte_picks(node) or [], []
    for pick in picks:
        if not isinstance(pick, int) and pick[0].op in _JOINS:
            half, byte = divmod(pick[1], XMM // 8)
            part = pick[0].operands[-half]
            pick = dag.subvector(part, 0, XMM // part.type.bits), byte
        moved.append(pick)
    if moved == picks:
        return None
    return lowered(shuffle_bytes(dag, node.type, moved))


@rules.on(*ops.LOGIC, at=Stage.LEGAL)
def logic_before_joining(dag: Dag, node: Node) -> Node | None:
    """Logic on two vectors that are each joined from halves → logic on the halves."""
    if node.type.size != YMM or not all(map(_is_joined, node.operands)):
        return None
    return in_halves(dag, node)


def _is_joined(vector: Node) -> bool:
    shuffle = without_bitcast(vector)
    if shuffle.op is not ops.SHUFFLE or not is_sole_use(vector):
        return False
    is_of_halves = [x.type.size for x in shuffle.operands] == [XMM, XMM]
    return is_of_halves and shuffle.mask == tuple(range(shuffle.type.lanes))
