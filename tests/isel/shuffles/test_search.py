"""The search must solve every mask, and its plan must pick the right bytes."""

import random

import pytest

from dag import ops
from dag.attributes import Register
from dag.eval.runner import Runner
from dag.graph import Dag
from dag.node import UNDEF, ZERO
from dag.types import i8
from dagsim.targets import ALL_TARGETS, choose, flags_of
from ir.values import Module
from isel.shuffles.masks import of_units
from isel.shuffles.search import build


def target_for(name):
    return choose(flags_of(name), Module("")).target


@pytest.mark.parametrize("name", [*ALL_TARGETS, "avx512f", "avx512vbmi"])
def test_random_masks_are_solved_rightly(name):
    target, generator = target_for(name), random.Random(name)
    for _ in range(60):
        size = generator.choice(target.vector_sizes) // 8
        unit, inputs = generator.choice([1, 2, 2, 4, 8]), generator.choice([1, 1, 2, 2, 3])
        entries = [*range(inputs * size // unit), *[UNDEF, ZERO][: generator.randrange(3)] * 2]
        mask = of_units(unit, generator.choices(entries, k=size // unit))
        dag = Dag(target)
        sources = [
            dag.node(ops.COPY_FROM_REG, i8.with_lanes(size), dag.entry, attr=Register(number))
            for number in range(inputs)
        ]
        result = build(dag, target.shuffles.plan([size] * inputs, mask), sources, False)

        def numbered(key, type_, size=size):
            if key[0] == "undef":
                return type_.mask
            return type_.join([1 + key[1].name * size + byte for byte in range(size)])

        got = Runner(numbered).value(result).value.to_bytes(64, "little")
        for entry, byte in zip(mask, got):
            assert entry == UNDEF or byte == (0 if entry == ZERO else 1 + entry), mask


@pytest.mark.parametrize("name", ["sse2", "sse4.1", "avx2"])
def test_four_lanes_from_two_vectors_take_two_instructions_at_most(name):
    search, generator = target_for(name).shuffles, random.Random(0)
    for _ in range(200):
        mask = of_units(4, generator.choices(range(8), k=4))
        assert search.plan([16, 16], mask).cost < 25, mask
