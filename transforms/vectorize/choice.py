"""Plans a loop at each width, and picks one."""

from __future__ import annotations

from typing import NamedTuple

from transforms.vectorize.legality import Analysis
from transforms.vectorize.loops import Refusal
from transforms.vectorize.plan import Plan
from transforms.vectorize.prices import Prices
from transforms.vectorize.scalar_costs import scalar_plan
from transforms.vectorize.target import Costs
from transforms.vectorize.vector_costs import vector_plan

_REGISTERS_PER_VALUE = 2
"""Wider values would soon be spilled, which the costs of single steps do not show."""
_WIDEST = 64
_SETUP = 8
"""What it costs to go on from a vector loop to its epilogue."""


class Choice(NamedTuple):
    scalar: Plan
    plans: list[Plan]
    """Those that were compared."""
    winner: Plan
    reason: str


def choose(analysis: Analysis, costs: Costs, forced: int | None, folds_tail: bool) -> Choice:
    def plan(width: int, folds: bool) -> Plan:
        count = analysis.count
        has_tail = count is None or count % width != 0
        return vector_plan(analysis, Prices(costs, width, lane_bits), folds and has_tail)

    lane_bits = analysis.lane_sizes[-1]
    scalar = scalar_plan(analysis, Prices(costs, 1, lane_bits))
    if forced == 1:
        return Choice(scalar, [scalar], scalar, "the width is forced to 1")
    widths, limit = _widths(analysis, forced or _widest(analysis, costs), folds_tail)
    if forced is not None:
        winner = plan(widths[-1], folds_tail)
        reason = f"the width is forced to {forced}" + (f", but {limit}" if limit else "")
        return Choice(scalar, [winner], winner, reason)
    choice = _cheapest(analysis, scalar, [plan(width, folds_tail) for width in widths])
    if folds_tail and choice.winner is scalar:
        unfolded = _cheapest(analysis, scalar, [plan(width, False) for width in widths])
        if unfolded.winner is not scalar:
            reason = f"folding the tail never pays; with an epilogue, {unfolded.reason}"
            choice = unfolded._replace(reason=reason)
    return choice._replace(reason=f"{choice.reason}; no wider, as {limit}") if limit else choice


def _widest(analysis: Analysis, costs: Costs) -> int:
    sizes, register = analysis.lane_sizes, costs.register_bits
    most = _REGISTERS_PER_VALUE * register // sizes[-1]
    # A slow reduction goes on in several registers at once.
    is_slow = any(costs.latency(x.kind, x.phi.type) > 1 for x in analysis.reductions)
    return min(most, _WIDEST) if is_slow else min(most, register // sizes[0])


def _widths(analysis: Analysis, most: int, folds_tail: bool) -> tuple[list[int], str]:
    """The legal ones up to `most`, and what rules out the next, if anything does."""
    widths: list[int] = []
    for width in (1 << power for power in range(1, most.bit_length())):
        certain = [hazard for hazard in analysis.hazards(width) if hazard.is_certain]
        limit = certain[0].description if certain else ""
        if width > analysis.dependences.max_width:
            limit = analysis.dependences.limit
        elif analysis.count is not None and analysis.count < (2 if folds_tail else width):
            limit = f"its trip count is {analysis.count}"
        if limit and not widths:
            raise Refusal(limit)
        if limit:
            return widths, limit
        widths.append(width)
    return widths, ""


def _cheapest(analysis: Analysis, scalar: Plan, vectors: list[Plan]) -> Choice:
    def per_iteration(plan: Plan) -> float:
        """With a known trip count, the epilogue or the idle lanes count too."""
        count = analysis.count
        if count is None:
            return plan.cost / plan.width
        available = max(0, count + (not analysis.is_rotated) - plan.spare)
        rounds = -(-available // plan.width) if plan.folds_tail else available // plan.width
        rest = max(0, count - rounds * plan.width) * scalar.cost
        return (rounds * plan.cost + rest + _SETUP * bool(rest and plan is not scalar)) / count

    plans = [scalar, *vectors]
    winner, runner_up = sorted(plans, key=per_iteration)[:2]
    over = "" if analysis.count is None else f" over its {analysis.count} iterations"
    best, second, plain = (f"{per_iteration(each):.3g}" for each in (winner, runner_up, scalar))
    if winner is scalar:
        reason = f"no width is cheaper{over}: an iteration costs {plain} as it is"
        return Choice(scalar, plans, scalar, f"{reason}, and {second} at VF {runner_up.width}")
    others = "" if runner_up is scalar else f"{second} at VF {runner_up.width} and "
    reason = f"VF {winner.width} is cheapest{over}: an iteration costs {best}"
    return Choice(scalar, plans, winner, f"{reason}, against {others}{plain} as it is")
