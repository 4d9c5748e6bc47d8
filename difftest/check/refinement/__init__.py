"""Checks that a function after a pass does nothing that it could not do before.

Before, it is run for all that IR allows. After, each open choice is made at random.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain

from difftest.check.batches import batches
from difftest.check.counterexample import counterexample
from difftest.check.coverage import Coverage
from difftest.check.one_input import run_in
from difftest.check.proof import Attempt, Effort
from difftest.check.refinement.pair import Pair
from difftest.check.refinement.reading import Reading
from difftest.check.tally import Tally
from difftest.findings import RunResult, Verdict
from ir.errors import InputError
from ir.printer import print_module
from ir.values import Function, Module, Variable
from ir.walk import reachable

__all__ = ["Pair", "Reading", "check_refinement", "run_refinement"]

_INPUTS_IF_UNCHANGED = 256


def check_refinement(
    module: Module,
    before: Function,
    after: Function,
    *,
    inputs: int,
    seed: int,
    vscale: int,
    reading: Reading | None = None,
    effort: Effort | None = None,
    guides: bool = True,
) -> Verdict:
    """`module` is that of `before`. Globals and callees are matched by name."""
    reading = replace(reading or Reading(), vscale=vscale)
    if not _is_unchanged(before, after):
        return _tested(module, before, after, reading, inputs, seed, effort, guides)
    inputs = min(inputs, _INPUTS_IF_UNCHANGED if guides else 1)
    verdict = _tested(module, before, after, reading, inputs, seed, None, guides)
    is_proved = effort is not None and verdict.verdict == "pass"
    return replace(verdict, unreached=(), is_unchanged=True, proved=is_proved)


def _is_unchanged(before: Function, after: Function) -> bool:
    return (text := _text(before)) is not None and text == _text(after)


def _text(function: Function) -> str | None:
    """With all that it uses, but for what opt adds to any file that it reads."""
    module = Module("")
    for each in reachable(function):
        if isinstance(each, Variable):
            module.variables[each.name] = each
        elif isinstance(each, Function) and not each.name.startswith("llvm."):
            if each.error is not None or each.spelling and each.spelling.obstacle:
                return None
            attributes = {x: y for x, y in each.attributes.items() if not x.startswith("target-")}
            name = "" if each is function else each.name
            module.functions[name] = replace(each, name=name, attributes=attributes)
    return print_module(module)


def _tested(
    module: Module,
    before: Function,
    after: Function,
    reading: Reading,
    inputs: int,
    seed: int,
    effort: Effort | None,
    guides: bool,
) -> Verdict:
    try:
        pair = Pair(before, after, reading)
        tally = Tally(before.name, "", Coverage(pair.interpreter, None))
        proof, tested = (
            Attempt(pair.claim, effort),
            batches(module, pair, tally, inputs, seed, guides),
        )
        for judged in chain(tested, proof.batches(pair, tally, seed)):
            if judged.wrong.any():
                return replace(
                    tally.verdict(),
                    verdict="mismatch",
                    reason=None,
                    counterexample=counterexample(pair, judged),
                    unreached=(),
                    allows_anything=False,
                    by_solver=proof.has_begun,
                )
    except InputError as error:
        return Verdict(before.name, "", "unsupported", reason=error.message)
    if pair.doubt is None:
        verdict = tally.verdict()
        new = (f"{each} in the new function" for each in pair.new_coverage.unreached_blocks())
        unreached = (*verdict.unreached, *new) if verdict.verdict == "pass" else ()
        return proof.noted(replace(verdict, unreached=unreached))
    reason = f"the two differ, but that may rest on {pair.doubt}"
    return replace(tally.verdict(), verdict="inconclusive", reason=reason, allows_anything=False)


def run_refinement(
    pair: Pair, args: Sequence[str], buffers: Mapping[str, bytes], seed: int = 0
) -> RunResult:
    """Judges one input, which is written as for `dagsim run`."""
    if seed < 0:
        raise InputError("the seed must not be negative")
    return run_in(pair, args, buffers, seed).describe(0)
