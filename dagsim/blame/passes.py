"""Runs a function before and after each IR pass, and names the rule that changes it."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from dagsim.driver.compiler import Compiler
from dagsim.options import DEFAULT_INPUTS, DEFAULT_VSCALE
from difftest.check.refinement import check_refinement
from difftest.check.report import summarize_run
from difftest.findings import Blame, Verdict
from ir.printer import print_function, quote_name
from ir.values import Function
from ir.walk import reachable

if TYPE_CHECKING:
    from transforms.passes import Pipeline, Step

_INPUTS_IF_UNCHANGED = 256


class Verified(NamedTuple):
    verdict: Verdict
    """Its `reason` says what went wrong, or why nothing could be compared."""
    by: str | None = None
    """The pass that made a mismatch."""
    rule: str | None = None
    """And its rule, if it has rules."""


@dataclass(frozen=True)
class Verifier:
    pipeline: Pipeline
    inputs: int
    seed: int
    vscale: int = DEFAULT_VSCALE

    def __call__(self, function: Function, steps: list[Step]) -> Verified:
        """The first mismatch, or else the verdict that says least."""
        changes = [x for x in steps if print_function(x.before) != print_function(x.after)]
        if not changes:
            few = replace(self, inputs=min(self.inputs, _INPUTS_IF_UNCHANGED))
            return Verified(few._compare(function, function))
        verdicts = []
        for step in changes:
            verdicts.append(self._compare(step.before, step.after))
            if verdicts[-1].verdict == "mismatch":
                return Verified(verdicts[-1], step.by.text, self._guilty_rule(step))
        return Verified(min(verdicts, key=lambda each: (each.compared, each.allows_anything)))

    def _compare(self, before: Function, after: Function) -> Verdict:
        module, inputs = self.pipeline.module, self.inputs
        verdict = check_refinement(
            module, before, after, inputs=inputs, seed=self.seed, vscale=self.vscale
        )
        example = verdict.counterexample
        return replace(verdict, reason=summarize_run(example)) if example else verdict

    def _guilty_rule(self, step: Step) -> str | None:
        """Searches for a rewrite before which the function is right, and after which it is not."""

        def is_wrong_after(last: int) -> bool:
            partial = self.pipeline.step(step.by, step.before, last + 1)
            return self._compare(step.before, partial.after).verdict == "mismatch"

        count = len(step.rules)
        return (
            step.rules[bisect_left(range(count - 1), True, key=is_wrong_after)] if count else None
        )


def blame_passes(compiler: Compiler, function: Function, verdict: Verdict) -> Blame | None:
    """The pass and rule that spoil a function before it reaches the back end, if any do."""
    if (pipeline := compiler.pipeline) is None:
        return None
    verifier = Verifier(pipeline, max(verdict.inputs, DEFAULT_INPUTS), 0)
    for each in reachable(function):
        if isinstance(each, Function) and each.blocks:
            found, by, rule = verifier(each, list(pipeline.steps(pipeline.upgraded(each))))
            if by is not None:
                what = (found.reason or "").partition("\n")[0]
                source = next((x.source for x in pipeline.rules if x.name == rule), None)
                return Blame(by, rule, f"in @{quote_name(each.name)}, {what}", source)
    return None
