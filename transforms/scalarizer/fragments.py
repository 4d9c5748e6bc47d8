"""Takes values apart, each once, and puts them together again."""

from __future__ import annotations

from collections.abc import Sequence

from ir.keywords import CONSTANT_OPCODES
from ir.types import I8, I32, LaneType, VectorType, allocation_size
from ir.values import Constant, Expression, Function, Instruction, Module, Poison, Scalar, Value
from transforms.body import Body
from transforms.builder import Builder
from transforms.constants import integer
from transforms.folding import fold
from transforms.scalarizer.splits import Split


def named(value: Value, suffix: str) -> str:
    name = getattr(value, "name", "")
    return f"{'' if name.isdigit() else name}.{suffix}"


class Fragments:
    def __init__(self, module: Module, function: Function) -> None:
        self.body = Body(function)
        self.build = Builder(module, function)
        self._known: dict[tuple[Value, int, int], Value] = {}
        self._addresses: dict[tuple[Value, LaneType, int], Value] = {}

    def place(self, made: Value, before: Instruction) -> Value:
        """Puts what was just built into the function, unless it comes to a constant."""
        if not self.build.output:
            return made
        made = self.build.output.pop()
        if made.opcode not in ("call", "freeze", "phi"):
            if folded := fold(self.build.module, made):
                return folded
        if made.opcode in CONSTANT_OPCODES and all(isinstance(x, Constant) for x in made.operands):
            return Expression(made.type, made)
        made.location = before.location
        self.body.insert_before(before, [made])
        return made

    def record(self, value: Value, split: Split, parts: Sequence[Value]) -> None:
        for number, part in enumerate(parts):
            self._known[value, split.packed, number] = part

    def get(self, value: Value, split: Split, number: int, user: Instruction) -> Value:
        """One that has to be extracted stands next to the value, where every user can reach it."""
        key, lanes = (value, split.packed, number), split.lanes(number)
        if key in self._known:
            return self._known[key]
        name, source = named(value, f"i{number}"), value
        while len(lanes) == 1 and isinstance(source, Instruction):
            if source.opcode != "insertelement" or not isinstance(source.operands[2], Scalar):
                break
            if source.operands[2].bits == lanes[0]:
                return source.operands[1]
            source = source.operands[0]
        if len(lanes) == 1:
            made = self.build.extract(source, lanes[0], name)
        else:
            made = self.build.shuffle(source, None, lanes, name)
        if isinstance(value, Constant):
            return self.place(made, user)
        self._known[key] = self.place(made, self._after(value, split.packed, number))
        return self._known[key]

    def _after(self, value: Value, packed: int, number: int) -> Instruction:
        """Fragments are kept in order, which is easier to read."""
        previous = self._known.get((value, packed, number - 1))
        is_extracted = isinstance(previous, Instruction) and previous.operands[:1] == [value]
        return self.body.place_after(previous if previous and is_extracted else value)

    def address(self, pointer: Value, split: Split, number: int, user: Instruction) -> Value:
        type_ = split.type(0)
        key = (pointer, type_, number)
        if number and key not in self._addresses:
            # An array of <3 x i8> has gaps, and the fragments of a vector have none.
            size = type_.bits // 8
            unit, count = (type_, number) if allocation_size(type_) == size else (I8, number * size)
            name = named(pointer, f"i{number}")
            made = self.build.address(unit, pointer, integer(I32, count), name)
            previous = self._addresses.get((pointer, type_, number - 1), pointer)
            place = user if isinstance(pointer, Constant) else self.body.place_after(previous)
            self._addresses[key] = self.place(made, place)
        return self._addresses[key] if number else pointer

    def join(self, parts: Sequence[Value], split: Split, like: Value, before: Instruction) -> Value:
        build, count = self.build, split.vector.count
        whole: Value = Poison(split.vector)
        for number, part in enumerate(parts):
            lanes, name = split.lanes(number), named(like, f"upto{number}")
            if not isinstance(part.type, VectorType):
                whole = self.place(build.insert(whole, part, lanes[0], name), before)
                continue
            padded = [*range(len(lanes)), *[-1] * (count - len(lanes))]
            wide = self.place(build.shuffle(part, None, padded), before)
            if number:
                mask = [count + lane - lanes[0] if lane in lanes else lane for lane in range(count)]
                wide = self.place(build.shuffle(whole, wide, mask, name), before)
            whole = wide
        return whole
