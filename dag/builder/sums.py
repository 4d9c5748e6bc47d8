"""Finds the vectors that are only ever added up, in a loop or not, so that their lanes may mix."""

from __future__ import annotations

from collections.abc import Sequence

from dag.builder.values import intrinsic_name
from ir.values import Block, Instruction, Value

_LINEAR = ("add", "sub", "phi")


def terms_of_sums(blocks: Sequence[Block]) -> set[Value]:
    """Those that reach nothing but `vector.reduce.add`, and by way of additions and phis."""
    code = [instruction for block in blocks for instruction in block.instructions]
    totals = {each for each in code if intrinsic_name(each) == "vector.reduce.add"}
    if not totals:
        return set()
    summed = _reached([x for total in totals for x in total.operands])
    others = (user for user in code if user not in totals and not _passes_on(user, summed))
    summed -= _reached([x for user in others for x in user.operands if x in summed])
    # Rules do better for a term that is added up at once.
    added = (x for each in summed if _passes_on(each, summed) for x in each.operands)
    return {term for term in added if term in summed}


def _passes_on(user: Instruction, summed: set[Instruction]) -> bool:
    return user in summed and user.opcode in _LINEAR


def _reached(pending: list[Value]) -> set[Instruction]:
    found = set()
    while pending:
        if isinstance(value := pending.pop(), Instruction) and value not in found:
            found.add(value)
            pending += value.operands if value.opcode in _LINEAR else ()
    return found
