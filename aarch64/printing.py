"""Instructions as text. An address that one cannot form is made in the scratch register first."""

from __future__ import annotations

import re

from aarch64.addresses import SCRATCH, add_offset, is_scaled_offset, is_unscaled_offset
from ir.values import Global
from isel.asm.assembly import Line, Namer, Syntax
from isel.mir.machine import Block, Instruction, Memory, Operand, Text
from isel.patterns import PLACEHOLDER, RESULT


def _register(name: str, view: str) -> str:
    if "*" in view:
        each, _, count = view.partition("*")
        return ", ".join(f"v{int(name[1:]) + step}.{each}" for step in range(int(count)))
    if view[0].isdigit():
        return f"{name}.{view}"
    return name + view if view[0] == "." else view + name[1:]


def _bit_select(instruction: Instruction) -> list[str]:
    """Each of bsl, bif and bit overwrites another operand of a bitwise select."""
    result, mask, a, b = instruction.row.asm[4:].split(", ")
    ways = [f"bsl {result}, {a}, {b}", f"bif {result}, {b}, {mask}", f"bit {result}, {a}, {mask}"]
    if instruction.result in instruction.operands:
        return [ways[instruction.operands.index(instruction.result)]]
    return [f"mov {result}, {mask}", ways[0]]


class Printer:
    comment = "//"
    loop_alignment = 0

    def lines(self, instruction: Instruction, syntax: Syntax, name: Namer) -> list[Line]:
        writer = _Writer(instruction, name)
        asm = instruction.row.asm
        for template in _bit_select(instruction) if asm[:3] == "bsp" else asm.split("; "):
            writer.write(template)
        return [Line(*line.partition(" ")[::2]) for line in writer.lines]


class _Writer:
    def __init__(self, instruction: Instruction, name: Namer) -> None:
        self.lines: list[str] = []
        self._instruction, self._name = instruction, name
        self._mnemonic = ""

    def write(self, template: str) -> None:
        self._mnemonic, _, operands = template.partition(" ")
        if self._mnemonic == "adr":
            [memory], result = self._instruction.operands, self._instruction.result
            assert isinstance(memory, Memory)
            self._form_address(str(result), memory)
        else:
            operands = PLACEHOLDER.sub(self._operand, operands)
            self.lines.append(f"{PLACEHOLDER.sub(self._operand, self._mnemonic)} {operands}")

    def _operand(self, found: re.Match[str]) -> str:
        instruction = self._instruction
        leaves: list[Operand | Block] = [*instruction.operands, *instruction.targets]
        value = instruction.result if found[1] == RESULT else leaves[int(found[1])]
        if isinstance(value, Memory):
            return self._memory(value, int(found[3]))
        if isinstance(value, Text):
            return value.text
        if isinstance(value, Block | Global):
            return self._name(value)
        return _register(value, found[2]) if isinstance(value, str) else str(value)

    def _memory(self, memory: Memory, size: int) -> str:
        base, index, scale, offset, symbol = memory
        # ld1, st2 and their kin take no offset.
        is_plain = self._mnemonic[2].isdigit()
        if isinstance(symbol, bytes) and not is_plain:
            label = self._name(symbol)
            self.lines.append(f"adrp {SCRATCH}, {label}")
            return f"[{SCRATCH}, :lo12:{label}]"
        if symbol is None and index is None and not offset:
            return f"[{base}]"
        if symbol is None and not is_plain:
            if index is not None:
                return f"[{base}, {index}{_scaling(scale)}]"
            if is_scaled_offset(offset, size) or self._mnemonic in ("ldp", "stp"):
                return f"[{base}, #{offset}]"
            if is_unscaled_offset(offset):
                self._mnemonic = self._mnemonic.replace("r", "ur", 1)
                return f"[{base}, #{offset}]"
        self._form_address(SCRATCH, memory)
        return f"[{SCRATCH}]"

    def _form_address(self, to: str, memory: Memory) -> None:
        base, index, scale, offset, symbol = memory
        if isinstance(symbol, Global | bytes):
            self.lines += self._symbol_address(to, symbol)
        elif index is not None:
            self.lines.append(f"add {to}, {base}, {index}{_scaling(scale)}")
        else:
            self.lines += add_offset(to, str(base), offset)

    def _symbol_address(self, to: str, symbol: Global | bytes) -> list[str]:
        label = self._name(symbol)
        if isinstance(symbol, Global) and symbol.is_preemptible:
            return [f"adrp {to}, :got:{label}", f"ldr {to}, [{to}, :got_lo12:{label}]"]
        return [f"adrp {to}, {label}", f"add {to}, {to}, :lo12:{label}"]


def _scaling(scale: int) -> str:
    return f", lsl #{scale.bit_length() - 1}" * (scale > 1)
