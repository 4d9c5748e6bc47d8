"""The two runs of a pair. The target goes first, and the source then follows it where it can.

Whatever the target may choose is an unknown of its own, with no condition. Where the source comes
to the same choice about the same term, it takes that unknown, so that the two stay alike.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import bv
from bv import FALSE, TRUE, Term, ops
from bv.floats import number
from bv.ieee import FORMATS
from bv.term import rebuilt
from difftest.prove.behaviour import Choice, Datum, Lane
from difftest.prove.ir.lanes import Row, Undef
from difftest.prove.ir.run import Run
from difftest.prove.pair.draws import Draws, Origin

REWRITING = frozenset({"reassoc", "contract", "arcp", "afn"})


@dataclass(eq=False)
class Application:
    """The target's use of a function that terms do not describe."""

    name: str
    flags: frozenset[str]
    operands: Sequence[Lane]
    result: Term
    by_source: Sequence[Lane] | None = None
    """The operands of the source's use, which has the same result if they allow the target's."""


class Definition(NamedTuple):
    """Bits that must not be undef."""

    when: Term
    bits: Term


@dataclass
class Shared:
    name: str
    has_undef_inputs: bool
    draws: Draws
    chosen: dict[Hashable, list[Term]] = field(default_factory=dict)
    applications: dict[Hashable, list[Application]] = field(default_factory=dict)
    count: int = 0

    def variable(self, width: int) -> Term:
        self.count += 1
        return bv.variable(f"{self.name} {self.count}", width)


class PairedRun(Run):
    def __init__(self, shared: Shared, is_target: bool) -> None:
        super().__init__(shared.draws.budget)
        self.shared, self.draws, self.is_target = shared, shared.draws, is_target
        self.definitions: list[Definition] = []
        self.has_pinned = False
        """Whether anything relies on one use of an undef seeing what another saw."""
        self.freezes: set[Term] = set()
        """The choices that `freeze` has made."""
        self._times = Counter[Hashable]()

    def _open(self, key: Hashable, *guesses: Term) -> Term:
        """With no key, the two sides choose apart."""
        width, earlier = guesses[0].width, self.shared.chosen.setdefault(key, [])
        if self.is_target:
            earlier.append(self.shared.variable(width))
            return earlier[-1]
        if key is not None and earlier:
            self._times[key] += 1
            return earlier[min(self._times[key], len(earlier)) - 1]
        closed = tuple(dict.fromkeys(map(self.draws.pinned, guesses)))
        self.choices.append(Choice(self.shared.variable(width), closed))
        return self.choices[-1].variable

    def choose(
        self,
        *guesses: Term,
        allows: Callable[[Term], Term] | None = None,
        has_form: Callable[[Term], bool] | None = None,
    ) -> Term:
        first, count = guesses[0], len(self.choices)
        if has_form is not None:
            assert not self.is_target
            if self.draws.within(guesses):
                return first
            self.choices.append(Choice(self.shared.variable(first.width), guesses, TRUE, has_form))
            return self.choices[-1].variable
        key = self.draws.pinned(first)
        if allows is not None and not self.is_target and not self.shared.chosen.get(key):
            for each in guesses:
                if self.shared.chosen.get(("nan", self.draws.pinned(each))):
                    return each  # The target works this out.
        variable = self._open(None if key.value is not None else key, *guesses)
        if allows is None:
            return variable
        is_taken = self._open(None, FALSE) if len(self.choices) > count else TRUE
        return bv.select(is_taken & allows(variable), variable, first)

    def is_signalling(self, x: Term) -> Term:
        return bv.is_nan(x) & ~x[_quiet_bit(x)]

    def some_nan(self, result: Term, operands: Sequence[Term]) -> Term:
        """`with_nan` ignores the quiet bit that is set here, until `with_signals` is applied."""
        if bv.is_nan(result) is FALSE:
            return result
        # The guess signals where it can, which leaves the most open to what follows.
        payload = self._open(("nan", self.draws.pinned(result)), bv.constant(1, result.width))
        signals = bv.any_of(self.is_signalling(x) for x in operands if x.width in FORMATS)
        like = payload | bv.zext(~signals, result.width) << _quiet_bit(result)
        return _nan_like(like) if bv.is_nan(result) is TRUE else bv.with_nan(result, like)

    def draw(self, origin: Origin) -> Term:
        width = origin if isinstance(origin, int) else origin.width
        variable = self.shared.variable(width)
        self.draws.spend(1)
        if isinstance(origin, int) and not self.is_target:
            self.choices.append(Choice(variable, (bv.constant(0, width), bv.constant(-1, width))))
        return self.draws.add(variable, origin, self.is_target)

    def input(self, bits: Term) -> Term:
        return self.draw(bits) if self.shared.has_undef_inputs else bits

    def undef(self, width: int) -> Term:
        return self.draw(width)

    def refreshed(self, row: Row) -> Row:
        return tuple(map(self._refreshed, row)) if self.draws.every else row

    def apart(self, operands: Sequence[Datum]) -> Sequence[Datum]:
        seen = set[Term]()

        def own(lane: Lane) -> Lane:
            draws = self.draws.within(lane)
            is_shared = not seen.isdisjoint(draws)
            seen.update(draws)
            return self._refreshed(lane) if is_shared else lane

        if not self.draws.every:
            return operands
        return [tuple(tuple(map(own, row)) for row in value) for value in operands]

    def _refreshed(self, lane: Lane) -> Lane:
        if type(lane) is Undef or not (old := self.draws.within(lane)):
            return lane
        new = {each: self.draw(self.draws.every[each].origin) for each in old}
        return Lane(*self.draws.replaced(lane, new))

    def defined(self, lane: Lane, when: Term = TRUE) -> Term:
        if type(lane) is Undef:
            self.forbid(when)
            return lane.bits & 0
        bits = self.draws.pinned(lane.bits)
        self.has_pinned |= bits is not lane.bits
        self.forbid(when & (lane.poison | bv.ne(lane.bits, bits)))
        self.definitions.append(Definition(self.path & when, bits))
        return bits

    def fixed(self, terms: Iterable[Term]) -> list[Term]:
        terms = list(terms)
        return self.draws.replaced(terms, {x: self._fixed(x) for x in self.draws.within(terms)})

    def _fixed(self, draw: Term) -> Term:
        origin, pinned = self.draws.every[draw].origin, self.draws.pin(draw)
        self.has_pinned = True
        key = "frozen", origin
        if isinstance(origin, Term) and not self.is_target and not self.shared.chosen.get(key):
            return pinned
        variable = self._open(key, pinned)
        return self.draws.add(variable, origin, True, is_fixed=True) if self.is_target else variable

    def frozen(self, row: Row) -> Row:
        self.has_pinned |= not self.is_target
        count, frozen = len(self.choices), super().frozen(row)
        self.freezes.update(each.variable for each in self.choices[count:])
        return frozen

    def rewritten(
        self, flags: frozenset[str], result: Term, operands: Sequence[Lane]
    ) -> Term | None:
        if not flags & REWRITING:
            return None
        numbers = [
            Lane(number(x.bits), x.poison) if x.bits.width in FORMATS else x for x in operands
        ]
        if result.op.commutes:
            numbers.sort(key=lambda lane: self.draws.pinned(lane.bits).rank)
        name = f"arithmetic with {' '.join(sorted(flags & REWRITING))}"
        return self._applied(name, self.draws.pinned(result), flags, numbers, result.width)

    def unknown(self, name: str, operands: Sequence[Lane], width: int) -> Term:
        if (found := self._applied(name, name, frozenset(), operands, width)) is not None:
            return found
        key = name, *(self.draws.pinned(each.bits) for each in operands)
        return self.shared.chosen.setdefault(key, [self.shared.variable(width)])[0]

    def _applied(
        self, name: str, kind: Hashable, flags: frozenset[str], operands: Sequence[Lane], width: int
    ) -> Term | None:
        """None if the target has nothing like it."""
        key = kind, width, *(self.draws.pinned(each.bits) for each in operands)
        listed = self.shared.applications.setdefault(key, [])
        if self.is_target:
            listed.append(found := Application(name, flags, operands, self.shared.variable(width)))
        elif alike := [each for each in listed if each.flags <= flags]:
            found = next((each for each in alike if each.by_source is None), alike[-1])
            if found.by_source is not None:
                # Pinned, the operands are the same, so the result is one that the source may have.
                return found.result
            found.by_source = operands
        else:
            return None
        varies = self.draws.within(each.bits for each in found.operands)
        return self.draw(found.result) if varies else found.result


def _quiet_bit(x: Term) -> int:
    return FORMATS[x.width].precision - 2


def _nan_like(like: Term) -> Term:
    """It signals if `like` does not have the quiet bit, and has a payload."""
    bit = _quiet_bit(like)
    is_quiet = like[bit] | bv.eq(like[:bit], 0)
    return bv.concat([like[:bit], is_quiet, bv.constant(-1, like.width - bit - 2), like[-1]])


def with_signals(terms: Sequence[Term]) -> list[Term]:
    """Lets a NaN signal if an operand did. Arithmetic could not see past this form."""
    done: dict[Term, Term] = {}
    for term in bv.walk(terms):
        operands = [done[each] for each in term.operands]
        done[term] = rebuilt(term, operands)
        if term.op is ops.WITH_NAN:
            value, like = operands
            signals = bv.is_nan(value) & ~like[_quiet_bit(like)]
            done[term] = bv.select(signals, _nan_like(like), done[term])
    return [done[each] for each in terms]
