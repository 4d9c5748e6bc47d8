"""Prices IR by the instructions that are selected for it, so that costs follow the tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from dag import ops
from dag.builder.values import lane_type
from dag.machine import COMMON_VECTOR, INSTRUCTION
from dag.rules import Rewriter
from ir.printer import print_function
from ir.types import Type, VectorType
from ir.values import Function
from isel.mir import machine
from isel.pipeline import compile_function, rules_for
from isel.target import Target

Stride = int | Literal["run-time", "none"]
_SLOW_ARITHMETIC = 4
_THROUGH_HALVES = 6
"""The cycles to take a register apart, work on its halves, and join them."""
_MASKED_OPS = {
    "load": ops.MLOAD,
    "store": ops.MSTORE,
    "gather": ops.MGATHER,
    "scatter": ops.MSCATTER,
}


class Tuning(NamedTuple):
    """What a target's rows do not say."""

    slow: Mapping[str, float]
    """From a pattern for the start of a row's text to its cost in plain instructions."""
    address_cost: Callable[[Stride | None], int]
    integer_bits: int = COMMON_VECTOR
    """The size of the widest vector that integer instructions take."""


class SelectionCosts:
    """Serves the loop vectoriser as its `Costs`."""

    def __init__(self, target: Target, tuning: Tuning) -> None:
        self._target, self._tuning = target, tuning
        self._rewriter = Rewriter((rule for rule in rules_for(target) if rule.is_sound), None)
        self._known: dict[str, float] = {}

    @property
    def register_bits(self) -> int:
        return self._target.vector_sizes[-1]

    def address_cost(self, stride: Stride | None) -> int:
        return self._tuning.address_cost(stride)

    def latency(self, kind: str, type_: Type) -> int:
        if kind.startswith("f") or kind == "mul":
            return _SLOW_ARITHMETIC
        lanes = lane_type(type_)
        is_split = lanes.size > self._tuning.integer_bits < self.register_bits and lanes.is_vector
        return _THROUGH_HALVES if is_split and not lanes.is_float else 1

    def has_masked(self, access: str, type_: VectorType) -> bool:
        return self._target.has(_MASKED_OPS[access], lane_type(type_))

    def price(self, sample: Function) -> float:
        text = print_function(sample)
        if text not in self._known:
            blocks = compile_function(sample, self._target, self._rewriter).function.blocks
            around = (sample.blocks[0].name, sample.blocks[-1].name)
            code = (x for block in blocks if block.name not in around for x in block.instructions)
            self._known[text] = sum(map(self._cost, code))
        return self._known[text]

    def _cost(self, instruction: machine.Instruction) -> float:
        """Constants are made before a loop, and copies cost next to nothing."""
        row = instruction.row
        if instruction.is_constant or instruction.op is None or row is self._target.jump:
            return 0
        total = 0.0
        for line in filter(None, map(str.strip, row.asm.split(";"))):
            slow = (cost for pattern, cost in self._tuning.slow.items() if re.match(pattern, line))
            total += next(slow, round(row.cost / INSTRUCTION))
        return total
