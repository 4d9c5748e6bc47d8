"""`explore_module`: one page that shows all that was done to each function."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from dagsim.api.check import check_module
from dagsim.api.run import run_function
from dagsim.api.trace import traced
from dagsim.blame.backend import Backend
from dagsim.blame.passes import blame_passes
from dagsim.options import DEFAULT_INPUTS, Options
from dagsim.output import Failure, InternalError, Output
from dagsim.render.explorer.page import render_page
from dagsim.render.explorer.study import Study
from dagsim.sources import OwnSource, Source, only_source
from difftest.blame import TooLong
from difftest.check.counterexample import examples
from difftest.check.harness import Harness
from difftest.check.one_input import run_in
from difftest.findings import RunResult, Verdict
from difftest.inputs.generator import InputMaker
from difftest.trace import first_lanes
from ir.errors import InputError
from ir.values import Function, Module


@dataclass(frozen=True)
class Page(Output):
    mismatches: tuple[str, ...]
    """The names of the functions whose code is wrong."""


class _Given(NamedTuple):
    args: Sequence[object]
    buffers: Mapping[str, object]
    inputs: int
    seed: int


def explore_module(
    module: Module,
    options: Options | None = None,
    *,
    args: Iterable[object] = (),
    buffers: Mapping[str, object] | None = None,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
) -> Page:
    """HTML that needs no other file. It shows the values for these arguments, as `run_function`
    takes them. With none, each function is checked, and shown with an input that fails if any does.

    dagsim's own code is shown phase by phase, and another compiler's as a trace.
    """
    source = only_source(module, options or Options(), "explore")
    compiler = source.compiler
    if not (functions := compiler.functions()):
        raise InputError(f"there is nothing to explore: {module.file} defines no function")
    given = _Given([args] if isinstance(args, str) else list(args), buffers or {}, inputs, seed)
    study = _study if isinstance(source, OwnSource) else _study_foreign
    studies = [study(source, function, given) for function in functions]
    return Page(
        render_page(module.file, studies),
        tuple(Failure(each.function.name, each.error) for each in studies if each.error),
        tuple(dict.fromkeys([*compiler.warnings(), *source.warnings()])),
        tuple(each.function.name for each in studies if each.example and each.example.mismatch),
    )


def _study(source: Source, function: Function, given: _Given) -> Study:
    """Compiles with all steps recorded, finds an input, and runs the DAGs on that."""
    found, compiler = Study(function), source.compiler
    try:
        choice = compiler.choice(function)
        found.target = choice.label
        backend = Backend(compiler, function, found.recording)
    except (InputError, InternalError) as error:
        found.error = error
        return found
    found.code = backend.compiled[function].function, choice.target.printer
    found.verdict, example = _try(source, function, given)
    if example is None and found.verdict.verdict in ("pass", "inconclusive"):
        harness = Harness(compiler.module, function, backend.program)
        maker = InputMaker(compiler.module, harness, given.seed)
        _choose(found, backend, examples(harness, maker, given.seed))
    elif example is not None:
        found.example = example
        _choose(found, backend, [example] * (example.skipped is None))
    if found.example is not None and found.example.mismatch is not None:
        found.verdict = replace(found.verdict, verdict="mismatch", counterexample=found.example)
        found.blame, found.run = backend.blame(found.example)
        found.blame = blame_passes(compiler, function, found.verdict) or found.blame
    if found.example is not None and found.recording.source is not None:
        harness = Harness(compiler.module, found.recording.source, backend.program)
        if harness.interpreter.outside_calls or harness.interpreter.library_calls:
            found.interpreted = first_lanes(harness, found.example)
    return found


def _study_foreign(source: Source, function: Function, given: _Given) -> Study:
    found, module = Study(function, target=source.label(function)), source.compiler.module
    try:
        program = source.program(function)
    except InputError as error:
        found.error = error
        return found
    found.verdict, found.example = _try(source, function, given)
    if found.verdict.verdict in ("unsupported", "error"):
        kind = InternalError if found.verdict.verdict == "error" else InputError
        found.error = kind(found.verdict.reason or "")
        return found
    try:
        if found.example is None:
            harness = Harness(module, function, program, source.options.engine)
            maker = InputMaker(module, harness, given.seed)
            candidates = examples(harness, maker, given.seed)
            found.example = max(candidates, key=partial(_blocks_reached, harness), default=None)
        if (example := found.example) is None:
            raise InputError("no input was found that the IR is defined for; give one with --arg")
        if example.mismatch is not None:
            found.verdict = replace(found.verdict, verdict="mismatch", counterexample=example)
            found.blame = blame_passes(source.compiler, function, found.verdict)
        found.trace = traced(source, function, example.args, example.buffers, example.seed)
    except InputError as error:
        found.error = error
    return found


def _blocks_reached(harness: Harness, example: RunResult) -> int:
    taken = run_in(harness, example.args, example.buffers, example.seed).expected.trace.edges[0]
    return len({to for to, count in zip(harness.interpreter.destinations, taken) if count})


def _try(source: Source, function: Function, given: _Given) -> tuple[Verdict, RunResult | None]:
    module, (args, buffers, inputs, seed) = source.compiler.module, given
    if args or buffers:
        run = run_function(module, args, source.options, buffers=buffers, seed=seed)
        label = source.label(function)
        verdict = Verdict(function.name, label, "inconclusive" if run.skipped else "pass", 1)
        return replace(verdict, reason=run.skipped), run
    options = replace(source.options, functions=(function.name,))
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
