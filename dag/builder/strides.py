"""Moves out of a loop the part of each address that does not change in it.

`a + (row + i) * 4` becomes `(a + row * 4) + i * 4`, and the `a + (i + 1) * n` of an unrolled loop
becomes `(a + n) + i * n`. What is left is shared, so it does the work of strength reduction.
"""

from __future__ import annotations

from dag.builder.writer import Writer, number
from ir.types import I64, PTR, ArrayType, Type, allocation_size
from ir.values import Block, Instruction, Scalar, Value

Product = tuple[Value, ...]
Polynomial = dict[Product, int]
"""Products of 64-bit values, each with its factor."""
_DEPTH = 6
_MOST_TERMS = 8


def hoist_address_parts(loops: dict[Block, list[Block]]) -> None:
    """Originals stay where they are. A DAG drops them if nothing reads them any more."""
    entries: dict[Block, list[Block]] = {}
    for block in loops:
        for successor in block.successors:
            for header in loops[successor]:
                if header not in loops[block]:
                    entries.setdefault(header, []).append(block)
    homes = {value: block for block in loops for value in block.instructions}
    outer = {header for around in loops.values() for header in around[:-1]}
    hoisters = {
        header: _Hoister(header, sources[0], homes, loops)
        for header, sources in entries.items()
        if len(sources) == 1 and header not in outer
    }
    for block, around in loops.items():
        if around and around[-1] in hoisters:
            hoisters[around[-1]].rewrite(block)


class _Hoister:
    def __init__(
        self,
        header: Block,
        before: Block,
        homes: dict[Instruction, Block],
        loops: dict[Block, list[Block]],
    ) -> None:
        self._header, self._before, self._homes, self._loops = header, before, homes, loops
        self._bases: dict[tuple[object, ...], Value] = {}

    def rewrite(self, block: Block) -> None:
        code, block.instructions = block.instructions, []
        for user in code:
            if user.opcode in ("load", "store"):
                user.operands[-1] = self._address(Writer(block), user.operands[-1])
            block.instructions.append(user)

    def _varies(self, value: Value) -> bool:
        home = self._homes.get(value) if isinstance(value, Instruction) else None
        return home is not None and self._header in self._loops[home]

    def _address(self, writer: Writer, address: Value) -> Value:
        base, offset = self._split(address)
        constant = offset.pop((), 0)
        varying = {x: factor for x, factor in offset.items() if any(map(self._varies, x))}
        fixed = {x: factor for x, factor in offset.items() if x not in varying}
        if not fixed or len(varying) != 1 or self._varies(base):
            return address
        key = (base, *fixed.items())
        if key not in self._bases:
            branch, ahead = self._before.instructions.pop(), Writer(self._before)
            self._bases[key] = ahead.advance(base, _written(ahead, fixed))
            self._before.instructions.append(branch)
        moved = writer.advance(self._bases[key], _written(writer, varying))
        return writer.advance(moved, number(I64, constant))

    def _split(self, address: Value) -> tuple[Value, Polynomial]:
        """A pointer, and the bytes that the loop adds to it."""
        offset: Polynomial = {}
        for _ in range(_DEPTH):
            if not isinstance(address, Instruction) or not self._varies(address):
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
        if not isinstance(value, Instruction) or not self._varies(value) or not depth:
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
    total: Value = number(I64, 0)
    for (term, *others), factor in polynomial.items():
        for other in (*others, number(I64, factor)):
            term = writer.add("mul", I64, term, other)
        total = writer.add("add", I64, total, term)
    return total
