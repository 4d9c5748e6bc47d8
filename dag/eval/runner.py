"""Runs a DAG on given registers and memory."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence

from dag import floats, ops
from dag.eval.evaluate import evaluate
from dag.node import Bits, Node, postorder
from dag.state import State, indexed, lanes_on, packed
from dag.types import CHAIN, ValueType, i8

Source = Callable[[Hashable, ValueType], int]
"""The contents of a register, or of the byte at an address, or what undef happens to be."""
Memo = dict[Hashable, tuple[Bits, int]]
"""What operations gave, for runners to share if they do much the same work."""
_ZEROS = Bits(0)
_KEEP_NAN = (ops.FNEG, ops.FABS, ops.FCOPYSIGN, ops.SELECT, ops.VSELECT, ops.FREEZE, ops.EXTRACT)
_FLOAT_EXTREMES = (ops.FMINNUM, ops.FMAXNUM, ops.FMINIMUM, ops.FMAXIMUM)


class Runner:
    """Bits that are undef or poison hold garbage, so that whatever relies on them goes wrong."""

    def __init__(self, source: Source, memo: Memo | None = None) -> None:
        self._source = source
        self._memo = {} if memo is None else memo
        self._values: dict[Node, Bits] = {}
        self._states: dict[Node, State] = {}
        self.reads: dict[Node, list[int]] = {}
        """The addresses of the bytes that each load took."""

    def give(self, settled: Mapping[Node, Bits | State]) -> None:
        """These nodes will not be run."""
        self._values |= {node: x for node, x in settled.items() if isinstance(x, Bits)}
        self._states |= {node: x for node, x in settled.items() if isinstance(x, State)}

    def value(self, node: Node) -> Bits:
        self._run(node)
        return self._values[node]

    def state(self, chain: Node) -> State:
        self._run(chain)
        return self._states[chain]

    def _run(self, root: Node) -> None:
        for node in postorder(root, lambda n: n in self._values or n in self._states):
            if node.type is CHAIN:
                self._states[node] = self._effect(node)
            else:
                self._values[node] = self._compute(node)

    def _effect(self, node: Node) -> State:
        if node.op is ops.ENTRY:
            return State(lambda address: self._source(address, i8))
        state = self._states[node.operands[0]].next()
        if node.op.effect is not None:
            parts = (x.operands if x.op is ops.LANE_ADDRESSES else [x] for x in node.operands[1:])
            node.op.effect(node, state, *(self._values[x] for part in parts for x in part))
        return state

    def _compute(self, node: Node) -> Bits:
        if node.op is ops.CONSTANT:
            return self._with_garbage(node, node.constant, node.constant.undef)
        if node.op is ops.LANE_ADDRESSES:
            return self._values[node.operands[0]]
        if node.op in (ops.LOAD, *ops.MASKED_LOADS) or node.op.offsets:
            return self._load(node)
        if not (node.op.lane or node.op.picks):
            return self._input(node)
        operands = tuple(self._values[operand] for operand in node.operands)
        key = (node.op, node.type, node.attr, *(x.type for x in node.operands), operands)
        if key not in self._memo:
            self._memo[key] = _outcome(node, operands)
        return self._with_garbage(node, *self._memo[key])

    def _input(self, node: Node) -> Bits:
        """A register, or an address."""
        return Bits(self._source((node.op.name, node.attr), node.type))

    def _with_garbage(self, node: Node, bits: Bits, made_undef: int) -> Bits:
        if not (open_ := made_undef | bits.poison):
            return bits
        garbage = self._source(("undef", node.number), node.type)
        return bits._replace(value=bits.value & ~open_ | garbage & open_)

    def _load(self, node: Node) -> Bits:
        type_, state = node.type, self._states[node.operands[0]]
        address, *others = (self._values[operand] for operand in node.operands[1:])
        if node.op.offsets or not others:
            offsets = node.op.offsets(node) if node.op.offsets else range(node.access.bytes)
            self.reads[node] = [address.value + offset for offset in offsets]
            value, undef, poison = state.load(self.reads[node])
        else:
            value, undef, poison = self._load_masked(node, state, address.value, *others)
        if any(x.undef | x.poison for x in (address, *others[:1])):
            undef = type_.mask
        return Bits(value & type_.mask, (undef | poison) & type_.mask)

    def _load_masked(
        self, node: Node, state: State, base: int, mask: Bits, other: Bits = _ZEROS
    ) -> Bits:
        type_, width = node.type, node.type.bits // 8
        offsets, are_on = list(range(0, type_.bytes, width)), lanes_on(node.operands[2], mask)
        if node.op is ops.MGATHER:
            offsets = indexed(node.operands[1], self._values[node.operands[1].operands[1]])
        elif node.op is ops.EXPAND_LOAD:
            offsets = packed(are_on, width)
        lanes, self.reads[node] = [], []
        for offset, is_on, *kept in zip(offsets, are_on, *map(type_.split, other)):
            addresses = range(base + offset, base + offset + width)
            self.reads[node] += addresses if is_on else ()
            lanes.append(state.load(addresses) if is_on else Bits(*kept))
        return Bits(*(type_.join(list(plane)) for plane in zip(*lanes)))


def _outcome(node: Node, operands: Sequence[Bits]) -> tuple[Bits, int]:
    """The result, and those of its undef bits that no value of the operands gave."""
    if node.op is ops.EXTRACT_AT:
        ((value, undef, poison), index), type_ = operands, node.operands[0].type
        chosen = type_.lane_mask << min(index.value, type_.lanes) * type_.bits
        operands = Bits(value, undef & chosen, poison & chosen), index
    value, undef, poison = evaluate(node, operands)
    made_undef = undef
    if undef | poison and any(x.undef for x in operands):
        # With undef as it happens to be, a select takes one arm, and an assertion may fail.
        settled = evaluate(node, [x._replace(undef=0) for x in operands])
        undef, poison = undef | poison & ~settled.poison, poison & settled.poison
        made_undef = (settled.undef | settled.poison) & undef
    left = node.type.repeat(node.op.garbage)
    return Bits(value, undef | left | _freedom(node, value, operands), poison), made_undef | left


def _freedom(node: Node, value: int, operands: Sequence[Bits]) -> int:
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
