"""Hands blame what it needs from the back end."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from dag.lone_instruction import LoneInstruction
from dag.node import Node
from dagsim.driver.compiler import Compiler
from dagsim.driver.keystone import keystone_text
from dagsim.output import InternalError
from difftest.blame import Inquiry, Recorded, Run, TooLong, Variant
from difftest.findings import Blame, RunResult
from difftest.program import Program
from ir.values import Function
from isel.lone_instructions import lone_instructions
from isel.mir import machine
from isel.pipeline import AFTER_ALLOCATION, BEFORE_ALLOCATION, EMITTED, Compiled
from isel.recording import Recording
from isel.regalloc.spill_all import spill_all_values
from isel.target import Target

_VARIANTS = {
    EMITTED: (
        "Emission",
        "each instruction is right alone, but together they are wrong even with every value kept "
        "in memory, which leaves flags, calls, phis and the stack frame",
    ),
    BEFORE_ALLOCATION: (
        "Machine cleanup",
        "the instructions are right as they are emitted, and wrong once dead code is dropped and "
        "invariants are lifted out of loops",
    ),
    AFTER_ALLOCATION: (
        "Register allocation",
        "the instructions are right with every value kept in memory, and wrong with the registers "
        "and the moves that the allocator chose",
    ),
}
_FINISHING = (
    "Finishing",
    "the code is right after register allocation, and wrong once needless jumps are dropped and "
    "the peepholes have run",
)


class Backend:
    """A function and its callees, compiled with all steps recorded."""

    def __init__(self, compiler: Compiler, function: Function, recording: Recording) -> None:
        self._compiler, self._function = compiler, function
        self.recordings = {function: recording}
        self.compiled = compiler.with_callees(function, self._record)
        self.code: Sequence[Recorded] = [
            Recorded(each, compiled.places, self.recordings[each].blocks)
            for each, compiled in self.compiled.items()
        ]
        self.program = self._program([each.function for each in self.compiled.values()])

    def _record(self, function: Function) -> Compiled:
        return self._compiler.compile(function, self.recordings.setdefault(function, Recording()))

    def _program(self, code: list[machine.Function]) -> Program:
        return self._compiler.link(self._function, code, self.code[0].places)

    def lone_instructions(self, node: Node) -> Iterable[LoneInstruction]:
        assert isinstance(node.dag.machine, Target)
        return lone_instructions(node, node.dag.machine, keystone_text)

    def variants(self) -> Iterator[Variant]:
        for phase, verdict in _VARIANTS.items():
            code = []
            for each in self.code:
                code.append(self.recordings[each.function].code[phase].copy())
                target = self._compiler.choice(each.function).target
                if phase != AFTER_ALLOCATION:
                    spill_all_values(code[-1], target)
                target.add_frame(code[-1], each.places)
            yield Variant(self._program(code), *verdict)
        yield Variant(self.program, *_FINISHING)

    def inquiry(self, example: RunResult) -> Inquiry:
        return Inquiry(self._compiler.module, self, example, self._compiler.options.engine)

    def blame(self, example: RunResult) -> tuple[Blame | None, Run | None]:
        """A mismatch stands whatever goes wrong here, so that only ends in an excuse."""
        try:
            return self.inquiry(example).blame()
        except Exception as error:
            return excuse(error), None


def excuse(error: Exception) -> Blame:
    if isinstance(error, TooLong):
        return Blame(None, None, "the input runs too long for the DAGs to be run on it")
    return Blame(None, None, f"looking for it failed with {InternalError.of(error)}")
