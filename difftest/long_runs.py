"""A few inputs that go round a loop far more often than a batch can afford."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice, zip_longest
from typing import NamedTuple

import numpy as np

from difftest.coverage import Coverage
from difftest.generate import InputMaker, against_guards
from difftest.inputs import joined
from difftest.stretching import Extent, Template
from difftest.trial import LONGEST, Runner, Trial
from ir.interpreter.bits import Array, signed
from ir.interpreter.progress import Limits
from ir.values import Value

LONG = 66_601
"""Past 16 bits, with a remainder for any vector."""
_LONGEST_LENGTH = 1 << 21
_LADDER = (131, 263, 523, 1061, 2111, 4219, 8429)
_MOST_BYTES = 8 << 20
_SHORT = 67
_MEASURING_WORK, _OVERHEAD = 5_000, 250
_TEMPLATES, _MOST_AXES, _MOST_RECIPES, _LONG_RUNS = 6, 4, 12, 5


class _Recipe(NamedTuple):
    template: Template
    patterns: dict[int, bytes]


@dataclass
class _Axis:
    """Some values that set the length, with what an input of one length took."""

    lengths: Sequence[Value]
    length: int
    power: int
    work: int
    steps: int
    extents: dict[int, tuple[Extent, int]]
    """Of the buffers that grow with it, and by what power."""

    def scale(self, length: int, power: int) -> float:
        return float(max(length / self.length, 1) ** power)

    def cost(self, length: int) -> int:
        return int(self.work * self.scale(length, self.power))

    def room(self, length: int, slack: int = 1) -> dict[int, Extent]:
        return {
            index: Extent(
                *(int(x * 1.02 * slack * self.scale(length, power)) + 256 * bool(x) for x in extent)
            )
            for index, (extent, power) in self.extents.items()
        }


class LongRuns:
    def __init__(self, runner: Runner, maker: InputMaker, coverage: Coverage, seed: int) -> None:
        self._runner, self._maker, self._coverage, self._seed = runner, maker, coverage, seed
        self._rng = np.random.default_rng([seed, 4])
        self._templates: list[tuple[float, Template]] = []
        self._work = 0

    def consider(self, trial: Trial) -> None:
        """Keeps the inputs that ran longest, with varied data and defined results."""
        rows = trial.rows
        share = trial.compared / np.maximum(trial.total, 1)
        reads = [each.read[rows] for each in trial.expected.memory[: len(trial.inputs.buffers)]]
        size = sum((each.sum(axis=1) for each in reads), trial.expected.steps[rows] + 0)
        scores = share * np.minimum(size, 64) * (trial.expected.steps[rows] > 0)
        scores *= 1 + self._rng.random(len(rows)) / 64
        for index in np.argsort(-scores)[:_TEMPLATES].tolist():
            if scores[index] > min((x for x, _ in self._templates[_TEMPLATES - 1 :]), default=0):
                row = rows[index : index + 1]
                template = Template(self._maker, trial.inputs.take(row), trial.touched(row))
                self._templates.append((float(scores[index]), template))
                self._templates = sorted(self._templates, key=lambda each: -each[0])[:_TEMPLATES]

    def trials(self, work: int) -> Iterator[Trial]:
        axes = list(self._axes())
        for number, axis in enumerate(axes):
            self._work = work // (len(axes) - number)
            work -= self._work
            yield from self._along(axis)
            work += self._work

    def _axes(self) -> Iterator[_Axis]:
        if not self._templates:
            return
        fields = self._templates[0][1].fields
        values = [x for x in self._maker.survey.bounds if fields.get(x) is not None][:_MOST_AXES]
        choices = [*([each] for each in values), *[values] * (len(values) > 1)]
        found = [axis for lengths in choices if (axis := self._measure(lengths))]
        yield from found or filter(None, [self._measure([])])

    def _measure(self, lengths: Sequence[Value]) -> _Axis | None:
        """Runs two short inputs, to see whether and how their needs grow."""
        for _, template in self._templates:
            patterns = {index: template.own_pattern(index, False) for index in template.growing}
            room = dict.fromkeys(patterns, Extent(1 << 16, 1 << 17))
            for length in (384, 24):
                runs = [
                    template.stretched(lengths, n, room, patterns) for n in (length // 2, length)
                ]
                limits = Limits(LONGEST.steps, _MEASURING_WORK)
                short, long = (x.interpret(self._runner.interpreter, limits) for x in runs)
                if long.status[0] or short.status[0]:
                    continue
                if long.steps[0] <= short.steps[0]:
                    break
                small, large = (
                    template.extents(inputs, [x.read | x.written for x in outcome.memory])
                    for inputs, outcome in zip(runs, (short, long))
                )
                extents = {
                    x: (large[x], 1 + (sum(large[x]) > 3 * sum(small[x])))
                    for x in room
                    if sum(large[x]) > 1.25 * sum(small[x])
                }
                power = (
                    1 + (long.steps[0] > 3 * short.steps[0]) + (long.steps[0] > 6 * short.steps[0])
                )
                return _Axis(lengths, length, int(power), long.work, int(long.steps[0]), extents)
        return None

    def _candidates(self, axis: _Axis) -> Iterator[_Recipe]:
        """Extreme data first, then each constant throughout, and the templates' own."""
        template = self._templates[0][1]
        fills = {index: self._maker.fills(index) for index in axis.extents}
        for row in zip(*fills.values()):
            yield _Recipe(template, dict(zip(fills, row)))
        for index in list(fills)[:3] if len(fills) > 1 else ():
            for own, others in ((0, 4), (4, 0), (1, 2), (2, 1)):
                yield _Recipe(template, {x: fills[x][own if x == index else others] for x in fills})
        for _, each in self._templates:
            for argument in self._maker.arguments:
                if (
                    argument not in axis.lengths
                    and (number := each.fields.get(argument)) is not None
                ):
                    fill = (number % 2**64).to_bytes(16, "little")
                    yield _Recipe(each, {x: fill[: each.units[x]] for x in fills})
            for whole in (True, False):
                yield _Recipe(each, {x: each.own_pattern(x, whole) for x in fills})

    def _along(self, axis: _Axis) -> Iterator[Trial]:
        candidates, short = list(self._candidates(axis)), min(_SHORT, axis.length)
        room = axis.room(short, 2)
        inputs = joined(
            [x.stretched(axis.lengths, short, room, patterns) for x, patterns in candidates]
        )
        limits = Limits(2 * axis.steps + 2 * short, _MEASURING_WORK * 4)
        trial = self._runner.run(inputs, self._seed, limits, watches=True)
        yield trial
        self._work -= trial.work
        recipes = [candidates[row] for row in _most_telling(trial, candidates)]
        if not recipes:
            return
        kept, turns = self._work * 2 // 3, cycle(recipes)
        self._work -= kept
        for length in self._lengths():
            yield from self._run(axis, length, next(turns), recipes)
        self._work += kept
        # What cannot go all the way with two kinds of data goes as far as it can.
        reach = axis.length * (max(self._work, 0) / 2 / max(axis.work, 1)) ** (1 / axis.power)
        longest = min(self._past_16_bits(axis), int(reach) - 1 | 1)
        for recipe in recipes[:_LONG_RUNS] if longest > axis.length else ():
            yield from self._run(axis, longest, recipe, [])
        for length in self._lengths():
            if length > longest:
                yield from self._run(axis, length, recipes[0], [])

    def _past_16_bits(self, axis: _Axis) -> int:
        """A length may count bytes or bits, and not elements."""
        units = self._maker.element_sizes()
        elements = max(
            (sum(x) // units[index] for index, (x, _) in axis.extents.items()), default=0
        )
        return LONG * min(max(round(axis.length / (elements or axis.length)), 1), 8)

    def _lengths(self) -> list[int]:
        """At and just past each constant of either side, and some between."""
        least = self._runner.survey.most_trips
        constants = [x for x in self._maker.sampler.integers() if least < x <= _LONGEST_LENGTH]
        near = (each for x in constants for each in (x, x + 1, x + 41))
        return sorted({*_LADDER, *near})

    def _run(
        self, axis: _Axis, length: int, recipe: _Recipe, others: list[_Recipe]
    ) -> Iterator[Trial]:
        """If it reaches new code, that is tried beside a guard, and with the other data."""
        cost = axis.cost(length)
        for slack in (1, 4):
            room = axis.room(length, slack)
            if cost > self._work or sum(map(sum, room.values())) > _MOST_BYTES:
                return
            inputs = recipe.template.stretched(axis.lengths, length, room, recipe.patterns)
            limits = Limits(LONGEST.steps, min(2 * cost + _MEASURING_WORK, LONGEST.work))
            reached, trial = self._coverage.reached, self._runner.run(inputs, self._seed, limits)
            yield trial
            self._work -= trial.work + _OVERHEAD
            if not trial.expected.bad_size[0]:
                break
        if self._coverage.reached > reached and cost <= self._work:
            moved = against_guards(inputs, trial.touched(trial.rows), at_end=True)
            yield (trial := self._runner.run(moved, self._seed, limits))
            self._work -= trial.work
            for number, other in enumerate(others[:4]):
                yield from self._run(axis, length + 13 * number, other, [])


def _most_telling(trial: Trial, candidates: list[_Recipe]) -> list[int]:
    """Of those that go all the way, some of each behaviour. In turn: the largest result, since sums
    overflow, and the most varied data, since indices do."""
    trace, steps = trial.expected.trace, trial.expected.steps
    touched = sum((each.sum(axis=1) for each in trial.touched(np.arange(len(steps)))), steps + 0)
    rows = trial.rows[(trial.compared > 0) & (2 * trial.compared >= trial.total)]
    rows = rows[3 * touched[rows] >= touched[rows].max(initial=0)].tolist()
    size: Array = np.zeros(len(steps))
    for leaf in trial.expected.result:
        size += abs(signed(leaf.bits, leaf.width).astype(float)).sum(axis=1)
    variety = [sum(len(set(x)) for x in patterns.values()) for _, patterns in candidates]
    by_behaviour = {
        (trace.edges[row] != 0).tobytes() + trace.outcomes[row].tobytes(): row
        for row in sorted(rows, key=lambda row: (size[row], -row))
    }
    rankings = (
        sorted(rows, key=lambda row: -size[row])[:2],
        sorted(rows, key=lambda row: -variety[row])[:3],
        sorted(by_behaviour.values(), key=lambda row: (-size[row], row)),
        rows,
    )
    turns = (row for each in zip_longest(*rankings) for row in each if row is not None)
    return list(islice(dict.fromkeys(turns), _MOST_RECIPES))
