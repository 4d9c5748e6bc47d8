"""Keeps the inputs that do something new, and breeds from them.

What is new is an edge of the IR or an outcome of a comparison, met once, twice or more; or a branch
of the machine code. The rarer an input's features are, the more children it has.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from bv.arrays import Array
from difftest.check.compare import JudgedBatch, Runner
from difftest.check.coverage import Coverage
from difftest.inputs.generator import InputMaker
from difftest.inputs.mutation import Layout, Mutator, Parent
from ir.interpreter import Status
from ir.interpreter.outside import calm_seed
from ir.interpreter.trace import EQUAL, FAR

_ROUND = 384
_COUNT_CLASSES = np.array([0, 1, 2, 4, 8, 8, 8, 8, 16], np.uint8)
_DISTANCES = (1, 2, 4, 8, 16, 32, 64, 256, 1 << 16)
_ROUNDS_FOR_UNREACHED = 4
_URGENT = 8.0


class Search:
    def __init__(self, runner: Runner, maker: InputMaker, coverage: Coverage, seed: int) -> None:
        self._runner, self._maker, self._coverage = runner, maker, coverage
        self._seed = calm_seed(seed)
        self._rng = np.random.default_rng([seed, 3])
        self._layout = Layout(maker, maker.make(1))
        self._mutator = Mutator(
            self._layout, maker.sampler.integers(), runner.usage.most_trips, seed
        )
        self._parents: list[Parent] = []
        self._unsolved: list[Parent] = []
        self._owners: Array = -1
        """For each feature, the parent that has it in the fewest steps."""
        self._steps: Array = np.inf
        self._hits: Array = 0
        """How many inputs have had each feature."""
        self._equal: Array = False
        self._urgency: list[float] = []
        self._limits = maker.limits

    def batches(self, inputs: int, work: int, largest: int) -> Iterator[JudgedBatch]:
        """Until there is nothing new for a while, or it has used so many inputs or so much work."""
        rounds, last_find, maker = 0, 0, self._maker
        spare = work * 2 // 3
        while inputs > 0 and work > 0:
            count = min(_ROUND, inputs, largest)
            rows = self._layout.rows(maker.make(-(-count // 8) if self._parents else count))
            rows = (
                np.vstack([rows, self._children(count - len(rows))]) if len(rows) < count else rows
            )
            judged = self._runner.run(
                self._layout.inputs(rows), self._seed, self._limits, watches=True
            )
            yield judged
            inputs, work = inputs - count, work - judged.work - count
            rounds += 1
            last_find = rounds if self._keep(judged, rows) else last_find
            is_complete, has_loops = self._coverage.is_complete, self._runner.usage.has_loops
            # The longer it has kept finding things, the more likely it is to find another.
            is_stale = rounds >= 2 * last_find + (0 if is_complete else _ROUNDS_FOR_UNREACHED)
            if (is_stale and work < spare) if has_loops else (is_stale or is_complete):
                return

    def _children(self, count: int) -> Array:
        owned = self._owners >= 0
        rarity = np.zeros(len(self._parents))
        np.maximum.at(rarity, self._owners[owned], self._hits[owned] ** -0.5)
        # Up to half are the obvious children of the newest parents.
        children = list[bytearray]()
        while self._unsolved and len(children) < count // 2:
            solutions = self._mutator.solutions(self._unsolved.pop())
            children += islice(solutions, count - len(children))
        chosen = self._rng.choice(
            len(rarity), (count - len(children), 2), p=rarity / rarity.sum()
        ).tolist()
        pairs = ((self._parents[a], self._parents[b]) for a, b in chosen)
        data = b"".join([*children, *(self._mutator.child(*x, self._urgency) for x in pairs)])
        return np.frombuffer(data, np.uint8).reshape(count, len(data) // count)

    def _keep(self, judged: JudgedBatch, rows: Array) -> bool:
        """Keeps the inputs that have a new feature, or an old one in far fewer steps."""
        features, made, operands, equal = _observations(judged)
        steps, seen = judged.expected.steps, np.count_nonzero(self._hits)
        self._hits = self._hits + features.sum(axis=0)
        self._equal = self._equal | equal.any(axis=0)
        self._urgency = np.where(self._equal, 1.0, _URGENT).tolist()
        shortest = np.where(features, steps[:, None], np.inf)
        is_better = shortest.min(axis=0) < 0.7 * self._steps
        winners, numbers = np.unique(shortest.argmin(axis=0)[is_better], return_inverse=True)
        self._steps = np.where(is_better, shortest.min(axis=0), self._steps)
        self._owners = np.where(is_better, 0, self._owners)
        self._owners[is_better] = len(self._parents) + numbers
        for row in winners.tolist():
            stretches = self._layout.stretches([each.read[row] for each in judged.expected.memory])
            comparisons = [(n, *operands[row, n].tolist()) for n in made[row].nonzero()[0].tolist()]
            self._parents.append(Parent(rows[row].tobytes(), stretches, comparisons))
            self._unsolved.append(self._parents[-1])
        # A round lasts as long as its slowest input, and a child need not go far past its parent.
        most = int(self._steps[self._owners >= 0].max()) * 3 // 2 + 16
        self._limits = self._limits._replace(steps=min(self._maker.limits.steps, most))
        return bool(np.count_nonzero(self._hits) > seen)


def _observations(judged: JudgedBatch) -> tuple[Array, Array, Array, Array]:
    """For each input: its features; and for the comparisons on both sides, whether it made them,
    their operands, and whether those were ever equal."""
    trace, count = judged.expected.trace, judged.inputs.count
    counts = np.hstack([trace.edges, trace.times.reshape(count, -1)])
    classes = _COUNT_CLASSES[np.minimum(counts, len(_COUNT_CLASSES) - 1)]
    bits = [classes & 1 << bit != 0 for bit in range(5)]
    bits += [trace.outcomes & 1 << bit != 0 for bit in range(3)]
    nearest = trace.nearest
    made, operands, equal = trace.outcomes != 0, trace.operands, trace.outcomes & EQUAL != 0
    if judged.probes is not None:
        marks = np.zeros((count, judged.probes.count), bool)
        pairs = np.zeros((count, len(judged.probes.equalities), 2), np.uint64)
        if judged.recorded is not None:
            marks[judged.rows], pairs[judged.rows] = judged.recorded
        bits.append(marks)
        made, operands = np.hstack([made, pairs.any(axis=2)]), np.hstack([operands, pairs])
        gaps = np.minimum(pairs[:, :, 0] - pairs[:, :, 1], pairs[:, :, 1] - pairs[:, :, 0])
        nearest = np.hstack([nearest, np.where(pairs.any(axis=2), gaps, FAR)])
        equal = np.hstack([equal, marks[:, judged.probes.equalities]])
    bits += [nearest <= distance for distance in _DISTANCES]
    # Without branches between them, only this shows that more of a conjunction holds.
    now_equal = (made & (operands[:, :, 0] == operands[:, :, 1])).sum(axis=1)
    bits.append(now_equal[:, None] > np.arange(min(made.shape[1], 16)))
    # An input that is skipped may still be on the way to one that is not.
    is_finished = (judged.expected.status == Status.FINISHED)[:, None]
    return np.hstack([np.hstack(bits) & is_finished, trace.edges != 0]), made, operands, equal
