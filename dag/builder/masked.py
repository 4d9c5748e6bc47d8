"""Masked loads and stores. However they are done, a lane that is off never touches memory.

A constant mask gives plain accesses. Otherwise the machine's own masked instructions serve if it
has them, and a branch for each lane if not.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from math import gcd
from typing import NamedTuple

from dag import ops
from dag.analysis.pattern_match import is_zero, splat_lane, splat_value
from dag.analysis.value_tracking import known_bits
from dag.attributes import Access
from dag.builder.instructions import BlockBuilder
from dag.builder.values import intrinsic_name, lane_type, stated_alignment
from dag.builder.writer import Writer, number
from dag.graph import Dag
from dag.machine import Machine
from dag.node import UNDEF, ZERO, Node, Op
from dag.types import CHAIN, ValueType, i1, i64
from ir.types import I1, I8, I32, I64, PTR, VOID, IntType, VectorType, align_up
from ir.values import Aggregate, Instruction, Scalar, Value, Zero

_KINDS: dict[str, tuple[str, Op]] = {
    "masked.load": ("consecutive", ops.MLOAD),
    "masked.store": ("consecutive", ops.MSTORE),
    "masked.gather": ("pointers", ops.MGATHER),
    "masked.scatter": ("pointers", ops.MSCATTER),
    "masked.expandload": ("packed", ops.EXPAND_LOAD),
    "masked.compressstore": ("packed", ops.COMPRESS_STORE),
}
"""Where the lanes lie, and the node that does it all."""
NAMES = tuple(_KINDS)
_FEW_ACCESSES = 2


class _Masked(NamedTuple):
    layout: str
    op: Op
    is_load: bool
    value: Value
    """What is stored, or what a load gives in the lanes that are off."""
    pointer: Value
    mask: Value
    align: int
    type: ValueType

    @staticmethod
    def of(call: Instruction) -> _Masked:
        is_load, rest = call.type != VOID, list(call.operands)
        value = rest.pop() if is_load else rest.pop(0)
        pointer, *stated, mask = rest
        align = stated_alignment(call, int(not is_load))
        if stated and isinstance(stated[0], Scalar):
            align = stated[0].bits or 1
        layout, op = _KINDS[intrinsic_name(call)]
        return _Masked(layout, op, is_load, value, pointer, mask, align, lane_type(value.type))

    def runs(self) -> list[range] | None:
        """For a constant mask, the lanes that one plain access can serve together."""
        lanes = self.mask.elements if isinstance(self.mask, Aggregate) else []
        bits = [lane.bits for lane in lanes if isinstance(lane, Scalar)]
        is_constant = isinstance(self.mask, Zero) or len(bits) == self.type.lanes
        if not is_constant or not self.type.has_regular_lanes:
            return None
        runs: list[range] = []
        for lane in (lane for lane, bit in enumerate(bits) if bit):
            joins = runs and runs[-1].stop == lane and self.layout != "pointers"
            runs.append(range(runs.pop().start if joins else lane, lane + 1))
        return runs

    def is_native(self, machine: Machine) -> bool:
        runs = self.runs()
        has_masks = machine.is_legal_type(i1.with_lanes(2))
        accesses = sum(len(run).bit_count() if has_masks else 1 for run in runs or ())
        is_few = runs is not None and accesses <= (1 if has_masks else _FEW_ACCESSES)
        is_simple = self.type.lanes == 1 or is_few
        return not is_simple and machine.has(self.op, self.type)


def needs_branches(call: Instruction, machine: Machine) -> bool:
    masked = _Masked.of(call)
    return masked.runs() is None and not masked.is_native(machine)


def branch_per_lane(writer: Writer, call: Instruction) -> Value:
    masked = _Masked.of(call)
    shares_bytes = masked.layout == "consecutive" and masked.type.bits % 8
    return (_by_bytes if shares_bytes else _by_lanes)(writer, masked)


def _by_bytes(writer: Writer, masked: _Masked) -> Value:
    """Lanes that are not whole bytes lie bit by bit. Only bytes with an active lane are touched."""
    vector = masked.value.type
    assert isinstance(vector, VectorType)
    lanes = align_up(vector.count, 8 // gcd(8, vector.element.bits))
    padded = VectorType(vector.element, lanes)
    bytes_ = VectorType(I8, padded.bits // 8)

    def resized(value: Value, count: int) -> Value:
        assert isinstance(value.type, VectorType)
        type_ = VectorType(value.type.element, count)
        indices = tuple(min(lane, value.type.count) for lane in range(count))
        return writer.add("shufflevector", type_, value, Zero(value.type), indices=indices)

    mask = resized(masked.mask, lanes)
    spread = mask if vector.element == I1 else writer.add("sext", padded, mask)
    wanted = writer.add("bitcast", bytes_, spread)
    touched = writer.add("icmp", VectorType(I1, bytes_.count), wanted, Zero(bytes_), predicate="ne")
    load = masked._replace(is_load=True, value=Zero(bytes_), mask=touched, type=lane_type(bytes_))
    held = writer.add("bitcast", padded, _by_lanes(writer, load))
    if masked.is_load:
        return writer.add("select", vector, masked.mask, resized(held, vector.count), masked.value)
    merged = writer.add("select", padded, mask, resized(masked.value, lanes), held)
    stored = writer.add("bitcast", bytes_, merged)
    return _by_lanes(writer, load._replace(is_load=False, value=stored))


def _by_lanes(writer: Writer, masked: _Masked) -> Value:
    vector, size = masked.value.type, masked.type.scalar.bytes
    assert isinstance(vector, VectorType)

    def access(lane: int, value: Value, pointer: Value) -> list[Value]:
        index, address = number(I32, lane), pointer
        if masked.layout == "pointers":
            address = writer.add("extractelement", PTR, pointer, index)
        elif masked.layout == "consecutive":
            address = writer.advance(pointer, number(I64, lane * size))
        else:
            pointer = writer.advance(pointer, number(I64, size))
        if masked.is_load:
            scalar = writer.add("load", vector.element, address, align=1)
            value = writer.add("insertelement", vector, value, scalar, index)
        else:
            scalar = writer.add("extractelement", vector.element, value, index)
            writer.add("store", VOID, scalar, address, align=1)
        return [value, pointer]

    state = [masked.value, masked.pointer]
    if vector.count == 1:
        is_on: Value = writer.add("extractelement", I1, masked.mask, number(I32, 0))
        return writer.only_if(is_on, partial(access, 0, *state), state)[0]
    for first in range(0, vector.count, 32):
        lanes = tuple(range(first, min(first + 32, vector.count)))
        part_type = VectorType(I1, len(lanes))
        part = writer.add("shufflevector", part_type, masked.mask, masked.mask, indices=lanes)
        bits = writer.add("zext", I32, writer.add("bitcast", IntType(len(lanes)), part))
        for lane in lanes:
            is_on = writer.compare("ne", writer.binary("and", bits, 1 << lane - first), 0)
            state = writer.only_if(is_on, partial(access, lane, *state), state)
    return state[0]


def build(block: BlockBuilder, call: Instruction) -> list[Node]:
    masked = _Masked.of(call)
    value, pointer = block.one(masked.value), block.one(masked.pointer)
    if not masked.is_native(block.dag.machine):
        result = _plain(block, masked, value, pointer)
    elif masked.layout == "pointers":
        result = _indexed(block, masked, value, pointer, block.one(masked.mask))
    else:
        result = _consecutive(block, masked, value, pointer, block.one(masked.mask))
    return [result] * masked.is_load


def _plain(block: BlockBuilder, masked: _Masked, value: Node, pointer: Node) -> Node:
    dag, size, done = block.dag, value.type.bits // 8, 0
    lanes = [(value, lane) for lane in range(value.type.lanes)]
    for run in masked.runs() or ():
        offset = size * {"pointers": 0, "consecutive": run.start, "packed": done}[masked.layout]
        base = dag.extract(pointer, run.start) if masked.layout == "pointers" else pointer
        access, done = Access(0, masked.align).part(offset, size * len(run)), done + len(run)
        if not masked.is_load:
            part = dag.subvector(value, run.start, len(run))
            block.chain = dag.store(block.chain, part, base + offset, access)
        else:
            part = dag.load(value.type.with_lanes(len(run)), block.chain, base + offset, access)
            lanes[run.start : run.stop] = [(part, lane) for lane in range(len(run))]
    return dag.shuffle(value.type, lanes)


def _chunks(dag: Dag, lanes: int, bits: int) -> Iterator[range]:
    each = dag.machine.vector_sizes[-1] // bits
    return (range(start, min(start + each, lanes)) for start in range(0, lanes, each))


def _in_register(vector: Node, chunk: range, padding: int = UNDEF) -> Node:
    dag, bits = vector.dag, vector.type.bits
    size = next(size for size in dag.machine.vector_sizes if size >= bits * len(chunk))
    return dag.permute([vector], [*chunk, *[padding] * (size // bits - len(chunk))])


def _consecutive(
    block: BlockBuilder, masked: _Masked, value: Node, pointer: Node, mask: Node
) -> Node:
    dag, bits = block.dag, value.type.bits
    wide, lanes = dag.resize(mask, bits, ops.SIGN_EXTEND), []
    for chunk in _chunks(dag, value.type.lanes, bits):
        part, enabled = _in_register(value, chunk), _in_register(wide, chunk, ZERO)
        step = bits // 8 if masked.layout == "packed" else part.type.bytes
        access = Access(0, masked.align).part(step * bool(chunk.start), part.type.bytes)
        if masked.is_load:
            loaded = dag.node(masked.op, part.type, block.chain, pointer, enabled, attr=access)
            part = loaded if is_zero(value) else _over(loaded, part)
        else:
            operands = block.chain, part, pointer, enabled
            block.chain = dag.node(masked.op, CHAIN, *operands, attr=access)
        lanes += [(part, lane) for lane in range(len(chunk))]
        if masked.layout == "packed":
            pointer += dag.resize(dag.apply(ops.CTPOP, dag.sign_mask(enabled)), 64) * (bits // 8)
        else:
            pointer += part.type.bytes
    return dag.shuffle(value.type, lanes)


def _over(load: Node, other: Node) -> Node:
    """With other values than zero in the lanes that are off."""
    dag = load.dag
    merging = dag.rebuild(load, [*load.operands, dag.freeze(other)])
    return merging if dag.machine.is_legal(merging) else dag.select(load.operands[2], load, other)


def _indexed(block: BlockBuilder, masked: _Masked, other: Node, pointers: Node, mask: Node) -> Node:
    dag, bits = block.dag, other.type.bits
    base, index, scale = _base_and_index(pointers)
    wide, lanes = dag.resize(mask, bits, ops.SIGN_EXTEND), []
    for chunk in _chunks(dag, other.type.lanes, max(bits, index.type.bits)):
        address = dag.node(ops.LANE_ADDRESSES, i64, base, _in_register(index, chunk), attr=scale)
        part, enabled = _in_register(other, chunk), _in_register(wide, chunk, ZERO)
        chain, access = block.chain, Access(bits // 8, masked.align)
        if masked.is_load:
            part = dag.node(masked.op, part.type, chain, address, enabled, part, attr=access)
        else:
            block.chain = dag.node(masked.op, CHAIN, chain, part, address, enabled, attr=access)
        lanes += [(part, lane) for lane in range(len(chunk))]
    return dag.shuffle(other.type, lanes)


def _base_and_index(pointers: Node) -> tuple[Node, Node, int]:
    """As base + scale * index, where the index is signed, and as narrow as it can be."""
    dag, terms = pointers.dag, [pointers]
    for _ in range(3):
        terms = [x for term in terms for x in (term.operands if term.op is ops.ADD else [term])]
    base, index, scale = dag.constant(i64, 0), dag.constant(pointers.type, 0), 1
    for term in terms:
        if (constant := splat_value(term)) is not None:
            base += constant
        elif (uniform := splat_lane(term)) is not None:
            base += dag.extract(*uniform)
        else:
            index += term
    if index.op is ops.MUL and (factor := splat_value(index.operands[1])):
        scale = min(8, factor & -factor)
        index = index.operands[0] * (factor // scale)
    return base, dag.resize(index, 32) if known_bits(index).fits_signed(32) else index, scale


def active_lanes(block: BlockBuilder, call: Instruction) -> list[Node]:
    """Lane i is on if base + i < limit, which is if i is less than the distance between them."""
    dag, type_ = block.dag, lane_type(call.type)
    base, limit = (dag.resize(x, max(32, x.type.bits)) for x in map(block.one, call.operands))
    count = dag.apply(ops.UMIN, dag.apply(ops.USUBSAT, limit, base), type_.lanes)
    bits = 32 if type_.lanes <= 8 or type_.lanes >= 1 << 15 else 8 if type_.lanes < 128 else 16
    counts = dag.splat(dag.resize(count, bits), type_.lanes)
    steps = dag.constant(counts.type, range(type_.lanes))
    return [dag.node(ops.SETCC, type_, counts, steps, attr="sgt")]
