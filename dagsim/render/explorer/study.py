"""Compiles a function with all steps recorded, finds an input for it, and runs its DAGs on that."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from dagsim.api.check import check_module, run_function
from dagsim.api.optimize import blame_passes
from dagsim.blame.backend import Backend
from dagsim.driver.compiler import Compiler, InternalError
from difftest.blame import Run, TooLong
from difftest.check.counterexample import examples
from difftest.check.harness import Harness
from difftest.findings import Blame, RunResult, Verdict
from difftest.inputs.generator import InputMaker
from ir.errors import InputError
from ir.values import Function
from isel.asm.assembly import Printer
from isel.mir import machine
from isel.recording import Recording


class Given(NamedTuple):
    args: Sequence[object]
    buffers: Mapping[str, object]
    inputs: int
    seed: int


@dataclass
class Study:
    """It is filled in as far as the function allows."""

    function: Function
    recording: Recording = field(default_factory=Recording)
    target: str = ""
    error: InputError | InternalError | None = None
    code: tuple[machine.Function, Printer] | None = None
    verdict: Verdict | None = None
    example: RunResult | None = None
    blame: Blame | None = None
    run: Run | None = None


def study(compiler: Compiler, function: Function, given: Given) -> Study:
    found = Study(function)
    try:
        choice = compiler.choice(function)
        found.target = choice.label
        backend = Backend(compiler, function, found.recording)
    except (InputError, InternalError) as error:
        found.error = error
        return found
    found.code = backend.compiled[function].function, choice.target.printer
    found.verdict, example = _try(compiler, function, given)
    if example is None and found.verdict.verdict in ("pass", "inconclusive"):
        harness = Harness(compiler.module, function, backend.program)
        maker = InputMaker(compiler.module, harness, given.seed)
        _choose(found, backend, examples(harness, maker, given.seed))
    elif example is not None:
        found.example = example
        _choose(found, backend, [example] * (example.skipped is None))
    if found.example is not None and found.example.mismatch is not None:
        found.verdict = replace(found.verdict, verdict="mismatch")
        found.blame, found.run = backend.blame(found.example)
        found.blame = blame_passes(compiler, function, found.verdict) or found.blame
    return found


def _try(compiler: Compiler, function: Function, given: Given) -> tuple[Verdict, RunResult | None]:
    module, (args, buffers, inputs, seed) = compiler.module, given
    if args or buffers:
        run = run_function(module, args, compiler.options, buffers=buffers, seed=seed)
        label = compiler.choice(function).label
        verdict = Verdict(function.name, label, "inconclusive" if run.skipped else "pass", 1)
        return replace(verdict, reason=run.skipped), run
    options = replace(compiler.options, functions=(function.name,))
    [checked] = check_module(module, options, inputs=inputs, seed=seed, blame=False)
    return checked.verdict, checked.verdict.counterexample


def _choose(found: Study, backend: Backend, candidates: Iterable[RunResult]) -> None:
    """Takes the input that reaches the most nodes, or else one that is wrong."""
    most, blocks = 0, found.recording.blocks
    for candidate in candidates:
        if candidate.mismatch is not None:
            found.example = candidate
            return
        try:
            run = backend.inquiry(candidate).last_run()
        except TooLong:
            return
        reached = [len(block.origins) for block in blocks if run.visits(block)]
        if sum(reached) > most:
            most, found.example, found.run = sum(reached), candidate, run
        if len(reached) == len(blocks):
            return
