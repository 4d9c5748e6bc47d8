"""A loop's loads and stores: where they go, and which objects they may touch."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ir.types import ScalarType, allocation_size, store_size
from ir.values import Argument, Expression, Instruction, Value, Variable
from transforms.vectorize.evolution import Affine
from transforms.vectorize.sums import Sum, Symbol


def pointer_of(step: Instruction) -> Value:
    return step.operands[-1]


@dataclass(eq=False)
class Access:
    step: Instruction
    address: Affine | None

    @property
    def is_store(self) -> bool:
        return self.step.opcode == "store"

    @property
    def type(self) -> ScalarType:
        type_ = self.step.operands[0].type if self.is_store else self.step.type
        assert isinstance(type_, ScalarType)
        return type_

    @property
    def size(self) -> int:
        return store_size(self.type)

    @property
    def align(self) -> int:
        """What holds of each lane's address, even one that is switched off."""
        return min(self.step.align, self.size)

    @property
    def stride(self) -> int | None:
        """In bytes, if it is a constant."""
        return None if self.address is None else self.address.step.constant

    @property
    def is_packed(self) -> bool:
        """Whether a vector of its type lies in memory as an array does."""
        return self.type.bits == 8 * allocation_size(self.type)

    @property
    def is_consecutive(self) -> bool:
        """Forwards or backwards."""
        return self.is_packed and self.stride in (self.size, -self.size)

    @property
    def is_reversed(self) -> bool:
        return self.stride == -self.size

    @cached_property
    def objects(self) -> list[Value]:
        """What its pointer may be based on."""
        found: list[Value] = []
        pending, seen = [pointer_of(self.step)], set()
        while pending:
            value = pending.pop()
            if value in seen:
                continue
            seen.add(value)
            match value.instruction if isinstance(value, Expression) else value:
                case Instruction(opcode="getelementptr", operands=[base, *_]):
                    pending.append(base)
                case Instruction(opcode="select", operands=[_, *bases]):
                    pending += bases
                case Instruction(opcode="phi", operands=bases):
                    pending += bases
                case _:
                    found.append(value)
        return found

    def may_conflict(self, other: Access) -> bool:
        """Whether their order could matter, as far as the objects tell."""
        if not self.is_store and not other.is_store:
            return False
        return not all(_are_distinct(a, b) for a in self.objects for b in other.objects)

    def distance_to(self, other: Access) -> int | None:
        """In bytes, if it is the same constant in every iteration."""
        if self.address is None or other.address is None or self.address.step != other.address.step:
            return None
        return (other.address.start - self.address.start).constant

    def stays_in_a_variable(self, last_iteration: Sum) -> bool:
        """Whether it could be done in every iteration, since it never leaves one global."""
        match self.objects:
            case [Variable() as variable] if self.address and variable.linkage != "extern_weak":
                first = self.address.start - Sum.of(Symbol(variable, True))
                reach = abs(self.stride or 0) * last_iteration.bounds()[1]
                low, high = first.bounds(is_signed=True)
                low, high = (low - reach, high) if (self.stride or 0) < 0 else (low, high + reach)
                fits = low >= 0 and high + self.size <= allocation_size(variable.value_type)
                return self.stride is not None and fits
        return False


def _is_private(value: Value) -> bool:
    """Whether no argument and no global, other than itself, leads to its memory."""
    if isinstance(value, Instruction) and value.opcode == "alloca":
        return True
    return isinstance(value, Argument | Instruction) and "noalias" in value.attributes


def _are_distinct(first: Value, second: Value) -> bool:
    pair = (first, second)
    if any(isinstance(each, Variable) and each.constant for each in pair):
        return True
    if first is second:
        return False
    if all(isinstance(each, Variable) for each in pair):
        return True
    is_named = all(_is_private(x) or isinstance(x, Argument | Variable) for x in pair)
    return is_named and any(map(_is_private, pair))
