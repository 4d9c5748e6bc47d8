"""One instruction as it runs: what a definition reads and writes its operands through."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NoReturn, TypeAlias

import bv
from bv import Rounding, Term
from difftest.isa.processor import NotModelled, Processor
from difftest.isa.x86.decoding import ADDRESS_SIZE, Form
from difftest.isa.x86.operands import Memory, Operand, is_vector
from difftest.isa.x86.registers import Register

BLOCK = 128
"""Most vector instructions treat each so many bits alike, and apart from the rest."""
LANE_BITS = {"b": 8, "w": 16, "d": 32, "q": 64, "ps": 32, "pd": 64, "ss": 32, "sd": 64}
_FORMAT_BITS = {**LANE_BITS, "ph": 16, "dq": 32, "qq": 64}


def converted_widths(name: str) -> tuple[int, int]:
    """Of the lanes on each side of the 2 in a conversion's mnemonic."""
    source, result = name.split("2")
    return _FORMAT_BITS[source[-2:]], _FORMAT_BITS[result[-2:]]


class Step:
    def __init__(self, processor: Processor, form: Form, start: int) -> None:
        self.processor, self.form, self.start = processor, form, start
        self.registers, self.operands = processor.registers, form.operands
        self.name = form.mnemonic.removeprefix("v")
        """The same for the legacy form and the VEX one."""

    @property
    def end(self) -> int:
        return self.start + len(self.form.encoding)

    @property
    def destination(self) -> Operand:
        return self.operands[0]

    @property
    def width(self) -> int:
        """Of the destination."""
        return self.operands[0].width

    @property
    def immediate(self) -> int:
        """The first, as an unsigned byte."""
        return self.form.immediates[0] & 0xFF

    @property
    def lane(self) -> int:
        """The width that the mnemonic's suffix names."""
        is_float = not self.name.startswith("p") or self.name.startswith("perm")
        return LANE_BITS.get(self.name[-2:] if is_float else "") or LANE_BITS[self.name[-1]]

    @property
    def rounding(self) -> Rounding:
        return "roundeven" if self.form.evex is None else self.form.evex.rounding

    def require_nearest(self) -> None:
        if self.rounding != "roundeven":
            self.refuse()

    def refuse(self) -> NoReturn:
        raise NotModelled(self.form.text)

    def assumed_unless(self, is_certain: Term, value: Term) -> Term:
        if is_certain is bv.TRUE:
            return value
        return bv.select(is_certain, value, self.processor.assumed(value))

    @cached_property
    def _general_address(self) -> Term:
        """Kept from its first use, as the instruction may go on to change its registers."""
        memory = next(each for each in self.operands if isinstance(each, Memory))
        start = bv.constant(memory.displacement + self.end * memory.is_relative, 64)
        terms = [(self.registers[x.whole], scale) for x, scale in memory.terms if not is_vector(x)]
        return bv.total([start, *(x if scale == 1 else x * scale for x, scale in terms)])

    def address(self, offset: Term | None = None) -> Term:
        """Of the memory operand, without any vector of indices."""
        address = self._general_address if offset is None else self._general_address + offset
        return bv.zext(address[:32], 64) if ADDRESS_SIZE in self.form.prefixes else address

    def read(self, operand: Operand, width: int | None = None, aligned: bool | None = None) -> Term:
        """All of it, or only its low bits."""
        width = width or operand.width
        if isinstance(operand, Register):
            return self.registers[operand.whole][operand.low : operand.low + width]
        return self.processor.load(self._checked_address(width, aligned), width // 8)

    def source(self) -> Term:
        """The last operand, or an immediate that is as wide as the destination."""
        if self.form.immediates:
            return bv.constant(self.form.immediates[0], self.width)
        return self.read(self.operands[-1])

    def sources(self, count: int, width: int | None = None) -> list[Term]:
        """The last operands. Without VEX, the first of them may be the destination."""
        return [self.read(each, width) for each in self.operands[-count:]]

    def write(self, operand: Operand, value: Term, aligned: bool | None = None) -> None:
        """A value that is narrower than a register operand is extended with zeros."""
        if isinstance(operand, Memory):
            self.processor.store(self._checked_address(value.width, aligned), value)
            return
        old, value = self.registers[operand.whole], bv.zext(value, operand.width)
        end = operand.low + operand.width
        clears_the_rest = self.form.is_vex if is_vector(operand) else operand.width == 32
        if clears_the_rest or end == old.width:
            new = bv.zext(value, old.width)
        else:
            new = bv.concat([*([old[: operand.low]] if operand.low else []), value, old[end:]])
        self.registers[operand.whole] = new

    def result(self, value: Term) -> None:
        self.write(self.operands[0], value)

    def _checked_address(self, width: int, aligned: bool | None) -> Term:
        """Unless an instruction says otherwise, only legacy SSE needs whole vectors aligned."""
        address = self.address()
        if width == BLOCK and not self.form.is_vex if aligned is None else aligned:
            self.processor.require_aligned(address, width // 8)
        return address


Definition: TypeAlias = Callable[[Step], None]


class Definitions(dict[str, Definition]):
    """A family's definitions by mnemonic, and the decorator that adds one."""

    def __call__(self, *patterns: str) -> Callable[[Definition], Definition]:
        """`v?padd{b,w}` stands for `paddb`, `paddw` and their VEX forms."""

        def add(definition: Definition) -> Definition:
            for pattern in " ".join(patterns).replace("v?", "{,v}").split():
                self.update(dict.fromkeys(_expanded(pattern), definition))
            return definition

        return add


def _expanded(pattern: str) -> Iterator[str]:
    if choices := re.search(r"\{(.*?)\}", pattern):
        for choice in choices[1].split(","):
            yield from _expanded(pattern.replace(choices[0], choice, 1))
    else:
        yield pattern
