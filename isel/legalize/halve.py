"""Expands integer lanes of more than 64 bits into a low and a high half, as often as it takes.

The halves of a vector are two vectors, so the same code serves scalars and vectors.
"""

from __future__ import annotations

from collections.abc import Callable

from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.graph import Dag
from dag.node import Bits, Node, Op
from dag.rules import Rewriter, Stage
from dag.types import CHAIN, ValueType
from isel.translate import Plan, Work, instead, translate

Halves = tuple[Node, ...]
"""Low and high; or the one node of a value that is narrow enough."""


def halve_wide_lanes(dag: Dag, rewriter: Rewriter) -> None:
    while (widest := max(node.type.bits for node in dag.order())) > 64:
        _halve(dag, rewriter, widest)


def _halve(dag: Dag, rewriter: Rewriter, widest: int) -> None:
    expand = rewriter.table(Stage.EXPAND)

    def plan(node: Node) -> Plan[Halves]:
        if all(value.type.bits < widest for value in (node, *node.operands)):
            return node.operands, lambda operands: (dag.rebuild(node, [x for (x,) in operands]),)
        if node.op not in _HALVINGS:
            return instead(rewriter.apply(expand, node) or node)
        half = node.type.with_bits(widest // 2)
        return node.operands, lambda operands: _HALVINGS[node.op](dag, node, half, *operands)

    [dag.root] = translate(dag.root, plan, _HALVING)


def _constant(dag: Dag, node: Node, half: ValueType) -> Halves:
    planes = [node.type.split(plane) for plane in node.constant]
    return tuple(
        dag.bits(half, Bits(*(half.join([lane >> shift for lane in plane]) for plane in planes)))
        for shift in (0, half.bits)
    )


def _each_half(dag: Dag, node: Node, half: ValueType, *operands: Halves) -> Halves:
    return tuple(
        dag.node(node.op, half, *(x[i] for x in operands), attr=node.attr) for i in (0, -1)
    )


def _add(dag: Dag, node: Node, half: ValueType, a: Halves, b: Halves) -> Halves:
    if node.op is ops.SUB:
        return a[0] - b[0], a[1] - b[1] + dag.mask("ult", a[0], b[0])
    low = a[0] + b[0]
    return low, a[1] + b[1] - dag.mask("ult", low, a[0])


def _multiply(dag: Dag, node: Node, half: ValueType, a: Halves, b: Halves) -> Halves:
    return a[0] * b[0], dag.apply(ops.MULHU, a[0], b[0]) + a[0] * b[1] + a[1] * b[0]


def _shift(dag: Dag, node: Node, half: ValueType, x: Halves, amounts: Halves) -> Halves:
    (low, high), amount = x, amounts[0] & half.bits - 1
    zero = dag.constant(half, 0)
    if node.op is ops.SHL:
        near = low << amount, dag.apply(ops.FSHL, high, low, amount)
        far = zero, near[0]
    else:
        near = dag.apply(ops.FSHR, high, low, amount), dag.apply(node.op, high, amount)
        far = near[1], high.sra(half.bits - 1) if node.op is ops.SRA else zero
    if (constant := splat_value(amounts[0])) is not None:
        return far if constant & half.bits else near
    is_far = dag.compare("ne", amounts[0] & half.bits, 0)
    return tuple(dag.select(is_far, *choice) for choice in zip(far, near))


def _compare(dag: Dag, node: Node, half: ValueType, a: Halves, b: Halves) -> Halves:
    if node.condition in ("eq", "ne"):
        result = dag.compare(node.condition, a[0] ^ b[0] | a[1] ^ b[1], 0)
    else:
        by_low = dag.compare("eq", a[1], b[1]) & dag.compare("u" + node.condition[1:], a[0], b[0])
        result = by_low | dag.compare(node.condition[:2] + "t", a[1], b[1])
    return (result, result) if node.type.is_vector else (result,)


def _extend(dag: Dag, node: Node, half: ValueType, x: Halves) -> Halves:
    low = dag.resize(x[0], half.bits, node.op)
    if node.op is ops.SIGN_EXTEND:
        return low, low.sra(half.bits - 1)
    return low, dag.constant(half, 0) if node.op is ops.ZERO_EXTEND else dag.undef(half)


def _count(dag: Dag, node: Node, half: ValueType, x: Halves) -> Halves:
    first, second = x[::-1] if node.op is ops.CTLZ else x
    count, rest = dag.apply(node.op, first), dag.apply(node.op, second)
    if node.op is not ops.CTPOP:
        rest &= dag.mask("eq", first, 0)
    return count + rest, dag.constant(half, 0)


def _interleaved(dag: Dag, x: Halves) -> Node:
    if not x[0].type.is_vector:
        return dag.build_vector(x[0].type.with_lanes(2), x)
    lanes = x[0].type.lanes
    return dag.permute(x, (i // 2 + i % 2 * lanes for i in range(2 * lanes)))


def _deinterleaved(dag: Dag, vector: Node) -> Halves:
    return tuple(dag.permute([vector], range(i, vector.type.lanes, 2)) for i in (0, 1))


def _bitcast(dag: Dag, node: Node, half: ValueType, x: Halves) -> Halves:
    if len(x) == 2:
        return (_interleaved(dag, x).bitcast(node.type),)
    return _deinterleaved(dag, x[0].recut(half.bits))


def _load(dag: Dag, node: Node, half: ValueType, chain: Halves, address: Halves) -> Halves:
    load, size = dag.load(node.type, chain[0], address[0], node.access), node.access.bytes
    if half.is_vector:
        return _deinterleaved(dag, dag.load_part(load, node.type.recut(half.bits), 0, size))
    if size <= half.bytes:
        return dag.load_part(load, half, 0, size), dag.constant(half, 0)
    return dag.load_part(load, half, 0, half.bytes), dag.load_part(
        load, half, half.bytes, size - half.bytes
    )


def _store(
    dag: Dag, node: Node, _: ValueType, chains: Halves, x: Halves, address: Halves
) -> Halves:
    [chain], size = chains, x[0].type.bytes
    if x[0].type.is_vector:
        return (dag.store(chain, _interleaved(dag, x), address[0], node.access),)
    for offset, part in zip(range(0, node.access.bytes, size), x):
        access = node.access.part(offset, min(size, node.access.bytes - offset))
        chain = dag.store(chain, part, address[0] + offset, access)
    return (chain,)


def _copy_from(dag: Dag, node: Node, half: ValueType, chain: Halves) -> Halves:
    return tuple(dag.node(node.op, half, *chain, attr=node.register.sub(index)) for index in (0, 1))


def _copy_to(dag: Dag, node: Node, _: ValueType, chains: Halves, x: Halves) -> Halves:
    return (chain_each(node, chains[0], x),)


def chain_each(node: Node, chain: Node, parts: tuple[Node, ...] | list[Node]) -> Node:
    """A copy to a virtual register, or a `keep`, for each part of a value."""
    for index, part in enumerate(parts):
        chain = node.dag.node(
            node.op, CHAIN, chain, part, attr=node.attr and node.register.sub(index)
        )
    return chain


_MOVES = (ops.SHUFFLE, ops.BUILD_VECTOR, ops.INSERT, ops.EXTRACT, ops.EXTRACT_AT, ops.FREEZE)
_HALVINGS: dict[Op, Callable[..., Halves]] = {
    ops.CONSTANT: _constant,
    **dict.fromkeys((*ops.LOGIC, *_MOVES, ops.SELECT, ops.VSELECT), _each_half),
    **dict.fromkeys((ops.BSWAP, ops.BITREVERSE), lambda *args: _each_half(*args)[::-1]),
    **dict.fromkeys((ops.ADD, ops.SUB), _add),
    ops.MUL: _multiply,
    **dict.fromkeys(ops.SHIFTS, _shift),
    ops.SETCC: _compare,
    **dict.fromkeys(ops.EXTENSIONS, _extend),
    ops.TRUNCATE: lambda dag, node, half, x: (dag.resize(x[0], node.type.bits),),
    **dict.fromkeys((ops.ASSERT_ZEXT, ops.ASSERT_SEXT), lambda dag, node, half, x: x),
    **dict.fromkeys((ops.CTPOP, ops.CTLZ, ops.CTTZ), _count),
    ops.BITCAST: _bitcast,
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.COPY_FROM_REG: _copy_from,
    **dict.fromkeys((ops.COPY_TO_REG, ops.KEEP), _copy_to),
}
_HALVING = Work("halve", lambda node: _HALVINGS[node.op], lambda x: (x, x[0].type.lanes))
