"""Hands the loop vectoriser a target's costs."""

from __future__ import annotations

from functools import cache

import aarch64.costs
import x86.costs
from dagsim.options import Options
from dagsim.targets import choose
from ir.values import Function, Module
from isel.costs import SelectionCosts
from isel.target import Target
from transforms.vectorize import Costs


def costs_for(options: Options, module: Module, function: Function) -> Costs:
    choice = choose(options.target, module, function)
    return selection_costs(choice.target, choice.architecture, choice.features)


@cache
def selection_costs(target: Target, architecture: str, features: frozenset[str]) -> Costs:
    tuning = aarch64.costs.tuning if architecture == "aarch64" else x86.costs.tuning
    return SelectionCosts(target, tuning(features))
