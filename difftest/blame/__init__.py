"""Names the step of compilation that made a function wrong on one input.

The DAGs are run in place of the machine code and judged as it is, which finds a wrong rewrite. If
the last of them are right, each instruction is run alone, then their order is checked, and then
the code is built again with less and less of what follows selection left out.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from dag.lone_instruction import LoneInstruction
from dag.node import Node
from difftest.blame.instructions import Selections
from difftest.blame.machine import GARBAGE, Recorded, TooLong
from difftest.blame.order import blame_order
from difftest.blame.steps import Run, Timeline
from difftest.blame.values import Values
from difftest.check.harness import Harness
from difftest.check.one_input import run_in
from difftest.findings import Blame, RunResult
from difftest.program import Engine, Program
from ir.values import Module

__all__ = ["Backend", "Inquiry", "Recorded", "Run", "TooLong", "Values", "Variant"]


class Variant(NamedTuple):
    """Code that goes through one more phase than the variant before it."""

    program: Program
    phase: str
    summary: str
    """What it means if this is the first to be wrong."""


class Backend(Protocol):
    """What a compiler offers for one function."""

    code: Sequence[Recorded]
    """The function, and then those that it calls."""
    program: Program

    def lone_instructions(self, node: Node) -> Iterable[LoneInstruction]: ...

    def variants(self) -> Iterable[Variant]:
        """The last is the program itself."""


class Inquiry:
    def __init__(
        self, module: Module, backend: Backend, example: RunResult, engine: Engine = None
    ) -> None:
        self._module, self._backend, self._example, self._engine = module, backend, example, engine
        harness = self._harness(backend.program)
        judged = run_in(harness, example.args, example.buffers, example.seed)
        self._calls_out = bool(judged.expected.calls or harness.interpreter.library_calls)
        self._timeline = Timeline(harness, judged, backend.code)

    def _harness(self, program: Program) -> Harness:
        return Harness(self._module, self._backend.code[0].function, program, self._engine)

    def last_run(self) -> Run:
        return self._timeline.run(self._timeline.end)

    def blame(self) -> tuple[Blame | None, Run]:
        """With the run whose values it shows."""
        if self._calls_out:
            why = "the input calls an outside function, which the DAGs cannot be run with"
            return Blame(None, None, why), self.last_run()
        if found := self._timeline.blame():
            return found
        timeline, backend, example = self._timeline, self._backend, self._example
        selections = Selections(
            timeline.setting, backend.program.architecture, backend.lone_instructions
        )
        first, unproven = self.last_run(), None
        for garbage in GARBAGE if first.machine.has_used_garbage else GARBAGE[:1]:
            run = timeline.run(timeline.end, garbage)
            for blame, forced in selections.suspects(run):
                if forced is None or timeline.run(timeline.end, garbage, forced).result.mismatch:
                    return blame, run
                unproven = unproven or (blame, run)
        if misplaced := blame_order(backend.code, first):
            return misplaced, first
        for number, (program, phase, summary) in enumerate(backend.variants()):
            judged = run_in(self._harness(program), example.args, example.buffers, example.seed)
            if judged.wrong.any():
                return unproven if unproven and not number else (Blame(phase, None, summary), first)
        return None, first
