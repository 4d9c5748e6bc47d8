"""Hands what is left of the polynomials to z3, as linear arithmetic on whole numbers."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod

import z3

from bv import ops
from bv.solver.answers import Answer
from bv.solver.budget import MOST_MEGABYTES, Budget
from bv.solver.integers import Reading
from bv.solver.polynomials import Monomial, Polynomial, atoms_of

COST = 400
_STEPS_IN_A_UNIT = 25
_MOST_STEPS, _MOST_MILLISECONDS = 2**31, 2**31


def solve(reading: Reading, effort: float, budget: Budget) -> Answer:
    """Products of unknowns are unknowns too, so values that it finds may be no answer."""
    budget.spend(COST)
    effort = max(min(effort, budget.work), 1)
    solver = z3.SimpleSolver(z3.Context())
    solver.set(
        rlimit=int(min(effort * _STEPS_IN_A_UNIT, _MOST_STEPS)),
        timeout=int(min(1 + 1000 * max(budget.seconds, 0), _MOST_MILLISECONDS)),
        max_memory=MOST_MEGABYTES,
    )
    solver.from_string("\n".join(_Script(reading).lines()))
    result = solver.check()
    if result == z3.unknown:
        if solver.reason_unknown().startswith("interrupted"):
            raise KeyboardInterrupt
        budget.spend(effort)
        return "unknown"
    budget.work -= solver.statistics().get_key_value("rlimit count") / _STEPS_IN_A_UNIT
    if result == z3.unsat:
        return "never"
    model = solver.model()
    found = {x.name(): model[x].as_long() for x in model.decls() if x.name()[0] == "a"}
    return {
        term: sum(c * prod(found.get(f"a{x}", 0) for x in m) for m, c in value) % 2**term.width
        for term, value in reading.values.items()
        if term.op is ops.VARIABLE
    }


def _number(value: int) -> str:
    return f"{value:d}" if value >= 0 else f"(- {-value})"


class _Script:
    def __init__(self, reading: Reading) -> None:
        self._reading, self._ring = reading, reading.ring
        self._products: dict[Monomial, str] = {}

    def lines(self) -> Iterator[str]:
        reading, ring = self._reading, self._ring
        used = atoms_of(reading.formula, *(each for each, _, _ in reading.assumed))
        for atom in reversed(range(len(ring.atoms))):
            used |= atoms_of(*ring.atoms[atom].operands) if atom in used else set()
        facts = [f"(= {self._sum(reading.formula)} 1)"]
        facts += (_between(self._sum(each), *ends) for each, *ends in reading.assumed)
        for atom in sorted(used):
            yield f"(declare-const a{atom} Int)"
            facts += _between(f"a{atom}", *ring.limits[atom]), self._definition(atom)
        for monomial, name in self._products.items():
            yield f"(declare-const {name} Int)"
            facts.append(_between(name, *ring.bounds(((monomial, 1),))))
        yield from (f"(assert {each})" for each in facts)

    def _definition(self, atom: int) -> str:
        kind, operands, divisor = self._ring.atoms[atom]
        texts = [self._sum(each) for each in operands]
        match kind:
            case "unknown":
                return "true"
            case "floor":
                return _between(f"(- {texts[0]} (* {divisor} a{atom}))", 0, divisor - 1)
            case "select":
                return f"(= a{atom} (ite (>= {texts[0]} 1) {texts[1]} {texts[2]}))"
            case "all":
                holds = f"(and {' '.join(f'(>= {each} 1)' for each in texts)})"
            case _:
                holds = f"({'=' if kind == 'zero' else '<'} {texts[0]} 0)"
        return f"(= (>= a{atom} 1) {holds})"

    def _sum(self, polynomial: Polynomial) -> str:
        return f"(+ 0 0 {' '.join(f'(* {_number(c)} {self._product(m)})' for m, c in polynomial)})"

    def _product(self, monomial: Monomial) -> str:
        if len(monomial) < 2:
            return f"a{monomial[0]}" if monomial else "1"
        for at, atom in enumerate(monomial):
            if self._ring.limits[atom] == (0, 1):
                return f"(ite (>= a{atom} 1) {self._product(monomial[:at] + monomial[at + 1 :])} 0)"
        return self._products.setdefault(monomial, f"p{len(self._products)}")


def _between(text: str, low: int, high: int) -> str:
    return f"(<= {_number(low)} {text} {_number(high)})"
