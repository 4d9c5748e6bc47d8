"""Proves a claim, or says where to look for an input that refutes it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

import bv
from bv import FALSE, Term
from bv.solver import Facts, GaveUp, Model, Solver, Undecided
from difftest.prove.behaviour import Choice, Unproved
from difftest.prove.claim import Claim
from difftest.prove.witnesses import Witnesses, without_choices

_MOST_TRIES, _MOST_SUSPECTS = 3, 4


class Suspect(NamedTuple):
    """Inputs that are worth running, and one of them."""

    condition: Term
    facts: Facts
    model: Model


class _Question(NamedTuple):
    what: str
    open: Term
    """What must never hold, with the choices in it."""
    bad: Term
    facts: Facts


def settle(claim: Claim, solver: Solver) -> Iterator[Suspect]:
    """To come to its end is a proof. Otherwise it raises `Unproved` or `GaveUp`."""
    witnesses = Witnesses(claim.choices, claim.obligations, solver.budget)
    # Even then, a fault may lie on the paths that were followed.
    with blaming(open_gap(claim.gaps, claim.assumed, claim.choices, solver)):
        yield from _settle(claim, witnesses, solver)


def open_gap(
    gaps: Sequence[tuple[str, Term]], assumed: Term, choices: Sequence[Choice], solver: Solver
) -> str | None:
    """The reason of one that some input plainly reaches, which rules out a proof."""
    for reason, gap in gaps:
        if gap is not FALSE:
            with suppress(Undecided):
                closed, defined = Witnesses(choices, ()).applied([gap, assumed])
                if solver.solve([closed], Facts([defined]), is_brief=True):
                    return reason
    return None


@contextmanager
def blaming(gap: str | None) -> Iterator[None]:
    """With a gap, more effort would give no proof either."""
    try:
        yield
    except GaveUp:
        if gap is None:
            raise
        raise Unproved(gap) from None


def _settle(claim: Claim, witnesses: Witnesses, solver: Solver) -> Iterator[Suspect]:
    suspects = 0
    for tries_left in reversed(range(_MOST_TRIES)):
        failed = []
        for question, model in _failures(_questions(claim, witnesses), solver):
            failed.append((question, model))
            if (suspects := suspects + 1) <= _MOST_SUSPECTS:
                yield Suspect(question.bad, question.facts, model)
        if not failed:
            _require_no_gap(claim, witnesses, solver)
            return
        improved = tries_left and [witnesses.improve(x.open, y, solver.budget) for x, y in failed]
        if not improved or not any(improved):
            raise Unproved(f"{failed[0][0].what} may be wrong, but no run shows it")


def _require_no_gap(claim: Claim, witnesses: Witnesses, solver: Solver) -> None:
    """In a gap no choice has been held to its condition, so one may only look undefined there."""
    for reason, gap in claim.gaps:
        if gap is not FALSE:
            conditions = bv.all_of(each.condition for each in claim.choices)
            closed, assumed, met = witnesses.applied([gap, claim.assumed, conditions])
            if solver.solve([closed], Facts([assumed])) or solver.solve(
                [closed, ~met], Facts(without_choices(claim.assumed, claim.choices))
            ):
                raise Unproved(reason)


def reaching(claim: Claim, conditions: Sequence[Term], solver: Solver) -> Iterator[Suspect]:
    """For each condition that an input with a defined result can meet."""
    witnesses = Witnesses(claim.choices, ())
    defined, *closed = witnesses.applied([claim.assumed & ~claim.unfinished, *conditions])
    facts = Facts([defined])
    for question, model in _failures([_Question("", x, x, facts) for x in closed], solver):
        yield Suspect(question.bad, facts, model)


def _questions(claim: Claim, witnesses: Witnesses) -> list[_Question]:
    assumed, opens = claim.assumed & ~claim.unfinished, list[Term]()
    for each in claim.obligations:
        opens += each.when, each.expected
    conditions = [each.condition for each in claim.choices]
    closed, *rest = witnesses.applied([assumed, *conditions, *opens])
    # A choice that breaks its condition could make any input look undefined.
    facts, sure = Facts([closed]), Facts(without_choices(assumed, claim.choices))
    questions = [
        _Question("a result that has several right values", ~condition, ~met, sure)
        for condition, met in zip(conditions, rest)
    ]
    rest = rest[len(conditions) :]
    for each, when, expected in zip(claim.obligations, rest[::2], rest[1::2]):
        if (bad := when & bv.ne(expected, each.got)) is not FALSE:
            open_ = each.when & bv.ne(each.expected, each.got) if claim.choices else bad
            questions.append(_Question(each.what, open_, bad, facts))
    return [each for each in questions if each.bad is not FALSE]


def _failures(questions: Sequence[_Question], solver: Solver) -> Iterator[tuple[_Question, Model]]:
    """All are tried briefly first, so that a hard one does not hide a plain fault."""
    hard = []
    for question in questions:
        try:
            if model := solver.solve([question.bad], question.facts, is_brief=len(questions) > 1):
                yield question, model
        except Undecided:
            hard.append(question)
    for question in hard:
        if model := solver.solve([question.bad], question.facts):
            yield question, model
