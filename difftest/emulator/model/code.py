"""Turns an image into blocks."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import bv
from difftest.emulator.errors import UnsupportedInstruction
from difftest.emulator.image import Image, Instruction
from difftest.emulator.model.block import Block, Recorder
from difftest.emulator.model.trace import Trace
from difftest.emulator.probes import Probes, branch_target
from difftest.emulator.red_zone import RedZone
from difftest.isa import NotModelled, instruction_set

_LONGEST_BLOCK = 128
_BLOCKS_AHEAD = 4
"""How many are looked at, to see that a flag is never read."""


@contextmanager
def _refusing(instruction: Instruction) -> Iterator[None]:
    try:
        yield
    except NotModelled:
        raise UnsupportedInstruction(str(instruction)) from None


class Code:
    def __init__(self, image: Image, probes: Probes, red_zone: RedZone) -> None:
        self.image, self._red_zone = image, red_zone
        self.isa = instruction_set(image.architecture, image.has_avx512)
        self.trace = Trace(image.architecture, probes)
        self.widths = {**self.isa.registers, **self.trace.widths}
        self.contents = image.code + image.data
        self.instructions = {each.address: each for each in image.instructions}
        self._targets = {branch_target(each) for each in image.instructions}
        self._flags = [name for name, width in self.isa.registers.items() if width <= 8]
        self._whole: dict[int, Block] = {}
        self.blocks: dict[int, Block] = {}
        """Those that have been asked for."""

    def require_modelled(self) -> None:
        """Refuses what cannot run, whether or not an input reaches it."""
        end = 0
        for address in self.instructions:
            if address >= end and address in self.image.tested:
                end = self._whole_block(address).end

    def block(self, address: int) -> Block | None:
        """None if no instruction starts there."""
        if address not in self.blocks and address in self.instructions:
            self.blocks[address] = self._without_dead_flags(self._whole_block(address))
        return self.blocks.get(address)

    def _whole_block(self, start: int) -> Block:
        if start not in self._whole:
            self._whole[start] = self._record(start)
        return self._whole[start]

    def _record(self, address: int) -> Block:
        cpu = Recorder(self.widths, self.contents, self.image.address)
        for _ in range(_LONGEST_BLOCK):
            last = self.instructions[address]
            self._run(cpu, last)
            address = last.end
            if cpu.leaves or address in self._targets or address not in self.instructions:
                break
        target, jumps = cpu.leaves or (bv.constant(address, 64), bv.TRUE)
        # A repeated string instruction jumps to itself, and ends at the first unmapped page.
        repeats = last.mnemonic.startswith("rep") and target.value == last.address
        takes_step = (target.value or 0) <= last.address and not repeats
        initial = cpu.registers.initial
        writes = {name: x for name, x in cpu.registers.items() if x is not initial.get(name)}
        flags = {name: writes.pop(name) for name in self._flags if name in writes}
        return Block(initial, cpu.effects, writes, flags, target, jumps, address, takes_step)

    def _run(self, cpu: Recorder, instruction: Instruction) -> None:
        cpu.address, zone = instruction.address, self._red_zone.to_check(instruction)
        cpu.lowest_stack = None if zone is None else cpu.registers[self.isa.stack_pointer] - zone
        with _refusing(instruction):
            self.isa.meaning(instruction.encoding, instruction.address)(cpu)
        self.trace.record(cpu, instruction)

    def _without_dead_flags(self, block: Block) -> Block:
        def live_at(address: int | None) -> dict[str, bv.Term]:
            return {x: flag for x, flag in block.flags.items() if self._may_read(address, x)}

        live = {} if block.jumps is bv.TRUE else live_at(block.end), live_at(block.target.value)
        flags = live[0] | live[1]
        roots = [block.target, block.jumps, *block.writes.values(), *flags.values()]
        roots += [each for effect in block.effects for each in effect if isinstance(each, bv.Term)]
        used = set(bv.variables_of(roots))
        reads = {name: variable for name, variable in block.reads.items() if variable in used}
        return replace(block, reads=reads, flags=flags, live=live)

    def _may_read(self, address: int | None, flag: str, depth: int = _BLOCKS_AHEAD) -> bool:
        if address is None or address not in self.instructions or not depth:
            return True
        block = self._whole_block(address)
        if flag in block.reads or flag in block.flags:
            return flag in block.reads
        following = [block.target.value, *[block.end] * (block.jumps is not bv.TRUE)]
        return any(self._may_read(each, flag, depth - 1) for each in following)
