"""A function before and after a pass, set up to run on the same inputs at the same addresses."""

from __future__ import annotations

import sys
from dataclasses import replace

import numpy as np

from bv.arrays import spread
from difftest.check.refinement.judged import JudgedPair
from difftest.check.refinement.reading import Reading, readable
from difftest.inputs.batch import Inputs
from difftest.inputs.notation import spelled_out
from difftest.inputs.usage import Usage
from ir.errors import UnsupportedError
from ir.interpreter import Interpreter, Lanes, Status
from ir.interpreter.progress import Limits
from ir.values import Function
from transforms.editing import copy_function, instructions

_SPOILED_INPUTS = 0.25
_REORDERING = frozenset({"reassoc", "contract", "arcp", "afn"})


class Pair:
    def __init__(self, before: Function, after: Function, reading: Reading | None = None) -> None:
        before, after = (readable(each, reading or Reading()) for each in (before, after))
        _require_same_type(before, after)
        self.function, self.interpreter, self.usage = before, Interpreter(before), Usage(before)
        self.variables = self.interpreter.initial_regions()
        # Arithmetic as it is written is one of the things that these flags allow.
        as_written = copy_function(after)
        for each in instructions(as_written):
            each.flags -= _REORDERING
        self._after = Interpreter(as_written, self.interpreter.addresses)

    def world(self, seed: int) -> None:
        """An input that calls an outside function is skipped."""

    def run(
        self,
        inputs: Inputs,
        seed: int,
        limits: Limits,
        *,
        watches: bool = False,
        run_all: bool = False,
    ) -> JudgedPair:
        """With `run_all` the inputs are the user's, and stay as they are."""
        rng = np.random.default_rng(seed)
        inputs = inputs if run_all else self.spoiled(inputs, rng)
        old = inputs.interpret(self.interpreter, limits, watches=watches)
        rows = ((old.status == Status.FINISHED) | run_all).nonzero()[0]
        if len(rows) == 0:
            return JudgedPair(self.function, inputs, seed, old, rows, None)
        chosen = inputs if len(rows) == inputs.count else inputs.take(rows)
        steps = 2 * max(int(old.steps.max()), min(limits.steps, 1024)) + 64
        new = chosen.interpret(self._after, Limits(steps, sys.maxsize), rng)
        return JudgedPair(self.function, inputs, seed, old, rows, new)

    def spoiled(self, inputs: Inputs, rng: np.random.Generator) -> Inputs:
        """In some inputs, some lanes of the arguments that allow it become poison or undef."""
        rows = rng.random((inputs.count, 1)) < _SPOILED_INPUTS
        share = 1 / max(2, len(inputs.arguments))

        def spoil(leaf: Lanes) -> Lanes:
            lanes = rows & (rng.random(rows.shape) < share)
            lanes = lanes & (rng.random(leaf.bits.shape) < max(1 / leaf.count, 0.3))
            is_poison = rng.random(rows.shape) < 0.5
            undef = spread(lanes & ~is_poison, leaf.width)
            return Lanes.of(leaf.width, leaf.bits, lanes & is_poison, undef)

        arguments = tuple(
            parts if "noundef" in parameter.attributes else tuple(map(spoil, parts))
            for parameter, parts in zip(self.function.arguments, inputs.arguments)
        )
        return replace(inputs, arguments=arguments)


def _require_same_type(before: Function, after: Function) -> None:
    old, new = (
        [spelled_out(x) for x in (each.signature.result, *each.signature.parameters)]
        for each in (before, after)
    )
    if old != new:
        raise UnsupportedError(
            f"its type was {before.signature}, and is now {after.signature}", after.location
        )
