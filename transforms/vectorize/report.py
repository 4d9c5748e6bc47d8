"""What the vectoriser made of a loop, in terms of the loop's own instructions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ir.printer import format_instruction
from ir.types import PTR
from ir.values import Instruction
from transforms.vectorize.legality import Analysis
from transforms.vectorize.plan import AddressCost, Decision, Plan, Treatment


def _number(cost: float) -> float:
    return int(cost) if cost == int(cost) else cost


@dataclass(frozen=True)
class InstructionCost:
    text: str
    block: str
    decision: Decision
    cost: float
    note: str
    address: AddressCost | None
    """Of a load or a store. Its cost is part of the instruction's."""
    discount: float | None
    """What sinking its operands into its predicated block saves, if that was computed."""

    def to_json(self) -> dict[str, Any]:
        fields = {"text": self.text, "decision": self.decision, "cost": _number(self.cost)}
        if self.address is not None:
            fields |= {"address_cost": self.address.cost, "address_type": str(self.address.type)}
        if self.discount is not None:
            fields["discount"] = _number(self.discount)
        return fields | {"block": self.block} | ({"note": self.note} if self.note else {})


@dataclass(frozen=True)
class PlanReport:
    width: int
    folds_tail: bool
    instructions: tuple[InstructionCost, ...]

    @property
    def cost(self) -> float:
        """Of one iteration of the vector loop."""
        return sum(each.cost for each in self.instructions)

    @property
    def predicated_blocks(self) -> list[str]:
        """Those that are still behind a branch after vectorisation."""
        return list(dict.fromkeys(x.block for x in self.instructions if x.decision == "predicate"))

    def to_json(self) -> dict[str, Any]:
        return {
            "vf": self.width,
            "cost": _number(self.cost),
            "tail_folded": self.folds_tail,
            "predicated_blocks": self.predicated_blocks,
            "instructions": [each.to_json() for each in self.instructions],
        }


@dataclass(frozen=True)
class LoopReport:
    function: str
    header: str
    """The name of the loop's first block."""
    reason: str
    """Why this width won, or why the loop is left alone."""
    width: int = 1
    scalar_cost: float | None = None
    plans: tuple[PlanReport, ...] = ()
    """None for a loop that cannot be vectorised, and just one if the width is forced."""
    checks: tuple[str, ...] = ()
    """What is tested at run time. If any of it holds, the scalar loop runs."""

    @property
    def is_vectorized(self) -> bool:
        return self.width > 1

    @property
    def speedup(self) -> float:
        """As predicted for a long run."""
        for plan in self.plans:
            if plan.width == self.width and self.scalar_cost:
                return self.scalar_cost * plan.width / plan.cost
        return 1

    def to_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"function": self.function, "loop": self.header}
        fields |= {"chosen_vf": self.width, "reason": self.reason}
        if self.scalar_cost is not None:
            fields["scalar_cost"] = _number(self.scalar_cost)
        plans = [plan.to_json() for plan in self.plans]
        return fields | {"runtime_checks": list(self.checks), "plans": plans}


def describe(analysis: Analysis, plan: Plan) -> PlanReport:
    """An instruction bears the costs of all the steps that it became."""
    parts: dict[Instruction, list[Treatment]] = {}
    for step, treatment in plan.treatments.items():
        parts.setdefault(analysis.body.origins.get(step, step), []).append(treatment)
    parts.setdefault(analysis.loop.latch.instructions[-1], []).append(plan.control)
    rows = []
    for block in analysis.loop.blocks:
        for each in block.instructions:
            own = parts.get(each) or [_unneeded(analysis, each)]
            text = " ".join(format_instruction(each).split())
            note = "; ".join(dict.fromkeys(note for part in own for note in part.notes))
            cost, first = sum(part.cost for part in own), own[0]
            row = (first.decision, cost, note, first.address, first.discount)
            rows.append(InstructionCost(text, block.name, *row))
    return PlanReport(plan.width, plan.folds_tail, tuple(rows))


def _unneeded(analysis: Analysis, instruction: Instruction) -> Treatment:
    """For one that leaves no code of its own in the vector loop."""
    body, step = analysis.body, analysis.body.twin(instruction)
    if instruction.opcode in ("br", "switch"):
        is_mask = len(instruction.blocks) > 1 and analysis.loop.exit not in instruction.blocks
        is_mask = is_mask and not analysis.is_uniform(body.twin(instruction.operands[0]))
        return Treatment("widen" if is_mask else "uniform", notes=["becomes a mask"] * is_mask)
    if instruction.opcode in ("load", "store"):
        note = "not needed" if instruction.opcode == "load" else "done once, after the loop"
        return Treatment("uniform", notes=[note], address=AddressCost(0, PTR))
    if step in body.origins and body.is_invariant(step):
        return Treatment("uniform", notes=["computed before the loop"])
    return Treatment("uniform")
