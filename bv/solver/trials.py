"""Tries values: all of them where there are few, and otherwise a sample of likely ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache
from random import Random

import numpy as np

from bv import ops
from bv.arrays import Array, dtype_of, ones, to_bytes, wrap
from bv.evaluation import Values
from bv.logic import all_of, conjuncts
from bv.solver.answers import Answer
from bv.solver.budget import Budget
from bv.solver.renaming import leaves_of, merged
from bv.term import Term, variables_of, walk

SAMPLES = 256
_CHUNK_BITS = 15
_STREAMS = 61
_SMALL = 6


def cost_of_all(terms: Sequence[Term]) -> float:
    bits = sum(each.width for each in terms if each.op is ops.VARIABLE)
    steps = sum(_slowness(each) * len(each.operands) for each in terms)
    return steps * (0.2 + 2.0 ** min(bits, 99) / 30_000)


def _slowness(term: Term) -> int:
    if term.width > 64:
        return 200
    return 12 if term.op.number >= ops.FADD.number or term.op is ops.QUOTIENT else 1


def try_all(formula: Term, budget: Budget) -> Answer:
    terms = list(walk([formula]))
    variables = [each for each in terms if each.op is ops.VARIABLE]
    bits = sum(each.width for each in variables)
    starts = range(0, 1 << bits, 1 << _CHUNK_BITS)
    cost = cost_of_all(terms) / len(starts)
    for start in starts:
        budget.spend(cost)
        numbers: Array = np.arange(start, min(start + starts.step, starts.stop), dtype=np.uint64)
        values = Values(len(numbers))
        for each in variables:
            values.assign(each, wrap(numbers, each.width))
            numbers = numbers >> each.width
        if (found := _first(formula, variables, values)) != "unknown":
            return found
    return "never"


def try_some(formula: Term, budget: Budget) -> tuple[Answer, Term]:
    """Also gives a few of its conjuncts that no sample meets together."""
    terms, values = list(walk([formula])), samples([formula])
    budget.spend(10 + 2 * len(terms))
    answer = _first(formula, [each for each in terms if each.op is ops.VARIABLE], values)
    if answer != "unknown" or len(every := conjuncts(formula)) == 1:
        return answer, formula
    sizes: dict[Term, int] = {}
    for term in terms:
        sizes[term] = 1 + sum(sizes[each] for each in term.operands)
    holds = {each: values.numbers(each) for each in every}
    counts, kept = np.sum([1 - each for each in holds.values()], axis=0), []
    for each in sorted(every, key=lambda term: -sizes.get(term, sizes.get(~term, 0))):
        if (others := counts - (1 - holds[each])).all():
            counts = others
        else:
            kept.append(each)
    # Small ones about the same unknowns cost nothing, and often rule out the rare cases.
    used = set(variables_of(kept))
    small = (x for x in every if x not in kept and sizes.get(x, sizes.get(~x, 0)) <= _SMALL)
    kept += [each for each in small if used.issuperset(variables_of([each]))]
    return answer, all_of(kept) if len(kept) < len(every) else formula


def _first(formula: Term, variables: Iterable[Term], values: Values) -> Answer:
    holds = values.numbers(formula)
    if not holds[row := int(holds.argmax())]:
        return "unknown"
    return {each: int(values.numbers(each)[row]) for each in variables}


def samples(roots: Sequence[Term]) -> Values:
    """The same every time. Each lane that the terms use gets boundary values of its own."""
    values = Values(SAMPLES, _noise)
    addresses = [each.operands[0] for each in walk(roots) if each.op is ops.MEMORY]
    spans = merged(leaves_of([*roots, *addresses])[0].values()).values()
    lanes: dict[Term, list[tuple[int, Array, int]]] = {}
    for number, (base, low, high) in enumerate(dict.fromkeys(spans)):
        if base.op is ops.VARIABLE:
            numbers = _likely(high - low, number % _STREAMS)
            if high - low == base.width:
                values.assign(base, numbers)
            else:
                lanes.setdefault(base, []).append((low, numbers, high - low))
    for base, some in lanes.items():
        data = np.zeros((SAMPLES, -(-base.width // 8)), np.uint8)
        for low, numbers, width in some:
            if shift := low % 8:
                numbers, width = wrap(numbers, width + shift) << shift, width + shift
            data[:, low // 8 : low // 8 - (-width // 8)] |= to_bytes(numbers[:, None], width)
        values.assign(base, data)
    return values


@lru_cache(maxsize=4096)
def _likely(width: int, stream: int) -> Array:
    """In a quarter of the rows all streams are the same, or differ in one bit."""
    own, common = Random(width * _STREAMS + stream), Random(-width)
    numbers = [
        _number(own, width, row % 8 < 4)
        if row % 4
        else _number(common, width, False) ^ own.getrandbits(1) << own.randrange(width)
        for row in range(SAMPLES)
    ]
    return np.array([each & ones(width) for each in numbers], dtype_of(width))


def _number(random: Random, width: int, is_plain: bool) -> int:
    bits, near = random.getrandbits(width), random.randrange(-1, 2)
    if is_plain:
        return bits
    size = random.randrange(width)
    kinds = near, (1 << width - 1) + near, (1 << size) + near, bits >> size, ~(bits >> size)
    return random.choice((*kinds, bits << size, ~(bits << size), bits % 32))


def _noise(addresses: Array) -> Array:
    mixed = addresses * np.uint64(0x9E37_79B9_7F4A_7C15)
    return ((mixed ^ mixed >> 29) * np.uint64(0xBF58_476D_1CE4_E5B9) >> 56).astype(np.uint8)
