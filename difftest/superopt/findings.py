"""Searches each kind of expression once, proves what is found, and counts where it would help."""

from __future__ import annotations

import math
from collections.abc import Hashable
from dataclasses import dataclass, field

from dag.analysis.value_tracking import known_bits
from dag.node import Node
from dag.rules import Rewrite, Rule
from difftest.prove.rules.outcomes import PROVED, Attempts
from difftest.prove.rules.rewrites import RewriteProver
from difftest.superopt.expressions import Expression, expressions_of
from difftest.superopt.search import Machine, candidates

_MOST_PROOFS, _WORK = 3, 50_000
_SEARCH = Rule.step("superoptimiser", candidates)


@dataclass
class Shortening:
    """Instructions that are proved to do for others, at less cost."""

    type: str
    before: str
    after: str
    saving: float
    """In instructions, of which a constant is half."""
    given: list[str]
    """What is known of the inputs, and which bits of the result are read, if not all."""
    functions: list[str] = field(default_factory=list)
    """Where it applies, once for each place."""


class Findings:
    def __init__(self, length: int) -> None:
        self._length = length
        self._searched: dict[Hashable, Shortening | None] = {}

    def add(self, function: str, root: Node, machine: Machine) -> None:
        """Takes the best for each instruction, unless that is only what its operands save."""
        best: dict[Node, tuple[Shortening, Expression]] = {}
        for expression in expressions_of(root, machine.select):
            given = _given(expression)
            key = root.dag.features, expression.root.type, str(expression), *given
            if key not in self._searched:
                self._searched[key] = self._search(expression, machine, given)
            rivals = [best[node][0].saving for node in expression.steps if node in best]
            if (found := self._searched[key]) and found.saving > sum(rivals):
                for node in expression.steps:
                    best.pop(node, None)
                best[expression.root] = found, expression
        for found, _ in best.values():
            found.functions.append(function)

    @property
    def searched(self) -> int:
        return len(self._searched)

    def ranked(self) -> list[Shortening]:
        used = (found for found in self._searched.values() if found and found.functions)
        return sorted(used, key=lambda found: -found.saving * len(found.functions))

    def _search(self, old: Expression, machine: Machine, given: list[str]) -> Shortening | None:
        length = min(self._length, math.ceil(old.cost) - 1)
        trees = candidates(old, machine, length)
        others = (Expression.above(x, old.inputs, old.demanded, machine.select) for x in trees)
        cheaper = sorted((new for new in others if new.cost < old.cost), key=lambda new: new.cost)
        prover = RewriteProver(machine.meanings, Attempts(_WORK))
        for new in cheaper[:_MOST_PROOFS]:
            rewrite = Rewrite(_SEARCH, old.root, new.root, old.demanded)
            if next(prover.prove(rewrite, weakens=False), None) == PROVED:
                type_ = str(old.root.type)
                return Shortening(type_, str(old), str(new), old.cost - new.cost, given)
        return None


def _given(expression: Expression) -> list[str]:
    facts, type_ = [], expression.root.type
    for name, node in zip("xyz", expression.inputs):
        known = known_bits(node.recut(expression.unit))
        facts += [f"{name} & {known.zero:#x} is clear"] * bool(known.zero)
        facts += [f"{name} & {known.one:#x} is set"] * bool(known.one)
        if known.sign_bits > max(1, known.leading_zeros):
            facts.append(f"{name} has {known.sign_bits} sign bits")
    if expression.demanded != type_.mask:
        lanes = type_.split(expression.demanded)
        read = lanes[:1] if len(set(lanes)) == 1 else lanes
        facts.append(f"only {', '.join(f'{lane:#x}' for lane in read)} is read")
    return facts
