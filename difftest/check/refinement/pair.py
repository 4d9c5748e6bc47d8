"""A function before and after a pass, set up to run on the same inputs at the same addresses."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bv.arrays import Array, spread
from difftest.check.coverage import Coverage
from difftest.check.refinement import libm
from difftest.check.refinement.addresses import place_globals
from difftest.check.refinement.calls import Replay
from difftest.check.refinement.judged import ENDINGS, JudgedPair
from difftest.check.refinement.liberties import variants
from difftest.check.refinement.outside import HEAP, Recording, callee_of
from difftest.check.refinement.promises import Promises
from difftest.check.refinement.reading import Reading, is_parallel, readable
from difftest.findings import Mismatch
from difftest.inputs.batch import Buffer, Inputs
from difftest.inputs.notation import spelled_out
from difftest.inputs.usage import Usage
from ir.errors import UnsupportedError
from ir.interpreter import Interpreter, Lanes, Outcome, Status, library
from ir.interpreter.progress import Limits
from ir.types import PTR, leaves
from ir.values import Function, Instruction

if TYPE_CHECKING:
    from bv.solver import Solver
    from difftest.prove.claim import Claim

_SPOILED_INPUTS, _NULL_POINTERS = 0.25, 0.03
_MOST_TRIPS = 264
_FEWEST_TO_SPOIL = 4
"""Fewer inputs are long runs, which were hard to come by."""
_TRIES_OF_ONE_INPUT, _MOST_BYTES_TRIED, _MOST_WORK_TRIED = 256, 1 << 22, 20_000


class Pair:
    def __init__(self, before: Function, after: Function, reading: Reading | None = None) -> None:
        self._reading = reading = reading or Reading()
        self._written = before, after
        before, after, self._standing_doubt = readable(before, after, reading)
        _require_same_type(before, after)
        old_addresses, addresses = place_globals(before, after)
        self.function, self.usage = before, Usage(before)
        self.interpreter = Interpreter(before, old_addresses)
        # Inputs have to suit the new function too, whose loops may be far wider.
        wider = Usage(after)
        self.usage.constants = list(dict.fromkeys(self.usage.constants + wider.constants))
        self.usage.most_trips = max(self.usage.most_trips, min(wider.most_trips, _MOST_TRIPS))
        self._afters = [Interpreter(each, addresses) for each in variants(before, after)]
        self.new_coverage = Coverage(self._afters[0], None)
        self._after, self._addresses = after, addresses | self.interpreter.addresses
        self._promises = Promises(before, after)
        regions = self.interpreter.initial_regions()
        self._visible = {
            x: y for x, y in regions.items() if y.writable and x not in reading.private
        }
        # A variable that is not listed is given no other contents than its own.
        self.variables = {x: y for x, y in regions.items() if x not in reading.pinned}
        self.interpreter.globals = [
            x for x in self.interpreter.globals if x.name not in reading.pinned
        ]
        callees = [callee_of(x) for y in (self.interpreter, *self._afters) for x in y.outside_calls]
        self._callees = frozenset(x.name for x in callees if not library.math_function(x))
        self._has_math = any(map(library.math_function, callees))
        self._freezes = any(
            each.opcode == "freeze" and each.name for each in self.usage.instructions
        )
        self._only_returns = not leaves(before.signature.result) and not any(
            map(_may_store, self.usage.instructions)
        )
        self._has_parallel_loops = any(map(is_parallel, self.usage.instructions))
        self.doubt: str | None = None
        """What some difference rested on, which therefore proved nothing."""

    def claim(self, solver: Solver) -> Claim:
        """That the new function refines the old one for all inputs."""
        from difftest.prove.pair import claim_of, vet_as_written

        vet_as_written(*self._written, self._reading.layout)
        return claim_of(self.interpreter, self._after, self._addresses, solver)

    def world(self, seed: int) -> Recording:
        return Recording(seed, self._callees)

    def run(
        self,
        inputs: Inputs,
        seed: int,
        limits: Limits,
        *,
        watches: bool = False,
        run_all: bool = False,
    ) -> JudgedPair:
        """With `run_all` there is one input, which is the user's, and stays as it is."""
        if not run_all and inputs.count >= _FEWEST_TO_SPOIL:
            inputs = self.spoiled(inputs, np.random.default_rng(seed))
        judged = self._run(inputs, self.world(seed), limits, watches, run_all)
        if run_all and not judged.wrong.any() and judged.work < _MOST_WORK_TRIED:
            judged = self._tried_again(judged, limits)
        self.doubt = self.doubt or next(iter(judged.doubts.values()), None)
        return judged

    def _tried_again(self, judged: JudgedPair, limits: Limits) -> JudgedPair:
        """The new function may go wrong only for some of the choices that it has."""
        size = sum(each.size for each in judged.expected.memory) + self.interpreter.bytes_per_input
        count = max(2, min(_TRIES_OF_ONE_INPUT, _MOST_BYTES_TRIED // (size + 1)))
        many = judged.inputs.take(np.zeros(count, int))
        again = self._run(many, self.world(judged.seed), limits, False, False)
        again.first = int(again.wrong.argmax())
        return again if again.wrong.any() else judged

    def _run(
        self, inputs: Inputs, world: Recording, limits: Limits, watches: bool, run_all: bool
    ) -> JudgedPair:
        old = inputs.interpret(self.interpreter, limits, None, world, watches)
        rows = (np.isin(old.status, ENDINGS) | run_all).nonzero()[0]
        for after in self._afters:
            judged = JudgedPair(self.function, inputs, world.seed, old, rows)
            if len(rows):
                self._judge(judged, after, world, limits)
            if judged.wrong.any():
                break
        return judged

    def _judge(
        self, judged: JudgedPair, after: Interpreter, world: Recording, limits: Limits
    ) -> None:
        inputs, old, rows, [recorder] = judged.inputs, judged.expected, judged.rows, world.made
        chosen = inputs if len(rows) == inputs.count else inputs.take(rows)
        replay = Replay(world.seed, world.callees, world.knows_math, recorder=recorder, rows=rows)
        # A pass may turn a call of memset, or a closed form, into a loop.
        steps = (
            4 * max(int((old.steps + old.copied.astype(int)).max()), min(limits.steps, 1024)) + 64
        )
        rng = np.random.default_rng([world.seed, 1])
        new = self._with_variables(chosen).interpret(after, Limits(steps, sys.maxsize), rng, replay)
        objects = {each.address: name for name, each in self._visible.items()}
        objects |= {each.address: each.name for each in inputs.buffers} | {HEAP: "returned"}
        judged.compare(new, objects, self._freezes)
        if after is self._afters[0]:
            self.new_coverage.add_edges(new.trace.edges)
        [replayer] = replay.made
        has_no_parts = not (judged.parts or self._callees)
        shows_ending = (self._only_returns or has_no_parts) | (old.status[rows] == Status.TRAPPED)
        judged.count(replayer.finish(np.isin(new.status, ENDINGS)) + shows_ending)
        for index, why in replayer.problems.items():
            judged.fault(index, Mismatch("call", why))
        for mask, why in self._promises.broken(chosen, new, recorder.unknown_calls, rows):
            for index in (mask & ~judged.wrong).nonzero()[0].tolist():
                judged.fault(index, Mismatch("undefined", why))
        if self._has_parallel_loops:
            # Its promise that no iteration depends on another is not enforced.
            judged.excuse(_shares_memory(chosen), None)
        if self._standing_doubt is not None:
            judged.excuse(judged.wrong, self._standing_doubt)
        for name, mask in replayer.doubts.items():
            judged.excuse(mask, f"calls to {name}, of which a pass may know more than dagsim")
        for stop in (x for x in new.stops() if x.status == Status.UNDECIDED):
            judged.excuse(
                new.status == Status.UNDECIDED, f"a choice that IR leaves open: {stop.reason}"
            )
        if self._has_math and world.knows_math and judged.wrong.any():
            self._excuse_libm(judged, new, world, limits)

    def _with_variables(self, inputs: Inputs) -> Inputs:
        """The new function has the old one's pinned variables, even if it does not mention them."""
        regions = (x for x in self._visible.items() if x[0] in self._reading.pinned)
        pinned = (
            Buffer(x, y.address, y.bytes.bits.repeat(inputs.count, axis=0)) for x, y in regions
        )
        return replace(inputs, buffers=(*inputs.buffers, *pinned))

    def _excuse_libm(
        self, judged: JudgedPair, new: Outcome, world: Recording, limits: Limits
    ) -> None:
        """Where libm is asked other questions, a difference counts if no answers explain it."""
        strayed = libm.strayed(judged.expected, judged.rows, new)
        judged.excuse(strayed & judged.differs_only_in(libm.is_close), None)
        unsure = (strayed & judged.wrong).nonzero()[0]
        if len(unsure) and not libm.returns_one_call(self.function):
            blind = Recording(world.seed, world.callees, knows_math=False)
            again = self._run(judged.inputs.take(judged.rows[unsure]), blind, limits, False, False)
            strayed[unsure[again.rows[again.wrong]]] = False
            judged.excuse(strayed, "the last bits of libm's results, as other calls are made")

    def spoiled(self, inputs: Inputs, rng: np.random.Generator) -> Inputs:
        """In some inputs, some lanes of the arguments that allow it become poison or undef,
        and some pointers null."""
        rows = rng.random((inputs.count, 1)) < _SPOILED_INPUTS
        share = 1 / max(2, len(inputs.arguments))

        def spoil(leaf: Lanes) -> Lanes:
            lanes = rows & (rng.random(rows.shape) < share)
            lanes = lanes & (rng.random(leaf.bits.shape) < max(1 / leaf.count, 0.3))
            is_poison = rng.random(rows.shape) < 0.5
            undef = spread(lanes & ~is_poison, leaf.width)
            return Lanes.of(leaf.width, leaf.bits, lanes & is_poison, undef)

        arguments = []
        for parameter, parts in zip(self.function.arguments, inputs.arguments):
            if parameter.type == PTR:
                is_kept = rng.random(rows.shape) >= _NULL_POINTERS
                parts = (replace(parts[0], bits=parts[0].bits * is_kept),)
            arguments.append(
                parts if "noundef" in parameter.attributes else tuple(map(spoil, parts))
            )
        return replace(inputs, arguments=tuple(arguments))


def _shares_memory(inputs: Inputs) -> Array:
    """The inputs in which two arguments lead to one buffer."""
    words = [leaf.bits for parts in inputs.arguments for leaf in parts if leaf.width == 64]
    shares = np.zeros(inputs.count, bool)
    for buffer in inputs.buffers if words else ():
        shares |= buffer.is_near(np.hstack(words)).sum(axis=1) > 1
    return shares


def _may_store(each: Instruction) -> bool:
    name = each.callee.name if isinstance(each.callee, Function) else each.opcode
    return any(word in name for word in ("store", "scatter", "mem"))


def _require_same_type(before: Function, after: Function) -> None:
    old, new = (
        [spelled_out(x) for x in (each.signature.result, *each.signature.parameters)]
        for each in (before, after)
    )
    if old != new:
        raise UnsupportedError(
            f"its type was {before.signature}, and is now {after.signature}", after.location
        )
