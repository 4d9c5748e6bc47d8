"""Which functions may use the red zone, and what follows when one goes below it."""

from __future__ import annotations

from difftest.check.compare import JudgedBatch
from difftest.emulator import Image
from difftest.program import Program
from ir.values import Module


def without_red_zone(module: Module, program: Program, image: Image) -> list[range]:
    """The code of each `noredzone` function, which ends where the next function starts."""
    starts = {
        image.symbols[label]: "noredzone" in function.attributes
        for name, label in program.labels.items()
        if (function := module.functions.get(name)) and function.is_definition
        if label in image.symbols
    }
    bounds = [*sorted(starts), image.tested.stop]
    return [range(start, end) for start, end in zip(bounds, bounds[1:]) if starts[start]]


def is_found_in(judged: JudgedBatch) -> bool:
    """The host cannot confirm such a fault, since it takes a signal at the wrong moment."""
    return any(each.cause == "stack" and judged.wrong[row] for row, each in judged.faults.items())
