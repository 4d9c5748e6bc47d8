"""Finds the cause of a reduced finding: its pass, its versions, and the instructions at fault."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from dagsim.api.hunting.setups import where
from dagsim.api.reduce import Checker
from dagsim.api.suspects import Suspect
from dagsim.api.triage import versions_and_pass
from dagsim.blame.verdict import with_blame
from dagsim.sources import only_source
from dagsim.sources.rewrites import only_rewrite
from difftest.fuzz.causes import Cause, operations, telling
from difftest.fuzz.traces import mnemonics, operation
from difftest.reduce import Reduced, symptom_of
from difftest.reduce.tidy import instructions
from ir.errors import InputError


def cause_of(reduced: Reduced, checker: Checker) -> Cause:
    verdict, module = reduced.verdict, reduced.module
    options = replace(checker.options, functions=(verdict.function,))
    cause = Cause(where(checker.options), symptom_of(verdict))
    if verdict.counterexample is None:
        return cause
    cause = cause._replace(operations=operations(reduced.function))
    suspect = Suspect(module, options, checker.inputs, checker.seed, checker.proves, checker.guides)
    if not (options.llcs or options.opts):
        blame = with_blame(verdict, only_source(module, options, "fuzz"), suspect.function).blame
        return cause._replace(guilty=(blame and blame.rule) or "")
    with suppress(InputError):  # What is known by then must do.
        tried, guilt = versions_and_pass(suspect, verdict)
        wrong, right = (
            tuple(major for major, (_, x) in tried.items() if x.verdict == wanted)
            for wanted in ("mismatch", "pass")
        )
        cause = cause._replace(guilty=guilt.name or "", wrong_in=wrong, right_in=right)
        names = _output(suspect)
        if options.opts:
            given = telling(map(operation, instructions(suspect.function)))
            names = names - given or given - names or names
        elif right:
            names = names - _output(suspect.using(tried[right[-1]][0].command)) or names
        cause = cause._replace(instructions=tuple(sorted(names)))
    return cause


def _output(suspect: Suspect) -> set[str]:
    if suspect.tool == "llc":
        source = only_source(suspect.module, suspect.options, "fuzz")
        return telling(mnemonics(source.program(suspect.function)))
    after = only_rewrite(suspect.module, suspect.options, None, "fuzz").after
    return (
        set() if isinstance(after, Exception) else telling(map(operation, instructions(after[1])))
    )
