"""Proves what the analyses say: known bits, sign bits, and that a lane is never poison."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import count
from typing import Any
from unittest.mock import patch

import bv
from bv import FALSE, Term
from bv.solver import Facts
from dag import known_bits, ops
from dag.analysis.value_tracking import known_masks
from dag.known_bits import KnownBits, KnownMasks
from dag.node import Node, Op
from dag.terms.integers import WITHOUT_BRANCHES, Integer, explore
from dag.terms.lanes import Meanings, Site, lane_of
from dag.terms.runner import TermRunner, is_mask
from dag.types import signed
from difftest.prove.rules.cuts import Cut, broken_bits
from difftest.prove.rules.outcomes import PROVED, Attempts, Outcome
from difftest.prove.rules.replay import runners
from difftest.prove.rules.showing import shown

_UNSEEN = Outcome("a claim may be wrong, but no run shows it")


class AnalysisProver:
    def __init__(self, meanings: Meanings, attempts: Attempts, general: Attempts) -> None:
        self._meanings, self._attempts, self._general = meanings, attempts, general
        self._failures: dict[Op, tuple[int, Outcome]] = {}
        """What is out of reach for lanes of some width is not tried for wider ones."""
        self._met: set[Hashable] = set()

    def _is_new(self, key: Hashable) -> bool:
        size = len(self._met)
        self._met.add(key)
        return len(self._met) > size

    def of_node(self, node: Node) -> Iterator[Outcome]:
        """What is said of this node follows from what is said of its operands."""
        claims = known_masks(node)
        if claims.zero | claims.one | claims.alike or claims.poison != node.type.mask:
            cut = Cut([node], {node}, has_claims=True)
            if self._is_new((cut.shape, claims)):
                yield self._attempts.run(partial(self._instance, cut, claims))

    def _instance(self, cut: Cut, claims: KnownMasks) -> Outcome:
        [node], runner = cut.roots, TermRunner("open", self._meanings, {})
        for leaf, given in cut.inputs.items():
            runner.give(leaf, given)
        assumed = cut.facts()
        if node.op is ops.VSELECT:
            condition = node.operands[0]
            if condition.op is ops.CONSTANT and condition.constant.undef:
                return Outcome("a condition with undef lanes is not modelled")
            assumed += map(is_mask, bv.lanes(runner.value(condition).bits, condition.type.bits))
        facts = Facts(assumed)
        broken = broken_bits(claims, *runner.value(node))
        for lane in dict.fromkeys(bv.lanes(broken, node.type.bits)):
            if model := self._attempts.solver.solve([bv.ne(lane, 0)], facts):
                for run in runners(cut, model):
                    value, _, poison = run.value(node)
                    if bits := broken_bits(claims, value, poison):
                        fault = f"the bits {bits:#x} are not as they are said to be"
                        return Outcome(counterexample=shown(cut, run, ["in"], fault))
                return _UNSEEN
        return PROVED

    def of_operation(self, node: Node) -> Iterator[Outcome]:
        """The node's transfer function, for all that can be known of lanes of these widths."""
        op, types = node.op, [each.type for each in node.operands]
        if op.lane is None or not (op.known or op.is_safe):
            return
        for lane in range(node.type.lanes):
            read = tuple(types[operand].scalar for operand, _ in node.sources(lane))
            attr = None if op in (ops.EXTRACT, ops.INSERT) else node.attr
            is_vector = node.type.is_vector and op is ops.SETCC
            if read and self._is_new((op, node.type.scalar, is_vector, attr, read)):
                widths = [each.bits for each in read]
                least, outcome = self._failures.get(op, (math.inf, PROVED))
                if max(widths) < least:
                    outcome = self._general.run(partial(self._transfer, node, widths))
                    if outcome.reason is not None:
                        self._failures[op] = max(widths), outcome
                yield outcome

    def _transfer(self, node: Node, widths: Sequence[int]) -> Outcome:
        lanes = [bv.variable(f"lane{n}", width) for n, width in enumerate(widths)]
        claims = [_any_claim(f"claim{n}", width) for n, width in enumerate(widths)]
        opened = count()
        at = Site(node, lambda width: bv.variable(f"open{next(opened)}", width), lambda _: FALSE)
        result, is_poison = lane_of(node.op, at, self._meanings, *lanes)

        def run() -> tuple[Term, ...]:
            given = [_as_known(*claim) for claim in claims]
            wrong = [FALSE] * 4
            if node.op.is_safe is not None:
                wrong[3] = Integer.of(node.op.is_safe(node, *given)).bits(1) & is_poison
            if node.op.known is not None:
                found = node.op.known(node, *given)
                wrong[:3] = (~is_poison & ~each for each in _meets(result, *found[1:]))
            return tuple(wrong)

        with ExitStack() as stack:
            for function in filter(None, (known_bits.add, ops.saturate, node.op.known)):
                stack.enter_context(patch.dict(function.__globals__, WITHOUT_BRANCHES))
            wrong = explore(run, most_paths=16)
        assumed = [x for lane, claim in zip(lanes, claims) for x in _meets(lane, *_parts(*claim))]
        for bad in wrong:
            if model := self._general.solver.solve([bad, *assumed]):
                given = [_as_known(*x, number=lambda t: model.numbers([t])[0]) for x in claims]
                return _replayed(node, given, model.numbers(lanes))
        return PROVED


def _any_claim(name: str, width: int) -> tuple[Term, Term, Term]:
    """Its zeros, its ones, and how many copies of the sign follow the sign."""
    more = bv.umin(bv.variable(f"{name} copies", width.bit_length()), width - 1)
    return bv.variable(f"{name} zero", width), bv.variable(f"{name} one", width), more


def _parts(zero: Term, one: Term, more: Term) -> tuple[Integer, Integer, Integer]:
    return Integer.of(zero), Integer.of(one), Integer(0, zero.width - 1, Integer.of(more).bits) + 1


def _as_known(
    zero: Term, one: Term, more: Term, number: Callable[[Term], int] | None = None
) -> KnownBits:
    if number is not None:
        return KnownBits(zero.width, number(zero), number(one), number(more) + 1)
    parts: tuple[Any, ...] = _parts(zero, one, more)
    return KnownBits(zero.width, *parts)


def _meets(
    lane: Term, zero: Integer | int, one: Integer | int, copies: Integer | int
) -> list[Term]:
    width, alike = lane.width, Integer.of(copies)
    unlike = Integer.of(lane ^ bv.repeat(lane[-1], width))
    return [
        bv.eq(lane & Integer.of(zero).bits(width), 0),
        bv.eq(~lane & Integer.of(one).bits(width), 0),
        (alike <= width).bits(1) & (unlike >> (width - alike) == 0).bits(1),
    ]


def _allows(claim: KnownBits, lane: int) -> bool:
    fits = not lane & claim.zero and lane & claim.one == claim.one
    number = signed(lane, claim.bits)
    return fits and max(number, ~number).bit_length() <= claim.bits - claim.copies


def _replayed(node: Node, claims: Sequence[KnownBits], lanes: Sequence[int]) -> Outcome:
    op = node.op
    assert op.lane is not None
    if not all(map(_allows, claims, lanes)):
        return _UNSEEN
    result = op.lane(node, *lanes)
    if result is None:
        if op.is_safe is None or not op.is_safe(node, *claims):
            return _UNSEEN
        fault = "the result is poison, and is said never to be"
    else:
        result &= node.type.lane_mask
        if op.known is None or _allows(found := op.known(node, *claims), result):
            return _UNSEEN
        fault = f"the result is {result:#x}, and is said to be {_spelled(found)}"
    given = (f"a lane is {x:#x}, known as {_spelled(claim)}" for claim, x in zip(claims, lanes))
    return Outcome(counterexample="\n".join([*given, fault]))


def _spelled(claim: KnownBits) -> str:
    return f"{claim} with {claim.copies} sign bits"
