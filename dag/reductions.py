"""Combining the lanes of a vector in a tree."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from dag import ops
from dag.node import Node, Op
from dag.types import i1, integer

Combine = Callable[[Node, Node], Node]


def fold_halves(vector: Node, combine: Combine, lanes: int) -> tuple[Node, list[Node]]:
    """A vector of at most so many lanes, and the scalars that odd lengths left over."""
    dag, left_over = vector.dag, []
    while vector.type.lanes > lanes:
        half, odd = divmod(vector.type.lanes, 2)
        if odd:
            left_over.append(dag.extract(vector, 2 * half))
        vector = combine(dag.subvector(vector, 0, half), dag.subvector(vector, half, half))
    return vector, left_over


def reduce_by_halves(vector: Node, combine: Combine) -> Node:
    dag = vector.dag
    vector, left_over = fold_halves(vector, combine, 2)
    if vector.type.lanes == 2 and vector.type.is_float:
        left_over.insert(0, dag.extract(vector, 1))
    elif vector.type.lanes == 2:
        # Integers stay in the vector registers until the end.
        vector = combine(vector, dag.subvector(vector, 1, 2))
    return reduce(combine, left_over, dag.extract(vector, 0))


def reduce_booleans(vector: Node, op: Op) -> Node:
    """and, or or xor across a vector of i1, by way of the integer that its lanes spell."""
    dag, packed = vector.dag, vector.bitcast(integer(vector.type.lanes))
    if vector.type.lanes == 1:
        return dag.extract(vector, 0)
    if op is ops.XOR:
        return dag.resize(dag.apply(ops.CTPOP, packed), 1)
    other = dag.constant(packed.type, -(op is ops.AND))
    return dag.node(ops.SETCC, i1, packed, other, attr="eq" if op is ops.AND else "ne")


def partial_sum(total: Node, terms: Node) -> Node:
    """Adds up the parts of a longer vector, and only then the total, on which a loop waits."""
    lanes = total.type.lanes
    parts = (total.dag.subvector(terms, i, lanes) for i in range(0, terms.type.lanes, lanes))
    return total + reduce(Node.__add__, parts)
