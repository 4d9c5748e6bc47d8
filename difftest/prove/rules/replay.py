"""Runs a solver's counterexample through `dag.eval`."""

from __future__ import annotations

from collections.abc import Hashable
from random import Random

from bv.solver import Model
from dag import ops
from dag.eval.rewrites import RewriteRunner
from dag.node import Bits, Node
from dag.state import State
from dag.terms.state import Effects
from dag.types import ValueType
from difftest.prove.rules.cuts import Cut, broken_bits

_RANDOM_GARBAGE = 4


def runners(cut: Cut, model: Model) -> list[RewriteRunner]:
    """On the model's leaves, each with other garbage in the bits that are not defined."""
    registers = [leaf.register[:2] for leaf in cut.leaves if leaf.op is ops.COPY_FROM_REG]
    if len(set(registers)) < len(registers):
        return []  # The model may give one register two values.
    given: dict[Node, Bits | State] = {}
    for leaf, term in cut.inputs.items():
        if isinstance(term, Effects):
            given[leaf] = _memory(model, *model.numbers([term.origin]))
        else:
            value, poison = model.numbers(term)
            if broken_bits(cut.claims(leaf), value, poison):
                return []
            given[leaf] = Bits(value, 0, poison)
    found = [_runner(seed) for seed in range(-1, 1 + _RANDOM_GARBAGE)]
    for runner in found:
        runner.give(given)
    return found


def _memory(model: Model, origin: int) -> State:
    return State(lambda address: model.memory.get((address + origin) % 2**64, 0))


def _runner(seed: int) -> RewriteRunner:
    def garbage(key: Hashable, type_: ValueType) -> int:
        return Random(f"{seed} {key}").getrandbits(type_.size) if seed > 0 else seed & type_.mask

    return RewriteRunner(garbage)
