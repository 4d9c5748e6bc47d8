"""The phis of the vector loop, and the counters and addresses that follow from them."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy

from ir.types import I8, I64, PTR, IntType, Type
from ir.values import Block, Instruction, Value
from transforms.builder import Builder
from transforms.constants import integer
from transforms.vectorize.evolution import Affine
from transforms.vectorize.expander import Expander
from transforms.vectorize.idioms import lane_numbers
from transforms.vectorize.scalar_costs import SCALES
from transforms.vectorize.sums import Sum


class Counters:
    """Nothing here has `nsw` or `inbounds`: a lane that is switched off may be out of range."""

    def __init__(self, builder: Builder, expander: Expander, width: int) -> None:
        self._builder, self._expander, self._width = builder, expander, width
        self._phis, self._top = copy(builder), copy(builder)
        self._phis.output, self._top.output = [], []
        self._updates: list[tuple[Instruction, Callable[[], Value]]] = []
        self._made: dict[object, Value] = {}
        self.index = self.carry(integer(I64, 0), "index", lambda: self.next_index)
        """The number of the iteration in lane 0."""
        self.next_index = Instruction(I64, "add", [self.index, integer(I64, width)])

    def carry(self, start: Value, name: str, following: Callable[[], Value]) -> Instruction:
        """A phi. Its next value is asked for at the end of the loop."""
        phi = self._phis.phi(start.type, name=name)
        phi.operands.append(start)
        self._updates.append((phi, following))
        return phi

    def close(self, preheader: Block, header: Block, latch: Block) -> None:
        for phi, following in self._updates:
            phi.operands.append(following())
            phi.blocks = [preheader, latch]
        self._builder.add(self.next_index, "index.next")
        header.instructions[:0] = [*self._phis.output, *self._top.output]

    def lane(self, form: Affine, type_: Type, lane: int) -> Value:
        shared = self._first_lane(form.start - form.start.offset, form.step, type_)
        distance = form.step * lane + form.start.offset
        return self._stepped(shared, distance) if distance else shared

    def vector(self, form: Affine, type_: Type) -> Value:
        key, expander, width = (form, type_), self._expander, self._width
        if key in self._made:
            return self._made[key]
        if type_ == PTR:
            first, offsets = self.lane(form, PTR, 0), self._ramp(form.step, I64)
            self._made[key] = self._builder.address(I8, first, offsets, "pointers")
            return self._made[key]
        start = self._ramp(form.step, type_)
        if form.start:
            starts = expander.splat(expander.number(form.start, type_), width)
            start = expander.builder.binary("add", starts, start)
        step = expander.splat(expander.number(form.step * width, type_), width)
        phi = self.carry(start, "vec.ind", lambda: self._builder.binary("add", phi, step))
        self._made[key] = phi
        return phi

    def _ramp(self, step: Sum, type_: Type) -> Value:
        """0, 1, 2 … times the step."""
        if step.constant is not None:
            return lane_numbers(type_, self._width, step.constant)
        steps = self._expander.splat(self._expander.number(step, type_), self._width)
        return self._expander.builder.binary("mul", steps, lane_numbers(type_, self._width))

    def _first_lane(self, start: Sum, step: Sum, type_: Type) -> Value:
        if (start, step, type_) in self._made:
            return self._made[start, step, type_]
        first = self._expander.at(Affine(start), Sum(), type_)
        if type_ == PTR and step.constant in SCALES:
            first = self._top.address(IntType(8 * step.offset), first, self.index)
        elif type_ == I64 and not start and step.constant == 1:
            first = self.index
        elif step:
            stride = step * self._width
            phi = self.carry(first, "cursor", lambda: self._stepped(phi, stride))
            first = phi
        self._made[start, step, type_] = first
        return first

    def _stepped(self, value: Value, distance: Sum) -> Value:
        if value.type == PTR:
            return self._builder.address(I8, value, self._expander.number(distance))
        return self._builder.binary("add", value, self._expander.number(distance, value.type))
