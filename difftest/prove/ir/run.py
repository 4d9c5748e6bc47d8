"""What one run of a function has met so far: its path, its choices, and what went wrong."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence

import bv
from bv import FALSE, TRUE, Term
from bv.solver import Budget
from difftest.prove.behaviour import Choice, Datum, Lane, Unproved
from difftest.prove.ir.lanes import Row, Undef


class Run:
    """Of a source function, which may be given fewer behaviours than IR allows, and never more."""

    is_target = False
    """Whether the duty is the reverse."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.path = TRUE
        """When control is here."""
        self.work = 0
        self.choices: list[Choice] = []
        self.faults: list[Term] = []
        self.traps: list[Term] = []
        self.gaps: dict[str, list[Term]] = {}
        """Where it was given up, for each reason."""
        self.paddings: dict[Term, Term] = {}
        """Zero, for each variable that fills up a byte."""

    def spend(self, lanes: int) -> None:
        self.work += lanes
        self.budget.spend(3 * lanes)

    def forbid(self, condition: Term) -> None:
        """Behaviour is undefined if this holds here."""
        if condition is not FALSE:
            self.budget.spend(5)
            self.faults.append(self.path & condition)

    def trap(self) -> None:
        self.traps.append(self.path)
        self.path = FALSE

    def give_up(self, reason: str, condition: Term = TRUE) -> None:
        """The path ends, so that nothing that follows can pass for undefined behaviour."""
        if (gap := self.path & condition) is TRUE:
            raise Unproved(reason)
        if gap is not FALSE:
            self.gaps.setdefault(reason, []).append(gap)
            self.path &= ~condition

    def choose(
        self,
        *guesses: Term,
        allows: Callable[[Term], Term] | None = None,
        has_form: Callable[[Term], bool] | None = None,
    ) -> Term:
        """A value that IR leaves open. The first guess is always allowed."""
        variable = bv.variable(f"choice {len(self.choices)}", guesses[0].width)
        condition = TRUE if allows is None else bv.implies(self.path, allows(variable))
        self.choices.append(Choice(variable, tuple(dict.fromkeys(guesses)), condition, has_form))
        return variable

    def one_of(self, *allowed: Term, unless: Term = FALSE) -> Term:
        if len(set(allowed)) == 1:
            return allowed[0]
        return self.choose(
            *allowed, allows=lambda x: bv.any_of([unless, *(bv.eq(x, y) for y in allowed)])
        )

    def anything_if(self, condition: Term, otherwise: Term, *guesses: Term) -> Term:
        if condition is FALSE:
            return otherwise
        return bv.select(condition, self.choose(otherwise, *guesses), otherwise)

    def some_nan(self, result: Term, operands: Sequence[Term]) -> Term:
        """The result of arithmetic, which may be any quiet NaN if it is one."""
        if result.value is not None and bv.is_nan(result) is FALSE:
            return result
        return bv.with_nan(result, self.choose(bv.constant(0, result.width)))

    def is_signalling(self, x: Term) -> Term:
        return bv.is_signalling(x)

    def rewritten(
        self, flags: frozenset[str], result: Term, operands: Sequence[Lane]
    ) -> Term | None:
        """What stands for arithmetic that its flags let be rewritten, if it is not spelled out."""
        return None

    def undef(self, width: int) -> Term:
        return self.choose(bv.constant(0, width), bv.constant(-1, width))

    def padding(self, width: int) -> Term:
        bits = self.choose(bv.constant(0, width))
        self.paddings[bits] = bv.constant(0, width)
        return bits

    def refreshed(self, row: Row) -> Row:
        """For a use of a value that was made from undef. A source may see the same bits again."""
        return row

    def apart(self, operands: Sequence[Datum]) -> Sequence[Datum]:
        """For one operation. It is enough to refresh the lanes that share an undef."""
        return operands

    def settled(self, row: Row) -> Row:
        """With bits for the lanes that are wholly undef."""
        if Undef not in map(type, row):
            return row
        return tuple([Undef(self.undef(x.bits.width)) if type(x) is Undef else x for x in row])

    def defined(self, lane: Lane, when: Term = TRUE) -> Term:
        """The bits of a lane that must be neither poison nor undef."""
        self.forbid(when if type(lane) is Undef else when & lane.poison)
        return lane.bits

    def fixed(self, terms: Iterable[Term]) -> list[Term]:
        """With one value for each undef bit, which every use will see."""
        return list(terms)

    def frozen(self, row: Row) -> Row:
        pairs = (self.fixed(lane) for lane in row)
        return tuple(Lane(self.anything_if(poison, x, x & 0)) for x, poison in pairs)

    def unknown(self, name: str, operands: Sequence[Lane], width: int) -> Term:
        """The result of a function that terms cannot describe."""
        raise Unproved(f"{name} is not modelled")

    def choices_behind(self, roots: Iterable[Term]) -> list[Choice]:
        """Those on which any of these depends."""
        seen, kept = set(bv.walk(roots)) if self.choices else set(), []
        for choice in reversed(self.choices):
            if choice.variable in seen:
                seen.update(list(bv.walk([choice.condition, *choice.guesses], seen)))
                kept.append(choice)
        return kept[::-1]
