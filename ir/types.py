"""IR types, and their layout in memory on a 64-bit little-endian machine."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property


@dataclass(frozen=True)
class IntType:
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"


@dataclass(frozen=True)
class FloatType:
    name: str
    bits: int

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class PointerType:
    """Typed pointers are read as opaque ones."""

    address_space: int = 0

    @property
    def bits(self) -> int:
        """Both targets set two address spaces aside for `__ptr32`."""
        return 32 if self.address_space in (270, 271) else 64

    def __str__(self) -> str:
        return f"ptr addrspace({self.address_space})" if self.address_space else "ptr"


ScalarType = IntType | FloatType | PointerType


@dataclass(frozen=True)
class VectorType:
    element: ScalarType
    count: int
    scalable: bool = False

    @property
    def bits(self) -> int:
        return self.element.bits * self.count

    def __str__(self) -> str:
        return f"<{'vscale x ' * self.scalable}{self.count} x {self.element}>"


@dataclass(frozen=True)
class ArrayType:
    element: Type
    count: int

    def __str__(self) -> str:
        return f"[{self.count} x {self.element}]"


@dataclass(frozen=True)
class StructType:
    fields: tuple[Type, ...]
    packed: bool = False
    name: str | None = field(default=None, compare=False)
    """As it is written in IR, with its `%` and any quotes."""

    def __str__(self) -> str:
        if self.name is not None:
            return self.name
        body = f"{{ {', '.join(map(str, self.fields))} }}" if self.fields else "{}"
        return f"<{body}>" if self.packed else body

    @cached_property
    def layout(self) -> tuple[tuple[int, ...], int, int]:
        """The offsets of the fields, the size and the alignment."""
        offsets, end, widest = [], 0, 1
        for member in self.fields:
            boundary = 1 if self.packed else alignment(member)
            offsets.append(align_up(end, boundary))
            end = offsets[-1] + allocation_size(member)
            widest = max(widest, boundary)
        return tuple(offsets), align_up(end, widest), widest


@dataclass(frozen=True)
class FunctionType:
    result: Type
    parameters: tuple[Type, ...]
    variadic: bool = False

    def __str__(self) -> str:
        parameters = [*map(str, self.parameters), *["..."] * self.variadic]
        return f"{self.result} ({', '.join(parameters)})"


@dataclass(frozen=True)
class OpaqueType:
    """A type with no layout: void, label, metadata, token, a target type or an opaque struct."""

    name: str

    def __str__(self) -> str:
        return self.name


Type = ScalarType | VectorType | ArrayType | StructType | FunctionType | OpaqueType
LaneType = ScalarType | VectorType
"""A type that is a row of lanes. A scalar is one lane."""

VOID = OpaqueType("void")
LABEL, METADATA = OpaqueType("label"), OpaqueType("metadata")
I1, I8, I16, I32, I64 = (IntType(bits) for bits in (1, 8, 16, 32, 64))
HALF, FLOAT, DOUBLE = FloatType("half", 16), FloatType("float", 32), FloatType("double", 64)
PTR = PointerType()


def element_of(type_: LaneType) -> ScalarType:
    return type_.element if isinstance(type_, VectorType) else type_


def lane_count(type_: LaneType) -> int:
    return type_.count if isinstance(type_, VectorType) else 1


def with_element(type_: Type, element: ScalarType) -> LaneType:
    """A scalar, or a vector with as many lanes as `type_`."""
    if isinstance(type_, VectorType):
        return VectorType(element, type_.count, type_.scalable)
    return element


def member_type(type_: Type, index: int) -> Type | None:
    """The type of a struct's field or an array's element, if there is one at that index."""
    if isinstance(type_, StructType) and 0 <= index < len(type_.fields):
        return type_.fields[index]
    return type_.element if isinstance(type_, ArrayType) and 0 <= index < type_.count else None


def is_sized(type_: Type) -> bool:
    if isinstance(type_, StructType):
        return all(map(is_sized, type_.fields))
    return is_sized(type_.element) if isinstance(type_, ArrayType) else isinstance(type_, LaneType)


def store_size(type_: Type) -> int:
    """The bytes that a load or store of this type touches."""
    if isinstance(type_, LaneType):
        return (type_.bits + 7) // 8
    return allocation_size(type_)


def allocation_size(type_: Type) -> int:
    """The distance between neighbours in an array of this type."""
    if isinstance(type_, ArrayType):
        return allocation_size(type_.element) * type_.count
    if isinstance(type_, StructType):
        return type_.layout[1]
    return align_up(store_size(type_), alignment(type_)) if isinstance(type_, LaneType) else 0


def alignment(type_: Type) -> int:
    if isinstance(type_, ArrayType):
        return alignment(type_.element)
    if isinstance(type_, StructType):
        return type_.layout[2]
    if not isinstance(type_, LaneType):
        return 1
    natural = 1 << (store_size(type_) - 1).bit_length()
    return natural if isinstance(type_, VectorType) else min(natural, 16)


def element_stride(type_: ArrayType | VectorType) -> int:
    """What `getelementptr` steps by. A vector's lanes have no padding, but it steps whole bytes."""
    return (store_size if isinstance(type_, VectorType) else allocation_size)(type_.element)


def field_offsets(type_: StructType) -> list[int]:
    return list(type_.layout[0])


def leaves(type_: Type) -> list[tuple[int, LaneType]]:
    """The scalars and vectors that make up a value, in order, each with its byte offset."""
    if isinstance(type_, LaneType):
        return [(0, type_)]
    if isinstance(type_, ArrayType):
        stride = allocation_size(type_.element)
        members = [(index * stride, type_.element) for index in range(type_.count)]
    elif isinstance(type_, StructType):
        members = list(zip(field_offsets(type_), type_.fields))
    else:
        return []
    return [(start + offset, leaf) for start, member in members for offset, leaf in leaves(member)]


def align_up(size: int, boundary: int) -> int:
    return -(-size // boundary) * boundary
