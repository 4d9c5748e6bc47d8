"""Enumerates trees of instructions, shortest first, and keeps those that agree on some inputs.

All the trees of one length and last instruction are run at once, as a NumPy batch of one lane each.
Trees that agree on every probe count as one, so the search may miss a sequence.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, product
from typing import NamedTuple

import numpy as np

import bv
from bv.arrays import Array, dtype_of
from dag import ops
from dag.analysis.pattern_match import splat_value
from dag.analysis.value_tracking import known_bits
from dag.node import Bits, Node, Op, postorder
from dag.terms.integers import Unmodelled
from dag.terms.lanes import Meanings
from dag.terms.runner import TermRunner
from dag.terms.state import Value
from dag.types import ones, signed
from difftest.superopt.expressions import Expression, Select

_PROBES, _CHECKS = 24, 1000
"""Trees are told apart on so many inputs, and one that fits them all is tried on more."""
_MOST_TRIED = 50
"""Of each length."""
_MOST_TREES = 1 << 22
"""For one instruction, and one length of each of its operands. A larger batch is left out."""
_MOST_KEPT = 1 << 19
"""The same, of trees that longer ones are built on."""
_ARITIES = {
    1: (ops.ABS, ops.CTPOP, ops.CTLZ, ops.BITREVERSE),
    2: (
        *(ops.ADD, ops.SUB, *ops.LOGIC, ops.MUL, ops.MULHU, ops.MULHS, ops.ABDU, ops.ABDS),
        *(ops.UMIN, ops.UMAX, ops.SMIN, ops.SMAX, ops.UADDSAT, ops.SADDSAT, ops.USUBSAT),
        *(ops.SSUBSAT, ops.AVGFLOORU, ops.AVGFLOORS, ops.AVGCEILU, ops.AVGCEILS),
    ),
}
_CONDITIONS = ("eq", "ne", "sgt", "sge", "ugt", "uge")
_BLANK = Op("blank")
_terms: dict[Hashable, bv.Term | None] = {}
"""Of each instruction, since making one takes longer than most searches."""

Build = Callable[..., Node]


class Machine(NamedTuple):
    select: Select
    meanings: Meanings
    own: Sequence[tuple[Op, int]]
    """Operations of targets whose operands are like their result, and how many they take."""


class _Form(NamedTuple):
    """An instruction on one width of lane."""

    build: Build
    bits: int
    term: bv.Term
    arity: int


class _Trees(NamedTuple):
    """Those of one length."""

    values: Array
    """Probes x trees."""
    build: Callable[[int], Node]


def candidates(expression: Expression, machine: Machine, length: int) -> Iterator[Node]:
    """Trees of at most so many instructions that seem to give the demanded bits."""
    root, unit = expression.root, expression.unit
    goal = _term(root, expression.inputs, unit, machine.meanings)
    if goal is None:
        return
    mask, constants = _in_any_lane(expression), _constants(expression)
    inputs = [_samples(x, unit, constants, seed) for seed, x in enumerate(expression.inputs)]
    wanted = _run(goal, inputs) & mask
    order = _telling_first(wanted)
    inputs, wanted = [x[order] for x in inputs], wanted[order]
    leaves = [*expression.inputs, *(root.dag.constant(root.type.recut(unit), x) for x in constants)]
    rows = [x[:_PROBES] for x in inputs] + [np.full(_PROBES, x, dtype_of(unit)) for x in constants]
    levels = [_Trees(np.array(rows).T, leaves.__getitem__)]
    forms = list(_forms(expression, machine))
    for size in range(length + 1):
        if size == length > 0:
            found = _last_level(forms, levels, wanted[:_PROBES], mask)
        else:
            if size:
                levels.append(_next_level(forms, levels))
            fits = (levels[size].values & mask == wanted[:_PROBES, None]).all(axis=0)
            found = map(levels[size].build, np.flatnonzero(fits).tolist())
        for tree in islice(found, _MOST_TRIED):
            term = _term(tree, expression.inputs, unit, machine.meanings)
            if term is not None and (_run(term, inputs) & mask == wanted).all():
                yield tree.bitcast(root.type)


def _telling_first(results: Array) -> Array:
    """An order in which a rare result, such as that of an equality, comes as soon as any other."""
    seen, turns = Counter[int](), []
    for result in results.tolist():
        seen[result] += 1
        turns.append(seen[result])
    return np.argsort(turns, kind="stable")


def _variable(number: int, unit: int) -> bv.Term:
    return bv.variable(f"input{number}.{unit}", unit)


def _term(root: Node, inputs: Sequence[Node], unit: int, meanings: Meanings) -> bv.Term | None:
    """Of the first lane. None if it depends on more than the inputs."""
    dag, runner, variables = root.dag, TermRunner("open", meanings, {}), set()
    cut: dict[Node, Node] = {}
    for number, node in enumerate(inputs):
        cut[node] = dag.intern(_BLANK, node.type.with_size(unit), (), number)
        variables.add(variable := _variable(number, unit))
        runner.give(cut[node], Value.plain(variable))
    for node in list(postorder(root, cut.__contains__)):
        attr = Bits(node.constant.value & ones(unit)) if node.op is ops.CONSTANT else node.attr
        operands = tuple(cut[operand] for operand in node.operands)
        cut[node] = dag.intern(node.op, node.type.with_size(unit), operands, attr)
    try:
        term = runner.value(cut[root]).bits
    except Unmodelled:
        return None
    return term if variables.issuperset(bv.variables_of([term])) else None


def _run(term: bv.Term, operands: Sequence[Array]) -> Array:
    values = bv.Values(operands[0].size)
    for number, operand in enumerate(operands):
        values.assign(_variable(number, term.width), operand.ravel())
    return values.numbers(term).reshape(operands[0].shape)


def _in_any_lane(expression: Expression) -> int:
    lanes = expression.root.type.recut(expression.unit).split(expression.demanded)
    return int(np.bitwise_or.reduce(np.array(lanes, np.uint64)))


def _constants(expression: Expression) -> list[int]:
    """Its own, their neighbours and their complements, and the usual ones."""
    unit, type_ = expression.unit, expression.root.type
    found = [0, -1, type_.repeat(1), type_.repeat(type_.sign_bit)]
    for node in expression.constants:
        value = splat_value(node) or 0
        found += map(node.type.repeat, (value, ~value, -value, value + 1, value - 1))
    return list(dict.fromkeys(value & ones(unit) for value in found))


def _samples(node: Node, unit: int, constants: Sequence[int], seed: int) -> Array:
    """Values of a lane that have the bits that are known of it."""
    return _conforming(*known_bits(node.recut(unit))[:4], tuple(constants), seed)


@lru_cache(1024)
def _conforming(
    unit: int, zero: int, one: int, copies: int, constants: tuple[int, ...], seed: int
) -> Array:
    random, values = np.random.default_rng(seed), []
    for kind, bits, place in random.integers(0, 1 << 64, (_CHECKS, 3), np.uint64).tolist():
        near = constants[place % len(constants)] + bits % 3 - 1
        value = (bits, bits, near, signed(bits & ones(unit), unit) >> place % unit)[kind % 4]
        kept = unit - max(copies, 1) + 1
        values.append((signed(value & ones(kept), kept) & ~zero | one) & ones(unit))
    return np.array(values, dtype_of(unit))


def _builders(expression: Expression, machine: Machine, bits: int) -> Iterator[tuple[Build, int]]:
    """What may be one instruction, and how many operands it takes."""
    dag = expression.root.dag
    generic = ((op, arity) for arity, each in _ARITIES.items() for op in each)
    yield from ((partial(dag.apply, op), arity) for op, arity in (*generic, *machine.own))
    for condition in _CONDITIONS:
        yield partial(dag.compare, condition), 2
    yield from (((lambda a: ~a), 1), ((lambda a: -a), 1), ((lambda a: dag.compare("slt", a, 0)), 1))
    yield from (((lambda a, b: a & ~b), 2), ((lambda a, b: a | ~b), 2))
    yield (lambda a, b: dag.compare("ne", a & b, 0)), 2
    given = [x for step in expression.steps.values() for x in step.leaves if isinstance(x, int)]
    counts = {
        1,
        *given,
        *(a + b for a in given for b in given),
        *(a - b for a in given for b in given),
    }
    for count in sorted(x for x in counts | {bits - x for x in counts} if 0 < x < bits):
        for op in (*ops.SHIFTS, ops.ROTL):
            yield (lambda a, op=op, count=count: dag.apply(op, a, count)), 1
            yield (lambda a, b, op=op, count=count: a + dag.apply(op, b, count)), 2


def _forms(expression: Expression, machine: Machine) -> Iterator[_Form]:
    root, unit = expression.root, expression.unit
    for bits in sorted({node.type.bits for node in expression.steps}):
        blanks = [root.dag.intern(_BLANK, root.type.recut(bits), (), i) for i in range(3)]
        for build, arity in _builders(expression, machine, bits):
            node = build(*blanks[:arity])
            step = machine.select(node)
            if step is None or set(step.operands) != set(blanks[:arity]):
                continue
            key = node.op, str(Expression.above(node, blanks, -1, machine.select)), bits, unit
            if key not in _terms:
                _terms[key] = _term(node, blanks[:arity], unit, machine.meanings)
            if (term := _terms[key]) is not None:
                yield _Form(build, bits, term, arity)


def _batches(
    forms: Sequence[_Form], levels: Sequence[_Trees], limit: int
) -> Iterator[tuple[_Form, list[_Trees], tuple[Array, ...]]]:
    """Each instruction, on each choice of trees that makes one longer than any so far."""
    for arity in (1, 2, 3):
        for sizes in product(range(len(levels)), repeat=arity):
            below = [levels[size] for size in sizes]
            shape = [trees.values.shape[1] for trees in below]
            if sum(sizes) == len(levels) - 1 and 0 < math.prod(shape) <= limit:
                choices = tuple(np.indices(shape, np.int32).reshape(arity, -1))
                yield from ((form, below, choices) for form in forms if form.arity == arity)


def _tree(form: _Form, below: Sequence[_Trees], choices: Sequence[Array], index: int) -> Node:
    operands = (trees.build(chosen[index]) for trees, chosen in zip(below, choices))
    return form.build(*(operand.recut(form.bits) for operand in operands))


def _next_level(forms: Sequence[_Form], levels: Sequence[_Trees]) -> _Trees:
    batches = list(_batches(forms, levels, _MOST_KEPT // len(forms) * 8))
    results = [
        _run(form.term, [trees.values[:, chosen] for trees, chosen in zip(below, choices)])
        for form, below, choices in batches
    ]
    starts = np.cumsum([0, *(result.shape[1] for result in results)])
    every = np.concatenate([*(trees.values for trees in levels), *results], axis=1)
    known = every.shape[1] - starts[-1]
    weights = np.random.default_rng(0).integers(0, 1 << 64, _PROBES, np.uint64) | 1
    digests = sum((row ^ row >> 7).astype(np.uint64) * x for row, x in zip(every, weights))
    firsts = np.sort(np.unique(digests, return_index=True)[1])
    new = firsts[firsts >= known]

    def build(index: int) -> Node:
        batch = np.searchsorted(starts, new[index] - known, "right") - 1
        form, below, choices = batches[batch]
        return _tree(form, below, choices, new[index] - known - starts[batch])

    return _Trees(every[:, new], build)


def _last_level(
    forms: Sequence[_Form], levels: Sequence[_Trees], wanted: Array, mask: int
) -> Iterator[Node]:
    """Nothing is built on these, so each probe is run only on those that passed the ones before."""
    # A rare result rules out the most.
    probes = sorted(range(_PROBES), key=lambda probe: (wanted == wanted[probe]).sum())
    for form, below, choices in _batches(forms, levels, _MOST_TREES):
        for probe in probes:
            operands = [trees.values[probe][chosen] for trees, chosen in zip(below, choices)]
            fits = np.flatnonzero(_run(form.term, operands) & mask == wanted[probe])
            choices = tuple(chosen[fits] for chosen in choices)
            if not len(fits):
                break
        yield from (_tree(form, below, choices, index) for index in range(len(choices[0])))
