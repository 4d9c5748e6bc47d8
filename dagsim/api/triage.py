"""`triage_function`: from a function that llc or opt gets wrong to a bug report."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from dagsim.api.reduce import one_source
from dagsim.api.suspects import Suspect
from dagsim.api.trace import trace_function
from dagsim.driver.compiler import chosen_functions
from dagsim.options import DEFAULT_INPUTS, Options
from difftest.findings import Verdict
from difftest.llvm.command import split
from difftest.reduce import reduce_function
from difftest.trace.text import format_trace
from difftest.triage import passes
from difftest.triage.invocation import Invocation, Version, versions_of
from difftest.triage.lit_test import lit_test
from difftest.triage.report import Triage
from ir.errors import InputError
from ir.parser import parse_module
from ir.printer import print_module
from ir.values import Function, Module

_STEPS = ("checking", "reducing", "finding the pass", "writing the test")
_FEW_INPUTS, _SEEDS = (32, 256), 3
_PIPELINE = re.compile(r"--?(O[0-3sz]|p(asses)?(=.*)?)")


class _Case(NamedTuple):
    """A function that goes wrong, and how each version fares with it."""

    suspect: Suspect
    verdict: Verdict
    tried: dict[int, tuple[Version, Verdict]]


def triage_function(
    module: Module,
    options: Options,
    *,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    progress: Callable[[str, float], None] = lambda step, share: None,
) -> Triage:
    """Takes the first function that `options.llc` or `options.opt` gets wrong, or crashes on."""
    if options.code_files or not (options.llcs or options.opts):
        raise InputError("triage needs an llc or an opt; for dagsim's own code, use reduce")
    if options.llcs and options.passes:
        raise InputError("--passes cannot be in a report for llc; run 'dagsim opt' first")
    if inputs < 1 or seed < 0:
        raise InputError("there must be at least one input, and the seed must not be negative")
    steps = iter(_STEPS)

    def advance() -> None:
        progress(step := next(steps), _STEPS.index(step) / len(_STEPS))

    advance()
    whole = _first_failure(module, one_source(module, options, "triage"), inputs, seed)
    advance()
    case = _reduced(whole)
    advance()
    run, version = case.suspect.invocation()
    guilt = _guilt(case, run, version)
    advance()
    found = Triage(case.verdict, run, run.release(), "", case.tried, guilt, _test(case, guilt))
    if case.verdict.counterexample is None:
        return replace(found, output=case.verdict.reason or "")
    if run.tool == "llc":
        found = _with_trace(_with_driver(found, case.suspect), case.suspect)
    return replace(found, output=found.run.code())


def versions_and_pass(
    suspect: Suspect, verdict: Verdict
) -> tuple[dict[int, tuple[Version, Verdict]], passes.Guilt]:
    """How each version fares with a function that goes wrong, and which pass is guilty."""
    case = _case(suspect, verdict)
    return case.tried, _guilt(case, *suspect.invocation())


def _goes_wrong(verdict: Verdict) -> bool:
    return verdict.verdict == "mismatch" or (verdict.verdict == "error" and verdict.is_foreign)


def _case(suspect: Suspect, verdict: Verdict) -> _Case:
    tried = {}
    for major, version in versions_of(suspect.tool, suspect.command).items():
        is_own = split(version.command) == split(suspect.command)
        other = suspect.using(version.command)
        tried[major] = version, verdict if is_own else other.judge(verdict.counterexample)
    return _Case(suspect, verdict, tried)


def _first_failure(module: Module, options: Options, inputs: int, seed: int) -> _Case:
    """A wrong result comes before a crash."""
    found: list[tuple[Suspect, Verdict]] = []
    for function in chosen_functions(module, options):
        suspect = Suspect(module, replace(options, functions=(function.name,)), inputs, seed)
        verdict = suspect.judge()
        found.append((replace(suspect, proves=verdict.by_solver), verdict))
        if verdict.verdict == "mismatch":
            return _case(*found[-1])
    for suspect, verdict in found:
        if _goes_wrong(verdict):
            return _case(suspect, verdict)
    notes = [f"; @{each.function}: {each.reason}" for _, each in found if each.reason][:3]
    if len(found) == 1:
        others = _case(*found[0]).tried.values()
        wrong = [shlex.join(version.program) for version, x in others if x.verdict == "mismatch"]
        notes += [f"; but there is one with {', '.join(wrong)}"] * bool(wrong)
    raise InputError("there is nothing to triage: no mismatch was found" + "".join(notes))


def _hasty(suspect: Suspect) -> Suspect:
    """With as few inputs as show the fault time after time, since most candidates pass."""
    for few in (replace(suspect, inputs=x) for x in _FEW_INPUTS if x < suspect.inputs):
        if all(_goes_wrong(replace(few, seed=few.seed + n).judge()) for n in range(_SEEDS)):
            return few
    return suspect


def _reduced(whole: _Case) -> _Case:
    """A smaller function may show another fault, so each version must fare with it as before."""
    suspect = whole.suspect
    settled = [(v, x.verdict) for v, x in whole.tried.values() if x.verdict in ("pass", "mismatch")]
    hasty = _hasty(suspect)
    rejected = Verdict(suspect.function.name, "", "inconclusive")
    known: dict[str, Verdict] = {}

    def check(module: Module, function: Function, is_strict: bool) -> Verdict:
        smaller, text = replace(hasty, module=module), print_module(module)
        if text not in known:
            known[text] = smaller.judge()
        verdict = known[text]
        for version, wanted in settled if is_strict and _goes_wrong(verdict) else ():
            if smaller.using(version.command).judge(verdict.counterexample).verdict != wanted:
                return rejected
        return verdict

    for is_strict in (False, True):
        checker = partial(check, is_strict=is_strict)
        found = reduce_function(suspect.module, suspect.function, whole.verdict, checker)
        case = _case(replace(suspect, module=found.module), found.verdict)
        if set(settled) <= {(version, each.verdict) for version, each in case.tried.values()}:
            break
    return case


def _guilt(case: _Case, run: Invocation, version: int) -> passes.Guilt:
    suspect, example = case.suspect, case.verdict.counterexample
    if example is None:
        return passes.guilty_of_crash(run)
    is_wrong = partial(suspect.is_wrong, example=example, version=version)
    if run.tool == "opt":
        return passes.guilty_in_opt(run, is_wrong)

    def fails(*flags: str) -> bool | None:
        verdict = suspect.with_flags(*flags).judge(example).verdict
        return {"mismatch": True, "pass": False}.get(verdict)

    return passes.guilty_in_llc(run, is_wrong, fails)


def _test(case: _Case, guilt: passes.Guilt) -> str:
    case = _one_pass(case, guilt) or case
    right = {major: version for major, (version, x) in case.tried.items() if x.verdict == "pass"}
    run, _ = case.suspect.invocation()
    return lit_test(run, case.verdict.function, right, case.verdict.counterexample is None)


def _one_pass(case: _Case, guilt: passes.Guilt) -> _Case | None:
    """The guilty pass alone, on what the rest of the pipeline gave it, if that goes wrong too."""
    suspect = case.suspect
    if guilt.before is None or f"-passes={guilt.name}" in suspect.invocation()[0].flags:
        return None
    words = split(suspect.command)
    kept = [
        word
        for before, word in zip(["", *words], words)
        if not _PIPELINE.fullmatch(word) and before.lstrip("-") not in ("p", "passes")
    ]
    options = replace(suspect.options, opt=shlex.join(kept), passes=guilt.name)
    alone = replace(suspect, module=parse_module(guilt.before, "<dump>"), options=options)
    verdict = alone.judge()
    return _reduced(_case(alone, verdict)) if verdict.verdict == "mismatch" else None


def _with_trace(found: Triage, suspect: Suspect) -> Triage:
    example = found.verdict.counterexample
    assert example is not None
    try:
        trace = trace_function(
            suspect.module,
            example.args,
            suspect.options,
            buffers=example.buffers,
            seed=example.seed,
        )
    except InputError as error:
        return replace(found, trace=f"There is no trace: {error.message}.")
    return replace(found, trace=format_trace(trace, only_what_fed=True))


def _with_driver(found: Triage, suspect: Suspect) -> Triage:
    """The first that is seen to show the fault, or else the plainest."""
    assert found.verdict.counterexample is not None
    tried = list[Triage]()
    try:
        for driver, run, example in suspect.drivers(found.verdict.counterexample):
            verdict = replace(found.verdict, counterexample=example)
            tried.append(replace(found, verdict=verdict, run=run, driver=driver))
            if driver.output is not None:
                return tried[-1]
    except InputError as error:
        tried.append(replace(found, note=f"There is no C driver: {error.message}."))
    return tried[0]
