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

    def repeat(
        self, start: Sequence[Value], step: Callable[..., tuple[Value, list[Value]]]
    ) -> list[Value]:
        """`step` runs at least once. From the state, it gives whether to go on, and the next."""
        before, inside = self.block, self.new_block("loop")
        self.jump(inside)
        self.block = inside
        phis = [self.add("phi", value.type, value) for value in start]
        goes_on, state = step(*phis)
        for phi, value in zip(phis, state):
            phi.operands, phi.blocks = [*phi.operands, value], [before, self.block]
        self.branch(goes_on, inside, after := self.new_block("done"))
        self.block = after
        return state

    def count(self, start: Value, end: Value, step: int, body: Callable[[Value], None]) -> None:
        """Runs the body on each of the steps between two offsets, giving it the lower end."""

        def advance(position: Value) -> tuple[Value, list[Value]]:
            following = self.binary("add", position, step)
            body(position if step > 0 else following)
            return self.compare("ne", following, end), [following]

        def loop() -> list[Value]:
            self.repeat([start], advance)
            return []

        if not (isinstance(start, Scalar) and isinstance(end, Scalar)):
            self.only_if(self.compare("ne", start, end), loop)
        elif start.bits != end.bits:
            loop()
