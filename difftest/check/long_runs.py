"""A few inputs that go round a loop far more often than a batch can afford."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice, product, zip_longest

import numpy as np

from difftest.check.compare import JudgedBatch, Runner
from difftest.check.coverage import Coverage
from difftest.inputs.batch import Inputs, joined
from difftest.inputs.generator import InputMaker, against_guards
from difftest.inputs.stretching import Extent, Template
from ir.interpreter.outside import calm_seed
from ir.interpreter.progress import LONGEST, Limits
from ir.values import Value

LONG = 66_601
"""Past 16 bits, with a remainder for any vector."""
_LONGEST_LENGTH = 1 << 21
_LADDER = (131, 263, 523, 1061, 2111, 4219, 8429)
_MOST_BYTES = 8 << 20
_SHORT, _ALIKE_CONSTANTS = 67, 3
_MEASURING_WORK, _OVERHEAD = 10_000, 400
_TEMPLATES, _MOST_AXES, _MOST_RECIPES, _LONG_RUNS = 6, 4, 12, 6
_LONG_SHARES = (3.0, 2.0, 0.6)
"""Of the work, up to the first of the longest runs, the second, and the others."""


@dataclass
class _Recipe:
    """What to fill the growing buffers with."""

    template: Template
    patterns: dict[int, bytes]
    work: float | None = None
    """For the length of its axis, once it has been run."""
    lengths: set[int] = field(default_factory=set)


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

    recipes: list[_Recipe] = field(default_factory=list)

    def scale(self, length: int, power: int) -> float:
        return float((length / self.length) ** power)

    def cost(self, length: int, recipe: _Recipe) -> int:
        return int(min((recipe.work or self.work) * self.scale(length or 1, self.power), 1 << 40))

    def reach(self, work: int, recipe: _Recipe) -> int:
        """The length that takes so much work."""
        return int(self.length * (work / (recipe.work or self.work)) ** (1 / self.power))

    def room(self, length: int, slack: int = 1) -> dict[int, Extent]:
        return {
            index: Extent(
                *(
                    int(x * 1.02 * slack * max(self.scale(length, power), 1)) + 256 * bool(x)
                    for x in extent
                )
            )
            for index, (extent, power) in self.extents.items()
        }


class LongRuns:
    def __init__(self, runner: Runner, maker: InputMaker, coverage: Coverage, seed: int) -> None:
        self._runner, self._maker, self._coverage = runner, maker, coverage
        self._seed = calm_seed(seed)
        self._rng = np.random.default_rng([seed, 4])
        self._templates: list[tuple[float, Template]] = []
        self._spent = self._runs = 0

    def consider(self, judged: JudgedBatch) -> None:
        """Keeps the inputs that ran longest, with varied data and defined results."""
        rows = judged.rows
        share = judged.compared / np.maximum(judged.total, 1)
        reads = [each.read[rows] for each in judged.expected.memory[: len(judged.inputs.buffers)]]
        size = sum((each.sum(axis=1) for each in reads), judged.expected.steps[rows] + 0)
        scores = share * np.minimum(size, 64) * judged.expected.has_looped[rows]
        scores *= 1 + self._rng.random(len(rows)) / 64
        for index in np.argsort(-scores)[:_TEMPLATES].tolist():
            if scores[index] > min((x for x, _ in self._templates[_TEMPLATES - 1 :]), default=0):
                row = rows[index : index + 1]
                template = Template(self._maker, judged.inputs.take(row), judged.touched(row))
                self._templates.append((float(scores[index]), template))
                self._templates = sorted(self._templates, key=lambda each: -each[0])[:_TEMPLATES]

    def batches(self, work: int) -> Iterator[JudgedBatch]:
        """Within this much work; but up to four times that, if the longest runs need it."""
        axes = list(self._axes())
        for axis in axes:
            yield from self._choose_recipes(axis)
        axes, lengths = [axis for axis in axes if axis.recipes], self._lengths()
        for axis in axes:
            limit = self._spent + work / 3 / len(axes)
            for length, recipe in zip(lengths, cycle(axis.recipes)):
                yield from self._run(axis, length, recipe, limit, follows_up=True)
        start, self._runs = self._spent, 1
        for rank in range(_LONG_RUNS):
            limit = start + work * _LONG_SHARES[min(rank, len(_LONG_SHARES) - 1)]
            for axis in axes:
                for recipe in axis.recipes[rank : rank + 1]:
                    length = self._past_16_bits(axis)
                    if self._spent + axis.cost(length, recipe) > limit:
                        length = min(length, axis.reach(work // 6 // len(axes), recipe))
                    yield from self._run(axis, length, recipe, limit + work // 3)
        limit = self._spent + work
        for axis, length in product(axes, lengths):
            if length > _LADDER[-1]:
                yield from self._run(axis, length, axis.recipes[0], limit)

    def _axes(self) -> Iterator[_Axis]:
        if not self._templates:
            return
        fields = self._templates[0][1].fields
        values = [x for x in self._maker.usage.bounds if fields.get(x) is not None][:_MOST_AXES]
        choices = [*([each] for each in values), *[values] * (len(values) > 1)]
        found = [axis for lengths in choices if (axis := self._measure(lengths))]
        yield from found or filter(None, [self._measure([])])

    def _measure(self, lengths: Sequence[Value]) -> _Axis | None:
        """Runs two short inputs, to see whether and how their needs grow."""
        interpreter, world = self._runner.interpreter, self._runner.world(self._seed)
        limits, work = Limits(LONGEST.steps, _MEASURING_WORK), 0
        for (_, template), length in product(self._templates, (384, 24)):
            patterns = {index: template.own_pattern(index, False) for index in template.growing}
            room, sizes, counts = dict.fromkeys(patterns, Extent(1 << 16, 1 << 17)), [], []
            for each in (length, length // 2):
                inputs = template.stretched(lengths, each, room, patterns)
                outcome = inputs.interpret(interpreter, limits, None, world)
                work += outcome.work
                if outcome.status[0]:
                    break
                sizes.append(
                    template.extents(inputs, [x.needed(slice(None)) for x in outcome.memory])
                )
                counts.append(
                    (interpreter.instructions_run(outcome), outcome.work, int(outcome.steps[0]))
                )
            else:
                large, small = ({x: sum(extents[x]) for x in room} for extents in sizes)
                grown = {
                    x: (sizes[0][x], 1 + (large[x] > 3 * small[x]))
                    for x in room
                    if large[x] > 1.25 * small[x]
                }
                ratio = counts[0][0] / counts[1][0]
                if grown or ratio > 1.25:
                    return _Axis(
                        lengths, length, 1 + (ratio > 3) + (ratio > 6), *counts[0][1:], grown
                    )
            if work > 4 * _MEASURING_WORK:
                break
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
            if len(fills) > 1:
                yield _Recipe(each, dict.fromkeys(fills, each.own_pattern(min(fills), True)))

    def _choose_recipes(self, axis: _Axis) -> Iterator[JudgedBatch]:
        """Tries all the candidates at once, on a short length."""
        candidates, short = list(self._candidates(axis)), min(_SHORT, axis.length)
        room = axis.room(short, 2)
        inputs = joined(
            [x.template.stretched(axis.lengths, short, room, x.patterns) for x in candidates]
        )
        limits = Limits(2 * axis.steps + 2 * short, _MEASURING_WORK * 4)
        yield (judged := self._runner.run(inputs, self._seed, limits, watches=True))
        axis.recipes = [candidates[row] for row in _most_telling(judged, candidates)]

    def _past_16_bits(self, axis: _Axis) -> int:
        """A length may count bytes or bits, and not elements."""
        units = self._maker.element_sizes()
        elements = max(
            (sum(x) // units[index] for index, (x, _) in axis.extents.items()), default=0
        )
        return LONG * min(max(round(axis.length / (elements or axis.length)), 1), 8)

    def _lengths(self) -> list[int]:
        """At and just past each constant of either side, and some between."""
        usage, by_size = self._runner.usage, dict[int, list[int]]()
        numbers = (*usage.immediates.compared, *usage.thresholds, *usage.immediates.numbers)
        for number in dict.fromkeys(min(x % 2**32, -x % 2**32) for x in numbers):
            if usage.most_trips < number <= _LONGEST_LENGTH:
                by_size.setdefault(number.bit_length(), []).append(number)
        chosen = (number for alike in by_size.values() for number in alike[:_ALIKE_CONSTANTS])
        return sorted({*_LADDER, *(number + more for number in chosen for more in (0, 1, 41))})

    def _with_needle(self, inputs: Inputs, axis: _Axis, length: int, template: Template) -> Inputs:
        """One element near the end differs, for a search or a comparison to find."""
        for index in self._rng.permutation(list(axis.extents))[:1].tolist():
            (extent, power), fills = axis.extents[index], self._maker.fills(index)
            needle = fills[self._rng.integers(len(fills) // 2)]
            elements = int(extent.after * axis.scale(length, power)) // len(needle)
            inputs = template.with_element(
                inputs, index, elements - int(self._rng.integers(2, 12)), needle
            )
        return inputs

    def _run(
        self, axis: _Axis, length: int, recipe: _Recipe, limit: float, follows_up: bool = False
    ) -> Iterator[JudgedBatch]:
        """Unless that would take the work past the limit."""
        cost, reached = axis.cost(length, recipe), self._coverage.reached
        if self._spent + cost > limit or not length or length in recipe.lengths:
            return
        recipe.lengths.add(length)
        self._runs += 1
        # A long input may enter a loop that a short one does not, and that is slower to interpret.
        most = 2 * cost + _MEASURING_WORK if follows_up else max(2 * cost, int(limit) - self._spent)
        limits = Limits(LONGEST.steps, min(most, LONGEST.work))
        for slack in (1, 4):
            if sum(map(sum, (room := axis.room(length, slack)).values())) > _MOST_BYTES:
                return
            inputs = recipe.template.stretched(axis.lengths, length, room, recipe.patterns)
            if self._runs % 2:
                inputs = self._with_needle(inputs, axis, length, recipe.template)
            yield (judged := self._runner.run(inputs, self._seed, limits))
            self._spent += judged.work + _OVERHEAD
            if not judged.expected.bad_size[0]:
                break
        # Data that give nothing to compare, or take far too long, will do no better if longer.
        recipe.work = (
            judged.work / axis.scale(length, axis.power) if judged.compared.any() else math.inf
        )
        if follows_up and self._coverage.reached > reached:
            moved = against_guards(inputs, judged.touched(judged.rows), at_end=True)
            yield self._runner.run(moved, self._seed, limits)
            self._spent += judged.work + _OVERHEAD
            for number, other in enumerate(axis.recipes[:4]):
                yield from self._run(axis, length + 13 * number, other, limit)


def _most_telling(judged: JudgedBatch, candidates: list[_Recipe]) -> list[int]:
    """Of those that go all the way, some of each behaviour. In turn: the largest values, since sums
    overflow, and the most varied data, since indices do."""
    trace, steps = judged.expected.trace, judged.expected.steps
    touched = sum((each.sum(axis=1) for each in judged.touched(np.arange(len(steps)))), steps + 0)
    rows = judged.rows[(judged.compared > 0) & (2 * judged.compared >= judged.total)]
    rows = rows[3 * touched[rows] >= touched[rows].max(initial=0)].tolist()
    size = trace.sizes
    variety = [sum(len(set(x)) for x in each.patterns.values()) for each in candidates]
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
