"""IR as terms. docs/proofs.md says what is modelled.

A source function may be given fewer behaviours than IR allows it: less poison, less undefined
behaviour, fewer choices. It is never given more, and what is not modelled is `Unproved`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import bv
from bv import Term
from difftest.prove.behaviour import Choice, Datum
from difftest.prove.ir.execution import TRIPS, Execution
from difftest.prove.ir.objects import Objects
from difftest.prove.ir.run import Run
from difftest.prove.memory import Memory
from ir.semantics import REFERENCE, Semantics
from ir.values import Block, Function


@dataclass(frozen=True)
class Behaviour:
    result: Datum
    undefined: Term
    trapped: Term
    """When a trap is reached. The result means nothing then."""
    gaps: Mapping[str, Term]
    """When the function goes where it was not followed, for each reason."""
    choices: list[Choice]
    """In the order in which they were made. Each mentions only earlier ones."""
    blocks: Mapping[Block, Term]
    """When each is reached."""

    @property
    def unmodelled(self) -> Term:
        return bv.any_of(self.gaps.values())


def meaning(
    function: Function,
    arguments: Sequence[Datum],
    memory: Memory,
    addresses: Mapping[str, int],
    semantics: Semantics = REFERENCE,
    trips: int = TRIPS,
) -> Behaviour:
    """Of a function that the interpreter accepts. Its loads and stores go to `memory`."""
    run = Run(memory.budget)
    execution = Execution(Objects(run, memory, addresses), semantics, trips)
    result = execution.start(function, arguments)
    undefined, trapped = bv.any_of(run.faults), bv.any_of(run.traps)
    gaps = {reason: bv.any_of(conditions) for reason, conditions in run.gaps.items()}
    blocks = {block: bv.any_of(execution.reached.get(block, ())) for block in function.blocks}
    roots = [undefined, trapped, *gaps.values(), *blocks.values(), *terms_in(result, memory)]
    return Behaviour(result, undefined, trapped, gaps, run.choices_behind(roots), blocks)


def terms_in(result: Datum, memory: Memory) -> Iterator[Term]:
    yield from (term for row in result for lane in row for term in lane)
    yield from (term for access in memory.accesses for term in (access.address, access.when))
    for stores in memory.runs:
        yield from (x for each in stores.bytes.values() for _, byte in each for x in byte)
