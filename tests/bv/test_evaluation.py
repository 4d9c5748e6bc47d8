"""Plans, and source for plain integers, give the values that `Values` does."""

from functools import partial

import numpy as np
import pytest

import bv
from bv.arrays import dtype_of, to_bytes
from bv.plan import Plan, Run, sealed
from bv.scalar import Source
from tests.bv.expressions import ROWS, Expressions
from tests.difftest.emulator.values import operands


def by_plan(terms, assignment):
    plan, stages = Plan(), [terms[:4], terms[4:]]
    for stage in stages:
        plan.add_stage(stage, [each for each in stage if each.width % 8 == 0])
    run = Run(plan, len(next(iter(assignment.values()))))
    for variable, numbers in assignment.items():
        array = np.array(numbers, dtype_of(variable.width))
        run.assign(variable, to_bytes(array[:, None], variable.width).copy())
    for _ in stages:
        run.next_stage()
    found = [run.numbers(each).tolist() for each in terms]
    for term, numbers in zip(terms, found):
        if term.width % 8 == 0:
            assert [int.from_bytes(row, "little") for row in run.bytes(term)] == numbers
    return found


def by_source(terms, assignment):
    source = Source()
    for index, variable in enumerate(assignment):
        source.assign(variable, f"row[{index}]")
    source.lines.append(f"return [{', '.join(source[each] for each in terms)}]")
    return list(map(list, zip(*map(source.function("row"), zip(*assignment.values())))))


each_way = pytest.mark.parametrize("evaluate", [by_plan, by_source])


@each_way
def test_random_terms(evaluate):
    for seed in range(100):
        made = Expressions(seed)
        terms, numbers = zip(*(made.step() for _ in range(20)))
        terms = [sealed(x) if x.width % 8 == 0 and n % 2 else x for n, x in enumerate(terms)]
        assert evaluate(terms, made.assignment) == list(numbers), seed


@each_way
def test_lanes_that_are_shuffled_and_read_at_other_widths(evaluate):
    rng, a, b = np.random.default_rng(0), bv.variable("a", 256), bv.variable("b", 256)
    data = {x: rng.integers(0, 256, (ROWS, 32), np.uint8) for x in (a, b)}
    values, terms = bv.Values(ROWS), [a, b]
    for width in (32, 8, 64, 16, 32):
        lanes = [*bv.lanes(terms[-1], width), *bv.lanes(terms[-2], width), bv.constant(7, width)]
        pairs = rng.integers(len(lanes), size=(256 // width, 2))
        terms.append(sealed(bv.concat((lanes[x] >> 3) - lanes[y] for x, y in pairs)))
    for variable, rows in data.items():
        values.assign(variable, rows)
    assignment = {x: values.numbers(x).tolist() for x in data}
    assert evaluate(terms, assignment) == [values.numbers(x).tolist() for x in terms]


@each_way
@pytest.mark.parametrize("width", [16, 32, 64])
def test_floats(evaluate, width):
    variables = a, b, c = [bv.variable(name, width) for name in "abc"]
    data = operands(np.random.default_rng(width), 200, 3).view(dtype_of(width))
    values, columns = bv.Values(data[:, 0].size), [data[:, n].ravel() for n in range(3)]
    for variable, column in zip(variables, columns):
        values.assign(variable, column)
    terms = [each(a, b) for each in (bv.fadd, bv.fmul, bv.fdiv, bv.flt, bv.feq, bv.with_nan)]
    terms += [bv.fma(a, b, c), bv.fma(a, b, bv.fneg(bv.fmul(a, b))), bv.fsqrt(a), bv.is_nan(a)]
    terms += map(partial(bv.fround, a), ("roundeven", "floor", "ceil", "trunc", "round"))
    terms += [bv.fconvert(a, each) for each in (16, 32, 64) if each != width]
    if width > 16:
        terms.append(bv.fconvert(a, width // 2, "floor" if width == 32 else "odd"))
    for is_signed in (False, True):
        terms += [bv.to_int(a, each, is_signed) for each in (8, 32, 64)]
        terms += [bv.from_int(a, each, is_signed) for each in (16, 32, 64)]
    found = evaluate(terms, {x: column.tolist() for x, column in zip(variables, columns)})
    assert [x for x, got in zip(terms, found) if got != values.numbers(x).tolist()] == []
