"""Running IR passes, and verifying what they did."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from dagsim.api.check import DEFAULT_INPUTS
from dagsim.driver.compiler import Compiler, Failure, InternalError, Output, chosen_functions
from dagsim.driver.passes import pipeline_for
from dagsim.options import Options
from dagsim.targets import check_names
from ir.errors import InputError, UnsupportedError
from ir.layout import require_layout
from ir.printer import print_function, quote_name
from ir.values import Function, Module
from ir.walk import reachable

if TYPE_CHECKING:
    from difftest.findings import Blame, Verdict
    from transforms.passes import Pipeline, Step

DEFAULT_VSCALE = 2
_INPUTS_IF_UNCHANGED = 256


class Verified(NamedTuple):
    verdict: Verdict
    """Its `reason` says what went wrong, or why nothing could be compared."""
    by: str | None = None
    """The pass that made a mismatch."""
    rule: str | None = None
    """And its rule, if it has rules."""


@dataclass(frozen=True)
class Optimized(Output):
    remarks: tuple[str, ...] = ()
    """Such as why a loop was not vectorised."""
    verified: tuple[Verified, ...] = ()


def optimize_module(
    module: Module,
    options: Options | None = None,
    *,
    verify: bool = False,
    inputs: int = DEFAULT_INPUTS,
    seed: int = 0,
    vscale: int = DEFAULT_VSCALE,
    jobs: int = 1,
) -> Optimized:
    """The whole file again, after `options.passes`. The module itself is not changed."""
    from ir.reprinter import reprint_module

    if min(inputs, vscale, jobs) < 1 or seed < 0:
        raise InputError("inputs, vscale and jobs must be at least 1, and the seed at least 0")
    options = options or Options()
    check_names(options.target, module)
    pipeline, chosen = pipeline_for(module, options), set(chosen_functions(module, options))
    if verify and all(each.name == "verify" for each in pipeline.passes):
        raise InputError("there is nothing to verify without a pass; name some with --passes")
    if verify and not chosen:
        raise InputError(f"there is nothing to verify: {module.file} defines no function")
    histories: list[tuple[Function, list[Step]]] = []
    obstacles: dict[Function, str] = {}
    failures, warnings, remarks = list[Failure](), list[str](), list[str]()
    if any(each.name == "loop-vectorize" for each in pipeline.passes):
        warnings += Compiler(module, options).warnings()
    for function in (each for each in module.functions.values() if each.is_definition):
        name, steps = f"@{quote_name(function.name)}", []
        try:
            if obstacle := _obstacle(module, function):
                obstacles[function] = obstacle
                warnings += [f"{name} is left as it is: {obstacle}"] * (function in chosen)
            else:
                result = pipeline.upgraded(function)
                steps = list(pipeline.steps(result)) if function in chosen else []
                pipeline.module.functions[function.name] = steps[-1].after if steps else result
        except InputError as error:
            failures.append(Failure(function.name, error))
            continue
        except Exception as error:
            failures.append(Failure(function.name, InternalError.of(error)))
            continue
        if function in chosen and pipeline.passes and "optnone" in function.attributes:
            remarks.append(f"{name} is left as it is, because it is optnone")
        remarks += (f"{name}: {remark}" for step in steps for remark in step.remarks)
        histories += [(function, steps)] * (verify and function in chosen)
    text, verified = reprint_module(pipeline.module), list[Verified]()
    if histories:
        from dagsim.parallel.processes import in_order
        from difftest.findings import Verdict

        verifier, count = Verifier(pipeline, inputs, seed, vscale), len(histories)

        def judge(number: int) -> Verified:
            function, steps = histories[number]
            if reason := obstacles.get(function):
                return Verified(Verdict(function.name, "", "unsupported", reason=reason))
            return verifier(function, steps)

        verified += in_order(judge, range(count), min(jobs, count))
    return Optimized(text, tuple(failures), tuple(warnings), tuple(remarks), tuple(verified))


def blame_passes(compiler: Compiler, function: Function, verdict: Verdict) -> Blame | None:
    """The pass and rule that spoil a function before it reaches the back end, if any do."""
    from difftest.findings import Blame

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


def _obstacle(module: Module, function: Function) -> str | None:
    """Why a function that is valid cannot be rewritten."""
    try:
        if function.error is not None:
            raise function.error
        require_layout(function, module.data_layout)
    except UnsupportedError as error:
        return error.message
    obstacle = function.spelling and function.spelling.obstacle
    return f"passes would lose what it says with {obstacle}" if obstacle else None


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
        from difftest.check.refinement import check_refinement

        module, inputs = self.pipeline.module, self.inputs
        return check_refinement(
            module, before, after, inputs=inputs, seed=self.seed, vscale=self.vscale
        )

    def _guilty_rule(self, step: Step) -> str | None:
        """Searches for a rewrite before which the function is right, and after which it is not."""

        def is_wrong_after(last: int) -> bool:
            partial = self.pipeline.step(step.by, step.before, last + 1)
            return self._compare(step.before, partial.after).verdict == "mismatch"

        count = len(step.rules)
        return (
            step.rules[bisect_left(range(count - 1), True, key=is_wrong_after)] if count else None
        )
