"""Instructions that work on one lane of a vector, or that fetch lanes by index."""

from __future__ import annotations

from dag import ops
from dag.analysis.value_tracking import known_bits
from dag.combines.shuffles import lanes_of
from dag.graph import Dag
from dag.node import POISON, UNDEF, Node
from dag.rules import Rules, Stage
from dag.types import i32
from isel.legalize.unroll import to_vector
from isel.shuffles.variable import selectors, table_and_indices
from x86 import nodes
from x86.registers import XMM, YMM

rules = Rules()


@rules.on(ops.INSERT, ops.SHUFFLE, at=Stage.TYPED)
def operate_on_first_lane(dag: Dag, node: Node) -> Node | None:
    """Arithmetic whose result replaces lane 0 of its own operand → addss or its kin."""
    if node.type.size != XMM or not node.type.is_float or len(node.operands) != 2:
        return None
    if node.op is ops.INSERT:
        vector, result = node.operands
        fits, first = node.immediate == 0, dag.extract(vector, 0)
    else:
        result, vector = node.operands
        in_place = [(vector if lane else result, lane) for lane in range(node.type.lanes)]
        fits = all(x in (y, UNDEF, POISON) for x, y in zip(lanes_of(node), in_place))
        fits, first = fits and result.type is vector.type is node.type, vector
    if not fits or result.op not in nodes.ON_FIRST_LANE or not dag.has_one_use(result):
        return None
    for x, y in (result.operands, result.operands[::-1])[: 1 + result.op.commutes]:
        if x is first:
            other = y if y.type.is_vector else to_vector(y)
            return dag.apply(nodes.ON_FIRST_LANE[result.op], dag.freeze(vector), other)
    return None


@rules.on(ops.BUILD_VECTOR, at=Stage.INITIAL)
def form_variable_shuffle(dag: Dag, node: Node) -> Node | None:
    """Lanes that are each fetched by the same lane of an index vector → pshufb or vpermd."""
    type_, found = node.type, table_and_indices(node)
    if found is None or found[0].type is not type_:
        return None
    table, indices = found
    if type_.size == XMM and "ssse3" in dag.features and type_.bits < 64:
        op, unit = nodes.PSHUFB, 8
    elif type_.size == YMM and "avx2" in dag.features and type_.bits == 32:
        op, unit = nodes.VPERMV, 32
    else:
        return None
    return dag.apply(op, dag.freeze(table).recut(unit), selectors(indices, unit)).bitcast(type_)


@rules.on(ops.STORE, at=Stage.TYPED)
def store_lane_as_integer(dag: Dag, node: Node) -> Node | None:
    """Storing a later lane of floats → storing it as an integer, which takes one instruction."""
    chain, value, address = node.operands
    if value.op is not ops.EXTRACT or not value.type.is_float or not dag.has_one_use(value):
        return None
    [vector] = value.operands
    if value.immediate * value.type.bits % XMM == 0 or (
        value.type.bits < 64 and "sse4.1" not in dag.features
    ):
        return None
    return dag.store(chain, dag.extract(vector.as_integer(), value.immediate), address, node.access)


@rules.on(ops.EXTRACT, at=Stage.DEMANDED)
def extract_with_neighbours(dag: Dag, node: Node, demanded: int) -> Node | None:
    """Extracting the first byte or word → movd, if what lies above it is not read."""
    [vector] = node.operands
    if node.immediate or node.type is not i32 or vector.type.bits >= 32:
        return None
    if demanded >> vector.type.bits or not dag.machine.is_legal_type(vector.type):
        return None
    return dag.extract(dag.freeze(vector).recut(32), 0)


@rules.on(ops.SINT_TO_FP, at=Stage.TYPED)
def convert_in_vector(dag: Dag, node: Node) -> Node | None:
    """Converting a lane that was extracted → converting the vector, and extracting."""
    match node.operands:
        case [Node(ops.EXTRACT, [vector], int(lane)) as x] if dag.has_one_use(x):
            if vector.type.bits < 32 or not known_bits(x).fits_signed(32):
                return None
        case _:
            return None
    dwords = dag.permute([vector.recut(32)], [lane * vector.type.bits // 32, *[UNDEF] * 3])
    return dag.extract(dag.node(node.op, node.type.with_size(XMM), dwords), 0)
