"""Turns what a solver found into an input that can be run, with its pointers in buffers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from random import Random

import numpy as np

import bv
from bv import Term
from bv.solver import Model, Solver
from bv.solver.renaming import leaves_of
from difftest.emulator import PAGE
from difftest.inputs.batch import Buffer, Inputs, buffer_address
from difftest.prove.behaviour import Lane
from difftest.prove.claim import Claim
from difftest.prove.settling import Suspect
from ir.interpreter import Lanes, dtype_of
from ir.types import PointerType, element_of, leaves
from ir.values import Function

_SIZES = (PAGE, 64 * PAGE)
"""One page has a guard on each side, for an access that is too wide."""


def inputs_for(
    suspect: Suspect, claim: Claim, function: Function, solver: Solver
) -> Iterator[Inputs]:
    conditions = dict.fromkeys([_for_any_garbage(suspect.condition, claim), suspect.condition])
    if all(each.address.value is not None for each in claim.accesses):
        models = (solver.solve([each], suspect.facts) for each in conditions)
        yield from (_inputs(claim, each, 0, 0) for each in models if each)
        return
    pointers = [
        lane.bits
        for argument, datum in zip(function.arguments, claim.arguments)
        for (_, leaf), lanes in zip(leaves(argument.type), datum)
        for lane in lanes
        if isinstance(element_of(leaf), PointerType)
    ]
    for size, condition in product(_SIZES, conditions):
        for placed, count in dict.fromkeys(_placed(claim, pointers, size, x) for x in (0, 1)):
            if model := solver.solve([condition, placed], suspect.facts):
                yield _inputs(claim, model, count, size)


def _for_any_garbage(condition: Term, claim: Claim) -> Term:
    """A run cannot choose what registers hold besides the arguments, so the solver should not."""
    given = set(
        bv.variables_of(
            x for datum in claim.arguments for row in datum for lane in row for x in lane
        )
    )
    random = Random(0)
    others = (each for each in bv.variables_of([condition]) if each not in given)
    garbage = {each: bv.constant(random.getrandbits(each.width), each.width) for each in others}
    return bv.substitute([condition], garbage)[0]


def _placed(claim: Claim, pointers: Sequence[Term], size: int, shares: int) -> tuple[Term, int]:
    """That each access lies in the buffer of its pointer, and how many buffers that takes."""
    owners: dict[Term, int] = {}
    inside: list[Term] = []
    for address, length, when, _, _ in dict.fromkeys(claim.accesses):
        if static := claim.statics.around(address):
            start, room = static.address, len(static.data)
        else:
            base = bv.base_and_offset(address)[0]
            own = [each for each in pointers if each in leaves_of([base])[0] or each is base]
            number = owners.setdefault(own[0] if own else base, 0 if shares else len(owners))
            start, room = buffer_address(number), size
            inside += (bv.implies(when, bv.ule(each - start, room)) for each in own[:1])
        fits = bv.ule(address - start, room - length) if length <= room else bv.FALSE
        inside.append(bv.implies(when, fits))
    return bv.all_of(inside), len(set(owners.values()))


def _inputs(claim: Claim, model: Model, count: int, size: int) -> Inputs:
    def buffer(name: str, address: int, length: int, align: int, writable: bool = True) -> Buffer:
        data = np.zeros((1, length), np.uint8)
        for at, value in model.memory.items():
            if 0 <= at - address < length:
                data[0, at - address] = value
        return Buffer(name, address, data, align, writable)

    def leaf(lanes: Sequence[Lane]) -> Lanes:
        width = lanes[0].bits.width
        bits, poison = (model.numbers(each) for each in zip(*lanes))
        return Lanes.of(width, np.array([bits], dtype_of(width)), np.array([poison], bool))

    buffers = [buffer(f"memory{n + 1}", buffer_address(n), size, 1) for n in range(count)]
    buffers += (
        buffer(each.name, each.address, len(each.data), 0, each.is_writable)
        for each in claim.statics.every
        if not each.is_known
    )
    return Inputs(1, tuple(tuple(map(leaf, each)) for each in claim.arguments), tuple(buffers))
