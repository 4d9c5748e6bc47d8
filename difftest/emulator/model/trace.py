"""What the probes record. Each mark and each compared operand is one more register."""

from __future__ import annotations

import bv
from bv import Term
from difftest.architecture import Architecture
from difftest.emulator.aarch64.translator import compared_operands
from difftest.emulator.image import Instruction
from difftest.emulator.layout import TRACE
from difftest.emulator.model.block import Recorder
from difftest.emulator.probes import Probes
from difftest.emulator.x86.operands import GENERAL, GENERAL_NAMES, parse_operand


def _name(address: int) -> str:
    return f"trace {address - TRACE}"


class Trace:
    def __init__(self, architecture: Architecture, probes: Probes) -> None:
        self._is_x86, self._probes = architecture == "x86-64", probes
        self.blank = probes.blank
        marks = self.blank.size - probes.count
        spans = [(at, 8) for at in range(0, marks, 8)]
        spans += [(at, 1) for at in range(marks, self.blank.size)]
        self.columns = {_name(TRACE + at): slice(at, at + size) for at, size in spans}
        """Where each register goes in a row of the trace."""
        self.widths = {name: 8 * (x.stop - x.start) for name, x in self.columns.items()}

    def record(self, cpu: Recorder, instruction: Instruction) -> None:
        """Just after the instruction. An input that does not return has no trace."""
        if not self.columns:
            return
        jumps = cpu.leaves[1] if cpu.leaves else bv.FALSE
        passes = {"before": bv.TRUE, "taken": jumps, "after": ~jumps}
        if address := self._probes.operands(instruction):
            operands = (_x86_operands if self._is_x86 else _aarch64_operands)(cpu, instruction)
            for number, operand in enumerate(operands):
                cpu.registers[_name(address + 8 * number)] = bv.zext(operand, 64)
            passes["equal"] = bv.eq(*operands) if self._is_x86 else cpu.registers["eq"]
        for way, holds in passes.items():
            if address := self._probes.mark(instruction, way):
                name = _name(address)
                cpu.registers[name] = bv.select(holds, 0, cpu.registers[name])


def _x86_operands(cpu: Recorder, instruction: Instruction) -> list[Term]:
    found: list[Term] = []
    for operand in map(parse_operand, instruction.operands.split(", ")):
        if operand is None or operand.kind == "memory":
            # The one address with a segment is that of the stack guard.
            found.append(cpu.loaded if operand else cpu.registers["stack_guard"])
        elif operand.kind == "immediate":
            found.append(bv.constant(operand.value, found[0].width))
        else:
            is_high, number = divmod(GENERAL_NAMES[operand.size].index(operand.registers), 16)
            found.append(cpu.registers[GENERAL[number]][8 * is_high :][: 8 * operand.size])
    return found


def _aarch64_operands(cpu: Recorder, instruction: Instruction) -> list[Term]:
    def register(name: str) -> Term:
        return cpu.registers[f"x{name[1:]}"][: 32 if name[0] == "w" else 64]

    if (operands := compared_operands(instruction)) is None:
        return []
    first, second = register(operands[0]), operands[1]
    other = bv.constant(second, 64) if isinstance(second, int) else register(second)
    other = bv.zext(other, first.width)
    return [first, -other if instruction.mnemonic.endswith("cmn") else other]
