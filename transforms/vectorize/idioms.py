"""The vector IR for each kind of step. The cost model prices the very IR that the pass writes."""

from __future__ import annotations

from collections.abc import Sequence

from ir import intrinsics
from ir.types import I1, I64, VOID, IntType, ScalarType, Type, VectorType
from ir.values import Constant, Function, Instruction, Poison, Value
from transforms.builder import Builder
from transforms.constants import from_lanes, integer


def vector_of(element: Type, width: int) -> VectorType:
    assert isinstance(element, ScalarType)
    return VectorType(element, width)


def width_of(vector: Value) -> int:
    assert isinstance(vector.type, VectorType)
    return vector.type.count


def lane_numbers(element: Type, width: int, step: int = 1) -> Constant:
    lanes = [integer(element, lane * step) for lane in range(width)]
    return from_lanes(vector_of(element, width), lanes)


def stays_scalar(step: Instruction, index: int, is_uniform: bool) -> bool:
    """Whether the widened step takes this operand as it is."""
    if isinstance(step.callee, Function):
        found = intrinsics.match(step.callee.name, step.callee.signature)
        return found is not None and index in found.constants
    return step.opcode == "getelementptr" and is_uniform


def packed(builder: Builder, lanes: Sequence[Value], name: str = "") -> Value:
    vector: Value = Poison(vector_of(lanes[0].type, len(lanes)))
    for index, lane in enumerate(lanes):
        vector = builder.insert(vector, lane, index, name)
    return vector


def reverse(builder: Builder, vector: Value) -> Value:
    return builder.shuffle(vector, None, reversed(range(width_of(vector))), "reverse")


def wide_load(
    builder: Builder, type_: VectorType, pointer: Value, align: int, mask: Value | None, name: str
) -> Value:
    """A gather, if there is a pointer for each lane."""
    if mask is None and not isinstance(pointer.type, VectorType):
        return builder.load(type_, pointer, align, name)
    kind = "gather" if isinstance(pointer.type, VectorType) else "load"
    operands = [pointer, mask or integer(vector_of(I1, type_.count), 1), Poison(type_)]
    call = builder.intrinsic(f"llvm.masked.{kind}", type_, operands, name)
    call.argument_attributes[0]["align"] = align
    return call


def wide_store(
    builder: Builder, vector: Value, pointer: Value, align: int, mask: Value | None
) -> None:
    """A scatter, if there is a pointer for each lane."""
    if mask is None and not isinstance(pointer.type, VectorType):
        builder.store(vector, pointer, align)
        return
    kind = "scatter" if isinstance(pointer.type, VectorType) else "store"
    operands = [vector, pointer, mask or integer(vector_of(I1, width_of(vector)), 1)]
    call = builder.intrinsic(f"llvm.masked.{kind}", VOID, operands)
    call.argument_attributes[1]["align"] = align


def interleaved(builder: Builder, vectors: Sequence[Value], is_reversed: bool) -> Value:
    """Lane 0 of each, then lane 1 of each, and so on; or from the last lane down."""
    width, parts = width_of(vectors[0]), list(vectors)
    while len(parts) > 2:
        pairs = zip(parts[::2], [*parts[1::2], None])
        parts = [builder.shuffle(a, b, _joining(width_of(a), b)) for a, b in pairs]
    lanes = range(width)[:: -1 if is_reversed else 1]
    order = (part * width + lane for lane in lanes for part in range(len(vectors)))
    return builder.shuffle(parts[0], parts[1], order, "interleaved")


def _joining(width: int, second: Value | None) -> list[int]:
    return [lane if lane < width or second else -1 for lane in range(2 * width)]


def spliced(builder: Builder, previous: Value, current: Value, name: str = "") -> Value:
    """The last lane of one iteration's vector, and all but the last of the next one's."""
    width = width_of(current)
    return builder.shuffle(previous, current, range(width - 1, 2 * width - 1), name)


def mask_bits(builder: Builder, mask: Value) -> Value:
    return builder.cast("bitcast", mask, IntType(width_of(mask)), "lanes")


def has_lane(builder: Builder, bits: Value, lane: int) -> Value:
    return is_nonzero(builder, builder.binary("and", bits, integer(bits.type, 1 << lane)))


def is_nonzero(builder: Builder, bits: Value) -> Value:
    return builder.icmp("ne", bits, integer(bits.type, 0))


def both(builder: Builder, first: Value, second: Value) -> Value:
    """The second may be poison where the first is false."""
    return builder.select(first, second, integer(first.type, 0), "mask")


def lanes_up_to(builder: Builder, last: Value, width: int, bits: int) -> Value:
    """The mask of the lanes from 0 to `last`, an i64. It is compared in lanes of so many bits."""
    lane = IntType(bits)
    clamped = builder.intrinsic("llvm.umin", I64, [last, integer(I64, width - 1)], "last.lane")
    lasts = builder.splat(builder.cast("trunc", clamped, lane), vector_of(lane, width))
    return builder.icmp("sgt", lasts, _one_below(lane, width), "active")


def _one_below(lane: IntType, width: int) -> Constant:
    """x86 compares for greater, but not for greater or equal."""
    return from_lanes(vector_of(lane, width), [integer(lane, n - 1) for n in range(width)])
