"""Works out instructions whose operands are all constants."""

from __future__ import annotations

from dataclasses import replace

from ir import keywords
from ir.errors import UnsupportedError
from ir.intrinsics import is_generic
from ir.types import (
    FloatType,
    LaneType,
    PointerType,
    StructType,
    Type,
    VectorType,
    element_of,
    leaves,
    member_type,
)
from ir.values import Aggregate, Constant, Instruction, Module, Poison, Scalar, Undef, Value
from transforms.constants import from_lanes, integer, lanes_of, zero
from transforms.effects import DIVISIONS, intrinsic_of, is_lanewise

_KEEP_UNDEF = ("add", "sub", "xor", "trunc", "bitcast", "fneg")
"""An undef operand lets these give any value at all."""


def fold(module: Module, instruction: Instruction) -> Constant | None:
    operands = instruction.operands
    if not operands or not all(isinstance(operand, Constant) for operand in operands):
        return None
    if instruction.opcode == "extractvalue":
        return _member(operands[0], instruction.indices)
    rows = [row for operand in operands if (row := lanes_of(operand)) is not None]
    if len(rows) < len(operands):
        return None
    if instruction.opcode in ("extractelement", "insertelement", "shufflevector", "select"):
        lanes = _moved(instruction, rows)
        return None if lanes is None else from_lanes(instruction.type, lanes)
    if all(isinstance(lane, Scalar | Undef | Poison) for row in rows for lane in row):
        return _computed(instruction, rows) if _is_computable(module, instruction) else None
    return None


def _member(value: Value, indices: tuple[int, ...]) -> Constant | None:
    for index in indices:
        type_ = member_type(value.type, index)
        assert type_ is not None
        if isinstance(value, Aggregate):
            value = value.elements[index]
        else:
            value = type(value)(type_) if isinstance(value, Undef | Poison) else zero(type_)
    return value if isinstance(value, Constant) else None


def _moved(instruction: Instruction, rows: list[list[Constant]]) -> list[Constant] | None:
    """These work on lanes of any kind, such as addresses."""
    assert isinstance(instruction.type, LaneType)
    poison, source = Poison(element_of(instruction.type)), instruction.operands[0].type
    if instruction.opcode == "select":
        mask = rows[0] * (len(rows[1]) // len(rows[0]))
        if not all(isinstance(lane, Scalar | Undef | Poison) for lane in mask):
            return None
        return [
            poison if isinstance(m, Poison) else x if isinstance(m, Scalar) and m.bits else y
            for m, x, y in zip(mask, rows[1], rows[2])
        ]
    assert isinstance(source, VectorType)
    if instruction.opcode == "shufflevector":
        mask_indices = instruction.indices[:1] if source.scalable else instruction.indices
        both = rows[0] + rows[1]
        # Undef says less than poison would, but it is what LLVM gives.
        gap = Undef(poison.type) if max(mask_indices) >= 0 else poison
        return [gap if index < 0 else both[index] for index in mask_indices]
    [index] = rows[-1]
    if not isinstance(index, Scalar) or index.bits >= source.count:
        return None
    if instruction.opcode == "extractelement":
        return [rows[0][0 if source.scalable else index.bits]]
    before, after = rows[0][: index.bits], rows[0][index.bits + 1 :]
    return None if source.scalable else [*before, *rows[1], *after]


def _is_computable(module: Module, instruction: Instruction) -> bool:
    types = [instruction.type, *(operand.type for operand in instruction.operands)]
    parts = [leaf for type_ in types for _, leaf in leaves(type_)]
    if not leaves(instruction.type) or any(isinstance(element_of(p), PointerType) for p in parts):
        return False
    if is_lanewise(instruction):
        return "strictfp" not in instruction.attributes
    if any(isinstance(part, VectorType) and part.scalable for part in parts):
        return False
    if instruction.opcode == "bitcast":
        return "E" not in (module.data_layout or "").split("-")
    return is_generic(f"llvm.{intrinsic_of(instruction)}")


def _one_for_all(type_: Type) -> Type:
    """A scalable constant is a splat, so one of its lanes says everything."""
    if isinstance(type_, StructType):
        return StructType(tuple(map(_one_for_all, type_.fields)))
    return type_.element if isinstance(type_, VectorType) and type_.scalable else type_


def _computed(instruction: Instruction, rows: list[list[Constant]]) -> Constant | None:
    """By the interpreter, with one value for undef. Of several results, any one is taken."""
    from ir.interpreter.constants import constant_value, evaluate_alone, require_supported
    from ir.interpreter.lanes import leaves_of

    if instruction.opcode in DIVISIONS:
        if not all(isinstance(lane, Scalar) and lane.bits for lane in rows[1]):
            return Poison(instruction.type)
    defined = [
        [_for_undef(instruction, x) if isinstance(x, Undef) else x for x in row] for row in rows
    ]
    operands = [from_lanes(_one_for_all(x.type), r) for x, r in zip(instruction.operands, defined)]
    single = replace(instruction, type=_one_for_all(instruction.type), operands=[*operands])
    try:
        require_supported(single.type)
        result = leaves_of(evaluate_alone(single, list(map(constant_value, operands))))
    except UnsupportedError:
        return None
    parts = []
    for (_, type_), leaf in zip(leaves(instruction.type), result):
        element = element_of(type_)
        columns = zip(leaf.bits[0].tolist(), leaf.has_unknown[0].tolist(), leaf.poison[0].tolist())
        lanes: list[Constant] = []
        for number, (bits, is_open, is_poison) in enumerate(columns):
            if is_poison:
                lanes.append(zero(element) if instruction.opcode == "freeze" else Poison(element))
            elif _stays_undef(instruction, rows, number):
                lanes.append(Undef(element))
            else:
                is_free_float = is_open and isinstance(element, FloatType)
                lanes.append(
                    Scalar(element, _preferred(bits, leaf.width) if is_free_float else bits)
                )
        parts.append(from_lanes(type_, lanes))
    return (
        parts[0] if isinstance(instruction.type, LaneType) else Aggregate(instruction.type, parts)
    )


def _for_undef(instruction: Instruction, lane: Undef) -> Constant:
    """Any value would do. As in LLVM, it is a NaN for arithmetic on floats."""
    is_ones = instruction.opcode in (*keywords.FLOAT_BINARY, "fcmp", "or")
    return integer(lane.type, -1 if is_ones else 0)


def _stays_undef(instruction: Instruction, rows: list[list[Constant]], lane: int) -> bool:
    opcode = instruction.opcode
    if not is_lanewise(instruction):
        return opcode == "bitcast" and all(isinstance(each, Undef) for each in rows[0])
    if opcode in _KEEP_UNDEF or instruction.predicate in ("eq", "ne"):
        return any(isinstance(row[lane], Undef) for row in rows)
    return opcode in ("and", "or", "mul") and all(isinstance(row[lane], Undef) for row in rows)


def _preferred(bits: int, width: int) -> int:
    """Of the NaNs that arithmetic may give, the one that LLVM always allows."""
    from bv.ieee import FORMATS

    _, infinity, quiet = FORMATS[width]
    return infinity | quiet if bits % (1 << width - 1) > infinity else bits
