"""Covers a legal DAG with the rows of the target's table."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from dag import ops
from dag.analysis.pattern_match import is_all_ones, is_undefined, is_zero
from dag.attributes import Access, Branch, Permutation, Slot
from dag.graph import Dag
from dag.node import Node, count_uses, side_effects
from dag.types import CHAIN, FLAGS, i64
from ir.values import Global
from isel.patterns import ADDRESS, Match, Row, is_same_register
from isel.selected import (
    CONSTANT_POOL,
    IMMEDIATE,
    IMPLICIT_DEF,
    MEMORY,
    Form,
    Selected,
    bytes_moved,
)
from isel.shuffles.masks import in_units
from isel.target import Address, Target
from isel.translate import CodegenError, Plan, Work, instead, translate

_TRANSPARENT = (ops.FREEZE, ops.ASSERT_ZEXT, ops.ASSERT_SEXT)
_KEPT = (ops.ENTRY, ops.COPY_FROM_REG, ops.COPY_TO_REG, ops.KEEP)
_SLOW_LOAD = 3
"""How many vector instructions can issue in the time of one."""
_SELECTION = Work("select", lambda _: select, None)


class _Leaf(NamedTuple):
    """The nodes that a leaf needs selected, and how to make the leaf from them."""

    needs: list[Node]
    make: Callable[[list[Node]], Node]


def select(dag: Dag, target: Target) -> None:
    """A node that needs no instruction is dropped, so an operand may change its type."""
    dag.root = translate(dag.root, _Selector(dag, target).plan, _SELECTION)


class _Selector:
    def __init__(self, dag: Dag, target: Target) -> None:
        self._dag, self._target = dag, target
        order = dag.order()
        uses = dag.uses = count_uses(order)
        self._same: dict[Node, Node] = {}
        self._epochs = {chain: epoch for epoch, chain in enumerate(side_effects(dag.root))}
        writes = (
            n for n in self._epochs if n.op not in (ops.COPY_TO_REG, ops.KEEP) and n is not dag.root
        )
        self._last_store = max(map(self._epochs.__getitem__, writes), default=0)
        self._uses = dict(uses)
        for node in order:
            if node not in self._epochs:
                self._epochs[node] = max((self._epochs[x] for x in node.operands), default=0)
            if self._needs_no_instruction(node):
                source = self._same[node] = self._source(node.operands[0])
                self._uses[source] += uses[node] - 1

    @cached_property
    def _is_bound_by_loads(self) -> bool:
        """Whether the block would wait for memory, if each use of a constant read it from there."""
        if not self._target.loads_slowly:
            return False
        values = [node for node in self._uses if node not in self._same and node.type.is_vector]
        loads = sum(self._uses[x] for x in values if x.op is ops.CONSTANT and not is_zero(x))
        work = sum(len(node.operands) > 1 or node.op.picks is not None for node in values)
        return _SLOW_LOAD * loads > work

    def _source(self, node: Node) -> Node:
        return self._same.get(node, node)

    def _needs_no_instruction(self, node: Node) -> bool:
        if node.op in _TRANSPARENT or is_same_register(node):
            return True
        rows = self._target.table.get((node.op, node.type), ())
        return any(not row.asm and row.match(node) is not None for row in rows)

    def plan(self, node: Node) -> Plan[Node]:
        dag = self._dag
        if node in self._same:
            return instead(self._same[node])
        if node.op in _KEPT:
            return node.operands, lambda xs: dag.intern(node.op, node.type, tuple(xs), node.attr)
        if is_undefined(node):
            return [], lambda _: dag.intern(IMPLICIT_DEF, node.type, (), None)
        for row, found in self._target.candidates(node):
            if (leaves := self._leaves(node, row, found)) is not None:
                return self._instruction(node, row, leaves)
        if node.op is ops.CONSTANT:
            size = bytes_moved(node.type)
            access = Access(size, size, invariant=True)
            return self.plan(dag.load(node.type, dag.entry, self._pool(node, size), access))
        raise CodegenError("cannot select", node)

    def _pool(self, constant: Node, size: int) -> Node:
        data = constant.constant.value.to_bytes(max(size, constant.type.bytes), "little")[:size]
        return self._dag.intern(CONSTANT_POOL, i64, (), data)

    def _instruction(self, node: Node, row: Row, leaves: list[_Leaf]) -> Plan[Node]:
        chains = [
            operand for operand in node.operands if operand.type is CHAIN and node.type is CHAIN
        ]
        mask = in_units(*node.attr[:2]) if isinstance(node.attr, Permutation) else None
        targets = node.attr.targets if isinstance(node.attr, Branch) else ()
        attr = Selected(row, targets, mask, node.call if node.op is ops.CALL else None)

        def finish(selected: list[Node]) -> Node:
            rest = iter(selected[len(chains) :])
            operands = [leaf.make([next(rest) for _ in leaf.needs]) for leaf in leaves]
            return self._dag.intern(row.op, node.type, (*selected[: len(chains)], *operands), attr)

        return chains + [needed for leaf in leaves for needed in leaf.needs], finish

    def _leaves(self, node: Node, row: Row, found: Match) -> list[_Leaf] | None:
        folded = None
        for index, size in row.memory_bytes.items():
            if row.leaves[index] is ADDRESS:
                continue
            if (
                row.commutes
                and index == 1
                and self._prefers_to_fold(node, row, found[0], found[1], size)
            ):
                found = [found[1], found[0], *found[2:]]
            if self._can_fold(node, row, found[index], size):
                folded = index
                break
            if f"{{{index}:/" in row.asm:
                return None
        leaves = []
        for index, value in enumerate(found):
            if not isinstance(value, Node):
                leaves.append(self._immediate(value))
            elif row.leaves[index] is ADDRESS:
                leaves.append(self._access(node, value, row.memory_bytes.get(index, 0)))
            elif index == folded:
                leaves.append(self._folded(self._source(value), row.memory_bytes[index]))
            else:
                leaves.append(_Leaf([value], lambda selected: selected[0]))
        return leaves

    def _immediate(self, value: int | str | Global) -> _Leaf:
        return _Leaf([], lambda _: self._dag.intern(IMMEDIATE, i64, (), value))

    def _prefers_to_fold(self, user: Node, row: Row, a: object, b: object, size: int) -> bool:
        return self._can_fold(user, row, a, size) and not self._can_fold(user, row, b, size)

    def _can_fold(self, user: Node, row: Row, value: object, size: int) -> bool:
        if not isinstance(value, Node):
            return False
        source = self._source(value)
        if source.op is ops.CONSTANT:
            in_vector = self._target.register_file(source.type) is not self._target.register_file(
                i64
            )
            # A loop loads it once beforehand, and it is folded again if no register is left.
            if not in_vector or is_zero(source) or self._dag.is_in_loop:
                return False
            if is_all_ones(source):
                # Making it takes an execution unit, and reading it from memory takes none.
                return self._uses[source] == 1 and not self._target.loads_slowly
            return self._uses[source] <= (1 if self._is_bound_by_loads else 3)
        if source.op is not ops.LOAD or source.access.volatile or self._uses[source] > 1:
            return False
        if source.access.bytes < size or source.access.align < row.alignment:
            return False
        # The load must not wait for a later store. Flags are made late, where they are used.
        latest = self._last_store if user.type is FLAGS else self._epochs[user]
        return source.access.invariant or latest <= self._epochs[source]

    def _folded(self, source: Node, size: int) -> _Leaf:
        if source.op is ops.CONSTANT:
            return self._memory(None, self._pool(source, size), size)
        return self._access(source, source.operands[1], size)

    def _access(self, node: Node, address: Node, size: int) -> _Leaf:
        reads = node.type is not CHAIN and isinstance(node.attr, Access) and not node.attr.invariant
        return self._memory(
            node.operands[0] if reads else None, address, size, reads and node.access.volatile
        )

    def _memory(
        self, chain: Node | None, address: Node, size: int, volatile: bool = False
    ) -> _Leaf:
        parts = (
            Address(symbol=address)
            if address.op is CONSTANT_POOL
            else self._target.address(address, size)
        )
        symbol = None if parts.symbol is None else parts.symbol.attr
        assert symbol is None or isinstance(symbol, (Slot, Global, bytes))
        form = Form(
            parts.base is not None,
            parts.index is not None,
            parts.scale,
            parts.offset,
            symbol,
            size,
            volatile,
        )
        needs = [node for node in (parts.base, parts.index, chain) if node is not None]
        return _Leaf(needs, lambda selected: self._dag.intern(MEMORY, i64, tuple(selected), form))
