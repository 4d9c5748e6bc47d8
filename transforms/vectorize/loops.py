"""Finds loops, and refuses those whose blocks do not have the shape that the vectoriser needs."""

from __future__ import annotations

from dataclasses import dataclass

from ir import cfg
from ir.printer import format_instruction, format_value
from ir.types import VOID
from ir.values import Block, Function, Instruction

_MAX_INSTRUCTIONS = 1000
"""Some analyses compare every instruction with every other."""


class Refusal(Exception):
    """Why a loop is left alone."""


def mention(instruction: Instruction) -> str:
    """How a reason names an instruction."""
    if instruction.type == VOID:
        return f"`{format_instruction(instruction).partition(', align')[0]}`"
    return format_value(instruction)


@dataclass(frozen=True)
class Loop:
    blocks: list[Block]
    """Each before its successors, from the header to the latch."""
    entries: list[Block]
    """The source of each edge that enters it."""
    exiting: Block
    exit: Block

    @property
    def header(self) -> Block:
        return self.blocks[0]

    @property
    def latch(self) -> Block:
        return self.blocks[-1]

    @property
    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks for each in block.instructions]


def find_loops(function: Function) -> list[list[Block]]:
    """The blocks of each loop, in the order in which the headers are written."""
    bodies: dict[Block, list[Block]] = {}
    for block, headers in cfg.loops_around(function.blocks[0]).items():
        for header in headers:
            bodies.setdefault(header, []).append(block)
    return [bodies[block] for block in function.blocks if block in bodies]


def live_successors(block: Block) -> list[Block]:
    """Each once, and none that is just `unreachable`, as is the default of a full switch."""
    return [x for x in dict.fromkeys(block.successors) if x.instructions[0].opcode != "unreachable"]


def simple_loop(function: Function, blocks: list[Block]) -> Loop:
    """For an innermost loop. It needs one way in, one way round and one way out."""
    header, sources = blocks[0], cfg.predecessors(function)
    inside = set(blocks)
    edges = [(block, target) for block in blocks for target in live_successors(block)]
    if any(source not in inside for block in blocks[1:] for source in sources[block]):
        raise Refusal("it can be entered at more than one block")
    if len({block for block, target in edges if target is header}) > 1:
        raise Refusal("more than one block branches back to its header")
    exits = [(block, target) for block, target in edges if target not in inside]
    if len(exits) != 1:
        raise Refusal(f"it has {len(exits)} exits" if exits else "it has no exit")
    if sum(len(block.instructions) for block in blocks) > _MAX_INSTRUCTIONS:
        raise Refusal(f"it has more than {_MAX_INSTRUCTIONS} instructions")
    return Loop(blocks, [source for source in sources[header] if source not in inside], *exits[0])
