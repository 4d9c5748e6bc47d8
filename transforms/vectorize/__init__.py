"""The loop vectoriser. docs/vectorizer.md says what it handles, and how it weighs its choices.

`legality` finds out what a loop does, `choice` plans it at each width, and `skeleton` writes the
plan that won.
"""

from __future__ import annotations

from collections.abc import Iterator

from ir.errors import InputError, UnsupportedError
from ir.values import Function, Module
from transforms.builder import Builder
from transforms.vectorize.choice import choose
from transforms.vectorize.dependence import MAX_WIDTH
from transforms.vectorize.hints import objection_to
from transforms.vectorize.legality import Analysis
from transforms.vectorize.loops import Refusal, find_loops, simple_loop
from transforms.vectorize.plan import Plan
from transforms.vectorize.report import LoopReport, describe
from transforms.vectorize.skeleton import rewrite
from transforms.vectorize.target import Costs

__all__ = ["Costs", "LoopReport", "check_width", "explain", "vectorize"]


def vectorize(
    module: Module,
    function: Function,
    costs: Costs,
    width: int | None = None,
    tail_fold: bool = False,
) -> list[LoopReport]:
    """Changes the function in place. A forced width overrides the costs, but not legality."""
    builder, reports = Builder(module, function), []
    for report, chosen in _decide(function, costs, width, tail_fold):
        reports.append(report)
        if chosen is not None:
            rewrite(builder, *chosen)
    return reports


def explain(
    module: Module, function: Function, costs: Costs, width: int | None, tail_fold: bool
) -> list[LoopReport]:
    """What `vectorize` would do. The function stays as it is."""
    return [report for report, _ in _decide(function, costs, width, tail_fold)]


def check_width(width: int | None) -> None:
    if width is not None and (not 1 <= width <= MAX_WIDTH or width.bit_count() != 1):
        raise InputError(f"a forced vector width is a power of two up to {MAX_WIDTH}, not {width}")


def _decide(
    function: Function, costs: Costs, width: int | None, tail_fold: bool
) -> Iterator[tuple[LoopReport, tuple[Analysis, Plan] | None]]:
    """A loop is looked at only once those before it have been dealt with."""
    check_width(width)
    loops = find_loops(function)
    headers = {blocks[0] for blocks in loops}
    for blocks in loops:
        names = function.name, blocks[0].name
        try:
            if not headers.isdisjoint(blocks[1:]):
                raise Refusal("it contains another loop")
            if "optnone" in function.attributes:
                raise Refusal("its function is optnone")
            loop = simple_loop(function, blocks)
            if width is None and (objection := objection_to(loop)):
                raise Refusal(objection)
            analysis = Analysis(function, loop)
            scalar, plans, winner, reason = choose(analysis, costs, width, tail_fold)
        except (Refusal, UnsupportedError) as refusal:
            yield LoopReport(*names, refusal.args[0]), None
            continue
        hazards = analysis.hazards(winner.width) if winner is not scalar else []
        checks = tuple(dict.fromkeys(hazard.description for hazard in hazards))
        described = tuple(describe(analysis, plan) for plan in plans)
        report = LoopReport(*names, reason, winner.width, scalar.cost, described, checks)
        yield report, None if winner is scalar else (analysis, winner)
