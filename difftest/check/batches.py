"""Deals out a check's inputs in batches."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

import numpy as np

from bv.arrays import Array
from difftest.check.compare import JudgedBatch, Runner
from difftest.check.long_runs import LongRuns
from difftest.check.search import Search
from difftest.check.tally import Tally
from difftest.inputs.generator import InputMaker, against_guards
from ir.interpreter import Status
from ir.interpreter.progress import LONGEST
from ir.types import element_of, lane_count, leaves
from ir.values import Module, Value

_FIRST_BATCH, _LARGEST_BATCH = 1024, 16384
_BATCH_BYTES = 160 << 20
_COPIES_OF_A_BUFFER = 16
_TEMPORARIES = 48
_KINDS_OF_BATCH = 4
_BATCH_WITH_CALLS = 512
# For each input that is asked for: the work of generated inputs, the search, and long runs.
_GENERATED_WORK, _SEARCH_WORK, _LONG_WORK = 16, 12, 30
_LEAST_WORK, _LEAST_WORK_ALONE = 40_000, 200_000
_QUICK_WORK_ALONE = 5_000
"""A fuzzer makes many loops that never end, and its next function is a better use of the time."""
_SEARCH_INPUTS = 6


def batches(
    module: Module, runner: Runner, tally: Tally, total: int, seed: int, guides: bool = True
) -> Iterator[JudgedBatch]:
    """Generated inputs, and then guided ones if there is more to reach. All go to the tally."""
    alone = min(max(200 * total, _LEAST_WORK_ALONE), LONGEST.work) if guides else _QUICK_WORK_ALONE
    maker = InputMaker(module, runner, seed, alone)
    largest = max(1, min(_LARGEST_BATCH, _BATCH_BYTES // _bytes_per_input(runner, maker)))
    has_loops, coverage = runner.usage.has_loops, tally.coverage
    if maker.is_slow or (has_loops and runner.interpreter.outside_calls):
        largest = 1 if maker.is_slow else min(largest, _BATCH_WITH_CALLS)
    long_runs = LongRuns(runner, maker, coverage, seed)
    work = max(_GENERATED_WORK * total, _LEAST_WORK) * (4 if maker.is_slow else 1)
    for number, (judged, is_as_made) in enumerate(_rounds(runner, maker, total, seed, largest), 1):
        yield tally.add(judged)
        if guides and has_loops and is_as_made:
            long_runs.consider(judged)
        # A batch lasts as long as its slowest input, so very long loops get fewer inputs.
        if (work := work - judged.work) < 0 and number >= _KINDS_OF_BATCH:
            break
        del judged
    if not guides:
        return
    if not maker.is_slow and (has_loops or not coverage.is_complete):
        search = Search(runner, maker, coverage, seed)
        for judged in search.batches(_SEARCH_INPUTS * (total - 1), _SEARCH_WORK * total, largest):
            yield tally.add(judged, is_guided=True)
            long_runs.consider(judged)
    for judged in long_runs.batches(_LONG_WORK * total) if has_loops and total > 1 else ():
        yield tally.add(judged, is_guided=True)


def _rounds(
    runner: Runner, maker: InputMaker, total: int, seed: int, largest: int
) -> Iterator[tuple[JudgedBatch, bool]]:
    """Rounds of fresh inputs. With buffers, each is followed by smaller batches that move them."""
    seeds, left = count(seed), total
    size = min(_FIRST_BATCH, largest, -(-total // 4) if maker.has_buffers else total)
    for number in count():
        inputs = maker.make(min(size, left), tame=maker.is_slow and number % 4 == 0)
        judged = runner.run(inputs, next(seeds), maker.limits)
        maker.sampler.learn(_scores(judged, runner.usage.has_loops))
        left -= judged.inputs.count
        yield judged, True
        if maker.has_buffers and number % 2 == 0:
            for at_end, share in ((True, 2), (False, 4)):
                rows = judged.rows[: min(left, -(-size // share))]
                if len(rows):
                    moved = against_guards(judged.inputs.take(rows), judged.touched(rows), at_end)
                    left -= moved.count
                    yield runner.run(moved, next(seeds), maker.limits), False
            if maker.may_overlap and left:
                overlapping = maker.make(
                    min(left, -(-size * 3 // 4)), overlap=True, tame=maker.is_slow
                )
                left -= overlapping.count
                yield runner.run(overlapping, next(seeds), maker.limits), False
        is_endless = not maker.is_slow and (judged.expected.status == Status.STEP_LIMIT).all()
        if left == 0 or (number and is_endless):
            return
        del judged
        size = min(4 * size, largest)


def _bytes_per_input(runner: Runner, maker: InputMaker) -> int:
    """A generous guess, which takes every value to be alive at once."""
    values: list[Value] = [*runner.function.arguments * 4, *runner.usage.instructions]
    sizes = [
        lane_count(leaf) * (bits // 8 + (64 if bits > 64 else 1))
        for value in values
        for _, leaf in leaves(value.type)
        for bits in [element_of(leaf).bits]
    ]
    memory = _COPIES_OF_A_BUFFER * maker.buffer_bytes + runner.interpreter.bytes_per_input
    return 1024 + 2 * sum(sizes) + _TEMPORARIES * max(sizes, default=0) + memory


def _scores(judged: JudgedBatch, has_loops: bool) -> Array:
    """An input is worth more if more of what it gives is compared, and if it enters the loops."""
    share = judged.compared / np.maximum(judged.total, 1)
    worth = np.where(share > 0, 0.4 + 0.6 * share, 0.02)
    if has_loops:
        worth *= (
            1 + np.minimum((judged.expected.steps + judged.expected.copied)[judged.rows], 4)
        ) / 5
    scores = np.zeros(judged.inputs.count)
    scores[judged.rows] = worth
    return scores
