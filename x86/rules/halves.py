"""AVX has 256-bit registers, but most integer instructions for them come only with AVX2."""

from __future__ import annotations

from dag import ops
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from isel.legalize.expand_vectors import in_halves
from isel.legalize.shuffles import lower_shuffle
from x86 import nodes
from x86.registers import YMM

rules = Rules()
_ON_FLOATS = (ops.SINT_TO_FP, ops.FP_TO_UINT, ops.FP_TO_SINT_SAT, ops.FP_TO_UINT_SAT, ops.SETCC)
_BEST_WITH_XOP = (ops.ROTL, ops.BITREVERSE, nodes.VPSHL, nodes.VPSHA)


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
    return (
        None if node.op in _ON_FLOATS and node.operands[0].type.is_float else in_halves(dag, node)
    )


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
