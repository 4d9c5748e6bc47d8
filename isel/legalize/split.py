"""Splits long vectors into registers, and widens short ones with undef lanes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.attributes import LiveBits, Register
from dag.graph import Dag, Lane
from dag.node import UNDEF, ZERO, Node, Op
from dag.rules import Rewriter, Stage
from dag.types import ValueType, ones
from isel.legalize.halve import chain_each
from isel.translate import Plan, Work, instead, translate


class Parts(NamedTuple):
    """A value in legal nodes, each of which holds `each` of its lanes at the low end."""

    nodes: Sequence[Node]
    each: int

    def lane(self, index: int) -> tuple[Node, int]:
        return self.nodes[index // self.each], index % self.each

    def take(self, start: int, count: int) -> Node:
        """These lanes at the low end of the smallest register. The rest may hold anything."""
        node, first = self.lane(start)
        type_ = register_for(node.dag, node.type, count)
        if first == 0 and count <= self.each and node.type is type_:
            return node
        return _gathered(node.dag, type_, [self.lane(start + i) for i in range(count)])


def whole(node: Node) -> Parts:
    return Parts([node], node.type.lanes)


def register_for(dag: Dag, like: ValueType, lanes: int) -> ValueType:
    return dag.vector_holding(like, lanes * like.bits)


def _gathered(dag: Dag, type_: ValueType, lanes: Sequence[Lane]) -> Node:
    return dag.shuffle(type_, [*lanes, *[UNDEF] * (type_.lanes - len(lanes))])


def _runs(lanes: int, each: int) -> Iterator[tuple[int, int]]:
    return ((start, min(each, lanes - start)) for start in range(0, lanes, each))


def _by_register(dag: Dag, type_: ValueType, make: Callable[[ValueType, int, int], Node]) -> Parts:
    """Fills registers from `make(type, first lane, lanes)`."""
    each = dag.machine.vector_sizes[-1] // type_.bits
    runs = _runs(type_.lanes, each)
    return Parts(
        [make(register_for(dag, type_, count), start, count) for start, count in runs], each
    )


def _registers(dag: Dag, type_: ValueType, value: Parts) -> Parts:
    return _by_register(dag, type_, lambda _, start, count: value.take(start, count))


def _from_lanes(dag: Dag, type_: ValueType, lanes: Sequence[Lane]) -> Parts:
    return _by_register(
        dag, type_, lambda part, start, count: _gathered(dag, part, lanes[start : start + count])
    )


def _is_shared(node: Node, operand: int) -> bool:
    """Whether every lane reads the same part of an operand, as with the count of a shift."""
    first, last = (
        [source for source in node.sources(lane) if source[0] == operand]
        for lane in (0, node.type.lanes - 1)
    )
    return node.type.lanes > 1 and bool(first) and first == last


def in_chunks(dag: Dag, node: Node, operands: Sequence[Parts], size: int) -> Parts:
    """Does a vector operation on at most `size` bits at a time."""
    cut = {index: x.type for index, x in enumerate(node.operands) if not _is_shared(node, index)}
    lanes = min(type_.lanes for type_ in (node.type, *cut.values()))
    ratios = {i: 1 if node.op.is_lanewise else type_.lanes // lanes for i, type_ in cut.items()}
    widest = max([node.type.bits, *(cut[i].bits * ratio for i, ratio in ratios.items())])
    nodes = []
    for start, count in _runs(lanes, size // widest):
        taken = (
            x.take(start * ratios[i], count * ratios[i]) if i in cut else x.nodes[0]
            for i, x in enumerate(operands)
        )
        nodes.append(dag.node(node.op, register_for(dag, node.type, count), *taken, attr=node.attr))
    return Parts(nodes, size // widest)


def becomes_shuffle(node: Node) -> bool:
    """Whatever its type, such a node does not outlive splitting."""
    return node.op in (ops.TRUNCATE, ops.ZERO_EXTEND, ops.ANY_EXTEND) and node.type.is_vector


def split(dag: Dag, rewriter: Rewriter, live_in: LiveBits) -> None:
    """`live_in` is what earlier blocks know about the registers that they leave for this one."""
    machine, table = dag.machine, rewriter.table(Stage.SPLIT)

    def plan(node: Node) -> Plan[Parts]:
        if (replacement := rewriter.apply(table, node)) is not None:
            return instead(replacement)
        if node.op is ops.COPY_FROM_REG:
            return node.operands, lambda chain: _copy_from(dag, node, chain[0].nodes[0], live_in)
        if not becomes_shuffle(node) and all(
            machine.is_legal_type(x.type) for x in (node, *node.operands)
        ):
            return node.operands, lambda parts: whole(
                dag.rebuild(node, list(map(_one, node.operands, parts)))
            )
        if node.op in _SPLITS:
            return node.operands, lambda parts: _SPLITS[node.op](dag, node, *parts)
        return node.operands, lambda parts: in_chunks(dag, node, parts, machine.vector_sizes[-1])

    [dag.root] = translate(dag.root, plan, _SPLITTING).nodes


def _one(old: Node, value: Parts) -> Node:
    return (
        value.take(0, old.type.lanes)
        if old.type.is_vector and old.type.bits > 1
        else value.nodes[0]
    )


def _constant(dag: Dag, node: Node) -> Parts:
    if (value := splat_value(node)) is not None and not node.constant.undef | node.constant.poison:
        return _by_register(dag, node.type, lambda part, start, count: dag.constant(part, value))
    return _registers(dag, node.type, whole(node))


def _shuffle(dag: Dag, node: Node, *operands: Parts) -> Parts:
    every = [x.lane(i) for old, x in zip(node.operands, operands) for i in range(old.type.lanes)]
    return _from_lanes(dag, node.type, [every[i] if i >= 0 else i for i in node.mask])


def _recut(value: Parts, bits: int, is_float: bool = False) -> Parts:
    size = value.each * value.nodes[0].type.bits
    return Parts([node.recut(bits, is_float) for node in value.nodes], size // bits)


def _bitcast(dag: Dag, node: Node, value: Parts) -> Parts:
    return _recut(_registers(dag, node.operands[0].type, value), node.type.bits, node.type.is_float)


def _truncate(dag: Dag, node: Node, value: Parts) -> Parts:
    narrow, ratio = _recut(value, node.type.bits), node.operands[0].type.bits // node.type.bits
    return _from_lanes(dag, node.type, [narrow.lane(i * ratio) for i in range(node.type.lanes)])


def _extend(dag: Dag, node: Node, value: Parts) -> Parts:
    narrow = node.type.recut(node.operands[0].type.bits)
    ratio, fill = node.type.bits // narrow.bits, ZERO if node.op is ops.ZERO_EXTEND else UNDEF
    lanes = [fill if i % ratio else value.lane(i // ratio) for i in range(narrow.lanes)]
    return _recut(_from_lanes(dag, narrow, lanes), node.type.bits)


def _build_vector(dag: Dag, node: Node, *operands: Parts) -> Parts:
    scalars = [operand.nodes[0] for operand in operands]

    def make(type_: ValueType, start: int, count: int) -> Node:
        padding = [dag.undef(scalars[0].type)] * (type_.lanes - count)
        return dag.build_vector(type_, scalars[start : start + count] + padding)

    return _by_register(dag, node.type, make)


def _insert(dag: Dag, node: Node, vector: Parts, scalar: Parts) -> Parts:
    nodes, (index, lane) = list(vector.nodes), divmod(node.immediate, vector.each)
    nodes[index] = dag.apply(ops.INSERT, nodes[index], *scalar.nodes, attr=lane)
    return Parts(nodes, vector.each)


def _extract(dag: Dag, node: Node, vector: Parts) -> Parts:
    source, lane = vector.lane(node.immediate)
    return whole(dag.node(ops.EXTRACT, node.type, source, attr=lane))


def _sign_mask(dag: Dag, node: Node, vector: Parts) -> Parts:
    result = dag.constant(node.type, 0)
    for part, (start, count) in zip(vector.nodes, _runs(node.operands[0].type.lanes, vector.each)):
        mask = dag.sign_mask(part)
        if count < part.type.lanes:
            mask &= ones(count)
        result |= dag.resize(mask, node.type.bits) << start
    return whole(result)


def _bit_lanes(dag: Dag, node: Node, scalar: Parts) -> Parts:
    [bits] = scalar.nodes
    return _by_register(dag, node.type, lambda part, start, _: dag.bit_lanes(part, bits >> start))


def _load(dag: Dag, node: Node, chain: Parts, address: Parts) -> Parts:
    load, width = dag.rebuild(node, [*chain.nodes, *address.nodes]), node.type.bits // 8

    def make(type_: ValueType, start: int, count: int) -> Node:
        size = min(count * width, node.access.bytes - start * width)
        return (
            dag.load_part(load, type_, start * width, size) if size > 0 else dag.constant(type_, 0)
        )

    return _by_register(dag, node.type, make)


def _store(dag: Dag, node: Node, chains: Parts, value: Parts, address: Parts) -> Parts:
    [chain], type_ = chains.nodes, node.operands[1].type
    size = dag.machine.vector_sizes[-1] // 8
    for part, (offset, count) in zip(
        _registers(dag, type_, value).nodes, _runs(node.access.bytes, size)
    ):
        chain = dag.store(chain, part, address.nodes[0] + offset, node.access.part(offset, count))
    return whole(chain)


def _copy_from(dag: Dag, node: Node, chain: Node, live_in: LiveBits) -> Parts:
    def read(type_: ValueType, register: Register) -> Node:
        register = register._replace(may_be_asserted=False)
        value = dag.node(ops.COPY_FROM_REG, type_, chain, attr=register)
        known = live_in.get(register.name, {}).get(register.part)
        if known is not None and known.leading_zeros:
            return dag.apply(ops.ASSERT_ZEXT, value, attr=max(1, type_.bits - known.leading_zeros))
        if known is not None and known.sign_bits > 1:
            return dag.apply(ops.ASSERT_SEXT, value, attr=type_.bits - known.sign_bits + 1)
        return value

    if dag.machine.is_legal_type(node.type):
        return whole(read(node.type, node.register))
    each = dag.machine.vector_sizes[-1] // node.type.bits
    return _by_register(
        dag, node.type, lambda part, start, _: read(part, node.register.sub(start // each))
    )


def _copy_to(dag: Dag, node: Node, chain: Parts, value: Parts) -> Parts:
    parts = _registers(dag, node.operands[1].type, value)
    return whole(chain_each(node, chain.nodes[0], list(parts.nodes)))


_SPLITS: dict[Op, Callable[..., Parts]] = {
    ops.CONSTANT: _constant,
    ops.SHUFFLE: _shuffle,
    ops.BITCAST: _bitcast,
    ops.TRUNCATE: _truncate,
    ops.ZERO_EXTEND: _extend,
    ops.ANY_EXTEND: _extend,
    ops.BUILD_VECTOR: _build_vector,
    ops.INSERT: _insert,
    ops.EXTRACT: _extract,
    ops.SIGN_MASK: _sign_mask,
    ops.BIT_LANES: _bit_lanes,
    ops.LOAD: _load,
    ops.STORE: _store,
    ops.COPY_TO_REG: _copy_to,
    ops.KEEP: _copy_to,
}


def _handler(node: Node) -> Callable[..., Parts]:
    return _copy_from if node.op is ops.COPY_FROM_REG else _SPLITS.get(node.op, in_chunks)


_SPLITTING = Work("split", _handler, lambda parts: parts)
