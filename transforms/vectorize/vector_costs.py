"""Puts a cost on each decision, and sinks operands into predicated blocks where that pays."""

from __future__ import annotations

from ir.types import I1
from ir.values import Instruction, Value
from transforms.vectorize.decisions import Decisions
from transforms.vectorize.flatten import is_speculatable
from transforms.vectorize.legality import Analysis
from transforms.vectorize.loops import mention
from transforms.vectorize.memory import Access
from transforms.vectorize.plan import IN_SCALARS, Plan, Treatment
from transforms.vectorize.prices import Prices
from transforms.vectorize.scalar_costs import BRANCH, SCALES, absorbed_operand, scalar_cost
from transforms.vectorize.whole_costs import add_waiting, share_savings

_FORWARDING_STALL = 72
"""What a load loses when it straddles two stores that have not reached the cache."""
_VECTORS_IN_FLIGHT = 8


def vector_plan(analysis: Analysis, prices: Prices, folds_tail: bool) -> Plan:
    decisions = Decisions(analysis, prices, folds_tail)
    plan = Plan(prices.width, folds_tail, decisions.treatments, spare=analysis.leaves_last)
    if any(each.group and each.group.reads_ahead for each in plan.treatments.values()):
        plan.spare = 1 if analysis.is_rotated else 2
    _Costing(decisions, plan).run()
    return plan


class _Costing:
    def __init__(self, decisions: Decisions, plan: Plan) -> None:
        self._decisions, self._plan, self._treatments = decisions, plan, plan.treatments
        self._analysis, self._prices = decisions.analysis, decisions.prices
        self._homes = {x: block for block in self._analysis.loop.blocks for x in block.instructions}
        self._paid: set[object] = set()
        self._alone: dict[Instruction, float] = {}
        """What each plain vector operation costs by itself."""

    def run(self) -> None:
        for step, treatment in self._treatments.items():
            self._cost(step, treatment)
        for step, treatment in self._treatments.items():
            if treatment.decision == "predicate" and not is_speculatable(step):
                self._consider_sinking(step, treatment)
        for step, treatment in self._treatments.items():
            self._cost_conversion(step, treatment)
        analysis = self._analysis
        alone = {x: cost for x, cost in self._alone.items() if self._is_vector(x)}
        share_savings(analysis, self._prices, self._treatments, alone, analysis.is_uniform)
        control = self._plan.control
        control.add(1 + BRANCH, "for the vector loop's own counter and branch")
        if self._plan.folds_tail:
            guards = {self._analysis.body.guards.get(step) for step in self._treatments} - {None}
            masks = 1 + self._prices.tail_mask() + len(guards) * self._prices.both_masks()
            control.add(masks, "for masking the tail")
            for reduction in (x for whole in analysis.reductions for x in whole.carried):
                select = self._prices.select(reduction.phi.type)
                self._treatments[reduction.phi].add(select, "for leaving out the tail's lanes")
        add_waiting(analysis, self._prices, self._plan, control)

    def _cost(self, step: Instruction, treatment: Treatment) -> None:
        analysis, prices = self._analysis, self._prices
        if step in analysis.accesses:
            self._cost_access(analysis.accesses[step], treatment)
        elif analysis.counter(step):
            is_wide = treatment.decision == "widen"
            treatment.cost = prices.counter(step.type) if is_wide else prices.width
            treatment.notes.append("a counter of its own")
        elif step.opcode == "phi":
            treatment.cost = prices.splice(step.type) if step in analysis.recurrences else 0
            kinds = (f"a reduction: {x.kind}" for x in analysis.reductions if x.phi is step)
            treatment.notes += ["a recurrence"] if step in analysis.recurrences else kinds
        elif treatment.decision != "widen":
            self._cost_scalars(step, treatment)
        elif self._decisions.is_in_gather(step):
            treatment.notes.append("part of the gather or scatter")
        else:
            treatment.cost = self._alone[step] = self._widened(step)

    def _widened(self, step: Instruction) -> float:
        prices, is_uniform = self._prices, self._analysis.is_uniform
        absorbed = absorbed_operand(step)
        if absorbed in self._treatments and self._is_plain_vector(absorbed):
            together = prices.steps([absorbed, step], is_uniform)
            return max(0, together - prices.steps([absorbed], is_uniform))
        return prices.steps([step], is_uniform)

    def _is_plain_vector(self, step: Instruction) -> bool:
        access = self._analysis.accesses.get(step)
        return self._treatments[step].decision == "widen" and not (access and access.is_reversed)

    def _is_vector(self, value: Value) -> bool:
        """Whether its lanes have to be taken out of a vector."""
        treatment = self._treatments.get(value) if isinstance(value, Instruction) else None
        return treatment is not None and treatment.decision not in IN_SCALARS

    def _unpacking(self, step: Instruction) -> float:
        needs = self._decisions.needs(step, Treatment("scalarize"))
        operands = dict.fromkeys(value for value, want in needs if want == "lanes")
        return sum(self._prices.unpack(x.type) for x in operands if self._is_vector(x))

    def _cost_scalars(self, step: Instruction, treatment: Treatment) -> None:
        """One copy if it is uniform, and else one for each lane."""
        decisions, prices = self._decisions, self._prices
        is_once, share = self._analysis.is_uniform(step), 1.0
        if treatment.decision == "predicate":
            share = decisions.share(step)
        treatment.cost = share * scalar_cost(step, prices) * (1 if is_once else prices.width)
        treatment.notes += ["runs half the time"] * (share < 1)
        treatment.cost += share * self._unpacking(step)
        treatment.notes += ["unpacks its operands"] * bool(self._unpacking(step))
        if treatment.decision == "predicate" and not is_once:
            treatment.add(decisions.lane_tests(), "for a branch in each lane")
        elif treatment.decision == "predicate":
            is_vector = not self._analysis.is_uniform(self._analysis.body.guards[step])
            treatment.add(BRANCH + is_vector * prices.mask_bits(), "for one branch")

    def _cost_access(self, access: Access, treatment: Treatment) -> None:
        assert treatment.address is not None
        step, prices, decision = access.step, self._prices, treatment.decision
        if treatment.group:
            treatment.notes.append(f"a group with a stride of {treatment.group.factor}")
            is_first = self._pays_for(treatment.group)
            treatment.cost = prices.group(treatment.group) if is_first else 0
            if not access.is_store:
                self._alone[step] = treatment.cost
            if not is_first:
                return
        elif decision in ("widen", "masked"):
            treatment.cost = prices.access(access, decision == "masked")
            if decision == "widen" and not access.is_reversed:
                self._alone[step] = treatment.cost
            if access.is_reversed:
                mask = prices.reverse(I1) if decision == "masked" else 0
                treatment.add(prices.reverse(access.type) + mask, "for reversing")
            self._cost_forwarding(access, treatment)
        elif decision == "gather-scatter":
            index = self._decisions.index_type(access)
            treatment.cost = prices.access(access, self._decisions.is_masked(step), index)
        elif decision == "uniform":
            treatment.cost = 1
            if access.is_store and self._is_vector(step.operands[0]):
                treatment.add(prices.unpack(access.type, [prices.width - 1]), "for the last lane")
        elif self._absorbs_packing(step):
            treatment.cost = prices.lane_accesses(access)
            if not access.address and self._is_vector(step.operands[-1]):
                treatment.add(prices.unpack(step.operands[-1].type), "for unpacking addresses")
        else:
            self._cost_scalars(step, treatment)
        treatment.add(treatment.address.cost, "for the address")
        self._cost_cursor(access, treatment)

    def _pays_for(self, shared: object) -> bool:
        """The first step to ask bears the cost of what several share."""
        is_first = shared not in self._paid
        self._paid.add(shared)
        return is_first

    def _absorbs_packing(self, step: Instruction) -> bool:
        """Whether it is a scalarised access straight into or out of the lanes of a vector."""
        if step not in self._analysis.accesses or self._treatments[step].decision != "scalarize":
            return False
        is_load = step.opcode == "load"
        return self._is_packed(step) if is_load else self._is_vector(step.operands[0])

    def _is_packed(self, step: Instruction) -> bool:
        return bool(self._decisions.wants[step].keys() - {"lanes"})

    def _cost_cursor(self, access: Access, treatment: Treatment) -> None:
        """An address that the loop's counter cannot index needs a pointer that is stepped."""
        if access.address and access.address.step and access.stride not in SCALES:
            start, step, _ = access.address
            if self._pays_for((start - start.offset, step)):
                treatment.add(1, "for stepping the pointer")

    def _cost_forwarding(self, load: Access, treatment: Treatment) -> None:
        width = self._plan.width
        lags = (lag for each, lag in self._analysis.dependences.flows if each is load)
        if any(lag % width and lag < _VECTORS_IN_FLIGHT * width for lag in lags):
            treatment.add(_FORWARDING_STALL, "for waiting on the two stores that it straddles")

    def _cost_conversion(self, step: Instruction, treatment: Treatment) -> None:
        """Of making a vector from scalars."""
        is_sunk = treatment.decision == "predicate" and is_speculatable(step)
        if is_sunk or self._is_vector(step) or not self._is_packed(step):
            return
        if self._analysis.is_uniform(step):
            treatment.add(self._prices.splat(step.type), "for a splat")
        elif not self._absorbs_packing(step):
            treatment.add(self._prices.pack(step.type), "for packing the result")

    def _consider_sinking(self, step: Instruction, treatment: Treatment) -> None:
        if self._analysis.is_uniform(step):
            treatment.notes.append("scalar after vectorisation, so no discount")
            return
        chain = self._single_use_chain(step)
        if not chain:
            return
        widened = {each: self._treatments[each] for each in chain}
        share, width = self._decisions.share(step), self._plan.width
        unpacked_before = share * self._unpacking(step)
        note = f"sunk into the block of {mention(self._analysis.body.origins[step])}"
        self._treatments.update({each: Treatment("predicate", notes=[note]) for each in chain})
        for each in chain:
            sunk = self._treatments[each]
            sunk.cost = share * (width * scalar_cost(each, self._prices) + self._unpacking(each))
        saved = unpacked_before - share * self._unpacking(step)
        discount = saved + sum(widened[x].cost - self._treatments[x].cost for x in chain)
        treatment.discount = discount
        if discount >= 0:
            treatment.sunk = chain
            treatment.cost -= saved
            treatment.notes.append(f"sinking its operands saves {discount:g}")
        else:
            self._treatments.update(widened)
            treatment.notes.append(f"sinking its operands would cost {-discount:g} more")

    def _single_use_chain(self, root: Instruction) -> list[Instruction]:
        """The widened steps of its block that serve it alone, in order."""
        analysis, origins = self._analysis, self._analysis.body.origins
        home = self._homes[origins[root]]
        pending, found = [root], set()
        while pending:
            user = pending.pop()
            for value, want in self._decisions.needs(user, Treatment("scalarize")):
                if want == "lanes" and isinstance(value, Instruction) and self._is_vector(value):
                    is_own = self._decisions.wants[value].total() == 1
                    is_near = self._homes[origins[value]] is home and not analysis.counter(value)
                    if is_own and is_near and is_speculatable(value):
                        found.add(value)
                        pending.append(value)
        return [step for step in self._treatments if step in found]
