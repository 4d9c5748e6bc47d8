"""Seeded random functions: a chain of steps, some through memory or under a branch; or a kernel."""

from __future__ import annotations

import re
from functools import partial
from random import Random

from difftest.fuzz import kernels, memory
from difftest.fuzz.control import CONTROLS
from difftest.fuzz.draft import MOST_BITS, Draft, Term
from difftest.fuzz.expressions import expression
from difftest.fuzz.intrinsics import target_intrinsic
from difftest.fuzz.joins import twin_steps
from difftest.fuzz.scope import Scope
from difftest.fuzz.steps import STEPS, Step

FILE = "<generated>"
_PORTABLE = Scope()
_WEIGHTS: dict[str, tuple[float, ...]] = {
    r"^opt.*slp-vectorizer": (2, 0, 0, 1, 97, 0),
    r"loop-vectorize|indvars|licm": (20, 0, 0, 0, 0, 80),
    r"^opt.*vector-combine": (80, 2, 5, 10, 3, 0),
    r"^opt.*(dse|memcpyopt|sroa|load-store-vectorizer)": (20, 0, 0, 70, 10, 0),
    r"^opt.*(-O|default<)": (40, 25, 10, 4, 20, 1),
    r"^opt": (40, 38, 18, 3, 1, 0),
    r"": (53, 18, 25, 2, 1.5, 0.3),
}
"""Of chains, dense trees, unusual operands, accesses, lanes and loops, by compiler and flags."""


def random_function(seed: int, number: int, scope: Scope = _PORTABLE) -> str:
    """A module that defines `@f`. It depends on nothing but the arguments."""
    draft = Draft(Random(f"{seed} {number}"), scope)
    row = next(
        x for pattern, x in _WEIGHTS.items() if re.search(pattern, f"{scope.reader} {scope.flags}")
    )
    shapes = dict(
        zip((_chain, _dense, _unusual, _accesses, kernels.lanes, kernels.counted_loop), row)
    )
    if scope.focus:
        shapes[_dense] = 200
    result = draft.weighted(shapes)(draft)
    return draft.text(draft.settled(result) if result and draft.chance(0.8) else result)


def _unusual(draft: Draft) -> Term | None:
    """Each operation has its own way of being legalised or folded, for each odd kind of operand."""
    compound = (target_intrinsic, expression, twin_steps)
    steps = {x: min(n, 6) for x, n in STEPS.items() if x.make not in compound}
    match draft.word("types types types constants holes"):
        case "types":
            draft.prefer_odd_types()
        case "constants":
            draft.constant_share = 0.9
            steps[Step(target_intrinsic, "any")] = 20
        case "holes":
            draft.holes, draft.constant_share = 0.3, 0.7
            steps[Step(target_intrinsic, "any")] = 20
    type_ = draft.any_type()
    x = draft.constant(type_) if draft.constant_share > 0.8 else draft.argument(type_)
    for _ in range(draft.rng.choice([1, 1, 2])):
        x = advance(draft, steps, x) if x.type.bits <= MOST_BITS else x
    return x


def _accesses(draft: Draft) -> Term | None:
    x = (memory.load if draft.chance(0.6) else Draft.argument)(draft, draft.any_type())
    for _ in range(draft.rng.choice([1, 1, 2, 3])):
        x = advance(draft, STEPS, x) if draft.chance(0.3) else x
        x = draft.coerce(x, draft.any_type()) if x.type.bits > MOST_BITS else x
        x = draft.weighted(memory.ACCESSES)(draft, x)
    return x


def _dense(draft: Draft) -> Term | None:
    x = expression(draft, draft.argument(draft.any_type()))
    return advance(draft, STEPS, x) if draft.chance(0.2) else x


def _chain(draft: Draft) -> Term | None:
    # A function that keeps to a few kinds of step stacks them deeper than an even mixture does.
    steps = {step: weight * draft.rng.choice([0.1, 1, 1, 4]) for step, weight in STEPS.items()}
    steps[Step(target_intrinsic, "any")] *= draft.rng.choice([0, 1, 4])
    uses_memory, branches = (
        draft.chance(0.17),
        draft.chance(0.6 if "simplifycfg" in draft.scope.flags else 0.1),
    )
    x = (memory.load if uses_memory else Draft.argument)(draft, draft.any_type())
    for _ in range(draft.rng.choice([1, 2, 2, 3, 3, 4, 5, 6])):
        if x.type.bits > MOST_BITS:
            x = draft.coerce(x, draft.any_type())
        if branches and draft.chance(0.35):
            x = draft.weighted(CONTROLS)(draft, x, partial(advance, draft, steps))
        elif uses_memory and draft.chance(0.35):
            x = draft.weighted(memory.ACCESSES)(draft, x)
        else:
            x = advance(draft, steps, x)
    if uses_memory and draft.chance(0.5):
        memory.store(draft, x)
        return None
    # A second use of a value decides whether many a fold is made, and how.
    if draft.values and draft.chance(0.1):
        memory.store(draft, draft.rng.choice(draft.values))
    return x


def advance(draft: Draft, steps: dict[Step, float], x: Term) -> Term:
    excluded = "integer" if x.is_float else "float"
    step = draft.weighted({step: n for step, n in steps.items() if step.takes != excluded})
    return step.make(draft, draft.vector(x) if step.takes == "vector" else x)
