"""IR types and constants as DAG types and nodes. A struct or array is a node for each leaf."""

from __future__ import annotations

from dag import ops
from dag.node import Node
from dag.types import ValueType, integer, value_type
from ir import types as ir_types
from ir.errors import UnsupportedError
from ir.intrinsics import base_name
from ir.values import Attributes, Function, Instruction

MAX_LANE_BITS = 1024
MAX_LEAVES = 256


def lane_type(type_: ir_types.Type) -> ValueType:
    if not isinstance(type_, ir_types.LaneType):
        raise UnsupportedError(f"a value of type {type_} is not supported here")
    element = ir_types.element_of(type_)
    is_vector = isinstance(type_, ir_types.VectorType)
    if isinstance(type_, ir_types.VectorType) and type_.scalable:
        raise UnsupportedError(f"the scalable vector type {type_} is not supported")
    if isinstance(element, ir_types.FloatType) and element.name not in ("half", "float", "double"):
        raise UnsupportedError(f"the type {element} is not supported")
    if isinstance(element, ir_types.PointerType) and element.address_space:
        raise UnsupportedError(f"the type {element} is not supported: only address space 0 is")
    if element.bits > MAX_LANE_BITS:
        raise UnsupportedError(f"{element} is wider than the limit of {MAX_LANE_BITS} bits")
    is_float = element in (ir_types.FLOAT, ir_types.DOUBLE)
    return value_type(is_float, element.bits, ir_types.lane_count(type_) if is_vector else None)


def leaf_count(type_: ir_types.Type) -> int:
    if isinstance(type_, ir_types.ArrayType):
        return type_.count * leaf_count(type_.element)
    if isinstance(type_, ir_types.StructType):
        return sum(map(leaf_count, type_.fields))
    return type_ != ir_types.VOID


def leaf_types(type_: ir_types.Type) -> list[ValueType]:
    if isinstance(type_, ir_types.ArrayType | ir_types.StructType):
        if leaf_count(type_) > MAX_LEAVES:
            raise UnsupportedError(f"a value of type {type_} has more than {MAX_LEAVES} members")
        return [lane_type(leaf) for _, leaf in ir_types.leaves(type_)]
    return [] if type_ == ir_types.VOID else [lane_type(type_)]


def to_real(value: Node, bits: int = 32) -> Node:
    """A half as a float or a double. Other numbers stay as they are."""
    if value.type.is_float:
        return value
    return to_format(value.dag.node(ops.FP16_TO_FP, value.type.with_bits(32, True), value), bits)


def to_format(value: Node, bits: int) -> Node:
    """Converts a float or a double to the format of this width."""
    if bits == value.type.bits:
        return value
    op = ops.FP_TO_FP16 if bits == 16 else ops.FP_EXTEND if bits == 64 else ops.FP_ROUND
    return value.dag.node(op, value.type.with_bits(bits, bits > 16), value)


def assert_range(value: Node, attributes: Attributes) -> Node:
    bounds = attributes.get("range")
    if isinstance(bounds, tuple) and bounds[0] < bounds[1]:
        bits = max(1, (bounds[1] - 1).bit_length())
        if bits < value.type.bits:
            return value.dag.apply(ops.ASSERT_ZEXT, value, attr=bits)
    return value


def memory_type(type_: ValueType) -> ValueType:
    """Lanes of odd widths are packed in memory, as one integer."""
    return type_ if type_.has_regular_lanes else integer(8 * type_.bytes)


def intrinsic_name(instruction: Instruction) -> str:
    """Without `llvm.` and the types. It is empty for any other instruction."""
    callee = instruction.callee
    if isinstance(callee, Function) and callee.name.startswith("llvm."):
        return base_name(callee.name).removeprefix("llvm.")
    return ""


def stated_alignment(call: Instruction, position: int) -> int:
    align = call.argument_attributes[position].get("align")
    return align if isinstance(align, int) else 1
