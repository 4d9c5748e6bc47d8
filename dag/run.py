"""Runs a DAG on made-up registers and memory, to see whether a rewrite changed its meaning."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from dag import floats, ops
from dag.evaluate import evaluate
from dag.node import Bits, Node, postorder
from dag.rules import Rewrite
from dag.types import CHAIN, ValueType, i8

Source = Callable[[Hashable, ValueType], int]
"""The contents of a register, or of the byte at an address, or what undef happens to be."""
_KEEP_NAN = (ops.FNEG, ops.FABS, ops.FCOPYSIGN, ops.SELECT, ops.VSELECT, ops.FREEZE, ops.EXTRACT)
_FLOAT_EXTREMES = (ops.FMINNUM, ops.FMAXNUM, ops.FMINIMUM, ops.FMAXIMUM)


class State(NamedTuple):
    """What a chain stands for: the bytes that have been stored, and the registers written."""

    memory: dict[int, Bits]
    registers: dict[Hashable, Bits]


class Runner:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._values: dict[Node, Bits] = {}
        self._states: dict[Node, State] = {}

    def value(self, node: Node) -> Bits:
        self._run(node)
        return self._values[node]

    def _run(self, root: Node) -> None:
        for node in postorder(root, lambda n: n in self._values or n in self._states):
            if node.type is CHAIN:
                self._states[node] = self._effect(node)
            else:
                self._values[node] = self._compute(node)

    def _byte(self, state: State, address: int) -> Bits:
        address %= 1 << 64
        return state.memory.get(address) or Bits(self._source(address, i8))

    def _effect(self, node: Node) -> State:
        if node.op is ops.ENTRY:
            return State({}, {})
        memory, registers = state = self._states[node.operands[0]]
        if node.op is ops.COPY_TO_REG:
            return State(memory, {**registers, node.attr: self._values[node.operands[1]]})
        if node.op is not ops.STORE:
            return state
        value, address = (self._values[operand] for operand in node.operands[1:])
        stored = {
            (address.value + i) % (1 << 64): Bits(*(plane >> 8 * i & 255 for plane in value))
            for i in range(node.attr.bytes)
        }
        return State(memory | stored, registers)

    def _compute(self, node: Node) -> Bits:
        type_ = node.type
        if node.op is ops.CONSTANT:
            value, undef, poison = node.attr
            garbage = self._source(("undef", node.number), type_) if undef | poison else 0
            return Bits(value | garbage & (undef | poison), undef, poison)
        if node.op is ops.LOAD or node.op.offsets:
            state, address = self._states[node.operands[0]], self._values[node.operands[1]]
            offsets = node.op.offsets(node) if node.op.offsets else range(node.attr.bytes)
            loaded = [self._byte(state, address.value + i) for i in offsets]
            value, undef, poison = (
                int.from_bytes(bytes(plane), "little") for plane in zip(*loaded)
            )
            return Bits(value, type_.mask if address.undef | address.poison else undef | poison)
        if not (node.op.lane or node.op.picks):
            return Bits(self._source((node.op.name, node.attr), type_))
        operands = [self._values[operand] for operand in node.operands]
        value, undef, poison = evaluate(node, operands)
        return Bits(value, undef | _freedom(node, value, operands), poison)

    def difference(self, rewrite: Rewrite) -> str | None:
        """How the new node fails to do what the old one did, if it does."""
        _, before, after, demanded = rewrite
        if before.op is ops.COPY_FROM_REG:
            return None  # What a register holds is made up here, so only running the code can tell.
        self._run(before)
        self._run(after)
        if before.type is not CHAIN:
            old, new = self._values[before], self._values[after]
            return _difference(old, new, demanded) or _lost_nan(before.type, old, new, demanded)
        old_state, new_state = self._states[before], self._states[after]
        if after.op not in (ops.STORE, ops.ENTRY, ops.COPY_TO_REG) or before.op is not ops.STORE:
            return None
        for address in sorted({*old_state.memory, *new_state.memory}):
            if found := _difference(
                self._byte(old_state, address), self._byte(new_state, address), 255
            ):
                return f"at address {address:#x}, {found}"
        return None


def _difference(old: Bits, new: Bits, demanded: int) -> str | None:
    if poisoned := new.poison & ~old.poison & demanded:
        return f"the bits {poisoned:#x} became poison"
    if changed := (old.value ^ new.value) & ~old.undef & ~old.poison & demanded:
        return f"{old.value:#x} became {new.value:#x}, which differs in {changed:#x}"
    return None


def _lost_nan(type_: ValueType, old: Bits, new: Bits, demanded: int) -> str | None:
    if not type_.is_float:
        return None
    exponent = floats.infinity(type_.bits)
    lanes = map(type_.split, (old.value, old.undef | old.poison, new.value, demanded))
    for was, undefined, is_now, read in zip(*lanes):
        must_be_nan = floats.is_nan(was, type_.bits) and not undefined & exponent
        if must_be_nan and read == type_.lane_mask and not floats.is_nan(is_now, type_.bits):
            return f"a NaN became {is_now:#x}"
    return None


def _freedom(node: Node, value: int, operands: list[Bits]) -> int:
    """The bits of a floating-point result that may be anything."""
    type_, op = node.type, node.op
    bits = 16 if op is ops.FP_TO_FP16 else type_.bits
    if not (type_.is_float or op is ops.FP_TO_FP16) or not op.lane or op in _KEEP_NAN:
        return 0
    if op is ops.VECREDUCE:
        return type_.mask
    free = [~floats.infinity(bits) * floats.is_nan(lane, bits) for lane in type_.split(value)]
    if op in _FLOAT_EXTREMES:
        for lane, pair in enumerate(zip(*(type_.split(operand.value) for operand in operands))):
            if node.attr and any(floats.is_nan(x, bits) for x in pair):
                free[lane] = -1
            elif op in _FLOAT_EXTREMES[:2] and not (pair[0] | pair[1]) & ~type_.sign_bit:
                free[lane] = type_.sign_bit
    return type_.join(free)
