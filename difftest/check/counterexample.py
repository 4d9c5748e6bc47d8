"""Turns a batch into one short input that `run` repeats."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from bv.arrays import Array, population
from difftest.check.compare import JudgedBatch
from difftest.check.harness import Harness
from difftest.check.one_input import Replayer, run_in
from difftest.emulator import PAGE
from difftest.findings import RunResult
from difftest.inputs.batch import Inputs
from difftest.inputs.generator import InputMaker
from difftest.inputs.notation import format_arguments
from ir.types import align_up

_LINE = 64
_CANDIDATES = 8
_EXAMPLES, _STEPS_TO_SHOW = 256, 2


def counterexample(harness: Replayer, judged: JudgedBatch) -> RunResult:
    """Each candidate goes through its text and is run again, so what is shown does repeat."""
    indices = _simplest_first(judged)
    # After a timeout the host runs no more inputs, so only the first is sure to repeat.
    for index in (*indices[:_CANDIDATES], indices.min()):
        for result in _repeated(harness, judged, index):
            if result.mismatch is not None:
                return result
    # Only code that depends on bytes outside every buffer gets here. It is wrong all the same.
    return judged.describe(int(indices[0]))


def examples(harness: Harness, maker: InputMaker, seed: int) -> Iterator[RunResult]:
    """Inputs that are worth looking at: their results are defined, their lanes differ, and they go
    round loops a little. After the best come some that may take other paths."""
    judged = harness.run(maker.make(_EXAMPLES), seed, maker.limits)
    variety = np.zeros(len(judged.rows), np.int64)
    leaves = (
        *(x for argument in judged.inputs.arguments for x in argument),
        *judged.expected.result,
    )
    for data in (*(x.bits for x in leaves), *(x.data[:, :_LINE] for x in judged.inputs.buffers)):
        variety += np.array([len({0, *row}) for row in data[judged.rows].tolist()], np.int64)
    share = judged.compared / np.maximum(judged.total, 1)
    steps = judged.expected.steps[judged.rows].astype(np.int64)
    order = np.lexsort((-variety, abs(steps - _STEPS_TO_SHOW), -share)).tolist()
    by_size = {int(judged.total[index]).bit_length(): index for index in reversed(order)}
    for index in dict.fromkeys([*order[:_CANDIDATES], *(by_size[x] for x in sorted(by_size))]):
        yield from islice((x for x in _repeated(harness, judged, index) if x.skipped is None), 1)


def _repeated(harness: Replayer, judged: JudgedBatch, index: int) -> Iterator[RunResult]:
    """With its buffers cut short, and then whole."""
    row = judged.rows[index : index + 1]
    chosen = judged.inputs.take(row)
    for inputs in (_trimmed(chosen, judged.touched(row)), _on_pages(chosen)):
        buffers = {each.name: each.data.tobytes() for each in inputs.buffers}
        args = format_arguments(harness.function, inputs)
        yield run_in(harness, args, buffers, judged.seed).describe(0)


def _simplest_first(judged: JudgedBatch) -> Array:
    """By the fewest undef and poison arguments, the fewest steps, the least poison in the result,
    and the fewest changes from one bit to the next."""
    indices = judged.wrong.nonzero()[0]
    rows = judged.rows[indices]
    changes, undefs, poisons = np.zeros((3, len(rows)), np.int64)
    for leaf in (leaf for leaves in judged.inputs.arguments for leaf in leaves):
        bits = leaf.bits[rows]
        changes += population(bits ^ bits >> 1, leaf.width).astype(np.int64).sum(axis=1)
        undefs += leaf.has_unknown[rows].sum(axis=1)
        poisons += leaf.poison[rows].sum(axis=1)
    hidden = (judged.total - judged.compared)[indices]
    return indices[np.lexsort((changes, hidden, judged.expected.steps[rows], poisons, undefs))]


def _on_pages(inputs: Inputs) -> Inputs:
    """A given buffer starts on a page, so one that ends at a guard has to fill its page."""
    for index, buffer in enumerate(inputs.buffers):
        if gap := buffer.address % PAGE if buffer.align else 0:
            inputs = inputs.moved(index, np.zeros(1, int), buffer.address - gap, buffer.size + gap)
    return inputs


def _trimmed(inputs: Inputs, touched: list[Array]) -> Inputs:
    """Cuts each buffer down to the cache lines from its pointers to the bytes that are used."""
    for index, (buffer, mask) in enumerate(zip(inputs.buffers, touched)):
        if not buffer.align:
            continue
        used = [buffer.address + offset for offset in mask[0].nonzero()[0].tolist()]
        for leaf in (leaf for leaves in inputs.arguments for leaf in leaves if leaf.width == 64):
            used += [
                each for each in leaf.bits[0].tolist() if 0 <= each - buffer.address < buffer.size
            ]
        line = max(_LINE, buffer.align)
        start = min(used, default=buffer.address) // line * line
        size = align_up(max(used, default=start) + 1 - start, 16)
        page = buffer.address // PAGE * PAGE
        inputs = inputs.moved(index, np.array([page - start]), page, size)
    return inputs
