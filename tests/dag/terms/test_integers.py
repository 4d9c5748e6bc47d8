"""Random Python functions give the same on terms as on integers."""

from itertools import product
from random import Random

import numpy as np
import pytest

import bv
from dag.terms.integers import WITHOUT_BRANCHES, Integer, Unmodelled, explore
from dag.types import signed

FORMS = [
    *(f"({{}} {symbol} {{}})" for symbol in "+ - * & | ^ < <= > >= == !=".split()),
    *("-{}", "~{}", "abs({})", "({}).bit_length()", "({}).bit_count()", "({} % 8)"),
    *("({} << ({} & 7))", "({} >> abs({}))", "min({}, {})", "max({}, {}, {})"),
    *("(abs({}) // (abs({}) + 1))", "(abs({}) % (abs({}) + 1))", "signed({} & 7, 3)"),
    *("({} if {} else {})", "({} if a < {} else a)", "(b if b >= {} else {})", "({} and {})"),
    "(3, -5, 0, 9)[{} & 3]",
]


def expression(random, depth):
    if not depth:
        return random.choice(["a", "b", "a", "b", f"({random.randrange(-9, 17)})"])
    return random.choice(FORMS).format(
        *(expression(random, random.randrange(depth)) for _ in "123")
    )


@pytest.mark.parametrize("names", [{}, WITHOUT_BRANCHES], ids=["branching", "not"])
def test_a_function_gives_the_same_on_terms(names):
    random, (a, b) = Random(1), (bv.variable(name, 4) for name in "ab")
    inputs, values = list(product(range(16), repeat=2)), bv.Values(256)
    for variable, column in zip((a, b), zip(*inputs)):
        values.assign(variable, np.array(column, np.uint8))
    for _ in range(400):
        text = f"lambda a, b: {expression(random, 4)}"
        plain, lifted = (eval(text, {"signed": signed, **each}) for each in ({}, names))
        [term] = explore(
            lambda f=lifted: (Integer.of(f(Integer.of(a), Integer.of(b, True))).bits(24),)
        )
        expected = [plain(x, signed(y, 4)) % 2**24 for x, y in inputs]
        assert values.numbers(term).tolist() == expected, text


def test_a_loop_over_a_wide_number_is_refused():
    word = bv.variable("word", 64)
    with pytest.raises(Unmodelled, match="too many branches"):
        explore(lambda: (bv.constant(len(str(int(Integer.of(word)))), 8),), most_paths=99)
