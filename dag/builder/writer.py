"""Writes new IR, for the instructions that need more than one block."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ir.errors import Location
from ir.types import I1, I8, PTR, VOID, IntType, Type
from ir.values import Block, Instruction, Scalar, Value


def number(type_: Type, value: int) -> Scalar:
    assert isinstance(type_, IntType)
    return Scalar(type_, value % (1 << type_.bits))


class Writer:
    """Appends to a block, and to those that it is split into."""

    def __init__(self, block: Block) -> None:
        self.block = block
        self.blocks = [block]
        self.location: Location | None = None

    def add(self, opcode: str, type_: Type, *operands: Value, **fields: Any) -> Instruction:
        instruction = Instruction(type_, opcode, list(operands), location=self.location, **fields)
        self.block.instructions.append(instruction)
        return instruction

    def binary(self, opcode: str, a: Value, b: int) -> Value:
        return self.add(opcode, a.type, a, number(a.type, b))

    def compare(self, predicate: str, a: Value, b: Value | int) -> Value:
        other = number(a.type, b) if isinstance(b, int) else b
        return self.add("icmp", I1, a, other, predicate=predicate)

    def advance(self, pointer: Value, offset: Value) -> Value:
        return self.add("getelementptr", PTR, pointer, offset, element_type=I8)

    def new_block(self, name: str) -> Block:
        self.blocks.append(Block(name))
        return self.blocks[-1]

    def jump(self, block: Block) -> None:
        self.add("br", VOID, blocks=[block])

    def branch(self, condition: Value, taken: Block, other: Block) -> None:
        self.add("br", VOID, condition, blocks=[taken, other])

    def only_if(
        self, condition: Value, body: Callable[[], Sequence[Value]], otherwise: Sequence[Value] = ()
    ) -> list[Value]:
        """The values that the body gives if it runs, and the others if not."""
        before, inside, after = self.block, self.new_block("then"), self.new_block("else")
        self.branch(condition, inside, after)
        self.block = inside
        results = body()
        self.jump(after)
        sources, self.block = [self.block, before], after
        return [self.add("phi", a.type, a, b, blocks=sources) for a, b in zip(results, otherwise)]

    def count(self, start: Value, end: Value, step: int, body: Callable[[Value], None]) -> None:
        """Runs the body on each of the steps between two offsets, giving it the lower end."""

        def loop() -> list[Value]:
            before, inside, after = self.block, self.new_block("loop"), self.new_block("done")
            self.jump(inside)
            self.block = inside
            position = self.add("phi", start.type, start, blocks=[before, inside])
            following = self.binary("add", position, step)
            position.operands.append(following)
            body(position if step > 0 else following)
            self.branch(self.compare("ne", following, end), inside, after)
            self.block = after
            return []

        if not (isinstance(start, Scalar) and isinstance(end, Scalar)):
            self.only_if(self.compare("ne", start, end), loop)
        elif start.bits != end.bits:
            loop()
