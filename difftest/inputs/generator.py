"""Makes batches of inputs for a function: its arguments, and buffers for its pointers."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from bv.arrays import Array, ones, sign_bit, wrap
from difftest.emulator import PAGE, Bytes
from difftest.inputs.batch import MAX_BUFFERS, Buffer, Inputs, buffer_address, rotated
from difftest.inputs.interesting_values import Style, random_bytes
from difftest.inputs.sampler import Sampler
from difftest.inputs.usage import Footprint, Usage
from ir.interpreter import Interpreter, Lanes, Outcome, Status, World, to_bytes
from ir.interpreter.progress import LONGEST, Limits
from ir.interpreter.provenance import has_pointers
from ir.types import (
    I8,
    I64,
    PTR,
    FloatType,
    LaneType,
    ScalarType,
    VectorType,
    align_up,
    allocation_size,
    element_of,
    lane_count,
    leaves,
    with_element,
)
from ir.values import Argument, Instruction, Module, Value, Variable

_LARGEST_BUFFER, _LARGEST_FOR_COUNTS = 1 << 20, 6 << 10
_BATCH_WORK = 8_000
_WIDEST_ALIGNMENT = 64
_ROOM_BEFORE, _ROOM_AFTER = 128, 1088
"""Around a pointer that is indexed at run time: enough for a table of 256 words."""
_PROBES, _PROBE_INPUTS = 8, 32
_MOST_IN_A_BATCH = 30_000
"""Instructions for each input. A function that needs more gets its inputs one at a time."""
_MOST_FILLS = 24


@dataclass
class _Plan:
    """One buffer. Its roots point at `anchor`, and then each input moves them by up to `slack`."""

    name: str
    address: int
    roots: list[Value]
    anchor: int
    size: int
    slack: int


class Interpreted(Protocol):
    """A function that is ready to be given inputs."""

    interpreter: Interpreter
    usage: Usage

    def world(self, seed: int) -> World | None: ...


class InputMaker:
    def __init__(
        self, module: Module, subject: Interpreted, seed: int, work: int = LONGEST.work
    ) -> None:
        """One input may take so much `work`, if the function does nothing in less."""
        interpreter, usage, self._world = subject.interpreter, subject.usage, subject.world(seed)
        self.sampler = Sampler(usage, seed)
        self.limits, self._most_work = (
            Limits(256 + 2 * usage.most_trips, _BATCH_WORK + 16 * len(usage.instructions)),
            work,
        )
        self.is_slow = self.seems_endless = False
        self.addresses = interpreter.addresses
        self._interpreter, self.usage = interpreter, usage
        self.arguments = interpreter.function.arguments
        self._footprints = usage.footprints
        self.roots = [root for root in usage.footprints if not isinstance(root, Variable)]
        self.roots = self.roots[:MAX_BUFFERS]
        self._names = _names(self.roots, {*module.variables, *module.functions})
        self._initial = interpreter.initial_regions()
        self._variables = [
            each
            for each in interpreter.globals
            if isinstance(each, Variable)
            and not (each.constant and each.initializer)
            and allocation_size(each.value_type)
        ]
        self._aliasing: list[Value] = [
            root
            for root in self.roots
            if isinstance(root, Argument)
            and not root.attributes.keys() & {"noalias", "sret"}
            and root not in usage.apart
        ]
        self._pointers: dict[Value, Array] = {}
        for footprint in (self._footprints[root] for root in self.roots):
            if footprint.varies:
                footprint.low -= _ROOM_BEFORE
                footprint.high += _ROOM_AFTER
        if usage.has_loops or any(each.varies for each in self._footprints.values()):
            self._probe()

    @property
    def has_buffers(self) -> bool:
        return any(isinstance(root, Argument) for root in self.roots)

    @property
    def may_overlap(self) -> bool:
        return len(self._aliasing) > 1

    @property
    def buffer_bytes(self) -> int:
        return sum(plan.size for plan in self._plans(overlap=False))

    def element_sizes(self) -> list[int]:
        """Of what each buffer holds, where they do not overlap."""
        return [allocation_size(self._element(root)) for root in (*self.roots, *self._variables)]

    def _element(self, root: Value) -> ScalarType:
        loads = self._footprints.get(root, Footprint()).loads
        types = [element_of(type_) for offset, type_ in loads if offset is None]
        types = types or [element_of(type_) for _, type_ in loads]
        return min(types, key=lambda type_: type_.bits, default=I8)

    def holds_floats(self, index: int) -> bool:
        return isinstance(self._element(self.roots[index]), FloatType)

    def fills(self, index: int) -> list[bytes]:
        """Elements to fill a buffer with: -1, the highest, the lowest, 1 and 0, and then others."""
        element = self._element(self.roots[index])
        size, top = allocation_size(element), sign_bit(element.bits)
        if isinstance(element, FloatType):
            numbers = np.array([-1, 1024, -1024, 1, 0, 0.5, -0.0, 3], f"f{size}")
            return [each.tobytes() for each in np.resize(numbers, _MOST_FILLS)]
        lanes = [-1, top - 1, top, 1, 0, 255, 32767, *self.sampler.integers()]
        chosen = list(dict.fromkeys(each & ones(element.bits) for each in lanes[5:]))
        return [
            (x & ones(element.bits)).to_bytes(size, "little")
            for x in (lanes[:5] + chosen * _MOST_FILLS)[:_MOST_FILLS]
        ]

    def make(self, count: int, *, overlap: bool = False, tame: bool = False) -> Inputs:
        self.sampler.start(count, tame)
        plans = self._plans(overlap)
        shifts = {root: self._shifts(root, plan, count) for plan in plans for root in plan.roots}
        self._pointers = {
            root: (plan.address + plan.anchor + shifts[root]).astype(np.uint64)[:, None]
            for plan in plans
            for root in plan.roots
        }
        arguments = {each: self._argument(each) for each in self.arguments}
        if tested := self.usage.preconditions.tested:
            drawn = self.usage.preconditions.kept(
                lambda: [self._argument(x)[0] for x in tested], self.sampler.rng
            )
            arguments |= {each: (lanes,) for each, lanes in zip(tested, drawn)}
        buffers = tuple(self._buffer(plan, shifts, count) for plan in plans)
        return Inputs(count, tuple(arguments.values()), buffers)

    def _argument(self, argument: Argument) -> tuple[Lanes, ...]:
        return tuple(
            Lanes(element_of(leaf).bits, self._lanes((argument, offset), argument, leaf))
            for offset, leaf in leaves(argument.type)
        )

    def _plans(self, overlap: bool) -> list[_Plan]:
        shared = self._aliasing if overlap else []
        groups = [shared] * bool(shared) + [[root] for root in self.roots if root not in shared]
        plans = []
        for index, roots in enumerate(groups):
            footprints = [self._footprints[root] for root in roots]
            align = min(max(_WIDEST_ALIGNMENT, *(each.align for each in footprints)), 1 << 16)
            before = min(-min(each.low for each in footprints), _LARGEST_BUFFER)
            after = min(max(each.high for each in footprints), _LARGEST_BUFFER)
            # A vectorised loop tests at run time whether its pointers are a few vectors apart.
            slack = align * (5 if len(roots) > 1 and self.usage.has_loops else 1)
            anchor = align_up(before, align)
            name, address = self._names[roots[0]], buffer_address(index)
            plans.append(_Plan(name, address, roots, anchor, anchor + after + slack, slack))
        for variable in self._variables:
            region = self._initial[variable.name]
            plans.append(_Plan(variable.name, region.address, [variable], 0, region.bytes.count, 0))
        return plans

    def _shifts(self, root: Value, plan: _Plan, count: int) -> Array:
        """Leaves a pointer no better aligned than its accesses need."""
        if not plan.slack:
            return np.zeros(count, np.int64)
        footprint = self._footprints[root]
        steps = self.sampler.rng.integers(0, max(plan.slack // footprint.align, 1), count)
        if len(plan.roots) > 1:
            steps = np.where(self.sampler.some(0.5), steps % 3, steps)
        return steps * footprint.align + footprint.phase

    def _lanes(self, source: Hashable, value: Argument | Instruction, type_: LaneType) -> Array:
        element, sampler = element_of(type_), self.sampler
        root = self.usage.ends.get(value, value)
        if root not in self._pointers or element != (PTR if has_pointers(value.type) else I64):
            drawn_as = with_element(type_, I64) if element == PTR else type_
            return sampler.draw(source, drawn_as, self.usage.preconditions.allowed.get(value))
        footprint, pointers = self._footprints[root], self._pointers[root]
        unit = max([footprint.align, *(allocation_size(element_of(t)) for _, t in footprint.loads)])
        shape = (len(pointers), lane_count(type_))
        if root is not value or shape[1] > 1:
            most = self.usage.most_trips if root is not value else min(2 * shape[1], 64)
            pointers = pointers + sampler.rng.integers(0, most, shape, np.uint64) * unit
        if self.usage.compares_pointers:
            pointers = pointers * ~sampler.some(0.04)[:, None]
        return pointers

    def _buffer(self, plan: _Plan, shifts: dict[Value, Array], count: int) -> Buffer:
        first, *others = plan.roots
        data = self._contents(first, plan, shifts[first], count)
        for number, root in enumerate(others):
            mine = self.sampler.some(1 / (number + 2))[:, None]
            data = np.where(mine, self._contents(root, plan, shifts[root], count), data)
        if isinstance(first, Variable) and first.initializer is not None:
            data[self.sampler.some(0.25)] = self._initial[first.name].bytes.bits
        if isinstance(first, Argument):
            align = max(self._footprints[root].align for root in plan.roots)
            return Buffer(plan.name, plan.address, data, align)
        is_constant = isinstance(first, Variable) and first.constant
        return Buffer(plan.name, plan.address, data, writable=not is_constant)

    def _contents(self, root: Value, plan: _Plan, shifts: Array, count: int) -> Bytes:
        """Random bytes, but for lanes of the right type wherever the function loads some."""
        data = np.ascontiguousarray(random_bytes(self.sampler.rng, count, plan.size))
        loads = self._footprints.get(root, Footprint()).loads
        anywhere = [(type_, load) for (offset, type_), load in loads.items() if offset is None]
        for number, (type_, load) in enumerate(anywhere):
            element, stride = element_of(type_), allocation_size(type_)
            if lanes := plan.size // stride:
                bits = self._lanes((root, None, type_), load, VectorType(element, lanes))
                rows = self.sampler.some(1 / (number + 1))
                data[rows, : lanes * stride] = to_bytes(wrap(bits[rows], 8 * stride), 8 * stride)
        filled: set[int] = set()
        for (offset, type_), load in loads.items():
            if offset is not None:
                bits = self._lanes((root, offset, type_), load, type_)
                part, start = to_bytes(bits, element_of(type_).bits), plan.anchor + offset
                if 0 <= start <= plan.size - part.shape[1]:
                    # Where loads of several types meet, each has its turn.
                    rows = self.sampler.some(0.5 if offset in filled else 1)
                    filled.add(offset)
                    data[rows, start : start + part.shape[1]] = part[rows]
        return rotated(data, shifts, plan.size) if plan.slack and loads else data

    def _probe(self) -> None:
        """Runs tame inputs, and grows the buffers and the limits until most of them fit."""
        sampler, has_loops = self.sampler, self.usage.has_loops
        for number in range(_PROBES):
            inputs, outcome = self._run_tame()
            if number == 0 and has_loops and _ended(outcome) == 0:
                # The loop may count from zero down to its bound, or from there up to zero.
                sampler.counts_are_negative = True
                if _ended((turned := self._run_tame())[1]):
                    inputs, outcome = turned
                else:
                    sampler.counts_are_negative = False
            is_least = sampler.tame_counts == Style.TINY or not self.usage.bounds
            if (outcome.status == Status.STEP_LIMIT).any() and not _ended(outcome) and is_least:
                return self._probe_alone()
            # Large counts are left to the long runs.
            if self._grow_all(
                inputs, outcome, _LARGEST_BUFFER if is_least else _LARGEST_FOR_COUNTS
            ):
                continue
            if is_least or _ended(outcome) > 0.1:
                return None
            sampler.tame_counts = Style.TINY
        return None

    def _probe_alone(self) -> None:
        """Finds what it takes for an input with small counts to go round its loops and return."""
        limits, work = Limits(LONGEST.steps, self._most_work), 0
        for _ in range(2 * _PROBES):
            inputs = self.make(1, tame=True)
            outcome = inputs.interpret(self._interpreter, limits, None, self._world)
            self._grow_all(inputs, outcome, _LARGEST_BUFFER)
            if outcome.status[0] == Status.FINISHED and outcome.steps[0]:
                count = self._interpreter.instructions_run(outcome)
                self.is_slow = count > _MOST_IN_A_BATCH
                most = min(3 * outcome.work, limits.work) if self.is_slow else 8 * count
                steps = max(3 * int(outcome.steps[0]), self.limits.steps)
                self.limits = Limits(steps, max(most, self.limits.work))
                return
            if (work := work + outcome.work) > self._most_work:
                break
        self.seems_endless = True

    def _grow_all(self, inputs: Inputs, outcome: Outcome, most: int) -> bool:
        pairs = enumerate(zip(self.roots, inputs.buffers))
        grown = [self._grow(root, buffer, outcome, index, most) for index, (root, buffer) in pairs]
        return any(grown)

    def _run_tame(self) -> tuple[Inputs, Outcome]:
        count = max(1, min(_PROBE_INPUTS, (16 << 20) // max(self.buffer_bytes, 1)))
        inputs = self.make(count, tame=True)
        return inputs, inputs.interpret(self._interpreter, self.limits, None, self._world)

    def _grow(self, root: Value, buffer: Buffer, outcome: Outcome, index: int, most: int) -> bool:
        footprint, pointers = self._footprints[root], self._pointers[root]
        before = replace(footprint)
        footprint.align = max(footprint.align, outcome.memory[index].alignment)
        missed = (outcome.bad_size != 0) & buffer.is_near(outcome.bad_address)
        if missed.mean() > 0.1:
            starts = (outcome.bad_address - pointers[:, 0])[missed].view(np.int64)
            low, high = int(starts.min()), int(starts.max()) + int(outcome.bad_size[missed].max())
            # A loop stops at the first byte that is missing, however many more it would need.
            factor = 4 if self.usage.has_loops else 1
            if low < footprint.low:
                footprint.low = max(min(low, factor * footprint.low), min(-most, footprint.low))
            if high > footprint.high:
                footprint.high = min(max(high, factor * footprint.high), max(most, footprint.high))
            footprint.align = max(footprint.align, int(outcome.bad_alignment[missed].max()))
        return footprint != before


def _ended(outcome: Outcome) -> float:
    """The share of inputs that returned after they had been round a loop."""
    return float(((outcome.status == Status.FINISHED) & outcome.has_looped).mean())


def against_guards(inputs: Inputs, touched: list[Array], at_end: bool) -> Inputs:
    """Moves the last, or the first, byte that each input touches next to an unmapped page."""
    for index, (buffer, mask) in enumerate(zip(inputs.buffers, touched)):
        if not buffer.align:
            continue
        spare = (mask[:, ::-1] if at_end else mask).argmax(axis=1)
        gap = -buffer.size % PAGE if at_end else 0
        distances = (spare + gap) // buffer.align * buffer.align
        address = buffer.address + gap
        inputs = inputs.moved(index, distances if at_end else -distances, address, buffer.size)
    return inputs


def _names(roots: list[Value], taken: set[str]) -> dict[Value, str]:
    names = {}
    for root in roots:
        name = re.sub(r"\W", "_", getattr(root, "name", ""), flags=re.ASCII)
        name = name if name[:1].isalpha() else f"p{name}"
        while name in taken:
            name += "_"
        taken.add(name)
        names[root] = name
    return names
