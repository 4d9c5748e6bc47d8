"""Strength reduction: leaves in a loop as little as it can of the arithmetic for each address.

`a + (row + i) * 4` becomes `(a + row * 4) + i * 4`. The `a + (i + 1) * n` of an unrolled loop
becomes `(a + n) + i * n`, and `i * n` becomes a counter of its own.
"""

from __future__ import annotations

from functools import partial, reduce

from dag.builder.sinking import SCALES
from dag.builder.writer import Writer, number
from ir.types import I64, PTR, ArrayType, Type, allocation_size
from ir.values import Block, Instruction, Scalar, Value

Product = tuple[Value, ...]
Polynomial = dict[Product, int]
"""Products of 64-bit values, each with its factor."""
_DEPTH = 6
_MOST_TERMS = 8


def reduce_addresses(loops: dict[Block, list[Block]]) -> None:
    """Originals stay where they are. A DAG drops them if nothing reads them any more."""
    entries: dict[Block, list[Block]] = {}
    for block in loops:
        for successor in block.successors:
            for header in loops[successor]:
                if header not in loops[block]:
                    entries.setdefault(header, []).append(block)
    outer = {header for around in loops.values() for header in around[:-1]}
    bodies: dict[Block, list[Block]] = {}
    for block, around in loops.items():
        if around and around[-1] not in outer and len(entries[around[-1]]) == 1:
            bodies.setdefault(around[-1], []).append(block)
    for header, body in bodies.items():
        _Loop(header, entries[header][0], body).run()


class _Loop:
    def __init__(self, header: Block, before: Block, body: list[Block]) -> None:
        self._header, self._before, self._body = header, before, body
        self._varying: set[Value] = {value for block in body for value in block.instructions}
        self._bases: dict[tuple[object, ...], Value] = {}
        self._counters: dict[tuple[Product, int], Instruction] = {}
        self._steps: list[tuple[Block, Instruction]] = []
        self._ahead = Writer(Block(""))

    def run(self) -> None:
        for block in self._body:
            code, block.instructions = block.instructions, []
            for user in code:
                if user.opcode in ("load", "store"):
                    user.operands[-1] = self._address(Writer(block), user.operands[-1])
                block.instructions.append(user)
        self._before.instructions[-1:-1] = self._ahead.block.instructions
        self._header.instructions[:0] = self._counters.values()
        for latch, step in self._steps:
            latch.instructions.insert(-1, step)

    def _address(self, writer: Writer, address: Value) -> Value:
        base, offset = self._split(address)
        constant = offset.pop((), 0)
        varying = [x for x in offset if not self._varying.isdisjoint(x)]
        if len(varying) != 1 or base in self._varying:
            return address
        [product], factor = varying, offset.pop(varying[0])
        is_scaled = len(product) == 1 and factor in SCALES
        counter = None if is_scaled else self._counter(product, factor)
        if not offset and not counter:
            return address
        if (key := (base, *offset.items())) not in self._bases:
            self._bases[key] = self._ahead.advance(base, _written(self._ahead, offset))
        moved = writer.advance(self._bases[key], counter or _written(writer, {product: factor}))
        return writer.advance(moved, number(I64, constant))

    def _counter(self, product: Product, factor: int) -> Instruction | None:
        """A new one that equals the product, if that is of a counter and invariants."""
        if (product, factor) in self._counters:
            return self._counters[product, factor]
        phi, *others = sorted(product, key=lambda value: value not in self._varying)
        if not isinstance(phi, Instruction) or phi.opcode != "phi" or len(phi.blocks) != 2:
            return None
        if self._before not in phi.blocks or not self._varying.isdisjoint(others):
            return None
        outside = phi.blocks.index(self._before)
        following = self._expanded(phi.operands[1 - outside], _DEPTH)
        stride = _sum(following, {(phi,): 1}, -1)
        if not all(map(self._varying.isdisjoint, stride)):
            return None
        scale: Polynomial = {tuple(others): factor}
        start = _written(self._ahead, _product({(phi.operands[outside],): 1}, scale))
        step = _written(self._ahead, _product(stride, scale))
        latch = phi.blocks[1 - outside]
        counter = Instruction(I64, "phi", [start], blocks=[self._before, latch])
        counter.operands.append(stepped := Instruction(I64, "add", [counter, step]))
        self._steps.append((latch, stepped))
        return self._counters.setdefault((product, factor), counter)

    def _split(self, address: Value) -> tuple[Value, Polynomial]:
        """A pointer, and the bytes that the loop adds to it."""
        offset: Polynomial = {}
        for _ in range(_DEPTH):
            if not isinstance(address, Instruction) or address not in self._varying:
                break
            if (step := self._offset(address)) is None:
                break
            address, offset = address.operands[0], _sum(offset, step)
        return address, offset

    def _offset(self, address: Instruction) -> Polynomial | None:
        if address.opcode != "getelementptr" or address.type != PTR:
            return None
        assert address.element_type is not None
        type_: Type = ArrayType(address.element_type, 0)
        offset: Polynomial = {}
        for index in address.operands[1:]:
            if not isinstance(type_, ArrayType) or index.type != I64:
                return None
            type_ = type_.element
            offset = _sum(offset, self._expanded(index, _DEPTH), allocation_size(type_))
        return offset

    def _expanded(self, value: Value, depth: int) -> Polynomial:
        if isinstance(value, Scalar):
            return {(): value.bits}
        if not isinstance(value, Instruction) or value not in self._varying or not depth:
            return {(value,): 1}
        opcode = "add" if "disjoint" in value.flags else value.opcode
        if opcode not in ("add", "sub", "mul", "shl"):
            return {(value,): 1}
        a, b = (self._expanded(operand, depth - 1) for operand in value.operands)
        if opcode == "shl":
            result = _sum({}, a, 1 << b[()]) if list(b) == [()] and b[()] < 64 else None
        else:
            result = _product(a, b) if opcode == "mul" else _sum(a, b, -1 if opcode == "sub" else 1)
        return result if result and len(result) <= _MOST_TERMS else {(value,): 1}


def _sum(a: Polynomial, b: Polynomial, times: int = 1) -> Polynomial:
    total = {x: (a.get(x, 0) + times * b.get(x, 0)) % 2**64 for x in a | b}
    return {x: factor for x, factor in total.items() if factor}


def _product(a: Polynomial, b: Polynomial) -> Polynomial:
    total: Polynomial = {}
    for x, factor in a.items():
        total = _sum(total, {x + y: other for y, other in b.items()}, factor)
    return total


def _written(writer: Writer, polynomial: Polynomial) -> Value:
    total: Value = number(I64, polynomial.get((), 0))
    for product, factor in polynomial.items():
        if product:
            term = reduce(partial(writer.add, "mul", I64), (*product, number(I64, factor)))
            total = writer.add("add", I64, term, total)
    return total
