"""Seeded random functions: a chain of steps, some of them through memory or under a branch."""

from __future__ import annotations

from random import Random

from difftest.fuzz.draft import MOST_BITS, Draft, Term
from difftest.fuzz.steps import STEPS, Step, compare
from ir.types import I1, I8, I32, PTR, VOID, LaneType, VectorType, element_of, with_element


def random_function(seed: int, number: int) -> str:
    """A module that defines `@f`. It depends on nothing but these two numbers."""
    draft = Draft(Random(f"{seed} {number}"))
    # A function that keeps to a few kinds of step stacks them deeper than an even mixture does.
    steps = {step: weight * draft.rng.choice([0.1, 1, 1, 4]) for step, weight in STEPS.items()}
    uses_memory, branches = draft.chance(0.2), draft.chance(0.1)
    x = (_load if uses_memory else Draft.argument)(draft, draft.any_type())
    for _ in range(draft.rng.choice([1, 2, 2, 3, 3, 4, 5, 6, 8])):
        if branches and draft.chance(0.35):
            x = draft.rng.choice([_branch, _loop])(draft, x, steps)
        elif uses_memory and draft.chance(0.25):
            _store(draft, x)
            x = _load(draft, x.type if draft.chance(0.6) else draft.any_type())
        else:
            x = _advance(draft, x, steps)
    if uses_memory and draft.chance(0.5):
        _store(draft, x)
        return draft.text(None)
    return draft.text(x)


def _advance(draft: Draft, x: Term, steps: dict[Step, float]) -> Term:
    if x.type.bits > MOST_BITS:
        x = draft.coerce(x, draft.any_type())
    excluded = "integer" if x.is_float else "float"
    step = draft.weighted({step: n for step, n in steps.items() if step.takes != excluded})
    return step.make(draft, draft.vector(x) if step.takes == "vector" else x)


def _address(draft: Draft) -> tuple[Term, int]:
    """With an alignment that it can have."""
    pointer, offset = draft.argument(PTR), draft.rng.choice([0, 0, 0, 1, 4, 8, 16, 32])
    if offset:
        base, pointer = pointer, Term(PTR, "%" + draft.name())
        draft.lines.append(f"  {pointer.text} = getelementptr i8, {base}, i64 {offset}")
    return pointer, draft.rng.choice([n for n in (1, 4, 16, 32) if offset % n == 0])


def _mask(draft: Draft, type_: LaneType) -> Term | None:
    if isinstance(type_, VectorType) and type_.element.bits in (8, 16, 32, 64):
        return draft.operand(with_element(type_, I1)) if draft.chance(0.15) else None
    return None


def _load(draft: Draft, type_: LaneType) -> Term:
    if type_.bits % 8:
        # IR defines such a load only after a store of the same type.
        return draft.convert(_load(draft, with_element(type_, I8)), element_of(type_))
    pointer, align = _address(draft)
    if mask := _mask(draft, type_):
        return draft.call("masked.load", type_, pointer, Term(I32, "1"), mask, draft.operand(type_))
    return draft.emit(type_, f"load {type_}, {pointer}, align {align}")


def _store(draft: Draft, x: Term) -> None:
    pointer, align = _address(draft)
    if mask := _mask(draft, x.type):
        text = draft.invocation("masked.store", VOID, [x, pointer, Term(I32, "1"), mask])
    else:
        text = f"store {x}, {pointer}, align {align}"
    draft.lines.append(f"  {text}")


def _branch(draft: Draft, x: Term, steps: dict[Step, float]) -> Term:
    condition = compare(draft, draft.argument(draft.integer()))
    before, taken, joined = draft.block, draft.name("then"), draft.name("join")
    visible = len(draft.values)
    draft.lines.append(f"  br {condition}, label %{taken}, label %{joined}")
    draft.start_block(taken)
    y = draft.coerce(_advance(draft, x, steps), x.type)
    draft.lines.append(f"  br label %{joined}")
    draft.start_block(joined)
    del draft.values[visible:]
    return draft.emit(x.type, f"phi {x.type} [ {x.text}, %{before} ], [ {y.text}, %{taken} ]")


def _loop(draft: Draft, x: Term, steps: dict[Step, float]) -> Term:
    before, body, after = draft.block, draft.name("loop"), draft.name("after")
    draft.lines.append(f"  br label %{body}")
    draft.start_block(body)
    carried = draft.emit(x.type, f"phi {x.type} [ {x.text}, %{before} ]")
    count = draft.emit(I32, f"phi i32 [ 0, %{before} ]")
    first_phi = len(draft.lines) - 2
    y = draft.coerce(_advance(draft, carried, steps), x.type)
    count = draft.binary("add", count, 1)
    for line, value in enumerate((y, count), first_phi):
        draft.lines[line] += f", [ {value.text}, %{body} ]"
    again = draft.compare("icmp ult", count, Term(I32, "3"))
    draft.lines.append(f"  br {again}, label %{body}, label %{after}")
    draft.start_block(after)
    return draft.rng.choice([y, y, carried])
