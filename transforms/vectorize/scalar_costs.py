"""What instructions cost as scalars: in the loop as it stands, or repeated for each lane."""

from __future__ import annotations

from collections import Counter

from ir.types import PTR, allocation_size
from ir.values import Constant, Instruction, Value
from transforms.vectorize.legality import Analysis
from transforms.vectorize.plan import PREDICATED_SHARE, AddressCost, Plan, Treatment
from transforms.vectorize.prices import Prices
from transforms.vectorize.whole_costs import add_waiting, share_savings

SCALES = (1, 2, 4, 8)
"""What an addressing mode can multiply its index by."""
BRANCH = 2
"""A test, and a jump that depends on it."""


def absorbed_operand(step: Instruction) -> Instruction | None:
    """One that targets tend to select together with the step, so that they are priced together."""
    match step.opcode, step.operands:
        case "select", [Instruction(opcode="icmp" | "fcmp") as test, *_]:
            return test
        case "zext" | "sext", [Instruction(opcode="load") as load]:
            return load
    return None


def scalar_cost(step: Instruction, prices: Prices) -> float:
    if step.opcode in ("load", "store", "icmp", "fcmp"):
        return 1
    if step.opcode == "getelementptr" and _fits_addressing_mode(step):
        return 0
    absorbed = absorbed_operand(step)
    return max(0, prices.steps([absorbed, step]) - 1) if absorbed else prices.steps([step])


def _fits_addressing_mode(address: Instruction) -> bool:
    assert address.element_type is not None
    varying = [index for index in address.operands[1:] if not isinstance(index, Constant)]
    is_scaled = len(address.operands) == 2 and allocation_size(address.element_type) in SCALES
    return not varying or is_scaled


def _folded_load(step: Instruction, uses: Counter[Value]) -> list[Instruction]:
    """The steps from a load to this one, if masks and extensions may make one load of them."""
    if step.opcode == "load":
        return [step]
    if step.opcode not in ("and", "zext", "sext"):
        return []
    source, *masks = step.operands
    if not isinstance(source, Instruction) or uses[source] > 1:
        return []
    earlier = _folded_load(source, uses) if all(isinstance(x, Constant) for x in masks) else []
    return [*earlier, step] if earlier else []


def _cost_in_scalar_loop(step: Instruction, uses: Counter[Value], prices: Prices) -> float:
    """Among lanes, an operand may come out of a vector, but here every load can be folded."""
    steps = _folded_load(step, uses)
    if len(steps) < 2:
        return scalar_cost(step, prices)
    return max(0, prices.steps(steps) - prices.steps(steps[:-1]))


def scalar_plan(analysis: Analysis, prices: Prices) -> Plan:
    """It treats the loop's own instructions, and not the steps of the flat body."""
    body, treatments = analysis.body, {}
    base = AddressCost(prices.costs.address_cost(None), PTR)
    uses = Counter(operand for each in body.steps for operand in each.operands)
    by_step = {step: Treatment("scalarize") for step in body.steps}
    branched_on = {x for block in analysis.loop.blocks for x in block.instructions[-1].operands}
    alone: dict[Instruction, float] = {}
    for block in analysis.loop.blocks:
        for each in block.instructions:
            step: Value | None = body.twins.get(each)
            treatments[each] = treatment = Treatment("scalarize")
            if each.blocks and each.opcode != "phi":
                treatment.cost = 1 if each.opcode == "br" else BRANCH
                treatment.cost *= len(each.blocks) - 1
            elif each.opcode != "phi" and isinstance(step, Instruction):
                is_free = body.is_invariant(step)
                treatment.cost = 0 if is_free else _cost_in_scalar_loop(step, uses, prices)
                is_apart = block in body.conditions or each in branched_on or step.type == PTR
                if not is_apart and step in by_step and not is_free:
                    by_step[step], alone[step] = treatment, treatment.cost
            if step in analysis.accesses and each.opcode != "phi":
                treatment.address = base
                treatment.add(base.cost, "for the address")
            if block in body.conditions and treatment.cost:
                treatment.cost *= PREDICATED_SHARE
                treatment.notes.append("runs half the time")
    share_savings(analysis, prices, by_step, {x: alone[x] for x in body.steps if x in alone})
    plan = Plan(1, False, treatments)
    add_waiting(analysis, prices, plan, treatments[analysis.loop.latch.instructions[-1]])
    return plan
