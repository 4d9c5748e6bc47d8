"""The operation of each opcode, other than calls, phis and terminators."""

from __future__ import annotations

import numpy as np

from bv.arrays import Array, ones, sign_bit
from ir.interpreter import accesses, fastmath, floats, integers, vectors
from ir.interpreter.context import Context, Operation, flagged, nothing, pure
from ir.interpreter.lanes import Datum, Lanes, each_leaf, leaves_of, rearrange
from ir.interpreter.memory import is_local
from ir.types import ArrayType, LaneType, PointerType, StructType, leaves
from ir.values import Constant, Instruction, Scalar


def _divide(at: Context, a: Lanes, b: Lanes) -> Lanes:
    name = at.instruction.opcode
    at.stop(b.poison, "the divisor is poison")
    at.stop(b.may_be(0), "division by zero")
    if name[0] == "s":
        lowest = a.may_be(sign_bit(a.width)) | a.poison
        at.stop(lowest & b.may_be(ones(b.width)), "signed division overflows")
    return integers.divide(name, a, b, at.flags)


def _float_divide(at: Context, a: Lanes, b: Lanes) -> Lanes:
    return fastmath.divide(a, b, at.flags, isinstance(at.instruction.operands[1], Constant))


def _compare(at: Context, a: Lanes, b: Lanes) -> Lanes:
    predicate = at.instruction.predicate
    result = integers.compare(predicate, a, b, at.flags)
    if predicate in ("eq", "ne") or not isinstance(at.instruction.operands[0].type, PointerType):
        return result
    # Two allocas may lie in either order.
    apart = at.memory.find(a.bits)[0] != at.memory.find(b.bits)[0]
    return result.with_unknown(apart & is_local(a.bits) & is_local(b.bits))


def _float_to_integer(at: Context, a: Lanes) -> Lanes:
    is_signed = at.instruction.opcode == "fptosi"
    unfit = floats.does_not_fit(a, at.width, is_signed)
    return floats.to_integer(a, at.width, is_signed).poisoned(unfit.greatest != 0)


def _pointer_to_integer(at: Context, a: Lanes) -> Lanes:
    return integers.resize(accesses.hide_locals(a), at.width)


def _select(at: Context, condition: Lanes, a: Datum, b: Datum) -> Datum:
    return each_leaf(lambda x, y: vectors.select(condition, x, y), a, b)


def _fixed_lane(at: Context, vector: Lanes) -> int | None:
    index = at.instruction.operands[-1]
    return index.bits if isinstance(index, Scalar) and index.bits < vector.count else None


def _extract_element(at: Context, vector: Lanes, index: Lanes) -> Lanes:
    lane = _fixed_lane(at, vector)
    return vectors.extract_element(vector, index) if lane is None else vector[[lane]]


def _insert_element(at: Context, vector: Lanes, element: Lanes, index: Lanes) -> Lanes:
    if (lane := _fixed_lane(at, vector)) is None:
        return vectors.insert_element(vector, element, index)

    def put(whole: Array, part: Array) -> Array:
        whole = whole.copy()
        whole[:, lane : lane + 1] = part
        return whole

    return rearrange(put, vector, element)


def _member(instruction: Instruction) -> slice:
    """Which leaves of the first operand the indices name."""
    type_, start = instruction.operands[0].type, 0
    for index in instruction.indices:
        if isinstance(type_, StructType):
            start += sum(len(leaves(field)) for field in type_.fields[:index])
            type_ = type_.fields[index]
        else:
            assert isinstance(type_, ArrayType)
            type_ = type_.element
            start += index * len(leaves(type_))
    return slice(start, start + len(leaves(type_)))


def _extract_value(at: Context, whole: tuple[Lanes, ...]) -> Datum:
    member = whole[_member(at.instruction)]
    return member[0] if isinstance(at.instruction.type, LaneType) else member


def _insert_value(at: Context, whole: tuple[Lanes, ...], member: Datum) -> Datum:
    place = _member(at.instruction)
    return (*whole[: place.start], *leaves_of(member), *whole[place.stop :])


INSTRUCTIONS: dict[str, Operation] = {
    **{name: flagged(integers.arithmetic, name) for name in ("add", "sub", "mul")},
    **{name: flagged(integers.shift, name) for name in ("shl", "lshr", "ashr")},
    **dict.fromkeys(("udiv", "sdiv", "urem", "srem"), _divide),
    "and": flagged(integers.and_),
    "or": flagged(integers.or_),
    "xor": flagged(integers.xor),
    "icmp": _compare,
    "fneg": pure(floats.negate),
    "fadd": flagged(fastmath.add),
    "fsub": flagged(fastmath.subtract),
    "fmul": flagged(fastmath.multiply),
    "fdiv": _float_divide,
    "frem": pure(floats.compute, np.fmod),
    "fcmp": lambda at, a, b: floats.compare(at.instruction.predicate, a, b),
    "trunc": lambda at, a: integers.truncate(a, at.width, at.flags),
    "zext": lambda at, a: integers.resize(integers.non_negative(a, at.flags), at.width),
    "sext": lambda at, a: integers.resize(a, at.width, is_signed=True),
    **dict.fromkeys(("fptrunc", "fpext"), lambda at, a: floats.convert(a, at.width)),
    **dict.fromkeys(("fptosi", "fptoui"), _float_to_integer),
    "sitofp": lambda at, a: floats.from_integer(a, at.width, is_signed=True),
    "uitofp": lambda at, a: floats.from_integer(
        integers.non_negative(a, at.flags), at.width, False
    ),
    **dict.fromkeys(("ptrtoint", "ptrtoaddr"), _pointer_to_integer),
    "inttoptr": lambda at, a: integers.resize(a, 64),
    "bitcast": lambda at, a: vectors.bitcast(a, at.width),
    "select": _select,
    "freeze": pure(each_leaf, vectors.freeze),
    "extractelement": _extract_element,
    "insertelement": _insert_element,
    "shufflevector": lambda at, a, b, *_: vectors.shuffle(a, b, at.instruction.indices),
    "extractvalue": _extract_value,
    "insertvalue": _insert_value,
    "getelementptr": accesses.element_address,
    "alloca": accesses.alloca,
    "load": accesses.load,
    "store": accesses.store,
    "fence": nothing,
}
