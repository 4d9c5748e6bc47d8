"""Takes `noalias` pointers to be apart while terms are built, and proves it afterwards.

Otherwise every byte that is loaded would be a choice among all the bytes that were stored.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import product

import bv
from bv import Term, ops
from bv.solver import Facts, Solver
from difftest.prove.behaviour import Datum
from ir.interpreter.provenance import has_pointers
from ir.types import PTR
from ir.values import Function, Instruction
from ir.walk import reachable


class Separation:
    def __init__(self, arguments: Iterable[Term] = (), restricted: Iterable[Term] = ()) -> None:
        self._arguments, self._restricted = set(arguments), set(restricted)
        self._taken: dict[tuple[Term, Term], tuple[set[int], set[int]]] = {}

    @staticmethod
    def of(function: Function, arguments: Sequence[Datum]) -> Separation:
        """While no pointer can become an integer, an address that is an argument plus a constant
        is based on that argument. Two such accesses that meet are then undefined."""
        for each in reachable(function):
            if isinstance(each, Instruction) and each.opcode.startswith("ptrto"):
                return Separation()
            if isinstance(each, Instruction) and _stores(each):
                if has_pointers(each.operands[0].type):
                    return Separation()
        pairs = zip(function.arguments, arguments)
        pointers = {datum[0][0].bits: each for each, datum in pairs if each.type == PTR}
        return Separation(pointers, (x for x in pointers if "noalias" in pointers[x].attributes))

    def takes_apart(self, address: Term, base: Term, offsets: Collection[int]) -> bool:
        """Whether the byte is to count as none of those at these offsets from another base."""
        if not self._restricted:
            return False
        own, offset = bv.base_and_offset(address)
        if len(self._arguments & {own, base}) < 2 or self._restricted.isdisjoint((own, base)):
            return False
        ours, theirs = self._taken.setdefault((own, base), (set(), set()))
        ours.add(offset % 2**64)
        theirs.update(offsets)
        return True

    def holds(self, facts: Facts, solver: Solver) -> bool:
        """It may not, as machine code can touch more than IR does, and on more paths. What was
        loaded may be wrong then, so no fact about that is used."""
        loads: dict[Term, bool] = {}
        for term in bv.walk(facts.terms):
            loads[term] = term.op is ops.MEMORY or any(loads[each] for each in term.operands)
        sure = Facts(each for each in facts.terms if not loads[each])
        meetings = (
            bv.ult(a + ours.start - b - theirs.start + (len(ours) - 1), len(ours) + len(theirs) - 1)
            for (a, b), both in self._taken.items()
            for ours, theirs in product(*map(_runs, both))
        )
        return not any(solver.solve([each], sure) for each in meetings)


def _stores(instruction: Instruction) -> bool:
    name = instruction.callee.name if isinstance(instruction.callee, Function) else ""
    is_intrinsic = name.startswith("llvm.") and ("store" in name or "scatter" in name)
    return instruction.opcode == "store" or is_intrinsic


def _runs(offsets: set[int]) -> Iterator[range]:
    starts = sorted(each for each in offsets if each - 1 not in offsets)
    stops = sorted(each + 1 for each in offsets if each + 1 not in offsets)
    return map(range, starts, stops)
