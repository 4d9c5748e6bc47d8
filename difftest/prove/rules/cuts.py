"""Cuts a rewrite out of its DAG. The nodes at the cut stand for any values."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from typing import TypeVar

import bv
from bv import Term
from dag import ops
from dag.analysis.value_tracking import known_masks
from dag.known_bits import KnownMasks
from dag.node import Node, postorder
from dag.terms.runner import is_input
from dag.terms.state import Effects, Value
from dag.types import CHAIN, ones

_DEPTHS = (1, 2, 3, 5, 8)
_MOST_NODES = 400
_Bits = TypeVar("_Bits", int, Term)
_WHOLE = (ops.CONSTANT, ops.LANE_ADDRESSES)
"""Never cut."""


class Cut:
    def __init__(self, roots: Sequence[Node], inside: set[Node], has_claims: bool) -> None:
        self.roots, self._inside = roots, inside
        self.has_claims = has_claims
        """Whether what the analyses say of the leaves is assumed."""
        order: dict[Node, None] = {}
        stack = [(root, False) for root in reversed(roots)]
        while stack:
            node, is_ready = stack.pop()
            if is_ready or self.is_leaf(node):
                order.setdefault(node)
            elif node not in order:
                stack += [(node, True), *((each, False) for each in reversed(node.operands))]
        self.nodes = list(order)
        """Operands first."""
        self.leaves = list(filter(self.is_leaf, order))

    def is_leaf(self, node: Node) -> bool:
        return is_input(node) or node not in self._inside and node.op not in _WHOLE

    def is_made(self, leaf: Node) -> bool:
        """Whether the rewrite made it, and nothing in the old DAG knows of it."""
        return leaf not in postorder(self.roots[0])

    @property
    def is_complete(self) -> bool:
        """Whether the leaves really can have any values."""
        return self.has_claims and all(map(is_input, self.leaves))

    def with_claims(self) -> Cut:
        return Cut(self.roots, self._inside, True)

    def deeper(self) -> Cut:
        return Cut(self.roots, self._inside | set(self.leaves), True)

    def below(self, root: Node) -> list[Node]:
        found = {root}
        for node in reversed(self.nodes):
            if node in found and not self.is_leaf(node):
                found.update(node.operands)
        return [node for node in self.nodes if node in found]

    def claims(self, leaf: Node) -> KnownMasks:
        if self.has_claims or leaf.op is ops.FRAME_INDEX:
            return known_masks(leaf)._replace(undef=0)
        return KnownMasks(poison=leaf.type.mask)

    @cached_property
    def shape(self) -> Hashable:
        """Cuts of one shape ask the same question."""
        places = {node: place for place, node in enumerate(self.nodes)}

        def of(node: Node) -> Hashable:
            if not self.is_leaf(node):
                return node.op, node.type, node.attr, *map(places.get, node.operands)
            if node.op is ops.FRAME_INDEX:
                return node.slot, self.is_made(node)
            return node.type, self.claims(node), self.has_claims and is_input(node)

        return *map(of, self.nodes), *map(places.get, self.roots)

    @cached_property
    def inputs(self) -> dict[Node, Value | Effects]:
        return {leaf: self._input(leaf, f"leaf{n}") for n, leaf in enumerate(self.leaves)}

    def facts(self) -> list[Term]:
        """What the form of the inputs leaves out: copies of a bit, among which some are poison."""
        return [
            bv.eq(lane, 0)
            for leaf, given in self.inputs.items()
            if isinstance(given, Value) and (claims := self.claims(leaf)).alike and claims.poison
            for lane in bv.lanes(broken_bits(claims, *given), leaf.type.bits)
        ]

    def _input(self, leaf: Node, name: str) -> Value | Effects:
        type_ = leaf.type
        if type_ is CHAIN:
            is_first = leaf is next(each for each in self.leaves if each.type is CHAIN)
            return Effects(bv.constant(0, 64) if is_first else bv.variable(name, 64))
        if leaf.op is ops.FRAME_INDEX and leaf.slot.area != "local":
            # The stack is aligned for calls.
            return Value.plain((bv.variable(leaf.slot.area, 64) & -16) + leaf.slot.position)
        poison = bv.variable(f"{name} is poison", type_.size)
        if self.has_claims and is_input(leaf):
            poison = bv.concat(bv.repeat(x[0], type_.bits) for x in bv.lanes(poison, type_.bits))
        claims = self.claims(leaf)
        return _meeting(claims, Value(bv.variable(name, type_.size), poison & claims.poison))


def broken_bits(claims: KnownMasks, bits: _Bits, poison: _Bits) -> _Bits:
    """Those of a value about which the claims are false."""
    differs = (bits ^ bits >> 1) & ~(poison >> 1) & claims.alike
    return (bits & claims.zero | ~bits & claims.one | differs) & ~poison | poison & ~claims.poison


def _meeting(claims: KnownMasks, free: Value) -> Value:
    """Every value that meets the claims has this form, but for what its poison bits hold."""
    size = free.bits.width
    unknown = ones(size) & ~claims.zero & ~claims.one
    links = claims.alike & ones(size - 1) & (unknown | unknown >> 1)
    pieces, low = list[Term](), 0
    while low < size:
        rest = links >> low
        if rest & 1:
            run = free.part(low, (~rest & (rest + 1)).bit_length())
            has_zero, has_one = (bool(x >> low & ones(run.bits.width)) for x in claims[:2])
            copied = run.bits[-1] & (not has_zero) | has_one
            pieces.append(bv.select(run.has_poison, run.bits, bv.repeat(copied, run.bits.width)))
        else:
            pieces.append(free.bits[low : low + (rest & -rest).bit_length() - 1 if rest else size])
        low += pieces[-1].width
    return Value(bv.concat(pieces) & ~claims.zero | claims.one, free.poison)


def cuts(before: Node, after: Node) -> Iterator[Cut]:
    """From the most general to the whole of both sides, unless that is large."""
    old = list(postorder(before))
    made = set(postorder(after, set(old).__contains__))
    used = {x for node in made for x in node.operands if x not in made} if made else {after}
    used = {node for node in used if node.operands}
    between = {before}
    for node in old:
        if node not in used and any(x in used or x in between for x in node.operands):
            between.add(node)
    yield (cut := Cut((before, after), made | between, False))
    yield (cut := cut.with_claims())
    depth = 0
    while not cut.is_complete and len(cut.nodes) < _MOST_NODES:
        cut, depth = cut.deeper(), depth + 1
        if depth in _DEPTHS or cut.is_complete:
            yield cut
