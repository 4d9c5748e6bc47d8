"""Holds the new function to the calls that the old one makes to functions with no body.

The old one runs first, and what each call sees and does is recorded. A call by the new one has to
be one of those, and then does the same. Calls that may change the outside keep their order. Others
may be moved and shared, and dropped if they are sure to return; only a speculatable one be added.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from bv.arrays import Array
from difftest.check.refinement.lanes import refines, show_lane
from difftest.check.refinement.outside import (
    Recorder,
    argument_attributes,
    callee_of,
    effects,
    only_prints,
    stated,
    title,
)
from difftest.check.refinement.stand_ins import KNOWN_TO_PASSES
from ir.interpreter import Lanes, Region, Status, World
from ir.interpreter.attributes import enforce
from ir.interpreter.callee_memory import CalleeMemory, Pointer
from ir.interpreter.calls import WINDOW, Call, Window
from ir.interpreter.choices import hashed, mixed
from ir.interpreter.constants import blank
from ir.interpreter.context import Context, rows_of, with_rows
from ir.interpreter.effects import READ, WRITE, allowed_access
from ir.interpreter.lanes import Datum, leaves_of
from ir.interpreter.outside import Outside
from ir.interpreter.program import Program
from ir.types import LaneType, element_of, leaves
from ir.values import Function


@dataclass(frozen=True, kw_only=True)
class Replay(World):
    recorder: Recorder
    rows: Array
    """Which of the recorded inputs the new function gets."""
    made: list[Replayer] = field(default_factory=list)

    def outside(self, program: Program, at: Context, arguments: Sequence[Datum]) -> Outside:
        self.made[:] = [Replayer(program, self, at, arguments)]
        return self.made[0]


class Replayer(Outside):
    def __init__(
        self, program: Program, world: Replay, at: Context, arguments: Sequence[Datum]
    ) -> None:
        super().__init__(program, World(world.seed, frozenset(), world.knows_math), at, arguments)
        self._world, self._recorder, self._rows = world, world.recorder, world.rows
        self._recorded, count = world.recorder.unknown_calls, len(at.inputs)
        self._places = np.zeros(count, np.uint64)
        self.problems: dict[int, str] = {}
        """For each input, the first thing that is wrong with its calls."""
        self.doubts = {name: mask[self._rows] for name, mask in world.recorder.doubts.items()}
        if (heap := world.recorder.heap) is not None:
            at.memory.add(Region(heap.address, heap.data[self._rows]))
        if world.callees:
            self._memory = CalleeMemory(program, at, arguments, meddles=False)
        self._index = _Index(self._recorded)

    def _unknown(self, at: Context, callee: Function, arguments: list[Datum]) -> Datum:
        call = at.instruction
        declared = [each.attributes for each in callee.arguments] + [{}] * len(arguments)
        arguments = [enforce(at, x, y, "an argument") for x, y in zip(arguments, declared)]
        result = list(leaves_of(blank(call.type, len(at.inputs))))
        is_left = at.progress.running(at.inputs)
        inputs, parts = self._rows[at.inputs], [leaves_of(each) for each in arguments]
        is_plain = np.all([x.exact.all(axis=1) for part in parts for x in part] or [True], axis=0)
        excuses: dict[int, str] = {}
        keys = (
            _key_of_arguments(inputs, callee.name, parts),
            _key_of_place(inputs, self._places[at.inputs]),
        )
        for key, is_eligible in zip(keys, (is_plain, True)):
            for entries, rows in self._index.candidates(key, is_left, is_eligible):
                old, old_rows = (
                    self._recorded[self._index.numbers[entries[0]]],
                    self._index.rows[entries],
                )
                here, mine = at.only(rows), [[rows_of(x, rows) for x in part] for part in parts]
                fits = np.ones(len(rows), bool)
                for row, why in self._differences(here, mine, old, old_rows):
                    fits[row] = False
                    excuses.setdefault(int(rows[row]), why)
                if not fits.any():
                    continue
                rows, old_rows = rows[fits], old_rows[fits]
                is_left[rows], self._index.is_met[entries[fits]] = False, True
                self._repeat(
                    at.only(rows),
                    [[rows_of(x, fits.nonzero()[0]) for x in part] for part in mine],
                    old,
                    old_rows,
                )
                if len(result) == len(old.result):
                    result = [
                        with_rows(x, rows, rows_of(y, old_rows)) for x, y in zip(result, old.result)
                    ]
        self._refuse(at, is_left, excuses)
        if "noreturn" in stated(call):
            at.stop_all(f"a call to {title(call)}", Status.TRAPPED)
        for attributes, value in zip(argument_attributes(call), arguments):
            if "returned" in attributes and self._was_returned(callee.name):
                return value
        value = result[0] if isinstance(call.type, LaneType) else tuple(result)
        return enforce(at, value, callee.result_attributes, "the result")

    def _was_returned(self, name: str) -> bool:
        """The argument itself may be a local, which lies elsewhere than in the old function."""
        sites = (x for x in self._recorder.sites if callee_of(x).name == name)
        return any("returned" in each for x in sites for each in argument_attributes(x))

    def _differences(
        self, at: Context, arguments: list[list[Lanes]], old: Call, old_rows: Array
    ) -> Iterator[tuple[int, str]]:
        """The rows in which this is not that call, each with why."""
        call, name, every = at.instruction, title(at.instruction), range(len(old_rows))
        if title(old.instruction) != name:
            if KNOWN_TO_PASSES in stated(old.instruction):
                self._doubt(title(old.instruction), at.inputs)
            why = f"it used to call {title(old.instruction)}, and now calls {name}"
            yield from ((row, why) for row in every)
            return
        if _shapes([*arguments, leaves_of(blank(call.type, 1))]) != _shapes(
            [*old.arguments, old.result]
        ):
            yield from ((row, f"{name} is called with other types") for row in every)
            return
        if old.place is not None:
            for row in (old.place[old_rows] != self._places[at.inputs]).nonzero()[0].tolist():
                yield row, f"a call to {name} is moved past one that may change its result"
        for number, (before, now, operand) in enumerate(
            zip(old.arguments, arguments, call.operands), 1
        ):
            for whole, leaf, (_, type_) in zip(before, now, leaves(operand.type)):
                was = rows_of(whole, old_rows)
                wrong = ~refines(was, leaf)
                for row in wrong.any(axis=1).nonzero()[0].tolist():
                    lane = int(wrong[row].argmax())
                    place = f"lane {lane} of " * (leaf.count > 1) + f"argument {number} of {name}"
                    shown = (show_lane(x, row, lane, element_of(type_)) for x in (was, leaf))
                    yield row, f"{place} was {', and is now '.join(shown)}"
        for window in old.seen:
            pointer, offsets = _aim(window, arguments, old_rows)
            seen, was = self._memory.look(at, pointer, offsets), rows_of(window.data, old_rows)
            is_inside = np.arange(WINDOW) < np.minimum(window.sizes[old_rows], seen.sizes)[:, None]
            wrong = is_inside & ((was.bits ^ seen.data.bits) & ~was.unknown_bits != 0)
            way = "" if window.argument is None else f" through argument {window.argument + 1}"
            for row in wrong.any(axis=1).nonzero()[0].tolist():
                yield row, f"{name} may read memory{way} that now holds something else"

    def _repeat(
        self, at: Context, arguments: list[list[Lanes]], old: Call, old_rows: Array
    ) -> None:
        call, name = at.instruction, title(at.instruction)
        self._places[at.inputs] += old.is_ordered
        if KNOWN_TO_PASSES not in stated(call):
            if any(x & ~y for x, y in zip(effects(old.instruction), effects(call))):
                at.stop_all(f"{name} is said to leave alone memory that it may use")
            if "noreturn" in stated(call) - stated(old.instruction):
                at.stop_all(f"{name} is said not to return")
        for window in old.clobbered:
            pointer, offsets = _aim(window, arguments, old_rows)
            sizes = window.sizes[old_rows]
            if window.argument is not None:
                if not allowed_access(argument_attributes(call)[window.argument]) & WRITE:
                    at.stop(
                        sizes != 0, f"{name} writes through a pointer that is said to be read-only"
                    )
            self._memory.overwrite(
                at, pointer.addresses, offsets, sizes, window.data.bits[old_rows]
            )

    def _refuse(self, at: Context, is_left: Array, excuses: dict[int, str]) -> None:
        call, name = at.instruction, callee_of(at.instruction).name
        if name in self._recorder.vague:
            is_left = is_left & ~self._recorder.vague[name][self._rows[at.inputs]]
        sites = [x for x in self._recorder.sites if callee_of(x).name == name]
        if (
            not is_left.any()
            or all("speculatable" in stated(x) for x in sites or [call])
            and KNOWN_TO_PASSES not in stated(call)
        ):
            return
        # A pass that knows a function may call a variant of it, such as one for vectors.
        if (
            KNOWN_TO_PASSES in stated(call)
            and (not only_prints(callee_of(call)) or not sites)
            or (not sites and self._recorder.has_known)
        ):
            self._doubt(title(call), at.inputs[is_left])
        for row in is_left.nonzero()[0].tolist():
            why = excuses.get(row, f"it now makes a call to {title(call)} that it did not make")
            self.problems[int(at.inputs[row])] = why
        at.stop(is_left, name, Status.CALLED)

    def _doubt(self, name: str, inputs: Array) -> None:
        self.doubts.setdefault(name, np.zeros(len(self._rows), bool))[inputs] = True

    def finish(self, is_over: Array) -> Array:
        """Notes the calls that are missing from these inputs. Gives how many each had to make."""
        index, made = self._index, np.zeros(self._recorder.count, np.int64)
        positions = np.full(self._recorder.count, -1)
        positions[self._rows[is_over]] = is_over.nonzero()[0]
        is_required = np.array([each.is_required for each in self._recorded], bool)[index.numbers]
        np.add.at(made, index.inputs[is_required], 1)
        # One call serves for all those that are the same.
        is_missing = is_required & ~np.isin(index.identities, index.identities[index.is_met])
        entries = (is_missing & (positions[index.inputs] >= 0)).nonzero()[0]
        for entry in entries[np.argsort(index.numbers[entries], kind="stable")].tolist():
            call, row = (
                self._recorded[index.numbers[entry]].instruction,
                positions[index.inputs[entry]],
            )
            self.problems.setdefault(int(row), f"it no longer makes a call to {title(call)}")
            if KNOWN_TO_PASSES in stated(call):
                self._doubt(title(call), row)
        return made[self._rows]


class _Index:
    """Has an entry for each input of each recorded call, in the order of their keys."""

    def __init__(self, calls: Sequence[Call]) -> None:
        def column(parts: list[Array], dtype: type) -> Array:
            return np.concatenate([np.zeros(0, dtype), *parts])

        keys = [
            _key_of_place(x.inputs, x.place)
            if x.is_ordered
            else _key_of_arguments(x.inputs, callee_of(x.instruction).name, x.arguments)
            for x in calls
        ]
        order = np.argsort(column(keys, np.uint64), kind="stable")
        self._keys = column(keys, np.uint64)[order]
        self.numbers = column([np.full(len(x.inputs), n) for n, x in enumerate(calls)], int)[order]
        self.rows = column([np.arange(len(x.inputs)) for x in calls], int)[order]
        self.inputs = column([x.inputs for x in calls], int)[order]
        self.identities = mixed(column([x.identity for x in calls], np.uint64)[order], self._keys)
        self.is_met = np.zeros(len(order), bool)
        self._latest = np.zeros(len(order) + 1, int)

    def candidates(
        self, keys: Array, is_left: Array, is_eligible: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Entries of one call, with the rows that have their keys, until no such row is left.
        Calls most often keep their order, so the search goes on from where it last ended."""
        first, end = (self._keys.searchsorted(keys, side) for side in ("left", "right"))
        start, sizes = self._latest[first], end - first
        for step in range(int(sizes.max(initial=0))):
            rows = (is_left & is_eligible & (step < sizes)).nonzero()[0]
            if not len(rows):
                return
            self._latest[first[rows]] = (start[rows] + step) % sizes[rows]
            entries = first[rows] + self._latest[first[rows]]
            for number in np.unique(self.numbers[entries]).tolist():
                same = self.numbers[entries] == number
                yield entries[same], rows[same]


def _key_of_place(inputs: Array, places: Array) -> Array:
    return mixed(mixed(inputs.astype(np.uint64), 1), places)


def _key_of_arguments(inputs: Array, name: str, arguments: Sequence[Sequence[Lanes]]) -> Array:
    key = mixed(inputs.astype(np.uint64), zlib.crc32(name.encode()) << 32)
    for leaf in (leaf for parts in arguments for leaf in parts):
        key = hashed(key, leaf)
    return key


def _shapes(values: Sequence[Sequence[Lanes]]) -> list[list[tuple[int, int]]]:
    return [[(leaf.width, leaf.count) for leaf in parts] for parts in values]


def _aim(window: Window, arguments: list[list[Lanes]], rows: Array) -> tuple[Pointer, Array]:
    """Where the new function has what the window showed."""
    offsets = window.offsets[rows]
    if window.argument is None:
        return Pointer(None, offsets.astype(np.uint64), READ, {}), np.zeros_like(offsets)
    [pointer] = arguments[window.argument]
    return Pointer(window.argument, pointer.bits[:, 0] * pointer.exact[:, 0], READ, {}), offsets
