"""Fires rules on a module's functions, and enters what they do in a ledger of proofs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from dag.rules import Rewrite
from dagsim.driver.compiler import Compiler
from dagsim.driver.passes import pipeline_for
from dagsim.options import DEFAULT_VSCALE, Options
from dagsim.output import InternalError
from difftest.check.proof import Effort
from difftest.check.refinement import check_refinement
from difftest.check.report import summarize_run
from difftest.prove.rules.ledger import KNOWN_BITS, Ledger
from difftest.prove.rules.legalization import STEPS, legalizations
from difftest.prove.rules.record import Case
from ir.errors import InputError
from ir.printer import print_function
from ir.values import Function, Module
from isel.recording import Recording

_INPUTS = 64
"""Tried before each proof about IR."""


class Compiling:
    """For one target."""

    def __init__(
        self, module: Module, options: Options, names: Sequence[str], ledger: Ledger
    ) -> None:
        self._names, self._ledger, self._fired = set(names), ledger, list[Rewrite]()
        self._compiler = Compiler(module, options, self._fired.append)

    def prove(self, function: Function) -> InputError | InternalError | None:
        """A wrong rule may make the compiler fail, so what was done until then counts."""
        compiler, names, failure = self._compiler, self._names, None
        recording = Recording() if names & {*STEPS, KNOWN_BITS} else None
        self._fired.clear()
        try:
            compiler.compile(function, recording)
        except InputError as error:
            return error
        except InternalError as error:
            failure = error
        case = partial(Case, compiler.module.file, function.name, compiler.choice(function).label)
        blocks = recording.blocks if recording else []
        if KNOWN_BITS in names:
            self._ledger.add_analyses((node for each in blocks for node in each.origins), case)
        for rewrite in (*self._fired, *(x for each in blocks for x in legalizations(each))):
            if rewrite.rule.name in names:
                self._ledger.add_rewrite(rewrite, case)
        return failure


class Combining:
    """A rewrite of IR can rest on anything in its function, so the whole of that is compared."""

    def __init__(
        self, module: Module, options: Options, names: Sequence[str], ledger: Ledger, effort: Effort
    ) -> None:
        self._names, self._ledger, self._effort = set(names), ledger, effort
        self._pipeline = pipeline_for(module, replace(options, passes="instcombine"))

    def prove(self, function: Function) -> InputError | InternalError | None:
        if function.error is not None:
            return function.error
        pipeline = self._pipeline
        try:
            for step in pipeline.steps(pipeline.upgraded(function)):
                for count, name in enumerate(step.rules):
                    if name in self._names:
                        sides = (pipeline.step(step.by, step.before, count + x) for x in (0, 1))
                        self._compare(name, *(each.after for each in sides))
        except InputError as error:
            return error
        except AssertionError as error:
            return InternalError.of(error)
        return None

    def _compare(self, rule: str, before: Function, after: Function) -> None:
        module, type_ = self._pipeline.module, str(before.signature.result)
        verdict = check_refinement(
            module,
            before,
            after,
            inputs=_INPUTS,
            seed=0,
            vscale=DEFAULT_VSCALE,
            effort=self._effort,
        )
        reason = None if verdict.proved else verdict.unproved or verdict.reason or verdict.verdict
        shown = None
        if (run := verdict.counterexample) is not None:
            texts = (print_function(each).rstrip() for each in (before, after))
            shown = "\nbecomes\n".join(texts) + f"\n{summarize_run(run)}"
        case = Case(module.file, before.name, "", type_)
        self._ledger.of(rule).note(case, type_, reason, shown)
