"""Loops for arithmetic whose straight-line code would run to thousands of instructions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from dag import ops
from dag.builder.values import MAX_LANE_BITS, intrinsic_name
from dag.builder.writer import Writer, number
from dag.machine import Machine
from dag.types import f64, is_power_of_two, next_power_of_two
from ir.intrinsics import spellings
from ir.types import (
    I1,
    I64,
    PTR,
    VOID,
    FunctionType,
    IntType,
    LaneType,
    StructType,
    Type,
    VectorType,
    element_of,
    leaves,
)
from ir.values import Aggregate, Function, Instruction, Poison, Scalar, Value
from ir.verifier import constant_index

SCRATCH = "scratch"
"""Marks an `alloca` that is dead before it is reached again, and so may stand in a loop."""
_DIVISIONS = ("udiv", "urem", "sdiv", "srem")
_WIDEST_RECIPROCAL = 256
_WIDEST_CARRYLESS = 128
_MOST_UNROLLED = 2000
_FOR_EACH_WORD = {
    **dict.fromkeys(("shl", "lshr", "ashr", "ctpop", "ctlz", "cttz", "bitreverse"), 24),
    **dict.fromkeys(spellings("fsh{l,r} {s,u}shl.sat fpto{s,u}i{,.sat}"), 48),
    **dict.fromkeys(("sitofp", "uitofp"), 96),
}
_FOR_EACH_PAIR_OF_WORDS = {
    **dict.fromkeys(("mul", "vector.reduce.mul"), 8),
    **dict.fromkeys(spellings("{s,u}{div,rem} {s,u}mul.{fix,fix.sat,with.overflow}"), 32),
    "clmul": 100,
}
"""About how many instructions a lane of over 64 bits takes."""
_FOR_A_REMAINDER, _FOR_A_FUSED_DOUBLE = 230, 115


def needs_loop(instruction: Instruction, machine: Machine) -> bool:
    type_ = instruction.operands[0].type if instruction.operands else None
    if not isinstance(type_, LaneType) or _widest(instruction) > MAX_LANE_BITS:
        return False
    if isinstance(type_, VectorType):
        size = type_.count * _lane_size(instruction, machine) if type_.count > 1 else 0
        return not type_.scalable and (size > _MOST_UNROLLED or _goes_bit_by_bit(instruction))
    return _goes_bit_by_bit(instruction)


def write_loops(writer: Writer, instruction: Instruction) -> Value:
    if _name(instruction) == "vector.reduce.mul":
        return _product_of_lanes(writer, *instruction.operands)
    if isinstance(instruction.operands[0].type, VectorType):
        return _lane_by_lane(writer, instruction)
    if not _goes_bit_by_bit(instruction):
        writer.block.instructions.append(instruction)
        return instruction
    x, y = (writer.add("freeze", each.type, each) for each in instruction.operands)
    if instruction.opcode == "call":
        return _carryless_product(writer, x, y)
    divide = _signed_division if instruction.opcode[0] == "s" else _long_division
    return divide(writer, x, y)[instruction.opcode.endswith("rem")]


def _name(instruction: Instruction) -> str:
    return intrinsic_name(instruction) or instruction.opcode


def _widest(instruction: Instruction) -> int:
    types = (each.type for each in (instruction, *instruction.operands))
    return max(element_of(type_).bits for type_ in types if isinstance(type_, LaneType))


def _lane_size(instruction: Instruction, machine: Machine) -> int:
    name, words = _name(instruction), next_power_of_two(_widest(instruction)) // 64
    if name == "frem":
        return _FOR_A_REMAINDER
    if words <= 1:
        return _FOR_A_FUSED_DOUBLE * words * (name == "fma" and not machine.has(ops.FMA, f64))
    return words * _FOR_EACH_WORD.get(name, words * _FOR_EACH_PAIR_OF_WORDS.get(name, 0))


def _goes_bit_by_bit(instruction: Instruction) -> bool:
    name, bits = _name(instruction), _widest(instruction)
    if name not in _DIVISIONS or bits <= 64:
        return name == "clmul" and bits > _WIDEST_CARRYLESS
    divisor = instruction.operands[1]
    lanes = divisor.elements if isinstance(divisor, Aggregate) else [divisor]
    constants = [lane.bits for lane in lanes if isinstance(lane, Scalar)]
    is_cheap = bits <= _WIDEST_RECIPROCAL or all(map(is_power_of_two, constants))
    return len(constants) < len(lanes) or not is_cheap


class _Array:
    """The lanes of a vector in a stack slot, each with an address of its own."""

    def __init__(self, writer: Writer, type_: Type) -> None:
        assert isinstance(type_, VectorType)
        self._writer, self.type, element = writer, type_, type_.element
        if isinstance(element, IntType):
            element = IntType(max(8, next_power_of_two(element.bits)))
        self._held = VectorType(element, type_.count)
        flags = frozenset([SCRATCH])
        self._start = writer.add("alloca", PTR, element_type=self._held, align=16, flags=flags)

    def _place(self, index: Value | None) -> tuple[Value, Type, int]:
        if index is None:
            return self._start, self._held, 16
        lane = self._held.element
        return (
            self._writer.add("getelementptr", PTR, self._start, index, element_type=lane),
            lane,
            1,
        )

    def write(self, value: Value, index: Value | None = None) -> None:
        """A lane, or with no index the whole."""
        address, held, align = self._place(index)
        wide = value if value.type == held else self._writer.add("zext", held, value)
        self._writer.add("store", VOID, wide, address, align=align)

    def read(self, index: Value | None = None) -> Value:
        address, held, align = self._place(index)
        wide = self._writer.add("load", held, address, align=align)
        type_ = self.type if index is None else self.type.element
        return wide if type_ == held else self._writer.add("trunc", type_, wide)


def _lanes_of(writer: Writer, operand: Value) -> Callable[[Value], Value]:
    if not isinstance(operand.type, VectorType):
        return lambda _: operand
    if isinstance(operand, Aggregate) and constant_index(operand) is not None:
        return lambda _: operand.elements[0]
    array = _Array(writer, operand.type)
    array.write(operand)
    return array.read


def _lane_by_lane(writer: Writer, instruction: Instruction) -> Value:
    type_, sources = instruction.type, [_lanes_of(writer, x) for x in instruction.operands]
    results = [_Array(writer, leaf) for _, leaf in leaves(type_)]
    lanes, is_struct = tuple(x.type.element for x in results), isinstance(type_, StructType)

    def compute(index: Value) -> None:
        operands = [source(index) for source in sources]
        one = replace(instruction, type=StructType(lanes) if is_struct else lanes[0])
        value = write_loops(writer, replace(one, operands=operands))
        for field, (array, lane) in enumerate(zip(results, lanes)):
            part = writer.add("extractvalue", lane, value, indices=(field,)) if is_struct else value
            array.write(part, index)

    writer.count(number(I64, 0), number(I64, results[0].type.count), 1, compute)
    if not is_struct:
        return results[0].read()
    whole: Value = Poison(type_)
    for field, array in enumerate(results):
        whole = writer.add("insertvalue", type_, whole, array.read(), indices=(field,))
    return whole


def _product_of_lanes(writer: Writer, vector: Value) -> Value:
    type_, source = vector.type, _lanes_of(writer, vector)
    assert isinstance(type_, VectorType)

    def step(product: Value, index: Value) -> tuple[Value, list[Value]]:
        product = writer.add("mul", product.type, product, source(index))
        index = writer.binary("add", index, 1)
        return writer.compare("ne", index, type_.count), [product, index]

    return writer.repeat([number(type_.element, 1), number(I64, 0)], step)[0]


def _leading_zeros(writer: Writer, x: Value) -> Value:
    signature = FunctionType(x.type, (x.type, I1))
    callee = Function(PTR, f"llvm.ctlz.{x.type}", signature=signature, arguments=[])
    count = writer.add(
        "call", x.type, x, number(I1, 0), callee=callee, argument_attributes=[{}, {}]
    )
    return writer.add("trunc", I64, count)


def _long_division(writer: Writer, x: Value, y: Value) -> Sequence[Value]:
    """The quotient and the remainder, in a step for each bit by which x is longer than y."""
    type_ = x.type

    def step(quotient: Value, rest: Value, part: Value, left: Value) -> tuple[Value, list[Value]]:
        fits = writer.compare("uge", rest, part)
        doubled, bit = writer.binary("shl", quotient, 1), writer.add("zext", type_, fits)
        less = writer.add("sub", type_, rest, part)
        return writer.compare("ne", left, 0), [
            writer.add("or", type_, doubled, bit),
            writer.add("select", type_, fits, less, rest),
            writer.binary("lshr", part, 1),
            writer.binary("sub", left, 1),
        ]

    def divide() -> Sequence[Value]:
        longer = writer.add("sub", I64, _leading_zeros(writer, y), _leading_zeros(writer, x))
        aligned = writer.add("shl", type_, y, writer.add("zext", type_, longer))
        return writer.repeat([number(type_, 0), x, aligned, longer], step)[:2]

    return writer.only_if(writer.compare("uge", x, y), divide, [number(type_, 0), x])


def _signed_division(writer: Writer, x: Value, y: Value) -> Sequence[Value]:
    type_ = x.type
    assert isinstance(type_, IntType)

    def negated_if(sign: Value, value: Value) -> Value:
        return writer.add("sub", type_, writer.add("xor", type_, value, sign), sign)

    x_sign, y_sign = (writer.binary("ashr", each, type_.bits - 1) for each in (x, y))
    quotient, rest = _long_division(writer, negated_if(x_sign, x), negated_if(y_sign, y))
    return negated_if(writer.add("xor", type_, x_sign, y_sign), quotient), negated_if(x_sign, rest)


def _carryless_product(writer: Writer, x: Value, y: Value) -> Value:
    type_ = x.type

    def step(total: Value, term: Value, bits: Value) -> tuple[Value, list[Value]]:
        added = writer.add(
            "and", type_, term, writer.add("sext", type_, writer.add("trunc", I1, bits))
        )
        left = writer.binary("lshr", bits, 1)
        state = [writer.add("xor", type_, total, added), writer.binary("shl", term, 1), left]
        return writer.compare("ne", left, 0), state

    return writer.repeat([number(type_, 0), x, y], step)[0]
