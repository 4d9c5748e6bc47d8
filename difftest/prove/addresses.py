"""Recognises the source's addresses in the target, however it works them out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import bv
from bv import Term
from bv.solver import Facts, Solver, Undecided
from bv.solver.trials import SAMPLES, samples
from difftest.prove.behaviour import Access

_FARTHEST = 1 << 16


class Spellings:
    def __init__(self, accesses: Iterable[Access], solver: Solver, facts: Facts) -> None:
        self._bases = dict.fromkeys(bv.base_and_offset(each.address)[0] for each in accesses)
        self._solver, self._facts = solver, facts
        self._found: dict[tuple[Term, Term], Term] = {}

    def respelled(self, address: Term, path: Term) -> Term:
        """The same address wherever the path is taken."""
        base, offset = bv.base_and_offset(address)
        if base.value is not None or base in self._bases:
            return address
        if (base, path) not in self._found:
            self._found[base, path] = self._twin(base, path)
        return self._found[base, path] + offset

    def _twin(self, base: Term, path: Term) -> Term:
        self._solver.budget.spend(50 + 10 * len(self._bases))
        values = samples([base, path, *self._bases])
        rows = values.numbers(path) != 0
        rows |= rows.sum() < SAMPLES // 32
        votes: list[tuple[int, Term]] = []
        for other in self._bases:
            distances = Counter((values.numbers(base) - values.numbers(other))[rows].tolist())
            [(distance, count)] = distances.most_common(1)
            if 3 * count > rows.sum() and (distance + _FARTHEST) % 2**64 < 2 * _FARTHEST:
                votes.append((count, other + distance))
        for _, twin in sorted(votes, key=lambda vote: -vote[0])[:2]:
            with suppress(Undecided):
                if not self._solver.solve([path, bv.ne(base, twin)], self._facts, is_brief=True):
                    return twin
        return base
