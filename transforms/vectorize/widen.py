"""Writes the body of the vector loop, step by step as the plan says."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ir.types import PTR, VOID
from ir.values import Block, Instruction, Poison, Value
from transforms.builder import Builder
from transforms.vectorize import idioms
from transforms.vectorize.counters import Counters
from transforms.vectorize.expander import Expander
from transforms.vectorize.groups import Group
from transforms.vectorize.idioms import vector_of
from transforms.vectorize.legality import Analysis
from transforms.vectorize.memory import Access, pointer_of
from transforms.vectorize.plan import Plan, Treatment


class Widener:
    """A step gives a vector, a scalar for each lane, or one scalar. Users convert as they need."""

    def __init__(
        self, builder: Builder, expander: Expander, analysis: Analysis, plan: Plan
    ) -> None:
        self._builder, self._expander = builder, expander
        self._analysis, self._plan, self._width = analysis, plan, plan.width
        self.blocks = [builder.block("vector.body")]
        builder.at_end(self.blocks[0])
        self.counters = Counters(builder, expander, plan.width)
        self.active: Value | None = None
        """With a folded tail, the lanes that are not beyond the end."""
        self.vectors: dict[Value, Value] = {}
        self._scalars: dict[tuple[Value, int], Value] = {}
        self._masks: dict[Value, Value] = {}

    def write_steps(self) -> None:
        """Reductions must have their phis in `vectors` by now."""
        treatments = self._plan.treatments
        sunk = {step for treatment in treatments.values() for step in treatment.sunk}
        groups = {x.group.anchor.step: x.group for x in treatments.values() if x.group}
        for step in self._analysis.order:
            if step in groups:
                self._interleave(groups[step])
            elif step in treatments and step not in sunk and not self._analysis.counter(step):
                self._write(step, treatments[step])

    def vector(self, value: Value) -> Value:
        analysis = self._analysis
        if analysis.body.is_invariant(value):
            return self._expander.splat(value, self._width)
        if form := analysis.counter(value):
            return self.counters.vector(form, value.type)
        if value not in self.vectors and analysis.is_uniform(value):
            type_ = vector_of(value.type, self._width)
            self.vectors[value] = self._builder.splat(self.lane(value, 0), type_, "broadcast")
        elif value not in self.vectors:
            lanes = [self.lane(value, lane) for lane in range(self._width)]
            self.vectors[value] = idioms.packed(self._builder, lanes)
        return self.vectors[value]

    def lane(self, value: Value, lane: int) -> Value:
        """What it makes is not remembered, since it may lie in a predicated block."""
        analysis = self._analysis
        if analysis.body.is_invariant(value):
            return self._expander.invariant(value)
        if form := analysis.counter(value):
            return self.counters.lane(form, value.type, lane)
        key = (value, 0 if analysis.is_uniform(value) else lane)
        return self._scalars.get(key) or self._builder.extract(self.vectors[value], lane)

    def _write(self, step: Instruction, treatment: Treatment) -> None:
        access, decision = self._analysis.accesses.get(step), treatment.decision
        is_consecutive = access is not None and access.is_consecutive
        if step in self.vectors or treatment.group:
            return
        if step.opcode == "phi":
            self._recur(step)
        elif decision == "uniform":
            # Of the stores to one address, the last lane's is the one that stays.
            lane = self._width - 1 if step.type == VOID else 0
            self._scalars[step, 0] = self._replicate(step, lane)
        elif decision == "scalarize":
            for lane in range(self._width):
                self._scalars[step, lane] = self._replicate(step, lane)
        elif decision == "predicate" and (treatment.sunk or not is_consecutive):
            self._predicate(step, treatment.sunk)
        elif access:
            # The back end gives a masked access that the target lacks a branch for each lane.
            self._access(access, decision == "gather-scatter")
        else:
            self._widen(step)

    def _widen(self, step: Instruction) -> None:
        operands = [
            self.lane(value, 0)
            if idioms.stays_scalar(step, index, self._analysis.is_uniform(value))
            else self.vector(value)
            for index, value in enumerate(step.operands)
        ]
        type_ = vector_of(step.type, self._width)
        self.vectors[step] = self._builder.like(step, type_, operands, step.name)

    def _recur(self, phi: Instruction) -> None:
        start, current = map(self.vector, phi.operands)
        previous = self.counters.carry(start, "vector.recur", lambda: current)
        self.vectors[phi] = idioms.spliced(self._builder, previous, current, phi.name)

    def _replicate(self, step: Instruction, lane: int) -> Value:
        access = self._analysis.accesses.get(step)
        if access and access.address:
            operands = [self.lane(value, lane) for value in step.operands[:-1]]
            operands.append(self.counters.lane(access.address, PTR, lane))
        else:
            operands = [self.lane(value, lane) for value in step.operands]
        return self._builder.like(step, step.type, operands, step.name)

    def _mask(self, step: Instruction) -> Value | None:
        guard = self._analysis.body.guards.get(step)
        if guard is None or self.active is None:
            return self.vector(guard) if guard else self.active
        if guard not in self._masks:
            self._masks[guard] = idioms.both(self._builder, self.active, self.vector(guard))
        return self._masks[guard]

    def _predicate(self, step: Instruction, sunk: list[Instruction]) -> None:
        builder, analysis = self._builder, self._analysis

        def run(lane: int) -> Value:
            for each in sunk:
                self._scalars[each, lane] = self._replicate(each, lane)
            return self._replicate(step, lane)

        is_once, guard = analysis.is_uniform(step), analysis.body.guards.get(step)
        if is_once and guard and analysis.is_uniform(guard):
            self._only_if(self.lane(guard, 0), step, 0, partial(run, 0))
            return
        mask = self._mask(step)
        assert mask is not None
        bits = idioms.mask_bits(builder, mask)
        if is_once:
            self._only_if(idioms.is_nonzero(builder, bits), step, 0, partial(run, 0))
            return
        for lane in range(self._width):
            self._only_if(idioms.has_lane(builder, bits, lane), step, lane, partial(run, lane))

    def _only_if(
        self, is_on: Value, step: Instruction, lane: int, run: Callable[[], Value]
    ) -> None:
        builder, before = self._builder, self.blocks[-1]
        inside, after = (builder.block(f"pred.{step.opcode}.{x}") for x in ("if", "continue"))
        builder.branch(is_on, inside, after)
        self._enter(inside)
        result = run()
        builder.jump(after)
        self._enter(after)
        if step.type != VOID:
            incoming = [(result, inside), (Poison(step.type), before)]
            self._scalars[step, lane] = builder.phi(step.type, incoming, step.name)

    def _enter(self, block: Block) -> None:
        self.blocks.append(block)
        self._builder.at_end(block)

    def _access(self, access: Access, has_pointers: bool) -> None:
        builder, step, address = self._builder, access.step, access.address
        is_reversed = access.is_reversed and not has_pointers

        def in_memory_order(vector: Value) -> Value:
            return idioms.reverse(builder, vector) if is_reversed else vector

        if address is None:
            pointer = self.vector(pointer_of(step))
        elif has_pointers:
            pointer = self.counters.vector(address, PTR)
        else:
            pointer = self.counters.lane(address, PTR, (self._width - 1) * is_reversed)
        mask = self._mask(step)
        mask = mask and in_memory_order(mask)
        if access.is_store:
            value = in_memory_order(self.vector(step.operands[0]))
            idioms.wide_store(builder, value, pointer, access.align, mask)
        else:
            type_ = vector_of(access.type, self._width)
            value = idioms.wide_load(builder, type_, pointer, access.align, mask, step.name)
            self.vectors[step] = in_memory_order(value)

    def _interleave(self, group: Group) -> None:
        builder, lowest, factor = self._builder, group.lowest, group.factor
        assert lowest.address is not None
        pointer = self.counters.lane(lowest.address, PTR, (self._width - 1) * group.is_reversed)
        if lowest.is_store:
            values = [self.vector(group.members[x].step.operands[0]) for x in range(factor)]
            mixed = idioms.interleaved(builder, values, group.is_reversed)
            builder.store(mixed, pointer, lowest.align)
            return
        type_ = vector_of(lowest.type, factor * self._width)
        wide = builder.load(type_, pointer, lowest.align, "wide")
        for member in group.members.values():
            self.vectors[member.step] = group.member(builder, wide, member.step)
