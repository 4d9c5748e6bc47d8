"""Keeps the inputs that do something new, and breeds from them.

What is new is an edge of the IR, taken once, twice or more; an outcome of a comparison; or a branch
of the machine code. The rarer an input's features are, the more children it has.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from difftest.check.compare import JudgedBatch, Runner
from difftest.check.coverage import Coverage
from difftest.inputs.generator import InputMaker
from difftest.inputs.mutation import Layout, Mutator, Parent
from ir.interpreter import Status
from ir.interpreter.bits import Array
from ir.interpreter.trace import EQUAL, FAR

_ROUND = 384
_MOST_PARENTS = 512
_COUNT_CLASSES = np.array([0, 1, 2, 4, 8, 8, 8, 8, 16], np.uint8)
_DISTANCES = (1, 2, 4, 8, 16, 32, 64, 256, 1 << 16)
_ROUNDS_FOR_UNREACHED = 4
_URGENT = 8.0


class Search:
    def __init__(self, runner: Runner, maker: InputMaker, coverage: Coverage, seed: int) -> None:
        self._runner, self._maker, self._coverage, self._seed = (
            runner,
            maker,
            coverage,
            2 * seed + 1,
        )
        self._rng = np.random.default_rng([seed, 3])
        self._layout = Layout(maker, maker.make(1))
        self._mutator = Mutator(
            self._layout, maker.sampler.integers(), runner.usage.most_trips, seed
        )
        self._parents: list[Parent] = []
        self._features: list[Array] = []
        self._hits: Array = 0
        """How many inputs have had each feature."""
        self._equal: Array = False
        self._urgency: list[float] = []
        self._limits, self._most_steps = maker.limits, 0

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
        rarity = np.array([(1 / self._hits[each]).sum() for each in self._features])
        chosen = self._rng.choice(len(rarity), (count, 2), p=rarity / rarity.sum()).tolist()
        pairs = ((self._parents[a], self._parents[b]) for a, b in chosen)
        data = b"".join(self._mutator.child(a, b, self._urgency) for a, b in pairs)
        return np.frombuffer(data, np.uint8).reshape(count, len(data) // count)

    def _keep(self, judged: JudgedBatch, rows: Array) -> bool:
        """Of the inputs that have a new feature, keeps those with the fewest steps."""
        features, made, operands, equal = _observations(judged)
        unseen, before = self._hits == 0, len(self._parents)
        self._hits = self._hits + features.sum(axis=0)
        unseen = unseen & (self._hits > 0)
        self._equal = self._equal | equal.any(axis=0)
        self._urgency = np.where(self._equal, 1.0, _URGENT).tolist()
        candidates = features[:, unseen].any(axis=1).nonzero()[0]
        for row in candidates[
            np.argsort(judged.expected.steps[candidates], kind="stable")
        ].tolist():
            if (features[row] & unseen).any() and len(self._parents) < _MOST_PARENTS:
                unseen &= ~features[row]
                read = [each.read[row] for each in judged.expected.memory]
                sites = made[row].nonzero()[0].tolist()
                comparisons = [(site, *operands[row, site].tolist()) for site in sites]
                self._parents.append(
                    Parent(rows[row].tobytes(), self._layout.stretches(read), comparisons)
                )
                self._features.append(features[row].nonzero()[0])
                self._most_steps = max(
                    self._most_steps, int(judged.expected.steps[row]) * (row in judged.rows)
                )
        # A round lasts as long as its slowest input, and a child need not go far past its parent.
        steps = min(self._maker.limits.steps, self._most_steps * 3 // 2 + 16)
        self._limits = self._limits._replace(steps=steps)
        return len(self._parents) > before


def _observations(judged: JudgedBatch) -> tuple[Array, Array, Array, Array]:
    """For each input: its features; and for the comparisons on both sides, whether it made them,
    their operands, and whether those were ever equal."""
    trace, count = judged.expected.trace, judged.inputs.count
    classes = _COUNT_CLASSES[np.minimum(trace.edges, len(_COUNT_CLASSES) - 1)]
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
    return np.hstack([np.hstack(bits) & is_finished, classes != 0]), made, operands, equal
