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
from isel.shuffles.catalog import Step
from isel.shuffles.copies import ANOTHER, Registers
from isel.shuffles.masks import inputs_of, of_units, renumbered
from isel.shuffles.search import build
from isel.shuffles.splits import EITHER, Split, last_resorts, splits


def target_for(name):
    return choose(flags_of(name), Module("")).target


def assert_solved(target, inputs, mask, registers=None):
    dag, size = Dag(target), len(mask)
    sources = [
        dag.node(ops.COPY_FROM_REG, i8.with_lanes(size), dag.entry, attr=Register(number))
        for number in range(inputs)
    ]
    result = build(dag, target.shuffles.plan([size] * inputs, mask, registers), sources, False)

    def numbered(key, type_):
        if key[0] == "undef":
            return type_.mask
        return type_.join([1 + key[1].name * size + byte for byte in range(size)])

    got = Runner(numbered).value(result).value.to_bytes(64, "little")
    for entry, byte in zip(mask, got):
        assert entry == UNDEF or byte == (0 if entry == ZERO else 1 + entry), (mask, registers)


@pytest.mark.parametrize("name", [*ALL_TARGETS, "avx512f", "avx512vbmi"])
def test_random_masks_are_solved_rightly(name):
    target, generator = target_for(name), random.Random(name)
    for _ in range(60):
        size = generator.choice(target.vector_sizes) // 8
        unit, inputs = generator.choice([1, 2, 2, 4, 8]), generator.choice([1, 1, 2, 2, 3])
        entries = [*range(inputs * size // unit), *[UNDEF, ZERO][: generator.randrange(3)] * 2]
        mask = of_units(unit, generator.choices(entries, k=size // unit))
        assert_solved(target, inputs, mask)


@pytest.mark.parametrize("name", ALL_TARGETS)
def test_plans_that_spare_a_copy_are_right(name):
    target, generator = target_for(name), random.Random(name)
    for _ in range(300):
        size, unit = generator.choice(target.vector_sizes) // 8, generator.choice([2, 4, 4, 8])
        lanes = [UNDEF] * (size // unit)
        for place in range(0, len(lanes), max(1, len(lanes) // 4)):
            lanes[place] = generator.choice([*range(2 * len(lanes)), *[ZERO] * (len(lanes) // 2)])
        kept, in_memory = (frozenset(generator.sample([0, 1, 2], 1)) - {2} for _ in range(2))
        registers = Registers(kept, generator.choice([0, 1, ANOTHER]), in_memory)
        assert_solved(target, 2, of_units(unit, lanes), registers)


def composed(part):
    """The mask that a split makes. None is a byte that it spoils."""
    if not isinstance(part, Split):
        return part.mask if isinstance(part, Step) else part
    inners = [composed(inner) for inner in part.inners]
    if part.outer is EITHER:
        return [b if a == ZERO else a if b == ZERO else None for a, b in zip(*inners)]
    held = dict(enumerate(entry for inner in inners for entry in inner))
    return [e if e is None or e < 0 else held.get(e) for e in composed(part.outer)]


@pytest.mark.parametrize("name", ["sse2", "avx2", "xop", "avx512", "neon"])
def test_every_split_makes_its_mask(name):
    catalogs, generator = target_for(name).shuffles.catalogs, random.Random(name)
    for _ in range(400):
        catalog, unit = generator.choice(catalogs), generator.choice([1, 2, 4, 4, 8])
        lanes = catalog.width // unit
        entries = [*range(lanes * generator.randint(1, 3))]
        blanks = [UNDEF] * generator.choice([0, 1, 4 * lanes]) + [ZERO] * generator.randrange(4)
        mask = of_units(unit, generator.choices(entries + blanks, k=lanes))
        if max(mask) < 0:
            continue
        mask = renumbered(mask, inputs_of(mask))
        for split in [*splits(mask, catalog), *last_resorts(mask, catalog)]:
            assert all(x in (UNDEF, y) for x, y in zip(mask, composed(split))), (mask, split)


@pytest.mark.parametrize("name", ["sse2", "sse4.1", "avx2"])
def test_four_lanes_from_two_vectors_take_two_instructions_at_most(name):
    search, generator = target_for(name).shuffles, random.Random(0)
    for _ in range(200):
        mask = of_units(4, generator.choices(range(8), k=4))
        assert search.plan([16, 16], mask).cost < 25, mask
