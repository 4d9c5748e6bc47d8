"""Deals out a check's inputs in batches, and adds up what came of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol

import numpy as np

from difftest.findings import Verdict
from difftest.generate import MOST_STEPS, InputMaker, against_guards
from difftest.inputs import Inputs
from difftest.survey import Survey
from difftest.trial import Trial, describe_stop
from ir.interpreter import Interpreter, Status
from ir.interpreter.bits import Array
from ir.types import element_of, lane_count, leaves
from ir.values import Function, Value

_FIRST_BATCH, _LARGEST_BATCH = 1024, 16384
_BATCH_BYTES = 160 << 20
_COPIES_OF_A_BUFFER = 16
_TEMPORARIES = 48
_STEPS_PER_INPUT = 5
_KINDS_OF_BATCH = 4


class Runner(Protocol):
    """Compares a function with something that should do the same."""

    function: Function
    interpreter: Interpreter
    survey: Survey

    def run(self, inputs: Inputs, seed: int, step_limit: int) -> Trial: ...


def trials(runner: Runner, maker: InputMaker, total: int, seed: int) -> Iterator[Trial]:
    """A batch lasts as long as its slowest input, so very long loops get fewer inputs."""
    steps_left, batches = max(MOST_STEPS, _STEPS_PER_INPUT * total), count(1)
    for trial in _rounds(runner, maker, total, seed):
        steps_left -= int(trial.expected.steps.max())
        yield trial
        if next(batches) >= _KINDS_OF_BATCH and steps_left < 0:
            return
        del trial


def _rounds(runner: Runner, maker: InputMaker, total: int, seed: int) -> Iterator[Trial]:
    """Rounds of fresh inputs. With buffers, each is followed by smaller batches that move them."""
    seeds, left = count(seed), total
    largest = max(1, min(_LARGEST_BATCH, _BATCH_BYTES // _bytes_per_input(runner, maker)))
    size = min(_FIRST_BATCH, largest, -(-total // 4) if maker.has_buffers else total)
    for number in count():
        trial = runner.run(maker.make(min(size, left)), next(seeds), maker.step_limit)
        maker.sampler.learn(_scores(trial, runner.survey.has_loops))
        left -= trial.inputs.count
        yield trial
        if maker.has_buffers and number % 2 == 0:
            for at_end, share in ((True, 2), (False, 4)):
                rows = trial.rows[: min(left, -(-size // share))]
                if len(rows):
                    moved = against_guards(trial.inputs.take(rows), trial.touched(rows), at_end)
                    left -= moved.count
                    yield runner.run(moved, next(seeds), maker.step_limit)
            if maker.may_overlap and left:
                overlapping = maker.make(min(left, -(-size * 3 // 4)), overlap=True)
                left -= overlapping.count
                yield runner.run(overlapping, next(seeds), maker.step_limit)
        if left == 0 or (number and (trial.expected.status == Status.STEP_LIMIT).all()):
            return
        del trial
        size = min(4 * size, largest)


def _bytes_per_input(runner: Runner, maker: InputMaker) -> int:
    """A generous guess, which takes every value to be alive at once."""
    values: list[Value] = [*runner.function.arguments * 4, *runner.survey.instructions]
    sizes = [
        lane_count(leaf) * (bits // 8 + (64 if bits > 64 else 1))
        for value in values
        for _, leaf in leaves(value.type)
        for bits in [element_of(leaf).bits]
    ]
    memory = _COPIES_OF_A_BUFFER * maker.buffer_bytes + runner.interpreter.bytes_per_input
    return 1024 + 2 * sum(sizes) + _TEMPORARIES * max(sizes, default=0) + memory


def _scores(trial: Trial, has_loops: bool) -> Array:
    """An input is worth more if more of what it gives is compared, and if it enters the loops."""
    share = trial.compared / np.maximum(trial.total, 1)
    worth = np.where(share > 0, 0.4 + 0.6 * share, 0.02)
    if has_loops:
        worth *= (1 + np.minimum(trial.expected.steps[trial.rows], 4)) / 5
    scores = np.zeros(trial.inputs.count)
    scores[trial.rows] = worth
    return scores


@dataclass
class Tally:
    function: str
    target: str
    inputs: int = 0
    finished: int = 0
    total: int = 0
    compared: int = 0
    most_steps: int = 0
    watches_memory: bool = False
    stops: Counter[str] = field(default_factory=Counter)

    def add(self, trial: Trial) -> None:
        self.inputs += trial.inputs.count
        self.finished += len(trial.rows)
        self.total += int(trial.total.sum())
        self.compared += int(trial.compared.sum())
        steps = trial.expected.steps[trial.rows][trial.compared > 0]
        self.most_steps = max(self.most_steps, int(steps.max(initial=0)))
        self.watches_memory |= bool(trial.inputs.buffers)
        if not self.compared:
            stops = map(trial.expected.stop, range(min(trial.inputs.count, 64)))
            self.stops.update(describe_stop(stop) for stop in stops if stop)

    def verdict(self) -> Verdict:
        skipped = self.inputs - self.finished
        # A function that is meant to leave its buffers alone can be seen to do so.
        share = self.compared / self.total if self.total else self.watches_memory and not skipped
        compared = share * self.finished / self.inputs
        return Verdict(
            self.function,
            self.target,
            "pass" if compared else "inconclusive",
            self.inputs,
            compared,
            None if compared else self._why_nothing(),
            skipped=skipped,
            most_steps=self.most_steps,
        )

    def _why_nothing(self) -> str:
        if self.total:
            return "all that it returns or stores is poison, undef, or left open by fast-math flags"
        if not self.stops:
            return "it returns nothing and stores nothing"
        which = "every input that could store something" if self.finished else "every input"
        return f"{which} is skipped, most for {self.stops.most_common(1)[0][0]}"
