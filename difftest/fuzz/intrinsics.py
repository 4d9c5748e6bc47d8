"""The step that calls a target intrinsic."""

from __future__ import annotations

from functools import cache

from difftest.fuzz.draft import Draft, Term
from difftest.fuzz.rare_steps import condition
from difftest.fuzz.scope import Scope
from difftest.fuzz.signatures import Immediate, Signature, signatures
from difftest.fuzz.steps import step
from ir.types import I1, IntType, LaneType, element_of, lane_count


@cache
def available(scope: Scope) -> list[Signature]:
    return [
        each
        for each in signatures()
        if each.features <= scope.features
        and not (scope.reader == "dagsim" and each.is_for_llvm_only)
    ]


def _operand(draft: Draft, kind: LaneType | Immediate) -> Term:
    if isinstance(kind, Immediate):
        if kind.may_vary and draft.chance(0.2):
            return draft.variable(kind.type)
        return draft.splat(kind.type, draft.rng.choice(kind.choices))
    element = element_of(kind)
    if element == I1:
        return condition(draft, kind)
    if isinstance(element, IntType) and draft.chance(0.2):
        # As indices and shift counts, these lie on both sides of the limits.
        limit = draft.rng.choice([lane_count(kind), 2 * lane_count(kind), element.bits + 1])
        choices = [draft.rng.randrange(limit) for _ in range(12)] + [-1, -limit, limit]
        return draft.patterned(kind, choices, draft.holes)
    return draft.operand(kind)


def call_intrinsic(draft: Draft, x: Term, signature: Signature) -> Term:
    kinds = signature.operands
    takers = [n for n, kind in enumerate(kinds) if not isinstance(kind, Immediate)]
    taker = draft.rng.choice([n for n in takers if kinds[n] == x.type] or takers)
    operands = [
        draft.coerce(x, kind)
        if n == taker and not isinstance(kind, Immediate)
        else _operand(draft, kind)
        for n, kind in enumerate(kinds)
    ]
    return draft.call(signature.name, signature.result, *operands)


@step("any", 14)
def target_intrinsic(draft: Draft, x: Term) -> Term:
    every = available(draft.scope)
    fitting = [each for each in every if x.type in each.operands]
    choices = fitting if fitting and draft.chance(0.8) else every
    return call_intrinsic(draft, x, draft.rng.choice(choices)) if choices else x
