"""Gives a function's values other lane counts or other lanes. The result need not be valid."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from difftest.reduce.tidy import instructions
from ir.floats import float_value, parse_float
from ir.intrinsics import full_name, is_generic, match
from ir.types import (
    FloatType,
    FunctionType,
    IntType,
    LaneType,
    ScalarType,
    StructType,
    Type,
    VectorType,
    element_of,
)
from ir.values import (
    Aggregate,
    Argument,
    Constant,
    Function,
    Instruction,
    Poison,
    Scalar,
    Undef,
    Zero,
)


def _types(function: Function) -> list[LaneType]:
    types = (each.type for each in (*function.arguments, *instructions(function)))
    return [each for each in types if isinstance(each, LaneType)]


def lane_counts(function: Function) -> list[int]:
    return sorted({each.count for each in _types(function) if isinstance(each, VectorType)})


def element_types(function: Function) -> list[ScalarType]:
    return list(dict.fromkeys(map(element_of, _types(function))))


@dataclass(frozen=True)
class Retyper:
    """A shorter vector keeps its lower or its `upper` lanes, and a longer one repeats them."""

    counts: Mapping[int, int] = field(default_factory=dict)
    elements: Mapping[ScalarType, ScalarType] = field(default_factory=dict)
    upper: bool = False

    def apply(self, function: Function) -> None:
        for each in instructions(function):
            if each.opcode == "shufflevector":
                each.indices = self._mask(each)
        values: list[Argument | Instruction] = [*function.arguments, *instructions(function)]
        for value in values:
            if self._type(value.type) != value.type and self.elements:
                value.attributes.clear()
            value.type = self._type(value.type)
        for each in instructions(function):
            fixed = fixed_operands(each)
            each.operands = [
                self._constant(x) if isinstance(x, Constant) and n not in fixed else x
                for n, x in enumerate(each.operands)
            ]
            if each.element_type is not None and self.elements:
                each.element_type = self._type(each.element_type)
            _keep_offset_inside(each)
            redeclare(each)
        if self.elements:
            function.result_attributes = {}
        function.signature = replace(
            function.signature, result=self._type(function.signature.result)
        )

    def _kept(self, count: int) -> Sequence[int]:
        new = self.counts.get(count, count)
        return range(count - new, count) if self.upper else [i % count for i in range(new)]

    def _type(self, type_: Type) -> Type:
        if isinstance(type_, StructType) and type_.name is None:
            return replace(type_, fields=tuple(map(self._type, type_.fields)))
        if isinstance(type_, VectorType):
            element = self.elements.get(type_.element, type_.element)
            return replace(type_, element=element, count=len(self._kept(type_.count)))
        return self.elements.get(type_, type_) if isinstance(type_, ScalarType) else type_

    def _constant(self, value: Constant) -> Constant:
        type_ = self._type(value.type)
        if isinstance(value, Aggregate) and isinstance(value.type, VectorType):
            kept = self._kept(len(value.elements))
            return Aggregate(type_, [self._constant(value.elements[i]) for i in kept])
        if isinstance(value, Scalar) and type_ != value.type:
            return Scalar(type_, _alike(value, type_))
        return replace(value, type=type_) if isinstance(value, Zero | Undef | Poison) else value

    def _mask(self, shuffle: Instruction) -> tuple[int, ...]:
        source, old = shuffle.operands[0].type, shuffle.indices
        assert isinstance(source, VectorType)
        kept, mask = self._kept(source.count), []
        for lane, index in enumerate(map(old.__getitem__, self._kept(len(old)))):
            within = index % source.count - kept[0] + lane // len(old) * source.count
            mask.append(
                index // source.count * len(kept) + within % len(kept) if index >= 0 else index
            )
        return tuple(mask)


def _is_splice(call: Instruction) -> bool:
    """LLVM 22 wants its offset to be a constant, and less than a whole vector."""
    return isinstance(call.callee, Function) and call.callee.name.startswith("llvm.vector.splice.")


def _keep_offset_inside(call: Instruction) -> None:
    if _is_splice(call) and isinstance(offset := call.operands[2], Scalar):
        if isinstance(call.type, VectorType) and call.type.count <= offset.bits < 1 << 31:
            call.operands[2] = Scalar(offset.type, offset.bits % call.type.count)


def fixed_operands(instruction: Instruction) -> Sequence[int]:
    """Those that, as constants, belong to the operation more than to its data."""
    if _is_splice(instruction):
        return [2]
    if isinstance(callee := instruction.callee, Function):
        found = match(callee.name, callee.signature)
        if found is None and callee.name.startswith("llvm."):
            return [n for n, x in enumerate(instruction.operands) if isinstance(x, Scalar)]
        return found.constants if found else ()
    return {"extractelement": [1], "insertelement": [2], "alloca": [0]}.get(instruction.opcode, ())


def redeclare(call: Instruction, name: str | None = None) -> None:
    """A generic intrinsic gets the declaration that fits its operands."""
    if isinstance(callee := call.callee, Function) and is_generic(callee.name):
        types = tuple(operand.type for operand in call.call_arguments)
        signature = FunctionType(call.type, types)
        call.callee = replace(
            callee,
            name=full_name(name or callee.name, signature),
            signature=signature,
            arguments=[Argument(type_, "") for type_ in types],
        )


def _alike(value: Scalar, type_: Type) -> int:
    """The bits that play the same part in another type."""
    if isinstance(value.type, FloatType) and isinstance(type_, FloatType):
        return parse_float(repr(float_value(value.bits, value.type)), type_, rounded=True) or 0
    assert isinstance(value.type, IntType) and isinstance(type_, IntType)
    old, new = value.type.bits, type_.bits
    top, new_top = 1 << old - 1, 1 << new - 1
    edges = {old: new, old - 1: new - 1, top: new_top, top - 1: new_top - 1} if old > 4 else {}
    return edges.get(value.bits, value.bits - 2 * (value.bits & top)) % (1 << new)
