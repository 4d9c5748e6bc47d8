"""Runs a DAG on terms, as `dag.eval.runner` does on numbers."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

import bv
from bv import FALSE, TRUE, Term
from dag import ops
from dag.attributes import Branch
from dag.eval.evaluate import marked
from dag.node import POISON, UNDEF, Bits, Node, postorder
from dag.state import State
from dag.terms.integers import Integer, Unmodelled, explore
from dag.terms.lanes import Meanings, Site, lane_of
from dag.terms.state import Effects, Touch, Value, Written
from dag.types import CHAIN, ones

_LOADS = (ops.LOAD, *ops.MASKED_LOADS)


def is_load(node: Node) -> bool:
    return node.op in _LOADS or node.op.offsets is not None


def is_input(node: Node) -> bool:
    """A register, an address, or the state at the start or after a call: it has to be given."""
    op = node.op
    if node.type is CHAIN:
        return op.effect is None and op not in (ops.COPY_TO_REG, ops.BR)
    return not (op.lane or op.picks or is_load(node) or op in (ops.CONSTANT, ops.LANE_ADDRESSES))


class Opening(NamedTuple):
    """Where a variable comes from."""

    place: tuple[Node | None, int]
    """The node that was being run, and how many it had before."""
    constant: tuple[Bits, int] | None
    """For a lane of a constant: that, and the lane's lowest bit."""


class TermRunner:
    """Whatever may be anything, such as undef or a NaN's payload, is a variable of its own."""

    def __init__(self, name: str, meanings: Meanings, unknowns: dict[Hashable, Term]) -> None:
        """Runners whose results will be compared share their `unknowns`."""
        self._name, self._meanings, self._unknowns = name, meanings, unknowns
        self._done: dict[Node, Any] = {}
        self._given: set[Node] = set()
        self.open: dict[Term, Opening] = {}
        self._running: Node | None = None
        self._count = 0
        self.touches: list[Touch] = []
        self.undefined = FALSE
        """When an address, a mask of a load or store, or a branch's condition is poison."""

    def give(self, node: Node, result: Value | Effects) -> None:
        self._done[node] = result
        self._given.add(node)

    def value(self, node: Node) -> Value:
        self._run(node)
        return self._operand(node)

    def effects(self, chain: Node) -> Effects:
        self._run(chain)
        found: Effects = self._done[chain]
        return found

    def _run(self, root: Node) -> None:
        for node in postorder(root, lambda x: x in self._done or x.op is ops.CONSTANT):
            if is_input(node):
                raise Unmodelled(f"{node.op} is not modelled")
            self._running, self._count = node, 0
            self._done[node] = self._effect(node) if node.type is CHAIN else self._compute(node)

    def _fresh(self, width: int, constant: tuple[Bits, int] | None = None) -> Term:
        variable = bv.variable(f"{self._name}{len(self.open)}", width)
        self.open[variable] = Opening((self._running, self._count), constant)
        self._count += 1
        return variable

    def _opened(self, bits: Term, mask: Term, constant: tuple[Bits, int] | None = None) -> Term:
        """With anything in the place of the bits of the mask."""
        return bits if mask.value == 0 else bits & ~mask | self._fresh(bits.width, constant) & mask

    def _operand(self, node: Node) -> Value:
        """A constant's undef bits are chosen anew for each use."""
        if node.op is not ops.CONSTANT:
            found: Value = self._done[node]
            return found
        value, undef, poison = (bv.constant(plane, node.type.size) for plane in node.constant)
        if undef.value:
            width = node.type.bits
            lanes = enumerate(zip(bv.lanes(value, width), bv.lanes(undef, width)))
            value = bv.concat(self._opened(*x, (node.constant, n * width)) for n, x in lanes)
        return Value(value, poison)

    def _compute(self, node: Node) -> Value:
        if is_load(node):
            loaded = self._load(node).resized(node.type.size)
            return Value.plain(self._opened(*loaded))
        op, operands = node.op, [self._operand(each) for each in node.operands]
        if op is ops.BITCAST or op is ops.LANE_ADDRESSES:
            return operands[0]
        if op is ops.FREEZE:
            return Value.plain(self._opened(*operands[0]))
        if op.picks is not None:
            return Value.joined(self._picks(node, operands))
        if op.bitwise:
            assert op.lane is not None
            whole: Any = op.lane(node, *(each.bits for each in operands))
            return Value(whole, reduce(or_, (x.poison for x in operands)))
        lanes = [value.lanes(x.type.bits) for x, value in zip(node.operands, operands)]
        reads = ([lanes[i][k] for i, k in node.sources(lane)] for lane in range(node.type.lanes))
        return Value.joined(self._lane(node, read) for read in reads)

    def _picks(self, node: Node, operands: Sequence[Value]) -> Iterator[Value]:
        assert node.op.picks is not None
        unit, mask = node.op.picks(node)
        units, zero = [x for each in operands for x in each.lanes(unit)], bv.constant(0, unit)
        undefs = [x for each in node.operands for x in self._undef_units(each, unit)]
        for entry in mask:
            if entry == UNDEF or entry >= 0 and undefs[entry]:
                yield Value.plain(self._fresh(unit))
            else:
                yield (
                    units[entry] if entry >= 0 else Value(zero, ~zero if entry == POISON else zero)
                )

    def _undef_units(self, node: Node, unit: int) -> list[bool]:
        """Those that a shuffle leaves undef, which like a constant's may differ from use to use."""
        undef = 0
        if node.op.picks is not None and node not in self._given:
            undef = marked(node.op.picks(node), UNDEF)
        return [not ~undef >> low & ones(unit) for low in range(0, node.type.size, unit)]

    def _lane(self, node: Node, read: Sequence[Value]) -> Value:
        op, width = node.op, node.type.bits
        if not read:
            return Value.plain(self._fresh(width))

        def unknown(key: tuple[Term, ...]) -> Term:
            fresh = bv.variable(f"unknown{len(self._unknowns)}", width)
            return self._unknowns.setdefault((op, node.attr, width, key), fresh)

        at = Site(node, self._fresh, unknown)
        bits, made = lane_of(op, at, self._meanings, *(each.bits for each in read))
        poisons = [each.has_poison for each in read]
        if op is ops.EXTRACT_AT:
            poisons[1:] = [bv.pick(read[0].bits, poisons[1:])]
        elif op.selects:
            arms = (bv.constant(each, width) for each in (1, 0))
            is_first = lane_of(op, at, self._meanings, read[0].bits, *arms)[0][0]
            poisons[1:] = [bv.select(is_first, *poisons[1:])]
            if op is ops.VSELECT:
                made = ~is_mask(read[0].bits)
        left = -1 << read[0].bits.width if op is ops.ANY_EXTEND else op.garbage
        bits = self._opened(bits, bv.constant(left, width))
        return Value(bits, bv.repeat(bv.any_of([made, *poisons]), width))

    def _certain(self, value: Value, when: Term = TRUE) -> Term:
        self.undefined |= when & value.has_poison
        return value.bits

    def _signs(self, mask: Node) -> list[Term]:
        lanes = self._operand(mask).lanes(mask.type.bits)
        return [self._certain(lane.part(mask.type.bits - 1, 1)) for lane in lanes]

    def _places(
        self, node: Node, address: Node, mask: Node, width: int
    ) -> Iterator[tuple[Term, Term]]:
        """For each lane of a masked access: where it lies, and whether it is on."""
        base, are_on = self._operand(address), self._signs(mask)
        if address.op is ops.LANE_ADDRESSES:
            index = address.operands[1]
            for each, is_on in zip(self._operand(index).lanes(index.type.bits), are_on):
                offset = bv.sext(self._certain(each, is_on), 64) * address.immediate
                yield self._certain(base, is_on) + offset, is_on
            return
        offset = bv.constant(0, 64)
        for is_on in are_on:
            yield self._certain(base, is_on) + offset, is_on
            is_packed = node.op in (ops.EXPAND_LOAD, ops.COMPRESS_STORE)
            offset += bv.zext(is_on, 64) * width if is_packed else width

    def _load(self, node: Node) -> Value:
        chain, address, *others = node.operands
        state: Effects = self._done[chain]
        if not others:
            start = self._certain(self._operand(address))
            offsets = node.op.offsets(node) if node.op.offsets else range(node.access.bytes)
            self.touches.append(Touch(start, max(offsets) + 1, node.access.align))
            return Value.joined(state.byte(start + offset) for offset in offsets)
        type_, width, lanes = node.type, node.type.bits // 8, []
        kept = self._operand(others[1]) if others[1:] else Value.plain(bv.constant(0, type_.size))
        places = self._places(node, address, others[0], width)
        for other, (start, is_on) in zip(kept.lanes(type_.bits), places):
            self.touches.append(Touch(start, width, 1, is_on))
            loaded = Value.joined(state.byte(start + offset) for offset in range(width))
            lanes.append(Value(*(bv.select(is_on, *pair) for pair in zip(loaded, other))))
        return Value.joined(lanes)

    def _effect(self, node: Node) -> Effects:
        state: Effects = self._done[node.operands[0]]
        if isinstance(node.attr, Branch):
            return state._replace(successor=self._successor(node))
        if node.op is ops.COPY_TO_REG:
            written = {node.register: self._operand(node.operands[1])}
            return state._replace(registers={**state.registers, **written})
        stores = tuple(self._stores(node))
        align = node.access.align if node.op is ops.STORE else 1
        for address, data, when in stores:
            self.touches.append(Touch(address, data.bits.width // 8, align, when, is_write=True))
        return state._replace(stores=state.stores + stores)

    def _successor(self, node: Node) -> Term:
        conditions = [self._certain(self._operand(each)) for each in node.operands[1:]]

        def run() -> tuple[Term]:
            state = State(int)
            if node.op.effect is not None:
                node.op.effect(node, state, *(_as_bits(Value.plain(x)) for x in conditions))
            return (bv.constant(state.successor(node) or 0, 32),)

        return explore(run)[0]

    def _stores(self, node: Node) -> Iterator[Written]:
        if node.op not in (ops.STORE, *ops.MASKED_STORES):
            *values, address = map(self._operand, node.operands[1:])
            self._certain(address)
            yield from _recorded_stores(node, [*values, address])
            return
        data, address = map(self._operand, node.operands[1:3])
        if node.op is ops.STORE:
            yield Written(self._certain(address), data.resized(8 * node.access.bytes))
            return
        bits = node.operands[1].type.bits
        places = self._places(node, node.operands[2], node.operands[3], bits // 8)
        for lane, (start, is_on) in zip(data.lanes(bits), places):
            yield Written(start, lane, is_on)


def is_mask(lane: Term) -> Term:
    return bv.eq(lane, bv.repeat(lane[-1], lane.width))


def _as_bits(value: Value) -> Bits:
    planes: list[Any] = [Integer.of(value.bits), 0, Integer.of(value.poison)]
    return Bits(*planes)


class _Recorder(State):
    """Stands in for the state of a target's own store."""

    def __init__(self) -> None:
        super().__init__(int)
        self.written: list[Written] = []

    def store(self, value: Bits, addresses: Iterable[int | None]) -> None:
        for index, address in enumerate(addresses):
            if address is not None:
                planes = (Integer.of(x >> 8 * index).bits(8) for x in (value.value, value.poison))
                self.written.append(Written(Integer.of(address).bits(64), Value(*planes)))

    def write(self, register: Hashable, value: Bits) -> None:
        raise Unmodelled("it writes a register")


def _recorded_stores(node: Node, operands: Sequence[Value]) -> list[Written]:
    """By the operation's own `effect`, if that stores the same bytes whatever its operands are."""
    runs: list[_Recorder] = []

    def run() -> tuple[Term, ...]:
        if runs:
            raise Unmodelled("what it stores depends on its operands")
        assert node.op.effect is not None
        runs.append(_Recorder())
        node.op.effect(node, runs[0], *map(_as_bits, operands))
        return ()

    try:
        explore(run)
    except Unmodelled as error:
        raise Unmodelled(f"{node.op} is not modelled") from error
    return runs[0].written
