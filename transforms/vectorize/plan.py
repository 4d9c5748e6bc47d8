"""What becomes of each step of a loop at one width, and what that costs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ir.types import Type
from ir.values import Instruction
from transforms.vectorize.groups import Group

Decision = Literal[
    "widen", "uniform", "scalarize", "predicate", "masked", "interleave", "gather-scatter"
]
IN_SCALARS = ("uniform", "scalarize", "predicate")
"""The decisions that make scalar copies of a step."""
PREDICATED_SHARE = 0.5
"""How often a conditional block is taken to run."""


class AddressCost(NamedTuple):
    cost: int
    type: Type
    """What it was costed as: a pointer, or a vector of them."""


@dataclass
class Treatment:
    decision: Decision
    cost: float = 0
    notes: list[str] = field(default_factory=list)
    address: AddressCost | None = None
    group: Group | None = None
    sunk: list[Instruction] = field(default_factory=list)
    """The steps that run in its predicated block, before it."""
    discount: float | None = None
    """What sinking its operands saves, if that was computed. Below zero, they stay vectors."""

    def add(self, cost: float, note: str) -> None:
        if cost:
            self.cost += cost
            self.notes.append(f"{cost:g} {note}")


@dataclass
class Plan:
    width: int
    folds_tail: bool
    treatments: dict[Instruction, Treatment]
    """For the steps that the loop needs, in the order in which they run."""
    control: Treatment = field(default_factory=lambda: Treatment("uniform"))
    """The loop's own counter, masks and branch."""
    spare: int = 0
    """How many iterations at the end, the one that exits included, must stay scalar."""

    @property
    def cost(self) -> float:
        return self.control.cost + sum(each.cost for each in self.treatments.values())
