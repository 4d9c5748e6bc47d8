"""Decides how each step of a loop is done at one width."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Literal

from ir.types import I32, I64, PTR, IntType, Type
from ir.values import Instruction, Value
from transforms.vectorize import idioms
from transforms.vectorize.flatten import could_trap, is_speculatable
from transforms.vectorize.legality import Analysis
from transforms.vectorize.memory import Access, pointer_of
from transforms.vectorize.plan import IN_SCALARS, PREDICATED_SHARE, AddressCost, Treatment
from transforms.vectorize.prices import Prices
from transforms.vectorize.scalar_costs import BRANCH
from transforms.vectorize.target import Stride

Want = Literal["vector", "lanes", "indices"]
"""How a user takes a value: as a vector, as a scalar for each lane, or in a gather's address."""
_ADDRESSING = ("getelementptr", "zext", "sext")
_LANE_BRANCH = BRANCH + 1
"""Besides its test and jump, a lane's block keeps its code from combining with its neighbours'."""
_MISPREDICTION = 8
"""What a lane's branch risks over a gather. Plans leave it out, as the scalar loop risks it too."""


class Decisions:
    """Memory accesses are decided by their costs, and other steps by what their users want."""

    def __init__(self, analysis: Analysis, prices: Prices, folds_tail: bool) -> None:
        self.analysis, self.prices, self.folds_tail = analysis, prices, folds_tail
        self.wants: defaultdict[Value, Counter[Want]] = defaultdict(Counter)
        """With one count for each use."""
        self._grouped = {} if folds_tail else self._interleave()
        self._want_results()
        deferred = [reduction.store for reduction in analysis.reductions]
        decided: dict[Instruction, Treatment] = {}
        for step in reversed(analysis.order):
            is_needed = step not in deferred if step.opcode == "store" else self.wants[step]
            if is_needed and not analysis.body.is_invariant(step):
                decided[step] = self._decide(step)
                for value, want in self.needs(step, decided[step]):
                    self.wants[value][want] += 1
        self.treatments = dict(reversed(decided.items()))

    def is_masked(self, step: Instruction) -> bool:
        """Lane 0 is never beyond the end, so the tail does not mask a step that runs just once."""
        in_tail = self.folds_tail and not self.analysis.is_uniform(step)
        return step in self.analysis.body.guards or (in_tail and not is_speculatable(step))

    def share(self, step: Instruction) -> float:
        """How often it runs. The lanes that only the tail masks are nearly always on."""
        return PREDICATED_SHARE if step in self.analysis.body.guards else 1

    def needs(self, step: Instruction, treatment: Treatment) -> Iterator[tuple[Value, Want]]:
        analysis, decision = self.analysis, treatment.decision
        if step.opcode == "phi":
            if step in analysis.recurrences:
                yield step.operands[1], "vector"
            return
        if analysis.counter(step):
            return
        is_once = analysis.is_uniform(step)
        if (guard := analysis.body.guards.get(step)) is not None:
            yield guard, "lanes" if is_once and analysis.is_uniform(guard) else "vector"
        access, operands = analysis.accesses.get(step), step.operands
        if access and access.address:
            operands = operands[:-1]
        for index, operand in enumerate(operands):
            is_scalar = idioms.stays_scalar(step, index, analysis.is_uniform(operand))
            if is_scalar or decision in IN_SCALARS:
                yield operand, "lanes"
            elif (access and index == len(step.operands) - 1) or self.is_in_gather(step):
                yield operand, "indices"
            else:
                yield operand, "vector"

    def is_in_gather(self, step: Instruction) -> bool:
        """Whether it only scales or extends an index, which a gather does by itself."""
        varying = [operand for operand in step.operands if not self.analysis.is_uniform(operand)]
        is_index = len(varying) == 1 and isinstance(varying[0].type, IntType)
        is_short = step.opcode in ("zext", "sext") and step.operands[0].type != I32
        is_wanted = set(self.wants[step]) == {"indices"}
        return is_wanted and step.opcode in _ADDRESSING and is_index and not is_short

    def _want_results(self) -> None:
        analysis = self.analysis
        for reduction in (each for whole in analysis.reductions for each in whole.carried):
            self.wants[reduction.phi]["vector"] += 1
            self.wants[reduction.result]["vector"] += 1
        for phi in analysis.recurrences:
            self.wants[phi]["vector"] += 1
        results = [reduction.result for reduction in analysis.reductions]
        for value in map(analysis.body.twin, () if analysis.leaves_last else analysis.escaping):
            if value not in results and not analysis.counter(value):
                self.wants[value]["lanes" if analysis.is_uniform(value) else "vector"] += 1

    def _decide(self, step: Instruction) -> Treatment:
        analysis, wants = self.analysis, set(self.wants[step])
        if step in analysis.accesses:
            return self._grouped.get(step) or self._access(analysis.accesses[step])
        if could_trap(step) and self.is_masked(step):
            return Treatment("predicate")
        if analysis.is_uniform(step):
            return Treatment("uniform")
        is_cheap_in_lanes = step.opcode in _ADDRESSING or analysis.counter(step)
        return Treatment("scalarize" if is_cheap_in_lanes and wants == {"lanes"} else "widen")

    def _interleave(self) -> dict[Instruction, Treatment]:
        """The members of each group that is cheaper than they are one by one."""
        chosen = {}
        for group in self.analysis.groups:
            members, cost = group.members.values(), self.prices.group(group)
            base = AddressCost(self.prices.costs.address_cost(None), PTR)
            if cost + base.cost < sum(self._estimate(x, self._access(x)) for x in members):
                for member in members:
                    chosen[member.step] = Treatment("interleave", address=base, group=group)
        return chosen

    def _access(self, access: Access) -> Treatment:
        costs, is_masked = self.prices.costs, self.is_masked(access.step)
        vector, pointers = (idioms.vector_of(x, self.prices.width) for x in (access.type, PTR))
        base = costs.address_cost(None)
        if self.analysis.is_uniform(pointer_of(access.step)):
            address = AddressCost(base, PTR)
            return Treatment("predicate" if is_masked else "uniform", address=address)
        can_mask = costs.has_masked("store" if access.is_store else "load", vector)
        if access.is_consecutive and (can_mask or not is_masked):
            return Treatment("masked" if is_masked else "widen", address=AddressCost(0, PTR))
        address = AddressCost(costs.address_cost(_stride(access)), pointers)
        by_lane = Treatment("predicate" if is_masked else "scalarize", address=address)
        can_gather = costs.has_masked("scatter" if access.is_store else "gather", vector)
        if not access.is_packed or not can_gather:
            return by_lane
        at_once = Treatment("gather-scatter", address=AddressCost(base, pointers))
        return min(at_once, by_lane, key=lambda choice: self._estimate(access, choice))

    def _estimate(self, access: Access, choice: Treatment) -> float:
        """For an access whose neighbours are all vectors."""
        assert choice.address is not None
        prices, step = self.prices, access.step
        if choice.decision == "gather-scatter":
            whole = prices.access(access, self.is_masked(step), self.index_type(access))
            return whole + choice.address.cost
        indices = 0 if access.address else prices.unpack(self.index_type(access))
        tests = self.lane_tests() if choice.decision == "predicate" else 0
        tests += _MISPREDICTION * prices.width * (step in self.analysis.body.guards)
        return tests + prices.lane_accesses(access) + indices + choice.address.cost

    def lane_tests(self) -> float:
        return self.prices.mask_bits() + _LANE_BRANCH * self.prices.width

    def index_type(self, access: Access) -> Type:
        """How wide the indices of a gather have to be."""
        if access.address:
            reach = abs(access.stride or 0) * self.prices.width
            return I32 if 0 < reach < 1 << 31 else I64
        match pointer_of(access.step):
            case Instruction(_, "getelementptr", [base, *_, index]) if _fits_i32(index):
                return I32 if self.analysis.is_uniform(base) else I64
        return I64


def _fits_i32(index: Value) -> bool:
    match index:
        case Instruction(_, "sext" | "zext", [Value(IntType(bits))]):
            return bits < 32 or (bits == 32 and (index.opcode == "sext" or "nneg" in index.flags))
    return index.type == I32


def _stride(access: Access) -> Stride:
    if access.address is None:
        return "none"
    return "run-time" if access.stride is None else access.stride
