"""Says what the source chose, wherever IR leaves something open.

Any term without choices will do for a choice, as long as its condition and its form hold: a proof
with it shows that the target does one of the things that the source may. A bad one only fails.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Iterator, Sequence

import bv
from bv import Term, ops
from bv.floats import number
from bv.solver import Budget, Model
from bv.solver.renaming import span_of
from bv.solver.trials import samples
from bv.term import rebuilt
from difftest.prove.behaviour import Choice, Obligation

_MOST_VARIED, _MOST_ARMS = 8, 130


def without_choices(condition: Term, choices: Iterable[Choice]) -> list[Term]:
    """Its conjuncts that hold or fail whatever is chosen."""
    is_open, every = {each.variable: True for each in choices}, bv.conjuncts(condition)
    _mark(is_open, every)
    return [each for each in every if not is_open[each]]


def _mark(is_open: dict[Term, bool], roots: Iterable[Term]) -> None:
    for term in bv.walk(roots, is_open):
        is_open[term] = any(is_open[each] for each in term.operands)


def _way_to(leaf: Term, root: Term) -> list[tuple[Term, Term]] | None:
    """The values of conditions with which a tree of selections gives this very term."""
    ways: list[tuple[Term, list[tuple[Term, Term]]]] = [(root, [])]
    for term, way in ways:
        if term is leaf:
            return way
        if term.op is ops.SELECT and len(ways) < _MOST_ARMS:
            condition, *arms = term.operands
            ways += ((x, [*way, (condition, y)]) for x, y in zip(arms, (bv.TRUE, bv.FALSE)))
    return None


class Witnesses:
    def __init__(
        self,
        choices: Sequence[Choice],
        obligations: Sequence[Obligation],
        budget: Budget | None = None,
    ) -> None:
        self._budget = budget or Budget()
        self._choices = {each.variable: each for each in choices}
        self._is_open = dict.fromkeys(self._choices, True)
        self._matched: dict[Term, dict[int, Term]] = {}
        self._taken = dict.fromkeys(self._choices, 0)
        """Which of its candidates each has."""
        self._candidates: dict[Term, list[Term]] = {}
        if not choices:
            return
        _mark(self._is_open, (x for each in obligations for x in (each.expected, each.got)))
        self._made = list(bv.walk(each.got for each in obligations))
        nans = {x.operands[0]: x.operands[1] for x in self._made if x.op is ops.WITH_NAN}
        for each in obligations:
            self._match(each.expected, each.got)
        same_nans = {
            term.operands[1]: nans[term.operands[0]]
            for term in bv.walk(each.expected for each in obligations)
            if term.op is ops.WITH_NAN and term.operands[0] in nans
        }
        for choice in choices:
            found = [*self._likely(choice, same_nans.get(choice.variable)), *choice.guesses]
            if choice.has_form is None:
                found += (bv.constant(value, choice.variable.width) for value in (0, -1))
            self._candidates[choice.variable] = list(dict.fromkeys(found))
        self._prefer_what_is_computed()

    def _prefer_what_is_computed(self) -> None:
        """Of a choice's guesses, such as a fused and an unfused sum, the target may have one."""
        made, done = {each for each in self._made if each.op in ops.ARITHMETIC}, dict[Term, Term]()
        for variable, choice in self._choices.items() if made else ():
            for term in bv.walk(choice.guesses, done):
                done[term] = rebuilt(term, [done[each] for each in term.operands])
            computed = [each for each in choice.guesses if number(done[each]) in made]
            if computed and len(choice.guesses) > 1:
                self._taken[variable] = self._candidates[variable].index(computed[0])
            taken = self._candidates[variable][self._taken[variable]]
            done[variable] = done[computed[0]] if computed else done.get(taken, taken)

    def _match(self, expected: Term, got: Term) -> None:
        """Notes values of choices with which the two would be equal, as far as their form shows."""
        stack, seen = [(expected, got)], set[Term]()
        while stack:
            expected, got = stack.pop()
            _mark(self._is_open, [expected])
            if not self._is_open[expected] or expected in seen:
                continue
            seen.add(expected)
            if (span := span_of(expected)) is None:
                stack += self._inward(expected, got)
            elif span.base in self._choices:
                self._matched.setdefault(span.base, {}).setdefault(span.low, got)

    def _inward(self, expected: Term, got: Term) -> Iterator[tuple[Term, Term]]:
        operands = expected.operands
        match expected.op:
            case ops.CONCAT:
                yield from ((x, got[at : at + x.width]) for x, at in zip(operands, expected.detail))
            case ops.REPEAT:
                yield operands[0], got[0]
            case ops.SLICE if operands[0].op is ops.WITH_NAN:
                low, like = expected.detail[0], operands[0].operands[1]
                yield like[low : low + got.width], got
            case ops.WITH_NAN:
                yield operands[0], got
                yield operands[1], got.operands[1] if got.op is ops.WITH_NAN else got
            case ops.SELECT:
                # Only a way that can be chosen spares the other arms.
                way = _way_to(got, expected)
                if way is not None and all(self._is_open[each] for each, _ in way):
                    yield from way
                    return
                yield operands[0], bv.eq(operands[1], got)
                yield from ((each, got) for each in operands[1:])
            case ops.AND | ops.OR | ops.MINIMUM:
                yield from ((each, got) for each in operands)
            case ops.PRODUCT:
                first, *others = (each for each in operands if self._is_open[each])
                yield from [(first, got), *((each, bv.constant(1, got.width)) for each in others)]
            case op if op in ops.ARITHMETIC and op is number(got).op:
                pairs = zip(operands, number(got).operands)
                yield from (pair for pair in pairs if pair[0].width == pair[1].width)
            case ops.XOR:
                yield from ((x, got ^ expected ^ x) for x in operands if self._is_open[x])
            case ops.SUM:
                for each, weight in zip(operands, expected.detail[1:]):
                    if weight % 2 and self._is_open[each]:
                        yield each, (got - expected) * pow(weight, -1, 1 << got.width) + each
                        return

    def _likely(self, choice: Choice, same_nan: Term | None) -> Iterator[Term]:
        variable, pieces = choice.variable, self._matched.get(choice.variable, {})
        found = [] if same_nan is None else [same_nan]
        if pieces:
            whole = choice.guesses[0] if choice.guesses else bv.constant(0, variable.width)
            for low, piece in pieces.items():
                high = low + piece.width
                lower, upper = (
                    [whole[:low]] if low else [],
                    [whole[high:]] if high < whole.width else [],
                )
                whole = bv.concat([*lower, piece, *upper])
            found.append(whole)
        if choice.has_form is None:
            yield from found
            return
        arithmetic = (x for x in reversed(self._made) if x.op in (ops.FADD, ops.FMUL, ops.FMA))
        for each in (*map(number, found), *arithmetic):
            _mark(self._is_open, [each])
            if each.width == variable.width and not self._is_open[each]:
                self._budget.spend(sum(1 for _ in bv.walk([each])) / 5)
                if choice.has_form(each):
                    yield each
                    return

    def applied(self, terms: Sequence[Term]) -> list[Term]:
        """The terms, with no choice left in them."""
        return bv.substitute(terms, self._resolved()) if self._choices else list(terms)

    def _resolved(self) -> dict[Term, Term]:
        """A candidate may name other choices. Those that come later count as zero in it."""
        wanted = {x: self._candidates[x][index] for x, index in self._taken.items()}
        _mark(self._is_open, wanted.values())
        done = {x: bv.constant(0, x.width) if self._is_open[y] else y for x, y in wanted.items()}
        resolved = {}
        for variable, candidate in wanted.items():
            # What was worked out with a later choice as zero must not stand in for a guess.
            is_final = candidate in self._choices[variable].guesses or not self._is_open[candidate]
            known = done if is_final else ChainMap({}, done)
            for term in bv.walk([candidate], known):
                known[term] = rebuilt(term, [known[each] for each in term.operands])
            found = known[candidate]
            if later := self._choices[variable].precedes:
                [found] = bv.substitute(
                    [found], {x: later[x] for x in bv.variables_of([found]) if x in later}
                )
            resolved[variable] = done[variable] = found
        return resolved

    def improve(self, bad: Term, model: Model, budget: Budget) -> bool:
        """Tries other candidates for the choices in a formula that should never hold."""
        used = [each for each in bv.variables_of([bad]) if each in self._choices]
        if not used:
            return False

        def failures() -> int:
            [formula] = self.applied([bad])
            budget.spend(50 + 3 * (len(list(bv.walk([formula]))) + len(self._choices)))
            return int(samples([formula]).numbers(formula).sum()) + model.numbers([formula])[0]

        best = first = failures()
        most = max(len(self._candidates[each]) for each in used)
        for group in (used, *([each] for each in used[:_MOST_VARIED] if len(used) > 1)):
            for index in range(most if best else 0):
                old = dict(self._taken)
                self._taken |= {x: index for x in group if index < len(self._candidates[x])}
                if self._taken != old and (count := failures()) < best:
                    best = count
                else:
                    self._taken = old
        return best < first
