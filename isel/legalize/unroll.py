"""The last resorts: a vector operation lane by lane, and a scalar one in a vector."""

from __future__ import annotations

from dag import ops
from dag.graph import Dag
from dag.node import Node
from dag.rules import Rules, Stage
from dag.types import ValueType, i32

rules = Rules()


def lane_by_lane(dag: Dag, node: Node) -> Node:
    """Does not mind whether the scalar types are legal."""
    type_, lanes = node.type.scalar, min(value.type.lanes for value in (node, *node.operands))
    results = []
    for lane in range(lanes):
        scalars = [dag.extract(operand, lane) for operand in node.operands]
        if node.op is ops.SETCC:
            results.append(-dag.resize(dag.compare(node.condition, *scalars), type_.bits))
        elif node.op is ops.VSELECT:
            results.append(dag.select(dag.compare("ne", scalars[0], 0), *scalars[1:]))
        else:
            results.append(dag.node(node.op, type_, *scalars, attr=node.attr))
    return dag.build_vector(node.type, results + [dag.undef(type_)] * (node.type.lanes - lanes))


@rules.on(at=Stage.UNROLL)
def unroll(dag: Dag, node: Node) -> Node | None:
    """A vector operation with no instruction and no expansion → one for each lane."""
    if node.type.is_vector and node.op.is_lanewise:
        if all(value.type.bits >= i32.bits for value in (node, *node.operands)):
            return lane_by_lane(dag, node)
    return None


def vector_of(dag: Dag, type_: ValueType) -> ValueType:
    """The smallest register with more than one such lane."""
    return dag.vector_holding(type_, 2 * type_.bits)


def to_vector(scalar: Node, type_: ValueType | None = None) -> Node:
    dag, type_ = scalar.dag, type_ or vector_of(scalar.dag, scalar.type)
    if scalar.op is ops.CONSTANT:
        return dag.constant(type_, scalar.constant.value)
    op = ops.SCALAR_TO_VECTOR if scalar.type.is_float else ops.SCALAR_TO_ZEROED_VECTOR
    return dag.node(op, type_.recut(scalar.type.bits, scalar.type.is_float), scalar).bitcast(type_)


def in_first_lane(dag: Dag, node: Node) -> Node:
    """Floating-point scalars live in the vector registers, so the way there and back is free."""
    vectors = [to_vector(operand) for operand in node.operands]
    return dag.extract(dag.node(node.op, vector_of(dag, node.type), *vectors, attr=node.attr), 0)
