import pytest

import dagsim
from ir.printer import print_function
from tests.transforms.vectorize.random_loops import (
    EvenCosts,
    RandomLoop,
    assert_refines,
    vectorized,
)
from transforms.vectorize import explain

MACHINES = [EvenCosts(()), EvenCosts(("load", "store")), EvenCosts()]


@pytest.mark.parametrize("tail_fold", [False, True])
def test_a_vectorised_loop_does_what_the_scalar_one_did(tail_fold):
    loops = inputs = 0
    for seed in range(tail_fold, 160, 2):
        loop = RandomLoop(seed)
        module, width = dagsim.parse_module(loop.text), loop.rng.choice([2, 4, 8])
        before = module.functions["f"]
        after, report = vectorized(module, loop.rng.choice(MACHINES), width, tail_fold)
        if report.is_vectorized:
            loops, inputs = loops + 1, inputs + assert_refines(before, after, loop.arguments())
        else:
            assert report.reason and print_function(after) == print_function(before)
    assert loops > 40 and inputs > 1000


def test_explaining_changes_nothing():
    for seed in range(20):
        module = dagsim.parse_module(RandomLoop(seed).text)
        before, names = print_function(module.functions["f"]), list(module.functions)
        [report] = explain(module, module.functions["f"], EvenCosts(), None, False)
        assert (print_function(module.functions["f"]), list(module.functions)) == (before, names)
        assert report == vectorized(module, EvenCosts(), None, False)[1]
