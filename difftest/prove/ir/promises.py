"""When accesses break `noalias`, alias scopes or type-based alias metadata."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import combinations
from typing import NamedTuple

import bv
from bv import FALSE, Term
from bv.solver import Budget
from difftest.prove.behaviour import Unproved
from difftest.prove.ir.pointers import overlap, share_memory
from ir import alias
from ir.values import Instruction

_MOST_SPANS = 200


class _Claims(NamedTuple):
    is_write: bool
    tag: Term
    when: Term
    type_tag: Hashable | None = None
    is_immutable: bool = False
    scopes: frozenset[tuple[alias.Scope, int]] = frozenset()
    """Each with how often it had begun."""
    apart_from: frozenset[tuple[alias.Scope, int]] = frozenset()


class Promises:
    def __init__(self, is_target: bool, budget: Budget) -> None:
        self._is_target, self._budget = is_target, budget
        self.restricted: list[Term] = []
        """The tags of the `noalias` parameters."""
        self.beginnings = Counter[alias.Scope]()
        self._has_metadata = False
        self._spans: dict[tuple[_Claims, Term], list[tuple[int, int]]] = {}

    def note(
        self, by: Instruction | None, address: Term, size: int, tag: Term, when: Term, writes: bool
    ) -> None:
        claims = _Claims(writes, tag, when)
        if by is not None and by.metadata:
            self._has_metadata = True
            # A scope may have begun anew on some paths only. For a target, it never has.
            scopes = (
                frozenset((x, 0 if self._is_target else self.beginnings[x]) for x in listed)
                for listed in (alias.scopes(by, "alias.scope"), alias.scopes(by, "noalias"))
            )
            claims = _Claims(writes, tag, when, alias.type_tag(by), alias.is_immutable(by), *scopes)
        base, offset = bv.base_and_offset(address)
        self._spans.setdefault((claims, base), []).append((offset, offset + size))

    def forget(self) -> None:
        self._spans.clear()

    def broken(self, unsure: list[Term]) -> Iterator[Term]:
        """A pointer with one of the `unsure` tags may be based on any parameter."""
        if not self.restricted and not self._has_metadata:
            return
        spans = [
            (claims, base + start, stop - start)
            for (claims, base), listed in self._spans.items()
            for start, stop in _merged(listed)
        ]
        if len(spans) > _MOST_SPANS and self._is_target:
            raise Unproved("too many accesses make promises about memory")
        for (a, here, size), (b, there, other_size) in combinations(spans[:_MOST_SPANS], 2):
            if (a.is_write or b.is_write) and (clash := self._clash(a, b, unsure)) is not FALSE:
                self._budget.spend(10)
                yield bv.all_of([clash, a.when, b.when, overlap(here, size, there, other_size)])

    def _clash(self, a: _Claims, b: _Claims, unsure: list[Term]) -> Term:
        if not alias.types_may_alias(a.type_tag, b.type_tag) or _is_apart(a, b) or _is_apart(b, a):
            return share_memory(a.tag, b.tag)
        if not self.restricted:
            return FALSE
        doubt = bv.any_of(bv.eq(x.tag, tag) for x in (a, b) for tag in unsure)
        differ = bv.any_of(bv.eq(a.tag, tag) ^ bv.eq(b.tag, tag) for tag in self.restricted)
        clash = differ | doubt if self._is_target else differ & ~doubt
        return clash & share_memory(a.tag, b.tag)


def _is_apart(one: _Claims, other: _Claims) -> bool:
    domains = {scope.domain for scope, _ in one.scopes}
    return (one.is_immutable and not one.is_write) or any(
        {each for each in one.scopes if each[0].domain is domain} <= other.apart_from
        for domain in domains
    )


def _merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    done: list[tuple[int, int]] = []
    for start, stop in sorted(spans):
        if done and start <= done[-1][1]:
            start, stop = done[-1][0], max(done.pop()[1], stop)
        done.append((start, stop))
    return done
