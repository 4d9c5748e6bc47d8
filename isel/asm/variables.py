"""Global variables, as data for the assembler."""

from __future__ import annotations

from collections.abc import Iterator

from ir import types
from ir import values as ir
from ir.addresses import constant_offset
from ir.errors import UnsupportedError
from isel.asm.assembly import data_lines, linkage_lines, symbol_name
from isel.asm.sections import Sections, is_zero


def variable_text(variable: ir.Variable, sections: Sections) -> str:
    assert variable.initializer is not None
    name, size = symbol_name(variable), types.allocation_size(variable.value_type)
    kind = "tls_object" if variable.thread_local else "object"
    if variable.linkage == "common":
        if variable.thread_local or variable.placement or not is_zero(variable.initializer):
            raise UnsupportedError("a common variable must be zero, and have no place of its own")
        lines = [*linkage_lines(variable, kind), f"\t.comm\t{name},{max(1, size)},{variable.align}"]
    else:
        lines = [sections.directive(variable), *linkage_lines(variable, kind)]
        lines += [f"\t.p2align\t{variable.align.bit_length() - 1}", f"{name}:"]
        lines += [*_lines(variable.initializer), f"\t.size\t{name}, {size}"]
    return "".join(line + "\n" for line in lines)


def _zeros(size: int) -> list[str]:
    return [f"\t.zero\t{size}"] if size else []


def _lines(value: ir.Constant) -> Iterator[str]:
    type_, size = value.type, types.allocation_size(value.type)
    data = _plain_bytes(value) if not isinstance(value, ir.Zero | ir.Undef | ir.Poison) else b""
    if data is not None:
        yield from data_lines(data) if any(data) else ()
        yield from _zeros(size - len(data) * any(data))
    elif isinstance(value, ir.Aggregate):
        if isinstance(type_, types.StructType):
            offsets = types.field_offsets(type_)
        else:
            offsets = [i * types.allocation_size(x.type) for i, x in enumerate(value.elements)]
        for element, start, end in zip(value.elements, offsets, [*offsets[1:], size]):
            yield from _lines(element)
            yield from _zeros(end - start - types.allocation_size(element.type))
    elif isinstance(value, ir.Expression) and value.instruction.opcode == "trunc" and size == 4:
        yield f"\t.4byte\t{address_text(value.instruction.operands[0])}"
    else:
        yield f"\t.8byte\t{address_text(value)}"


def _plain_bytes(value: ir.Constant) -> bytes | None:
    """Of a number, or of a vector or array of numbers."""
    type_ = value.type
    if isinstance(value, ir.Scalar):
        return value.bits.to_bytes(types.allocation_size(type_), "little")
    if not isinstance(value, ir.Aggregate) or not isinstance(
        type_, types.VectorType | types.ArrayType
    ):
        return None
    if not isinstance(type_.element, types.ScalarType):
        return None
    if not all(isinstance(x, ir.Scalar | ir.Undef | ir.Poison) for x in value.elements):
        return None
    lanes = [x.bits if isinstance(x, ir.Scalar) else 0 for x in value.elements]
    if isinstance(type_, types.ArrayType):
        return b"".join(
            lane.to_bytes(types.allocation_size(type_.element), "little") for lane in lanes
        )
    packed = sum(lane << index * type_.element.bits for index, lane in enumerate(lanes))
    return packed.to_bytes(types.store_size(type_), "little")


def address_text(value: ir.Value) -> str:
    if isinstance(value, ir.Aliased):
        return symbol_name(value.alias)
    if isinstance(value, ir.Global):
        return symbol_name(value)
    if isinstance(value, ir.Scalar):
        return str(value.bits)
    if isinstance(value, ir.Expression) and types.store_size(value.type) == 8:
        step = value.instruction
        if step.opcode in ("bitcast", "ptrtoint", "inttoptr"):
            return address_text(step.operands[0])
        if step.opcode in ("add", "sub"):
            a, b = map(address_text, step.operands)
            return f"{a}{'+-'[step.opcode == 'sub']}({b})"
        if step.opcode == "getelementptr" and step.element_type is not None:
            return (
                f"{address_text(step.operands[0])}{_offset(step.element_type, step.operands[1:]):+}"
            )
    raise UnsupportedError("its initializer is not supported")


def _offset(element: types.Type, indices: list[ir.Value]) -> int:
    if (offset := constant_offset(element, indices)) is None:
        raise UnsupportedError("its initializer is not supported")
    return offset
