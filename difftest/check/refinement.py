"""Checks that a function after a pass does nothing that it could not do before.

Before, it is run for all that IR allows. After, each open choice is made at random.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bv.arrays import Array, spread
from difftest.check.batches import batches
from difftest.check.compare import JudgedBatch, describe_stop
from difftest.check.coverage import Coverage
from difftest.check.report import format_lane
from difftest.check.tally import Tally
from difftest.findings import Verdict
from difftest.inputs.batch import Inputs
from difftest.inputs.notation import format_arguments
from difftest.inputs.usage import Usage
from ir.errors import InputError
from ir.interpreter import Interpreter, Lanes, Outcome, Status
from ir.interpreter.context import rows_of
from ir.interpreter.lanes import NAN
from ir.interpreter.progress import Limits
from ir.types import I8, ScalarType, element_of, leaves
from ir.values import Function, Module
from transforms.editing import copy_function, instructions
from transforms.scalable import with_vscale

_SPOILED_INPUTS = 0.25
_REORDERING = frozenset({"reassoc", "contract", "arcp", "afn"})
_MOST_BYTES_SHOWN = 256


def check_refinement(
    module: Module, before: Function, after: Function, *, inputs: int, seed: int, vscale: int
) -> Verdict:
    """The reason of a mismatch says what differs, and on further lines for which input."""
    try:
        pair = Pair(with_vscale(before, vscale), with_vscale(after, vscale))
        tally = Tally(before.name, "", Coverage(pair.interpreter, None))
        for judged in batches(module, pair, tally, inputs, seed):
            if judged.wrong.any():
                return replace(tally.verdict(), verdict="mismatch", reason=pair.explain(judged))
    except InputError as error:
        return Verdict(before.name, "", "unsupported", reason=error.message)
    return tally.verdict()


class Pair:
    def __init__(self, before: Function, after: Function) -> None:
        self.function, self.interpreter, self.usage = before, Interpreter(before), Usage(before)
        # Arithmetic as it is written is one of the things that these flags allow.
        as_written = copy_function(after)
        for each in instructions(as_written):
            each.flags -= _REORDERING
        self._after = Interpreter(as_written, self.interpreter.addresses)
        self._latest: Outcome | None = None

    def world(self, seed: int) -> None:
        """An input that calls an outside function is skipped."""

    def run(
        self, inputs: Inputs, seed: int, limits: Limits, *, watches: bool = False
    ) -> JudgedBatch:
        rng = np.random.default_rng(seed)
        inputs = self.spoiled(inputs, rng)
        old = inputs.interpret(self.interpreter, limits, watches=watches)
        rows = (old.status == Status.FINISHED).nonzero()[0]
        judged = JudgedBatch(self.function, inputs, seed, old, rows, None, [])
        if len(rows) == 0:
            return judged
        chosen = inputs if len(rows) == inputs.count else inputs.take(rows)
        steps = 2 * max(int(old.steps.max()), min(limits.steps, 1024)) + 64
        new = self._latest = chosen.interpret(self._after, Limits(steps, sys.maxsize), rng)
        judged.work += new.work
        judged.wrong = new.status != Status.FINISHED
        for was, now, counts in _observed(judged, new):
            allowed, compared = _judge(was, now)
            judged.wrong |= ~allowed.all(axis=1)
            judged.total += counts.sum(axis=1)
            judged.compared += (counts & compared).sum(axis=1)
        return judged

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

    def explain(self, judged: JudgedBatch) -> str:
        """Of the latest batch, by the wrong input with the fewest steps and spoiled lanes."""
        assert self._latest is not None
        spoiled = np.zeros(judged.inputs.count, np.int64)
        for leaf in (leaf for parts in judged.inputs.arguments for leaf in parts):
            spoiled += (~leaf.exact).sum(axis=1)
        wrong = judged.wrong.nonzero()[0]
        rows = judged.rows[wrong]
        index = int(wrong[np.lexsort((judged.expected.steps[rows], spoiled[rows]))[0]])
        row = judged.rows[index : index + 1]
        one = judged.inputs.take(row)
        lines = [next(self._differences(judged, self._latest, index))]
        lines += (
            f"argument {n}: {x}" for n, x in enumerate(format_arguments(self.function, one), 1)
        )
        for buffer, touched in zip(one.buffers, judged.touched(row)):
            if offsets := touched[0].nonzero()[0].tolist():
                data = buffer.data[0, offsets[0] : offsets[-1] + 1].tobytes()
                shown = data[:_MOST_BYTES_SHOWN].hex(" ") + " …" * (len(data) > _MOST_BYTES_SHOWN)
                lines.append(f"@{buffer.name}+{offsets[0]} held: {shown}")
        return "\n".join(lines)

    def _differences(self, judged: JudgedBatch, new: Outcome, index: int) -> Iterator[str]:
        if stop := new.stop(index):
            yield f"it used to return, and now meets {describe_stop(stop)}"
        types = [element_of(leaf) for _, leaf in leaves(self.function.signature.result)]
        first = 0
        for number, (was, now, _) in enumerate(_observed(judged, new)):
            for lane in (~_judge(was, now)[0][index]).nonzero()[0].tolist():
                if number < len(types):
                    place, type_ = f"lane {first + lane}", types[number]
                else:
                    buffer = judged.inputs.buffers[number - len(types)]
                    place, type_ = f"byte {lane} of @{buffer.name}", I8
                old, changed = (_show(each, index, lane, type_) for each in (was, now))
                yield f"{place} was {old}, and is now {changed}"
            first += was.count


def _observed(judged: JudgedBatch, new: Outcome) -> Iterator[tuple[Lanes, Lanes, Array]]:
    """The result's leaves, then the buffers: before, after, and the lanes that count."""
    old, rows = judged.expected, judged.rows
    for was, now in zip(old.result, new.result):
        yield rows_of(was, rows), now, np.ones(now.bits.shape, bool)
    for before, after, _ in zip(old.memory, new.memory, judged.inputs.buffers):
        yield rows_of(before.bytes, rows), after.bytes, before.written[rows]


def _judge(was: Lanes, now: Lanes) -> tuple[Array, Array]:
    """Even a lane that could be any value is compared, since it must not become poison."""
    was_poison = was.poison
    return was.judge(now.bits).allowed & (was_poison | ~now.poison), ~was_poison


def _show(value: Lanes, row: int, lane: int, type_: ScalarType) -> str:
    if value.poison[row, lane]:
        return "poison"
    if value.marked(NAN)[row, lane]:
        return "a NaN"
    text, unknown = (
        format_lane(int(value.bits[row, lane]), type_),
        int(value.unknown_bits[row, lane]),
    )
    return f"{text} with anything in the bits {unknown:#x}" if unknown else text
