"""Walks, edits and copies functions. Each of these takes time in proportion to the function."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace

from ir.values import Block, Function, Instruction, Value


def instructions(function: Function) -> list[Instruction]:
    return [each for block in function.blocks for each in block.instructions]


def users(function: Function) -> defaultdict[Value, list[Instruction]]:
    """With one entry for each use, so an instruction may be listed twice."""
    found: defaultdict[Value, list[Instruction]] = defaultdict(list)
    for each in instructions(function):
        for used in (*each.operands, *filter(None, [each.callee])):
            found[used].append(each)
    return found


def replace_uses(function: Function, replacements: Mapping[Value, Value]) -> None:
    for each in instructions(function):
        each.operands = [replacements.get(operand, operand) for operand in each.operands]
        each.callee = each.callee and replacements.get(each.callee, each.callee)


def erase(function: Function, unwanted: Container[Instruction]) -> None:
    for block in function.blocks:
        block.instructions[:] = [each for each in block.instructions if each not in unwanted]


def clone(instruction: Instruction) -> Instruction:
    """With the same operands, in lists of its own."""
    return replace(
        instruction,
        operands=list(instruction.operands),
        blocks=list(instruction.blocks),
        argument_attributes=[dict(each) for each in instruction.argument_attributes],
        attributes=dict(instruction.attributes),
    )


def copy_function(function: Function) -> Function:
    """It shares constants and globals with the original, and nothing else."""
    values: dict[Value, Value] = {}
    blocks = {block: Block(block.name) for block in function.blocks}
    copy = replace(function, arguments=[], blocks=list(blocks.values()))
    for argument in function.arguments:
        copy.arguments.append(replace(argument))
        values[argument] = copy.arguments[-1]
    for block, twin in blocks.items():
        for each in block.instructions:
            values[each] = made = clone(each)
            made.blocks = [blocks[target] for target in each.blocks]
            twin.instructions.append(made)
    replace_uses(copy, values)
    return copy
