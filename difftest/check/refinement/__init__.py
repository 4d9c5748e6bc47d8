"""Checks that a function after a pass does nothing that it could not do before.

Before, it is run for all that IR allows. After, each open choice is made at random.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from difftest.check.batches import batches
from difftest.check.counterexample import counterexample
from difftest.check.coverage import Coverage
from difftest.check.one_input import run_in
from difftest.check.refinement.pair import Pair
from difftest.check.refinement.reading import Reading
from difftest.check.tally import Tally
from difftest.findings import RunResult, Verdict
from ir.errors import InputError
from ir.values import Function, Module

__all__ = ["Pair", "Reading", "check_refinement", "run_refinement"]


def check_refinement(
    module: Module,
    before: Function,
    after: Function,
    *,
    inputs: int,
    seed: int,
    vscale: int,
    reading: Reading | None = None,
) -> Verdict:
    """`module` is that of `before`. Globals and callees are matched by name."""
    try:
        pair = Pair(before, after, replace(reading or Reading(), vscale=vscale))
        tally = Tally(before.name, "", Coverage(pair.interpreter, None))
        for judged in batches(module, pair, tally, inputs, seed):
            if judged.wrong.any():
                return replace(
                    tally.verdict(),
                    verdict="mismatch",
                    reason=None,
                    counterexample=counterexample(pair, judged),
                    unreached=(),
                    allows_anything=False,
                )
    except InputError as error:
        return Verdict(before.name, "", "unsupported", reason=error.message)
    return tally.verdict()


def run_refinement(
    pair: Pair, args: Sequence[str], buffers: Mapping[str, bytes], seed: int = 0
) -> RunResult:
    """Judges one input, which is written as for `dagsim run`."""
    if seed < 0:
        raise InputError("the seed must not be negative")
    return run_in(pair, args, buffers, seed).describe(0)
