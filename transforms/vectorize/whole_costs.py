"""What the costs of single steps miss: idioms that span several, and waiting on a reduction."""

from __future__ import annotations

from collections.abc import Callable

from ir.values import Instruction, Value
from transforms.vectorize.idioms import vector_of
from transforms.vectorize.legality import Analysis
from transforms.vectorize.plan import Plan, Treatment
from transforms.vectorize.prices import Prices

_IN_A_CYCLE = 4
"""How many plain instructions a processor does meanwhile."""


def share_savings(
    analysis: Analysis,
    prices: Prices,
    treatments: dict[Instruction, Treatment],
    alone: dict[Instruction, float],
    is_uniform: Callable[[Value], bool] | None = None,
) -> None:
    """Prices these steps together, and takes what that saves off the last that cost anything."""
    if len(alone) < 2:
        return
    read = {x for step in treatments if step not in alone for x in step.operands}
    read |= {x.result for x in analysis.reductions}
    read |= set(map(analysis.body.twin, analysis.escaping)) | set(analysis.body.guards.values())
    results = [step for step in alone if step in read]
    sums = {x.result for x in analysis.reductions if x.kind == "add"}
    groups = {step: group for step in alone if (group := treatments[step].group)}
    saving = sum(alone.values()) - prices.steps(list(alone), is_uniform, results, sums, groups)
    accesses_first = sorted(alone, key=lambda step: step not in analysis.accesses)
    for step in reversed(accesses_first):
        share = max(0, min(saving, alone[step]))
        treatments[step].cost -= share
        treatments[step].notes += [f"{share:g} less with its neighbours"] * (share > 0)
        saving -= share


def add_waiting(analysis: Analysis, prices: Prices, plan: Plan, treatment: Treatment) -> None:
    """An iteration takes at least as long as the steps from a reduction's phi back to it."""
    for reduction in analysis.reductions:
        type_ = reduction.phi.type if plan.width == 1 else vector_of(reduction.phi.type, plan.width)
        cycles = prices.costs.latency(reduction.kind, type_) + len(reduction.chain) - 1
        treatment.add(max(0, _IN_A_CYCLE * cycles - plan.cost), "for waiting on a reduction")
