"""Rewrites a big-endian function as a little-endian one that does the same to the same bytes."""

from __future__ import annotations

from ir.types import I8, LaneType, PointerType, VectorType, element_of, lane_count
from ir.values import Function, Instruction, Poison, Value
from transforms.builder import Builder
from transforms.editing import clone


def make_little_endian(function: Function, builder: Builder) -> set[Value]:
    """Gives the bitcasts that it has made. Other accesses than plain ones stay as they are."""
    casts = set[Value]()

    def cast(value: Value, type_: LaneType) -> Value:
        """The first lane is the most significant."""
        casts.add(made := builder.add(Instruction(type_, "bitcast", [_reversed(value, builder)])))
        return _reversed(made, builder)

    for block in function.blocks:
        written, block.instructions = block.instructions, []
        builder.at_end(block)
        for each in written:
            moved = each.operands[0] if each.opcode == "store" else each
            if each.opcode == "bitcast":
                assert isinstance(each.type, LaneType)
                each.operands = [cast(each.operands[0], each.type)]
            elif each.opcode == "store" and (bytes_ := _bytes_of(moved)):
                each.operands[0] = cast(moved, bytes_)
            elif each.opcode == "load" and (bytes_ := _bytes_of(moved)):
                assert isinstance(each.type, LaneType)
                load = builder.add(clone(each))
                load.type, load.attributes = bytes_, {}
                each.opcode, each.flags, each.metadata = "bitcast", frozenset(), ()
                each.operands = [cast(load, each.type)]
            builder.output.append(each)
    return casts


def _bytes_of(value: Value) -> VectorType | None:
    type_ = value.type
    if not isinstance(type_, LaneType) or isinstance(element_of(type_), PointerType):
        return None
    return None if type_.bits % 8 else VectorType(I8, type_.bits // 8)


def _reversed(value: Value, builder: Builder) -> Value:
    assert isinstance(value.type, LaneType)
    if (count := lane_count(value.type)) == 1:
        return value
    operands, mask = [value, Poison(value.type)], tuple(reversed(range(count)))
    return builder.add(Instruction(value.type, "shufflevector", operands, indices=mask))
