"""Better code for generic intrinsics. Each function gives None for what it does not improve."""

from __future__ import annotations

from aarch64 import nodes
from aarch64.extensions import long_carryless_product
from aarch64.registers import D_BITS
from aarch64.rules.reductions import add_pairs
from aarch64.rules.widening import EXTENSIONS
from dag import carryless, ops
from dag.analysis.pattern_match import splat_value
from dag.combines.idioms import narrowed
from dag.machine import Improvement
from dag.node import Node
from dag.reductions import partial_sum


def _partial_sum(total: Node, terms: Node) -> Node | None:
    return _sum_of_products(total, terms) or _sum_of_pairs(total, terms)


def _sum_of_products(total: Node, terms: Node) -> Node | None:
    dag, each = total.dag, 4 * total.type.lanes
    if total.type.bits != 32 or total.type.lanes == 1 or terms.type.lanes % each:
        return None
    factors = terms.operands if terms.op is ops.MUL else (terms, dag.constant(terms.type, 1))
    for is_signed in (False, True) if "dotprod" in dag.features else ():
        a, b = (narrowed(factor, 8, is_signed) for factor in factors)
        if a and b:
            for start in range(0, terms.type.lanes, each):
                parts = (dag.subvector(factor, start, each) for factor in (a, b))
                total = dag.apply(nodes.DOT[is_signed], total, *parts)
            return total
    return None


def _sum_of_pairs(total: Node, terms: Node) -> Node | None:
    """Neighbours are added as they are extended."""
    if terms.op not in EXTENSIONS:
        return None
    [x] = terms.operands
    while (
        x.type.has_regular_lanes
        and 2 * x.type.bits <= min(64, total.type.bits)
        and x.type.size % D_BITS == x.type.lanes % (2 * total.type.lanes) == 0
    ):
        x = add_pairs(x, terms.op is ops.SIGN_EXTEND)
    return partial_sum(total, total.dag.resize(x, total.type.bits, terms.op))


def _carryless_product(a: Node, b: Node) -> Node | None:
    if a.type.lanes > 1 and a.type.bits == 8:
        return a.dag.apply(nodes.PMUL, a, b)
    return carryless.by_words(long_carryless_product, a, b) if "aes" in a.dag.features else None


def _fraction_product(a: Node, b: Node, scale: Node) -> Node | None:
    if a.type.lanes > 1 and a.type.bits in (16, 32) and splat_value(scale) == a.type.bits - 1:
        return a.dag.apply(nodes.SQDMULH, a, b)
    return None


IMPROVEMENTS: dict[str, Improvement] = {
    "vector.partial.reduce.add": _partial_sum,
    "clmul": _carryless_product,
    "smul.fix": _fraction_product,
    "smul.fix.sat": _fraction_product,
}
