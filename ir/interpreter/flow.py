"""The values that blocks need."""

from __future__ import annotations

from ir.values import Argument, Block, Instruction, Value


def variables_in(values: list[Value]) -> set[Value]:
    return {value for value in values if isinstance(value, Instruction | Argument)}


def phi_sources(source: Block, target: Block) -> dict[Instruction, Value]:
    phis = (each for each in target.instructions if each.opcode == "phi")
    return {phi: phi.operands[phi.blocks.index(source)] for phi in phis}


def liveness(order: list[Block]) -> tuple[dict[Block, set[Value]], dict[Block, set[Value]]]:
    """The values live into each block, its own phis aside, and those live out of it."""
    live_in: dict[Block, set[Value]] = {block: set() for block in order}
    live_out: dict[Block, set[Value]] = {block: set() for block in order}
    for block in order:
        for instruction in block.instructions:
            if instruction.opcode != "phi":
                live_in[block] |= variables_in(instruction.operands)
        live_in[block].difference_update(block.instructions)
        for successor in block.successors:
            live_out[block] |= variables_in(list(phi_sources(block, successor).values()))
    changed = True
    while changed:
        changed = False
        for block in reversed(order):
            live_out[block].update(*(live_in[successor] for successor in block.successors))
            needed = (live_in[block] | live_out[block]).difference(block.instructions)
            changed |= needed != live_in[block]
            live_in[block] = needed
    return live_in, live_out
