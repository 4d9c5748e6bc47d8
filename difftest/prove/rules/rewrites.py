"""Proves that a rewrite gives the demanded bits of the old node, and no more poison."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from functools import partial

from bv import FALSE
from bv.solver import Facts, Model, Undecided
from dag.rules import Rewrite
from dag.terms.lanes import Meanings
from difftest.prove.rules.cuts import Cut, cuts
from difftest.prove.rules.guesses import choices
from difftest.prove.rules.near_misses import near_misses
from difftest.prove.rules.outcomes import PROVED, TOO_HARD, Attempts, Outcome
from difftest.prove.rules.replay import runners
from difftest.prove.rules.showing import shown
from difftest.prove.rules.sides import Question, Sides
from difftest.prove.rules.weakening import weakened
from difftest.prove.witnesses import Witnesses

_MOST_TRIES = 3
_MOST_VARIED = 4
"""Rewrites, for each rule and operation."""


class RewriteProver:
    def __init__(self, meanings: Meanings, attempts: Attempts, varies: bool = False) -> None:
        """If it `varies`, each rule is also tried on near misses."""
        self._meanings, self._attempts, self._varies = meanings, attempts, varies
        self._varied = Counter[Hashable]()
        self._outcomes: dict[Hashable, Outcome] = {}
        self._reported: set[Hashable] = set()

    def prove(self, rewrite: Rewrite, weakens: bool = True) -> Iterator[Outcome]:
        """For the rewrite and for its weaker forms, leaving out what was met before."""
        cut, outcome = self._settle(rewrite)
        if (key := (rewrite.rule.name, cut.shape, rewrite.demanded)) in self._reported:
            return
        self._reported.add(key)
        yield outcome
        if weakens and outcome == PROVED and cut.has_claims and rewrite.rule.stages:
            for weaker in weakened(rewrite, cut):
                yield from self.prove(weaker, weakens=False)
        if self._varies and weakens and outcome == PROVED and rewrite.rule.stages:
            self._varied[kind := (rewrite.rule.name, rewrite.before.op)] += 1
            if self._varied[kind] <= _MOST_VARIED:
                for other in near_misses(rewrite, cut):
                    yield from self.prove(other, weakens=False)

    def _settle(self, rewrite: Rewrite) -> tuple[Cut, Outcome]:
        for cut in cuts(rewrite.before, rewrite.after):
            if (key := (cut.shape, rewrite.demanded, cut.is_complete)) not in self._outcomes:
                self._outcomes[key] = self._attempts.run(partial(self._attempt, rewrite, cut))
            outcome = self._outcomes[key]
            if outcome.reason is None or outcome.reason == TOO_HARD and cut.has_claims:
                break
        return cut, outcome

    def _attempt(self, rewrite: Rewrite, cut: Cut) -> Outcome:
        sides = Sides(cut, rewrite.demanded, self._meanings)
        questions = [each for each in dict.fromkeys(sides.questions) if each.bad is not FALSE]
        witnesses = Witnesses(choices(sides), sides.pairs)
        settled: set[Hashable] = set()
        for _ in range(_MOST_TRIES + len(questions)):
            if (failure := self._failure(questions, sides, witnesses, settled)) is None:
                return PROVED
            question, model = failure
            if cut.is_complete:
                for runner in runners(cut, model):
                    if difference := runner.difference(rewrite):
                        text = shown(cut, runner, ("old", "new"), difference)
                        return Outcome(counterexample=text)
            if not witnesses.improve(question.bad, model, self._attempts.solver.budget):
                break
        if sides.unknowns:
            return Outcome("what frem gives is not modelled")
        return Outcome(f"{question.what} may be wrong, but no run shows it")

    def _failure(
        self, questions: list[Question], sides: Sides, witnesses: Witnesses, settled: set[Hashable]
    ) -> tuple[Question, Model] | None:
        """All are tried briefly first, so that a hard one does not hide a plain fault."""
        solver, facts = self._attempts.solver, Facts(witnesses.applied(sides.facts))
        left = dict(zip(witnesses.applied([each.bad for each in questions]), questions))
        for is_brief in (True, False):
            for bad, question in left.items():
                if (bad, facts.terms) in settled:
                    continue
                try:
                    if model := solver.solve([bad], facts, is_brief=is_brief):
                        return question, model
                    settled.add((bad, facts.terms))
                except Undecided:
                    if not is_brief:
                        raise
        return None
