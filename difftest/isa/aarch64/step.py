"""One instruction as it runs, and the tables of rules."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import product
from typing import TypeAlias

import bv
from bv import Term
from difftest.isa.aarch64.flags import CONDITIONS, FLAGS, Flags, from_number
from difftest.isa.aarch64.operands import Operand, float_bits
from difftest.isa.processor import Processor

SIGNS = (("s", True), ("u", False))
_EXTENDED_BITS = {"b": 8, "h": 16, "w": 32, "x": 64}


def rotated(value: Term, amount: int) -> Term:
    """To the right."""
    amount %= value.width
    return bv.concat([value[amount:], value[:amount]]) if amount else value


SHIFTS: dict[str, Callable[[Term, int], Term]] = {
    "lsl": lambda value, amount: value << amount,
    "lsr": lambda value, amount: value >> amount,
    "asr": bv.ashr,
    "ror": rotated,
    "msl": lambda value, amount: ~(~value << amount),
}


class Step:
    def __init__(
        self, cpu: Processor, address: int, mnemonic: str, operands: tuple[Operand, ...]
    ) -> None:
        self.cpu, self.address, self.mnemonic, self.operands = cpu, address, mnemonic, operands
        self.width = operands[0].width if operands else 0
        """Of the first operand, or of one of its lanes."""

    def read(self, operand: Operand, width: int = 0) -> Term:
        """A constant, and a register that is extended, get `width` bits or the first operand's."""
        width = width or self.width
        if operand.kind == "integer":
            value = bv.constant(operand.number, width)
        elif operand.kind == "real":
            value = bv.constant(float_bits(operand.real, width), width)
        elif operand.name:
            size = operand.width * operand.lanes
            start = size * (operand.element or 0)
            value = self.cpu.registers[operand.name][start : start + size]
        else:
            value = bv.constant(0, operand.width)
        if not (modifier := operand.modifier):
            return value
        if modifier in SHIFTS:
            return SHIFTS[modifier](value, operand.amount)
        kept = value[: min(_EXTENDED_BITS[modifier[-1]], value.width)]
        return bv.extend(kept, width, modifier[0] == "s") << operand.amount

    def write(self, operand: Operand, value: Term) -> None:
        """Clears the rest of the register, unless it names an element."""
        size = operand.width * operand.lanes
        if value.width != size:
            raise ValueError(f"`{self.mnemonic}` gives {value.width} bits, and not {size}")
        if operand.element is not None:
            groups = bv.lanes(self.cpu.registers[operand.name], size)
            groups[operand.element] = value
            self.cpu.registers[operand.name] = bv.concat(groups)
        elif operand.name:
            whole = 64 if operand.kind == "general" else 128
            self.cpu.registers[operand.name] = bv.zext(value, whole)

    def __getitem__(self, index: int) -> Term:
        return self.read(self.operands[index])

    def number(self, index: int) -> int:
        return self.operands[index].number

    def lanes(self, index: int) -> list[Term]:
        return bv.lanes(self[index], self.operands[index].width)

    def sources(self) -> list[Term]:
        return [self.read(each) for each in self.operands[1:] if each.kind != "condition"]

    def give(self, result: Term | Iterable[Term]) -> None:
        """Writes the first operand, whole or from its lanes."""
        self.write(self.operands[0], result if isinstance(result, Term) else bv.concat(result))

    def holds(self, condition: str = "") -> Term:
        """By default, the condition that is the last operand."""
        flag, is_inverted = CONDITIONS[condition or self.operands[-1].name]
        return self.cpu.registers[flag] ^ is_inverted if flag else bv.TRUE

    def set_flags(self, flags: Flags) -> None:
        self.cpu.registers.update(zip(FLAGS, flags))

    def set_flags_if(self, flags: Flags) -> None:
        """As a conditional comparison does."""
        holds, others = self.holds(), from_number(self.number(2))
        self.set_flags(Flags(*(bv.select(holds, *pair) for pair in zip(flags, others))))

    def map_lanes(self, function: Callable[..., Term], accumulates: bool = False) -> None:
        """The function gets a lane of each source, after the destination's if it `accumulates`,
        and a plain number for an integer. An element serves every lane. Of a vector with more
        lanes than another, as in `saddl2` and `xtn2`, the upper half is meant."""
        operands, destination = self.operands, self.operands[0]
        count = min(x.lanes for x in operands if x.kind == "vector" and x.element is None)
        columns: list[list[Term] | list[int]] = []
        for index, each in list(enumerate(operands))[not accumulates :]:
            if each.kind == "integer":
                columns.append([each.number] * count)
            elif each.kind == "vector" and each.element is None:
                columns.append(self.lanes(index)[-count:])
            else:
                columns.append([self[index]] * count)
        results = [function(*row)[: self.width] for row in zip(*columns)]
        self.give([self[0][:64], *results] if destination.lanes > count else results)


Rule: TypeAlias = Callable[[Step], None]


def spell(*choices: str) -> str:
    """Each word of the first, followed by each of the second, and so on. `_` is an empty word."""
    words = product(*(each.split() for each in choices))
    return " ".join("".join(each).replace("_", "") for each in words)


class Rules(dict[str, Rule]):
    def add(self, *mnemonics: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            for name in " ".join(mnemonics).split():
                assert name not in self, name
                self[name] = rule
            return rule

        return register

    def whole(self, mnemonics: str, function: Callable[..., Term]) -> None:
        """From the whole sources to the whole destination."""
        self.add(mnemonics)(lambda step: step.give(function(*step.sources())))

    def lanewise(self, mnemonics: str, function: Callable[..., Term]) -> None:
        self.add(mnemonics)(lambda step: step.map_lanes(function))

    def accumulating(self, mnemonics: str, function: Callable[..., Term]) -> None:
        self.add(mnemonics)(lambda step: step.map_lanes(function, accumulates=True))

    def comparison(self, mnemonics: str, holds: Callable[..., Term]) -> None:
        self.lanewise(mnemonics, lambda a, b: bv.repeat(holds(a, b), a.width))

    def pairwise(self, mnemonics: str, function: Callable[[Term, Term], Term]) -> None:
        @self.add(mnemonics)
        def rule(step: Step) -> None:
            lanes = [x for index in range(1, len(step.operands)) for x in step.lanes(index)]
            step.give(map(function, lanes[::2], lanes[1::2]))

    def across(self, mnemonics: str, function: Callable[[Term, Term], Term]) -> None:
        """Combines neighbours, then their results."""

        @self.add(mnemonics)
        def rule(step: Step) -> None:
            lanes = step.lanes(1)
            while len(lanes) > 1:
                lanes = list(map(function, lanes[::2], lanes[1::2]))
            step.give(lanes)
