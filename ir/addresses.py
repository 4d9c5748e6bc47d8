"""The arithmetic of a `getelementptr` whose indices are constants."""

from __future__ import annotations

from collections.abc import Sequence

from ir.types import ArrayType, IntType, StructType, Type, VectorType, element_stride, field_offsets
from ir.values import Scalar, Value


def constant_offset(element: Type, indices: Sequence[Value]) -> int | None:
    """In bytes, or None unless every index is a plain number."""
    type_: Type = ArrayType(element, 0)
    total = 0
    for index in indices:
        if not isinstance(index, Scalar) or not isinstance(index.type, IntType):
            return None
        if isinstance(type_, StructType):
            total, type_ = total + field_offsets(type_)[index.bits], type_.fields[index.bits]
        elif isinstance(type_, ArrayType | VectorType):
            sign = index.bits >> index.type.bits - 1 << index.type.bits
            total, type_ = total + (index.bits - sign) * element_stride(type_), type_.element
    return total
