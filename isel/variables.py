"""Global variables, as data for the assembler."""

from __future__ import annotations

from collections.abc import Iterator

from ir import types
from ir import values as ir
from ir.errors import UnsupportedError
from isel.assembly import data_lines, linkage_lines, symbol_name


class Variables:
    """A variable that cannot be written is left out, and so is any that points to it."""

    def __init__(self, module: ir.Module) -> None:
        self.errors: dict[ir.Global, UnsupportedError] = {}
        texts: dict[ir.Global, str] = {}
        users: dict[ir.Global, list[ir.Global]] = {}
        for variable in module.variables.values():
            if variable.initializer is None or variable.name.startswith("llvm."):
                continue
            try:
                texts[variable] = _definition(variable, variable.initializer)
            except UnsupportedError as error:
                message = f"@{variable.name} cannot be emitted: {error.message}"
                self.errors[variable] = UnsupportedError(message, variable.location)
            for symbol in _symbols_in(variable.initializer):
                users.setdefault(symbol, []).append(variable)
        pending = list(self.errors)
        for symbol in pending:
            for user in (user for user in users.get(symbol, ()) if user not in self.errors):
                self.errors[user] = self.errors[symbol]
                pending.append(user)
        self.text = "".join(text for symbol, text in texts.items() if symbol not in self.errors)


def _symbols_in(initializer: ir.Value) -> Iterator[ir.Global]:
    pending = [initializer]
    while pending:
        match value := pending.pop():
            case ir.Global():
                yield value
            case ir.Aggregate():
                pending += value.elements
            case ir.Expression():
                pending += value.instruction.operands


def _definition(variable: ir.Variable, initializer: ir.Constant) -> str:
    if variable.thread_local:
        raise UnsupportedError("thread-local variables are not supported")
    data = list(_lines(initializer))
    if variable.constant:
        section = '.data.rel.ro,"aw"' if any(_symbols_in(initializer)) else ".rodata"
    else:
        section = ".bss" if all(line.startswith("\t.zero") for line in data) else ".data"
    name, size = symbol_name(variable), types.allocation_size(variable.value_type)
    lines = [f"\t.section\t{section}", *linkage_lines(variable, "object")]
    lines += [f"\t.p2align\t{variable.align.bit_length() - 1}", f"{name}:", *data]
    return "".join(line + "\n" for line in [*lines, f"\t.size\t{name}, {size}"])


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
        yield f"\t.4byte\t{_address(value.instruction.operands[0])}"
    else:
        yield f"\t.8byte\t{_address(value)}"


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


def _address(value: ir.Value) -> str:
    if isinstance(value, ir.Global):
        return symbol_name(value)
    if isinstance(value, ir.Scalar):
        return str(value.bits)
    if isinstance(value, ir.Expression) and types.store_size(value.type) == 8:
        step = value.instruction
        if step.opcode in ("bitcast", "ptrtoint", "inttoptr"):
            return _address(step.operands[0])
        if step.opcode in ("add", "sub"):
            a, b = map(_address, step.operands)
            return f"{a}{'+-'[step.opcode == 'sub']}({b})"
        if step.opcode == "getelementptr" and step.element_type is not None:
            return f"{_address(step.operands[0])}{_offset(step.element_type, step.operands[1:]):+}"
    raise UnsupportedError("its initializer is not supported")


def _offset(element: types.Type, indices: list[ir.Value]) -> int:
    type_: types.Type = types.ArrayType(element, 0)
    total = 0
    for index in indices:
        if not isinstance(index, ir.Scalar) or not isinstance(index.type, types.IntType):
            raise UnsupportedError("its initializer is not supported")
        if isinstance(type_, types.StructType):
            total, type_ = total + types.field_offsets(type_)[index.bits], type_.fields[index.bits]
        elif isinstance(type_, types.ArrayType | types.VectorType):
            sign = index.bits >> index.type.bits - 1 << index.type.bits
            total, type_ = total + (index.bits - sign) * types.element_stride(type_), type_.element
    return total
