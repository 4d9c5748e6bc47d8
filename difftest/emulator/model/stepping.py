"""Runs one input an instruction at a time, and tells what each one read and wrote."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import bv
from bv import Term
from bv.scalar import Source
from difftest.emulator.batch import Batch
from difftest.emulator.errors import UnsupportedInstruction
from difftest.emulator.image import Image, Instruction
from difftest.emulator.layout import RETURN_ADDRESS
from difftest.emulator.model.alone import Faulted, OwnMemory, OwnRegisters
from difftest.emulator.model.block import Effect, Fail, Load, Recorder, Store
from difftest.emulator.model.call import part_of
from difftest.emulator.model.code import Code
from difftest.emulator.model.state import State
from difftest.emulator.probes import Probes
from difftest.emulator.red_zone import RedZone
from difftest.isa import NotModelled


class Meaning(NamedTuple):
    """Of one instruction, as terms over the registers before it."""

    instruction: Instruction
    reads: dict[str, Term]
    effects: list[Effect]
    writes: dict[str, Term]
    jumps: Term
    target: Term


class Access(NamedTuple):
    effect: Effect
    address: int
    bits: int
    """What was loaded or stored."""

    def covers(self, address: int | None) -> bool:
        """Whether it is a store to that byte."""
        size = self.effect.value.width // 8 if isinstance(self.effect, Store) else 0
        return address is not None and 0 <= address - self.address < size


class Executed(NamedTuple):
    meaning: Meaning
    reads: dict[str, int]
    accesses: list[Access]
    """If it faulted, the last is the one that did."""
    masked: list[Access]
    """The stores that it did not make."""
    writes: dict[str, int]
    next: int | None
    """Where control goes. None after a fault."""


_Runner = Callable[..., tuple[dict[str, int], int]]


def _compiled(meaning: Meaning) -> _Runner:
    source = Source()
    for name, variable in meaning.reads.items():
        source.assign(variable, f"reads[{name!r}]")
    for number, effect in enumerate(meaning.effects):
        when, address = source[effect.when], source[effect.address]
        if isinstance(effect, Load):
            source.assign(effect.value, f"apply({number}, {address}, 0) if {when} else 0")
        else:
            bits = 0 if isinstance(effect, Fail) else source[effect.value]
            source.lines.append(f"if {when}: apply({number}, {address}, {bits})")
            source.lines += [f"else: skip({number}, {address})"] * isinstance(effect, Store)
    writes = ", ".join(f"{name!r}: {source[term]}" for name, term in meaning.writes.items())
    target, jumps = source[meaning.target], source[meaning.jumps]
    source.lines.append(f"return {{{writes}}}, {target} if {jumps} else {meaning.instruction.end}")
    return source.function("reads, apply, skip")


class Stepper:
    """An image, and a batch of inputs to call it with."""

    def __init__(self, image: Image, without_red_zone: Sequence[range], batch: Batch) -> None:
        self._red_zone = RedZone(image, without_red_zone)
        self._code = Code(image, Probes(image), self._red_zone)
        self.isa, self._batch = self._code.isa, batch
        self._known: dict[int, tuple[Meaning, _Runner]] = {}

    def _meaning(self, instruction: Instruction) -> Meaning:
        """It is given no constants, so that a load of one is seen."""
        cpu, zone = Recorder(self.isa.registers, b"", 0), self._red_zone.to_check(instruction)
        cpu.address = instruction.address
        cpu.lowest_stack = None if zone is None else cpu.registers[self.isa.stack_pointer] - zone
        try:
            self.isa.meaning(instruction.encoding, instruction.address)(cpu)
        except NotModelled:
            raise UnsupportedInstruction(str(instruction)) from None
        reads = cpu.registers.initial
        writes = {name: x for name, x in cpu.registers.items() if x is not reads.get(name)}
        target, jumps = cpu.leaves or (bv.constant(instruction.end, 64), bv.FALSE)
        return Meaning(instruction, reads, cpu.effects, writes, jumps, target)

    def start(self, row: int) -> State:
        """The registers and memory of one input, before the call."""
        return State(self._code, part_of(self._batch, slice(row, row + 1)))

    def run(self, state: State, entry: int) -> Iterator[Executed]:
        """Until it returns or faults, if ever. It changes the state's memory, but no register."""
        registers, memory = OwnRegisters(state, 0), OwnMemory(state, 0)

        def apply(number: int, address: int, bits: int) -> int:
            effect = meaning.effects[number]
            accesses.append(Access(effect, address, bits))
            if isinstance(effect, Fail):
                memory.fail(effect.cause, address)
            elif isinstance(effect, Load):
                bits = memory.load(address, effect.value.width // 8)
                accesses[-1] = Access(effect, address, bits)
            else:
                memory.store(address, effect.value.width // 8, bits)
            return bits

        def skip(number: int, address: int) -> None:
            masked.append(Access(meaning.effects[number], address, 0))

        address = entry
        while address != RETURN_ADDRESS and address in self._code.instructions:
            if address not in self._known:
                meaning = self._meaning(self._code.instructions[address])
                self._known[address] = meaning, _compiled(meaning)
            (meaning, runner), accesses, masked = (
                self._known[address],
                list[Access](),
                list[Access](),
            )
            reads = {name: registers[name] for name in meaning.reads}
            try:
                writes, address = runner(reads, apply, skip)
            except Faulted:
                yield Executed(meaning, reads, accesses, masked, {}, None)
                return
            registers.update(writes)
            yield Executed(meaning, reads, accesses, masked, writes, address)
