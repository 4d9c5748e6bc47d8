"""What instructions cost as scalars: in the loop as it stands, or repeated for each lane."""

from __future__ import annotations

from ir.types import PTR, allocation_size
from ir.values import Constant, Instruction, Value
from transforms.vectorize.legality import Analysis
from transforms.vectorize.plan import PREDICATED_SHARE, AddressCost, Plan, Treatment
from transforms.vectorize.prices import Prices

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


def scalar_plan(analysis: Analysis, prices: Prices) -> Plan:
    """It treats the loop's own instructions, and not the steps of the flat body."""
    body, treatments = analysis.body, {}
    base = AddressCost(prices.costs.address_cost(None), PTR)
    for block in analysis.loop.blocks:
        for each in block.instructions:
            step: Value | None = body.twins.get(each)
            treatments[each] = treatment = Treatment("scalarize")
            if each.blocks and each.opcode != "phi":
                treatment.cost = 1 if each.opcode == "br" else BRANCH
                treatment.cost *= len(each.blocks) - 1
            elif each.opcode != "phi" and isinstance(step, Instruction):
                treatment.cost = 0 if body.is_invariant(step) else scalar_cost(step, prices)
            if step in analysis.accesses and each.opcode != "phi":
                treatment.address = base
                treatment.add(base.cost, "for the address")
            if block in body.conditions and treatment.cost:
                treatment.cost *= PREDICATED_SHARE
                treatment.notes.append("runs half the time")
    return Plan(1, False, treatments)
