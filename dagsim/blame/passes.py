"""Runs a function before and after each IR pass, and names the rule that changes it."""

from __future__ import annotations

from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import unified_diff
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from dagsim.driver.compiler import Compiler
from dagsim.options import DEFAULT_INPUTS, DEFAULT_VSCALE
from difftest.check.refinement import Pair, Reading, check_refinement, run_refinement
from difftest.check.report import summarize_run
from difftest.findings import Blame, NodeValue, RunResult, Verdict
from ir.errors import InputError
from ir.listing import IrListing
from ir.printer import print_function, quote_name
from ir.values import Function
from ir.walk import reachable

if TYPE_CHECKING:
    from transforms.passes import Pipeline, Step

_INPUTS_IF_UNCHANGED = 256
_MOST_LINES = 40


class Verified(NamedTuple):
    verdict: Verdict
    """Its `reason` says what went wrong, or why nothing could be compared."""
    by: str | None = None
    """The pass that made a mismatch."""
    rule: str | None = None
    """And its rule, if it has rules."""
    place: tuple[int, int | None] = (0, None)
    """The number of that pass, and of the rewrite in it."""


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
                rewrite = self._guilty_rewrite(step)
                rule = None if rewrite is None else step.rules[rewrite]
                return Verified(verdicts[-1], step.by.text, rule, (steps.index(step), rewrite))
        return Verified(min(verdicts, key=lambda each: (each.compared, each.allows_anything)))

    def _compare(self, before: Function, after: Function) -> Verdict:
        module, inputs = self.pipeline.module, self.inputs
        verdict = check_refinement(
            module, before, after, inputs=inputs, seed=self.seed, vscale=self.vscale
        )
        example = verdict.counterexample
        return replace(verdict, reason=summarize_run(example)) if example else verdict

    def _guilty_rewrite(self, step: Step) -> int | None:
        """Searches for a rewrite before which the function is right, and after which it is not."""

        def is_wrong_after(last: int) -> bool:
            return self._compare(step.before, self.change(step, last)[1]).verdict == "mismatch"

        count = len(step.rules)
        return bisect_left(range(count - 1), True, key=is_wrong_after) if count else None

    def change(self, step: Step, rewrite: int | None) -> tuple[Function, Function]:
        """The function just before and just after one rewrite, or else the whole pass."""
        if rewrite is None:
            return step.before, step.after
        before, after = (self.pipeline.step(step.by, step.before, rewrite + n) for n in (0, 1))
        return before.after, after.after


def blame_passes(compiler: Compiler, function: Function, verdict: Verdict) -> Blame | None:
    """The pass and rule that spoil a function before it reaches the back end, if any do."""
    if (pipeline := compiler.pipeline) is None:
        return None
    verifier = Verifier(pipeline, max(verdict.inputs, DEFAULT_INPUTS), 0)
    for each in reachable(function):
        if isinstance(each, Function) and each.blocks:
            steps = list(pipeline.steps(pipeline.upgraded(each)))
            found, by, rule, (number, rewrite) = verifier(each, steps)
            if by is not None:
                change = verifier.change(steps[number], rewrite)
                example = verdict.counterexample if each is function else None
                other = "for another input, " + (found.reason or "").partition("\n")[0]
                what = example and _difference(change, example) or other
                source = next((x.source for x in pipeline.rules if x.name == rule), None)
                return Blame(
                    by, rule, f"in @{quote_name(each.name)}, {what}", source, None, _lines(*change)
                )
    return None


def _difference(change: tuple[Function, Function], example: RunResult) -> str | None:
    """What the change does to the input that the verdict shows."""
    with suppress(InputError):
        pair = Pair(*change, Reading(vscale=DEFAULT_VSCALE))
        if found := run_refinement(pair, example.args, example.buffers, example.seed).mismatch:
            return found.reason
    return None


def _lines(before: Function, after: Function) -> tuple[NodeValue, ...]:
    old, new = (IrListing(each).lines for each in (before, after))
    changed = (line for line in islice(unified_diff(old, new, n=0), 2, None) if line[0] != "@")
    return tuple(NodeValue(x[0], x[1:].strip(), (), ()) for x in islice(changed, _MOST_LINES))
