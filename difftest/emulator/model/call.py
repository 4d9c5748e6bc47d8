"""Takes a batch from the entry to its outcome. The inputs at the lowest address run first, so
that those which have parted at a branch meet again."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bv.arrays import Array
from difftest.emulator.batch import Batch, Bytes, Fault, Outcome, Status
from difftest.emulator.layout import RETURN_ADDRESS
from difftest.emulator.memory import span_of
from difftest.emulator.model.alone import HOT, run_alone
from difftest.emulator.model.code import Code
from difftest.emulator.model.memory import Crowded
from difftest.emulator.model.state import State, word
from difftest.emulator.model.together import run_together

_MOST_TOGETHER = 8192
_MOST_ALONE = 24
_LONG = 512
_NO_LIMIT = 1 << 64


def call(code: Code, entry: int, batch: Batch, results: Sequence[str]) -> Outcome:
    isa = code.isa
    views = {name: (name, width) for name, width in isa.registers.items()} | dict(isa.views)
    sizes = {name: -(-width // 8) for name, (_, width) in views.items()}
    del sizes[isa.stack_pointer]
    batch.require_fit(sizes, results)

    def blank(size: int) -> Bytes:
        return np.empty((batch.count, size), np.uint8)

    faults, clobbered = dict[int, Fault](), dict[int, str]()
    outcome = Outcome(
        np.full(batch.count, Status.TIMEOUT, np.uint8),
        {name: blank(sizes[name]) for name in results},
        [blank(region.data.shape[1]) for region in batch.regions],
        faults,
        clobbered,
        np.tile(code.trace.blank, (batch.count, 1)),
    )
    done, most = 0, _MOST_TOGETHER
    while done < batch.count:
        rows = slice(done, min(done + most, batch.count))
        try:
            state = State(code, part_of(batch, rows))
            _Schedule(state, batch.stops_at_timeout).run(entry)
        except Crowded:
            most = max((rows.stop - done) // 4, 1)
            continue
        _find_stray_writes(state)
        _collect(state, batch, outcome, rows)
        clobbered |= {done + row: name for row, name in _find_clobbers(state).items()}
        faults |= {done + row: fault for row, fault in sorted(state.faults.items())}
        outcome.status[rows], done = state.status, rows.stop
        if batch.stops_at_timeout and (state.status == Status.TIMEOUT).any():
            break
    return outcome


def part_of(batch: Batch, rows: slice) -> Batch:
    def part(values: Bytes) -> Bytes:
        return values if len(values) == 1 else values[rows]

    return replace(
        batch,
        count=rows.stop - rows.start,
        registers={name: part(values) for name, values in batch.registers.items()},
        stack=None if batch.stack is None else part(batch.stack),
        regions=[replace(each, data=part(each.data)) for each in batch.regions],
    )


class _Schedule:
    def __init__(self, state: State, stops_at_timeout: bool) -> None:
        self._state, self._stops_at_timeout = state, stops_at_timeout
        self._waiting = defaultdict[int, list[Array]](list)
        self._given_up = state.count
        """The inputs from this one on are run no further."""

    def run(self, entry: int) -> None:
        state, waiting, runs = self._state, self._waiting, 0
        waiting[entry].append(np.arange(state.count))
        while waiting:
            groups = waiting.pop(address := min(waiting))
            if address == RETURN_ADDRESS:
                continue
            rows = groups[0] if len(groups) == 1 else np.sort(np.concatenate(groups))
            if rows[-1] >= self._given_up:
                state.end(rows[rows >= self._given_up], Status.TIMEOUT)
                self._wait(address, rows[rows < self._given_up])
            elif (block := state.code.block(address)) is None:
                state.fail(rows, "fetch", np.array([address], np.uint64))
            elif len(rows) <= _MOST_ALONE and block.runs >= HOT:
                self._run_each(address, rows, min(waiting, default=_NO_LIMIT))
            elif self._stops_at_timeout and (runs := runs + 1) >= _LONG and runs.bit_count() == 1:
                # If the loop is endless, one input finds that out sooner than all.
                self._wait(address, rows[1:])
                self._run_each(address, rows[:1], _NO_LIMIT)
            else:
                block.runs += 1
                for target, group in run_together(state, block, rows):
                    self._wait(target, group)

    def _wait(self, address: int, rows: Array) -> None:
        if len(rows):
            self._waiting[address].append(rows)

    def _run_each(self, address: int, rows: Array, limit: int) -> None:
        for index, row in enumerate(rows.tolist()):
            stop = run_alone(self._state, address, row, limit) if row < self._given_up else address
            if stop is not None:
                self._wait(stop, rows[index : index + 1])
            elif self._stops_at_timeout and self._state.status[row] == Status.TIMEOUT:
                self._given_up = row


def _find_stray_writes(state: State) -> None:
    for gap in state.mappings.gaps:
        window = next(each for each in state.memory.windows if gap.start in each.pages)
        rows, addresses = window.changes(gap)
        if len(rows):
            state.fail(rows, "write", addresses)


def _collect(state: State, batch: Batch, outcome: Outcome, rows: slice) -> None:
    for name, values in outcome.registers.items():
        values[rows] = state.bytes(name)
    for region, values in zip(batch.regions, outcome.memory):
        for window in state.memory.windows:
            if region.address in window.pages:
                values[rows] = window.columns(span_of(region))
    assert outcome.trace is not None
    for name, columns in state.code.trace.columns.items():
        outcome.trace[rows, columns] = state.bytes(name)
    outcome.trace[rows][state.status != Status.FINISHED] = state.code.trace.blank


def _find_clobbers(state: State) -> dict[int, str]:
    found, isa = dict[int, str](), state.code.isa
    for name in (isa.stack_pointer, *isa.callee_saved):
        whole, size = state.view(name)
        kept = word(state.stack.address) if name == isa.stack_pointer else state.initial[whole]
        if (differs := state.bytes(name) != kept[:, :size]).any():
            rows = (differs.any(axis=1) & (state.status == Status.FINISHED)).nonzero()[0]
            state.status[rows] = Status.CLOBBER
            found |= dict.fromkeys(rows.tolist(), whole)
    return found
