"""Says which of the target's uses of an undef each use in the source sees the same bits as."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, islice, product
from math import prod

import bv
from bv import FALSE, Term
from bv.solver.trials import samples
from difftest.prove.behaviour import Obligation
from difftest.prove.pair.draws import Draws

_MOST_TRIED = 64
_MOST_PLACED = 24


def matched(obligation: Obligation, draws: Draws) -> Obligation:
    """Without the source's draws of inputs. Those of the constant may stay, as choices."""
    ours, got = [obligation.when, obligation.expected], obligation.got
    if not draws.within(ours):
        return obligation

    def under(replacements: dict[Term, Term]) -> Obligation:
        when, expected = draws.replaced(ours, replacements)
        return obligation._replace(when=when, expected=expected)

    def failures(each: Obligation) -> int:
        if (bad := each.when & bv.ne(each.expected, got)) is FALSE:
            return 0
        draws.spend(20 + 2 * sum(1 for _ in bv.walk([bad])))
        return int(samples([bad]).numbers(bad).sum())

    ways = map(under, _matchings(ours, [obligation.when, got], draws))
    best = next(ways)
    if best.expected is got or (second := next(ways, None)) is None:
        return best
    fewest = failures(best)
    for each in chain([second], ways) if fewest else ():
        if (count := failures(each)) < fewest:
            best, fewest = each, count
        if not fewest:
            break
    return best


def instances(fault: Term, other: Term, draws: Draws) -> Iterator[Term]:
    """A source is undefined if any of its draws make it so. These bear on a term of the target."""
    ours, theirs = draws.by_origin([fault], False), draws.by_origin([other], True)
    if not (shared := [origin for origin in ours if origin in theirs]):
        return
    pins = {each: draws.pin(each) for listed in ours.values() for each in listed}
    ways = list(islice(_matchings([fault], [other], draws), 2))
    for origin in shared:
        ways += (dict.fromkeys(ours[origin], each) for each in theirs[origin][:4])
    for replacements in ways:
        yield draws.replaced([fault], pins | replacements)[0]


def _matchings(
    ours: Sequence[Term], theirs: Sequence[Term], draws: Draws
) -> Iterator[dict[Term, Term]]:
    """The cheapest to find come first."""
    own, offered = draws.by_origin(ours, False), draws.by_origin(theirs, True)
    in_order: dict[Term, Term] = {}
    options: dict[Term, list[Term]] = {}
    for origin, listed in own.items():
        others = offered.get(origin, [])
        if isinstance(origin, Term):
            others = others or [origin]
        elif len(others) != len(listed):
            continue
        for index, each in enumerate(listed):
            in_order[each] = others[index * len(others) // len(listed)]
            options |= {each: others} if len(others) > 1 else {}
    yield in_order
    if 1 < len(options) <= _MOST_PLACED:
        yield in_order | _by_place(options, ours[-1], theirs[-1], draws)
    if options and prod(map(len, options.values())) <= _MOST_TRIED:
        yield from (in_order | dict(zip(options, x)) for x in product(*options.values()))
    for each, others in list(options.items())[:_MOST_PLACED]:
        yield from (in_order | {each: x} for x in others[:4] if x is not in_order[each])


def _by_place(
    options: dict[Term, list[Term]], ours: Term, theirs: Term, draws: Draws
) -> dict[Term, Term]:
    """Two draws stand in the same place if the terms are the same once all others are pinned."""

    def place(term: Term, draw: Term) -> Term:
        pins = {each: draws.pin(each) for each in draws.within([term])}
        return draws.replaced([term], pins | {draw: bv.variable("place", draw.width)})[0]

    offered = dict.fromkeys(each for others in options.values() for each in others)
    places, found = {each: place(theirs, each) for each in list(offered)[:_MOST_PLACED]}, {}
    for each, others in options.items():
        own = place(ours, each)
        if twin := [other for other in others if places.get(other) is own][:1]:
            found[each] = twin[0]
            del places[twin[0]]
    return found
