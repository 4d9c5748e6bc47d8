"""Writes the code for what is known before a loop. Each value is computed once."""

from __future__ import annotations

from ir.types import I8, I64, PTR, Type
from ir.values import Argument, Global, Instruction, Scalar, Value
from transforms.builder import Builder
from transforms.constants import integer
from transforms.editing import clone
from transforms.vectorize.evolution import Affine
from transforms.vectorize.flatten import FlatBody
from transforms.vectorize.idioms import vector_of
from transforms.vectorize.sums import Operation, Product, Sum, Symbol


class Expander:
    """The builder may move on only to a block that all its earlier ones dominate."""

    def __init__(self, builder: Builder, body: FlatBody) -> None:
        self.builder, self._body = builder, body
        self._made: dict[object, Value] = {}

    def invariant(self, value: Value) -> Value:
        """A value from outside the loop as it is, and one from inside it computed here."""
        if value in self._body.origins and value not in self._made:
            for step in self._body.leading_to(value):
                if step not in self._made:
                    hoisted = clone(step)
                    hoisted.operands = [self._made.get(each, each) for each in step.operands]
                    self._made[step] = self.builder.add(hoisted, step.name)
        return self._made.get(value, value)

    def splat(self, value: Value, width: int) -> Value:
        if (value, width) not in self._made:
            type_ = vector_of(value.type, width)
            self._made[value, width] = self.builder.splat(self.invariant(value), type_, "broadcast")
        return self._made[value, width]

    def number(self, number: Sum, type_: Type = I64, name: str = "") -> Value:
        if number.constant is not None:
            return integer(type_, number.constant)
        if (number, type_) not in self._made:
            if type_ == I64:
                self._made[number, type_] = self._total(number, name)
            else:
                self._made[number, type_] = self.builder.cast("trunc", self.number(number), type_)
        return self._made[number, type_]

    def pointer(self, address: Sum) -> Value:
        """It is based on the one pointer among the terms."""
        if (address, PTR) not in self._made:
            parts = (part for product in address.terms for part in product)
            [base] = (x for x in parts if isinstance(x, Symbol) and x.value.type == PTR)
            offset = address - Sum.of(base)
            self._made[address, PTR] = self._moved(self.invariant(base.value), offset)
        return self._made[address, PTR]

    def at(self, form: Affine, iteration: Sum, type_: Type) -> Value:
        if type_ == PTR:
            return self._moved(self.pointer(form.start), form.step * iteration)
        return self.number(form.start + form.step * iteration, type_)

    def _moved(self, pointer: Value, offset: Sum) -> Value:
        return self.builder.address(I8, pointer, self.number(offset)) if offset else pointer

    def _total(self, number: Sum, name: str) -> Value:
        total: Value | None = None
        for product, factor in sorted(number.terms.items(), key=lambda x: (not x[0], x[1] < 0)):
            subtracts = total is not None and factor < 0 and bool(product)
            term = self._term(product, -factor if subtracts else factor, name)
            opcode = "sub" if subtracts else "add"
            total = term if total is None else self.builder.binary(opcode, total, term, name)
        assert total is not None
        return total

    def _term(self, product: Product, factor: int, name: str) -> Value:
        values = [self._part(part, name) for part in product]
        term, *others = values + [integer(I64, factor)] * (factor != 1 or not values)
        for other in others:
            term = self.builder.binary("mul", term, other)
        return term

    def _part(self, part: Symbol | Operation, name: str) -> Value:
        if part not in self._made:
            if isinstance(part, Symbol):
                self._made[part] = self._symbol(part)
            elif part.name.endswith(("min", "max")):
                operands = [self.number(part.left), self.number(part.right)]
                self._made[part] = self.builder.intrinsic(f"llvm.{part.name}", I64, operands, name)
            else:
                operands = [self.number(part.left), self.number(part.right)]
                self._made[part] = self.builder.binary(part.name, operands[0], operands[1], name)
        return self._made[part]

    def _symbol(self, symbol: Symbol) -> Value:
        value = self.invariant(symbol.value)
        if value.type == PTR:
            value = self.builder.cast("ptrtoint", value, I64)
        # The loop may never have used it, and a branch on poison would be undefined.
        if not _is_defined(symbol.value):
            if (symbol.value, "frozen") not in self._made:
                frozen = Instruction(value.type, "freeze", [value])
                self._made[symbol.value, "frozen"] = self.builder.add(frozen)
            value = self._made[symbol.value, "frozen"]
        return self.builder.cast("sext" if symbol.is_signed else "zext", value, I64)


def _is_defined(value: Value) -> bool:
    if isinstance(value, Instruction) and value.opcode in ("alloca", "freeze"):
        return True
    if isinstance(value, Argument | Instruction):
        return "noundef" in value.attributes
    return isinstance(value, Scalar | Global)
