"""Puts the vector loop in front of the scalar one, which is left for the iterations that remain.

vector.check ─── too few iterations, or a hazard ──┐
vector.ph                                          │
vector.body ⟲                                      │
middle.block ─── iterations remain ────────────► scalar.ph
     │                                           the loop ⟲
     └─────────────────► loop.exit ◄───────────────┘
"""

from __future__ import annotations

from copy import copy
from functools import reduce

from ir.alias import SCOPE_KINDS, declares_scopes
from ir.types import I64
from ir.values import Block, Function, Instruction, Value
from transforms.builder import Builder
from transforms.constants import integer
from transforms.editing import instructions
from transforms.vectorize import idioms
from transforms.vectorize.accumulate import Accumulators
from transforms.vectorize.expander import Expander
from transforms.vectorize.legality import Analysis
from transforms.vectorize.plan import Plan
from transforms.vectorize.sums import Hazard, Sum, rounded_down
from transforms.vectorize.widen import Widener


def rewrite(builder: Builder, analysis: Analysis, plan: Plan) -> None:
    # The vector loop declares no scopes, and without its declaration a scope claims more.
    if any(declares_scopes(each) for block in analysis.loop.blocks for each in block.instructions):
        for each in instructions(builder.function):
            each.metadata = tuple(pair for pair in each.metadata if pair[0] not in SCOPE_KINDS)
    _Rewrite(builder, analysis, plan).run()


class _Rewrite:
    def __init__(self, builder: Builder, analysis: Analysis, plan: Plan) -> None:
        self._builder, self._analysis, self._plan = builder, analysis, plan
        self._loop, self._body = analysis.loop, analysis.body
        self._expander = Expander(copy(builder), analysis.body)
        self._blocks: list[Block] = []
        self._bypasses: list[Block] = []
        self._scalar = builder.block("scalar.ph")
        self._count = analysis.trips.last + 1 - plan.spare
        """Of the iterations that the vector loop may take on."""
        self._done = self._count if plan.folds_tail else rounded_down(self._count, plan.width)
        self._results: dict[Value, Value] = {}
        """What reductions and recurrences hold after the vector loop."""

    def run(self) -> None:
        plan, last = self._plan, self._analysis.trips.last
        self._begin("vector.check")
        for phi in self._body.entry_phis:
            self._expander.builder.add(phi, "start")
        least = 1 if plan.folds_tail else plan.width
        if plan.spare:
            self._bypass([Hazard(last, Sum.of(least + plan.spare - 1), "")], "too.few")
        elif not plan.folds_tail:
            self._bypass([Hazard(self._count, Sum.of(least), "")], "too.few")
        self._bypass(self._analysis.hazards(plan.width), "hazard")
        self._blocks[-1].name = self._builder.fresh("vector.ph")
        self._write_vector_loop()
        middle, remains = self._blocks[-1], self._count - self._done
        may_resume = bool(plan.spare or remains)
        may_exit = not plan.spare and not remains.constant
        if may_resume or self._bypasses:
            self._resume([middle] * may_resume)
        target = self._join_exits(middle) if may_exit else self._scalar
        if may_resume and may_exit:
            done, count = (self._expander.number(each) for each in (self._done, self._count))
            self._builder.branch(self._builder.icmp("eq", done, count), target, self._scalar)
        else:
            self._builder.jump(target)
        self._place(self._builder.function)

    def _begin(self, name: str) -> Block:
        self._blocks.append(self._builder.block(name))
        self._expander.builder.at_end(self._blocks[-1])
        return self._blocks[-1]

    def _bypass(self, hazards: list[Hazard], name: str) -> None:
        setup, number = self._expander.builder, self._expander.number
        tests: list[Value] = [
            setup.icmp("ult", number(hazard.left), number(hazard.right), name)
            for hazard in hazards
            if hazard.is_possible
        ]
        if tests:
            is_unsafe = reduce(lambda a, b: setup.binary("or", a, b, name), tests)
            self._bypasses.append(self._blocks[-1])
            before = copy(setup)
            before.branch(is_unsafe, self._scalar, self._begin("vector.check"))

    def _write_vector_loop(self) -> None:
        builder, expander, plan = self._builder, self._expander, self._plan
        reductions, preheader = self._analysis.reductions, self._blocks[-1]
        self._widener = widener = Widener(builder, expander, self._analysis, plan)
        counters, width = widener.counters, integer(I64, plan.width)
        self._last_lane: Value = integer(I64, plan.width - 1)
        if plan.folds_tail:
            final = expander.number(self._count - 1, name="last")
            self._last_lane = builder.binary("sub", final, counters.index, "left")
            bits = self._analysis.lane_sizes[-1]
            widener.active = idioms.lanes_up_to(builder, self._last_lane, plan.width, bits)
        accumulators = Accumulators(builder, expander, widener, plan.width)
        carried = [each for reduction in reductions for each in reduction.carried]
        for reduction in carried:
            accumulators.start(reduction)
        widener.write_steps()
        for reduction in carried:
            accumulators.end_iteration(reduction)
        header, latch = widener.blocks[0], widener.blocks[-1]
        counters.close(preheader, header, latch)
        if plan.folds_tail:
            is_done = builder.icmp("ult", self._last_lane, width, "done")
        else:
            end = expander.number(self._done, name="n.vec")
            is_done = builder.icmp("eq", counters.next_index, end, "done")
        handed_on = {phi: widener.vector(phi.operands[1]) for phi in self._analysis.recurrences}
        expander.builder.jump(header)
        self._blocks += widener.blocks
        builder.branch(is_done, self._begin("middle.block"), header)
        builder.at_end(self._blocks[-1])
        for reduction in reductions:
            result = accumulators.combine(reduction)
            self._results[reduction.phi] = result
            if (store := reduction.store) is not None:
                builder.store(result, expander.invariant(store.operands[1]), store.align)
        for phi, vector in handed_on.items():
            self._results[phi] = builder.extract(vector, self._last_lane, "recur.last")

    def _resume(self, after_vector: list[Block]) -> None:
        """The scalar loop starts from `scalar.ph`."""
        phis = copy(self._builder)
        phis.at_end(self._scalar)
        for original in _phis(self._loop.header):
            phi = self._body.twins[original]
            assert isinstance(phi, Instruction)
            incoming = [(phi.operands[0], block) for block in self._bypasses]
            incoming += [(self._resumed(phi), block) for block in after_vector]
            latch, edges = self._loop.latch, original.blocks.count(self._loop.latch)
            around = original.operands[original.blocks.index(latch)]
            original.operands = [phis.phi(phi.type, incoming, "resume"), *[around] * edges]
            original.blocks = [self._scalar, *[latch] * edges]
        phis.jump(self._loop.header)

    def _resumed(self, phi: Instruction) -> Value:
        form = self._analysis.evolution.of(phi)
        return self._expander.at(form, self._done, phi.type) if form else self._results[phi]

    def _final(self, value: Value) -> Value:
        """What a step holds in the last iteration, if the vector loop ran that."""
        analysis = self._analysis
        for reduction in analysis.reductions:
            if value is reduction.result:
                return self._results[reduction.phi]
        if form := analysis.counter(value):
            return self._expander.at(form, analysis.trips.last, value.type)
        if analysis.is_uniform(value):
            return self._widener.lane(value, 0)
        return self._builder.extract(self._widener.vector(value), self._last_lane)

    def _join_exits(self, middle: Block) -> Block:
        """A block where the values that are used after the loop come together."""
        loop, joined = self._loop, self._builder.block("loop.exit")
        phis = copy(self._builder)
        phis.at_end(joined)
        merged: dict[Value, Value] = {}
        for value in self._analysis.escaping:
            incoming = [(self._final(self._body.twin(value)), middle)]
            incoming += [(value, loop.exiting)] * self._keeps_scalar_loop
            merged[value] = phis.phi(value.type, incoming, value.name)
        phis.jump(loop.exit)
        inside = set(loop.blocks)
        for block in (each for each in self._builder.function.blocks if each not in inside):
            for user in block.instructions:
                user.operands = [merged.get(operand, operand) for operand in user.operands]
                user.callee = user.callee and merged.get(user.callee, user.callee)
        for phi in _phis(loop.exit):
            _redirect(phi, loop.exiting, joined)
        _redirect(loop.exiting.instructions[-1], loop.exit, joined)
        self._builder.function.blocks.insert(self._positions()[-1] + 1, joined)
        return joined

    @property
    def _keeps_scalar_loop(self) -> bool:
        return bool(self._scalar.instructions)

    def _positions(self) -> list[int]:
        inside = set(self._loop.blocks)
        return [n for n, block in enumerate(self._builder.function.blocks) if block in inside]

    def _place(self, function: Function) -> None:
        loop, first = self._loop, self._positions()[0]
        for entry in loop.entries:
            _redirect(entry.instructions[-1], loop.header, self._blocks[0])
        if self._keeps_scalar_loop:
            self._blocks.append(self._scalar)
        else:
            function.blocks = [block for block in function.blocks if block not in loop.blocks]
        function.blocks[first:first] = self._blocks


def _phis(block: Block) -> list[Instruction]:
    return [each for each in block.instructions if each.opcode == "phi"]


def _redirect(instruction: Instruction, old: Block, new: Block) -> None:
    instruction.blocks = [new if block is old else block for block in instruction.blocks]
