"""The instructions of an image as text, with labels. On x86 the syntax is AT&T's, as llc's is."""

from __future__ import annotations

import re
from collections.abc import Mapping

import capstone

from difftest.emulator import Image, Instruction
from difftest.emulator.probes import branch_target
from difftest.trace.addresses import Addresses
from difftest.trace.values import Line

_CALL = re.compile(r"call|bl")
_LAST_NUMBER = re.compile(r"#?0x[\da-f]+$")
_RIP_RELATIVE = re.compile(r"(-?\w*)\(%rip\)")
_TRAP, _LEAVES = re.compile(r"int3|brk #0"), re.compile(r"int3|brk|nop|ret|jmp|br?")


class CodeListing:
    def __init__(self, image: Image, symbols: Mapping[str, int], addresses: Addresses) -> None:
        self._addresses, self._decoder = addresses, None
        if image.architecture == "x86-64":
            self._decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
            self._decoder.syntax = capstone.CS_OPT_SYNTAX_ATT
        code = [each for each in image.instructions if each.address in image.tested]
        self.labels = {address: name for name, address in symbols.items()}
        targets = sorted({*filter(None, map(branch_target, code))} - self.labels.keys())
        self.labels |= {address: f".LBB_{n}" for n, address in enumerate(targets, 1)}
        self.lines: list[Line] = []
        self.rows: dict[int, int] = {}
        """For the address of each instruction, its line. Padding has none."""
        function = ""
        for before, each in zip([None, *code], code):
            if label := self.labels.get(each.address):
                function = label if label in symbols else function
                self.lines.append(Line(f"{label}:", function, is_label=True))
            is_reached = label or before and not _LEAVES.fullmatch(before.mnemonic)
            if each.mnemonic != "nop" and (is_reached or not _TRAP.fullmatch(str(each))):
                self.rows[each.address] = len(self.lines)
                self.lines.append(Line(f"  {self._text(each)}", function))

    def _text(self, instruction: Instruction) -> str:
        address, encoding, mnemonic, operands = instruction
        for _, _, *texts in self._decoder.disasm_lite(encoding, address) if self._decoder else ():
            mnemonic, operands = texts
        last = _LAST_NUMBER.search(operands)
        if last and (_CALL.fullmatch(instruction.mnemonic) or branch_target(instruction)):
            label = self.labels.get(int(last[0].lstrip("#"), 0), last[0])
            operands = operands[: last.start()] + label
        if near := _RIP_RELATIVE.search(operands):
            address = instruction.end + int(near[1] or "0", 0)
            name = self.labels.get(address) or self._addresses.name(address).removeprefix("@")
            operands = operands.replace(near[0], f"{name}(%rip)")
        return f"{mnemonic} {operands}".rstrip()
