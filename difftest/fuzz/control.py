"""Branches, short loops and calls. `Advance` writes one step from a value."""

from __future__ import annotations

from collections.abc import Callable

from difftest.fuzz.draft import Draft, Term
from difftest.fuzz.rare_steps import condition
from difftest.program import is_settled
from ir.types import I1, I8, I32, I64

Advance = Callable[[Term], Term]


def _arms(draft: Draft, x: Term, advance: Advance, labels: list[str], joined: str) -> list[str]:
    """Writes each block, and gives what a phi takes from them."""
    visible, incoming = len(draft.values), []
    for label in labels:
        draft.start_block(label)
        y = draft.constant(x.type) if draft.chance(0.25) else draft.coerce(advance(x), x.type)
        incoming.append(f"[ {y.text}, %{draft.block} ]")
        draft.write(f"br label %{joined}")
        del draft.values[visible:]
    draft.start_block(joined)
    return incoming


def branch(draft: Draft, x: Term, advance: Advance) -> Term:
    test = condition(draft, draft.integer())
    if draft.chance(0.3):
        test = draft.binary(draft.word("and or"), test, condition(draft, I1))
    labels = [draft.name("arm") for _ in range(draft.rng.choice([1, 2]))]
    joined = draft.name("join")
    draft.write(f"br {test}, label %{labels[0]}, label %{[*labels, joined][1]}")
    incoming = [f"[ {x.text}, %{draft.block} ]"] * (len(labels) == 1)
    incoming += _arms(draft, x, advance, labels, joined)
    return draft.emit(x.type, f"phi {x.type} {', '.join(incoming)}")


def switch(draft: Draft, x: Term, advance: Advance) -> Term:
    value, rng = draft.variable(draft.rng.choice([I8, I32, I64])), draft.rng
    labels = [draft.name("case") for _ in range(rng.randint(2, 5))]
    first, stride = draft.number(value.width), rng.choice([1, 1, 1, 2, 4, 7])
    numbers = sorted(rng.sample(range(10), rng.randint(len(labels), 8)))
    cases = (
        f"{draft.splat(value.type, first + n * stride)}, label %{labels[i % len(labels)]}"
        for i, n in enumerate(numbers, 1)
    )
    draft.write(f"switch {value}, label %{labels[0]} [ {' '.join(cases)} ]")
    is_table = draft.chance(0.5)
    arm = (lambda x: draft.constant(x.type)) if is_table else advance
    incoming = _arms(draft, x, arm, labels, draft.name("join"))
    return draft.emit(x.type, f"phi {x.type} {', '.join(incoming)}")


def loop(draft: Draft, x: Term, advance: Advance) -> Term:
    trips = draft.binary("and", draft.argument(I32), 7) if draft.chance(0.4) else Term(I32, "3")
    before, body, after = draft.block, draft.name("loop"), draft.name("after")
    draft.write(f"br label %{body}")
    draft.start_block(body)
    carried = draft.phi(x, before)
    count = draft.phi(Term(I32, "0"), before)
    y = draft.coerce(advance(carried), x.type)
    following = draft.binary("add", count, 1)
    draft.close(carried, y)
    draft.close(count, following)
    draft.write(f"br {draft.compare('icmp ult', following, trips)}, label %{body}, label %{after}")
    draft.start_block(after)
    return draft.rng.choice([y, y, carried])


def call(draft: Draft, x: Term, advance: Advance) -> Term:
    """Of a function with no body. Other values stay alive across it."""
    x = draft.settled(x)
    count = draft.rng.choice([0, 1, 2, 9])
    operands = [x, *(draft.rng.choice([x, *draft.values]) for _ in range(count))]
    if not all(is_settled(each.type) and each.type.bits <= 512 for each in operands):
        return advance(x)
    result = draft.emit(x.type, draft.call_text(draft.name("outside"), x.type, operands))
    return draft.binary("fadd" if x.is_float else "xor", result, x) if draft.chance(0.7) else result


CONTROLS = {branch: 5, loop: 3, switch: 2, call: 2}
