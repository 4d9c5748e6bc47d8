"""Measures dagsim beside llc on a folder of `.ll` files: code cost, compile time, checking speed.

Times are processor times, the least of several runs, so that other work disturbs them little.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import compile_time
from check_speed import MANY_INPUTS, check_rate, options, plain_rate

import dagsim
from dagsim.api.compare import Comparison, default_llc, ratios
from dagsim.options import DEFAULT_INPUTS
from dagsim.targets import ALL_TARGETS
from ir.values import Module


class Cost(NamedTuple):
    target: str
    instructions: float
    cycles: float


def compare(module: Module, target: str, llc: str) -> list[Comparison]:
    return list(dagsim.compare_module(module, replace(options(target), llc=llc), inputs=None))


def code_cost(every: Sequence[Module], target: str, llc: str) -> Cost:
    found = [each for module in every for each in compare(module, target, llc)]
    both = [each for each in found if each.error is None]
    instructions, cycles = (ratio or float("nan") for ratio in ratios(both))
    cheaper, dearer = (sum(each.outcome == x for each in both) for x in ("cheaper", "dearer"))
    counts = f"{len(both):11}{len(found) - len(both):10}{cheaper:9}{dearer:8}"
    print(f"{target:8}{counts}{instructions:14.3f}{cycles:8.3f}", flush=True)
    return Cost(target, instructions, cycles)


def draw(costs: Sequence[Cost], path: Path) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    for shift, name in ((-0.2, "instructions"), (0.2, "cycles")):
        values = [getattr(cost, name) for cost in costs]
        places = [index + shift for index in range(len(costs))]
        bars = axes.bar(places, [value - 1 for value in values], 0.38, bottom=1, label=name)
        axes.bar_label(bars, [f"{value:.3f}" for value in values], padding=2, fontsize=8)
    axes.axhline(1, color="black", linewidth=1)
    axes.set_xticks(range(len(costs)), [cost.target for cost in costs])
    axes.set_ylabel("dagsim / llc (lower is better)")
    axes.use_sticky_edges = False
    axes.margins(y=0.25)
    axes.legend(ncols=2, loc="upper left", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "dagsim"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--llc", help="by default, the newest on PATH")
    parser.add_argument("--targets", nargs="*", default=ALL_TARGETS, choices=ALL_TARGETS)
    parser.add_argument("--chart", type=Path, help="draw the code costs here, with matplotlib")
    parser.add_argument("--repeats", type=int, default=5, help="of each timing")
    flags = parser.parse_args()
    llc, every = flags.llc or default_llc(), list(compile_time.modules(flags.folder))
    if not every:
        parser.error(f"{flags.folder} has no .ll file that can be read")

    print("target    functions  left out  cheaper  dearer  instructions  cycles")
    costs = [code_cost(every, target, llc) for target in flags.targets]
    if flags.chart:
        draw(costs, flags.chart)

    print()
    compile_time.report(every, llc, flags.repeats)

    print(f"\n{'inputs a second':24}{'check':>10}{'plain':>10}{'ratio':>8}")
    for inputs in (DEFAULT_INPUTS, MANY_INPUTS):
        batched = max(check_rate(inputs) for _ in range(flags.repeats))
        plain = max(plain_rate(20_000) for _ in range(flags.repeats))
        print(f"{f'{inputs:,} inputs':24}{batched:10,.0f}{plain:10,.0f}{batched / plain:8.1f}")


if __name__ == "__main__":
    try:
        main()
    except dagsim.InputError as error:
        sys.exit(f"error: {error}")
