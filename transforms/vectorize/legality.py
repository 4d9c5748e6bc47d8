"""All that is known of a loop whatever the width. A loop that cannot be widened is refused."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush
from itertools import combinations

from ir.types import I32, I64, IntType, ScalarType
from ir.values import Function, Instruction, Value
from transforms.constants import integer
from transforms.vectorize import reductions
from transforms.vectorize.dependence import Dependences
from transforms.vectorize.evolution import Affine, Evolution
from transforms.vectorize.flatten import FlatBody
from transforms.vectorize.groups import find_groups
from transforms.vectorize.loops import Loop, Refusal, mention
from transforms.vectorize.memory import Access, pointer_of
from transforms.vectorize.reductions import Reduction
from transforms.vectorize.sums import Hazard
from transforms.vectorize.trips import count_trips


class Analysis:
    def __init__(self, function: Function, loop: Loop) -> None:
        self.loop = loop
        self.body = body = FlatBody(loop)
        self.evolution = Evolution(body.is_invariant)
        inductions = [phi for phi in body.phis if self.evolution.add_induction(phi)]
        self.trips = count_trips(body, self.evolution)
        self.accesses = {
            step: Access(step, self.evolution.of(pointer_of(step)))
            for step in body.steps
            if step.opcode in ("load", "store")
        }
        self.reductions: list[Reduction] = []
        self.recurrences: list[Instruction] = []
        """Phis that only hand a value on to the next iteration."""
        self._classify([phi for phi in body.phis if phi not in inductions])
        self._speculate_loads()
        self.order = self._schedule()
        self._uniform = self._find_uniform()
        self.escaping = _used_outside(function, loop)
        self.is_rotated = loop.exiting is loop.latch
        self.leaves_last = not self.is_rotated or self._partial_result_escapes()
        """Whether the iteration that exits has to run in the scalar loop."""
        accesses = [self.accesses[step] for step in self.order if step in self.accesses]
        self.dependences = Dependences(body, accesses, self.trips.last - (not self.is_rotated))
        unconditional = [access for access in accesses if access.step not in body.guards]
        self.groups = find_groups(accesses, unconditional, self.dependences.ordered)
        for hazard in self.hazards(2):
            if hazard.is_certain:
                raise Refusal(hazard.description)

    def is_uniform(self, value: Value) -> bool:
        """Whether it is the same in all the lanes of a vector iteration."""
        return value in self._uniform or self.body.is_invariant(value)

    def counter(self, value: Value) -> Affine | None:
        """The form of a value that varies, if the vector loop can compute it from that alone."""
        form = None if self.is_uniform(value) else self.evolution.of(value)
        return form if form and not form.assumptions else None

    def hazards(self, width: int) -> list[Hazard]:
        """What must be ruled out at run time."""
        addresses = [access.address for access in self.accesses.values() if access.address]
        assumed = [*self.trips.assumptions, *(x for form in addresses for x in form.assumptions)]
        wraps = [assumption.hazard(self.trips.last) for assumption in assumed]
        distinct: dict[object, Hazard] = {}
        for hazard in (*self.trips.hazards, *wraps, *self.dependences.hazards(width)):
            distinct.setdefault(hazard[:2], hazard)
        return [hazard for hazard in distinct.values() if hazard.is_possible]

    @property
    def count(self) -> int | None:
        """Of whole iterations, if it is a constant."""
        low, high = self.trips.last.bounds()
        return low + self.is_rotated if low == high else None

    @property
    def lane_sizes(self) -> list[int]:
        """In bits, of what is loaded, stored or carried, narrowest first."""
        carried = [*self.recurrences, *(reduction.phi for reduction in self.reductions)]
        types = [*(x.type for x in self.accesses.values()), *(phi.type for phi in carried)]
        sizes = {each.bits for each in types if isinstance(each, ScalarType)}
        return sorted(sizes & {8, 16, 32, 64}) or [32]

    def _classify(self, phis: list[Instruction]) -> None:
        for phi in phis:
            self._close_float_induction(phi)
            if phi.operands[1] in reductions.dependents(self.body, phi):
                self.reductions.append(reductions.recognize(self.body, phi))
            else:
                self.recurrences.append(phi)
        for reduction in self.reductions:
            if reduction.kind == reductions.LAST:
                reduction.assigned = reductions.only_assigned(self.body, reduction)
                reductions.add_stamps(self.body, reduction, self._stamp(reduction))

    def _close_float_induction(self, phi: Instruction) -> None:
        """With `reassoc`, x + step is start + n × step, and the phi then only hands that on."""
        body, (start, update) = self.body, phi.operands
        if not isinstance(update, Instruction) or update.opcode not in ("fadd", "fsub"):
            return
        first, step = update.operands
        if update.opcode == "fadd" and step is phi:
            first, step = step, first
        if "reassoc" in update.flags and first is phi and body.is_invariant(step):
            origin = body.origins[update]
            count = body.add(origin, Instruction(phi.type, "uitofp", [self._ordinal(origin)]))
            total = Instruction(phi.type, "fmul", [count, step], flags=update.flags)
            update.operands = [start, body.add(origin, total)]

    def _stamp(self, reduction: Reduction) -> Value:
        """What an assignment is marked with. If all are alike, it need not say when it was."""
        if reduction.assigned is not None:
            return integer(IntType(self.lane_sizes[0]), 1)
        return self._ordinal(self.body.origins[reduction.phi])

    def _ordinal(self, origin: Instruction) -> Instruction:
        """A new counter that starts at 1."""
        type_ = I32 if (self.trips.last + 1).bounds()[1] < 1 << 32 else I64
        one = integer(type_, 1)
        phi = self.body.add(origin, Instruction(type_, "phi", [one], "ordinal"))
        phi.operands.append(self.body.add(origin, Instruction(type_, "add", [phi, one])))
        self.evolution.add_induction(phi)
        return phi

    def _speculate_loads(self) -> None:
        """A load needs no guard if its bytes can be read in any case."""
        guards = self.body.guards
        certain = [access for access in self.accesses.values() if access.step not in guards]
        for load in self.accesses.values():
            if load.step in guards and not load.is_store:
                is_covered = any(x.distance_to(load) == 0 and x.size >= load.size for x in certain)
                if is_covered or load.stays_in_a_variable(self.trips.last):
                    del guards[load.step]
                    load.step.align = 1

    def _schedule(self) -> list[Instruction]:
        """The order of the source, but that a recurrence follows the value that it hands on."""
        body = self.body
        position = {step: index for index, step in enumerate(body.steps)}
        sorter: TopologicalSorter[int] = TopologicalSorter()
        for step in body.steps:
            is_given = step.opcode == "phi" and step not in self.recurrences
            needs = [] if is_given else [*step.operands, body.guards.get(step)]
            sorter.add(position[step], *(position[x] for x in needs if x in position))
        for first, second in combinations(self.accesses.values(), 2):
            if first.may_conflict(second):
                sorter.add(position[second.step], position[first.step])
        try:
            sorter.prepare()
        except CycleError as cycle:
            phi = mention(body.steps[min(cycle.args[1])])
            raise Refusal(f"each iteration needs {phi} before it can compute the next") from None
        order: list[Instruction] = []
        ready: list[int] = []
        while sorter.is_active():
            for index in sorter.get_ready():
                heappush(ready, index)
            sorter.done(index := heappop(ready))
            order.append(body.steps[index])
        return order

    def _find_uniform(self) -> set[Value]:
        uniform: set[Value] = set()
        for step in self.order:
            is_same = all(x in uniform or self.body.is_invariant(x) for x in step.operands)
            if is_same and step.opcode != "phi":
                uniform.add(step)
        return uniform

    def _partial_result_escapes(self) -> bool:
        escaping = set(map(self.body.twin, self.escaping))
        return any(
            escaping & (reductions.dependents(self.body, reduction.phi) - {reduction.result})
            for reduction in self.reductions
        )


def _used_outside(function: Function, loop: Loop) -> list[Instruction]:
    inside = set(loop.blocks)
    outside = (x for block in function.blocks if block not in inside for x in block.instructions)
    used = {value for user in outside for value in (*user.operands, user.callee)}
    return [each for each in loop.instructions if each in used]
