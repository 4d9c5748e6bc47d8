"""Folds a select, or a broadcast from memory, into the instruction next to it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from dag import ops
from dag.analysis.pattern_match import both_ways, is_zero, splat_value
from dag.node import Node
from dag.types import ValueType
from isel.patterns import ADDRESS, Match, Row, is_same_register
from isel.target import Target
from x86 import evex, nodes

Candidates = Iterator[tuple[Row, Match]]


def _maker(value: Node, if_shared: bool = True) -> Node | None:
    """The node whose instruction fills the value's register."""
    while if_shared or value.dag.has_one_use(value):
        if value.op is not ops.FREEZE and not is_same_register(value):
            return value
        value = value.operands[0]
    return None


def can_be_masked(target: Target, value: Node, type_: ValueType) -> bool:
    maker = _maker(value, if_shared=False)
    rows = target.matches(maker) if maker else ()
    return any(evex.masked(row, type_, True) for row, _ in rows)


@cache
def _in_any_case(row: Row) -> Row:
    return replace(row, when=None)


def _every_order(target: Target, node: Node) -> Candidates:
    """Under a mask, it is the lanes that are off which choose the form of an FMA."""
    yield from target.matches(node)
    for row in target.table.get((node.op, node.type), ()) if node.op in nodes.FUSED else ():
        if (found := _in_any_case(row).match(node)) is not None:
            yield _in_any_case(row), found


def _masked_forms(target: Target, select: Node) -> Candidates:
    mask, value, other = select.operands
    maker, zeroes = _maker(value, if_shared=False), is_zero(other)
    for row, found in _every_order(target, maker) if maker else ():
        if (masked := evex.masked(row, select.type, zeroes)) is None:
            continue
        if zeroes or row.tied is None:
            yield masked, [*found, mask, *[other] * (not zeroes)]
            continue
        for order in (found, [*found[1::-1], *found[2:]])[: 1 + row.commutes]:
            if isinstance(kept := order[row.tied], Node) and _maker(kept) is _maker(other):
                yield masked, [*order, mask]


def _masked_comparisons(target: Target, both: Node) -> Candidates:
    for value, mask in both_ways(both):
        maker = _maker(value, if_shared=False)
        for row, found in target.matches(maker) if maker and maker.type is both.type else ():
            if masked := evex.within_mask(row):
                yield masked, [*found, mask]


def _repeated(value: object) -> Iterator[tuple[Node, int]]:
    """What a vector has over and over, and its size in bytes."""
    maker = _maker(value) if isinstance(value, Node) else None
    if maker is None or not maker.type.is_vector or maker.type.bits == 1:
        return
    assert isinstance(value, Node)
    if maker.op is nodes.BROADCAST and _maker(value, if_shared=False):
        yield maker.operands[0], maker.type.bits // 8
    for size in (4, 8) if maker.op is ops.CONSTANT else ():
        first = maker.constant.value % 256**size
        if splat_value(maker.recut(8 * size)) == first:
            yield maker, size


def _broadcasting_forms(row: Row, found: Match) -> Candidates:
    for leaf in (leaf for leaf in row.memory_bytes if row.leaves[leaf] is not ADDRESS):
        orders = (found, [*found[1::-1], *found[2:]])[: 1 + (row.commutes and leaf == 1)]
        for order in orders:
            for source, size in _repeated(order[leaf]):
                if form := evex.broadcasting(row, leaf, size):
                    yield form, [*order[:leaf], source, *order[leaf + 1 :]]


def with_derived_forms(target: Target, node: Node) -> Candidates:
    derived: Candidates = iter(())
    if node.op is ops.VSELECT and node.operands[0].type.bits == 1:
        derived = _masked_forms(target, node)
    elif node.op is ops.AND and node.type.bits == 1:
        derived = _masked_comparisons(target, node)
    for row, found in (*derived, *target.matches(node)):
        yield from _broadcasting_forms(row, found)
        yield row, found
