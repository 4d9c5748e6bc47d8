"""Better code for generic intrinsics. Each function gives None for what it does not improve."""

from __future__ import annotations

from dag import carryless, ops
from dag.combines.idioms import narrowed
from dag.machine import TERMS_OF_SUM, Improvement
from dag.node import ZERO, Node
from dag.reductions import partial_sum
from x86 import nodes
from x86.avx512.nodes import COMPRESS
from x86.intrinsics.evex import move_lanes
from x86.intrinsics.nodes import PCLMULQDQ
from x86.rules.multiply import dot_product
from x86.sums import regrouped


def _partial_sum(total: Node, terms: Node) -> Node | None:
    """Neighbours are added while they are narrow, by psadbw or pmaddwd."""
    dag, lanes, bits = total.dag, terms.type.lanes, terms.type.bits
    if bits in (16, 32, 64) and lanes % 16 == 0 and 8 * lanes % total.type.size == 0:
        if (data := narrowed(terms, 8, False)) is not None:
            zeros = dag.constant(data.type, 0)
            sums = dag.node(nodes.PSADBW, data.type.recut(64), data, zeros)
            return partial_sum(total, sums.recut(bits))
    if lanes < 4 or lanes % (2 * total.type.lanes):
        return None
    ones = dag.constant(terms.type, 1)
    product = terms if terms.op is ops.MUL else dag.intern(ops.MUL, terms.type, (terms, ones), None)
    pairs = dot_product(product, lanes // 2)
    return pairs and partial_sum(total, pairs)


def _carryless_product(a: Node, b: Node) -> Node | None:
    if "pclmul" not in a.dag.features:
        return None
    return carryless.by_words(lambda x, y, i: x.dag.apply(PCLMULQDQ, x, y, attr=0x11 * i), a, b)


def _compress(vector: Node, mask: Node, rest: Node) -> Node | None:
    dag, type_ = vector.dag, vector.type
    if mask.op is ops.CONSTANT or not dag.machine.has(ops.COMPRESS_STORE, type_):
        return None
    if type_.size > dag.machine.vector_sizes[-1]:
        return None
    lanes = dag.vector_holding(type_, type_.size).lanes
    on = dag.permute([mask], (i if i < type_.lanes else ZERO for i in range(lanes)))
    vector, rest = (dag.subvector(x, 0, lanes) for x in (vector, rest))
    return dag.subvector(move_lanes(COMPRESS, vector, on, rest), 0, type_.lanes)


IMPROVEMENTS: dict[str, Improvement] = {
    "experimental.vector.compress": _compress,
    "vector.partial.reduce.add": _partial_sum,
    TERMS_OF_SUM: regrouped,
    "clmul": _carryless_product,
}
