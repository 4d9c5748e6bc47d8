"""Clears away what an edit left without a use, and measures what remains."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from ir.types import VOID, LaneType, element_of, lane_count
from ir.values import Aggregate, Block, Function, Instruction, Poison, Scalar, Undef, Value


def instructions(function: Function) -> list[Instruction]:
    return [each for block in function.blocks for each in block.instructions]


def replace_uses(function: Function, old: Value, new: Value) -> None:
    for each in instructions(function):
        each.operands = [new if operand is old else operand for operand in each.operands]


def tidy(function: Function) -> None:
    _drop_dead_edges(function)
    _merge_blocks(function)
    pending: list[Value] = [each for each in instructions(function) if each.type == VOID]
    live = set(pending)
    while pending:
        if isinstance(value := pending.pop(), Instruction):
            used = {*value.operands, value.callee or value} - live
            live |= used
            pending += used
    for block in function.blocks:
        block.instructions = [each for each in block.instructions if each in live]
    function.arguments = [each for each in function.arguments if each in live]
    types = tuple(each.type for each in function.arguments)
    function.signature = replace(function.signature, parameters=types)


def _drop_dead_edges(function: Function) -> None:
    reached, pending = {function.blocks[0]}, [function.blocks[0]]
    while pending:
        fresh = set(pending.pop().successors) - reached
        reached |= fresh
        pending += fresh
    function.blocks = [block for block in function.blocks if block in reached]
    for block in function.blocks:
        for phi in (each for each in block.instructions if each.opcode == "phi"):
            edges = Counter({each: each.successors.count(block) for each in function.blocks})
            pairs, phi.operands, phi.blocks = list(zip(phi.operands, phi.blocks)), [], []
            for value, source in pairs:
                if phi.blocks.count(source) < edges[source]:
                    phi.operands.append(value)
                    phi.blocks.append(source)
            if len(phi.operands) == 1:
                replace_uses(function, phi, phi.operands[0])


def _merge_blocks(function: Function) -> None:
    entries = Counter(each for block in function.blocks for each in block.successors)
    merged: dict[Block, Block] = {}
    for block in function.blocks:
        while block not in merged and [entries[each] for each in block.successors] == [1]:
            merged[block.successors[0]] = block
            block.instructions[-1:] = block.successors[0].instructions
    function.blocks = [block for block in function.blocks if block not in merged]
    for phi in (each for each in instructions(function) if each.opcode == "phi"):
        while any(source in merged for source in phi.blocks):
            phi.blocks = [merged.get(source, source) for source in phi.blocks]


def size(function: Function) -> tuple[int, ...]:
    """Every edit that is kept lowers this, so reduction ends."""
    body = instructions(function)
    values: list[Value] = [*function.arguments, *body]
    types = [each.type for each in values if isinstance(each.type, LaneType)]
    return (
        len(body),
        sum(len(each.blocks) for each in body),
        sum(lane_count(each.type) for each in body if isinstance(each.type, LaneType)),
        sum(lane_count(each) * element_of(each).bits for each in types),
        sum(len(each.flags) + len(each.attributes) for each in body)
        + sum(len(each.attributes) for each in function.arguments)
        + sum(len(each.metadata) for each in body)
        + len(function.metadata)
        + len(function.attributes)
        + len(function.result_attributes),
        sum(_intricacy(operand) for each in body for operand in each.operands),
        sum(index >= 0 for each in body for index in each.indices),
    )


def _intricacy(value: Value) -> int:
    if isinstance(value, Aggregate):
        return sum(map(_intricacy, value.elements))
    if isinstance(value, Scalar):
        return min(value.bits, 2)
    return 4 if isinstance(value, Undef) else 3 if isinstance(value, Poison) else 0
