"""The steps that one call stands for, and the notation in which they are written."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from bv.arrays import dtype_of, ones
from bv.ieee import bits_of
from ir.types import VOID, IntType, LaneType, Type, VectorType, element_of, lane_count
from ir.values import Function, Instruction, Scalar, Zero


class Expansion:
    """Every value is a vector of integers, whatever its bits mean. Four opcodes are not IR's.

    - `constant` has its lanes in `indices`.
    - `pick` takes the lanes at `indices` of its operands, laid end to end.
    - `recut` reads the same bits as other lanes.
    - `look_up` takes a lane of its first operand for each index in its second.
    """

    def __init__(self, call: Instruction) -> None:
        self.call = call
        self.steps: list[Instruction] = []
        self.rounding = "roundeven"
        self.result: Instruction | None = None
        self.operands = [
            Vector(
                self,
                Instruction(_lanes(*_shape(each.type)), "operand", []),
                each.bits if isinstance(each, Scalar) else 0 if isinstance(each, Zero) else None,
            )
            for each in call.operands
        ]
        self.width, self.count = (0, 0) if call.type == VOID else _shape(call.type)
        """Of the call's result."""

    def add(
        self, opcode: str, width: int, count: int, operands: Iterable[Vector], **details: Any
    ) -> Vector:
        type_ = _lanes(width, count) if count else VOID
        values: list[Any] = [each.value for each in operands]
        self.steps.append(
            Instruction(type_, opcode, values, location=self.call.location, **details)
        )
        return Vector(self, self.steps[-1])

    def constant(self, width: int, numbers: Iterable[int]) -> Vector:
        lanes = tuple(number & ones(width) for number in numbers)
        return self.add("constant", width, len(lanes), (), indices=lanes)


def _shape(type_: Type) -> tuple[int, int]:
    if not isinstance(type_, LaneType):
        raise TypeError(f"{type_} has no lanes")
    return element_of(type_).bits, lane_count(type_)


def _lanes(width: int, count: int) -> VectorType:
    return VectorType(IntType(width), count)


def _operator(opcode: str) -> Callable[[Vector, Operand], Vector]:
    return lambda a, b: a.apply(opcode, b)


class Vector:
    """A value in an expansion. A number that meets one stands for a splat of its type."""

    def __init__(self, expansion: Expansion, value: Instruction, known: int | None = None) -> None:
        self.expansion, self.value, self.known = expansion, value, known
        self.width, self.count = (0, 0) if value.type == VOID else _shape(value.type)

    @property
    def immediate(self) -> int:
        if self.known is None:
            raise ValueError("an immediate operand is not a constant")
        return self.known

    def like(self, other: Operand) -> Vector:
        if isinstance(other, Vector):
            return other
        if isinstance(other, float):
            other = int(bits_of(np.array([other], dtype_of(self.width, "f")))[0])
        return self.expansion.constant(self.width, [other] * self.count)

    def apply(
        self, name: str, *others: Operand, width: int = 0, count: int | None = None, **details: Any
    ) -> Vector:
        """An instruction, or an intrinsic if the name starts with `llvm.`."""
        operands = [self, *map(self.like, others)]
        if name.startswith("llvm."):
            callee = self.expansion.call.callee
            assert isinstance(callee, Function)
            name, details["callee"] = "call", replace(callee, name=name)
        count = self.count if count is None else count
        return self.expansion.add(name, width or self.width, count, operands, **details)

    __add__, __sub__, __mul__ = _operator("add"), _operator("sub"), _operator("mul")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("lshr")

    def __invert__(self) -> Vector:
        return self ^ -1

    def __getitem__(self, lanes: slice | Iterable[int]) -> Vector:
        return pick(range(self.count)[lanes] if isinstance(lanes, slice) else lanes, self)

    def icmp(self, predicate: str, other: Operand) -> Vector:
        return self.apply("icmp", other, width=1, predicate=predicate)

    def fcmp(self, predicate: str, other: Operand) -> Vector:
        return self.apply("fcmp", other, width=1, predicate=predicate)

    def select(self, yes: Vector, no: Operand) -> Vector:
        return self.apply("select", yes, yes.like(no), width=yes.width)

    def resized(self, width: int, is_signed: bool = False) -> Vector:
        if width == self.width:
            return self
        opcode = "trunc" if width < self.width else "sext" if is_signed else "zext"
        return self.apply(opcode, width=width)

    def recut(self, width: int) -> Vector:
        if width == self.width:
            return self
        count, rest = divmod(self.width * self.count, width)
        if rest:
            raise ValueError("the bits do not divide into such lanes")
        return self.apply("recut", width=width, count=count)

    def look_up(self, index: Vector) -> Vector:
        """By as many low bits of each index as it takes to name a lane."""
        low = index.resized(self.count.bit_length() - 1)
        if self.count != 1 << low.width:
            raise ValueError("an index could be out of range")
        return self.apply("look_up", low, count=index.count)

    def repeated(self, count: int) -> Vector:
        return self[(lane % self.count for lane in range(count))]

    def zero_padded(self, count: int) -> Vector:
        if count < self.count:
            raise ValueError("there are too many lanes")
        return pick((min(lane, self.count) for lane in range(count)), self, self.like(0))

    @property
    def sign(self) -> Vector:
        return self.icmp("slt", 0)


Operand: TypeAlias = Vector | int | float
Definition: TypeAlias = Callable[..., Vector]
"""From the operands of an intrinsic, less its mask and rounding, to the lanes that it makes."""


def pick(lanes: Iterable[int], *sources: Vector) -> Vector:
    first, indices = sources[0], tuple(lanes)
    if indices == tuple(range(first.count)):
        return first
    if max(indices) >= sum(x.count for x in sources) or any(
        x.width != first.width for x in sources
    ):
        raise ValueError("there are no such lanes")
    return first.expansion.add("pick", first.width, len(indices), sources, indices=indices)


def join(*parts: Vector) -> Vector:
    return pick(range(sum(each.count for each in parts)), *parts)


def plain(name: str) -> Definition:
    """An instruction or intrinsic that keeps the type of its first operand."""
    return lambda a, *rest: a.apply(name, *rest)


def widened(name: str) -> Definition:
    """An intrinsic of SSE or AVX2, whose definition holds for any number of lanes."""
    return lambda a, *rest: a.apply(
        f"llvm.x86.{name}", *rest, width=a.expansion.width, count=a.expansion.count
    )
