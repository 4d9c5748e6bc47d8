"""Better code for generic intrinsics. Each function gives None for what it does not improve."""

from __future__ import annotations

from dag import carryless, ops
from dag.combines.idioms import narrowed
from dag.machine import Improvement
from dag.node import Node
from dag.reductions import partial_sum
from x86 import nodes
from x86.intrinsics.nodes import PCLMULQDQ
from x86.rules.multiply import dot_product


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


IMPROVEMENTS: dict[str, Improvement] = {
    "vector.partial.reduce.add": _partial_sum,
    "clmul": _carryless_product,
}
